"""Turns the model's suspicions into findings, where another launch proves them.

Valid kernels compute on padding and poll each other's memory, and the shadow state cannot always tell that from a
fault. So it only suspects. A suspicion is reported if an output changes under another poison, or with the cores or the
SIMT threads in another order.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ci_runner.backends.cpu.device.request import ALL_ONES, BuiltKernel, Poison
from ci_runner.backends.cpu.device.result import Suspicion
from ci_runner.backends.cpu.device.tables import Order
from ci_runner.backends.cpu.kernel.launch import CaseLaunch, CaseOutcome
from ci_runner.cases.goldens.criteria import asks_for_hf32
from ci_runner.domain.case import Array, Case, flatten
from ci_runner.domain.errors import CaseStopped, OperatorFault, ToolFault
from ci_runner.domain.findings import Finding, Kind, Severity

_POISONS = tuple(map(Poison.everywhere, (0, 0x5A5A5A5A5A5A5A5A, ALL_ONES)))
"""Zero, a large positive number and NaN or -1: no maximum, minimum or comparison absorbs all three."""
_RACES = {
    Kind.CORE_RACE: (Order.CORES_REVERSED, Order.CORES_IN_STEP),
    Kind.THREAD_RACE: (Order.THREADS_REVERSED, Order.THREADS_IN_STEP),
}
"""Plain additions to one element give the same sum in either order, and lose terms only when they run in step."""
_PROVABLE = {Kind.HF32, Kind.UNWRITTEN_OUTPUT, Kind.STALE_READ, *_RACES}
_MOST_FINDINGS = 3


def confirm_suspicions(
    launch: CaseLaunch, kernel: BuiltKernel, poison: Poison, outcome: CaseOutcome
) -> tuple[Finding, ...]:
    """Gives the launch's findings, and those suspicions that another launch proves."""
    findings = [_graded(finding, launch.case) for finding in outcome.result.findings]
    if unknown := {suspicion.kind for suspicion in outcome.result.suspicions} - _PROVABLE:
        raise ToolFault(f"the model suspects {', '.join(sorted(unknown))}, and has no rule to prove that")

    def suspected(kind: Kind) -> list[Suspicion]:
        return [suspicion for suspicion in outcome.result.suspicions if suspicion.kind is kind]

    def changed_elements(tries: Iterable[tuple[Poison, Order]]) -> int:
        """How many output elements change, in the first of these launches that changes any."""
        for other, order in tries:
            try:
                if changed := _differences(outcome, launch.run(kernel, other, order)):
                    return changed
            except OperatorFault:
                return 1
            except CaseStopped:
                # A skip must not hide what is known already.
                if not any(finding.severity is Severity.ERROR for finding in findings):
                    raise
        return 0

    if not asks_for_hf32(launch.case):
        findings += (replace(suspicion.finding(), severity=Severity.NOTE) for suspicion in suspected(Kind.HF32))
    unwritten = [it for it in suspected(Kind.UNWRITTEN_OUTPUT) if it.output not in launch.layout.shapes_depend_on_data]
    stale = suspected(Kind.STALE_READ)
    other_poisons = [(other, Order.USUAL) for other in _POISONS if other != poison]
    if (stale or unwritten) and (changed := changed_elements(other_poisons)):
        findings += (_unwritten(suspicion, launch.case) for suspicion in unwritten)
        reads = [suspicion for suspicion in stale if suspicion.output is not None]
        if not reads and not unwritten:
            reads = stale
        findings += (suspicion.finding(changed) for suspicion in reads[:_MOST_FINDINGS])
    for kind, orders in _RACES.items():
        races = suspected(kind)
        if races and (changed := changed_elements((poison, order) for order in orders)):
            findings += (suspicion.finding(changed) for suspicion in races[:_MOST_FINDINGS])
    return tuple(findings)


def _graded(finding: Finding, case: Case) -> Finding:
    """By convention an operator that updates one input in place, such as an optimiser, may update its other state."""
    return (
        replace(finding, severity=Severity.WARNING)
        if finding.kind is Kind.INPUT_OVERWRITTEN and case.inplace
        else finding
    )


def _differences(first: CaseOutcome, second: CaseOutcome) -> int:
    def count(a: Array, b: Array) -> int:
        if a.shape != b.shape:
            return max(a.size, b.size)
        a, b = (array.reshape(-1).view(np.uint8).reshape(array.size, array.itemsize) for array in (a, b))
        return 0 if np.array_equal(a, b) else int(np.count_nonzero((a != b).any(axis=1)))

    return sum(count(a, b) for a, b in zip(flatten(first.outputs), flatten(second.outputs), strict=True))


def _unwritten(suspicion: Suspicion, case: Case) -> Finding:
    # Of several outputs, some serve only certain modes. A golden that expects one still fails it.
    may_be_unused = not suspicion.output_is_touched and len(case.outputs) > 1
    return replace(suspicion.finding(), severity=Severity.WARNING) if may_be_unused else suspicion.finding()
