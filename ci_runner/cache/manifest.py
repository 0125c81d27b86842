"""The list of an entry's files, with which damage to any of them is found before the entry is used."""

import json
import os
import stat
import zlib
from pathlib import Path

MARK = ".built-by-npu-kernel-ci"
"""The manifest. It also tells an entry from the other things that a folder named as a cache may hold."""

_ALWAYS_READ_BYTES = 4 << 20
"""The files of a larger entry are read only if their inode or times differ from those at the build."""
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
    """False too if the entry or its manifest is missing."""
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
            if stat.S_ISREG(status.st_mode) and key not in _verified and not (is_large and key[1] == tuple(stamp)):
                if _checksum(path) != checksum:
                    return False
                _verified.add(key)
    except (OSError, ValueError, TypeError, AttributeError, LookupError, RecursionError):
        return False
    return True


def _form(path: Path | str, status: os.stat_result) -> tuple[str, int]:
    """What a copy keeps: the kind of file, and the size."""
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
