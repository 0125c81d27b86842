"""Sharing starts of TTK, which take far longer than a launch.

A worker leaves its request in a folder. Whichever worker next gets a device runs all the requests that wait there, and
leaves the answers. A lock on a request says that it is being served, so none is lost with the worker that took it.
"""

import json
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter

from ci_runner.backends.npu.machine.devices import Devices
from ci_runner.backends.npu.machine.leases import POLL_SECONDS, Lease, try_lock
from ci_runner.backends.npu.packages.package import Package
from ci_runner.backends.npu.shared_state import SharedState
from ci_runner.backends.npu.ttk.faults import Fault, fault_of_status
from ci_runner.backends.npu.ttk.process import STATUS, Row, Ttk, TtkRun
from ci_runner.cache.store import digest

_LARGEST_BATCH = 128


@dataclass(frozen=True)
class TtkAnswer:
    device: str
    log: str
    row: Row = field(default_factory=dict)
    fault: Fault | None = None
    doubt: str | None = None
    """Why nothing can be concluded about the operator."""
    binaries: tuple[Path, ...] = ()
    tables: dict[str, str] = field(default_factory=dict)


_ANSWER = TypeAdapter(TtkAnswer)


class Queue:
    """For the launches of one package, with or without profiling."""

    def __init__(self, shared: SharedState, devices: Devices, package: Package, *, profiled: bool) -> None:
        self._shared, self._devices, self._package, self._profiled = shared, devices, package, profiled
        self._ttk = Ttk(shared)
        self._folder = shared.folder("queues", digest(str(package.vendor), str(profiled)))
        self.data = shared.folder("data")
        """Holds a request's folder of inputs, and its dumps."""

    @contextmanager
    def served(self, row: Row, write_data: Callable[[Path], None]) -> Iterator[tuple[str, TtkAnswer]]:
        """Gives the name under which TTK ran the row. Its files last as long as the context."""
        name = f"case_{uuid.uuid4().hex}"
        answer = self._folder / f"{name}.answer"
        try:
            write_data(self.data / name)
            _publish(self._folder / f"{name}.request", json.dumps(row).encode())
            while not answer.exists():
                if not self._serve_if_free(name):
                    time.sleep(POLL_SECONDS)
            yield name, _ANSWER.validate_json(answer.read_bytes())
        finally:
            shutil.rmtree(self.data / name, ignore_errors=True)
            for file in (*self._folder.glob(f"{name}.*"), *self.data.glob(f"{name}_*")):
                file.unlink(missing_ok=True)

    def _serve_if_free(self, own: str) -> bool:
        with ExitStack() as held:
            if self._claim(own, held) is None:
                return False
        with self._devices.if_free() as lease, ExitStack() as held:
            if lease is None or (row := self._claim(own, held)) is None:
                return False
            batch = {own: row}
            for request in self._folder.glob("*.request"):
                if len(batch) < _LARGEST_BATCH and (row := self._claim(request.stem, held)):
                    batch[request.stem] = row
            self._serve(batch, lease)
        return True

    def _claim(self, name: str, held: ExitStack) -> Row | None:
        if (lock := try_lock(self._folder / f"{name}.lock")) is None:
            return None
        held.callback(os.close, lock)
        request = self._folder / f"{name}.request"
        return json.loads(request.read_bytes()) if request.exists() else None

    def _serve(self, batch: Mapping[str, Row], lease: Lease) -> None:
        """Requests that a device error keeps from their turn stay where they are."""
        batches = [list(batch)]
        while batches:
            names = batches.pop()
            rows = {name: batch[name] for name in names}
            session = self._ttk.run(rows, self._package, lease, self.data, profiled=self._profiled)
            unfit = self._aftermath(session, lease)
            answers = self._answers(session, lease, names)
            rest = [name for name in names if name not in answers]
            if rest and not (session.culprit in answers or unfit or len(rest) == 1):
                batches += [rest[len(rest) // 2 :], rest[: len(rest) // 2]]  # One of them stops TTK.
            elif session.culprit not in answers:
                answers |= dict.fromkeys(rest, _unanswered(session, lease))
            for name, answer in answers.items():
                troubled = answer.fault or not answer.row
                self._answer(name, replace(answer, doubt=unfit) if unfit and troubled else answer)
            if unfit:
                return

    def _aftermath(self, session: TtkRun, lease: Lease) -> str | None:
        """What is wrong with the device after a session."""
        if session.logged is Fault.HEARTBEAT:
            return self._devices.put_aside(lease, "has lost its heartbeat")
        return self._devices.examine(lease) if session.logged or session.culprit or session.hung else None

    def _answers(self, session: TtkRun, lease: Lease, names: list[str]) -> dict[str, TtkAnswer]:
        blank = TtkAnswer(str(lease.device), session.log)
        if session.logged is Fault.HELPER:
            return dict.fromkeys(names, replace(blank, fault=Fault.HELPER, doubt=Fault.HELPER.meaning))
        # An error that only the log shows may belong to any row, unless it has stopped TTK before that row's end.
        if session.logged not in (None, Fault.HEARTBEAT) and (self._profiled or not session.culprit):
            return {}
        return {
            name: replace(
                blank,
                row=row,
                fault=_fault(row, session),
                doubt=self._uncleared(session) if row[STATUS] == "OK" and not self._profiled else None,
                binaries=tuple(self._ttk.binaries(lease, row.get("bin_kernel_name", ""))),
                tables=self._ttk.profile_tables(lease, name),
            )
            for name, row in session.rows.items()
            if name in names
        }

    def _uncleared(self, session: TtkRun) -> str | None:
        if self._shared.clears.l0 and session.cleared < session.clean:
            return "TTK does not log that its L0 helper ran, so the buffers may not have been cleared"
        if session.verified < session.clean and self._shared.clears.l0_is_verified:
            return "TTK does not log that it verified the clearing of L0, as it should on this chip"
        return None

    def _answer(self, name: str, answer: TtkAnswer) -> None:
        _publish(self._folder / f"{name}.answer", _ANSWER.dump_json(answer))
        (self._folder / f"{name}.request").unlink(missing_ok=True)


def _fault(row: Row, session: TtkRun) -> Fault | None:
    fault = fault_of_status(row[STATUS])
    return session.logged or fault if fault is Fault.OTHER else fault


def _unanswered(session: TtkRun, lease: Lease) -> TtkAnswer:
    if session.hung and not session.logged and session.launched > session.cleared:
        return TtkAnswer(str(lease.device), session.log, fault=Fault.HELPER, doubt="TTK's helper for L0 did not end")
    fault = session.logged or (Fault.TIMEOUT if session.hung and session.launched > session.clean else None)
    doubt = None if fault else f"TTK gave no result for this case, and {session.ending}"
    return TtkAnswer(str(lease.device), session.log, fault=fault, doubt=doubt)


def _publish(file: Path, content: bytes) -> None:
    partial = file.with_suffix(".partial")
    partial.write_bytes(content)
    partial.rename(file)
