"""A worker process: the only place where an operator is built, and where its test's Python runs."""

import faulthandler
import math
import pickle
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib import import_module
from pathlib import Path

from ci_runner.backends.protocol import Program, WorkerContext
from ci_runner.backends.registry import open_backend
from ci_runner.cases.base_case import carried_over
from ci_runner.cases.case_list import plan_cases, row_names
from ci_runner.cases.context import CaseContext
from ci_runner.cases.goldens.plugins import find_plugin
from ci_runner.cases.rows.binding import undeclared_dtype, variant_of
from ci_runner.domain.case import Case
from ci_runner.domain.errors import FatalError, MachineError
from ci_runner.domain.libraries import Libraries
from ci_runner.domain.operator import Operator
from ci_runner.domain.signature import Signature
from ci_runner.domain.socs import Soc
from ci_runner.domain.status import Ending
from ci_runner.pipeline.messages import Message, PlannedCases, StageStatus, Task, as_json, build_schemas
from ci_runner.pipeline.protocol import (
    TEST_STAGES,
    Aborted,
    Announced,
    Ended,
    Entry,
    Plan,
    Planned,
    RawResult,
    Stage,
    Unplanned,
)
from ci_runner.pipeline.worker.case_choice import choose
from ci_runner.pipeline.worker.case_run import Procedure, resizing_note, run_case, with_corrected_shapes
from ci_runner.pipeline.worker.exchange import Exchange
from ci_runner.pipeline.worker.recorder import CaseRecorder
from ci_runner.pipeline.worker.suites import ending_alike, has_kernel_cases, run_item, suites_of, with_suites
from ci_runner.process import model_server
from ci_runner.process.confinement import ImportWatch, release_memory, uncollected, unmetered
from ci_runner.process.pool import StatusFile
from ci_runner.repo.repository import Repository
from ci_runner.settings import CLEARS, GIB

_PROGRAMS_KEPT = 2
_LARGE_LIBRARIES = ("torch", "tensorflow")
_IMPORT_SECONDS = 600
_LATE_IMPORTS = ("numpy.random", "ci_runner.backends.cpu.program")
_RETAINED_SHARE = 0.25
"""The share of the memory budget that all workers may keep from one case to the next."""
_TEST_MEMORY_BYTES = 2 * GIB
_TEST_MEMORY_FACTOR = 8
"""A golden may allocate `_TEST_MEMORY_BYTES`, and this many times what its case is estimated to need."""


class _Channel:
    def __init__(self, descriptor: int, status_file: StatusFile) -> None:
        self._socket = socket.socket(fileno=descriptor)
        self._status_file = status_file
        self._stage: tuple[RawResult, float] = RawResult(ending=Ending.OUR_FAULT, stage=Stage.BUILD), math.inf
        self.longest = 0.0
        """The longest single run of the operator's code in the current task."""

    def tasks(self) -> Iterator[Task]:
        stream = self._socket.makefile("rb")
        while stream.peek(1):
            yield pickle.load(stream)

    def send(self, message: Message) -> None:
        self._socket.sendall(as_json(message).encode() + b"\n")

    def enter(self, raw: RawResult, seconds: float) -> None:
        self._stage, now = (raw, seconds), time.monotonic()
        self._status_file.write(StageStatus(raw, now + seconds, now if raw.stage in TEST_STAGES else math.inf).line())

    @contextmanager
    def running(self) -> Iterator[None]:
        """Surrounds each run of the operator's code, so that a run which ends early knows what was hanging."""
        raw, seconds = self._stage
        began = time.monotonic()
        self._status_file.write(StageStatus(raw, since=began).line())
        try:
            yield
        finally:
            self.longest = max(self.longest, time.monotonic() - began)
            self.enter(raw, seconds)

    @contextmanager
    def uncharged(self) -> Iterator[None]:
        """No case is charged for the import of a large library: its stage's time begins anew."""
        raw, seconds = self._stage
        self._status_file.write(StageStatus(raw, time.monotonic() + _IMPORT_SECONDS).line())
        try:
            with unmetered(), uncollected():
                yield
        finally:
            self.enter(raw, seconds)


class _TaskRunner:
    def __init__(self, plan: Plan, channel: _Channel) -> None:
        self._plan = plan
        self._channel = channel
        self._repository = Repository(plan.root, plan.settings.soc_table, kernels=plan.settings.kernels)
        self._backend = open_backend(plan.backend, self._repository, plan.settings)
        self._built = lru_cache(_PROGRAMS_KEPT)(self._build)
        self._find_plugin = lru_cache(_PROGRAMS_KEPT)(find_plugin)
        self._prepared: set[Soc] = set()
        operators = [target.operator for target in plan.targets if has_kernel_cases(plan.settings, target.operator)]
        libraries = [folder for target in plan.targets for folder in target.libraries.folders]
        self._backend.begin(WorkerContext(operators, Path(tempfile.gettempdir()), self._announce, libraries))

    def serves(self, plan: Plan) -> bool:
        """Whether this runner can be reused for `plan`: it may differ only in the cases that it asks for."""

        def essentials(plan: Plan) -> tuple[object, ...]:
            return [target.operator for target in plan.targets], plan.model_copy(update={"targets": ()})

        return essentials(plan) == essentials(self._plan)

    def do(self, task: Task) -> Message:
        memory = _TEST_MEMORY_BYTES + _TEST_MEMORY_FACTOR * (task.entry.memory if task.entry else 0)
        # The user of this run cannot fix what is wrong with the base's files.
        fatal = FatalError if task.target.rerun is None else MachineError
        recorder = CaseRecorder(self._enter, memory, fatal)
        if task.entry is not None:
            self._channel.longest = 0.0
            with recorder.catching_errors():
                self._run(recorder, task, task.entry)
            recorder.update(running=self._channel.longest)
            if task.entry.memory > _RETAINED_SHARE * self._plan.settings.memory * GIB / self._plan.settings.jobs:
                release_memory()
            if notes := self._backend.notes():
                recorder.update(notes=tuple(notes))
            return Ended(target=task.index, case=task.entry.name, raw=recorder.raw)
        if task.target.replay:
            return PlannedCases(planned=Planned(target=task.index, entries=task.target.replay), ended=())
        if suites_of(self._plan.settings, task.target.operator):
            return with_suites(self._plan, task, self._plan_cases_before_suites(recorder, task))
        with recorder.catching_errors():
            return self._plan_cases(recorder, task)
        return Unplanned(target=task.index, raw=recorder.raw)

    def _enter(self, raw: RawResult) -> None:
        self._channel.enter(raw, self._plan.settings.timeout if raw.stage in TEST_STAGES else math.inf)

    def _announce(self, text: str) -> None:
        self._channel.send(Announced(text=text))

    def _plan_cases_before_suites(self, recorder: CaseRecorder, task: Task) -> PlannedCases:
        operator = self._repository.find(task.target.operator)
        if not (operator.op_type or operator.bare) or not has_kernel_cases(self._plan.settings, operator.path):
            return ending_alike(self._plan, task, (), None)
        with recorder.catching_errors():
            return self._plan_cases(recorder, task)
        socs = self._repository.socs
        rows = row_names(self._plan.root, operator, socs.require(task.target.soc), socs)
        return ending_alike(self._plan, task, rows, recorder.raw)

    def _plan_cases(self, recorder: CaseRecorder, task: Task) -> PlannedCases:
        operator, soc, program = self._load(recorder, task)
        with recorder.stage(Stage.PLAN):
            socs = self._repository.socs
            rows = plan_cases(self._plan.root, operator, soc, socs, program.signature, program.infer, program.probe)
            return choose(self._plan, task, rows, program.declared_builds() if task.target.compiles_all else ())

    def _run(self, recorder: CaseRecorder, task: Task, entry: Entry) -> None:
        settings = self._plan.settings
        if entry.suite is not None:
            run_item(recorder, self._backend, settings, *entry.suite)
            return
        operator, soc, program = self._load(recorder, task)
        if entry.build is not None:
            program.compile(entry.build)
            recorder.update(ending=Ending.BUILT)
            return
        assert entry.case is not None
        case: Case = pickle.loads(entry.case)
        exchange = Exchange(self._plan.exchange, task.target, entry) if self._plan.exchange else None
        earlier = exchange.earlier() if exchange else None
        if entry.carried and earlier:
            case = carried_over(case, earlier.signature, program.signature)
        recorder.update(undeclared=_undeclared(case, program.signature))
        context = CaseContext(
            self._plan.root,
            operator,
            soc,
            program.signature,
            case,
            seed=settings.seed,
            standard=settings.standard,
            known_as=task.target.rerun.known_as if task.target.rerun else None,
            earlier=earlier.comparison_rules if earlier else None,
            find_plugin=self._find_plugin,
        )
        clears = "".join(f" {getattr(settings, name)}" for name in CLEARS)
        procedure = Procedure(
            settings.repeat, self._plan.digests, clears, exchange, earlier, entry.carried, entry.without_golden
        )
        fresh = recorder.raw
        with recorder.catching_errors():
            run_case(recorder, program, context, procedure)
        if corrected := with_corrected_shapes(recorder, program, context):
            recorder.raw = fresh.having(findings=(resizing_note(corrected.case),), seconds=recorder.raw.seconds)
            run_case(recorder, program, corrected, procedure)

    def _load(self, recorder: CaseRecorder, task: Task) -> tuple[Operator, Soc, Program]:
        with recorder.stage(Stage.BUILD):
            return self._built(task.target.operator, task.target.soc, task.target.libraries)

    def _build(self, path: str, soc_name: str, libraries: Libraries) -> tuple[Operator, Soc, Program]:
        operator, soc = self._repository.find(path), self._repository.socs.require(soc_name)
        if soc not in self._prepared:
            self._backend.prepare([soc], self._announce)
            self._prepared.add(soc)
        return operator, soc, self._backend.load(operator, soc, libraries)


def _undeclared(case: Case, signature: Signature) -> str | None:
    if not signature.variants or variant_of(case.inputs, case.outputs, signature) is not None:
        return None
    cause = undeclared_dtype(case, signature) or "the operator declares no variant with these dtypes and formats"
    return f"{case.file}, row {case.row}: {cause}" if case.file else cause


def warm_up() -> None:
    """Does once, in the fork server, what each worker would otherwise do for itself."""
    for module in _LATE_IMPORTS:
        import_module(module)
    build_schemas()


def serve(descriptor: int, status_file: int) -> None:
    channel = _Channel(descriptor, StatusFile(status_file))
    faulthandler.enable()
    model_server.watch = channel.running
    sys.meta_path.insert(0, ImportWatch(_LARGE_LIBRARIES, channel.uncharged))
    task_runner = None
    for task in channel.tasks():
        try:
            if task.plan is not None and not (task_runner and task_runner.serves(task.plan)):
                task_runner = _TaskRunner(task.plan, channel)
            assert task_runner is not None
            channel.send(task_runner.do(task))
        except FatalError as error:
            channel.send(Aborted.model_validate({"exit_code": error.exit_code, "message": str(error)}))
    model_server.stop_idle()
