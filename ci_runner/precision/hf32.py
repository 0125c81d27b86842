"""HF32: float32 with a short mantissa, as the cube unit rounds its operands."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

_FLOAT32_MANTISSA_BITS = 23


def to_hf32(values: ArrayLike, mantissa_bits: int = 10, ties: Literal["even", "zero"] = "even") -> NDArray[np.float32]:
    """Rounds float32 values to the nearest one with `mantissa_bits` bits. A NaN stays as it is."""
    if not 0 < mantissa_bits < _FLOAT32_MANTISSA_BITS or ties not in ("even", "zero"):
        raise ValueError(f"HF32 keeps 1 to 22 bits with ties to 'even' or 'zero', not {mantissa_bits} and {ties!r}")
    source = np.asarray(values, np.float32)
    bits = source.reshape(-1).view(np.uint32)
    dropped = _FLOAT32_MANTISSA_BITS - mantissa_bits
    rounded = bits + np.uint32((1 << (dropped - 1)) - 1)
    if ties == "even":
        rounded += (bits >> dropped) & 1
    rounded &= ~np.uint32((1 << dropped) - 1)
    return np.where(np.isnan(source), source, rounded.view(np.float32).reshape(source.shape))
