"""The repository as a build sees it. Builds write among their sources, so each gets a copy."""

import os
import shutil
import stat
from collections.abc import Sequence
from pathlib import Path

from ci_runner.cache.store import digest
from ci_runner.domain.case_files import CASE_SUFFIXES

_OUTPUT_MARKS = frozenset(("CMakeCache.txt", "CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"))
_NEVER = frozenset((".git", "__pycache__", "build_out"))


def _left_out(folder: str, names: Sequence[str]) -> list[str]:
    """What git, an earlier build or a run has written, and what cannot be copied."""

    def is_output(path: Path) -> bool:
        if not stat.S_ISDIR(mode := path.lstat().st_mode):
            return not (stat.S_ISREG(mode) or stat.S_ISLNK(mode))
        inside = {entry.name for entry in path.iterdir()}
        is_results = {".gitignore", "logs", "profile"} <= inside
        return is_results or (not _OUTPUT_MARKS.isdisjoint(inside) and "CMakeLists.txt" not in inside)

    return [name for name in names if name in _NEVER or is_output(Path(folder, name))]


def copy_checkout(root: Path, destination: Path) -> None:
    shutil.copytree(root, destination, symlinks=True, ignore=_left_out, dirs_exist_ok=True)
    make_writable(destination)


def content_of(root: Path) -> str:
    """A digest of what a build may read: all but the manuals, and the tests' tables and Python."""
    parts = []
    for folder, folders, files in os.walk(root):
        left_out = _left_out(folder, [*folders, *files])
        folders[:] = sorted(set(folders).difference(left_out))
        for name in sorted({*folders, *files}.difference(left_out)):
            path = Path(folder, name)
            relative = path.relative_to(root)
            unread = path.suffix == ".md" or ("tests" in relative.parts and path.suffix in (*CASE_SUFFIXES, ".py"))
            if path.is_symlink():
                parts.append(digest(str(relative), "link", str(path.readlink())))
            elif name in files and not unread:
                parts.append(digest(str(relative), path.read_bytes()))
    return digest(*parts)


def make_writable(top: Path) -> None:
    """So that a folder can be changed and removed. An installer takes that right from the folders that it makes."""
    for folder, _, _ in os.walk(top):
        Path(folder).chmod(Path(folder).stat().st_mode | stat.S_IRWXU)
