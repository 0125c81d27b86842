"""The right answers of a reference for one case, and the choice among them."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np

from ci_runner.cases.goldens.arguments import as_arguments, as_complex, nested
from ci_runner.cases.goldens.plugin_scope import TORCH_INSTALL
from ci_runner.cases.goldens.references.entry import Either
from ci_runner.cases.goldens.references.table import Match
from ci_runner.cases.rows.columns import leaves
from ci_runner.cases.tensors import to_numpy, to_torch
from ci_runner.domain.case import Array, ArraySlot, Case, TensorSpec, flatten
from ci_runner.domain.signature import Signature
from ci_runner.precision.tolerances import figures

_INT64_MAX = 2**63 - 1


class NotCovered(Exception):
    """The operator has a reference, but not for this case. The message says why."""


def evaluate(match: Match, signature: Signature, case: Case, inputs: Sequence[ArraySlot]) -> list[tuple[Array, ...]]:
    """For each output tensor, the right answers: the usual one first."""
    _check_covered(match, case, inputs)
    keywords = _keywords(match, signature, case)
    if find_spec("torch") is None:
        raise NotCovered(f"needs torch: {TORCH_INSTALL}")
    arguments = _arguments(case, inputs)[: len(match.inputs)]
    try:
        results = match.reference.formula(*arguments, **keywords)
    except (RuntimeError, ValueError, IndexError, KeyError, TypeError, ZeroDivisionError) as error:
        raise NotCovered(f"rejects this case: {str(error)[:200]}") from None
    answers = [_answers(result) for result in leaves(results)]
    outputs = list(flatten(case.outputs))
    if [first.size for first, *_ in answers] != [output.elements for output in outputs]:
        raise NotCovered("gives outputs of other shapes than the case's")
    saturates = not match.reference.bitwise
    narrowed = []
    for choices, output in zip(answers, outputs, strict=True):
        narrowed.append(tuple(value for answer in choices for value in _narrowed(answer, output, saturates)))
    return narrowed


def _check_covered(match: Match, case: Case, inputs: Sequence[ArraySlot]) -> None:
    lacks_input = None in case.inputs[: match.required]
    has_further_input = any(case.inputs[len(match.inputs) :])
    if lacks_input or has_further_input:
        raise NotCovered("does not cover this choice of optional inputs")
    if any(tensor.ori_shape or tensor.dtype.bits < 8 for tensor in case.tensors):
        raise NotCovered("covers only plain formats and whole bytes")
    dtype = next(flatten(case.inputs)).dtype
    if not match.reference.integers and dtype.kind not in ("float", "complex"):
        raise NotCovered(f"does not say what the operator does with {dtype}")
    if not match.reference.bitwise and any(map(_exceeds_int64, flatten(inputs))):
        raise NotCovered("covers only integers that fit in int64")


def _keywords(match: Match, signature: Signature, case: Case) -> dict[str, Any]:
    keywords: dict[str, Any] = {}
    if "unit" in match.keywords:
        dtype = next(flatten(case.inputs)).dtype
        keywords["unit"] = 2.0 ** -figures(dtype.name).mantissa_bits
    for attribute in signature.attributes:
        value: Any = case.attributes.get(attribute.name, attribute.default)
        if value is None:
            raise NotCovered(f"needs a value for the attribute {attribute.name}")
        # An operator gets a float attribute as a float32, which matters where the attribute is a threshold.
        keywords[match.attributes[attribute.name]] = _as_float32(value) if attribute.type == "float" else value
    return keywords


def _arguments(case: Case, inputs: Sequence[ArraySlot]) -> list[Any]:
    """The inputs as wide torch tensors, with a list for each tensor list."""
    pairs = zip(flatten(inputs), flatten(case.inputs), strict=True)
    tensors = [to_torch(_widened(array, spec)) for array, spec in pairs]
    return as_arguments(nested(tensors, case.inputs))


def _answers(result: Any) -> list[Array]:
    choices = result.answers if isinstance(result, Either) else (result,)
    return [to_numpy(choice) for choice in choices]


def _as_float32(value: float) -> float:
    with np.errstate(over="ignore"):
        return float(np.float32(value))


def _exceeds_int64(array: Array) -> bool:
    return array.dtype == np.uint64 and bool((array > _INT64_MAX).any())


def _widened(array: Array, tensor: TensorSpec) -> Array:
    if tensor.dtype.name == "complex32":
        array = as_complex(array)
    kinds = {"float": np.float64, "complex": np.complex128, "bool": np.bool_}
    return array.astype(kinds.get(tensor.dtype.kind, np.int64))


def _narrowed(answer: Array, output: TensorSpec, saturates: bool) -> tuple[Array, ...]:
    """An answer in the output's kind of number. An integer that overflows has two values."""
    if output.dtype.kind == "bool":
        return (answer != 0,)
    if output.dtype.kind != "complex":
        answer = answer.real
    if output.dtype.kind in ("float", "complex"):
        return (answer if answer.dtype.kind in "fc" else answer.astype(np.float64),)
    with np.errstate(all="ignore"):
        whole = answer.astype(np.int64)
    # torch wraps an integer that overflows, and the vector unit's conversions saturate.
    wrapped = whole.astype(output.dtype.numpy)
    if not saturates:
        return (wrapped,)
    if answer.dtype.kind == "f":
        whole = np.where(answer >= 2.0**63, _INT64_MAX, whole)
    limits = np.iinfo(output.dtype.numpy)
    saturated = whole.clip(limits.min, min(limits.max, _INT64_MAX)).astype(output.dtype.numpy)
    return (wrapped,) if np.array_equal(wrapped, saturated) else (wrapped, saturated)


def nearest(answers: Sequence[Array], actual: Array) -> Array:
    """Element by element, the right answer that the output comes closest to."""
    best, *others = (answer.reshape(actual.shape) for answer in answers)
    if not others:
        return best
    found = actual.astype(np.float64)
    for other in others:
        best = np.where(_distance(other, found) < _distance(best, found), other, best)
    return best


def _distance(answer: Array, found: Array) -> Array:
    """A NaN or an infinity is at 0 from itself, and infinitely far from all else."""
    with np.errstate(all="ignore"):
        distance: Array = np.abs(answer - found)
    undefined = np.isnan(distance)
    if not undefined.any():
        return distance
    same = (answer == found) | (np.isnan(answer) & np.isnan(found))
    return np.where(undefined, np.where(same, 0, np.inf), distance)
