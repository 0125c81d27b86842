"""One case, from its inputs to its comparisons. Runs in a worker."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ci_runner.backends.protocol import Execution, Program
from ci_runner.cases.case_list import as_inferred
from ci_runner.cases.context import CaseContext
from ci_runner.cases.goldens.arguments import nested
from ci_runner.cases.goldens.comparer import OutputComparer, compare_with_base
from ci_runner.cases.goldens.golden import Golden, NoGolden, compute_golden
from ci_runner.cases.inputs import inputs_are_drawn, make_inputs
from ci_runner.domain.case import Array, ArraySlot, Case, Origin, flatten
from ci_runner.domain.errors import CaseFault
from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.domain.status import Ending
from ci_runner.pipeline.protocol import Stage
from ci_runner.pipeline.worker.exchange import BaseRecord, Exchange
from ci_runner.pipeline.worker.inference import InferenceCheck
from ci_runner.pipeline.worker.recorder import CaseRecorder


@dataclass(frozen=True)
class Procedure:
    """How a plan has its cases run."""

    repeat: int = 1
    digests: bool = False
    clears: str = ""
    """What the settings put into memory before a launch."""
    exchange: Exchange | None = None
    earlier: BaseRecord | None = None
    """For a replay."""
    carried: bool = False
    without_golden: bool = False


def run_case(recorder: CaseRecorder, program: Program, context: CaseContext, procedure: Procedure) -> None:
    """The kernel runs before the golden, so a golden that cannot run leaves the launch and its checks."""
    case = context.case
    inputs, unprepared = _inputs(recorder, context, procedure)
    check = None
    if program.inference and program.signature.outputs:
        with recorder.stage(Stage.INFERENCE):
            check = InferenceCheck(program.inference, program.signature, case, inputs, context.output_names)
        recorder.update(inferred=check.given, inference=check.findings(None))
    golden: Golden | NoGolden = NoGolden("it ran only to be compared with the base")
    first: tuple[Array, ...] = ()
    for launch in range(1, procedure.repeat + 1):
        with recorder.stage(Stage.LAUNCH):
            execution = program.launch(case, inputs)
        _record(recorder, execution)
        if launch == 1:
            first = tuple(flatten(execution.outputs))
            offer = _keep_outputs(recorder, program, context, inputs, execution.outputs, procedure)
            if unprepared:
                raise unprepared
            if procedure.without_golden:
                break
            with recorder.timed_stage(Stage.GOLDEN):
                golden = compute_golden(context, inputs)
            if check and isinstance(golden, Golden):
                recorder.update(inference=check.findings(golden.outputs))
        if isinstance(golden, Golden):
            _compare(recorder, context, execution.outputs, golden)
        if launch > 1:
            _compare_with_first(recorder, context, execution.outputs, first)
        if recorder.raw.errors or recorder.raw.wrong:
            break
    else:
        if program.measures:
            with recorder.stage(Stage.LAUNCH):
                measurement = program.measure(case, inputs)
            recorder.update(profile={**recorder.raw.profile, **measurement.profile}, tables=dict(measurement.tables))
    if isinstance(golden, NoGolden) or not golden.complete:
        reason = golden.reason if isinstance(golden, NoGolden) else "its golden leaves out an output"
        recorder.update(ending=Ending.UNCOMPARED, reason=reason)
        return
    recorder.update(ending=Ending.COMPARED)
    offer(True)


def _inputs(
    recorder: CaseRecorder, context: CaseContext, procedure: Procedure
) -> tuple[tuple[ArraySlot, ...], CaseFault | None]:
    """Where the input plugin cannot run, the inputs as drawn still show whether a change alters the kernel's work."""
    unprepared = None
    earlier = procedure.earlier if procedure.carried else None
    with recorder.timed_stage(Stage.INPUTS):
        try:
            if earlier and earlier.inputs is not None:
                inputs = nested(earlier.inputs, context.case.inputs)
            else:
                inputs = make_inputs(context, prepared=not (earlier and earlier.drawn))
        except CaseFault as fault:
            if not procedure.digests:
                raise
            inputs, unprepared = make_inputs(context, prepared=False), fault
            recorder.update(unprepared=fault.reason)
    if procedure.digests:
        recorder.update(inputs_digest=_digest(flatten(inputs)) + procedure.clears)
    return inputs, unprepared


def _keep_outputs(
    recorder: CaseRecorder,
    program: Program,
    context: CaseContext,
    inputs: Sequence[ArraySlot],
    outputs: Sequence[ArraySlot],
    procedure: Procedure,
) -> Callable[[bool], None]:
    """Runs before the golden, which may end the process. Gives a function to call once all outputs are compared."""

    def offer(compared: bool) -> None:
        if procedure.exchange and not procedure.earlier:
            arrays = tuple(flatten(inputs)), tuple(flatten(outputs))
            earlier = BaseRecord(program.signature, context.comparison_rules, inputs_are_drawn(context), *arrays)
            procedure.exchange.offer(earlier, recorder.raw.inputs_digest, recorder.raw.outputs, compared=compared)

    if procedure.digests:
        digests = {name: _digest([array]) for name, array in zip(context.output_names, flatten(outputs), strict=True)}
        recorder.update(outputs=digests)
        with recorder.timed_stage(Stage.COMPARE):
            recorder.update(comparison_rules=context.comparison_rules.summary)
            if procedure.earlier and procedure.earlier.outputs is not None:
                recorder.update(against_base=compare_with_base(context, outputs, procedure.earlier.outputs))
        offer(False)
    return offer


def _compare(recorder: CaseRecorder, context: CaseContext, outputs: Sequence[ArraySlot], golden: Golden) -> None:
    recorder.update(golden=golden.source)
    with recorder.timed_stage(Stage.COMPARE):
        comparer = OutputComparer(context, outputs, golden)
        recorder.update(comparisons=comparer.comparisons)
    if recorder.raw.wrong:
        recorder.update(doubt=comparer.doubt(), arrays=comparer.failed_arrays())


def _compare_with_first(
    recorder: CaseRecorder, context: CaseContext, outputs: Sequence[ArraySlot], first: Sequence[Array]
) -> None:
    if _digest(flatten(outputs)) == _digest(first):
        return
    recorder.update(unsteady=True)
    if uncompared := {*context.output_names} - {it.output for it in recorder.raw.comparisons}:
        with recorder.timed_stage(Stage.COMPARE):
            strays = (
                it for it in compare_with_base(context, outputs, first) if not it.passed and it.output in uncompared
            )
            recorder.update(strays=(*recorder.raw.strays, *strays))


def with_corrected_shapes(recorder: CaseRecorder, program: Program, context: CaseContext) -> CaseContext | None:
    """The case with other output sizes, if shape inference and the golden agree on them against its row.

    TTK sizes the outputs by the golden, so such rows pass there.
    """
    raw, case = recorder.raw, context.case
    if raw.ending in (Ending.COMPARED, Ending.UNCOMPARED) and not raw.errors and not raw.wrong:
        return None
    if case.origin is not Origin.OWN or (resized := as_inferred(case, program.infer)) == case:
        return None
    corrected = replace(context, case=resized)
    with recorder.catching_errors(), recorder.stage(Stage.GOLDEN):
        golden = compute_golden(corrected, make_inputs(corrected))
        if isinstance(golden, Golden) and golden.has_the_sizes_of(corrected.outputs):
            return corrected
    recorder.raw = raw
    return None


def resizing_note(case: Case) -> Finding:
    shapes = ", ".join(str(tensor.shape) for tensor in flatten(case.outputs))
    message = f"shape inference and the golden agree on the output shapes {shapes}, so those replace the row's"
    return Finding(Kind.ROW_SHAPE, Severity.NOTE, message, case.file, case.row)


def _record(recorder: CaseRecorder, execution: Execution) -> None:
    recorder.update(
        findings=tuple(dict.fromkeys((*recorder.raw.findings, *execution.findings))),
        profile=dict(execution.profile),
        provenance=dict(execution.provenance),
        adds_atomically=execution.adds_atomically,
        log=execution.log,
        launches=recorder.raw.launches + 1,
    )
    recorder.charge(execution.seconds)


def _digest(arrays: Iterable[Array]) -> str:
    hasher = hashlib.sha256()
    for array in arrays:
        hasher.update(f"{array.dtype}{array.shape}".encode())
        hasher.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return hasher.hexdigest()[:32]
