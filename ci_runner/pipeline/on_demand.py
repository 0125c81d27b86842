"""Cases as Python or pytest asks for them. They go through the same runner and the same gate as a run's."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from ci_runner.backends.registry import open_backend
from ci_runner.domain.errors import UsageError
from ci_runner.domain.libraries import Libraries
from ci_runner.domain.operator import Operator
from ci_runner.domain.results import CaseResult
from ci_runner.pipeline.execution.clock import Clock
from ci_runner.pipeline.execution.local import LocalExecutor
from ci_runner.pipeline.execution.plan_log import PlanLog, TargetLog
from ci_runner.pipeline.execution.runner import Runner, Silent
from ci_runner.pipeline.gate.acceptance import Acceptances
from ci_runner.pipeline.gate.grader import Files, Grader
from ci_runner.pipeline.gate.reproduce import Reproducer
from ci_runner.pipeline.gate.verdict import blocks
from ci_runner.pipeline.plan.libraries import LibraryDownloader
from ci_runner.pipeline.plan.scope import OperatorJob, Request, find_local_scope
from ci_runner.pipeline.protocol import WHOLE_OPERATOR, Ended, Entry, Plan, Planned, RawResult, Step, Target, Unplanned
from ci_runner.repo.bare import declared_kernels
from ci_runner.repo.repository import Repository
from ci_runner.reports.text import describe
from ci_runner.settings import Settings


@dataclass(frozen=True)
class Answer:
    result: CaseResult
    log: str
    tested: bool
    """The case's kernel was started, or the settings accept that the operator is untested."""


@dataclass(frozen=True)
class _Listing:
    """An operator's cases, and the raw results of the cases that cannot run."""

    entries: Sequence[Entry]
    ends: dict[str, RawResult]


class _Batch:
    """Cases of one operator that workers run in parallel. The runner advances only while a caller waits for a case."""

    def __init__(self, target: Target, steps: Generator[tuple[TargetLog, Step], None, None]) -> None:
        self._target, self._steps = target, steps
        self._uncollected = {entry.name for entry in target.replay}
        self._ends: dict[str, RawResult] = {}

    def has(self, target: Target, name: str) -> bool:
        return (target.operator, target.soc) == (self._target.operator, self._target.soc) and name in self._uncollected

    def collect(self, name: str) -> RawResult:
        uncollected, self._uncollected = self._uncollected, set()  # An interrupted batch has nothing more to give.
        while name not in self._ends:
            _, event = next(self._steps)
            if isinstance(event, Ended):
                self._ends[event.case] = event.raw
            elif isinstance(event, Unplanned):
                self._ends = dict.fromkeys(uncollected, event.raw)
        self._uncollected = uncollected - {name}
        return self._ends.pop(name)

    def close(self) -> None:
        self._steps.close()


class OnDemand:
    """A context manager for one repository. Workers start when they are first needed. Raises `FatalError`."""

    def __init__(self, root: Path, settings: Settings, cwd: Path) -> None:
        if settings.image:
            raise UsageError("Python and pytest run operators on this machine. For a container, use npu-kernel-ci run.")
        self.settings = settings
        self.repository = Repository(root, settings.soc_table, kernels=settings.kernels)
        self.backend = open_backend(settings.backend, self.repository, settings)
        self._downloader = LibraryDownloader(self.repository, settings)
        self._reproducer = Reproducer(root, settings, cwd)
        self._opened = ExitStack()
        self._runner: Runner | None = None
        self._batch: _Batch | None = None
        self._listings: dict[Target, _Listing] = {}

    def __enter__(self) -> "OnDemand":
        return self

    def __exit__(self, *_error: object) -> None:
        self._close_batch()
        self._opened.close()
        self._runner = None

    def jobs(self, operator: Operator) -> tuple[OperatorJob, ...]:
        """One job for each SoC that `run --op` would take."""
        request = Request(self.repository.root, self.settings, operators=(operator.path,))
        return find_local_scope(request, self.repository, self.backend).jobs

    def libraries(self, job: OperatorJob) -> Libraries:
        return self._downloader.libraries(self.repository, job.operator, job.soc, Silent().announce)

    def answers(self, job: OperatorJob, name: str = WHOLE_OPERATOR, upcoming: Sequence[str] = ()) -> Iterator[Answer]:
        """Runs the named case, or all cases. A case that the settings leave out has no answer.

        Other workers may begin the `upcoming` cases meanwhile. A case that is asked for again runs again.
        """
        if job.target not in self._listings:
            self._listings[job.target] = self._list(job)
        listing = self._listings[job.target]
        if not listing.entries:
            yield from (self._answer(job, Entry(name=name), raw) for raw in listing.ends.values())
        wanted = [entry for entry in listing.entries if name in (entry.name, WHOLE_OPERATOR)]
        for entry in wanted:
            if entry.runnable:
                batch = self._batch_with(job, entry, {*upcoming, *(it.name for it in wanted)})
                yield self._answer(job, entry, batch.collect(entry.name))
            else:
                yield self._answer(job, entry, listing.ends[entry.name])

    def _list(self, job: OperatorJob) -> _Listing:
        if job.obstacle:
            return _Listing((), {WHOLE_OPERATOR: job.obstacle})
        entries: Sequence[Entry] = ()
        ends = {}
        for _, event in self._start(job.target.model_copy(update={"lists_only": True})):
            if isinstance(event, Planned):
                entries = event.entries
            else:
                ends[event.case if isinstance(event, Ended) else WHOLE_OPERATOR] = event.raw
        return _Listing(entries, ends)

    def _batch_with(self, job: OperatorJob, entry: Entry, names: set[str]) -> _Batch:
        if self._batch is None or not self._batch.has(job.target, entry.name):
            entries = tuple(it for it in self._listings[job.target].entries if it.runnable and it.name in names)
            target = job.target.model_copy(update={"replay": entries})
            self._batch = _Batch(target, self._start(target))
        return self._batch

    def _start(self, target: Target) -> Generator[tuple[TargetLog, Step], None, None]:
        self._close_batch()
        root = self.repository.root
        if self._runner is None:
            executor = self._opened.enter_context(LocalExecutor(root, self.settings))
            self._runner = Runner(executor, self._downloader, Silent(), Clock(None, lambda: False))
        plan = Plan(root=root, backend=self.backend.name, settings=self.settings, targets=(target,))
        return self._runner.steps(plan, PlanLog([target]))

    def _close_batch(self) -> None:
        if self._batch is not None:
            self._batch.close()
            self._batch = None

    def _answer(self, job: OperatorJob, entry: Entry, raw: RawResult) -> Answer:
        acceptances = Acceptances(self.settings)
        grader = Grader(self.settings, acceptances, self._reproducer, TargetLog(job.target), edited=True, base=None)
        graded = grader.grade(entry, raw, Files())
        result = graded.result
        if job.operator.bare not in (None, *declared_kernels(self.repository.tree)):
            result = result.model_copy(update={"reproduce": ""})  # The command line does not know this kernel.
        return Answer(result, raw.log, graded.blame.ran or acceptances.of(job.operator.path).allowed)


def broken(answers: Iterable[Answer]) -> str:
    """The cases that fail a run, in words. Empty if there are none."""
    return "\n\n".join(describe(answer.result) for answer in answers if blocks(answer.result))
