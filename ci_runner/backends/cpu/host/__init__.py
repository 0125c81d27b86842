"""The host side of the CPU model: an operator's own definition, shape inference and tiling."""

from ci_runner.backends.cpu.host.executable import prepare_host
from ci_runner.backends.cpu.host.program import HostProgram, Tiling

__all__ = ["HostProgram", "Tiling", "prepare_host"]
