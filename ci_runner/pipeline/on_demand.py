"""Cases one at a time, in the order in which a caller asks for them, by the workers and the judgement of a run."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ci_runner.backends.registry import open_backend
from ci_runner.domain.errors import UsageError
from ci_runner.domain.libraries import Libraries
from ci_runner.domain.operator import Operator
from ci_runner.domain.results import CaseResult, NoticeKind
from ci_runner.pipeline.executor import LocalExecutor
from ci_runner.pipeline.judgement import Files, Judgement
from ci_runner.pipeline.ledger import WHOLE_OPERATOR, Ledger
from ci_runner.pipeline.plan import Aborted, Announced, Attempt, Ended, Entry, Plan, Planned, Step, Target
from ci_runner.pipeline.reproduce import Reproducer
from ci_runner.pipeline.schedule import Schedule
from ci_runner.pipeline.scope import Job, Request, survey_here
from ci_runner.pipeline.supply import Supply
from ci_runner.pipeline.verdict import blocks, untested
from ci_runner.repo.bare import declared_kernels
from ci_runner.repo.repository import Repository
from ci_runner.reports.text import describe
from ci_runner.settings import Settings


@dataclass(frozen=True)
class Answer:
    result: CaseResult
    log: str
    tested: bool
    """Its kernel was started, or the settings accept that its operator goes untested."""


class _HeldSchedule(Schedule):
    """Plans its one target, and then holds each case back until it is released."""

    def __init__(self, target: Target) -> None:
        super().__init__([target], breadth_first=False)
        self.held: dict[str, Entry] = {}

    def add(self, index: int, entries: Iterable[Entry]) -> None:
        self.held = {entry.name: entry for entry in entries}

    def release(self, name: str) -> None:
        super().add(0, [self.held[name]])


class OnDemand:
    """A context manager for one repository. Its one worker starts when it is first needed. Raises `FatalError`."""

    def __init__(self, root: Path, settings: Settings, cwd: Path) -> None:
        if settings.image:
            raise UsageError("Python and pytest run operators on this machine. For a container, use npu-kernel-ci run.")
        self.settings = settings
        self.repository = Repository(root, settings.soc_table, kernels=settings.kernels)
        self.backend = open_backend(settings.backend, self.repository, settings)
        self._supply = Supply(self.repository, settings)
        self._reproducer = Reproducer(root, settings, cwd)
        self._executor: LocalExecutor | None = None
        self._last: Target | None = None
        self._planned: dict[Target, tuple[_HeldSchedule, Ledger, dict[str, Attempt]]] = {}

    def __enter__(self) -> "OnDemand":
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def close(self) -> None:
        if self._executor is not None:
            self._executor.__exit__()
            self._executor = None

    def jobs(self, operator: Operator) -> tuple[Job, ...]:
        """One for each SoC that `run --op` would take."""
        request = Request(self.repository.root, self.settings, operators=(operator.path,))
        return survey_here(request, self.repository, self.backend).jobs

    def libraries(self, job: Job) -> Libraries:
        return self._supply.libraries(self.repository, job.operator, job.soc, lambda _: None)

    def answers(self, job: Job, name: str = WHOLE_OPERATOR) -> Iterator[Answer]:
        """Runs the case of that name, or all. One that the settings leave out has no answer."""
        schedule, ledger, ends = self._plan(job)
        [account] = ledger.accounts
        judgement = Judgement(self.settings, self._reproducer, account, edited=True, base=None)
        accepted = untested(self.settings, job.operator.path, "").kind is NoticeKind.ALLOWED_UNTESTED

        def answer(entry: Entry, attempt: Attempt) -> Answer:
            result = judgement.result(entry, attempt, Files())
            if job.operator.bare not in (None, *declared_kernels(self.repository.tree)):
                result = result.model_copy(update={"reproduce": ""})  # The command line does not know this kernel.
            return Answer(result, attempt.log, attempt.ran or accepted)

        if account.planned is None:
            yield answer(Entry(name=name), ends[WHOLE_OPERATOR])
        for entry in account.entries.values():
            if name not in (entry.name, WHOLE_OPERATOR):
                continue
            if entry.name in schedule.held:
                schedule.release(entry.name)
                [ended] = (event for event in self._work(job, schedule) if isinstance(event, Ended))
                yield answer(entry, ended.attempt)
            else:
                yield answer(entry, ends[entry.name])

    def _plan(self, job: Job) -> tuple[_HeldSchedule, Ledger, dict[str, Attempt]]:
        """With the ends of what will not run."""
        if job.target not in self._planned:
            supplied = job.target.model_copy(update={"libraries": self.libraries(job)})
            schedule, ledger = _HeldSchedule(supplied), Ledger([job.target])
            ends = {WHOLE_OPERATOR: job.obstacle} if job.obstacle else {}
            for event in () if job.obstacle else self._work(job, schedule):
                ledger.record(event)
                if not isinstance(event, Planned):
                    ends[event.case if isinstance(event, Ended) else WHOLE_OPERATOR] = event.attempt
            self._planned[job.target] = schedule, ledger, ends
        return self._planned[job.target]

    def _work(self, job: Job, schedule: Schedule) -> list[Step]:
        root = self.repository.root
        if not self.backend.is_model and self._last != job.target:
            self.close()  # A device's package holds only the operators of the plan that it was built for.
        self._last = job.target
        if self._executor is None:
            self._executor = LocalExecutor(root, self.settings.model_copy(update={"jobs": 1})).__enter__()
        plan = Plan(root=root, backend=self.backend.name, settings=self.settings, targets=(job.target,))
        steps = []
        try:
            for event in self._executor.work(plan, schedule, lambda: False):
                if isinstance(event, Aborted):
                    raise event.error
                if not isinstance(event, Announced):
                    steps.append(event)
        except BaseException:
            # The worker may still be at its task, and would give that answer to the next question.
            self._executor.dismiss()
            self._planned.pop(job.target, None)
            raise
        return steps


def broken(answers: Iterable[Answer]) -> str:
    """The cases that fail a run, in words. Empty if there are none."""
    return "\n\n".join(describe(answer.result) for answer in answers if blocks(answer.result))
