"""One operator in its package, and what TTK's answers mean for it."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from ci_runner.backends.npu.machine.devices import Devices
from ci_runner.backends.npu.outputs.fills import POISON, SECOND_POISON, ZEROS, OutputFill, may_be_unwritten, unwritten
from ci_runner.backends.npu.packages.package import Package, Packaged, file_hash
from ci_runner.backends.npu.shared_state import SharedState
from ci_runner.backends.npu.ttk import replay
from ci_runner.backends.npu.ttk.dispatch import Queue, TtkAnswer
from ci_runner.backends.npu.ttk.faults import Fault
from ci_runner.backends.npu.ttk.process import STATUS, Ttk
from ci_runner.backends.protocol import Execution, Measurement, Program
from ci_runner.domain.case import ArraySlot, Case, Shape, flatten
from ci_runner.domain.errors import CaseStopped, NotModelled, OperatorFault, Refused, ToolFault
from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.ophost import HostProgram

_REFUSALS = {
    "OPTILING_FAILURE": "its tiling turns the case down",
    "BINARY_MATCH_FAILURE": "the package has no binary for these dtypes, formats and attributes",
    "BIN_UNSUPPORTED": "the operator does not support the case",
}
_DEFECTS = {
    "INVALID_TILING": "tiling sets a block dim of 0, so no core would run",
    "RTS_BINARY_FAILURE": "the binary does not load, or has no kernel for the tiling key",
    "RTS_FUNCTION_FAILURE": "the binary has no kernel for the tiling key",
}


class NpuProgram(Program):
    """The model's host side serves planning, so that a case is the same on both back ends. `host` is its failure
    where the model cannot build it: the package then gives the signature, and every row still runs."""

    def __init__(
        self,
        shared: SharedState,
        devices: Devices,
        package: Package,
        packaged: Packaged,
        host: HostProgram | CaseStopped,
        *,
        adds_atomically: bool,
    ) -> None:
        self._adds_atomically = adds_atomically
        self._shared, self._devices, self._package, self._packaged, self._host = (
            shared,
            devices,
            package,
            packaged,
            host,
        )
        self.signature = packaged.signature if isinstance(host, CaseStopped) else host.signature
        self.inference = None if isinstance(host, CaseStopped) else host
        self._fill = ZEROS if shared.settings.clear_atomic else POISON
        self.measures = shared.settings.profile_runs > 0

    def infer(self, case: Case) -> tuple[Shape | None, ...]:
        if not isinstance(self._host, CaseStopped):
            with suppress(NotModelled):
                return self._host.infer(case)
        return (None,) * len(case.outputs)

    def probe(self, case: Case) -> object:
        """A guessed case that no tiling has accepted could fail through no fault of the operator."""
        if isinstance(self._host, CaseStopped):
            raise NotModelled(f"the host side, which generating cases needs ({self._host.reason}). Add a case file")
        return self._host.tile(case, None).decisions

    def launch(self, case: Case, inputs: Sequence[ArraySlot]) -> Execution:
        began, execution = time.perf_counter(), self._launch(case, inputs, self._fill)
        findings = execution.findings
        if self._fill is POISON and may_be_unwritten(self.signature, case, execution.outputs):
            second = self._launch(case, inputs, SECOND_POISON)
            findings += (*second.findings, *unwritten(self.signature, case, execution.outputs, second.outputs))
        return replace(execution, findings=findings, seconds={"launch": time.perf_counter() - began})

    def _launch(self, case: Case, inputs: Sequence[ArraySlot], fill: OutputFill) -> Execution:
        with self._answered(case, inputs, fill, profiled=False) as (answer, outputs):
            # A tiling that fails leaves no block dim either, and its own status in place of the key.
            key = answer.row.get("bin_tiling_key", "").partition(" ")[0]
            status = key if key in _REFUSALS else answer.row[STATUS]
            nothing_to_do = status == "INVALID_TILING" and not any(it.elements for it in flatten(case.outputs))
            if status != "OK" and not nothing_to_do:
                raise _stop_for(status)
            provenance = self._provenance(answer)
            findings = () if nothing_to_do else self._overruns(answer, case)
            arrays = outputs(launched=not nothing_to_do)
        self._shared.note(f"cleared before each launch: {provenance['clears']}")
        cells = {"block_dim": answer.row.get("bin_block_dim", ""), "tiling_key": key}
        profile = {name: int(cell) for name, cell in cells.items() if cell.isdecimal()}
        return Execution(arrays, findings, profile, provenance=provenance, adds_atomically=self._adds_atomically)

    def measure(self, case: Case, inputs: Sequence[ArraySlot]) -> Measurement:
        runs = self._shared.settings.profile_runs
        if not any(tensor.elements for tensor in flatten(case.outputs)):
            return Measurement({}, {})
        with self._answered(case, inputs, self._fill, profiled=True) as (answer, outputs):
            status, microseconds = answer.row[STATUS], math.nan
            with suppress(ValueError):
                microseconds = float(status)
            if math.isnan(microseconds) and status != "UNKNOWN":
                raise _stop_for(status)
            outputs()  # A time stands in the row whatever befell the launch, but only a clean one leaves dumps.
        if not 0 < microseconds < math.inf:
            self._shared.note("msprof gave no device time for some cases")
            return Measurement({}, answer.tables)
        return Measurement({"device_us": microseconds, "runs": runs}, answer.tables)

    @contextmanager
    def _answered(
        self, case: Case, inputs: Sequence[ArraySlot], fill: OutputFill, *, profiled: bool
    ) -> Iterator[tuple[TtkAnswer, Callable[..., tuple[ArraySlot, ...]]]]:
        """Gives an answer without a device error, and a function that reads the outputs."""
        Ttk(self._shared).require(tensor.dtype for tensor in case.tensors)
        queue = Queue(self._shared, self._devices, self._package, profiled=profiled)
        row = replay.table_row(self._packaged, self.signature, case, inputs)
        with queue.served(row, lambda folder: replay.write_data(folder, case, inputs, fill)) as (name, answer):
            try:
                if answer.fault or answer.doubt:
                    raise _stop_for_fault(answer, profiled=profiled)
                yield answer, partial(replay.read_outputs, queue.data, name, case)
            except CaseStopped as stop:
                stop.log = f"On {answer.device}, TTK ran this case as {name}.\n{answer.log}"
                raise

    def _provenance(self, answer: TtkAnswer) -> dict[str, str]:
        """TTK takes the toolkit's kernel for one that it does not find in the package, under the same name."""
        vendor = self._package.vendor
        if len(answer.binaries) != 1:
            raise ToolFault(f"TTK names {len(answer.binaries)} binaries for the launch, so its origin is not proven")
        [binary] = answer.binaries
        if not binary.is_relative_to(vendor) or not binary.is_file():
            raise ToolFault(f"TTK launched {binary}, which is not in the package that was built")
        return {
            **self._shared.provenance(answer.device),
            "kernel": binary.name,
            "kernel_sha256": file_hash(binary),
            "tiling_sha256": self._package.tiling_hash,
            "clears": self._shared.clears.description,
        }

    def _overruns(self, answer: TtkAnswer, case: Case) -> tuple[Finding, ...]:
        marks = answer.row.get("bin_oob_result", "").split(",")
        if not set(marks) <= {"OK", "FAIL"}:
            raise ToolFault("TTK did not check the guard bytes behind the outputs")
        names = dict(enumerate(replay.guarded_names(self.signature, case)))
        return tuple(
            Finding(Kind.OUT_OF_BOUNDS, Severity.ERROR, f"the kernel wrote past {names.get(index, 'its workspace')}")
            for index, mark in enumerate(marks)
            if mark == "FAIL"
        )


def _stop_for(status: str) -> CaseStopped:
    if reason := _REFUSALS.get(status):
        return Refused(f"{reason} ({status})", [Finding(Kind.REFUSED, Severity.ERROR, reason)])
    if reason := _DEFECTS.get(status):
        return OperatorFault(f"{reason} ({status})")
    return ToolFault(f"TTK did not run the case. It answered {status[:300]!r}")


def _stop_for_fault(answer: TtkAnswer, *, profiled: bool) -> CaseStopped:
    fault, when = answer.fault, " (in the profiling pass)" if profiled else ""
    if fault is None:
        return ToolFault(f"{answer.doubt}{when}")
    findings = [Finding(Kind(fault.value), Severity.ERROR, fault.meaning)]
    if answer.doubt or fault is Fault.OTHER:
        return ToolFault(f"{fault}: {answer.doubt or fault.meaning}{when}", findings)
    # A kernel that has just accepted a case cannot turn it down.
    stop = Refused if fault is Fault.TRAP and not profiled else OperatorFault
    return stop(f"{fault}: {fault.meaning}{when}", findings)
