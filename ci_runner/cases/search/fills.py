"""The words in which conventions are stated. Each is a function of `s`, the shape of the operator's main tensor."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ci_runner.cases.search.sizes import LIST_LENGTH, Form
from ci_runner.domain.case import Number, Shape

_MOST_PICKS = 64


@dataclass(frozen=True)
class Fill:
    """One way to give a tensor."""

    shape: Callable[[Shape], Shape]
    values: Callable[[Shape], Sequence[Number]] | None = None
    """The values repeat until the tensor is full."""
    sure: bool = True
    """The values are valid wherever the name has its usual meaning."""


@dataclass(frozen=True)
class Unsure:
    """An attribute's value that may be invalid even though tiling accepts it."""

    value: Any


OUTPUT_TYPE = object()
"""As an attribute's value, the code of the first output's dtype."""


@dataclass(frozen=True)
class NameRule:
    """What names mean. Keys are patterns over whole names in snake case, and the likeliest choice comes first."""

    signs: str = ""
    """A pattern over the words of the operator's type and over its parameters' names, which shows that this applies."""
    ranks: tuple[int, ...] = ()
    form: Form = "rows"
    inputs: Mapping[str, tuple[Fill, ...]] = field(default_factory=dict)
    integers: Mapping[str, tuple[Fill, ...]] = field(default_factory=dict)
    """Inputs that hold integers in every variant, or whose values tiling reads."""
    outputs: Mapping[str, tuple[Fill, ...]] = field(default_factory=dict)
    """For the outputs whose shapes are not inferred."""
    attributes: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    """Values, or functions of `s`. A value that does not suit the declared type is skipped."""


def listed(values: Callable[[Shape], Sequence[Number]], *, sure: bool = True) -> Fill:
    return Fill(lambda s: (len(values(s)),), values, sure)


def constant(*values: Number, sure: bool = True) -> Fill:
    return listed(lambda s: values, sure=sure)


def widened(factor: float) -> Fill:
    return Fill(lambda s: (*s[:-1], max(int(s[-1] * factor), 1)))


def rows(s: Shape) -> int:
    return math.prod(s[:-1])


def strides(s: Shape) -> Shape:
    return tuple(math.prod(s[axis + 1 :]) for axis in range(len(s)))


def picks(s: Shape) -> int:
    """How many distinct indices lie in range along every axis."""
    return min(*s, _MOST_PICKS)


def top(s: Shape) -> int:
    """How many of a row's largest values to ask for."""
    return min(s[-1], 8)


def indexing(fill: Fill) -> Fill:
    """Indices that are in range along every axis, but repeat."""
    return Fill(fill.shape, lambda s: range(picks(s)), sure=False)


FULL = Fill(lambda s: s)
ONE = Fill(lambda s: (1,))
EACH = Fill(lambda s: (LIST_LENGTH,))
ROW = Fill(lambda s: s[-1:])
LEAD = Fill(lambda s: s[:-1])
KEPT = Fill(lambda s: (*s[:-1], 1))
BATCH = Fill(lambda s: s[:1])
CHANNEL = Fill(lambda s: s[1:2])
TOKENS = Fill(lambda s: (rows(s),))
BATCH_ROW = Fill(lambda s: (s[0], s[-1]))
ONE_ROW = Fill(lambda s: (1, s[-1]))
SQUARE = Fill(lambda s: (s[-1], s[-1]))
HALF, DOUBLE = widened(0.5), widened(2)
PICKS = listed(lambda s: range(picks(s)))
PICKED = Fill(lambda s: (picks(s), *s[1:]))
TOP = Fill(lambda s: (*s[:-1], top(s)))

ELEMENTWISE = (FULL, ONE, EACH)
ANY_SHAPE = (FULL, ONE, ROW, LEAD, KEPT, BATCH, CHANNEL, BATCH_ROW, HALF, DOUBLE, SQUARE, ONE_ROW)
