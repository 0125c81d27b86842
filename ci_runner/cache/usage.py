"""One file in each store, which tells every process how full the store is and which entries are in use.

Its length counts what has been built, so a run learns with one `stat` that nothing needs to go. Each key has a byte of
it to lock, mostly far past its end. Such a lock needs no right to write, reaches into containers, and ends with its
process, and one descriptor holds any number of them.
"""

import fcntl
import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

FILE_NAME = "npu-kernel-ci.usage"
_UNIT_BYTES = 16 << 10
# A container's layer may hold anything under that name.
_PLAIN = os.O_NOFOLLOW | os.O_NONBLOCK


def disk_bytes(folder: Path) -> int:
    total = 0
    for parent, folders, files in os.walk(folder):
        for name in (*folders, *files):
            with suppress(OSError):
                total += os.lstat(f"{parent}/{name}").st_blocks * 512
    return total


def counted(store: Path) -> int:
    """The bytes in a store, or more."""
    try:
        return (store / FILE_NAME).lstat().st_size * _UNIT_BYTES
    except OSError:
        return 0


def count(store: Path, size: int, *, afresh: bool = False) -> None:
    flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | _PLAIN | (os.O_TRUNC if afresh else 0)
    with os.fdopen(os.open(store / FILE_NAME, flags, 0o666), "ab") as file:
        file.write(bytes(-(-size // _UNIT_BYTES)))


def hold(store: Path, key: str) -> None:
    """Keeps an entry, which need not exist yet, from being evicted while this process lives."""
    with suppress(OSError):  # Where this cannot be locked, `claimed` cannot lock it either.
        _lock(_held_by_this_process(store), key, fcntl.F_OFD_SETLKW, fcntl.F_RDLCK)


@contextmanager
def claimed(store: Path, key: str) -> Iterator[None]:
    """Lets nobody begin to use an entry. Raises `OSError` if any process holds it, this one included."""
    with os.fdopen(os.open(store / FILE_NAME, os.O_WRONLY | _PLAIN), "wb") as file:
        _lock(file.fileno(), key, fcntl.F_OFD_SETLK, fcntl.F_WRLCK)
        yield


@cache
def _held_by_this_process(store: Path) -> int:
    return os.open(store / FILE_NAME, os.O_RDONLY | _PLAIN)


def _lock(descriptor: int, key: str, command: int, kind: int) -> None:
    fcntl.fcntl(descriptor, command, struct.pack("hhqqi4x", kind, os.SEEK_SET, zlib.crc32(key.encode()), 1, 0))
