"""How each operator's profile has changed since the base, ready to be plotted."""

from collections import defaultdict
from dataclasses import dataclass

from ci_runner.domain.profiles import MeasureChange, Profile, changes
from ci_runner.domain.results import Results

_FULL_SCALE_PERCENT = 100


@dataclass(frozen=True)
class Trend:
    operator: str
    soc: str
    cases: int
    changes: tuple[MeasureChange, ...]
    """Only the figures that differ."""


def trends(results: Results) -> list[Trend]:
    """The operators that changed most come first."""
    pairs: defaultdict[tuple[str, str], list[tuple[Profile, Profile]]] = defaultdict(list)
    for result in results.results:
        if result.base_profile is not None:
            pairs[result.operator, result.soc].append((result.base_profile, result.profile))
    found = (
        Trend(*target, len(profiles), tuple(change for change in changes(profiles) if change.percent))
        for target, profiles in pairs.items()
    )
    return sorted(found, key=lambda trend: -max((abs(change.percent) for change in trend.changes), default=0))


def trend_title(backend: str) -> str:
    return "Device time against the base" if backend == "npu" else "Work against the base, in counts and not in time"


def bar_length(change: MeasureChange) -> float:
    """From 0 to 1."""
    return min(abs(change.percent) / _FULL_SCALE_PERCENT, 1)
