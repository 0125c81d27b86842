"""Executes a plan on this machine: hands tasks to workers, and holds them to their deadlines."""

import pickle
import tempfile
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ci_runner.cache.eviction import trim
from ci_runner.domain.status import Ending
from ci_runner.pipeline.execution.fork_server import NURSERY
from ci_runner.pipeline.execution.schedule import Schedule
from ci_runner.pipeline.messages import Progress, Sorted, Task, message_reader
from ci_runner.pipeline.protocol import TEST_STAGES, Aborted, Announced, Attempt, Ended, Event, Plan, Running, Unplanned
from ci_runner.process.child import describe_exit
from ci_runner.process.pool import Exit, Worker, wait_for_any
from ci_runner.process.shortage import explains_death, shortage
from ci_runner.settings import GIB, Settings

_POLL_SECONDS = 0.1
_REPORT_SECONDS = 0.5
"""How often a long run of the operator's code is reported."""
_LIBRARY_BYTES = 4 * GIB
"""What a worker may hold beyond the memory budget: the interpreter, torch and TensorFlow."""


@dataclass
class _Seat:
    """A worker, and what it is doing."""

    worker: Worker
    plan: Plan | None = None
    """The last one that it was sent."""
    proven: bool = False
    """It has answered at least once."""
    task: Task | None = None
    began: float = 0.0
    looked: float = 0.0
    """When its progress was last read."""

    def progress(self) -> Progress | None:
        """None before it has begun its task, and in the moment in which it writes."""
        try:
            return Progress.parse(self.worker.progress())
        except ValueError:
            return None

    def look(self, now: float, timeout: float) -> Progress | None:
        """Its progress, now and then, and always once its task may be overdue."""
        if self.task is None or now < min(max(self.began, self.looked) + _REPORT_SECONDS, self.began + timeout):
            return None
        self.looked = now
        return self.progress()


class LocalExecutor:
    """A context manager. Workers serve plan after plan, but never two trees, whose Python must not mix."""

    def __init__(self, root: Path, settings: Settings) -> None:
        self._root = root
        self._settings = settings
        self._seats: list[_Seat] = []
        self._tree: Path | None = None

    def __enter__(self) -> "LocalExecutor":
        self._began = time.time()
        self._scratch = tempfile.TemporaryDirectory(prefix="npu-kernel-ci-", ignore_cleanup_errors=True)
        NURSERY.open()  # Its imports overlap with the caller's selection.
        return self

    def __exit__(self, *_error: object) -> None:
        self._dismiss()
        self._scratch.cleanup()
        for store in (self._settings.cache_dir, self._settings.toolchain_dir):
            trim(store, self._settings.cache_limit * GIB, self._began)

    def execute(self, plan: Plan, stop: Callable[[], bool]) -> Generator[Event, None, None]:
        if plan.root != self._tree:
            self._dismiss()
        self._tree = plan.root
        try:
            yield from self._work(plan, stop)
        finally:
            if any(seat.task for seat in self._seats):  # Such a worker would give its answer to the next plan.
                self._dismiss()

    def _work(self, plan: Plan, stop: Callable[[], bool]) -> Iterator[Event]:
        schedule = Schedule(plan.targets, breadth_first=plan.settings.time_budget is not None)
        while (schedule.waiting or any(seat.task for seat in self._seats)) and not stop():
            self._assign(plan, schedule)
            message_reader()  # While the first worker starts, and not when its answer waits.
            ready = wait_for_any([seat.worker for seat in self._seats], _POLL_SECONDS)
            events = [event for seat in list(self._seats) for event in self._attend(seat, ready, plan, schedule)]
            if events:
                self._assign(plan, schedule)  # Workers need not wait while the caller records the events.
            for event in events:
                yield event
                if isinstance(event, Aborted):
                    return

    def _start(self) -> _Seat:
        memory = int(self._settings.memory * GIB) + _LIBRARY_BYTES
        return _Seat(Worker(NURSERY, Path(self._scratch.name), [self._root], memory))

    def _dismiss(self) -> None:
        """An idle worker may end its own children, so that their use of the machine counts as this process's."""
        for seat in self._seats:
            seat.worker.release()
        while self._seats:
            seat = self._seats.pop()
            seat.worker.stop(grace=0 if seat.task else 1)

    def _assign(self, plan: Plan, schedule: Schedule) -> None:
        while schedule.waiting:
            seat = next((seat for seat in self._seats if seat.task is None), None)
            if seat is None:
                if len(self._seats) >= plan.settings.jobs:
                    return
                self._seats.append(seat := self._start())
            in_use = sum(other.task.entry.memory for other in self._seats if other.task and other.task.entry)
            if (task := schedule.take(seat.worker, plan.settings.memory * GIB - in_use)) is None:
                return
            self._send(seat, task, plan)

    def _send(self, seat: _Seat, task: Task, plan: Plan) -> None:
        seat.worker.send(pickle.dumps(task if seat.plan is plan else replace(task, plan=plan)))
        seat.task, seat.plan, seat.began = task, plan, time.monotonic()

    def _attend(self, seat: _Seat, ready: set[int], plan: Plan, schedule: Schedule) -> Iterator[Event]:
        for line in seat.worker.receive(ready):
            if isinstance(line, Exit):
                yield from self._lose(
                    seat, plan, f"ended its process, which {describe_exit(line.returncode)}", died=True
                )
                return
            try:
                yield from self._hear(seat, line, plan, schedule)
            except ValueError:
                yield from self._lose(seat, plan, "disturbed its process, which then gave an unreadable answer")
                return
        now = time.monotonic()
        if (progress := seat.look(now, plan.settings.timeout)) is None or (task := seat.task) is None:
            return
        if now > progress.deadline:
            late = f"timed out after {plan.settings.timeout:g} s. --timeout sets the limit"
            yield from self._lose(seat, plan, late, Ending.PLUGIN_TOO_SLOW)
        elif now > progress.since + _REPORT_SECONDS:
            case = task.entry.name if task.entry else None
            yield Running(target=task.index, case=case, stage=progress.attempt.stage, seconds=now - progress.since)

    def _hear(self, seat: _Seat, line: bytearray, plan: Plan, schedule: Schedule) -> Iterator[Event]:
        """Raises `ValueError` for anything but an answer to the seat's task."""
        message, task = message_reader().validate_json(line), seat.task
        if task is None:
            raise ValueError(message)
        seat.proven = True
        if isinstance(message, Announced | Aborted):
            yield message
        elif isinstance(message, Sorted):
            if task.entry is not None:
                raise ValueError(message)
            seat.worker.take_output()
            seat.task = None
            entries = message.planned.entries
            if not task.target.lists_only:
                schedule.add(task.index, (entry for entry in entries if entry.runnable))
            if not (plan.digests or task.target.lists_only):  # Only a replay needs the cases again.
                entries = tuple(entry.model_copy(update={"case": None}) for entry in entries)
            yield message.planned.model_copy(update={"entries": entries, "elapsed": time.monotonic() - seat.began})
            yield from message.ended
        else:
            yield self._end(seat, task, message.attempt)

    def _end(self, seat: _Seat, task: Task, attempt: Attempt) -> Ended | Unplanned:
        seat.task = None
        attempt = attempt.having(log=attempt.log + seat.worker.take_output(), elapsed=time.monotonic() - seat.began)
        if task.entry is None:
            return Unplanned(target=task.index, attempt=attempt)
        return Ended(target=task.index, case=task.entry.name, attempt=attempt)

    def _lose(
        self, seat: _Seat, plan: Plan, what: str, in_test: Ending = Ending.BAD_TEST, *, died: bool = False
    ) -> Iterator[Event]:
        """The operator's code runs in processes of its own, so it is never what ends a worker."""
        seat.worker.stop()
        self._seats.remove(seat)
        if seat.task is not None and (progress := seat.progress()):
            culprit = TEST_STAGES.get(progress.attempt.stage, f"the {progress.attempt.stage} stage")
            ending = in_test if progress.attempt.stage in TEST_STAGES else Ending.OUR_FAULT
            ended = self._end(seat, seat.task, progress.attempt.having(ending=ending, reason=f"{culprit} {what}"))
            if died and explains_death(ended.attempt.log):
                yield Aborted(exit_code=3, message=str(shortage(f"{culprit} {what}, probably for want of memory")))
            else:
                yield ended
        elif not seat.proven:
            printed = seat.worker.take_output() or NURSERY.close()
            yield Aborted(exit_code=3, message=f"a worker process does not start:\n{printed}")
        elif seat.task is not None:
            # It never began this task, so what an earlier one left behind is to blame.
            self._seats.append(fresh := self._start())
            self._send(fresh, seat.task, plan)
