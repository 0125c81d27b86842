"""Comparing one output with its golden."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ci_runner.domain.case import Array
from ci_runner.domain.comparison import Comparison
from ci_runner.domain.dtypes import DType, dtype_of
from ci_runner.precision.chunks import Chunk, Mask, chunks
from ci_runner.precision.defaults import ABSOLUTE_FIGURES, DEFAULTS
from ci_runner.precision.details import Details
from ci_runner.precision.standards import BY_NAME, Operands, Standard, Subject
from ci_runner.precision.tolerances import UnfitStandard, standard_named


def exact(dtype: DType) -> bool:
    """Whether the dtype is so coarse or so discrete that only the same value is right."""
    return dtype.kind not in ("float", "complex") or dtype.bits < 8 or dtype.name == "float8_e8m0"


def default_standard(dtype: DType) -> str:
    if exact(dtype):
        return "binary"
    return "requant" if dtype.name == "hifloat8" else "mixed"


def fits(standard: str, dtype: DType) -> bool:
    return BY_NAME[standard].fits(dtype)


def compare_arrays(
    actual: Array,
    golden: Array,
    standard: str | None = None,
    *,
    output: str = "output",
    options: Mapping[str, Any] | None = None,
    third_party: Array | None = None,
    operands: Operands | None = None,
) -> Comparison:
    """Compares `actual` by the figures of its dtype, which `options` override. Raises `UnfitStandard`.

    With no `standard`, or with the `operands` for which it is the default, the rules of `defaults` apply too.
    """
    dtype, golden_dtype = _dtype_of(actual), _dtype_of(golden)
    if dtype.kind == "float" and dtype.bits == 8 and golden_dtype.name == "uint8":
        golden = golden.view(actual.dtype)  # Goldens return 8-bit floats as bytes, since torch lacks some such types.
    name = standard_named(standard) if standard else default_standard(dtype)
    if not fits(name, dtype):
        raise UnfitStandard(f"{name} applies only to {BY_NAME[name].applies_to} outputs, not {dtype}")
    passed = Comparison(output, name, True, actual.size)
    if actual.size == golden.size == 0:
        return passed
    if actual.squeeze().shape != golden.squeeze().shape:
        message = f"the output has shape {actual.shape}, and its golden {golden.shape}"
        return replace(passed, passed=False, bad=actual.size, message=message)
    if third_party is not None and third_party.size != actual.size:
        raise UnfitStandard(f"the third party gives {third_party.size:,} elements for an output of {actual.size:,}")
    flat_third = None if third_party is None else third_party.ravel()
    options = options or {}
    width = (actual.squeeze().shape or (1,))[-1]
    subject = Subject(actual.ravel(), golden.ravel(), dtype, options, flat_third, width, operands or Operands())
    stated = any(key in ABSOLUTE_FIGURES and value is not None for key, value in options.items())
    by_default = (not standard or operands is not None) and not stated and name in DEFAULTS
    rules = DEFAULTS[name] if by_default else BY_NAME[name]
    with np.errstate(all="ignore"):
        comparison = _tally(rules(subject), passed)
        if comparison.passed:
            return comparison
        # The details take time, so they are computed only for a failure.
        details = Details(subject.actual, subject.golden, actual.shape)
        for chunk, bad, _clashes in _marked(rules(subject)):
            details.add(chunk, bad)
    return replace(
        comparison,
        worst=details.worst(),
        pattern=details.pattern(),
        bad_map=tuple(details.slices.tolist()),
        error_decades=tuple(sorted(pair for pair in details.decades.items() if pair[1])),
    )


def _dtype_of(array: Array) -> DType:
    dtype = dtype_of(array.dtype)
    if dtype is None:
        raise UnfitStandard(f"no standard applies to arrays of {array.dtype}")
    return dtype


def _marked(standard: Standard) -> Iterator[tuple[Chunk, Mask | None, int]]:
    for chunk in chunks(standard.subject.actual, standard.subject.golden):
        bad, clashes = standard.mark(chunk), standard.clashes(chunk)
        if clashes is None:
            yield chunk, bad, 0
        else:
            yield chunk, clashes if bad is None else bad | clashes, int(np.count_nonzero(clashes))


def _tally(standard: Standard, comparison: Comparison) -> Comparison:
    bad, clashes, peak = 0, 0, 0.0
    for chunk, mask, clashing in _marked(standard):
        bad += 0 if mask is None else int(np.count_nonzero(mask))
        clashes += clashing
        peak = max(peak, chunk.peak)
    if clashes:
        rule: str | None = f"{standard.share(clashes)} have a NaN or an infinity that the other side lacks"
        rule = f"{rule}, and {bad:,} are wrong in all" if bad > clashes else rule
    else:
        rule = standard.broken_rule(bad)
    accuracy = None if rule else standard.accuracy()
    return replace(comparison, passed=rule is None, bad=bad, message=rule or "", max_error=peak, accuracy=accuracy)
