"""A sample of an output and its golden, and what it shows: the golden's magnitude, and the size of the errors."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import ml_dtypes
import numpy as np

from ci_runner.domain.case import Array
from ci_runner.domain.comparison import Accuracy
from ci_runner.precision.chunks import CHUNK, widest

_SIZE = 4096
_SPARSE = 64
# Multiples of this spread evenly over an output, and share no period with its rows or tiles.
_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2


@dataclass(frozen=True)
class Sample:
    """Finite pairs whose golden is not zero, in 64-bit floats."""

    actual: Array
    golden: Array

    @cached_property
    def sizes(self) -> Array:
        return np.asarray(np.abs(self.golden))

    @cached_property
    def _ordered(self) -> Array:
        return np.sort(self.sizes)

    def quantile(self, share: float) -> float:
        return float(self._ordered[int(share * (self.golden.size - 1))]) if self.golden.size else 0.0

    @cached_property
    def distinct(self) -> int:
        return np.unique(self.golden).size

    @cached_property
    def magnitude(self) -> float:
        """The golden's mean size, or 1 if it has only zeros. A few huge values, as in a mask, do not raise it."""
        return float(np.minimum(self.sizes, max(1, 4 * self.quantile(0.9))).mean()) if self.golden.size else 1.0

    def absolute_noise(self, rtol: float, limit: float) -> float:
        """The error that does not shrink with the values, as in exp(x) - 1 near zero.

        0 if it is above `limit`, or if the output has lost the golden's shape in it.
        """
        errors = np.abs(self.actual - self.golden)
        excess = np.sort((errors - rtol * self.sizes)[self.sizes <= self.quantile(0.5)])
        noise = float(excess[3 * excess.size // 4])
        return noise if 0 < noise <= limit and 3 * np.linalg.norm(errors) < np.linalg.norm(self.sizes) else 0.0


def take_sample(actual: Array, golden: Array) -> Sample:
    """Samples two flat arrays. The places depend on the golden alone, so the base's output gets the same ones."""
    places = _spread(golden.size, _SIZE)
    if golden.size > _SIZE and np.count_nonzero(golden[places] != 0) < _SPARSE:
        starts, found = range(0, golden.size, CHUNK), []
        for start in starts:
            filled = np.flatnonzero(golden[start : start + CHUNK] != 0)
            found.append(start + filled[_spread(filled.size, _SIZE // len(starts) + 1)])
        places = np.concatenate(found)
    left, right = (array[places].astype(widest(actual, golden)) for array in (actual, golden))
    kept = np.isfinite(left) & np.isfinite(right) & (right != 0)
    return Sample(left[kept], right[kept])


def _spread(size: int, count: int) -> Array:
    return np.arange(size) if size <= count else (np.modf(np.arange(count) * _GOLDEN_RATIO)[0] * size).astype(np.intp)


def accuracy(sample: Sample, dtype: np.dtype[Any]) -> Accuracy:
    """`dtype` is the output's. A complex number counts as two floats, and a float64 has the steps of a float32."""
    narrow = dtype.itemsize <= 2
    info = ml_dtypes.finfo(dtype if narrow else np.dtype(np.float32))
    actual, golden = sample.actual.view(np.float64), sample.golden.view(np.float64)
    # Instructions may flush subnormal values, and a cast may saturate.
    normal = (np.abs(golden) >= float(info.smallest_normal)) & (np.abs(golden) <= float(info.max))
    actual, golden = actual[normal], golden[normal]
    values, groups, counts = np.unique(golden, return_inverse=True, return_counts=True)
    if not values.size:
        return Accuracy(0, narrow)
    # A value that is repeated, as by a broadcast or a clamp, repeats one rounding error.
    weights = 1 / counts[groups]
    step = _step(golden, info.nmant)
    # A result that cancels to near zero still has the rounding errors of its float32 terms.
    noise = sample.quantile(0.75) * 2.0 ** (-18 if narrow else -24)
    steps = np.abs(actual - golden) / np.maximum(step, noise)
    rounded = _rounded(golden, info.nmant)
    # An exact value or a tie says nothing of the direction. With a rounded golden, these cannot be recognised.
    telling = np.modf(2 * golden / step)[0] != 0 if (rounded != golden).any() else np.ones(golden.size, bool)
    votes = weights * (telling & (step > noise))
    shares = votes / max(votes.sum(), 1)
    errors = np.sign(actual - golden) * shares
    one_sided = max(abs(errors.sum()), abs((errors * np.sign(golden)).sum()))
    # A constant factor that was itself rounded, such as 1/n, moves every element one way and is no fault.
    factor = np.clip(np.mean(actual / golden), 1 - float(info.eps) / 2, 1 + float(info.eps) / 2)
    explained = shares[actual == _rounded(golden * factor, info.nmant)].sum() > max(0.97, one_sided - 0.001)
    sides = np.sign(actual - rounded) * (0 if explained else shares)
    return Accuracy(
        values.size,
        narrow,
        typical_error=_short(np.expm1(np.average(np.log1p(np.minimum(steps, 2.0**32)), weights=weights))),
        rough_share=_short(np.average(steps > 2, weights=weights)),
        rounded=round(votes.sum()),
        upward_bias=_short(sides.sum()),
        outward_bias=_short((sides * np.sign(golden)).sum()),
        one_sided=bool(one_sided > 0.97),
    )


def _step(values: Array, mantissa_bits: int) -> Array:
    return np.asarray(np.ldexp(1.0, np.frexp(values)[1] - 1 - mantissa_bits))


def _rounded(values: Array, mantissa_bits: int) -> Array:
    step = _step(values, mantissa_bits)
    return np.asarray(np.rint(values / step) * step)


def _short(figure: Any) -> float:
    return round(float(figure), 4)
