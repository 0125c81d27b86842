"""Folders that are built once, named by a digest of everything that went into them."""

import hashlib
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ci_runner.domain.errors import MachineError

_TAG = "Signature: 8a477f597d28d172789f06886806bc55\n"
"""The standard mark of a cache folder, which backups and the operator scan pass over."""


def digest(*parts: str | bytes) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else part.encode(errors="surrogateescape")
        hasher.update(len(data).to_bytes(8, "little") + data)
    return hasher.hexdigest()[:32]


class Store:
    """An entry appears whole or not at all, so any number of runs can share one store."""

    def __init__(self, root: Path, *read_only: Path) -> None:
        self.root = root.absolute()
        self._layers = (self.root, *(layer.absolute() for layer in read_only))

    def find(self, key: str) -> Path | None:
        return next((entry for layer in self._layers if (entry := layer / key).is_dir()), None)

    def get(self, key: str, build: Callable[[Path], None]) -> Path:
        """Gives the entry for `key`, after letting `build` fill an empty folder if there is none."""
        if entry := self.find(key):
            return entry
        with self._locked(key):
            if entry := self.find(key):
                return entry
            scratch = self.root / f"{key}.partial"
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            try:
                build(scratch)
                return scratch.rename(self.root / key)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)

    @contextmanager
    def _locked(self, key: str) -> Iterator[None]:
        from filelock import FileLock  # A run that builds nothing need not wait for this import.

        try:
            self.root.mkdir(parents=True, exist_ok=True)
            if not (tag := self.root / "CACHEDIR.TAG").exists():
                tag.write_text(_TAG)
            with FileLock(self.root / f"{key}.lock").acquire(poll_interval=0.01):
                yield
        except OSError as error:
            raise MachineError(
                f"cannot build into the cache at {self.root}: {error}. Free some space, or choose another folder."
            ) from error
