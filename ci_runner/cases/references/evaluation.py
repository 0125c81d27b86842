"""Computing a reference for one case."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np

from ci_runner.cases.calling import as_arguments, as_complex, nested
from ci_runner.cases.columns import leaves
from ci_runner.cases.plugin_scope import TORCH_INSTALL
from ci_runner.cases.references.entry import Either
from ci_runner.cases.references.table import Match
from ci_runner.cases.tensors import to_numpy, to_torch
from ci_runner.domain.case import Array, ArraySlot, Case, TensorSpec, each, flatten
from ci_runner.domain.signature import Signature
from ci_runner.precision.tolerances import figures

_INT64_MAX = 2**63 - 1


class NotCovered(Exception):
    """The operator has a reference, but not for this case. The message says why."""


def evaluate(match: Match, signature: Signature, case: Case, inputs: Sequence[ArraySlot]) -> list[tuple[Array, ...]]:
    """For each output tensor, the right answers: the usual one first."""
    tensors, outputs = list(flatten(case.inputs)), list(flatten(case.outputs))
    covered = len(match.inputs)
    if None in case.inputs[: match.required] or any(case.inputs[covered:]):
        raise NotCovered("does not cover this choice of optional inputs")
    if any(tensor.ori_shape or tensor.dtype.bits < 8 for tensor in (*tensors, *outputs)):
        raise NotCovered("covers only plain formats and whole bytes")
    if not match.reference.integers and tensors[0].dtype.kind not in ("float", "complex"):
        raise NotCovered(f"does not say what the operator does with {tensors[0].dtype}")
    keywords = {"unit": 2.0 ** -figures(tensors[0].dtype.name).mantissa_bits} if "unit" in match.keywords else {}
    for attribute in signature.attributes:
        value: Any = case.attributes.get(attribute.name, attribute.default)
        if value is None:
            raise NotCovered(f"needs a value for the attribute {attribute.name}")
        # An operator gets a float attribute as a float32, which matters where it is a threshold.
        keywords[match.attributes[attribute.name]] = _as_float32(value) if attribute.type == "float" else value
    if find_spec("torch") is None:
        raise NotCovered(f"needs torch: {TORCH_INSTALL}")
    if not match.reference.bitwise and any(map(_exceeds_int64, flatten(inputs))):
        raise NotCovered("covers only integers that fit in int64")
    wide = [_widened(array, tensor) for array, tensor in zip(flatten(inputs), tensors, strict=True)]
    try:
        result = match.reference.formula(*as_arguments(each(nested(wide, case.inputs)[:covered], to_torch)), **keywords)
    except (RuntimeError, ValueError, IndexError, KeyError, TypeError, ZeroDivisionError) as error:
        raise NotCovered(f"turns this case down: {str(error)[:200]}") from None
    answers = [[to_numpy(a) for a in (r.answers if isinstance(r, Either) else (r,))] for r in leaves(result)]
    if [first.size for first, *_ in answers] != [tensor.elements for tensor in outputs]:
        raise NotCovered("gives outputs of other shapes than the case's")
    saturates = not match.reference.bitwise
    return [
        tuple(n for a in each_answer for n in _narrowed(a, t, saturates))
        for each_answer, t in zip(answers, outputs, strict=True)
    ]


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
