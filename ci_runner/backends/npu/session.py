"""A worker's view of the back end: packages, devices and suites, and the model's host side for planning."""

from functools import cache, partial

from ci_runner.backends.npu.machine.devices import Devices
from ci_runner.backends.npu.outputs.atomics import adds_atomically
from ci_runner.backends.npu.packages.builder import Packages
from ci_runner.backends.npu.program import NpuProgram
from ci_runner.backends.npu.shared_state import SharedState
from ci_runner.backends.npu.suites import Suites
from ci_runner.backends.npu.ttk.process import Ttk
from ci_runner.backends.protocol import WorkerContext
from ci_runner.domain.errors import CaseFault, CaseStopped, MachineError, NothingToRun, NotModelled
from ci_runner.domain.libraries import Libraries
from ci_runner.domain.operator import Operator
from ci_runner.domain.signature import Signature
from ci_runner.domain.socs import Soc
from ci_runner.ophost import HostProgram
from ci_runner.repo.repository import Repository
from ci_runner.repo.vendor_build.sources import operator_sources
from ci_runner.settings import Settings
from ci_runner.toolchain.builder import Builder


class DeviceSession:
    def __init__(self, repository: Repository, settings: Settings, context: WorkerContext) -> None:
        self.shared = SharedState(settings, context.scratch, context.announce)
        self._repository = repository
        self._devices = Devices(self.shared)
        self._packages = Packages(repository, self.shared, context.operators, context.libraries)
        self._builder = cache(partial(Builder, repository, settings))
        self.suites = Suites(repository.root, self.shared, self._devices)

    def load(self, operator: Operator, soc: Soc, libraries: Libraries) -> NpuProgram:
        if operator.bare is not None:
            raise NothingToRun("a bare kernel's rows run on the cpu back end. A suite in the settings can test it here")
        if operator.op_type is None:
            raise NothingToRun("it has no AI Core definition. A suite in the settings can test it")
        if (found := self.shared.machine.soc) != soc:
            raise MachineError(f"the run is for {soc.name}, but the device that it got is an {found.name}.")
        (ttk := Ttk(self.shared)).check()
        host = self._host(operator, soc, libraries)
        if not isinstance(host, CaseStopped):
            ttk.require(dtype for parameter in host.signature.parameters for dtype in parameter.dtypes)
        package = self._packages.of(operator)
        if packaged := package.find(operator.op_type):
            if not isinstance(host, CaseStopped) and _names(host.signature) != _names(packaged.signature):
                host = NotModelled("its definition, in which the vendor's build finds other parameters")
            atomic = adds_atomically(self._repository, operator, soc, libraries)
            return NpuProgram(self.shared, self._devices, package, packaged, host, adds_atomically=atomic)
        stop = CaseFault if soc.name in operator.socs else NothingToRun
        raise stop(f"the build left {operator.op_type} out of the package for {soc.name}, so it cannot be tested here")

    def _host(self, operator: Operator, soc: Soc, libraries: Libraries) -> HostProgram | CaseStopped:
        try:
            sources = operator_sources(self._repository, operator, soc)
            return HostProgram(self._builder(libraries), operator, sources, soc, self.shared.settings)
        except CaseStopped as gap:
            return gap
        except MachineError as error:
            return NotModelled(f"anything on this machine: {error}")


def _names(signature: Signature) -> list[str]:
    return [parameter.name for parameter in signature.parameters]
