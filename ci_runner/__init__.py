"""CI for Ascend C operators: select, build, run and check them, with or without an NPU."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "1.0.0"

SETTINGS_FILE = "npu-kernel-ci.toml"

__all__ = ["BareKernel", "Kernel", "KernelWarning", "NotModelled", "OperatorFault", "assert_matches", "load"]

_MODULES = {
    "BareKernel": "domain.bare",
    "Kernel": "api.kernel",
    "KernelWarning": "api.kernel",
    "NotModelled": "domain.errors",
    "OperatorFault": "domain.errors",
    "assert_matches": "api.assertion",
    "load": "api.kernel",
}

if TYPE_CHECKING:
    from ci_runner.api.assertion import assert_matches
    from ci_runner.api.kernel import Kernel, KernelWarning, load
    from ci_runner.domain.bare import BareKernel
    from ci_runner.domain.errors import NotModelled, OperatorFault
else:

    def __getattr__(name: str) -> object:
        """The command line, its workers and pytest all import this package, and need none of these names."""
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
