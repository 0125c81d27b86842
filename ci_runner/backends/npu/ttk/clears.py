"""What UB, L1 and L0 are filled with before a launch. TTK launches no helper for a buffer that has no value."""

import math
import struct
from dataclasses import dataclass

from ci_runner.backends.npu.machine.toolkit import Toolkit
from ci_runner.domain.clear_values import OFF, ClearValue, parse_clear_value
from ci_runner.domain.errors import MachineError
from ci_runner.domain.socs import Soc
from ci_runner.settings import Settings

POISON = parse_clear_value("float16(3.14)")
"""Its bytes, 0x48 0x42, are finite and not zero in every element type."""
L0_POISON = parse_clear_value("float16(3)")

_OLDER_ARCHS = ("1001", "2002", "2201", "3002", "3004", "3102")
"""For any other, TTK's L0 helper is Ascend C, and reads its result back (ttk:utilities/platform.py)."""
_L0_HEADER = "tensor_api/tensor.h"
_L0_INCLUDE_DIRS = ("asc", "asc/include", "asc/include/basic_api")
"""Those of ttk:core_modules/operator/tbe_interface.py."""
_EXACT_BITS = 8


@dataclass(frozen=True)
class Clears:
    l0: ClearValue | None
    ub: ClearValue | None
    l1: ClearValue | None
    reads_l0_back: bool
    l0_obstacle: str = ""
    """Why L0 is not cleared, though no setting turns that off."""

    @staticmethod
    def of(settings: Settings, toolkit: Toolkit, soc: Soc) -> "Clears":
        """Raises `MachineError` if a setting asks for a clear that the toolkit cannot build."""
        newer, obstacle = soc.npu_arch not in _OLDER_ARCHS, ""
        l0 = _value(settings.clear_l0, L0_POISON)
        if l0 and newer and not any((toolkit.home / folder / _L0_HEADER).is_file() for folder in _L0_INCLUDE_DIRS):
            l0, obstacle = None, f"TTK's helper includes {_L0_HEADER}, which CANN {toolkit.version} lacks"
            if settings.clear_l0:
                raise MachineError(f"cannot clear L0: {obstacle}. Use CANN 9.1.0 or later, or --clear-l0 {OFF}.")
        return Clears(l0, _value(settings.clear_ub, POISON), _value(settings.clear_l1, POISON), newer, obstacle)

    @property
    def flags(self) -> list[str]:
        values = {"l0": self.l0, "ub": self.ub, "l1": self.l1}
        return [f"--clear-{buffer}={value}" for buffer, value in values.items() if value]

    @property
    def l0_is_verified(self) -> bool:
        """Whether TTK's read-back of L0 means something. It wants exactly K·v², in a buffer that starts as zeros."""
        value: float = struct.unpack_from("<e", self.l0.half_pattern)[0] if self.l0 else 0
        exact = math.isfinite(value) and math.ldexp(math.frexp(value)[0], _EXACT_BITS).is_integer()
        return self.reads_l0_back and exact and value != 0

    @property
    def description(self) -> str:
        def of(buffer: str, value: ClearValue | None, *, verified: bool = False, obstacle: str = "") -> str:
            if value is None:
                return f"{buffer}: not cleared, since {obstacle or f'--clear-{buffer.lower()} is {OFF}'}"
            return f"{buffer} with {value}: {'verified' if verified else 'launched, not verified'}"

        l0 = of("L0", self.l0, verified=self.l0_is_verified, obstacle=self.l0_obstacle)
        return "; ".join((l0, of("UB", self.ub), of("L1", self.l1)))


def _value(text: str | None, poison: ClearValue) -> ClearValue | None:
    return poison if text is None else None if text == OFF else parse_clear_value(text)
