"""Turns the model's suspicions into findings, where another launch proves them.

Valid kernels compute on padding and poll each other's memory, and the shadow state cannot always tell that from a
fault. So it only suspects. A suspicion is reported if an output changes under another poison, or with the cores or the
SIMT threads in another order.
"""

from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path

import numpy as np

from ci_runner.backends.cpu.device.records import Record, RecordReader
from ci_runner.backends.cpu.kernel.launch import ALL_ONES, Launch, Order, Outcome, Poison
from ci_runner.cases.criteria import asks_for_hf32
from ci_runner.domain.case import Array, Case, flatten
from ci_runner.domain.errors import CaseStopped, OperatorFault
from ci_runner.domain.findings import Finding, Kind, Severity

_PATTERNS = (0, 0x5A5A5A5A5A5A5A5A, ALL_ONES)
"""Zero, a large positive number and NaN or -1: no maximum, minimum or comparison absorbs all three."""
_RACES: dict[Kind, tuple[Order, ...]] = {
    Kind.CORE_RACE: ("cores-reversed", "cores-in-step"),
    Kind.THREAD_RACE: ("threads-reversed", "threads-in-step"),
}
"""Plain additions to one element give the same sum in either order, and lose terms only when they run in step."""
_MOST_FINDINGS = 3


def confirm_suspicions(
    launch: Launch, modules: Sequence[Path], poison: Poison, outcome: Outcome
) -> tuple[Finding, ...]:
    def suspected(kind: Kind) -> list[Record]:
        return [record for record in outcome.suspicions if record["kind"] == kind]

    def changes(other: Poison, order: Order | None = None) -> int:
        """How many output elements differ in another launch."""
        try:
            return _differences(outcome, launch.run(modules, other, order=order))
        except OperatorFault:
            return 1
        except CaseStopped:
            # A skip must not hide what is known already.
            if any(finding.severity is Severity.ERROR for finding in findings):
                return 0
            raise

    findings = [_graded(finding, launch.case) for finding in outcome.findings]
    reader = RecordReader(modules, launch.layout.parameters)
    if not asks_for_hf32(launch.case):
        findings += (replace(reader.finding(record), severity=Severity.NOTE) for record in suspected(Kind.HF32))
    unwritten = [
        record
        for record in suspected(Kind.UNWRITTEN_OUTPUT)
        if record["tensor"] not in launch.layout.shapes_depend_on_data
    ]
    stale = suspected(Kind.STALE_READ)
    if stale or unwritten:
        others = (Poison(*[pattern] * len(fields(Poison))) for pattern in _PATTERNS)
        changed = next(filter(None, (changes(other) for other in others if other != poison)), 0)
        if changed:
            findings += (_unwritten(record, reader, launch) for record in unwritten)
            reaching = [record for record in stale if "tensor" in record]
            reads = (reaching or ([] if unwritten else stale))[:_MOST_FINDINGS]
            findings += (reader.finding(record, elements=record.get("bytes", changed)) for record in reads)
    for kind, orders in _RACES.items():
        races = suspected(kind)
        if races and (changed := next(filter(None, (changes(poison, order) for order in orders)), 0)):
            findings += (reader.finding(record, elements=changed) for record in races[:_MOST_FINDINGS])
    return tuple(findings)


def _graded(finding: Finding, case: Case) -> Finding:
    """By convention an operator that updates one input in place, such as an optimiser, may update its other state."""
    return (
        replace(finding, severity=Severity.WARNING)
        if finding.kind is Kind.INPUT_OVERWRITTEN and case.inplace
        else finding
    )


def _differences(first: Outcome, second: Outcome) -> int:
    def count(a: Array, b: Array) -> int:
        if a.shape != b.shape:
            return max(a.size, b.size)
        a, b = (array.reshape(-1).view(np.uint8).reshape(array.size, array.itemsize) for array in (a, b))
        return 0 if np.array_equal(a, b) else int(np.count_nonzero((a != b).any(axis=1)))

    return sum(count(a, b) for a, b in zip(flatten(first.outputs), flatten(second.outputs), strict=True))


def _unwritten(record: Record, reader: RecordReader, launch: Launch) -> Finding:
    finding = reader.finding(record, elements=record["bytes"])
    # Of several outputs, some serve only certain modes. A golden that expects one still fails it.
    doubtful = not record["touched"] and len(launch.case.outputs) > 1
    return replace(finding, severity=Severity.WARNING) if doubtful else finding
