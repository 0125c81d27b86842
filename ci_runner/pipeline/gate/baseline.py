"""One operator at the base commit: each case's twin (the same case there), and what must run again."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from ci_runner.domain.case import Origin
from ci_runner.domain.status import Ending
from ci_runner.pipeline.execution.plan_log import TargetLog
from ci_runner.pipeline.gate import evidence
from ci_runner.pipeline.gate.blame import Base
from ci_runner.pipeline.patterns import CARRIED_MARK
from ci_runner.pipeline.protocol import Entry, RawResult, Stage


@dataclass(frozen=True)
class Baseline:
    """One operator on one SoC at the base commit. Its log is empty if the change adds the operator or the SoC."""

    commit: str
    target_log: TargetLog
    whole: bool = True
    """False if the run ended before the base had answered everything that the verdict depends on."""
    budget_lowered: bool = False

    @cached_property
    def _by_fingerprint(self) -> dict[str, RawResult]:
        return {entry.fingerprint: self.target_log.raw_results[name] for name, entry in self.target_log.entries.items()}

    @cached_property
    def _clean_cases(self) -> list[Entry]:
        entries, raw_results = self.target_log.entries, self.target_log.raw_results
        return [it for name, it in entries.items() if evidence.ran_clean(evidence.graded(raw_results[name], it.origin))]

    @cached_property
    def _warnings(self) -> frozenset[evidence.Place]:
        entries, raw_results = self.target_log.entries, self.target_log.raw_results
        ends = (evidence.graded(raw_results[name], entry.origin) for name, entry in entries.items())
        return frozenset(evidence.place_of(warning) for end in ends for warning in end.warnings)

    def of(self, entry: Entry, head: TargetLog) -> Base:
        twin, same = self._twin(entry, head)
        return Base(twin, same, self._warnings, self.budget_lowered)

    def _twin(self, entry: Entry, head: TargetLog) -> tuple[RawResult | None, bool]:
        target_log = self.target_log
        if target_log.unplanned is not None:
            return target_log.unplanned, head.unplanned is not None or not entry.fingerprint
        if entry.fingerprint in self._by_fingerprint:
            return self._by_fingerprint[entry.fingerprint], True
        if entry.runnable or entry.origin is not Origin.OWN:
            return None, False
        if entry.fingerprint or entry.name in target_log.raw_results:
            return target_log.raw_results.get(entry.name), False
        # The operator as a whole does not run, so any case that ran is lost.
        silent = (end for end in target_log.ends() if evidence.is_silent(end))
        return next((target_log.raw_results[it.name] for it in self._clean_cases), next(silent, None)), False

    def gone(self, head: TargetLog) -> Iterator[Entry]:
        """The cases that ran clean at the base, and that the change removes, alters or no longer generates."""
        known = {entry.fingerprint: head.raw_results[name] for name, entry in head.entries.items()}
        for entry in self._clean_cases if head.planned else ():
            namesake, now = head.entries.get(entry.name), known.get(entry.fingerprint)
            if entry.build is not None or (now and not _tested_otherwise(now, self.target_log.raw_results[entry.name])):
                continue
            if namesake is None or not (namesake.runnable or namesake.origin is Origin.OWN):
                yield entry.model_copy(update={"carried": True})
            elif namesake.case is not None:
                yield entry.model_copy(update={"carried": True, "name": entry.name + CARRIED_MARK})

    def to_compare(self, head: TargetLog) -> Iterator[Entry]:
        """The cases with an output that has no golden, and that differs from the base's."""
        for name, entry in head.entries.items():
            twin = self._by_fingerprint.get(entry.fingerprint)
            raw = head.raw_results[name]
            same_inputs = twin is not None and twin.inputs_digest == raw.inputs_digest
            if twin and same_inputs and entry.case and evidence.changed_outputs(raw, twin):
                yield entry.model_copy(update={"without_golden": True})


def _tested_otherwise(raw: RawResult, twin: RawResult) -> bool:
    """Whether a case that looks fine has other inputs than at the base, or other outputs under another standard."""
    if not raw.launches or raw.wrong or twin.unprepared:
        return False
    relaxed = raw.comparisons and raw.comparison_rules != twin.comparison_rules and raw.outputs != twin.outputs
    return bool(relaxed) or raw.inputs_digest != twin.inputs_digest


def with_replay(head: TargetLog, replay: TargetLog, dropped: Iterable[Entry]) -> TargetLog:
    """The target's log with what the replay adds, and with the base's cases that the change's settings leave out."""
    entries, raw_results = dict(head.entries), dict(head.raw_results)
    for entry in replay.target.replay:
        raw = replay.unplanned or replay.raw_results[entry.name]
        if entry.without_golden:
            raw_results[entry.name] = raw_results[entry.name].having(against_base=raw.against_base)
        elif raw.ending is not Ending.BAD_TEST or raw.launches:
            entries[entry.name], raw_results[entry.name] = entry, raw
        else:  # The base's case no longer fits the operator's parameters.
            entries[entry.name], raw_results[entry.name] = entry, raw.having(ending=Ending.DROPPED)
    for entry in dropped:
        entries[entry.name] = entry
        raw_results[entry.name] = RawResult(
            ending=Ending.DROPPED, stage=Stage.PLAN, reason="the change's settings leave it out"
        )
    return replace(head, entries=entries, raw_results=raw_results)
