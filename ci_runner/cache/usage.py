"""One file in each store, which tells every process how full the store is and which entries are in use.

The file's length counts the bytes that have been built, so one `stat` tells a run whether it must evict entries.
A process marks an entry as in use by locking the byte that belongs to the entry's key, usually far past the file's end.
Such a lock needs no write permission, works across containers, and ends with its process. One descriptor can hold many.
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
# In a container's layer, the file may be a link or a pipe.
_PLAIN = os.O_NOFOLLOW | os.O_NONBLOCK


def disk_bytes(folder: Path) -> int:
    total = 0
    for parent, folders, files in os.walk(folder):
        for name in (*folders, *files):
            with suppress(OSError):
                total += os.lstat(f"{parent}/{name}").st_blocks * 512
    return total


def counted(store: Path) -> int:
    """An upper bound of the bytes in a store."""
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
    with suppress(OSError):  # If locks do not work here, `claimed` fails too, and the entry is not evicted.
        _lock(_held_by_this_process(store), key, fcntl.F_OFD_SETLKW, fcntl.F_RDLCK)


@contextmanager
def claimed(store: Path, key: str) -> Iterator[None]:
    """Stops other processes from starting to use an entry. Raises `OSError` if any process, even this one, holds it."""
    with os.fdopen(os.open(store / FILE_NAME, os.O_WRONLY | _PLAIN), "wb") as file:
        _lock(file.fileno(), key, fcntl.F_OFD_SETLK, fcntl.F_WRLCK)
        yield


@cache
def _held_by_this_process(store: Path) -> int:
    return os.open(store / FILE_NAME, os.O_RDONLY | _PLAIN)


def _lock(descriptor: int, key: str, command: int, kind: int) -> None:
    fcntl.fcntl(descriptor, command, struct.pack("hhqqi4x", kind, os.SEEK_SET, zlib.crc32(key.encode()), 1, 0))
