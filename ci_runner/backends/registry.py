"""Finding the back end that a run asks for."""

from ci_runner.backends.npu.machine.presence import sign_of_device
from ci_runner.backends.protocol import Backend
from ci_runner.repo.repository import Repository
from ci_runner.settings import Settings


def open_backend(name: str, repository: Repository, settings: Settings) -> Backend:
    """`auto` never falls back to `cpu` from a device that it cannot use: that would look like a device's result."""
    if name == "npu" or (name == "auto" and sign_of_device(settings.driver_root)):
        from ci_runner.backends.npu.backend import NpuBackend

        return NpuBackend(repository, settings)
    from ci_runner.backends.cpu.backend import CpuBackend

    return CpuBackend(repository, settings)
