"""Which cores a kernel runs on, from what the compiler has put into its modules."""

import struct
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from ci_runner.backends.cpu.device.request import BuiltKernel
from ci_runner.backends.cpu.device.tables import COPY_TAG, CUBE_TAG, TASK_SECTION, TaskType
from ci_runner.ophost.linkage import linkage

_DEFAULT_KEY = (1 << 64) - 1


def choose_cores(
    vector: Path, build_cube: Callable[[], Path], *, may_use_cube: bool, key: int, task_type: TaskType | None
) -> BuiltKernel:
    """Builds for cube cores only if they may have work. A given `task_type` overrules the kernel's own."""
    cube = build_cube() if may_use_cube else None
    declared = _declared_types(vector)
    task_type = task_type or declared.get(key) or declared.get(_DEFAULT_KEY) or _implied_type(vector, cube)
    if cube is None and task_type.cube_cores:
        cube = build_cube()
    return BuiltKernel(vector, cube, task_type)


def _implied_type(vector: Path, cube: Path | None) -> TaskType:
    """The vendor's build decides likewise, from the instructions of both builds."""
    if cube is None or not _calls(cube, CUBE_TAG):
        return TaskType.AIV_ONLY
    # What a vector core computes has to leave it by a copy, unless it only asks its cube core for a Matmul.
    return TaskType.MIX_AIC_1_2 if _calls(vector, COPY_TAG) or _calls(vector, CUBE_TAG) else TaskType.AIC_ONLY


def _calls(module: Path, tag: str) -> bool:
    mangled = f"B{len(tag)}{tag}"
    return any(mangled in symbol for symbol in linkage(module).needs)


@lru_cache(maxsize=64)
def _declared_types(module: Path) -> dict[int, TaskType]:
    """By tiling key. The first `KERNEL_TASK_TYPE` of a key counts, and the last default."""
    types = dict(enumerate(TaskType))
    declared: dict[int, TaskType] = {}
    for key, index in struct.iter_unpack("<QQ", _section(module, TASK_SECTION.encode())):
        if key == _DEFAULT_KEY or key not in declared:
            declared[key] = types.get(index, TaskType.AIV_ONLY)
    return declared


def _section(module: Path, name: bytes) -> bytes:
    """Importing pyelftools would take longer than a small launch."""
    data = module.read_bytes()
    start, count, names_index = struct.unpack_from("<40xQ12xHH", data)
    sections = list(struct.iter_unpack("<I20xQQ24x", data[start : start + 64 * count]))
    names = sections[names_index][1]
    for name_offset, offset, size in sections:
        if data.startswith(name + b"\0", names + name_offset):
            return data[offset : offset + size]
    return b""
