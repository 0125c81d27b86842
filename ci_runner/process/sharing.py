"""Large arrays in files in memory, which a child process can map instead of being given a copy."""

import mmap
import os
import weakref
from typing import Any

import numpy as np

from ci_runner.domain.case import Array

_SMALLEST_BYTES = 16 << 20
"""Each takes two descriptors, so a case must not be able to have very many."""


class _Mapping(mmap.mmap):
    file: int


def shareable(count: int, dtype: np.dtype[Any]) -> Array:
    """As `np.empty`."""
    size = count * dtype.itemsize
    if size < _SMALLEST_BYTES:
        return np.empty(count, dtype)
    with os.fdopen(os.memfd_create("array"), "wb") as file:
        file.truncate(size)
        mapping = _Mapping(file.fileno(), size, mmap.MAP_SHARED | mmap.MAP_POPULATE)
        mapping.file = os.dup(file.fileno())
    weakref.finalize(mapping, os.close, mapping.file)
    return np.ndarray(count, dtype, mapping)


def file_of(array: Array) -> int | None:
    """The descriptor of the file that holds exactly this array, for as long as the array lives."""
    owner: object = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    return (
        owner.file if isinstance(owner, _Mapping) and array.flags.c_contiguous and array.nbytes == len(owner) else None
    )
