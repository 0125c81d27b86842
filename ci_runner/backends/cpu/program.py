"""One operator on the model: its host side, and the variants of its kernel that cases reach."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ci_runner.backends.cpu.bare.declared import BareBuilds
from ci_runner.backends.cpu.bare.host import BareHost
from ci_runner.backends.cpu.bare.source import BareSource
from ci_runner.backends.cpu.builder import Builder
from ci_runner.backends.cpu.host import HostProgram
from ci_runner.backends.cpu.kernel.build import KernelBuilds, launcher
from ci_runner.backends.cpu.kernel.clear_helpers import poison_after_helpers
from ci_runner.backends.cpu.kernel.confirmation import confirm_suspicions
from ci_runner.backends.cpu.kernel.declared import DeclaredBuilds
from ci_runner.backends.cpu.kernel.launch import Launch, NeedsCube
from ci_runner.backends.cpu.kernel.source import KernelSource
from ci_runner.backends.protocol import Execution, Program
from ci_runner.domain.case import ArraySlot, Case, Shape, flatten
from ci_runner.domain.clearing import OFF
from ci_runner.domain.errors import OperatorFault
from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import Soc
from ci_runner.repo.sources import operator_sources
from ci_runner.settings import Settings


class CpuProgram(Program):
    def __init__(self, builder: Builder, operator: Operator, soc: Soc, settings: Settings) -> None:
        self._builder, self._soc, self._settings = builder, soc, settings
        self._sources = operator_sources(builder.repository, operator, soc)
        self._host: HostProgram | BareHost
        self._declared: DeclaredBuilds | BareBuilds
        if operator.bare is None:
            self._host = self.inference = HostProgram(builder, operator, self._sources, soc, settings)
            source = KernelSource(builder, operator, self._sources, self._host)
            self._declared = DeclaredBuilds(builder, operator, soc, source, self._host, settings.jobs)
        else:
            source = BareSource(builder, operator, self._sources, operator.bare)
            self._host = source.host
            self._declared = BareBuilds(builder, operator.bare, soc, source)
        self.signature = self._host.signature
        self._kernels = KernelBuilds(builder, source, soc)

    def infer(self, case: Case) -> tuple[Shape | None, ...]:
        return self._host.infer(case)

    def probe(self, case: Case) -> object:
        return self._host.tile(case, None).decisions

    def declared_builds(self) -> Sequence[str]:
        return self._declared.labels()

    def compile(self, label: str) -> None:
        self._declared.compile(label)

    def launch(self, case: Case, inputs: Sequence[ArraySlot]) -> Execution:
        seconds: dict[str, float] = {}
        with _timed(seconds, "tiling"):
            tiling = self._host.tile(case, inputs)
        if tiling.block_dim == 0 and any(tensor.elements for tensor in flatten(case.outputs)):
            raise OperatorFault("tiling sets a block dim of 0, so no core would run", log=tiling.log)
        launch = Launch(
            launcher(self._builder),
            self._soc,
            self.signature,
            case,
            inputs,
            tiling,
            sources=self._sources,
            timeout=self._settings.timeout,
            zeroed=self._settings.clear_atomic,
        )
        with _timed(seconds, "build"):
            values = (self._settings.clear_l0, self._settings.clear_ub, self._settings.clear_l1)
            poison = poison_after_helpers(self._builder, self._soc, *(None if it == OFF else it for it in values))
        for cube in (self._kernels.uses_cube, True):
            with _timed(seconds, "build"):
                modules = self._kernels.modules(case, tiling, cube=cube)
            try:
                with _timed(seconds, "launch"):
                    outcome = launch.run(modules, poison)
                    findings = confirm_suspicions(launch, modules, poison, outcome)
                break
            except NeedsCube:
                continue
        return Execution(outcome.outputs, findings, outcome.profile, seconds, tiling.log + outcome.log)


@contextmanager
def _timed(seconds: dict[str, float], stage: str) -> Iterator[None]:
    start = time.perf_counter()
    try:
        yield
    finally:
        seconds[stage] = seconds.get(stage, 0.0) + time.perf_counter() - start
