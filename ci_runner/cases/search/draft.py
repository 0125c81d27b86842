"""One pick from each of a signature's choices, which gives a case at any size."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, replace
from typing import Any

from ci_runner.cases.search.choices import Choices, value_of
from ci_runner.cases.search.fills import Fill
from ci_runner.cases.search.names import RANGES, READ_ONLY
from ci_runner.cases.search.sizes import Form, Size
from ci_runner.cases.search.variants import INTEGERS, Variant, fitted
from ci_runner.domain.case import Case, Range, Shape, Slot, members
from ci_runner.domain.signature import Parameter
from ci_runner.domain.spelling import snake_case

# With no reference to say so, any further integer input may be a divisor or a shift.
_FURTHER_INTEGERS = (1, 4)
_TELLING_VALUES = 16


@dataclass(frozen=True)
class Draft:
    choices: Choices
    rank: int
    form: Form
    size: Size
    """The size at which the draft is tried."""
    picks: tuple[int, ...]
    """A place in each of `choices.options`."""
    fixed: tuple[tuple[int, int], ...] = ()
    """Axes of the main shape that have one size in every case, and those sizes."""
    given: tuple[tuple[int, Any], ...] = ()
    """Options from outside `choices`, each with the slot whose pick it overrides."""

    def picking(self, slot: int, option: int) -> Draft:
        picks = (*self.picks[:slot], option, *self.picks[slot + 1 :])
        return replace(self, picks=picks, given=tuple(it for it in self.given if it[0] != slot))

    def giving(self, slot: int, option: Any) -> Draft:
        return replace(self, given=(*self.given, (slot, option)))

    def fixing(self, axis: int, size: int) -> Draft:
        return replace(self, fixed=(*self.fixed, (axis, size)))

    @property
    def outline(self) -> object:
        """Equal for two drafts that put the same question to the operator."""
        full = self._full(self.size)
        return tuple(
            (it.shape(full), it.values and tuple(it.values(full)[:_TELLING_VALUES])) if isinstance(it, Fill) else it
            for it in self._picked
        )

    def _full(self, size: Size) -> Shape:
        # A length that counts records, such as boxes, stays small: the work may grow with its square.
        records = self.rank == 1 and (self.fixed or self.given)
        shape = (size.columns,) if records else size.shape(self.rank, self.form)
        for axis, fixed in self.fixed:
            shape = with_size(shape, axis, fixed)
        return shape

    @property
    def _picked(self) -> list[Any]:
        given = dict(self.given)
        return [given.get(slot, options[self.picks[slot]]) for slot, options in enumerate(self.choices.options)]

    @property
    def inputs(self) -> list[Fill | None]:
        return self._picked[: len(self.choices.inputs)]

    @property
    def outputs(self) -> list[Fill | int]:
        return self._picked[len(self.choices.inputs) :][: len(self.choices.outputs)]

    @property
    def attributes(self) -> list[Any]:
        return self._picked[len(self.choices.inputs) + len(self.choices.outputs) :]

    def case(self, variant: Variant, name: str, size: Size) -> Case:
        signature, full = variant.signature, self._full(size)
        inputs = tuple(
            None if fill is None else _input(variant, parameter, position, fill, full)
            for position, (parameter, fill) in enumerate(zip(signature.inputs, self.inputs, strict=True))
        )
        # A number stands for the input whose shape an output has.
        fills = [fill if isinstance(fill, Fill) else self.inputs[fill] for fill in self.outputs]
        outputs = [fill.shape(full) if fill else full for fill in fills]
        result = variant.dtype((*signature.outputs, *signature.inputs)[0])
        given = {
            a.name: value_of(option, full, result)
            for a, option in zip(signature.attributes, self.attributes, strict=True)
        }
        case = variant.case(name, inputs, outputs, given)
        if signature.outputs:
            return case
        updated = [
            position
            for position, (parameter, slot) in enumerate(zip(signature.inputs, inputs, strict=True))
            if members(slot) and not re.fullmatch(READ_ONLY, snake_case(parameter.name))
        ] or [0]
        return replace(case, outputs=tuple(inputs[position] for position in updated), inplace=dict(enumerate(updated)))


def with_size(shape: Shape, axis: int, size: int) -> Shape:
    """A shape that lacks the axis stays as it is."""
    return tuple(size if axis in (at, at - len(shape)) else old for at, old in enumerate(shape))


def _input(variant: Variant, parameter: Parameter, position: int, fill: Fill, full: Shape) -> Slot:
    shape = fill.shape(full)
    if fill.values:
        return variant.slot(parameter, shape, values=tuple(fill.values(full)[: math.prod(shape)]))
    dtype, name = variant.dtype(parameter), snake_case(parameter.name)
    data: Range = next((data for pattern, data in RANGES.items() if re.fullmatch(pattern, name)), ())
    if not data and "int" in dtype.kind and dtype.bits > 1:
        data = _FURTHER_INTEGERS if position else INTEGERS
    return variant.slot(parameter, shape, data_range=fitted(data, dtype) if data else ())
