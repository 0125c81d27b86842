"""Rounds float32 to the narrow floats. The result has the same bits as from `astype`, and is several times faster."""

from functools import cache
from typing import Any

import numpy as np

from ci_runner.domain.case import Array

_SMALLEST_HALF_EXPONENT = (127 - 14) << 23
_DROPPED_BITS = 23 - 10


def narrowed(values: Array, dtype: np.dtype[Any]) -> Array:
    """`values` are float32, and lie within the range of `dtype`."""
    if dtype == np.float16:
        return _halves(values)
    if dtype.itemsize > 1:
        return values.astype(dtype)
    # Rounding to 8 bits needs only the upper half of a float32, with its last bit set if any lower bit is set.
    bits = values.view(np.uint32)
    sticky = bits & 0xFFFF
    sticky += 0xFFFF
    sticky |= bits
    sticky >>= 16
    return _by_upper_half(dtype).take(sticky).view(dtype)


@cache
def _by_upper_half(dtype: np.dtype[Any]) -> Array:
    with np.errstate(all="ignore"):
        return (np.arange(1 << 16, dtype=np.uint32) << 16).view(np.float32).astype(dtype).view(np.uint8)


def _halves(values: Array) -> Array:
    """The processor does the rounding: each magnitude is added to a power of two with the float16's last place."""
    bits = values.view(np.uint32)
    exponent = np.maximum(bits & 0x7F80_0000, np.uint32(_SMALLEST_HALF_EXPONENT))
    power = exponent + (_DROPPED_BITS << 23)
    result = (np.abs(values) + power.view(np.float32)).view(np.uint32)
    result -= power
    exponent -= _SMALLEST_HALF_EXPONENT
    exponent >>= _DROPPED_BITS
    result += exponent
    result |= (bits >> 16) & 0x8000
    return np.asarray(result.astype(np.uint16).view(np.float16))
