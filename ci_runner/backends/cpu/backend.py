"""The `cpu` back end: an operator's own definition, tiling and kernel, built against the model and run on it."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

from ci_runner.backends.protocol import Backend, Program
from ci_runner.domain.libraries import NO_LIBRARIES, Libraries
from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import Soc
from ci_runner.repo.repository import Repository
from ci_runner.settings import Settings

if TYPE_CHECKING:
    from ci_runner.toolchain.builder import Builder


class CpuBackend(Backend):
    """The main process only asks which SoCs are supported, so each method imports the heavy modules that it needs."""

    name = "cpu"

    def __init__(self, repository: Repository, settings: Settings) -> None:
        self._repository = repository
        self._settings = settings

    @cached_property
    def _builder(self) -> Callable[[Libraries], "Builder"]:
        from ci_runner.toolchain.builder import Builder

        return cache(partial(Builder, self._repository, self._settings))

    def supports(self, soc: Soc) -> bool:
        return soc.is_modelled

    def prepare(self, socs: Sequence[Soc], announce: Callable[[str], None]) -> None:
        from ci_runner.backends.cpu.kernel.build import prepare_kernels
        from ci_runner.ophost import prepare_host

        builder = self._builder(NO_LIBRARIES)
        builder.on_setup = cache(lambda: announce("building the CPU model, once for this machine"))
        prepare_host(builder)
        prepare_kernels(builder, socs)

    def load(self, operator: Operator, soc: Soc, libraries: Libraries = NO_LIBRARIES) -> Program:
        from ci_runner.backends.cpu.program import CpuProgram

        return CpuProgram(self._builder(libraries), operator, soc, self._settings)
