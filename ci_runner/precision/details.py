"""Where a failed output is wrong: its worst elements, their spread, and the pattern that points at the bug."""

import math
from dataclasses import dataclass, field

import numpy as np

from ci_runner.domain.case import Array, Shape
from ci_runner.domain.comparison import Mismatch
from ci_runner.precision.chunks import Chunk, Mask
from ci_runner.precision.patterns import GAP

WORST = 8
SLICES = 256
_MAX_RUNS = 4096
_BLOCK_BYTES = 32


@dataclass
class Details:
    actual: Array
    golden: Array
    shape: Shape
    count: int = 0
    first: int = -1
    last: int = -1
    stride: int = 0
    """The greatest common divisor of the distances between bad elements."""
    columns: tuple[float, float] = (math.inf, -1)
    runs: list[tuple[int, int]] = field(default_factory=list)
    ranked: list[tuple[float, int]] = field(default_factory=list)
    decades: dict[int, int] = field(default_factory=dict)
    slices: Array = field(init=False)

    def __post_init__(self) -> None:
        self.slices = np.zeros(min(SLICES, self.actual.size), np.int64)

    def add(self, chunk: Chunk, bad: Mask | None) -> None:
        errors = chunk.error[chunk.error > 0]
        if errors.size:
            decades = np.floor(np.log10(errors, dtype=np.float64)).astype(np.int64)
            lowest = int(decades.min())
            for decade, count in enumerate(np.bincount(decades - lowest).tolist(), lowest):
                self.decades[decade] = self.decades.get(decade, 0) + count
        if bad is None or not bad.any():
            return
        local = np.flatnonzero(bad)
        where = local + chunk.span.start
        finite = True if chunk.finite is None else chunk.finite[local]
        self._rank(np.where(finite, chunk.error[local], np.inf), where)
        self.slices += np.bincount(where * self.slices.size // self.actual.size, minlength=self.slices.size)
        self.first = int(where[0]) if self.first < 0 else self.first
        self.last = int(where[-1])
        self.count += where.size
        if self.stride != 1:
            self.stride = math.gcd(self.stride, int(np.gcd.reduce(where - self.first)))
        columns = where % (self.shape[-1] if self.shape else 1)
        self.columns = (min(self.columns[0], int(columns.min())), max(self.columns[1], int(columns.max())))
        if len(self.runs) <= _MAX_RUNS:
            self._extend_runs(where)

    def _rank(self, errors: Array, where: Array) -> None:
        threshold = np.partition(errors, -WORST)[-WORST] if errors.size > WORST else -1
        top = [*np.flatnonzero(errors > threshold), *np.flatnonzero(errors == threshold)[:WORST]]
        self.ranked = sorted([*self.ranked, *((-float(errors[i]), int(where[i])) for i in top)])[:WORST]

    def _extend_runs(self, where: Array) -> None:
        breaks = np.flatnonzero(np.diff(where) > GAP)
        starts, ends = where[np.append(0, breaks + 1)].tolist(), where[np.append(breaks, -1)].tolist()
        if self.runs and starts[0] - self.runs[-1][1] <= GAP:
            starts[0] = self.runs.pop()[0]
        self.runs += zip(starts, ends, strict=True)

    def worst(self) -> tuple[Mismatch, ...]:
        return tuple(
            Mismatch(tuple(map(int, np.unravel_index(at, self.shape))), str(self.actual[at]), self._expected(at))
            for _, at in self.ranked
        )

    def _expected(self, at: int) -> str:
        """A float64 golden is shown as a float32, unless that hides its difference from the output."""
        exact = self.golden[at]
        if self.golden.dtype != np.float64 or self.actual.itemsize == 8:
            return str(exact)
        with np.errstate(all="ignore"):
            short = np.float32(exact)
        return str(short if short != self.actual[at] and math.isclose(short, exact, rel_tol=1e-7) else exact)

    def pattern(self) -> str | None:
        size, length = self.actual.size, self.last - self.first + 1
        if not self.count or size == 1:
            return None
        if self.count == size:
            return "every element"
        if self.count > 2 and self.stride > 1 and 2 * self.count > length / self.stride:
            return f"one element in every {self.stride:,}, from element {self.first:,}"
        if len(self.shape) > 1 and (columns := self._columns(length)):
            return columns
        if 4 * self.count >= 3 * length:
            return self._stretch(length)
        return self._repeated_runs()

    def _columns(self, length: int) -> str | None:
        width, (low, high) = self.shape[-1], self.columns
        if length <= width or 2 * (high - low + 1) > width:
            return None
        if high == width - 1:
            return f"the tail of each row: the last {width - low:,} of {width:,} columns"
        return f"only columns {low:,} to {high:,} of {width:,}"

    def _stretch(self, length: int) -> str:
        size = self.actual.size
        if self.first < GAP and size - self.last <= GAP and 4 * length >= 3 * size:
            return "nearly every element"
        if self.last == size - 1:
            partial = size % max(_BLOCK_BYTES // self.actual.itemsize, 1)
            note = ", which do not fill a 32-byte block" if length == partial else ""
            return f"the tail: the last {length:,} of {size:,} elements{note}"
        shares = round(size / length)
        if length >= GAP and 2 <= shares <= 128 and abs(self.first / length - round(self.first / length)) < 0.05:
            return (
                f"elements {self.first:,} to {self.last:,}: about one core's share, if {shares} cores split the output"
            )
        return f"only element {self.first:,}" if length == 1 else f"only elements {self.first:,} to {self.last:,}"

    def _repeated_runs(self) -> str | None:
        if len(self.runs) < 3:
            return None
        starts, ends = np.array(self.runs).T
        period, length = int(np.median(np.diff(starts))), int(np.median(ends - starts)) + 1
        if np.mean(np.diff(starts) == period) < 0.6:
            return None
        return (
            f"{length:,} elements in every {period:,}, from element {self.first:,}: the same part of each tile or core"
        )
