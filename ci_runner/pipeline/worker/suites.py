"""Suites: a repository's own tests, which the settings tie to operators. Each item is one more case of the operator."""

from collections.abc import Sequence

from ci_runner.backends.protocol import Backend
from ci_runner.cache.store import digest
from ci_runner.domain.status import Ending
from ci_runner.pipeline.messages import PlannedCases, Task
from ci_runner.pipeline.patterns import covers, matches, unmatched
from ci_runner.pipeline.protocol import WHOLE_OPERATOR, Ended, Entry, Plan, Planned, RawResult, Stage
from ci_runner.pipeline.worker.recorder import CaseRecorder
from ci_runner.settings import Settings, Suite


def suites_of(settings: Settings, operator: str) -> list[Suite]:
    return [suite for suite in settings.suites if any(covers(glob, operator) for glob in suite.operators)]


def has_kernel_cases(settings: Settings, operator: str) -> bool:
    return all(suite.kernel_cases for suite in suites_of(settings, operator))


def ending_alike(plan: Plan, task: Task, rows: Sequence[str], raw: RawResult | None) -> PlannedCases:
    """A plan in which every kernel case ends as `raw`. With None, there are no kernel cases. Suites still run."""
    wanted = [name for name in rows or [WHOLE_OPERATOR] if matches(name, plan.patterns)]
    ended = () if raw is None else tuple(Ended(target=task.index, case=name, raw=raw) for name in wanted)
    entries = tuple(Entry(name=end.case) for end in ended)
    planned = Planned(target=task.index, entries=entries, unmatched=unmatched(plan.patterns, rows))
    return PlannedCases(planned=planned, ended=ended)


def with_suites(plan: Plan, task: Task, cases: PlannedCases) -> PlannedCases:
    entries = [
        Entry(name=f"{suite.name}: {item}", fingerprint=digest(suite.model_dump_json(), item), suite=(suite.name, item))
        for suite in suites_of(plan.settings, task.target.operator)
        for item in dict.fromkeys((*suite.pytest, *suite.programs))
    ]
    rerun = task.target.rerun
    wanted = [it for it in entries if matches(it.name, plan.patterns) and (rerun is None or rerun.asks_for(it))]
    planned = cases.planned.model_copy(
        update={
            "entries": (*cases.planned.entries, *wanted),
            "unmatched": unmatched(cases.planned.unmatched, [entry.name for entry in entries]),
        }
    )
    return cases.model_copy(update={"planned": planned})


def run_item(recorder: CaseRecorder, backend: Backend, settings: Settings, name: str, item: str) -> None:
    with recorder.stage(Stage.LAUNCH):
        outcome = backend.run_suite(next(suite for suite in settings.suites if suite.name == name), item)
    recorder.charge({Stage.LAUNCH.value: outcome.seconds})
    recorder.update(
        ending=outcome.ending,
        reason=outcome.reason,
        launches=int(outcome.ending in (Ending.COMPARED, Ending.UNCOMPARED)),
        findings=outcome.findings,
        comparisons=outcome.comparisons,
        provenance=dict(outcome.provenance),
        log=outcome.log,
    )
