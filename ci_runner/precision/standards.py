"""The ten standards. Each marks the bad elements of a chunk, and at the end names the rule that was broken."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, ClassVar

import numpy as np

from ci_runner.domain.case import Array
from ci_runner.domain.comparison import Accuracy
from ci_runner.domain.dtypes import DType
from ci_runner.precision.chunks import Chunk, Mask, chunks, same_value, widest
from ci_runner.precision.tolerances import CROSS_CHECK_LEVELS, UnfitStandard, figures

_RELATIVE_EPSILON = 1e-7


@dataclass(frozen=True)
class Operands:
    """What a default standard knows of the float inputs that an output was computed from."""

    dtypes: tuple[np.dtype[Any], ...] = ()
    magnitude: float = 0.0
    """The magnitude of the input with the smallest values.

    An output far below it may be what is left after cancellation.
    """


@dataclass(frozen=True)
class Subject:
    """Flat arrays of one size, and the figures that override the standard's own."""

    actual: Array
    golden: Array
    dtype: DType
    options: Mapping[str, Any] = field(default_factory=dict)
    third_party: Array | None = None
    width: int = 1
    """The length of the last axis."""
    operands: Operands = Operands()


class Standard:
    """One instance compares one output once. Under every standard, a NaN or an infinity that differs fails it."""

    applies_to: ClassVar[str] = ""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.figures = figures(subject.dtype.name)

    @staticmethod
    def fits(dtype: DType) -> bool:
        return True

    def mark(self, chunk: Chunk) -> Mask | None:
        """The bad elements, or None if there is none."""
        raise NotImplementedError

    def broken_rule(self, bad: int) -> str | None:
        raise NotImplementedError

    def clashes(self, chunk: Chunk) -> Mask | None:
        return chunk.clashes

    def accuracy(self) -> Accuracy | None:
        return None

    def option(self, name: str, default: float, below: float = math.inf) -> float:
        value = self.subject.options.get(name)
        if value is None:
            return default
        if isinstance(value, bool) or not isinstance(value, int | float | np.number) or not value >= 0:
            raise UnfitStandard(f"{name} must be a number of at least 0, not {value!r}")
        if value >= below:
            raise UnfitStandard(f"{name} = {value:g} would accept a wrong result. State a value below {below:g}")
        return float(value)

    def share(self, bad: int) -> str:
        total = self.subject.actual.size
        return f"{bad:,} of {total:,} elements ({100 * bad / total:.3g}%)"

    def over(self, bad: int, allowed: float) -> bool:
        # In decimal, so that exactly 1 in 1,000 is within 0.001.
        return bad > Fraction(f"{allowed:.12g}") * self.subject.actual.size


class Bounded(Standard):
    """A share of the elements may miss atol + rtol·|golden|, and none may miss its cap."""

    def __init__(self, subject: Subject, rtol: float, atol: float, allowed: float) -> None:
        super().__init__(subject)
        self.rtol = self.option("rtol", rtol, below=1)
        self.atol = self.option("atol", atol)
        self.allowed = allowed
        self.cap_floor = self.figures.cap_floor
        self.beyond_cap = 0
        self.worst_beyond_cap = (0.0, 0.0)
        if self.atol > 100:
            sizes = np.abs(subject.golden.astype(widest(subject.golden)))
            self.option("atol", atol, below=100 * float(sizes.max(initial=1, where=np.isfinite(sizes))))

    @property
    def bound(self) -> str:
        return f"{self.atol:.3g} + {self.rtol:.3g}·|golden|"

    def cap(self, size: Array) -> Array:
        """The largest error allowed for golden values of these magnitudes."""
        ulp = np.ldexp(1.0, np.frexp(size)[1] - 1 - self.figures.mantissa_bits)
        return np.asarray(np.maximum(self.cap_floor, 32 * ulp * (size > 0)))

    def mark(self, chunk: Chunk) -> Mask | None:
        if chunk.peak <= min(self.atol, self.cap_floor):
            return None
        bound = np.abs(chunk.golden)
        bound *= self.rtol
        bound += self.atol
        bad: Mask = chunk.error > bound
        if chunk.peak > self.cap_floor:
            large = np.flatnonzero(chunk.error > self.cap_floor)
            errors, caps = chunk.error[large], self.cap(np.abs(chunk.golden[large]))
            beyond = np.flatnonzero(errors > caps)
            if beyond.size:
                bad[large[beyond]] = True
                worst = beyond[errors[beyond].argmax()]
                self.beyond_cap += beyond.size
                self.worst_beyond_cap = max(self.worst_beyond_cap, (float(errors[worst]), float(caps[worst])))
        return bad

    def broken_rule(self, bad: int) -> str | None:
        if self.over(bad, self.allowed):
            return f"{self.share(bad)} are off by more than {self.bound}, where {100 * self.allowed:.3g}% are allowed"
        if self.beyond_cap:
            error, cap = self.worst_beyond_cap
            return f"{self.share(self.beyond_cap)} are far off: the worst by {error:.4g}, against a cap of {cap:.4g}"
        return None


class Mixed(Bounded):
    def __init__(self, subject: Subject) -> None:
        usual = figures(subject.dtype.name)
        super().__init__(subject, usual.rtol, usual.atol, 0.01)
        matched = self.option("required_matched_ratio", 0.99)
        if not 0 < matched <= 1:
            raise UnfitStandard(f"required_matched_ratio must be above 0 and at most 1, not {matched:g}")
        self.allowed = 1 - matched
        self.cap_floor = self.option("max_abs_error_limit", self.cap_floor)

    def cap(self, size: Array) -> Array:
        stated = self.subject.options.get("max_abs_error_limit") is not None
        return np.full(size.shape, self.cap_floor) if stated else super().cap(size)


class Close(Bounded):
    def __init__(self, subject: Subject) -> None:
        tolerance = figures(subject.dtype.name).close_tolerance
        super().__init__(subject, tolerance, 1e-8, tolerance)
        self.allowed = self.option("ptol", tolerance, below=1)

    def cap(self, size: Array) -> Array:
        return np.asarray(np.maximum(super().cap(size), 10 * (self.atol + self.rtol * size)))


class Hf32(Bounded):
    """Its cap follows the largest golden value, since a sum's error follows its terms and not its result."""

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject, 2**-9, 2**-10, 0.01)
        self.cap_floor = 0.1
        self._cap: float | None = None

    def cap(self, size: Array) -> Array:
        if self._cap is None:
            golden = self.subject.golden
            largest = max(float(np.abs(chunk.golden).max()) for chunk in chunks(golden, golden))
            self._cap = max(self.cap_floor, math.ldexp(32, math.frexp(largest)[1] - 1 - 23))
        return np.full(size.shape, self._cap)


class Accumulate(Standard):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        terms = self.option("k", 0)
        if terms < 1:
            raise UnfitStandard("accumulate needs k, the number of terms in each sum")
        self.rtol, self.floor = (2.0**-8 if terms < 2048 else 2.0**-7), 1.0
        if subject.dtype.name == "bfloat16":
            self.rtol, self.floor = 2 * self.rtol, 2.0**-8

    def mark(self, chunk: Chunk) -> Mask | None:
        if chunk.peak <= self.rtol * self.floor:
            return None
        return np.asarray(chunk.error > self.rtol * np.maximum(np.abs(chunk.golden), self.floor))

    def broken_rule(self, bad: int) -> str | None:
        return f"{self.share(bad)} are off by more than {self.rtol:.3g}·max({self.floor:g}, |golden|)" if bad else None


class StatRelErr(Standard):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.threshold = self.option("threshold", self.figures.relative_threshold, below=1)
        self.errors = _Errors()

    def mark(self, chunk: Chunk) -> Mask | None:
        kept = slice(None) if chunk.finite is None else chunk.finite
        relative = _relative(chunk.error, chunk.golden)
        self.errors.add(chunk.error[kept], relative[kept])
        return np.asarray(relative >= self.threshold) & (chunk.error > 0)

    def broken_rule(self, bad: int) -> str | None:
        largest, mean, _ = self.errors.summary()
        for label, value, limit in (("mean", mean, self.threshold), ("largest", largest, 10 * self.threshold)):
            if value and value >= limit:
                return f"the {label} relative error is {value:.3g}, and must be below {limit:.3g}"
        return None


class Cosine(Standard):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.rtol = self.option("rtol", 0.01, below=1)
        self.products = np.zeros(3)
        self.all_finite = True

    def mark(self, chunk: Chunk) -> Mask | None:
        wide = widest(chunk.actual)
        left, right = chunk.actual.astype(wide), chunk.golden.astype(wide)
        self.products += np.real([np.vdot(left, right), np.vdot(left, left), np.vdot(right, right)])
        self.all_finite &= chunk.finite is None or bool(chunk.finite.all())
        return np.asarray(chunk.error > math.sqrt(2 * self.rtol) * np.abs(chunk.golden))

    def broken_rule(self, bad: int) -> str | None:
        both, left, right = self.products
        if not (self.all_finite and left and right):
            return "a vector with a NaN, an infinity or only zeros has no cosine. Choose another standard"
        distance = 1 - both / math.sqrt(left) / math.sqrt(right)
        return None if distance <= self.rtol + 1e-15 else f"1 - cosine is {distance:.3g}, and may be {self.rtol:.3g}"


class Binary(Standard):
    def mark(self, chunk: Chunk) -> Mask | None:
        left, right = self.subject.actual[chunk.span], self.subject.golden[chunk.span]
        if self.subject.dtype.kind not in ("float", "complex"):
            # Not through `error`: float64 cannot tell large 64-bit integers apart.
            native = left.dtype.kind in "iub" and right.dtype.kind in "iub"
            return np.asarray(left != right if native else chunk.error > 0)
        right = right.astype(left.dtype, copy=False)
        words = np.dtype(f"u{min(left.itemsize, 8)}")
        differs = (left.view(words) != right.view(words)).reshape(left.size, -1).any(axis=1)
        return np.asarray(differs if chunk.finite is None else differs & chunk.finite)

    def broken_rule(self, bad: int) -> str | None:
        return f"{self.share(bad)} differ" if bad else None


class Quant(Standard):
    applies_to = "int4 and int8"

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.allowed = self.option("ptol", 0, below=1)

    @staticmethod
    def fits(dtype: DType) -> bool:
        return dtype.name in ("int4", "int8")

    def mark(self, chunk: Chunk) -> Mask | None:
        return np.asarray(chunk.error > 1)

    def broken_rule(self, bad: int) -> str | None:
        if not self.over(bad, self.allowed):
            return None
        return f"{self.share(bad)} are off by more than one step, where {100 * self.allowed:.3g}% are allowed"


class Requant(Quant):
    applies_to = "8-bit floats and int8"

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.allowed = 0.001

    @staticmethod
    def fits(dtype: DType) -> bool:
        return dtype.bits == 8 and dtype.kind in ("float", "int")

    def mark(self, chunk: Chunk) -> Mask | None:
        left = self.subject.actual[chunk.span]
        right = self.subject.golden[chunk.span].astype(left.dtype, copy=False)
        steps = np.abs(left.view(np.int8).astype(np.int16) - right.view(np.int8))
        return np.asarray((steps > 1) & (chunk.error > 0))


class CrossCheck(Standard):
    """The output may be only so much further from the golden than a third implementation's is."""

    applies_to = "float16, bfloat16 and float32"

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        level = subject.options.get("level") or "L1"
        if subject.third_party is None:
            raise UnfitStandard("cross_check needs the output of a third implementation")
        if level not in CROSS_CHECK_LEVELS:
            raise UnfitStandard(f"unknown cross_check level {level!r}. Choose one of {', '.join(CROSS_CHECK_LEVELS)}")
        names = ("mare_ratio", "mere_ratio", "rmse_ratio")
        self.limits = [self.option(*pair) for pair in zip(names, CROSS_CHECK_LEVELS[level], strict=True)]
        self.small_value = self.option("small_value", self.figures.small_value)
        self.small_error = self.option("small_value_atol", self.figures.small_error)
        self.third_party = subject.third_party
        self.large = (_Errors(), _Errors())
        self.small_misses = [0, 0]

    @staticmethod
    def fits(dtype: DType) -> bool:
        return dtype.name in ("float16", "bfloat16", "float32")

    def clashes(self, chunk: Chunk) -> Mask | None:
        if chunk.clashes is None:
            return None
        arrays = (self.subject.actual, self.subject.golden, self.third_party)
        actual, golden, third = (array[chunk.span].astype(np.float64) for array in arrays)
        return chunk.clashes & (np.isfinite(golden) | ~same_value(actual, third))

    def mark(self, chunk: Chunk) -> Mask | None:
        theirs = np.abs(self.third_party[chunk.span].astype(np.float64) - chunk.golden)
        # Where the third party overflows it sets no benchmark, and must not excuse any error.
        theirs[~np.isfinite(theirs)] = 0
        large = np.abs(chunk.golden) >= self.small_value
        small = ~large if chunk.finite is None else ~large & chunk.finite
        for side, error in enumerate((chunk.error, theirs)):
            self.large[side].add(error[large], _relative(error[large], chunk.golden[large]))
            self.small_misses[side] += int(np.count_nonzero(small & (error > self.small_error)))
        allowed = np.where(large, self.small_value * np.abs(chunk.golden), self.small_error)
        return np.asarray(chunk.error > np.maximum(allowed, self.limits[1] * theirs))

    def broken_rule(self, bad: int) -> str | None:
        labels = ("largest relative", "mean relative", "root-mean-square")
        for label, ours, theirs, limit in zip(labels, *(e.summary() for e in self.large), self.limits, strict=True):
            ratio = ours / max(theirs, self.small_value)
            if not ratio <= limit:
                return f"the {label} error is {ratio:.3g} times the third party's, and may be {limit:g} times"
        ours, theirs = self.small_misses
        if ours > 2 * max(theirs, 1):
            return (
                f"{ours:,} values near zero are off by more than {self.small_error:.3g}; the third party has {theirs:,}"
            )
        return None


def _relative(error: Array, golden: Array) -> Array:
    return np.asarray(error / (np.abs(golden) + _RELATIVE_EPSILON))


@dataclass
class _Errors:
    count: int = 0
    largest: float = 0.0
    total: float = 0.0
    squares: float = 0.0

    def add(self, absolute: Array, relative: Array) -> None:
        self.count += relative.size
        self.largest = max(self.largest, float(relative.max(initial=0)))
        self.total += float(relative.sum(dtype=np.float64))
        self.squares += float(np.square(absolute, dtype=np.float64).sum())

    def summary(self) -> tuple[float, float, float]:
        """The largest relative, the mean relative and the root-mean-square error."""
        count = max(self.count, 1)
        return self.largest, self.total / count, math.sqrt(self.squares / count)


BY_NAME: Mapping[str, type[Standard]] = {
    "mixed": Mixed,
    "stat_rel_err": StatRelErr,
    "close": Close,
    "cosine": Cosine,
    "binary": Binary,
    "quant": Quant,
    "requant": Requant,
    "cross_check": CrossCheck,
    "accumulate": Accumulate,
    "hf32": Hf32,
}
