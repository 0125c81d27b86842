"""From the runtime's report of one launch to its result, or to the reason why it has none."""

import json
import signal
from collections.abc import Sequence
from dataclasses import dataclass

from ci_runner.backends.cpu.device.records import RecordReader, RuntimeRecord
from ci_runner.backends.cpu.device.tables import LaunchEnding
from ci_runner.domain.errors import MachineError, NotModelled, OperatorFault, OverBudget, Refused, TooSlow
from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.process import child
from ci_runner.process.shortage import shortage


@dataclass(frozen=True)
class Suspicion:
    """What a check cannot prove from one launch. Most are dropped, so its lines are looked up only on demand."""

    _record: RuntimeRecord
    _reader: RecordReader

    @property
    def kind(self) -> Kind:
        return Kind(self._record["kind"])

    @property
    def output(self) -> str | None:
        """The name of the output that it is about."""
        return self._record.get("tensor")

    @property
    def output_is_touched(self) -> bool:
        return bool(self._record.get("touched"))

    def finding(self, elements: int = 1) -> Finding:
        """A suspicion about an output counts that output's bytes, and ignores `elements`."""
        return self._reader.finding(self._record, elements=self._record.get("bytes", elements))


@dataclass(frozen=True)
class LaunchResult:
    findings: tuple[Finding, ...]
    suspicions: tuple[Suspicion, ...]
    work: Sequence[RuntimeRecord]
    """The counts of each core."""
    log: str


def read_result(
    report: bytes, done: child.Finished, reader: RecordReader, *, timeout: float, budget: int
) -> LaunchResult:
    """Raises `CaseStopped` or `MachineError` unless the launch finished."""
    records = _by_kind(report)
    end = next(iter(records.get("end", ())), {})
    counts = end.get("elements", ())
    findings = tuple(
        reader.finding(record, elements=counts[index] if index < len(counts) else 1)
        for index, record in enumerate(records.get("finding", ()))
    )
    if end.get("ending") == LaunchEnding.FINISHED:
        suspicions = tuple(Suspicion(record, reader) for record in records.get("suspicion", ()))
        return LaunchResult(findings, suspicions, records.get("work", ()), done.output)
    if not end:
        _check_launcher(done, timeout, entered="entered" in records)
    elif end["ending"] != LaunchEnding.FAULT or not done.timed_out:
        raise _stopped(LaunchEnding(end["ending"]), reader.reason(end), findings, done.output, timeout, budget)
    if done.timed_out:
        kind, reason = Kind.HANG, f"the kernel did not end within {timeout:g} s"
    else:
        kind, reason = Kind.CRASH, f"the kernel {child.describe_exit(done.returncode)}"
    placed = findings if end else (*findings, Finding(kind, Severity.ERROR, reason))
    raise OperatorFault(reason, placed, done.output)


def _check_launcher(done: child.Finished, timeout: float, *, entered: bool) -> None:
    """Raises for a launch that left no ending, if no code of the operator can be the cause."""
    if done.timed_out and not entered:
        raise OverBudget(f"the model did not reach the kernel within {timeout:g} s. Raise --timeout")
    if done.returncode == -signal.SIGKILL and not done.timed_out:
        raise MachineError("the system killed the model, as it does when memory runs out. Lower --jobs or --memory.")
    if not entered:
        raise MachineError(
            f"the model {child.describe_exit(done.returncode)} before it reached the kernel. "
            f"Run `npu-kernel-ci doctor`.\n{done.output}".rstrip()
        )


def _stopped(
    ending: LaunchEnding, reason: str, findings: Sequence[Finding], log: str, timeout: float, budget: int
) -> Exception:
    errors = [finding for finding in findings if finding.severity is Severity.ERROR]
    match ending:
        case LaunchEnding.MACHINE:
            return shortage(f"the model cannot get {reason}")
        case LaunchEnding.NOT_MODELLED | LaunchEnding.OVER_BUDGET | LaunchEnding.OUT_OF_TIME if errors:
            return OperatorFault(f"{errors[0].kind}: {errors[0].message}", findings, log)
        case LaunchEnding.NOT_MODELLED:
            return NotModelled(reason, log)
        case LaunchEnding.OVER_BUDGET:
            return OverBudget(f"the model cannot get {reason} within this case's budget of {budget >> 20} MiB", log=log)
        case LaunchEnding.OUT_OF_TIME:
            return TooSlow(f"the model ran only {reason} within {timeout:g} s. Raise --timeout", log=log)
        case LaunchEnding.REFUSED:
            return Refused(reason, findings, log)
    return OperatorFault(f"{findings[-1].kind}: {findings[-1].message}", findings, log)


def _by_kind(report: bytes) -> dict[str, list[RuntimeRecord]]:
    records: dict[str, list[RuntimeRecord]] = {}
    try:
        for line in report.decode(errors="replace").splitlines():
            record = json.loads(line)
            records.setdefault(record["record"], []).append(record)
    except ValueError:
        records.pop("end", None)  # The kernel has damaged the runtime, so this is a crash.
    return records
