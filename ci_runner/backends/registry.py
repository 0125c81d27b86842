"""Finding the back end that a run asks for."""

from ci_runner.backends.npu.detection import sign_of_device
from ci_runner.backends.protocol import Backend
from ci_runner.domain.errors import MachineError
from ci_runner.repo.repository import Repository
from ci_runner.settings import Settings


def open_backend(name: str, repository: Repository, settings: Settings) -> Backend:
    """`auto` never falls back to `cpu` from a device that it cannot use: that would pass for a device's result."""
    if name == "npu":
        raise MachineError("this version has no npu back end. --backend cpu runs on the CPU model.")
    if name == "auto" and (sign := sign_of_device()):
        raise MachineError(
            f"{sign} shows an Ascend device, but this version has no npu back end. --backend cpu runs on the CPU model."
        )
    from ci_runner.backends.cpu.backend import CpuBackend

    return CpuBackend(repository, settings)
