"""The walk over an output and its golden, in pieces that stay in the processor's cache."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from ci_runner.domain.case import Array

CHUNK = 1 << 16

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Chunk:
    """Pairs with a NaN or an infinity are zero in `actual`, `golden` and `error`. Valid until the next chunk."""

    span: slice
    actual: Array
    golden: Array
    error: Array
    peak: float
    """The largest of `error`."""
    finite: Mask | None = None
    """The pairs in which both sides are finite. None if all pairs are."""
    clashes: Mask | None = None
    """The non-finite pairs whose two sides differ."""


def same_value(left: Array, right: Array) -> Mask:
    return np.asarray((left == right) | (np.isnan(left) & np.isnan(right)))


def widest(*arrays: Array) -> np.dtype[Any]:
    return np.dtype(np.complex128 if any(array.dtype.kind == "c" for array in arrays) else np.float64)


def _working_dtype(*arrays: Array) -> np.dtype[Any]:
    exact_in_float32 = all(array.dtype == np.float32 or array.itemsize <= 2 for array in arrays)
    return np.dtype(np.float32) if exact_in_float32 else widest(*arrays)


def _widen(source: Array, buffer: Array) -> Array:
    if source.dtype == buffer.dtype:
        return source
    target = buffer[: source.size]
    if not (buffer.dtype == np.float32 and _widen_by_bits(source, target)):
        np.copyto(target, source, casting="unsafe")
    return target


def _widen_by_bits(source: Array, target: Array) -> bool:
    """numpy converts 16-bit floats one at a time, and integer shifts do it in a quarter of the time."""
    if source.dtype not in (np.float16, ml_dtypes.bfloat16):
        return False
    bits = target.view(np.int32)
    np.copyto(bits, source.view(np.int16))
    if source.dtype != np.float16:
        bits <<= 16
        return True
    bits <<= 13
    bits &= ~np.int32(0x7000_0000)
    # This moves the exponent's bias from 15 to 127, subnormals included. Infinities and NaNs come out finite.
    target *= np.float32(2.0**112)
    return bool(target.min() > -65536 and target.max() < 65536)


def chunks(actual: Array, golden: Array) -> Iterator[Chunk]:
    """Walks two flat arrays of one size. The caller silences numpy's floating-point warnings."""
    buffers = np.empty((3, min(CHUNK, actual.size)), _working_dtype(actual, golden))
    for start in range(0, actual.size, CHUNK):
        span = slice(start, min(start + CHUNK, actual.size))
        left, right = _widen(actual[span], buffers[0]), _widen(golden[span], buffers[1])
        error = np.subtract(left, right, out=buffers[2, : left.size])
        error = np.abs(error) if error.dtype.kind == "c" else np.abs(error, out=error)
        peak = float(error.max())
        yield Chunk(span, left, right, error, peak) if math.isfinite(peak) else _non_finite(span, actual, golden)


def _non_finite(span: slice, actual: Array, golden: Array) -> Chunk:
    wide = widest(actual, golden)
    left, right = actual[span].astype(wide), golden[span].astype(wide)
    if actual.dtype != golden.dtype and not np.isfinite(left).all():
        # If the wide golden overflows the output's dtype, the expected value is the result of that overflow.
        narrowed = right.astype(actual.dtype).astype(wide)
        right = np.where(np.isfinite(narrowed) | np.isfinite(left), right, narrowed)
    finite = np.isfinite(left) & np.isfinite(right)
    clashes = ~finite & ~same_value(left, right)
    left[~finite] = right[~finite] = 0
    error = np.minimum(np.abs(left - right), np.finfo(np.float64).max)
    return Chunk(span, left, right, error, float(error.max()), finite, clashes)
