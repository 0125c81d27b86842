"""One operator on the model: its host side, and the variants of its kernel that cases reach."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ci_runner.backends.cpu.bare.declared import BareBuilds
from ci_runner.backends.cpu.bare.host import BareHost
from ci_runner.backends.cpu.bare.source import BareSource
from ci_runner.backends.cpu.device.device import ModelDevice
from ci_runner.backends.cpu.device.request import BuiltKernel, Poison
from ci_runner.backends.cpu.kernel.build import KernelBuilds, launcher
from ci_runner.backends.cpu.kernel.clear_helpers import poison_after_helpers
from ci_runner.backends.cpu.kernel.confirmation import confirm_suspicions
from ci_runner.backends.cpu.kernel.declared import DeclaredBuilds
from ci_runner.backends.cpu.kernel.launch import CaseLaunch, check_workspace
from ci_runner.backends.cpu.kernel.plan import LaunchPlan
from ci_runner.backends.cpu.kernel.source import KernelSource
from ci_runner.backends.protocol import Execution, Program
from ci_runner.domain.case import ArraySlot, Case, Shape
from ci_runner.domain.clear_values import OFF
from ci_runner.domain.errors import CaseStopped
from ci_runner.domain.findings import Finding, Kind
from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import Soc
from ci_runner.domain.waivers import waive
from ci_runner.ophost import HostProgram
from ci_runner.repo.vendor_build.sources import operator_sources
from ci_runner.settings import Settings
from ci_runner.toolchain.builder import Builder


class CpuProgram(Program):
    def __init__(self, builder: Builder, operator: Operator, soc: Soc, settings: Settings) -> None:
        self._builder, self._soc, self._settings = builder, soc, settings
        self._sources = operator_sources(builder.repository, operator, soc)
        self._operator = operator
        self._of_definition: tuple[Finding, ...] = ()
        self._host: HostProgram | BareHost
        self._source: KernelSource | BareSource
        self._declared: DeclaredBuilds | BareBuilds
        if operator.bare is None:
            self._host = self.inference = HostProgram(builder, operator, self._sources, soc, settings)
            self._of_definition = self._host.findings
            self._source = KernelSource(builder, operator, self._sources, self._host)
            self._declared = DeclaredBuilds(builder, operator, soc, self._source, self._host, settings.jobs)
        else:
            self._source = BareSource(builder, operator, operator.bare)
            self._host = self._source.host
            self._declared = BareBuilds(builder, operator.bare, soc, self._source)
        self.signature = self._host.signature
        self._kernels = KernelBuilds(builder, self._source, soc)

    def infer(self, case: Case) -> tuple[Shape | None, ...]:
        return self._host.infer(case)

    def probe(self, case: Case) -> object:
        return self._source.plan(case, None).decisions

    def declared_builds(self) -> Sequence[str]:
        return self._declared.labels()

    def compile(self, label: str) -> None:
        self._declared.compile(label)

    def launch(self, case: Case, inputs: Sequence[ArraySlot]) -> Execution:
        seconds: dict[str, float] = {}
        settings = self._settings
        with _timed(seconds, "tiling"):
            plan = self._source.plan(case, inputs)
        check_workspace(plan, settings.memory)
        launch = self._prepared(case, inputs, plan, self._soc)
        launcher(self._builder)  # The first call may build the launcher. That time does not count for the case.
        with _timed(seconds, "build"):
            values = (settings.clear_l0, settings.clear_ub, settings.clear_l1)
            poison = poison_after_helpers(self._builder, self._soc, *(None if it == OFF else it for it in values))
            kernel = self._kernels.kernel(plan)
        with _timed(seconds, "launch"):
            outcome = launch.run(kernel, poison)
            findings = confirm_suspicions(launch, kernel, poison, outcome)
            findings += self._on_smallest_chip(case, inputs, plan, kernel, poison)
        findings = waive(self._operator.path, (*self._of_definition, *findings), settings.waivers)
        return Execution(outcome.outputs, findings, launch.profile(outcome), seconds, plan.log + outcome.result.log)

    def _prepared(self, case: Case, inputs: Sequence[ArraySlot], plan: LaunchPlan, soc: Soc) -> CaseLaunch:
        def new_device(poison: Poison) -> ModelDevice:
            program, timeout = launcher(self._builder), self._settings.timeout
            return ModelDevice(program, soc, timeout=timeout, poison=poison, home=self._operator.folder)

        zeroed = self._settings.clear_atomic
        return CaseLaunch(new_device, self.signature, case, inputs, plan, sources=self._sources, zeroed=zeroed)

    def _on_smallest_chip(
        self, case: Case, inputs: Sequence[ArraySlot], plan: LaunchPlan, kernel: BuiltKernel, poison: Poison
    ) -> tuple[Finding, ...]:
        """Blocks that wait for each other must all run at once. A fixed block count may not fit every chip."""
        smallest = self._soc.on_smallest_chip()
        if _all_at_once(plan, kernel, smallest) or not _all_at_once(plan, kernel, self._soc):
            return ()
        assert smallest.chip is not None
        try:
            plan = self._source.plan(case, inputs, smallest)
            if not _all_at_once(plan, kernel, smallest):
                self._prepared(case, inputs, plan, smallest).run(self._kernels.kernel(plan), poison)
        except CaseStopped as stopped:
            chip = f"on an {smallest.chip.name}, which has {smallest.chip.vector_cores} vector cores"
            stuck = (finding for finding in stopped.findings if finding.kind in (Kind.DEADLOCK, Kind.HANG))
            return tuple(replace(finding, message=f"{chip}, {finding.message}") for finding in stuck)
        return ()


def _all_at_once(plan: LaunchPlan, kernel: BuiltKernel, soc: Soc) -> bool:
    chip, block = soc.chip, kernel.task_type
    assert chip is not None
    vector_cores, cube_cores = plan.blocks * block.vector_cores, plan.blocks * block.cube_cores
    return vector_cores <= chip.vector_cores and cube_cores <= chip.cube_cores


@contextmanager
def _timed(seconds: dict[str, float], stage: str) -> Iterator[None]:
    start = time.perf_counter()
    try:
        yield
    finally:
        seconds[stage] = seconds.get(stage, 0.0) + time.perf_counter() - start
