"""The standards where nobody names one: the vendor's formulas, and further rules that catch gross errors.

The vendor's absolute figures suit values near 1. Here they shrink with the golden, and never grow.
"""

from collections.abc import Mapping
from typing import ClassVar

import ml_dtypes
import numpy as np

from ci_runner.domain.case import Array
from ci_runner.domain.comparison import Accuracy
from ci_runner.precision.chunks import Chunk, Mask
from ci_runner.precision.patterns import Misses, RowMisses
from ci_runner.precision.sample import accuracy, take_sample
from ci_runner.precision.standards import Bounded, Hf32, Mixed, Requant, Standard, Subject
from ci_runner.precision.tolerances import figures

ABSOLUTE_FIGURES = ("atol", "max_abs_error_limit", "required_matched_ratio")
"""An author who states one of these has chosen the vendor's formula."""

_FLOAT32_NOISE = 2.0**-21
"""The error that a few float32 operations leave on values near 1, such as in tanh or erf near zero."""
_FLOAT16_NOISE = 2.0**-10
_FEW = 8
"""So few values may all be small by chance, and say little about the size of the terms that made them."""


class Scaled(Bounded):
    """A vendor's standard with a lower atol and a lower cap, whose misses must also be scattered."""

    vendor: ClassVar[type[Mixed | Hf32]]

    def __init__(self, subject: Subject) -> None:
        self.unscaled = self.vendor(subject)
        super().__init__(subject, self.unscaled.rtol, self.unscaled.atol, self.unscaled.allowed)
        self.sample = take_sample(subject.actual, subject.golden)
        magnitude, operands = self.sample.magnitude, subject.operands
        # The golden, or the kernel's intermediate values, may be coarser than the output.
        dtypes = [subject.actual.dtype, *filter(_is_half, (subject.golden.dtype, *operands.dtypes))]
        rtol = max(self.rtol, *(figures(dtype.name).rtol for dtype in dtypes))
        atol = max(self.atol, *(figures(dtype.name).atol for dtype in dtypes))
        subnormal = max(float(ml_dtypes.finfo(dtype).smallest_subnormal) for dtype in dtypes)
        normal = max(float(ml_dtypes.finfo(dtype).smallest_normal) for dtype in dtypes)
        # Kernels often compute in float16. They widen bfloat16 first.
        half_noise = _FLOAT16_NOISE if np.float16 in operands.dtypes else 0.0

        self.flushed = min(normal, self.atol) if self.sample.quantile(1) >= normal else 0.0
        """A zero may stand for a value up to this, unless the whole golden is subnormal."""
        self.noise = max(_FLOAT32_NOISE * operands.magnitude, 2 * subnormal)
        """Every rule here accepts an error up to this."""
        if self.sample.distinct < _FEW:
            floor = max(self.noise, magnitude / 4, half_noise)
        else:
            measured = self.sample.absolute_noise(rtol, limit=min(atol / 2, _FLOAT16_NOISE))
            floor = max(self.noise, min(max(_FLOAT32_NOISE, 64 * subnormal), magnitude / 4), 4 * measured)
        self.atol = min(self.atol, max(min(4 * atol, 1 / 4) * magnitude, floor))
        far = max(min(1 / 4, 4 * self.unscaled.cap_floor), 16 * atol) * magnitude
        far = max(far, 2 * floor, self.flushed, half_noise * operands.magnitude)
        self.cap_floor = min(self.unscaled.cap_floor, far)
        self.relative = 2 * rtol
        self.pattern_atol = atol * min(magnitude, max(1, 8 * self.sample.quantile(0.25)))
        self.bad = 0
        self.row_atol, self.row_rtol = max(floor, half_noise * magnitude), max(self.relative, 2**-5)
        self.misses = Misses(subject.actual.size)
        self.rows = RowMisses(subject.actual.size, subject.width) if _FEW <= subject.width < self.misses.size else None

    def cap(self, size: Array) -> Array:
        return np.asarray(np.minimum(self.unscaled.cap(size), np.maximum(self.cap_floor, 4 * self.relative * size)))

    def mark(self, chunk: Chunk) -> Mask | None:
        if self.rows and chunk.peak > self.row_atol:
            self.rows.add(chunk.span.start + self._relative_misses(chunk))
        bad = super().mark(chunk)
        if bad is None or not (places := np.flatnonzero(bad)).size:
            return None
        flushed = self._is_flushed(chunk, places)
        bad[places[flushed]] = False
        places = places[~flushed]
        self.bad += places.size
        if not self.over(self.bad, self.allowed):
            self.misses.add(chunk.span.start + self._independent(chunk, places))
        return bad

    def _is_flushed(self, chunk: Chunk, places: Array) -> Mask:
        return np.asarray((chunk.actual[places] == 0) & (chunk.error[places] <= self.flushed))

    def _relative_misses(self, chunk: Chunk) -> Array:
        """What is off by several per cent of its own value, however small that is beside the other rows."""
        bound = np.abs(chunk.golden)
        bound *= self.row_rtol
        bound += self.row_atol
        places = np.flatnonzero(chunk.error > bound)
        return np.asarray(places[(chunk.golden[places] != 0) & ~self._is_flushed(chunk, places)])

    def _independent(self, chunk: Chunk, places: Array) -> Array:
        """Leaves out what rounding explains at the golden's magnitude, and the copies of a value that cancelled."""
        places = places[chunk.error[places] > self.pattern_atol]
        sizes = np.abs(chunk.golden[places])
        kept = (sizes == 0) | (chunk.actual[places] == 0) | (sizes > self.sample.magnitude / 4)
        kept[np.unique(sizes + 1j * chunk.error[places], return_index=True)[1]] = True
        return np.asarray(places[kept])

    def broken_rule(self, bad: int) -> str | None:
        if rule := super().broken_rule(bad):
            return rule
        if pattern := self.misses.pattern():
            return f"{self.share(bad)} are off by more than {self.bound}, and not at random places: {pattern}"
        return self._wrong_factor() or self._wrong_row()

    def _wrong_factor(self) -> str | None:
        sample = self.sample
        large = sample.sizes >= max(sample.quantile(0.5), self.flushed)
        actual, golden = sample.actual[large], sample.golden[large]
        if sample.distinct < 4 * _FEW or not golden.size:
            return None
        excess = np.real(actual / golden) - 1
        clear = np.abs(actual - golden) > self.relative * np.abs(golden) + self.noise
        if abs(np.mean(np.sign(excess) * clear)) < 0.9:
            return None
        return f"the output is about {1 + np.median(excess):.4g} times its golden"

    def _wrong_row(self) -> str | None:
        if self.rows is None or not self.rows.count:
            return None
        (hits, row), width = self.rows.worst, self.rows.width
        golden = self.subject.golden[row * width : (row + 1) * width]
        if not self.rows.stands_out(int(np.count_nonzero(golden != 0))) or np.unique(golden[:4096]).size < _FEW // 2:
            return None
        return (
            f"{hits:,} of the {width:,} elements of row {row:,}, from element {row * width:,}, "
            f"are off by more than {self.row_rtol:.3g}·|golden|, unlike those of the other rows"
        )

    def accuracy(self) -> Accuracy:
        return accuracy(self.sample, self.subject.actual.dtype)


def _is_half(dtype: np.dtype[np.generic]) -> bool:
    return dtype in (np.float16, ml_dtypes.bfloat16)


class DefaultMixed(Scaled):
    vendor = Mixed


class DefaultHf32(Scaled):
    vendor = Hf32


class DefaultRequant(Requant):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.misses = Misses(subject.actual.size)

    def mark(self, chunk: Chunk) -> Mask | None:
        bad = super().mark(chunk)
        if bad is not None:
            self.misses.add(chunk.span.start + np.flatnonzero(bad))
        return bad

    def broken_rule(self, bad: int) -> str | None:
        if (rule := super().broken_rule(bad)) or not (pattern := self.misses.pattern()):
            return rule
        return f"{self.share(bad)} are off by more than one step, and not at random places: {pattern}"


DEFAULTS: Mapping[str, type[Standard]] = {"mixed": DefaultMixed, "hf32": DefaultHf32, "requant": DefaultRequant}
