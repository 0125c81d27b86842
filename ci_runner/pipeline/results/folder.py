"""The results folder: locked, emptied of our old results and of nothing else, and with no link in it ever followed."""

import fcntl
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from pydantic_core import to_json

from ci_runner.domain.errors import FatalError, MachineError, UsageError, remedy_for
from ci_runner.pipeline.results.ownership import (
    CASE_FOLDERS,
    REPORTS,
    case_files,
    file_name,
    is_case_name,
    is_foreign_report,
    named_by_results,
)

# One file marks the folder as ours, carries the lock, and keeps the folder out of git and so out of the selection.
# Below the mark, a comment names each log and profile before that is written.
_MARKER = ".gitignore"
_MARK = b"# npu-kernel-ci writes its results into this folder.\n*\n"
_FORMULA = re.compile(r'((?:^|[,;\r\n])[" \t]{0,8})(?=[=+@]|-(?![\d.]+[" \t]*(?:[,\r\n]|$)))')


class ResultsFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def write_log(self, key: tuple[str, ...], text: str) -> str:
        return self.write(f"logs/{file_name(key)}.log", text.encode(errors="replace"))

    def write_array(self, key: tuple[str, ...], stem: str, data: bytes) -> str:
        return self.write(f"logs/{file_name((*key, stem))}.npy", data)

    def write_profile(self, key: tuple[str, str, str], profile: Mapping[str, object]) -> None:
        document = dict(zip(("operator", "soc", "case", "profile"), (*key, profile), strict=True))
        self.write(f"profile/{file_name(key)}.json", to_json(document, indent=1, inf_nan_mode="strings"))

    def write_table(self, key: tuple[str, ...], stem: str, text: str) -> None:
        """A cell that a spreadsheet would take for a formula stays text."""
        inert = _FORMULA.sub(r"\1'", text)
        self.write(f"profile/{file_name((*key, stem))}.csv", inert.encode(errors="replace"))

    def write(self, name: str, data: bytes) -> str:
        """The name holds a case's digest. So an existing file of that name can only come from a run that was killed."""
        folder, _, file = name.partition("/")
        with _disk_errors(self.path):
            with _opened(self.path / _MARKER) as marker:
                marker.write(f"# {name}\n".encode())
            parent = os.open(self.path / folder, os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                with suppress(FileNotFoundError):
                    os.unlink(file, dir_fd=parent)
                descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=parent)
            finally:
                os.close(parent)
            with os.fdopen(descriptor, "wb") as stream:
                stream.write(data)
        return name

    def copy_cases_from(self, source: Path) -> None:
        """Takes over the logs and profiles of another results folder."""
        for name in sorted(named_by_results(source) or ()):
            if (file := source / name).is_file() and not file.is_symlink() and not (self.path / name).exists():
                self.write(name, file.read_bytes())


@contextmanager
def claim(path: Path, untrusted: Path, *, keep: bool = False) -> Iterator[ResultsFolder]:
    """Opens a results folder. With `keep`, it holds results that are only to be rendered again.

    A link on the way to it is refused if it lies in `untrusted`, where a commit may have planted it.
    """
    path = path.absolute()
    for step in (path, *path.parents):
        if step.is_symlink() and step.parent.resolve().is_relative_to(untrusted):
            raise UsageError(f"--out leads through the symbolic link {step}. Remove it, or choose another folder.")
    with ExitStack() as opened:
        with _disk_errors(path):
            if _mark(path, keep):
                marker = opened.enter_context(_opened(path / _MARKER))
                try:
                    fcntl.flock(marker, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    message = f"another run is writing into {path}. Wait for it, or choose another --out."
                    raise UsageError(message) from None
                if not keep:
                    _empty(path, marker)
            elif not keep:
                raise UsageError(
                    f"--out {path} holds files that npu-kernel-ci did not write. Choose a new or empty folder."
                )
            in_the_way = [name for name in REPORTS if is_foreign_report(path / name)]
            in_the_way += [name for name in CASE_FOLDERS if not keep and not (path / name).is_dir()]
        if in_the_way:
            raise UsageError(
                f"npu-kernel-ci did not write {path / in_the_way[0]}, and would have to replace it. "
                "Move it away, or choose another --out."
            )
        yield ResultsFolder(path)


def discard_results(path: Path, untrusted: Path) -> None:
    """Empties a results folder that is free. Any other is left as it is, for `claim` to refuse."""
    if any(os.path.lexists(path / name) for name in REPORTS):
        with suppress(FatalError), claim(path, untrusted):
            pass


def _opened(marker: Path) -> BinaryIO:
    return os.fdopen(os.open(marker, os.O_RDWR | os.O_APPEND | os.O_NOFOLLOW), "r+b", buffering=0)


def _mark(path: Path, keep: bool) -> bool:
    """Marks a folder that holds nothing of the user's, and says whether the folder is ours."""
    if any(os.path.lexists(step) and not step.is_dir() for step in (path, *path.parents)):
        raise UsageError(f"--out {path} is not a folder. Choose another.")
    path.mkdir(parents=True, exist_ok=True)
    marker = path / _MARKER
    if marker.is_symlink() or (marker.exists() and not marker.is_file()):
        return False
    # A run on a full disk leaves an empty marker, and a downloaded artifact has none.
    if not marker.exists() or marker.stat().st_size == 0:
        names = {entry.name for entry in path.iterdir()} - {_MARKER}
        if names and not (keep and _holds_only_results(path, names)):
            return False
        marker.write_bytes(_MARK)
    with marker.open("rb") as stream:
        return stream.read(len(_MARK)) == _MARK


def _holds_only_results(path: Path, names: set[str]) -> bool:
    if not names <= {*REPORTS, *CASE_FOLDERS} or any(is_foreign_report(path / name) for name in REPORTS):
        return False
    return case_files(path) == named_by_results(path)


def _empty(path: Path, marker: BinaryIO) -> None:
    found = set(filter(is_case_name, case_files(path)))
    listed = {line.removeprefix("# ") for line in marker.read().decode(errors="replace").splitlines()}
    # The marker of release 1.0.0, and that of a downloaded artifact, lists nothing.
    ours = found if found <= listed else (found & listed) | (named_by_results(path) or set())
    for file in (path / name for name in ours):
        if file.is_symlink() or not file.is_dir():
            file.unlink()
    for name in REPORTS:
        if not is_foreign_report(path / name):
            (path / name).unlink(missing_ok=True)
    marker.truncate(len(_MARK))
    for folder in (path / name for name in CASE_FOLDERS):
        if folder.is_symlink():
            folder.unlink()
        if not folder.exists():
            folder.mkdir()


@contextmanager
def _disk_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = "Remove it if another user's run left it" if isinstance(error, PermissionError) else remedy_for(error)
        raise MachineError(f"cannot write into {path}: {error}. {advice}, or choose another --out.") from error
