"""One test of one operator, and the arrays that go with it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from ci_runner.domain.dtypes import DType
from ci_runner.domain.status import Label

if TYPE_CHECKING:
    from numpy.typing import NDArray

T = TypeVar("T")

Shape: TypeAlias = tuple[int, ...]
Array: TypeAlias = "NDArray[Any]"
ArraySlot: TypeAlias = "Array | tuple[Array, ...] | None"


@dataclass(frozen=True)
class TensorSpec:
    shape: Shape
    dtype: DType
    format: str = "ND"
    ori_shape: Shape | None = None
    """The shape and format before conversion, where they differ."""
    ori_format: str | None = None

    @property
    def elements(self) -> int:
        return math.prod(self.shape)

    @property
    def device_bytes(self) -> int:
        return -(-self.elements * self.dtype.bits // 8)


Slot: TypeAlias = TensorSpec | tuple[TensorSpec, ...] | None
"""What a case gives for one parameter: a tensor, a tensor list, or nothing for an absent optional one."""


def members(slot: T | tuple[T, ...] | None) -> tuple[T, ...]:
    """The tensors in one slot."""
    if slot is None:
        return ()
    return slot if isinstance(slot, tuple) else (slot,)


def flatten(slots: Iterable[T | tuple[T, ...] | None]) -> Iterator[T]:
    for slot in slots:
        yield from members(slot)


class Origin(Label):
    OWN = "own"
    BORROWED = "borrowed"
    GENERATED = "generated"


@dataclass(frozen=True)
class Case:
    name: str
    inputs: tuple[Slot, ...]
    outputs: tuple[Slot, ...]
    attributes: Mapping[str, Any] = field(default_factory=dict)
    origin: Origin = Origin.OWN
    inplace: Mapping[int, int] = field(default_factory=dict)
    """The input slot whose memory an output slot shares."""
    unknown_shapes: frozenset[int] = frozenset()
    """Output slots whose shape depends on the data. The case gives the largest that it can be."""
    file: str | None = None
    row: int | None = None
