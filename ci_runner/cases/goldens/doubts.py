"""Reasons why a golden may not apply to a case that the operator's author did not write for this SoC."""

import numpy as np

from ci_runner.domain.case import Array, Case, Origin, TensorSpec, flatten
from ci_runner.precision.comparator import compare_arrays

_TIES = 0.01
"""The share of quantised values that may lie so close to a tie that the order of operations decides."""


def is_undefined(case: Case, expected: Array | None) -> bool:
    """Whether a golden has no finite answer at all, as when it lacks a branch for a generated case's dtype."""
    if case.origin is not Origin.GENERATED or expected is None:
        return False
    return expected.size > 1 and not np.isfinite(expected).any()


def mismatch_excuse(case: Case, tensor: TensorSpec, actual: Array, expected: Array) -> str | None:
    """Why a golden that was written for other cases may not apply to this output."""
    if actual.shape != expected.shape:
        return None
    if case.origin is Origin.GENERATED and tensor.dtype.kind == "float":
        defined = ~np.isnan(expected)
        if not defined.all() and compare_arrays(actual[defined], expected[defined]).passed:
            return "this generated case has inputs for which the golden gives NaN, and the outputs differ only there"
    floats = [it.dtype for it in flatten(case.inputs) if it.dtype.kind == "float"]
    if case.origin is Origin.BORROWED and floats and _rounds_apart(tensor, floats[0].numpy, actual, expected):
        return "this row is for another SoC, whose kernel may round at another step"
    return None


def _rounds_apart(tensor: TensorSpec, precision: np.dtype[np.generic], actual: Array, expected: Array) -> bool:
    if tensor.dtype.kind == "int" and tensor.dtype.bits <= 8:
        return compare_arrays(actual, expected, "quant").passed and bool(np.mean(actual != expected) <= _TIES)
    if tensor.dtype.kind == "float" and precision.itemsize == 2 and actual.itemsize > 2:
        with np.errstate(all="ignore"):
            return compare_arrays(actual.astype(precision), expected).passed
    return False
