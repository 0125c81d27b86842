"""What a front end hands to a device: a kernel, buffers and a block count."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ci_runner.backends.cpu.device.tables import Order, Role, TaskType

ALL_ONES = 0xFFFFFFFFFFFFFFFF
"""NaN in every float type, so that it spreads through whatever reads it."""


@dataclass(frozen=True)
class Poison:
    """What each memory holds before it is written: eight bytes, repeated."""

    gm: int = ALL_ONES
    ub: int = ALL_ONES
    l1: int = ALL_ONES
    l0a: int = ALL_ONES
    l0b: int = ALL_ONES
    l0c: int = ALL_ONES

    @classmethod
    def everywhere(cls, pattern: int) -> "Poison":
        return cls(pattern, pattern, pattern, pattern, pattern, pattern)


@dataclass(frozen=True)
class BuiltKernel:
    """An entry, as a module for each type of core."""

    vector: Path
    cube: Path | None = None
    """Without this module, the cube cores of a mixed kernel are left out."""
    task_type: TaskType = TaskType.AIV_ONLY

    @property
    def modules(self) -> tuple[Path, ...]:
        return (self.vector, self.cube) if self.cube else (self.vector,)


@dataclass(frozen=True, eq=False)
class DeviceBuffer:
    """Global memory that a `ModelDevice` has allocated."""

    number: int
    name: str
    """The buffer's name in findings."""
    size: int
    offset: int | None
    """In the device's file. None if only kernels see it."""
    is_scratch: bool


@dataclass(frozen=True)
class LaunchRequest:
    kernel: BuiltKernel
    arguments: Sequence[DeviceBuffer | None]
    blocks: int
    roles: Mapping[DeviceBuffer, Role] = field(default_factory=dict)
    """Inputs must not change, and outputs are inspected at the end. Any other buffer may be read and written."""
    optional_argument: int | None = None
    """The index of an argument that is left out if the entry has one parameter fewer."""
    key: int = 0
    declared_ub_bytes: int = 0
    auto_sync: bool = True
    order: Order = Order.USUAL
