"""Folders that are built once, named by a digest of everything that went into them."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ci_runner.cache import usage
from ci_runner.cache.manifest import MARK, is_intact, write_manifest
from ci_runner.domain.errors import MachineError, remedy_for

LAYERS = "layers"
ENTRY_NAME = re.compile(r"[0-9a-f]{32}(\.partial|\.lock)?")

_TAG = "Signature: 8a477f597d28d172789f06886806bc55\n"
"""The standard mark of a cache folder, which backups and the operator scan skip."""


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
        """An entry that is found is not evicted while this process lives. A damaged entry counts as missing."""
        for layer in self._layers:
            usage.hold(layer, key)
            if is_intact(entry := layer / key):
                if layer == self.root:
                    _note_use(entry)
                return entry
        return None

    def layer(self, name: str) -> Path:
        """A container's builds are untrusted, so they go into a separate folder that no native run reads."""
        with self._writing():
            usage.hold(self.root, key := digest(name))
        _note_use(folder := self.root / LAYERS / key)
        return folder

    def get(self, key: str, build: Callable[[Path], None]) -> Path:
        """Returns the entry for `key`. If there is no intact entry, `build` first fills a new folder."""
        if entry := self.find(key):
            return entry
        from filelock import FileLock  # A run that builds nothing need not wait for this import.

        with self._writing(), FileLock(self.root / f"{key}.lock").acquire(poll_interval=0.01):
            if entry := self.find(key):
                return entry
            scratch = self.root / f"{key}.partial"
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            try:
                (scratch / MARK).touch()
                build(scratch)
                write_manifest(scratch)
                usage.count(self.root, usage.disk_bytes(scratch))
                return _put_in_place(scratch, self.root / key)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            # In a folder with other content, the mark would make backups skip the user's own files too.
            if not (tag := self.root / "CACHEDIR.TAG").exists() and all(map(_may_be_ours, self.root.iterdir())):
                tag.write_text(_TAG)
            usage.count(self.root, 0)
            yield
        except OSError as error:
            raise MachineError(
                f"cannot build into the cache at {self.root}: {error}. {remedy_for(error)}, or choose another: "
                "XDG_CACHE_HOME moves both caches out of the home folder, and --cache-dir and --toolchain-dir one each."
            ) from error


def _may_be_ours(path: Path) -> bool:
    return path.name in (LAYERS, usage.FILE_NAME, "lost+found") or bool(ENTRY_NAME.fullmatch(path.name))


def _put_in_place(built: Path, entry: Path) -> Path:
    """A damaged entry stays until its replacement is ready, since other runs may still use its intact files."""
    if not os.path.lexists(entry):
        return built.rename(entry)
    with tempfile.TemporaryDirectory(dir=entry.parent, prefix=f"{entry.name}.", ignore_cleanup_errors=True) as trash:
        entry.rename(Path(trash, "damaged"))
        return built.rename(entry)


def _note_use(entry: Path) -> None:
    with suppress(OSError):
        os.utime(entry)
