"""The `npu` back end. The main process only detects and leases, so the rest is imported where it is used."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ci_runner.backends.npu.machine.detection import Machine, detect
from ci_runner.backends.npu.machine.toolkit import find_toolkit
from ci_runner.backends.protocol import Admission, Backend, Program, SuiteOutcome, WorkerContext
from ci_runner.domain.libraries import NO_LIBRARIES, Libraries
from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import Soc
from ci_runner.repo.repository import Repository
from ci_runner.settings import Settings, Suite

if TYPE_CHECKING:
    from ci_runner.backends.npu.session import DeviceSession


class NpuBackend(Backend):
    name = "npu"
    needs_toolkit_image = True
    builds_whole_repository = True

    def __init__(self, repository: Repository, settings: Settings) -> None:
        self._repository = repository
        self._settings = settings
        self._session: DeviceSession

    @cached_property
    def _machine(self) -> Machine:
        return detect(self._settings, find_toolkit(self._settings))

    def supports(self, soc: Soc) -> bool:
        return True

    def socs_for(self, asked: Sequence[Soc]) -> Sequence[Soc]:
        self._machine.require(asked)
        return (self._machine.soc,)

    def admit(self, operators: Sequence[str], announce: Callable[[str], None]) -> Admission:
        from ci_runner.backends.npu.machine.admission import admit

        return admit(self._repository, operators, self._settings, self._machine, announce)

    def prepare(self, socs: Sequence[Soc], announce: Callable[[str], None]) -> None:
        """What planning needs of the model is built on its first use."""

    def begin(self, context: WorkerContext) -> None:
        from ci_runner.backends.npu.session import DeviceSession

        self._session = DeviceSession(self._repository, self._settings, context)

    def load(self, operator: Operator, soc: Soc, libraries: Libraries = NO_LIBRARIES) -> Program:
        return self._session.load(operator, soc, libraries)

    def run_suite(self, suite: Suite, item: str) -> SuiteOutcome:
        return self._session.suites.run(suite, item)

    def notes(self) -> Sequence[str]:
        return self._session.shared.notes
