"""A run from the request to the reports. It executes nothing of the repository itself: its executor does."""

import math
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Protocol

from ci_runner import __version__
from ci_runner.backends.registry import open_backend
from ci_runner.domain.errors import FatalError, MachineError
from ci_runner.domain.results import CaseResult, Notice, NoticeKind, Results, SelectedOperator, Shard
from ci_runner.domain.status import Ending, Status, Verdict
from ci_runner.pipeline.casebook import Casebook
from ci_runner.pipeline.clock import Clock, interruption
from ci_runner.pipeline.folder import ResultsFolder
from ci_runner.pipeline.gate import evidence
from ci_runner.pipeline.gate.baseline import Baseline, with_replay
from ci_runner.pipeline.gate.growth import is_profiled
from ci_runner.pipeline.gate.verdict import blocks, conclude, require_matches
from ci_runner.pipeline.ledger import Account, Ledger
from ci_runner.pipeline.plan import (
    Aborted,
    Announced,
    Attempt,
    Ended,
    Entry,
    Executor,
    Plan,
    Planned,
    Running,
    Step,
    Target,
)
from ci_runner.pipeline.rerun import Question, in_doubt, on_base, question_for, relocated
from ci_runner.pipeline.scope import Job, Request, survey_here
from ci_runner.pipeline.sharding import own_part, run_identity
from ci_runner.pipeline.supply import Supply
from ci_runner.repo.repository import Repository
from ci_runner.repo.selection import Selection
from ci_runner.reports.wording import plural
from ci_runner.reports.writer import write_reports

_EXPORT_SECONDS = 10
_RERUN_FACTOR = 2
"""The time to expect of a case on the base, against what it took on the changed tree."""


class Observer(Protocol):
    def announce(self, text: str) -> None: ...

    def advance(self, done: int, total: int) -> None:
        """Counts the steps of the current plan. The total grows as operators are planned."""

    def judged(self, results: Sequence[CaseResult]) -> None:
        """The final results of one operator on one SoC."""


class Run:
    def __init__(
        self, request: Request, folder: ResultsFolder, executor: Executor, observer: Observer, clock: Clock, cwd: Path
    ) -> None:
        self._request, self._settings = request, request.settings
        self._folder, self._executor, self._observer, self._clock = folder, executor, observer, clock
        self._repository = Repository(request.root, request.settings.soc_table)
        self._backend = open_backend(request.settings.backend, self._repository, request.settings)
        self._whole = survey_here(request, self._repository, self._backend)
        self._scope = own_part(self._repository, self._whole, *request.shard) if request.shard else self._whole
        self._jobs = {(job.operator.path, job.soc.name): job for job in self._scope.jobs}
        self._supply = Supply(self._repository, request.settings, self._scope.selection)
        self._book = Casebook(request, folder, self._scope.change.acceptances, cwd)
        self._reruns: list[tuple[Account, Question]] = []
        """The accounts that wait for the base, each with what it needs to run there."""
        self._undecided: set[tuple[str, str]] = set()
        self._spare_seconds = 0.0
        self._fatal: FatalError | None = None
        self._own_fault: MachineError | None = None
        """The first fault of npu-kernel-ci or of the machine in a case. The other cases go on."""
        self._endings: Counter[Ending] = Counter()
        self._cancelled = False

    def complete(self) -> Results:
        """Writes the reports, also for a run that is cancelled or that the machine stops. The latter then raises."""
        self._run_head()
        # Removing the export of a large repository takes seconds, which the reports should not wait for.
        with tempfile.TemporaryDirectory(prefix="npu-kernel-ci-base-", ignore_cleanup_errors=True) as scratch:
            self._run_base(Path(scratch).resolve())
            self._fatal = self._fatal or self._own_fault
            return self._report()

    def _report(self) -> Results:
        unmatched = self._book.unmatched if self._whole.jobs else set()
        results = conclude(self._assemble(unmatched))
        if self._fatal is not None:
            with suppress(MachineError):
                write_reports(results, self._folder.path)
            # A failure that was established before has the lower exit code.
            decided = (it for it in results.results if (it.operator, it.soc) not in self._undecided)
            if not any(result.status is Status.FAILED and blocks(result) for result in decided):
                raise self._fatal
            self._observer.announce(str(self._fatal))
            return results
        if self._request.shard is None:
            require_matches(results, unmatched)
        write_reports(results, self._folder.path)
        return results

    def _run_head(self) -> None:
        ledger = Ledger([job.target for job in self._scope.jobs if job.obstacle is None])
        with self._noting_fatal_errors():
            self._execute(self._plan(ledger), ledger, self._on_head_event, lambda: self._is_time_for_base(ledger))
        if unfinished := [account for account in ledger.accounts if not account.complete]:
            self._book.may_read_rows = self._clock.allowance()
            ending = self._interruption()
            self._cancelled = self._clock.cancelled()
            for account in unfinished:
                account.close(ending)
                self._on_complete(account)
        for job in self._scope.jobs:
            if job.obstacle is not None:
                self._on_complete(Account(job.target, unplanned=job.obstacle))

    def _interruption(self) -> Attempt:
        return interruption(f"the run stopped: {self._fatal}") if self._fatal else self._clock.interruption()

    def _run_base(self, scratch: Path) -> None:
        if not self._reruns or (selection := self._scope.selection) is None:
            return
        exchange, root = scratch / "outputs", scratch / "tree" / self._request.root.name
        ledger = Ledger([question.target for _, question in self._reruns])
        if self._fatal is None and not self._clock.is_up():
            commit = selection.base_commit
            self._observer.announce(f"running {plural(len(self._reruns), 'operator')} on the base, {commit[:12]}")
            lean = self._backend.is_model and not any(question.decides for _, question in self._reruns)
            plan = self._plan(ledger).model_copy(update={"settings": self._scope.change.on_base, "exchange": exchange})
            with self._noting_fatal_errors():
                exchange.mkdir()
                self._execute(on_base(plan, selection, root, lean=lean), ledger, None, self._clock.is_up)
        pairs = []
        for (head, question), base in zip(self._reruns, ledger.accounts, strict=True):
            self._cancelled |= not base.complete and self._clock.cancelled()
            base.close(self._interruption())
            whole = not question.decides or not any(map(evidence.is_silent, base.ends()))
            if not whole:
                self._undecided.add((head.target.operator, head.target.soc))
            pairs.append((head, self._baseline(selection, head, base, whole=whole)))
        self._replay(pairs, exchange)

    def _baseline(self, selection: Selection, head: Account, base: Account, *, whole: bool) -> Baseline:
        earlier = relocated(base, head.target.operator)
        return Baseline(selection.base_commit, earlier, whole, self._scope.change.lowers("time_budget"))

    def _replay(self, pairs: Sequence[tuple[Account, Baseline]], exchange: Path) -> None:
        """Runs the cases that only the base has on the changed tree, and compares outputs with the base's."""
        fewer_cases = self._scope.change.lowers("max_cases")
        targets: list[Target] = []
        dropped: list[tuple[Entry, ...]] = []
        for head, base in pairs:
            gone = tuple(base.gone(head))
            dropped.append(tuple(entry for entry in gone if fewer_cases or entry.case is None))
            replay = (*base.to_compare(head), *(entry for entry in gone if entry not in dropped[-1]))
            targets.append(head.target.model_copy(update={"replay": replay}))
        ledger = Ledger([target for target in targets if target.replay])
        if self._fatal is None and not self._clock.is_up():
            plan = self._plan(ledger).model_copy(update={"exchange": exchange})
            with self._noting_fatal_errors():
                self._execute(plan, ledger, self._on_replay_event, self._clock.is_up)
        accounts = iter(ledger.accounts)
        for (head, base), target, left_out in zip(pairs, targets, dropped, strict=True):
            replayed = next(accounts) if target.replay else Account(target)
            self._cancelled |= bool(target.replay) and not replayed.complete and self._clock.cancelled()
            replayed.close(self._interruption())
            self._judge(with_replay(head, replayed, left_out), base)

    def _on_replay_event(self, account: Account, event: Step) -> None:
        if isinstance(event, Ended) and account.entries[event.case].carried and not evidence.ran_clean(event.attempt):
            self._book.file(account.target, event)

    def _plan(self, ledger: Ledger) -> Plan:
        return Plan(
            root=self._request.root,
            backend=self._backend.name,
            settings=self._settings,
            targets=tuple(account.target for account in ledger.accounts),
            patterns=self._request.patterns,
            digests=self._scope.selection is not None,
        )

    def _execute(
        self, plan: Plan, ledger: Ledger, recorded: Callable[[Account, Step], None] | None, stop: Callable[[], bool]
    ) -> None:
        if not plan.targets:
            return
        self._observer.advance(ledger.done, ledger.total)
        with closing(self._supply.execute(self._executor, plan, stop)) as events:
            for event in events:
                if isinstance(event, Aborted):
                    raise event.error
                if isinstance(event, Announced):
                    self._observer.announce(event.text)
                    continue
                if (account := ledger.record(event)) and not isinstance(event, Running):
                    self._note_own_fault(account, event)
                    if recorded:
                        recorded(account, event)
                self._observer.advance(ledger.done, ledger.total)
        if ledger.done < ledger.total and not stop():
            raise MachineError("the process that ran the cases ended before they did.")

    @contextmanager
    def _noting_fatal_errors(self) -> Iterator[None]:
        """The results so far are worth their reports, whatever stops the run."""
        try:
            yield
        except FatalError as error:
            self._fatal = error
        except OSError as error:
            self._fatal = MachineError(f"this machine is not fit for the run: {error}")

    def _on_head_event(self, account: Account, event: Step) -> None:
        try:
            if not isinstance(event, Planned):
                self._spare_time_for(account, event.attempt)
                self._book.file(account.target, event)
        finally:
            if account.complete:
                self._on_complete(account)

    def _spare_time_for(self, account: Account, attempt: Attempt) -> None:
        """A failure that is not run on the base counts as new, so the time budget must leave room for that run."""
        gated = self._settings.max_growth is not None and is_profiled(attempt)
        if self._scope.selection is not None and (gated or in_doubt(attempt)):
            planning = account.planned.elapsed / len(account.entries) if account.planned else 0
            more = (attempt.elapsed + planning) * _RERUN_FACTOR / self._settings.jobs
            self._spare_seconds = (self._spare_seconds or _EXPORT_SECONDS) + more

    def _is_time_for_base(self, ledger: Ledger) -> bool:
        """A case that has been running for long may hang, which only its run on the base can show."""
        spare, budget = self._spare_seconds, self._settings.time_budget
        if budget and self._scope.selection is not None and ledger.longest_run() > evidence.LONG_RUN_SECONDS:
            spare = (spare or min(_EXPORT_SECONDS, budget / 3)) + ledger.longest_run() / evidence.FAR_LONGER
        return self._clock.is_up(spare)

    def _note_own_fault(self, account: Account, event: Step) -> None:
        if not isinstance(event, Planned) and event.attempt.ending is Ending.OUR_FAULT and self._own_fault is None:
            where = f"{account.target.operator} on {account.target.soc}{' at the base' if account.target.rerun else ''}"
            self._own_fault = MachineError(
                f"{where} could not be tested, through no fault of its own: {event.attempt.reason}"
            )

    def _on_complete(self, head: Account) -> None:
        job, selection = self._job_of(head), self._scope.selection
        if selection is None:
            self._judge(head, None)
        elif job.obstacle is None and (question := question_for(job, head, selection, self._settings)):
            self._reruns.append((head, question))
        else:
            self._judge(head, self._baseline(selection, head, Account(head.target), whole=True))

    def _job_of(self, head: Account) -> Job:
        return self._jobs[head.target.operator, head.target.soc]

    def _judge(self, head: Account, base: Baseline | None) -> None:
        self._endings.update(attempt.ending for attempt in head.ends())
        if results := self._book.settle(self._job_of(head), head, base):
            self._observer.judged(results)

    def _advice(self) -> Iterator[Notice]:
        if late := self._endings[Ending.NO_TIME]:
            total = self._endings.total()
            shards = min(math.ceil(total / max(total - late, 1)), len(self._scope.affected))
            shards *= self._request.shard[1] if self._request.shard else 1
            split = (
                f"Split the run into {shards} shards with `matrix` and `--shard`, or raise" if shards > 1 else "Raise"
            )
            message = f"the time ran out for {late:,} of {plural(total, 'case')}. {split} --time-budget"
            yield Notice(
                kind=NoticeKind.NOTE, message=message + ("" if shards > 1 else ", since shards only split operators")
            )

    def _assemble(self, unmatched: set[str]) -> Results:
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
            cancelled=self._cancelled or self._fatal is not None,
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
            notices=(*scope.notices, *self._supply.notices, *self._book.notices, *self._advice()),
            lint=scope.selection.lint if scope.selection else (),
            results=tuple(self._book.results),
        )
