"""One case, from its inputs to its comparisons. Runs in a worker."""

import errno
import hashlib
import tempfile
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ci_runner.backends.protocol import Execution, Program
from ci_runner.cases.calling import nested
from ci_runner.cases.planning import as_inferred
from ci_runner.cases.trial import Golden, Trial
from ci_runner.domain.case import Array, ArraySlot, Case, Origin, flatten
from ci_runner.domain.errors import CaseFault, CaseStopped, FatalError, MachineError
from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.domain.status import Ending
from ci_runner.pipeline.exchange import Earlier, Exchange
from ci_runner.pipeline.inference import InferenceCheck
from ci_runner.pipeline.plan import TEST_STAGES, Attempt, Stage
from ci_runner.process.confinement import growth_limit
from ci_runner.process.shortage import check_error

_SHORTAGES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EMFILE, errno.ENFILE, errno.ENOMEM)
# A sum by atomic adds differs from launch to launch, and is no fault.
_UNSTEADY = Finding(Kind.NONDETERMINISTIC, Severity.NOTE, "the outputs differ between launches on the same inputs")


class Course:
    """An attempt in the making. Each stage is announced first, since the process may not survive it."""

    def __init__(self, announce: Callable[[Attempt], None], test_memory: int, fatal: type[FatalError]) -> None:
        self._fatal = fatal
        self.attempt = Attempt(ending=Ending.OUR_FAULT, stage=Stage.BUILD)
        self._announce = announce
        self._test_memory = test_memory

    @contextmanager
    def stage(self, stage: Stage) -> Iterator[None]:
        self.update(stage=stage)
        self._announce(self.attempt)
        with growth_limit(self._test_memory) if stage in TEST_STAGES else nullcontext():
            yield

    @contextmanager
    def timed_stage(self, stage: Stage) -> Iterator[None]:
        with self.stage(stage):
            began = time.perf_counter()
            try:
                yield
            finally:
                self.charge({stage.value: time.perf_counter() - began})

    def update(self, **changes: object) -> None:
        self.attempt = self.attempt.having(**changes)

    def charge(self, seconds: Mapping[str, float]) -> None:
        spent = self.attempt.seconds
        self.update(seconds=spent | {name: round(spent.get(name, 0) + more, 6) for name, more in seconds.items()})

    @contextmanager
    def contained(self) -> Iterator[None]:
        """Turns whatever is raised into the attempt's end, unless it is the end of the whole run."""
        try:
            yield
        except self._fatal:
            raise
        except CaseStopped as stop:
            self.update(findings=self.attempt.findings + stop.findings)
            self._stop(stop.ending, stop.reason, stop.log)
        except BaseException as error:
            check_error(error, f"the {self.attempt.stage} stage")
            if isinstance(error, OSError) and error.errno in _SHORTAGES:
                raise MachineError(
                    f"this machine is short of something: {error}. Free some space, or raise its limits."
                ) from error
            # Whatever else a plugin raises has become a `CaseStopped` by now.
            stage = self.attempt.stage
            if stage in TEST_STAGES and (isinstance(error, MemoryError) or not isinstance(error, Exception)):
                self._stop(Ending.BAD_TEST, f"{TEST_STAGES[stage]} raised {error!r}", traceback.format_exc())
            else:
                self._stop(Ending.OUR_FAULT, f"npu-kernel-ci's {stage} stage raised {error!r}", traceback.format_exc())

    def _stop(self, ending: Ending, reason: str, log: str) -> None:
        self.update(ending=ending, reason=reason, log=self.attempt.log + log)


@dataclass(frozen=True)
class Procedure:
    """How a plan has its cases run."""

    repeat: int = 1
    digests: bool = False
    clears: str = ""
    """What the settings put into memory before a launch."""
    exchange: Exchange | None = None
    earlier: Earlier | None = None
    """For a replay."""
    carried: bool = False
    without_golden: bool = False


def run_case(course: Course, program: Program, case: Case, trial: Trial, procedure: Procedure) -> None:
    """The kernel runs before the golden, so a golden that cannot run leaves the launch and its checks."""
    inputs, unprepared = _inputs(course, case, trial, procedure)
    check = None
    if program.inference and program.signature.outputs:
        with course.stage(Stage.INFERENCE):
            check = InferenceCheck(program.inference, program.signature, case, inputs, trial.output_names)
        course.update(inferred=check.given, inference=check.findings(None))
    golden, seen = None, set()
    for launch in range(1, procedure.repeat + 1):
        with course.stage(Stage.LAUNCH):
            execution = program.launch(case, inputs)
        _record(course, execution)
        if procedure.repeat > 1:
            seen.add(_digest(flatten(execution.outputs)))
        if len(seen) > 1 and _UNSTEADY not in course.attempt.findings:
            course.update(findings=(*course.attempt.findings, _UNSTEADY))
        if launch == 1:
            offer = _keep_outputs(course, program, trial, inputs, execution.outputs, procedure)
            if unprepared:
                raise unprepared
            if procedure.without_golden:
                break
            with course.timed_stage(Stage.GOLDEN):
                golden = trial.golden(inputs)
            if check and golden:
                course.update(inference=check.findings(golden.outputs))
        if golden is not None:
            _compare(course, trial, execution.outputs, golden)
        if course.attempt.errors or course.attempt.wrong:
            break
    else:
        if program.measures:
            with course.stage(Stage.LAUNCH):
                measurement = program.measure(case, inputs)
            course.update(profile={**course.attempt.profile, **measurement.profile}, tables=dict(measurement.tables))
    if golden is None or not golden.complete:
        reason = trial.why_uncompared if golden is None else "its golden leaves out an output"
        course.update(ending=Ending.UNCOMPARED, reason=reason)
        return
    course.update(ending=Ending.COMPARED)
    offer(True)


def _inputs(
    course: Course, case: Case, trial: Trial, procedure: Procedure
) -> tuple[tuple[ArraySlot, ...], CaseFault | None]:
    """Where the input plugin cannot run, the inputs as drawn still show whether a change alters the kernel's work."""
    unprepared, earlier = None, procedure.earlier if procedure.carried else None
    with course.timed_stage(Stage.INPUTS):
        try:
            if earlier and earlier.inputs is not None:
                inputs = nested(earlier.inputs, case.inputs)
            else:
                inputs = trial.inputs(prepared=not (earlier and earlier.drawn))
        except CaseFault as fault:
            if not procedure.digests:
                raise
            inputs, unprepared = trial.inputs(prepared=False), fault
            course.update(unprepared=fault.reason)
    if procedure.digests:
        course.update(inputs_digest=_digest(flatten(inputs)) + procedure.clears)
    return inputs, unprepared


def _keep_outputs(
    course: Course,
    program: Program,
    trial: Trial,
    inputs: Sequence[ArraySlot],
    outputs: Sequence[ArraySlot],
    procedure: Procedure,
) -> Callable[[bool], None]:
    """Before the golden, which may end the process. Gives a function for when the golden has judged all outputs."""

    def offer(compared: bool) -> None:
        if procedure.exchange and not procedure.earlier:
            arrays = tuple(flatten(inputs)), tuple(flatten(outputs))
            earlier = Earlier(program.signature, trial.yardstick, trial.inputs_are_drawn, *arrays)
            procedure.exchange.offer(earlier, course.attempt.inputs_digest, course.attempt.outputs, compared=compared)

    if procedure.digests:
        digests = {name: _digest([array]) for name, array in zip(trial.output_names, flatten(outputs), strict=True)}
        course.update(outputs=digests)
        with course.timed_stage(Stage.COMPARE):
            course.update(yardstick=trial.yardstick.summary)
            if procedure.earlier and procedure.earlier.outputs is not None:
                course.update(against_base=trial.compare_with(outputs, procedure.earlier.outputs))
        offer(False)
    return offer


def _compare(course: Course, trial: Trial, outputs: Sequence[ArraySlot], golden: Golden) -> None:
    course.update(golden=golden.source)
    with course.timed_stage(Stage.COMPARE):
        comparisons = trial.compare(outputs, golden)
    course.update(comparisons=comparisons)
    if course.attempt.wrong:
        course.update(doubt=trial.excuse(outputs, golden, comparisons))
        with tempfile.TemporaryDirectory() as scratch:
            files = trial.save_failure(Path(scratch), outputs, golden, comparisons)
            course.update(arrays={file.stem: file.read_bytes() for file in files})


def outvoted(course: Course, program: Program, case: Case, trial: Callable[[Case], Trial]) -> Case | None:
    """The case with other output sizes, if shape inference and the golden agree on them against its row.

    TTK sizes the outputs by the golden, so such rows hold there.
    """
    attempt = course.attempt
    if attempt.ending in (Ending.COMPARED, Ending.UNCOMPARED) and not attempt.errors and not attempt.wrong:
        return None
    if case.origin is not Origin.OWN or (resized := as_inferred(case, program.infer)) == case:
        return None
    with course.contained(), course.stage(Stage.GOLDEN):
        if trial(resized).golden_has_its_sizes():
            return resized
    course.attempt = attempt
    return None


def resizing_note(case: Case) -> Finding:
    shapes = ", ".join(str(tensor.shape) for tensor in flatten(case.outputs))
    message = f"shape inference and the golden agree on the output shapes {shapes}, so those replace the row's"
    return Finding(Kind.ROW_SHAPE, Severity.NOTE, message, case.file, case.row)


def _record(course: Course, execution: Execution) -> None:
    course.update(
        findings=tuple(dict.fromkeys((*course.attempt.findings, *execution.findings))),
        profile=dict(execution.profile),
        provenance=dict(execution.provenance),
        log=execution.log,
        launches=course.attempt.launches + 1,
    )
    course.charge(execution.seconds)


def _digest(arrays: Iterable[Array]) -> str:
    hasher = hashlib.sha256()
    for array in arrays:
        hasher.update(f"{array.dtype}{array.shape}".encode())
        hasher.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return hasher.hexdigest()[:32]
