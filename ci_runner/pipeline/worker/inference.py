"""Checking an operator's shape and dtype inference against a case and its golden. Runs in a worker."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice
from typing import TypeVar

from ci_runner.backends.protocol import Inference
from ci_runner.cases.rows.binding import PLAIN_FORMATS, variant_of
from ci_runner.domain.case import Array, ArraySlot, Case, Shape, TensorSpec, each, flatten, members
from ci_runner.domain.dtypes import DType, dtype_of
from ci_runner.domain.errors import NotModelled, OperatorFault, Refused, ValuesWithheld
from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.domain.signature import Signature

T = TypeVar("T")

_UNKNOWN_RANK = (-2,)
_MOST_READINGS = 15
_LIST_LENGTH = "N"
"""The attribute in which a framework gives the length of an operator's tensor list."""


@dataclass(frozen=True)
class _Output:
    name: str
    tensor: TensorSpec
    depends_on_data: bool
    shape: Shape | None
    dtype: DType | None
    """`shape` and `dtype` are the inferred ones."""


class InferenceCheck:
    """A framework allocates the outputs as inference says, so a kernel that is right for the row can still overrun."""

    def __init__(
        self, inference: Inference, signature: Signature, case: Case, inputs: Sequence[ArraySlot], names: Sequence[str]
    ) -> None:
        case = _with_list_length(case, signature)
        self._signature, self._case = signature, case
        self._faults: list[Finding] = []
        tensors = [
            (it, slot in case.unknown_shapes) for slot, given in enumerate(case.outputs) for it in members(given)
        ]
        shapes = self._ask(lambda: _inferred_shapes(inference, case, inputs), len(tensors))
        dtypes = self._ask(lambda: inference.output_dtypes(case), len(tensors))
        self._outputs = [
            _Output(name, *tensor, shape, dtype)
            for name, tensor, shape, dtype in zip(names, tensors, shapes, dtypes, strict=True)
        ]

    def _ask(self, question: Callable[[], Sequence[T | None]], count: int) -> Sequence[T | None]:
        try:
            return question()
        except (NotModelled, ValuesWithheld):
            pass
        except OperatorFault as fault:
            first = next(iter(fault.findings), Finding(Kind.INFERENCE, Severity.ERROR, fault.reason))
            own_kind = first.kind in (Kind.COMPILE_ERROR, Kind.CRASH, Kind.HANG)
            self._faults.append(first if own_kind else replace(first, kind=Kind.INFERENCE, message=fault.reason))
        return (None,) * count

    @property
    def given(self) -> tuple[str, ...]:
        return (
            *(f"the shape of {it.name}" for it in self._outputs if it.shape is not None),
            *(f"the dtype of {it.name}" for it in self._outputs if it.dtype is not None),
        )

    def findings(self, golden: Sequence[Array | None] | None) -> tuple[Finding, ...]:
        """A disagreement with the case is an error if the golden or the definition confirms it, and otherwise a
        warning.

        For a case that cannot occur in a graph, every fault of inference is a warning too.
        """
        expected = golden or (None,) * len(self._outputs)
        found = (
            Finding(Kind.INFERENCE, Severity.ERROR if certain else Severity.WARNING, message)
            for output, array in zip(self._outputs, expected, strict=True)
            for message, certain in (*_wrong_shape(output, array), *self._wrong_dtype(output, array))
        )
        in_graph = self._fits_a_graph()
        return tuple(
            it if in_graph or it.kind is Kind.COMPILE_ERROR else replace(it, severity=Severity.WARNING)
            for it in (*self._faults, *found)
        )

    def _fits_a_graph(self) -> bool:
        return all(map(_has_origin, self._case.tensors)) and self._is_declared(self._case.outputs)

    def _wrong_dtype(self, output: _Output, golden: Array | None) -> Iterator[tuple[str, bool]]:
        """A golden is often computed in a wider dtype, so the definition can confirm a disagreement too."""
        if output.dtype in (None, output.tensor.dtype):
            return
        said = f"dtype inference gives {output.dtype} for output {output.name}"
        if not self._is_declared(self._with_inferred_dtypes()):
            yield f"{said}, but the case has {output.tensor.dtype}, and no variant of the definition agrees", True
        elif golden is not None and dtype_of(golden.dtype) == output.tensor.dtype:
            yield f"{said}, but the case and the golden have {output.tensor.dtype}", True
        else:
            yield f"{said}, but the case has {output.tensor.dtype}", False

    def _is_declared(self, outputs: Sequence[TensorSpec | tuple[TensorSpec, ...] | None]) -> bool:
        return variant_of(self._case.inputs, outputs, self._signature) is not None

    def _with_inferred_dtypes(self) -> tuple[TensorSpec | tuple[TensorSpec, ...] | None, ...]:
        inferred = iter(self._outputs)
        return each(self._case.outputs, lambda tensor: replace(tensor, dtype=next(inferred).dtype or tensor.dtype))


def _has_origin(tensor: TensorSpec) -> bool:
    """Inference works on the shape before any conversion to a blocked format. Tiling may never look at that one."""
    converted = tensor.format not in PLAIN_FORMATS
    return tensor.plain_format in PLAIN_FORMATS and (converted or math.prod(tensor.plain_shape) == tensor.elements)


def _inferred_shapes(inference: Inference, case: Case, inputs: Sequence[ArraySlot]) -> Sequence[Shape | None]:
    """A scalar is launched with the shape `(1,)`, and rows spell it either way.

    The spelling that fits the outputs is used.
    """
    first: Sequence[Shape | None] | Refused | None = None
    for reading in _readings(case):
        try:
            shapes = inference.output_shapes(reading, inputs)
        except Refused as refused:
            first = first or refused
            continue
        if all(map(_suits, shapes, flatten(case.outputs))):
            return shapes
        first = first or shapes
    if isinstance(first, Refused):
        raise first
    return first or ()


def _readings(case: Case) -> Iterator[Case]:
    """The case as it is launched, then with all inputs of shape `(1,)` as scalars, then with some of them."""
    yield case
    single = [place for place, slot in enumerate(case.inputs) if any(it.plain_shape == (1,) for it in members(slot))]
    choices = (chosen for count in range(len(single), 0, -1) for chosen in combinations(single, count))
    for chosen in islice(choices, _MOST_READINGS):
        scalars = each(case.inputs, lambda it: replace(it, ori_shape=()) if it.plain_shape == (1,) else it)
        inputs = (scalars[place] if place in chosen else slot for place, slot in enumerate(case.inputs))
        yield replace(case, inputs=tuple(inputs))


def _suits(shape: Shape | None, tensor: TensorSpec) -> bool:
    return shape is None or _agree(shape, tensor.plain_shape) or _agree(shape, tensor.shape)


def _with_list_length(case: Case, signature: Signature) -> Case:
    """Rows leave the list's length out, since tiling counts the tensors itself."""
    lists = [slot for slot in case.inputs if isinstance(slot, tuple)]
    if not lists or all(attribute.name != _LIST_LENGTH for attribute in signature.attributes):
        return case
    return replace(case, attributes={_LIST_LENGTH: len(lists[0]), **case.attributes})


def _wrong_shape(output: _Output, golden: Array | None) -> Iterator[tuple[str, bool]]:
    shape, tensor = output.shape, output.tensor
    if shape is None or output.depends_on_data or _suits(shape, tensor):
        return
    said = f"shape inference gives {shape} for output {output.name}, but the case has {tensor.plain_shape}"
    if golden is None:
        yield said, False
    elif not _agree(shape, golden.shape):
        yield f"{said} and the golden {golden.shape}", True


def _agree(inferred: Shape, stated: Shape) -> bool:
    """A scalar is launched with the shape `(1,)`."""
    if inferred == _UNKNOWN_RANK:
        return True
    inferred, stated = inferred or (1,), stated or (1,)
    return len(inferred) == len(stated) and all(a < 0 or a == b for a, b in zip(inferred, stated, strict=True))
