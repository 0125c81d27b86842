"""Comparing profiles with the base: which cases are worth a run there, and which have grown past the threshold."""

from collections import Counter

from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.domain.profiles import Profile, changes, has_figures
from ci_runner.domain.status import Ending
from ci_runner.pipeline.execution.plan_log import TargetLog
from ci_runner.pipeline.protocol import RawResult
from ci_runner.settings import Settings

_SAMPLE_BYTES = 128 << 20


def is_profiled(raw: RawResult) -> bool:
    """The profile of a wrong kernel is not used, because the fixed kernel may need more work."""
    ended = raw.ending in (Ending.COMPARED, Ending.UNCOMPARED)
    errors = (finding for finding in raw.errors if finding.kind is not Kind.INFERENCE)
    return ended and not any(errors) and not raw.wrong and has_figures(raw.profile)


def cases_to_profile(head: TargetLog, settings: Settings, *, edited: bool) -> list[str]:
    """A threshold must see every case. A plot only needs a sample: the largest cheap case of each variant, in turn."""
    entries = [entry for name, entry in head.entries.items() if is_profiled(head.raw_results[name])]
    if settings.max_growth is not None:
        return [entry.name for entry in entries]
    cheap = sorted((it for it in entries if it.memory <= _SAMPLE_BYTES), key=lambda it: -it.memory)
    seen: Counter[str] = Counter()
    turns = {}
    for entry in cheap or sorted(entries, key=lambda it: it.memory)[:1]:
        turns[entry.name] = seen[entry.variant]
        seen[entry.variant] += 1
    limit = settings.profile_cases if edited else 0
    return sorted(turns, key=turns.__getitem__)[:limit]


def excess(before: Profile, now: Profile, percent: float) -> list[Finding]:
    grown = [
        "{} from {} to {} ({})".format(change.measure.label, *change.in_words())
        for change in changes([(before, now)])
        if change.exceeds(percent)
    ]
    message = f"its work has grown by more than {percent:g}% since the base: {', '.join(grown)}"
    return [Finding(Kind.GROWTH, Severity.ERROR, message)] if grown else []
