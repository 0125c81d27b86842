"""Building an operator, against its translation units one by one with no precompiled header, runtime or cache."""

import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from benchmarks.figures import Figure
from benchmarks.workspace import ROWS, Workspace
from ci_runner.backends.cpu.kernel.build import launcher
from ci_runner.backends.cpu.program import CpuProgram
from ci_runner.cases.budget import spread
from ci_runner.cases.case_list import plan_cases
from ci_runner.cases.context import CaseContext
from ci_runner.cases.inputs import make_inputs
from ci_runner.domain.case import Case
from ci_runner.domain.errors import CaseStopped
from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import Soc
from ci_runner.ophost import prepare_host
from ci_runner.toolchain.builder import Builder

_OPERATORS = 2
_RUNTIME_SECONDS = 15
"""The whole runtime takes minutes this way, so the baseline counts only this much of it."""


class _TimeIsUp(Exception):
    pass


class _Plain(Builder):
    def _with_prelude(self, command: Sequence[str], header: Path) -> list[str]:
        return [*command, "-include", str(header)]


def figures(workspace: Workspace) -> Iterator[Figure]:
    times = [_build_seconds(workspace, *target) for target in workspace.targets[:_OPERATORS]]
    ours, plain = map(statistics.median, zip(*times, strict=True))
    whole = plain + _runtime_seconds(workspace)
    yield Figure("build: an operator", "s", ours, whole, "plain, a lower bound", speed_up=4)
    yield Figure("build: an operator", "s", ours, plain, "plain, its own files alone")


def _build_seconds(workspace: Workspace, operator: Operator, soc: Soc) -> tuple[float, float]:
    """What an empty cache adds to running the operator's cases: as a run builds, and plainly."""
    repository = workspace.repository

    def seconds(builder: type[Builder], **changes: object) -> float:
        began, settings = time.perf_counter(), workspace.settings.model_copy(update=changes)
        with suppress(CaseStopped):
            program = CpuProgram(builder(repository, settings), operator, soc, settings)
            signature = program.signature
            rows = plan_cases(repository.root, operator, soc, repository.socs, signature, program.infer, program.probe)
            for case in spread([row for row in rows if isinstance(row, Case)], ROWS):
                with suppress(CaseStopped):
                    program.launch(case, make_inputs(CaseContext(repository.root, operator, soc, signature, case)))
        return time.perf_counter() - began

    filled = workspace.folder()
    seconds(Builder, cache_dir=filled)
    cached = seconds(Builder, cache_dir=filled)
    ours, plain = seconds(Builder, cache_dir=workspace.folder()), seconds(_Plain, cache_dir=workspace.folder(), jobs=1)
    return ours - cached, plain - cached


def _runtime_seconds(workspace: Workspace) -> float:
    def stop_in_time() -> None:
        if time.perf_counter() - began > (0.1 if workspace.tiny else _RUNTIME_SECONDS):
            raise _TimeIsUp

    builder = _Plain(
        workspace.repository, workspace.settings.model_copy(update={"toolchain_dir": workspace.folder(), "jobs": 1})
    )
    builder.on_setup, began = stop_in_time, time.perf_counter()
    with suppress(_TimeIsUp):
        prepare_host(builder)
        launcher(builder)
    return time.perf_counter() - began
