"""The second and the third plan of a run: the cases on the base commit, and the replay on the changed tree."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ci_runner.pipeline.execution.plan_log import PlanLog, TargetLog
from ci_runner.pipeline.execution.runner import Runner
from ci_runner.pipeline.gate import evidence
from ci_runner.pipeline.gate.baseline import Baseline, with_replay
from ci_runner.pipeline.gate.settings_change import SettingsChange
from ci_runner.pipeline.patterns import CARRIED_MARK
from ci_runner.pipeline.plan.base_plan import BaseRequest, on_base, relocated
from ci_runner.pipeline.protocol import Ended, Entry, Plan, Step, Target
from ci_runner.repo.selection.selector import Selection


@dataclass(frozen=True)
class BaseRun:
    runner: Runner
    plan: Plan
    """The plan for the changed tree."""
    selection: Selection
    change: SettingsChange
    scratch: Path
    file: Callable[[Target, Ended], None]
    """Writes a replayed case's log and arrays."""

    def answer(
        self, asked: Sequence[tuple[TargetLog, BaseRequest]], *, lean: bool
    ) -> Iterator[tuple[TargetLog, Baseline]]:
        """Gives each target's log, completed by the replay, with its baseline."""
        heads = [head for head, _ in asked]
        plan_log = PlanLog([request.target for _, request in asked])
        if self.runner.may_go_on:
            with self.runner.noting_fatal_errors():
                self._exchange.mkdir()
                plan = self._plan(plan_log).model_copy(update={"settings": self.change.on_base})
                root = self.scratch / "tree" / plan.root.name
                self.runner.execute(on_base(plan, self.selection, root, lean=lean), plan_log)
        self.runner.close(plan_log)
        baselines = [self._baseline(*pair, base) for pair, base in zip(asked, plan_log.target_logs, strict=True)]
        return zip(self._replayed(heads, baselines), baselines, strict=True)

    @property
    def _exchange(self) -> Path:
        return self.scratch / "outputs"

    def _plan(self, plan_log: PlanLog) -> Plan:
        targets = tuple(target_log.target for target_log in plan_log.target_logs)
        return self.plan.model_copy(update={"targets": targets, "exchange": self._exchange})

    def _baseline(self, head: TargetLog, request: BaseRequest, base: TargetLog) -> Baseline:
        whole = not request.decides or not any(map(evidence.is_silent, base.ends()))
        earlier = relocated(base, head, lambda file: not self.selection.base.tree.is_file(file))
        return Baseline(self.selection.base_commit, earlier, whole, self.change.lowers("time_budget"))

    def _replayed(self, heads: Sequence[TargetLog], baselines: Sequence[Baseline]) -> Iterator[TargetLog]:
        parts = [self._to_replay(head, base) for head, base in zip(heads, baselines, strict=True)]
        plan_log = PlanLog([target for target, _ in parts if target.replay])
        if self.runner.may_go_on:
            with self.runner.noting_fatal_errors():
                plan = self._plan(plan_log).model_copy(update={"settings": self.change.for_replay})
                self.runner.execute(plan, plan_log, self._on_event)
        self.runner.close(plan_log)
        target_logs = iter(plan_log.target_logs)
        for head, (target, dropped) in zip(heads, parts, strict=True):
            yield with_replay(head, next(target_logs) if target.replay else TargetLog(target), dropped)

    def _to_replay(self, head: TargetLog, base: Baseline) -> tuple[Target, list[Entry]]:
        """Also gives the base's cases that the change's settings keep from running: suites, or by `max_cases`."""
        gone, fewer = list(base.gone(head)), self.change.lowers("max_cases")
        dropped = {it.name: it for it in gone if it.case is None or (fewer and not it.name.endswith(CARRIED_MARK))}
        carried = (entry for entry in gone if entry.name not in dropped)
        target = head.target.model_copy(update={"replay": (*base.to_compare(head), *carried)})
        return target, list(dropped.values())

    def _on_event(self, target_log: TargetLog, event: Step) -> None:
        if isinstance(event, Ended) and target_log.entries[event.case].carried and not evidence.ran_clean(event.raw):
            self.file(target_log.target, event)
