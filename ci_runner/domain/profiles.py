"""The figures in a case's profile, and how they change against the base."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

Profile = Mapping[str, Any]

_LARGEST_FIGURE = 1e30


@dataclass(frozen=True)
class Measure:
    key: str
    label: str
    slack: float = math.inf
    """A rise of up to so much never fails a case: it is one step of the hardware, or on a device the noise."""
    combine: Callable[[Sequence[float]], float] = sum
    more_is_better: bool = False


_MEASURES = (
    Measure("device_us", "median time in µs", slack=1),
    Measure("bytes", "bytes", slack=256),
    Measure("vector_repeats", "vector repeats", slack=1),
    Measure("cube_macs", "cube MACs", slack=16**3),
    Measure("scalar_accesses", "scalar accesses", slack=32),
    Measure("instructions", "instructions"),
    Measure("ub_high_water", "UB high-water mark", combine=max),
    Measure("lane_use", "lane use", combine=fmean, more_is_better=True),
    Measure("balance", "balance over cores", combine=fmean, more_is_better=True),
)


@dataclass(frozen=True)
class MeasureChange:
    measure: Measure
    before: float
    now: float

    @property
    def percent(self) -> float:
        if not self.before:
            return math.inf if self.now else 0
        return 100 * (self.now / self.before - 1)

    @property
    def is_worse(self) -> bool:
        return self.now < self.before if self.measure.more_is_better else self.now > self.before

    def exceeds(self, percent: float) -> bool:
        return 100 * self.now > (100 + percent) * self.before and self.now - self.before > self.measure.slack

    def in_words(self) -> tuple[str, str, str]:
        """The figure at the base, the figure now, and the change."""
        before, now = (f"{figure:,.3f}".rstrip("0").rstrip(".") for figure in (self.before, self.now))
        return before, now, "new" if self.percent == math.inf else f"{self.percent:+,.1f}%"


def has_figures(profile: Profile) -> bool:
    return any(_figures(profile))


def changes(pairs: Sequence[tuple[Profile, Profile]]) -> list[MeasureChange]:
    """The changes over several cases together. Each pair is a case's profile at the base, and now."""
    sides = [(dict(_figures(before)), dict(_figures(now))) for before, now in pairs]
    found = dict.fromkeys(measure for pair in sides for side in pair for measure in side)
    return [
        MeasureChange(measure, *(measure.combine([pair[side].get(measure, 0) for pair in sides]) for side in (0, 1)))
        for key in (known.key for known in _MEASURES)
        for measure in found
        if measure.key == key
    ]


def _figures(profile: Profile) -> Iterator[tuple[Measure, float]]:
    """A profile comes from the code under test, so any value that is not a plain number is ignored."""
    for measure in _MEASURES:
        value = profile.get(measure.key)
        for pipe, figure in value.items() if isinstance(value, dict) else [("", value)]:
            if isinstance(figure, int | float) and 0 <= figure < _LARGEST_FIGURE:
                yield replace(measure, label=f"{pipe} {measure.label}") if pipe else measure, figure
