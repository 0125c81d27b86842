"""Asks an operator's own shape inference and tiling whether they accept a generated case."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from ci_runner.cases.rows.binding import Infer
from ci_runner.cases.search.variants import Variant
from ci_runner.domain.case import Case, flatten, members
from ci_runner.domain.errors import OperatorFault, Refused

Probe = Callable[[Case], object]

_MOST_ELEMENTS = 1 << 31


@dataclass(frozen=True)
class Accepted:
    case: Case
    """The case, with its inferred output shapes."""
    uninferred: tuple[int, ...]
    """The outputs that keep their drafted shape."""
    tiling: object = None
    """Equal for two cases that are tiled alike."""


@dataclass(frozen=True)
class Oracle:
    """The methods raise `OperatorFault` for a case that the operator rejects."""

    infer: Infer
    probe: Probe

    def accept(self, variant: Variant, case: Case, *, known: bool = False) -> Accepted:
        inferred = self.inferred(variant, case, known=known)
        try:
            return Accepted(inferred.case, inferred.uninferred, self.probe(inferred.case))
        except OperatorFault as fault:
            fault.in_tiling = True
            raise

    def inferred(self, variant: Variant, case: Case, *, known: bool = False) -> Accepted:
        """`known` says that the drafted outputs are right, since they come from a reference."""
        if not variant.signature.outputs:
            return Accepted(case, ())
        shapes, inferred = [], self.infer(case)
        for slot, shape, parameter in zip(case.outputs, inferred, variant.signature.outputs, strict=True):
            drafted = members(slot)[0].plain_shape
            if shape is None:
                shape = drafted
            elif not 0 < math.prod(shape) < _MOST_ELEMENTS:
                raise Refused(f"shape inference gives {shape} for the output {parameter.name}")
            elif known and math.prod(shape) != math.prod(drafted):
                # The project template's inference copies the first input's shape, and callers of aclnn never notice.
                if shape != next(flatten(case.inputs)).shape:
                    raise Refused(f"shape inference gives {shape} for the output {parameter.name}, and torch {drafted}")
                shape = drafted
            shapes.append(shape)
        uninferred = tuple(slot for slot, shape in enumerate(inferred) if shape is None)
        return Accepted(variant.with_outputs(case, shapes), uninferred)
