"""A run from the request to the reports. It executes nothing of the repository itself: its executor does."""

import math
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ci_runner import __version__
from ci_runner.backends.registry import open_backend
from ci_runner.domain.errors import FatalError, MachineError
from ci_runner.domain.results import Notice, NoticeKind, Results, SelectedOperator, Shard
from ci_runner.domain.status import Ending, Status, Verdict
from ci_runner.pipeline.base_run import BaseRun
from ci_runner.pipeline.execution.clock import Clock
from ci_runner.pipeline.execution.plan_log import PlanLog, TargetLog
from ci_runner.pipeline.execution.runner import Observer, Runner
from ci_runner.pipeline.gate import evidence
from ci_runner.pipeline.gate.baseline import Baseline
from ci_runner.pipeline.gate.growth import is_profiled
from ci_runner.pipeline.gate.verdict import blocks, conclude, require_matches
from ci_runner.pipeline.plan.base_plan import BaseRequest, base_request_for, needs_twin
from ci_runner.pipeline.plan.libraries import LibraryDownloader
from ci_runner.pipeline.plan.scope import OperatorJob, Request, find_local_scope
from ci_runner.pipeline.plan.shards import own_part, run_identity
from ci_runner.pipeline.protocol import Executor, Plan, Planned, RawResult, Step
from ci_runner.pipeline.results.collector import ResultCollector
from ci_runner.pipeline.results.folder import ResultsFolder
from ci_runner.repo.repository import Repository
from ci_runner.reports.wording import plural
from ci_runner.reports.writer import write_reports

_EXPORT_SECONDS = 10
_RERUN_FACTOR = 2
"""The expected time of a case on the base, as a multiple of its time on the changed tree."""


class Run:
    def __init__(
        self, request: Request, folder: ResultsFolder, executor: Executor, observer: Observer, clock: Clock, cwd: Path
    ) -> None:
        self._request, self._settings = request, request.settings
        self._folder, self._observer, self._clock = folder, observer, clock
        self._repository = Repository(request.root, request.settings.soc_table)
        self._backend = open_backend(request.settings.backend, self._repository, request.settings)
        self._whole = find_local_scope(request, self._repository, self._backend)
        self._scope = own_part(self._repository, self._whole, *request.shard) if request.shard else self._whole
        self._jobs = {(job.operator.path, job.soc.name): job for job in self._scope.jobs}
        self._downloader = LibraryDownloader(self._repository, request.settings, self._scope.selection)
        self._collector = ResultCollector(request, folder, self._scope.change.acceptances, cwd)
        self._runner = Runner(executor, self._downloader, observer, clock)
        self._plan_log = PlanLog([job.target for job in self._scope.jobs if job.obstacle is None])
        self._plan = Plan(
            root=request.root,
            backend=self._backend.name,
            settings=self._settings,
            targets=tuple(target_log.target for target_log in self._plan_log.target_logs),
            patterns=request.patterns,
            digests=self._scope.selection is not None,
        )
        self._base_requests: list[tuple[TargetLog, BaseRequest]] = []
        """The targets that wait for the base."""
        self._undecided: set[tuple[str, str]] = set()
        self._spare_seconds = 0.0
        self._endings: Counter[Ending] = Counter()

    def complete(self) -> Results:
        """Writes the reports, also for a run that is cancelled or that the machine stops. The latter then raises."""
        self._run_head()
        # Removing the export of a large repository takes seconds, which the reports should not wait for.
        with tempfile.TemporaryDirectory(prefix="npu-kernel-ci-base-", ignore_cleanup_errors=True) as scratch:
            self._run_base(Path(scratch).resolve())
            return self._report(self._runner.fatal or self._runner.own_fault)

    def _report(self, fatal: FatalError | None) -> Results:
        unmatched = self._collector.unmatched if self._whole.jobs else set()
        results = conclude(self._assemble(unmatched, cancelled=self._runner.cancelled or fatal is not None))
        if fatal is not None:
            with suppress(MachineError):
                write_reports(results, self._folder.path)
            # A failure that was established before has the lower exit code.
            decided = (it for it in results.results if (it.operator, it.soc) not in self._undecided)
            if not any(result.status is Status.FAILED and blocks(result) for result in decided):
                raise fatal
            self._observer.announce(str(fatal))
            return results
        if self._request.shard is None:
            require_matches(results, unmatched)
        write_reports(results, self._folder.path)
        return results

    def _run_head(self) -> None:
        with self._runner.noting_fatal_errors():
            self._runner.execute(self._plan, self._plan_log, self._on_head_event, self._time_for_base)
        if unfinished := self._runner.close(self._plan_log):
            self._collector.may_read_rows = self._clock.allowance()
        for target_log in unfinished:
            self._on_complete(target_log)
        for job in self._scope.jobs:
            if job.obstacle is not None:
                self._on_complete(TargetLog(job.target, unplanned=job.obstacle))

    def _run_base(self, scratch: Path) -> None:
        if not self._base_requests or (selection := self._scope.selection) is None:
            return
        if self._runner.may_go_on:
            operators = plural(len(self._base_requests), "operator")
            self._observer.announce(f"running {operators} on the base, {selection.base_commit[:12]}")
        lean = not (self._backend.builds_whole_repository or any(request.decides for _, request in self._base_requests))
        run = BaseRun(self._runner, self._plan, selection, self._scope.change, scratch, self._collector.file)
        for head, base in run.answer(self._base_requests, lean=lean):
            if not base.whole:
                self._undecided.add((head.target.operator, head.target.soc))
            self._grade(head, base)

    def _on_head_event(self, target_log: TargetLog, event: Step) -> None:
        try:
            if not isinstance(event, Planned):
                self._spare_time_for(target_log, event.raw)
                self._collector.file(target_log.target, event)
        finally:
            if target_log.complete:
                self._on_complete(target_log)

    def _spare_time_for(self, target_log: TargetLog, raw: RawResult) -> None:
        """The time budget must leave room for the run on the base, of each case whose result depends on that."""
        gated = self._settings.max_growth is not None and is_profiled(raw)
        if self._scope.selection is not None and (gated or needs_twin(raw)):
            planning = target_log.planned.elapsed / len(target_log.entries) if target_log.planned else 0
            self._spare_seconds += (raw.elapsed + planning) * _RERUN_FACTOR / self._settings.jobs

    def _time_for_base(self) -> float:
        """A case that has been running for long may hang, which only its run on the base can show."""
        if self._settings.time_budget is None or self._scope.selection is None:
            return 0
        longest = self._plan_log.longest_run()
        spare = self._spare_seconds + (longest / evidence.FAR_LONGER if longest > evidence.LONG_RUN_SECONDS else 0)
        if not spare:
            return 0
        return spare + min(_EXPORT_SECONDS, self._settings.time_budget / 3)

    def _on_complete(self, head: TargetLog) -> None:
        job, selection = self._job_of(head), self._scope.selection
        if selection is None:
            self._grade(head, None)
        elif job.obstacle is None and (request := base_request_for(job, head, selection, self._scope.change)):
            self._base_requests.append((head, request))
        else:
            lowered = self._scope.change.lowers("time_budget")
            self._grade(head, Baseline(selection.base_commit, TargetLog(head.target), budget_lowered=lowered))

    def _job_of(self, head: TargetLog) -> OperatorJob:
        return self._jobs[head.target.operator, head.target.soc]

    def _grade(self, head: TargetLog, base: Baseline | None) -> None:
        self._endings.update(raw.ending for raw in head.ends())
        if results := self._collector.collect(self._job_of(head), head, base):
            self._observer.graded(results)

    def _advice(self) -> Iterator[Notice]:
        if late := self._endings[Ending.NO_TIME]:
            total, shard = self._endings.total(), self._request.shard
            shards = max(2, math.ceil(total / max(total - late, 1))) * (shard[1] if shard else 1)
            advice = f"Raise --time-budget, or split the operators over up to {shards} shards: `matrix` proposes them"
            yield Notice(kind=NoticeKind.NOTE, message=f"the time ran out for {plural(late, 'case')}. {advice}")

    def _assemble(self, unmatched: set[str], *, cancelled: bool) -> Results:
        scope, shard = self._scope, None
        if self._request.shard is not None:
            shard = Shard(
                index=self._request.shard[0],
                count=self._request.shard[1],
                socs=tuple(sorted(soc.name for soc in scope.socs)),
                run=run_identity(self._repository, self._request, self._whole, self._backend.name),
                unmatched=tuple(sorted(unmatched)),
            )
        return Results(
            version=__version__,
            backend=self._backend.name,
            seed=self._settings.seed,
            verdict=Verdict.FAILED,
            socs={soc.name: soc.npu_arch for soc in (*scope.socs, *(job.soc for job in scope.jobs))},
            base=scope.selection.base_commit if scope.selection else None,
            shard=shard,
            image=self._settings.image,
            cancelled=cancelled,
            seconds=round(self._clock.elapsed, 3),
            operators=tuple(
                SelectedOperator(
                    path=it.operator.path,
                    name=it.operator.name,
                    socs=it.operator.socs,
                    reasons=it.reasons,
                    edited=it.edited,
                )
                for it in scope.affected
            ),
            notices=(*scope.notices, *self._downloader.notices, *self._collector.notices, *self._advice()),
            lint=scope.selection.lint if scope.selection else (),
            results=tuple(self._collector.results),
        )
