"""Executes a plan on this machine: hands tasks to workers, and enforces their deadlines."""

import pickle
import tempfile
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ci_runner.cache.eviction import trim
from ci_runner.domain.status import Ending
from ci_runner.pipeline.execution.fork_server import FORK_SERVER
from ci_runner.pipeline.execution.schedule import Schedule
from ci_runner.pipeline.messages import PlannedCases, StageStatus, Task, message_reader
from ci_runner.pipeline.protocol import (
    TEST_STAGES,
    Aborted,
    Announced,
    Ended,
    Event,
    Plan,
    RawResult,
    Running,
    Unplanned,
)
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
class _WorkerSlot:
    """A worker, and what it is doing."""

    worker: Worker
    plan: Plan | None = None
    """The last plan that the worker was sent."""
    proven: bool = False
    """The worker has answered at least once."""
    task: Task | None = None
    began: float = 0.0
    looked: float = 0.0
    """When its progress was last read."""

    def progress(self) -> StageStatus | None:
        """None before the worker has begun its task, and while it writes its status file."""
        try:
            return StageStatus.parse(self.worker.progress())
        except ValueError:
            return None

    def look(self, now: float, timeout: float) -> StageStatus | None:
        """The worker's progress. It is read at intervals, and on every call once the task may be overdue."""
        if self.task is None or now < min(max(self.began, self.looked) + _REPORT_SECONDS, self.began + timeout):
            return None
        self.looked = now
        return self.progress()


class LocalExecutor:
    """A context manager. Workers serve plan after plan, but never two trees, whose Python must not mix."""

    def __init__(self, root: Path, settings: Settings) -> None:
        self._root = root
        self._settings = settings
        self._slots: list[_WorkerSlot] = []
        self._tree: Path | None = None

    def __enter__(self) -> "LocalExecutor":
        self._began = time.time()
        self._scratch = tempfile.TemporaryDirectory(prefix="npu-kernel-ci-", ignore_cleanup_errors=True)
        FORK_SERVER.open()  # Its imports overlap with the caller's selection.
        return self

    def __exit__(self, *_error: object) -> None:
        self._stop_workers()
        self._scratch.cleanup()
        for store in (self._settings.cache_dir, self._settings.toolchain_dir):
            trim(store, self._settings.cache_limit * GIB, self._began)

    def execute(self, plan: Plan, stop: Callable[[], bool]) -> Generator[Event, None, None]:
        if plan.root != self._tree:
            self._stop_workers()
        self._tree = plan.root
        try:
            yield from self._work(plan, stop)
        finally:
            if any(slot.task for slot in self._slots):  # Such a worker would give its answer to the next plan.
                self._stop_workers()

    def _work(self, plan: Plan, stop: Callable[[], bool]) -> Iterator[Event]:
        schedule = Schedule(plan.targets, breadth_first=plan.settings.time_budget is not None)
        while (schedule.waiting or any(slot.task for slot in self._slots)) and not stop():
            self._assign(plan, schedule)
            message_reader()  # Built while the first worker starts, so that its answer need not wait.
            ready = wait_for_any([slot.worker for slot in self._slots], _POLL_SECONDS)
            events = [event for slot in list(self._slots) for event in self._poll(slot, ready, plan, schedule)]
            if events:
                self._assign(plan, schedule)  # Workers need not wait while the caller records the events.
            for event in events:
                yield event
                if isinstance(event, Aborted):
                    return

    def _start(self) -> _WorkerSlot:
        memory = int(self._settings.memory * GIB) + _LIBRARY_BYTES
        return _WorkerSlot(Worker(FORK_SERVER, Path(self._scratch.name), [self._root], memory))

    def _stop_workers(self) -> None:
        """An idle worker may end its own children, so that their use of the machine counts as this process's."""
        for slot in self._slots:
            slot.worker.release()
        while self._slots:
            slot = self._slots.pop()
            slot.worker.stop(grace=0 if slot.task else 1)

    def _assign(self, plan: Plan, schedule: Schedule) -> None:
        while schedule.waiting:
            slot = next((slot for slot in self._slots if slot.task is None), None)
            if slot is None:
                if len(self._slots) >= plan.settings.jobs:
                    return
                self._slots.append(slot := self._start())
            in_use = sum(other.task.entry.memory for other in self._slots if other.task and other.task.entry)
            if (task := schedule.take(slot.worker, plan.settings.memory * GIB - in_use)) is None:
                return
            self._send(slot, task, plan)

    def _send(self, slot: _WorkerSlot, task: Task, plan: Plan) -> None:
        slot.worker.send(pickle.dumps(task if slot.plan is plan else replace(task, plan=plan)))
        slot.task, slot.plan, slot.began = task, plan, time.monotonic()

    def _poll(self, slot: _WorkerSlot, ready: set[int], plan: Plan, schedule: Schedule) -> Iterator[Event]:
        for line in slot.worker.receive(ready):
            if isinstance(line, Exit):
                yield from self._handle_loss(
                    slot, plan, f"ended its process, which {describe_exit(line.returncode)}", died=True
                )
                return
            try:
                yield from self._handle_message(slot, line, plan, schedule)
            except ValueError:
                yield from self._handle_loss(slot, plan, "disturbed its process, which then gave an unreadable answer")
                return
        now = time.monotonic()
        if (progress := slot.look(now, plan.settings.timeout)) is None or (task := slot.task) is None:
            return
        if now > progress.deadline:
            late = f"timed out after {plan.settings.timeout:g} s. --timeout sets the limit"
            yield from self._handle_loss(slot, plan, late, Ending.PLUGIN_TOO_SLOW)
        elif now > progress.since + _REPORT_SECONDS:
            case = task.entry.name if task.entry else None
            yield Running(target=task.index, case=case, stage=progress.raw.stage, seconds=now - progress.since)

    def _handle_message(self, slot: _WorkerSlot, line: bytearray, plan: Plan, schedule: Schedule) -> Iterator[Event]:
        """Raises `ValueError` for anything but an answer to the slot's task."""
        message, task = message_reader().validate_json(line), slot.task
        if task is None:
            raise ValueError(message)
        slot.proven = True
        if isinstance(message, Announced | Aborted):
            yield message
        elif isinstance(message, PlannedCases):
            if task.entry is not None:
                raise ValueError(message)
            slot.worker.take_output()
            slot.task = None
            entries = message.planned.entries
            if not task.target.lists_only:
                schedule.add(task.index, (entry for entry in entries if entry.runnable))
            if not (plan.digests or task.target.lists_only):  # Only a replay needs the cases again.
                entries = tuple(entry.model_copy(update={"case": None}) for entry in entries)
            yield message.planned.model_copy(update={"entries": entries, "elapsed": time.monotonic() - slot.began})
            yield from message.ended
        else:
            yield self._end(slot, task, message.raw)

    def _end(self, slot: _WorkerSlot, task: Task, raw: RawResult) -> Ended | Unplanned:
        slot.task = None
        raw = raw.having(log=raw.log + slot.worker.take_output(), elapsed=time.monotonic() - slot.began)
        if task.entry is None:
            return Unplanned(target=task.index, raw=raw)
        return Ended(target=task.index, case=task.entry.name, raw=raw)

    def _handle_loss(
        self, slot: _WorkerSlot, plan: Plan, what: str, in_test: Ending = Ending.BAD_TEST, *, died: bool = False
    ) -> Iterator[Event]:
        """Handles a worker that died or hangs. The operator is never the cause: its code runs in other processes."""
        slot.worker.stop()
        self._slots.remove(slot)
        if slot.task is not None and (progress := slot.progress()):
            culprit = TEST_STAGES.get(progress.raw.stage, f"the {progress.raw.stage} stage")
            ending = in_test if progress.raw.stage in TEST_STAGES else Ending.OUR_FAULT
            ended = self._end(slot, slot.task, progress.raw.having(ending=ending, reason=f"{culprit} {what}"))
            if died and explains_death(ended.raw.log):
                yield Aborted(exit_code=3, message=str(shortage(f"{culprit} {what}, probably for lack of memory")))
            else:
                yield ended
        elif not slot.proven:
            printed = slot.worker.take_output() or FORK_SERVER.close()
            yield Aborted(exit_code=3, message=f"a worker process does not start:\n{printed}")
        elif slot.task is not None:
            # The worker never began this task, so the cause is something that an earlier task left behind.
            self._slots.append(fresh := self._start())
            self._send(fresh, slot.task, plan)
