"""Large arrays in files in memory, which a child process can map instead of being given a copy."""

import ctypes
import mmap
import os
import weakref
from typing import Any

import numpy as np

from ci_runner.domain.case import Array

HUGE_PAGE_BYTES = 2 << 20

_MADV_COLLAPSE = 25
_FREE_ADDRESS = 1 << 44
_SMALLEST_BYTES = 16 << 20
"""Each shared array takes two descriptors, so only large arrays are shared."""


class _Mapping(mmap.mmap):
    file: int


def shareable(count: int, dtype: np.dtype[Any]) -> Array:
    """As `np.empty`."""
    size = count * dtype.itemsize
    if size < _SMALLEST_BYTES:
        return np.empty(count, dtype)
    with os.fdopen(os.memfd_create("array"), "wb") as file:
        file.truncate(size)
        _give_huge_pages(file.fileno(), size)
        mapping = _Mapping(file.fileno(), size, mmap.MAP_SHARED | mmap.MAP_POPULATE)
        mapping.file = os.dup(file.fileno())
    weakref.finalize(mapping, os.close, mapping.file)
    return np.ndarray(count, dtype, mapping)


def _give_huge_pages(file: int, size: int) -> None:
    """Huge pages are much faster to make and to map than small ones. A system that refuses any step is only slower.

    The mapping must start on a huge page, which `mmap.mmap` cannot ask for. Each huge page must contain a written page.
    """
    for offset in range(0, size, HUGE_PAGE_BYTES):
        os.pwrite(file, b"\0", offset)
    libc, length = ctypes.CDLL(None), ctypes.c_size_t(size)
    libc.mmap.restype = ctypes.c_void_p
    hint, start = ctypes.c_void_p(_FREE_ADDRESS), ctypes.c_long(0)
    address = ctypes.c_void_p(libc.mmap(hint, length, mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_SHARED, file, start))
    libc.madvise(address, length, _MADV_COLLAPSE)
    libc.munmap(address, length)


def file_of(array: Array) -> int | None:
    """The descriptor of the file that holds exactly this array, for as long as the array lives."""
    owner: object = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    return (
        owner.file if isinstance(owner, _Mapping) and array.flags.c_contiguous and array.nbytes == len(owner) else None
    )
