"""Cases as a caller asks for them, by the workers and the judgement of a run."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ci_runner.backends.registry import open_backend
from ci_runner.domain.errors import UsageError
from ci_runner.domain.libraries import Libraries
from ci_runner.domain.operator import Operator
from ci_runner.domain.results import CaseResult
from ci_runner.pipeline.executor import LocalExecutor
from ci_runner.pipeline.gate.acceptance import Acceptances
from ci_runner.pipeline.gate.judgement import Files, Judgement
from ci_runner.pipeline.gate.reproduce import Reproducer
from ci_runner.pipeline.gate.verdict import blocks
from ci_runner.pipeline.ledger import WHOLE_OPERATOR, Account
from ci_runner.pipeline.plan import Aborted, Announced, Attempt, Ended, Entry, Plan, Planned, Running, Step, Target
from ci_runner.pipeline.schedule import Schedule
from ci_runner.pipeline.scope import Job, Request, survey_here
from ci_runner.pipeline.supply import Supply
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
    """Plans its one target, holds each case back until it is released, and keeps its end until that is collected."""

    def __init__(self, target: Target) -> None:
        super().__init__([target], breadth_first=False)
        self.planned: Planned | None = None
        self.ends: dict[str, Attempt] = {}
        self.released: set[str] = set()
        self._held: dict[str, Entry] = {}

    def add(self, index: int, entries: Iterable[Entry]) -> None:
        self._held = {entry.name: entry for entry in entries}

    def release(self, names: Iterable[str]) -> None:
        new = {name: self._held[name] for name in names if name in self._held}
        super().add(0, (it for name, it in new.items() if name not in self.released and name not in self.ends))
        self.released |= new.keys() - self.ends.keys()

    def record(self, event: Step) -> None:
        if isinstance(event, Planned):
            self.planned = event
        else:
            name = event.case if isinstance(event, Ended) else WHOLE_OPERATOR
            self.ends[name] = event.attempt
            self.released.discard(name)

    def collect(self, name: str) -> Attempt:
        """A case that is asked for again runs again."""
        return self.ends.pop(name) if name in self._held else self.ends[name]


class OnDemand:
    """A context manager for one repository. Workers start when they are first needed. Raises `FatalError`."""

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
        self._planned: dict[Target, _HeldSchedule] = {}

    def __enter__(self) -> "OnDemand":
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def close(self) -> None:
        if self._executor is not None:
            self._abandon_released()
            self._executor.__exit__()
            self._executor = None

    def jobs(self, operator: Operator) -> tuple[Job, ...]:
        """One for each SoC that `run --op` would take."""
        request = Request(self.repository.root, self.settings, operators=(operator.path,))
        return survey_here(request, self.repository, self.backend).jobs

    def libraries(self, job: Job) -> Libraries:
        return self._supply.libraries(self.repository, job.operator, job.soc, lambda _: None)

    def answers(self, job: Job, name: str = WHOLE_OPERATOR, upcoming: Sequence[str] = ()) -> Iterator[Answer]:
        """Runs the case of that name, or all. One that the settings leave out has no answer.

        Other workers may begin the `upcoming` cases meanwhile.
        """
        schedule = self._plan(job)
        acceptances = Acceptances(self.settings)
        judgement = Judgement(self.settings, acceptances, self._reproducer, Account(job.target), edited=True, base=None)
        accepted = acceptances.of(job.operator.path).allowed

        def answer(entry: Entry, attempt: Attempt) -> Answer:
            judged = judgement.judge(entry, attempt, Files())
            result = judged.result
            if job.operator.bare not in (None, *declared_kernels(self.repository.tree)):
                result = result.model_copy(update={"reproduce": ""})  # The command line does not know this kernel.
            return Answer(result, attempt.log, judged.blame.ran or accepted)

        if schedule.planned is None:
            yield answer(Entry(name=name), schedule.collect(WHOLE_OPERATOR))
            return
        entries = {entry.name: entry for entry in schedule.planned.entries if name in (entry.name, WHOLE_OPERATOR)}
        schedule.release((*entries, *upcoming))
        self._work(job, schedule, lambda: schedule.ends.keys() >= entries.keys())
        yield from (answer(entry, schedule.collect(entry.name)) for entry in entries.values())

    def _plan(self, job: Job) -> _HeldSchedule:
        if job.target not in self._planned:
            schedule = _HeldSchedule(job.target.model_copy(update={"libraries": self.libraries(job)}))
            if job.obstacle:
                schedule.ends[WHOLE_OPERATOR] = job.obstacle
            else:
                self._work(job, schedule, lambda: False)
            self._planned[job.target] = schedule
        return self._planned[job.target]

    def _work(self, job: Job, schedule: _HeldSchedule, enough: Callable[[], bool]) -> None:
        root = self.repository.root
        if self._last != job.target:
            self._abandon_released()
            if not self.backend.is_model:
                self.close()  # A device's package holds only the operators of the plan that it was built for.
        self._last = job.target
        if self._executor is None:
            self._executor = LocalExecutor(root, self.settings).__enter__()
        plan = Plan(root=root, backend=self.backend.name, settings=self.settings, targets=(job.target,))
        try:
            for event in self._executor.work(plan, schedule, enough):
                if isinstance(event, Aborted):
                    raise event.error
                if not isinstance(event, Announced | Running):
                    schedule.record(event)
        except BaseException:
            self._abandon(job.target)
            raise

    def _abandon_released(self) -> None:
        if self._last in self._planned and self._planned[self._last].released:
            self._abandon(self._last)

    def _abandon(self, target: Target) -> None:
        """A worker may still be at its task, and would give that answer to the next question."""
        assert self._executor is not None
        self._executor.dismiss()
        self._planned.pop(target, None)


def broken(answers: Iterable[Answer]) -> str:
    """The cases that fail a run, in words. Empty if there are none."""
    return "\n\n".join(describe(answer.result) for answer in answers if blocks(answer.result))
