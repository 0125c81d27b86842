"""One test of one operator, and the arrays that go with it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar

from ci_runner.domain.dtypes import DType
from ci_runner.domain.status import Label

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array: TypeAlias = NDArray[Any]
else:
    # Planning and reporting import this module, and must not pay for numpy.
    Array = Any

T = TypeVar("T")

Shape: TypeAlias = tuple[int, ...]
ArraySlot: TypeAlias = Array | tuple[Array, ...] | None
Number: TypeAlias = int | float
Range: TypeAlias = tuple[Number, ...]
"""The lowest and the highest value of some data, then further values that it must hold."""
AttributeValue: TypeAlias = bool | Number | str | tuple[bool | Number | tuple[int, ...], ...]


@dataclass(frozen=True)
class Tolerance:
    """What a row states for one output."""

    rtol: float | None = None
    ptol: float | None = None
    """The share of elements that may miss."""
    atol: float | None = None


@dataclass(frozen=True)
class TensorSpec:
    shape: Shape
    dtype: DType
    format: str = "ND"
    ori_shape: Shape | None = None
    """The shape and format before conversion, where they differ."""
    ori_format: str | None = None
    data_range: Range = ()
    """Empty for the default."""
    values: tuple[Number, ...] | None = None
    """An input's exact values, flat, if the row gives them. They repeat until the tensor is full."""
    data_file: str | None = None
    """A file with an input's data or an output's golden, relative to the case file."""
    tolerance: Tolerance | None = None

    @property
    def plain_shape(self) -> Shape:
        """The shape before any conversion to a blocked format. `plain_format` is the matching format."""
        return self.ori_shape or self.shape

    @property
    def plain_format(self) -> str:
        return self.ori_format or self.format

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


def each(slots: Sequence[T | tuple[T, ...] | None], function: Callable[[T], Any]) -> tuple[Any, ...]:
    """Applies a function to every tensor, and keeps lists and absent tensors as they are."""

    def apply(slot: T | tuple[T, ...] | None) -> Any:
        if slot is None:
            return None
        return tuple(map(function, slot)) if isinstance(slot, tuple) else function(slot)

    return tuple(map(apply, slots))


class Origin(Label):
    OWN = "own"
    BORROWED = "borrowed"
    GENERATED = "generated"


PRIVATE = "@"
"""The prefix that marks a row's value for an attribute that the host code registers outside the definition."""
ABSENT = "absent input"
"""What findings call an optional input that is left out."""


@dataclass(frozen=True)
class Guess:
    """A part of a generated case that neither a reference nor the operator's tiling validates."""

    what: str
    reach: Literal["overrun", "result", "anything"]
    """What a wrong guess may cause: an access past `tensor`, a wrong result too, or any failure."""
    tensor: str = ""
    """The tensor's name in findings."""


@dataclass(frozen=True)
class Case:
    name: str
    inputs: tuple[Slot, ...]
    outputs: tuple[Slot, ...]
    attributes: Mapping[str, AttributeValue] = field(default_factory=dict)
    """The attributes that the case sets, in their declared types, and any private ones."""
    origin: Origin = Origin.OWN
    inplace: Mapping[int, int] = field(default_factory=dict)
    """The input slot whose memory an output slot shares."""
    unknown_shapes: frozenset[int] = frozenset()
    """Output slots whose shape depends on the data. The case gives the largest that it can be."""
    file: str | None = None
    row: int | None = None
    op_name: str | None = None
    """The name under which the row looks for its golden."""
    arguments: str = "{}"
    """The `attributes` cell as written. A golden gets these, with their lists, tuples and undeclared keys."""
    guesses: tuple[Guess, ...] = ()

    @property
    def tensors(self) -> tuple[TensorSpec, ...]:
        return tuple(flatten((*self.inputs, *self.outputs)))
