"""One case, from its inputs to its comparisons. Runs in a worker."""

import errno
import hashlib
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

import numpy as np

from ci_runner.backends.protocol import Execution, Program
from ci_runner.cases.planning import as_inferred
from ci_runner.cases.trial import Trial
from ci_runner.domain.case import ArraySlot, Case, Origin, flatten
from ci_runner.domain.errors import CaseStopped, FatalError, MachineError, Refused
from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.domain.status import SkipKind, Status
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
        self.attempt = Attempt(status=Status.ERROR, stage=Stage.BUILD)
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

    def fail(self, reason: str) -> None:
        if self.attempt.status is not Status.FAILED:
            self.update(status=Status.FAILED, reason=reason)

    @contextmanager
    def contained(self, origin: Origin = Origin.OWN) -> Iterator[None]:
        """Turns whatever is raised into the attempt's end, unless it is the end of the whole run."""
        try:
            yield
        except self._fatal:
            raise
        except CaseStopped as stop:
            self.update(findings=self.attempt.findings + stop.findings, log=self.attempt.log + stop.log)
            if isinstance(stop, Refused) and origin is not Origin.OWN:
                reason = f"the operator refuses this {origin} case: {stop.reason}"
                self.update(findings=())
                self.attempt = self.attempt.stopped(Status.SKIPPED, reason, SkipKind.REFUSED)
            else:
                self.attempt = self.attempt.stopped(stop.status, stop.reason, stop.skip)
        except BaseException as error:
            check_error(error, f"the {self.attempt.stage} stage")
            if isinstance(error, OSError) and error.errno in _SHORTAGES:
                raise MachineError(
                    f"this machine is short of something: {error}. Free some space, or raise its limits."
                ) from error
            culprit = TEST_STAGES.get(self.attempt.stage, f"npu-kernel-ci's {self.attempt.stage} stage")
            self.update(log=self.attempt.log + traceback.format_exc())
            self.attempt = self.attempt.stopped(Status.ERROR, f"{culprit} raised {error!r}")


def run_case(course: Course, program: Program, case: Case, trial: Trial, *, repeat: int, digests: bool) -> None:
    with course.timed_stage(Stage.INPUTS):
        inputs = trial.inputs()
    if digests:
        course.update(inputs_digest=_digest(inputs))
    golden, seen = None, set()
    for launch in range(1, repeat + 1):
        which = f" (in launch {launch} of {repeat})" if launch > 1 else ""
        with course.stage(Stage.LAUNCH):
            execution = program.launch(case, inputs)
        _record(course, execution, which)
        if repeat > 1:
            seen.add(_digest(execution.outputs))
        if len(seen) > 1 and _UNSTEADY not in course.attempt.findings:
            course.update(findings=(*course.attempt.findings, _UNSTEADY))
        if launch == 1:
            with course.timed_stage(Stage.GOLDEN):
                golden = trial.golden(inputs)
        if golden is not None:
            course.update(golden=golden.source)
            with course.timed_stage(Stage.COMPARE):
                course.update(comparisons=trial.compare(execution.outputs, golden))
            if wrong := next((each for each in course.attempt.comparisons if not each.passed), None):
                if course.attempt.status is not Status.FAILED:
                    course.update(doubt=trial.excuse(execution.outputs, golden, course.attempt.comparisons))
                course.fail(f"output {wrong.output}: {wrong.message}{which}")
                with tempfile.TemporaryDirectory() as scratch:
                    files = trial.save_failure(Path(scratch), execution.outputs, golden, course.attempt.comparisons)
                    course.update(arrays={file.stem: file.read_bytes() for file in files})
        if course.attempt.status is Status.FAILED:
            return
    if program.measures:
        with course.stage(Stage.LAUNCH):
            measurement = program.measure(case, inputs)
        course.update(profile={**course.attempt.profile, **measurement.profile}, tables=dict(measurement.tables))
    if golden is not None and golden.complete:
        course.update(status=Status.PASSED)
        return
    reason = trial.why_uncompared if golden is None else "its golden leaves out an output"
    course.update(status=Status.UNCOMPARED, reason=reason)
    if digests:
        course.update(outputs_digest=_digest(execution.outputs))


def outvoted(course: Course, program: Program, case: Case, trial: Callable[[Case], Trial]) -> Case | None:
    """The case with other output sizes, if shape inference and the golden agree on them against its row.

    TTK sizes the outputs by the golden, so such rows hold there.
    """
    if case.origin is not Origin.OWN or (resized := as_inferred(case, program.infer)) == case:
        return None
    broken = course.attempt
    with course.contained(), course.stage(Stage.GOLDEN):
        if trial(resized).golden_has_its_sizes():
            return resized
    course.attempt = broken
    return None


def resizing_note(case: Case) -> Finding:
    shapes = ", ".join(str(tensor.shape) for tensor in flatten(case.outputs))
    message = f"shape inference and the golden agree on the output shapes {shapes}, so those replace the row's"
    return Finding(Kind.ROW_SHAPE, Severity.NOTE, message, case.file, case.row)


def _record(course: Course, execution: Execution, which: str) -> None:
    findings = tuple(dict.fromkeys((*course.attempt.findings, *execution.findings)))
    profile, provenance = dict(execution.profile), dict(execution.provenance)
    course.update(findings=findings, profile=profile, provenance=provenance, log=execution.log)
    course.charge(execution.seconds)
    if error := next((finding for finding in findings if finding.severity is Severity.ERROR), None):
        first_line = error.message.partition("\n")[0]
        course.fail(f"{error.kind}: {first_line}{which}")


def _digest(slots: Sequence[ArraySlot]) -> str:
    hasher = hashlib.sha256()
    for array in flatten(slots):
        hasher.update(f"{array.dtype}{array.shape}".encode())
        hasher.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return hasher.hexdigest()[:32]
