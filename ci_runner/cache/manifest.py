"""The list of a cache entry's files. It is checked before the entry is used, to find a damaged file."""

import json
import os
import stat
import zlib
from pathlib import Path

MARK = ".built-by-npu-kernel-ci"
"""The name of the manifest. A folder without this file is not a cache entry."""

_ALWAYS_READ_BYTES = 4 << 20
"""In a larger entry, a file is read only if its inode or times have changed since the build."""
_CHUNK_BYTES = 1 << 20

_Stamp = tuple[int, int, int]
_verified: set[tuple[str, _Stamp, int]] = set()
"""The files that this process has read, each with its stamp and checksum."""


def write_manifest(entry: Path) -> None:
    files = {}
    for parent, folders, names in os.walk(entry):
        for path in (Path(parent, name) for name in (*folders, *names)):
            if path != entry / MARK:
                status = path.lstat()
                checksum = _checksum(path) if stat.S_ISREG(status.st_mode) else None
                files[str(path.relative_to(entry))] = (_form(path, status), _stamp(status), checksum)
    (entry / MARK).write_text(json.dumps(files), encoding="ascii")


def is_intact(entry: Path) -> bool:
    """Whether every file matches the manifest. False if the entry or its manifest is missing."""
    try:
        if not (entry / MARK).is_file():
            return False
        files = json.loads((entry / MARK).read_bytes())
        is_large = sum(form[1] for form, _, _ in files.values()) > _ALWAYS_READ_BYTES
        for name, (form, stamp, checksum) in files.items():
            path = f"{entry}/{name}"
            status = os.lstat(path)
            if _form(path, status) != tuple(form):
                return False
            key = (path, _stamp(status), checksum)
            is_trusted = key in _verified or (is_large and _stamp(status) == tuple(stamp))
            if stat.S_ISREG(status.st_mode) and not is_trusted:
                if _checksum(path) != checksum:
                    return False
                _verified.add(key)
    except (OSError, ValueError, TypeError, AttributeError, LookupError, RecursionError):
        return False
    return True


def _form(path: Path | str, status: os.stat_result) -> tuple[str, int]:
    """The kind and the size of a file. Unlike its stamp, these are the same in a copy."""
    if stat.S_ISLNK(status.st_mode):
        return f"link to {Path(path).readlink()}", 0
    if not stat.S_ISREG(status.st_mode):
        return "folder" if stat.S_ISDIR(status.st_mode) else "special", 0
    return "program" if status.st_mode & stat.S_IXUSR else "file", status.st_size


def _stamp(status: os.stat_result) -> _Stamp:
    """Every write moves the change time, and no program can set that back."""
    return status.st_ino, status.st_mtime_ns, status.st_ctime_ns


def _checksum(path: Path | str) -> int:
    checksum = 0
    with Path(path).open("rb", buffering=0) as file:
        while chunk := file.read(_CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
