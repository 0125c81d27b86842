"""The host side of the CPU model: an operator's own definition, shape inference and tiling."""

from ci_runner.ophost.executable import prepare_host
from ci_runner.ophost.program import HostProgram, Tiling

__all__ = ["HostProgram", "Tiling", "prepare_host"]
