"""Which cores a kernel needs, read off the runtime's entries that its builds call."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

# As in KernelMetaType.
_VECTOR_ONLY, _CUBE_ONLY, _MIXED = 0, 1, 5

_CUBE_WORK = rb"_ZN5npuci4cube"
_VECTOR_WORK = rb"_ZN5npuci(4cube|\d+(Copy|FillGlobal))"
"""Whatever a vector core computes has to leave it by a copy, unless it only asks its cube core for a Matmul."""
_FLAGS = rb"_ZN5npuci\d+WaitCrossCoreFlag"


@lru_cache(maxsize=64)
def _calls(module: Path, entries: bytes) -> bool:
    return re.search(entries, module.read_bytes()) is not None


def inferred_task_type(modules: Sequence[Path]) -> int:
    """For a kernel that declares none. The vendor's build decides likewise, from the instructions of both builds."""
    vector, *cube = modules
    if not cube or not _calls(cube[0], _CUBE_WORK):
        return _VECTOR_ONLY
    return _MIXED if _calls(vector, _VECTOR_WORK) else _CUBE_ONLY


def may_wait_for_cube(modules: Sequence[Path]) -> bool:
    """If not, and it names no cube instruction, a mixed kernel's cube cores are idle and need no build."""
    return _calls(modules[0], _FLAGS)
