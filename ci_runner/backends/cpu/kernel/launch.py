"""Runs a built kernel on the model, in a process of its own."""

import json
import signal
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeAlias

from ci_runner.backends.cpu.device.records import Record, RecordReader, profile_of
from ci_runner.backends.cpu.host import Tiling
from ci_runner.backends.cpu.host.platform_file import bias_table_and_fixpipe_bytes
from ci_runner.backends.cpu.kernel.task_type import inferred_task_type, may_wait_for_cube
from ci_runner.backends.cpu.kernel.tensors import Layout, Role
from ci_runner.domain.case import ArraySlot, Case
from ci_runner.domain.errors import MachineError, NotModelled, OperatorFault, OverBudget, Refused, TooSlow
from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.domain.machine import usable_memory
from ci_runner.domain.signature import Signature
from ci_runner.domain.socs import HF32_MANTISSA_BITS, Soc
from ci_runner.process import child, server
from ci_runner.process.memory_files import content, memory_file
from ci_runner.process.shortage import shortage
from ci_runner.repo.sources import OperatorSources

ALL_ONES = 0xFFFFFFFFFFFFFFFF
"""NaN in every float type, so that it spreads through whatever reads it."""

Order: TypeAlias = Literal["cores-reversed", "cores-in-step", "threads-reversed", "threads-in-step"]
"""Another order for what takes turns here, and runs at the same time on a device."""

_OWN_MEMORY_BYTES = 2 << 30
_LARGEST_WORKSPACE_BYTES = 1 << 36
_LONGEST_REPORT_BYTES = 32 << 20

_TASK_TYPES = {0: 0, 1: 1, 4: 2, 5: 3, 6: 4, 7: 5}
"""`KernelMetaType` by `ASCENDC_TPL_*` kernel type."""


class NeedsCube(Exception):
    """The kernel's type of task calls for cube cores, and it was built for vector cores alone."""


@dataclass(frozen=True)
class Poison:
    """What each memory holds before the kernel writes it: eight bytes, repeated."""

    gm: int = ALL_ONES
    ub: int = ALL_ONES
    l1: int = ALL_ONES
    l0a: int = ALL_ONES
    l0b: int = ALL_ONES
    l0c: int = ALL_ONES


@dataclass(frozen=True)
class Outcome:
    outputs: tuple[ArraySlot, ...]
    findings: tuple[Finding, ...]
    suspicions: tuple[Record, ...]
    profile: Mapping[str, Any]
    log: str


class Launch:
    def __init__(
        self,
        launcher: Path,
        soc: Soc,
        signature: Signature,
        case: Case,
        inputs: Sequence[ArraySlot],
        tiling: Tiling,
        *,
        sources: OperatorSources,
        timeout: float,
        zeroed: bool = False,
    ) -> None:
        if tiling.workspace_bytes > _LARGEST_WORKSPACE_BYTES:
            raise OperatorFault(
                f"tiling asks for a workspace of {tiling.workspace_bytes} bytes, more than a device has"
            )
        self.case = case
        self.layout = Layout(signature, case, inputs, tiling, zeroed=zeroed)
        self._launcher, self._soc, self._tiling = launcher, soc, tiling
        self._sources, self._timeout = sources, timeout

    def run(self, modules: Sequence[Path], poison: Poison, *, order: Order | None = None) -> Outcome:
        """Raises `CaseStopped` unless every core reaches its end."""
        with memory_file("tensors") as data, memory_file("report") as report:
            self.layout.fill(data)
            words = ("report", report, *self._words(modules, poison, order), *self.layout.words(data))
            done = server.run(
                self._launcher,
                words,
                timeout=self._timeout,
                pass_fds=(data, report, *self.layout.own_files),
                memory_bytes=self._budget(),
            )
            records = _by_kind(content(report, _LONGEST_REPORT_BYTES))
            end = next(iter(records.get("end", ())), {})
            reader = RecordReader(modules, self.layout.parameters)
            counts = end.get("elements", ())
            findings = tuple(
                reader.finding(record, elements=counts[index] if index < len(counts) else 1)
                for index, record in enumerate(records.get("finding", ()))
            )
            if not end:
                self._check_launcher(done, entered="entered" in records)
            self._check_ending(end, reader, findings, done)
            profile = profile_of(records.get("work", ()), self._tiling)
            suspicions = tuple(records.get("suspicion", ()))
            return Outcome(self.layout.outputs(data), findings, suspicions, profile, done.output)

    def _budget(self) -> int:
        """Tiling may ask for any workspace, and only the part that the kernel touches takes memory."""
        workspace = sum(region.size for region in self.layout.regions if region.role is Role.WORKSPACE)
        tensors = sum(region.size for region in self.layout.regions) - workspace
        return _OWN_MEMORY_BYTES + 4 * tensors + min(4 * workspace, _workspace_budget())

    def _words(self, modules: Sequence[Path], poison: Poison, order: Order | None) -> Iterator[object]:
        chip, tiling = self._soc.chip, self._tiling
        assert chip is not None
        yield from ("arch", self._soc.npu_arch, "declared-ub", tiling.local_memory_bytes)
        yield from (order, 1) if order else ()
        yield from ("auto-sync", int(self._sources.auto_sync), "inherited", int(self._sources.auto_sync_inherited))
        yield from ("cube-cores", chip.cube_cores, "vector-cores", chip.vector_cores)
        yield from ("blocks", tiling.block_dim, "key", tiling.key)
        yield from ("splits-mix", int(self._soc.capabilities["MIX_KERNEL_SPLIT"]))
        yield from ("hf32-bits", HF32_MANTISSA_BITS[self._soc.npu_arch])
        yield from ("inferred-task-type", inferred_task_type(modules), "idle-cube", int(not may_wait_for_cube(modules)))
        if tiling.kernel_type in _TASK_TYPES:
            yield from ("task-type", _TASK_TYPES[tiling.kernel_type])
        for module in modules:
            yield from ("module", module)
        memories = (  # In the order of AscendC::Hardware.
            *((0, poison.gm), (chip.ub, poison.ub), (chip.l1, poison.l1)),
            *((chip.l0a, poison.l0a), (chip.l0b, poison.l0b), (chip.l0c, poison.l0c)),
            *((size, poison.gm) for size in bias_table_and_fixpipe_bytes(self._soc)),
        )
        for kind, memory in enumerate(memories):
            yield from ("memory", kind, *memory)

    def _check_launcher(self, done: child.Finished, *, entered: bool) -> None:
        """Raises for a launch that left no ending, if no code of the operator can be the cause."""
        if done.timed_out and not entered:
            raise OverBudget(f"the model did not reach the kernel within {self._timeout:g} s. Raise --timeout")
        if done.returncode == -signal.SIGKILL and not done.timed_out:
            raise MachineError(
                "the system killed the model, as it does when memory runs out. Lower --jobs or --memory."
            )
        if not entered:
            raise MachineError(
                f"the model {child.describe_exit(done.returncode)} before it reached the kernel. "
                f"Run `npu-kernel-ci doctor`.\n{done.output}".rstrip()
            )

    def _check_ending(
        self, end: Record, reader: RecordReader, findings: Sequence[Finding], done: child.Finished
    ) -> None:
        log = self._tiling.log + done.output
        errors = [finding for finding in findings if finding.severity is Severity.ERROR]
        match end.get("ending"):
            case "finished":
                return
            case "needs-cube":
                raise NeedsCube
            case "machine":
                raise shortage(f"the model cannot get {reader.reason(end)}")
            case "not-modelled" | "over-budget" | "out-of-time" if errors:
                raise OperatorFault(f"{errors[0].kind}: {errors[0].message}", findings, log)
            case "not-modelled":
                raise NotModelled(reader.reason(end), log)
            case "over-budget":
                budget = f"this case's budget of {self._budget() >> 20} MiB"
                raise OverBudget(f"the model cannot get {reader.reason(end)} within {budget}", log=log)
            case "out-of-time":
                reason = f"the model ran only {reader.reason(end)} within {self._timeout:g} s. Raise --timeout"
                raise TooSlow(reason, log=log)
            case "refused":
                raise Refused(reader.reason(end), findings, log)
            case "fault" if not done.timed_out:
                raise OperatorFault(f"{findings[-1].kind}: {findings[-1].message}", findings, log)
        if done.timed_out:
            kind, reason = Kind.HANG, f"the kernel did not end within {self._timeout:g} s"
        else:
            kind, reason = Kind.CRASH, f"the kernel {child.describe_exit(done.returncode)}"
        placed = findings if end else (*findings, Finding(kind, Severity.ERROR, reason))
        raise OperatorFault(reason, placed, log)


@cache
def _workspace_budget() -> int:
    return usable_memory() // 2


def _by_kind(report: bytes) -> dict[str, list[Record]]:
    records: dict[str, list[Record]] = {}
    try:
        for line in report.decode(errors="replace").splitlines():
            record = json.loads(line)
            records.setdefault(record["record"], []).append(record)
    except ValueError:
        records.pop("end", None)  # The kernel has damaged the runtime, so this is a crash.
    return records
