"""Executes the plans of one run, so that each case gets an end whatever stops the run."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Protocol

from ci_runner.domain.errors import FatalError, MachineError
from ci_runner.domain.results import CaseResult
from ci_runner.domain.status import Ending
from ci_runner.pipeline.execution.clock import Clock, interruption
from ci_runner.pipeline.execution.plan_log import PlanLog, TargetLog
from ci_runner.pipeline.plan.libraries import LibraryDownloader
from ci_runner.pipeline.protocol import Aborted, Announced, Executor, Plan, Planned, RawResult, Running, Step

Listener = Callable[[TargetLog, Step], None]


class Observer(Protocol):
    def announce(self, text: str) -> None: ...

    def advance(self, done: int, total: int) -> None:
        """Counts the steps of the current plan. The total grows as operators are planned."""

    def graded(self, results: Sequence[CaseResult]) -> None:
        """The final results of one operator on one SoC."""


class Silent(Observer):
    def announce(self, text: str) -> None:
        return

    def advance(self, done: int, total: int) -> None:
        return

    def graded(self, results: Sequence[CaseResult]) -> None:
        return


class Runner:
    """The one loop over an executor's events, for the command line, Python and pytest."""

    def __init__(self, executor: Executor, downloader: LibraryDownloader, observer: Observer, clock: Clock) -> None:
        self._executor, self._downloader, self._observer, self._clock = executor, downloader, observer, clock
        self.fatal: FatalError | None = None
        """What has stopped the run."""
        self.own_fault: MachineError | None = None
        """The first fault of npu-kernel-ci or of the machine in a case. The other cases go on."""
        self.cancelled = False

    @property
    def may_go_on(self) -> bool:
        return self.fatal is None and not self._clock.is_up()

    def execute(
        self, plan: Plan, plan_log: PlanLog, listener: Listener | None = None, spare: Callable[[], float] = float
    ) -> None:
        with closing(self.steps(plan, plan_log, spare)) as steps:
            for target_log, event in steps:
                if listener:
                    listener(target_log, event)

    def steps(
        self, plan: Plan, plan_log: PlanLog, spare: Callable[[], float] = float
    ) -> Generator[tuple[TargetLog, Step], None, None]:
        """Each event that `plan_log` accepts. `spare` gives the seconds of the time budget to keep for later plans."""
        stopped = False

        def stop() -> bool:
            nonlocal stopped
            stopped = stopped or self._clock.is_up(spare())
            return stopped

        if not plan.targets:
            return
        self._observer.advance(plan_log.done, plan_log.total)
        with closing(self._downloader.execute(self._executor, plan, stop)) as events:
            for event in events:
                if isinstance(event, Aborted):
                    raise event.error
                if isinstance(event, Announced):
                    self._observer.announce(event.text)
                    continue
                if (target_log := plan_log.record(event)) and not isinstance(event, Running):
                    self._note_own_fault(target_log, event)
                    yield target_log, event
                self._observer.advance(plan_log.done, plan_log.total)
        if plan_log.done < plan_log.total and not stop():
            raise MachineError("the process that ran the cases ended before they did.")

    def close(self, plan_log: PlanLog) -> list[TargetLog]:
        """Gives an end to each case that has none. Returns the logs of the targets that were unfinished."""
        unfinished = [target_log for target_log in plan_log.target_logs if not target_log.complete]
        self.cancelled |= bool(unfinished) and self._clock.cancelled()
        for target_log in unfinished:
            target_log.close(self._interruption())
        return unfinished

    @contextmanager
    def noting_fatal_errors(self) -> Iterator[None]:
        """Records an error that stops the run, so that the results so far are still reported."""
        try:
            yield
        except FatalError as error:
            self.fatal = error
        except OSError as error:
            self.fatal = MachineError(f"this machine is not fit for the run: {error}")

    def _interruption(self) -> RawResult:
        return interruption(f"the run stopped: {self.fatal}") if self.fatal else self._clock.interruption()

    def _note_own_fault(self, target_log: TargetLog, event: Step) -> None:
        if self.own_fault is None and not isinstance(event, Planned) and event.raw.ending is Ending.OUR_FAULT:
            target = target_log.target
            what = f"{target.operator} on {target.soc}{' at the base' if target.rerun else ''}"
            self.own_fault = MachineError(f"{what} could not be tested, and is not the cause: {event.raw.reason}")
