"""The results folder: ours alone, locked, emptied of old results, and with no link in it ever followed."""

import fcntl
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic_core import to_json

from ci_runner.cache.store import digest
from ci_runner.domain.errors import FatalError, MachineError, UsageError

_REPORTS = ("results.json", "junit.xml", "summary.md", "report.html")
_CASE_FOLDERS = ("logs", "profile")
# One file marks the folder as ours, carries the lock, and keeps the folder out of git and so out of the selection.
_MARKER = ".gitignore"
_MARK = b"# npu-kernel-ci writes its results into this folder.\n*\n"
_PART_CHARACTERS = 55
_FORMULA = re.compile(r'((?:^|[,;\r\n])[" \t]{0,8})(?=[=+@]|-(?![\d.]+[" \t]*(?:[,\r\n]|$)))')


class ResultsFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def write_log(self, key: tuple[str, ...], text: str) -> str:
        return self.write(f"logs/{_file_name(key)}.log", text.encode(errors="replace"))

    def write_array(self, key: tuple[str, ...], stem: str, data: bytes) -> str:
        return self.write(f"logs/{_file_name((*key, stem))}.npy", data)

    def write_profile(self, key: tuple[str, str, str], profile: Mapping[str, object]) -> None:
        document = dict(zip(("operator", "soc", "case", "profile"), (*key, profile), strict=True))
        self.write(f"profile/{_file_name(key)}.json", to_json(document, indent=1, inf_nan_mode="strings"))

    def write_table(self, key: tuple[str, ...], stem: str, text: str) -> None:
        """A cell that a spreadsheet would take for a formula stays text."""
        inert = _FORMULA.sub(r"\1'", text)
        self.write(f"profile/{_file_name((*key, stem))}.csv", inert.encode(errors="replace"))

    def write(self, name: str, data: bytes) -> str:
        folder, _, file = name.partition("/")
        with _disk_errors(self.path):
            parent = os.open(self.path / folder, os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=parent)
            finally:
                os.close(parent)
            with os.fdopen(descriptor, "wb") as stream:
                stream.write(data)
        return name

    def copy_cases_from(self, source: Path) -> None:
        """Takes over the logs and profiles of another results folder."""
        for folder in _CASE_FOLDERS:
            if (source / folder).is_dir() and not (source / folder).is_symlink():
                for file in (source / folder).iterdir():
                    if file.is_file() and not file.is_symlink() and not (self.path / folder / file.name).exists():
                        self.write(f"{folder}/{file.name}", file.read_bytes())


@contextmanager
def claim(path: Path, untrusted: Path, *, keep: bool = False) -> Iterator[ResultsFolder]:
    """Opens a results folder. With `keep`, it holds results that are only to be rendered again.

    A link on the way to it is refused if it lies in `untrusted`, where a commit may have planted it.
    """
    path = path.absolute()
    for step in (path, *path.parents):
        if step.is_symlink() and step.parent.resolve().is_relative_to(untrusted):
            raise UsageError(f"--out leads through the symbolic link {step}. Remove it, or choose another folder.")
    with _disk_errors(path):
        marker = _open_marker(path, keep)
    try:
        try:
            fcntl.flock(marker, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(f"another run is writing into {path}. Wait for it, or choose another --out.") from None
        if not keep:
            with _disk_errors(path):
                _empty(path)
        yield ResultsFolder(path)
    finally:
        os.close(marker)


def discard_results(path: Path, untrusted: Path) -> None:
    """Empties a results folder that is free. Any other is left as it is, for `claim` to refuse."""
    if any(os.path.lexists(path / name) for name in _REPORTS):
        with suppress(FatalError), claim(path, untrusted):
            pass


def _open_marker(path: Path, keep: bool) -> int:
    if any(os.path.lexists(step) and not step.is_dir() for step in (path, *path.parents)):
        raise UsageError(f"--out {path} is not a folder. Choose another.")
    path.mkdir(parents=True, exist_ok=True)
    marker = path / _MARKER
    names = {entry.name for entry in path.iterdir()}
    linked = marker.is_symlink()
    # A run that met a full disk leaves an empty marker.
    unmarked = not linked and (not marker.exists() or marker.stat().st_size == 0)
    if unmarked and (keep or names <= {_MARKER}):
        marker.write_bytes(_MARK)
    if linked or not marker.is_file() or marker.stat().st_size != len(_MARK) or marker.read_bytes() != _MARK:
        raise UsageError(f"--out {path} holds files that npu-kernel-ci did not write. Choose a new or empty folder.")
    return os.open(marker, os.O_RDWR | os.O_NOFOLLOW)


def _empty(path: Path) -> None:
    for name in (*_REPORTS, *_CASE_FOLDERS):
        if (path / name).is_dir() and not (path / name).is_symlink():
            shutil.rmtree(path / name)
        else:
            (path / name).unlink(missing_ok=True)
    for name in _CASE_FOLDERS:
        (path / name).mkdir()


@contextmanager
def _disk_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = "Remove it if another user's run left it" if isinstance(error, PermissionError) else "Free some space"
        raise MachineError(f"cannot write into {path}: {error}. {advice}, or choose another --out.") from error


def _file_name(key: tuple[str, ...]) -> str:
    """Readable, and yet safe on every file system and distinct for any two cases."""
    readable = "-".join(re.sub(r"[^A-Za-z0-9_]+", "-", part).strip("-")[:_PART_CHARACTERS] for part in key)
    return f"{readable.lstrip('-')}-{digest(*key)[:8]}"
