"""The main process's record of a plan's events, in which every planned case gets exactly one end."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ci_runner.pipeline.protocol import Ended, Entry, Planned, RawResult, Running, Step, Target


@dataclass
class TargetLog:
    """What is known of one target."""

    target: Target
    planned: Planned | None = None
    unplanned: RawResult | None = None
    entries: dict[str, Entry] = field(default_factory=dict)
    raw_results: dict[str, RawResult] = field(default_factory=dict)
    running: dict[str | None, Running] = field(default_factory=dict)
    """For a case without an end, or for the planning: the last news of a long run."""

    @property
    def complete(self) -> bool:
        return self.unplanned is not None or (self.planned is not None and len(self.raw_results) == len(self.entries))

    def ends(self) -> Iterator[RawResult]:
        yield from self.raw_results.values()
        if self.unplanned is not None:
            yield self.unplanned

    def close(self, raw: RawResult) -> None:
        """Gives `raw` as the result to each case that has none."""
        if self.planned is None:
            self.unplanned = self.unplanned or self._cut_off(None, raw)
        for name in self.entries.keys() - self.raw_results.keys():
            self.raw_results[name] = self._cut_off(name, raw)

    def _cut_off(self, name: str | None, raw: RawResult) -> RawResult:
        news = self.running.pop(name, None)
        return raw.having(stage=news.stage, running=news.seconds) if news else raw


class PlanLog:
    def __init__(self, targets: Sequence[Target]) -> None:
        self.target_logs = [TargetLog(target) for target in targets]
        self.done = 0
        self.total = len(targets)
        """Steps: the planning of each target, and each case."""

    def longest_run(self) -> float:
        """The longest running time among the cases that have not ended."""
        return max((it.seconds for target_log in self.target_logs for it in target_log.running.values()), default=0.0)

    def record(self, event: Step | Running) -> TargetLog | None:
        """Gives the log that has changed. Events come from untrusted code, so one that is out of order is ignored."""
        if not 0 <= event.target < len(self.target_logs) or (target_log := self.target_logs[event.target]).complete:
            return None
        if isinstance(event, Running):
            target_log.running[event.case] = event
            return None
        target_log.running.pop(event.case if isinstance(event, Ended) else None, None)
        if isinstance(event, Ended):
            if event.case not in target_log.entries or event.case in target_log.raw_results:
                return None
            target_log.raw_results[event.case] = _kept(event.raw)
        elif target_log.planned is not None:
            return None
        elif isinstance(event, Planned):
            awaited = (entry for entry in event.entries if not (target_log.target.lists_only and entry.runnable))
            target_log.planned, target_log.entries = event, {entry.name: entry for entry in awaited}
            self.total += len(target_log.entries)
        else:
            target_log.unplanned = _kept(event.raw)
        self.done += 1
        return target_log


def _kept(raw: RawResult) -> RawResult:
    kept = raw.having(log="", arrays={}, tables={})
    kept.shrink()
    return kept
