"""What UB, L1 and L0 are filled with before a launch. TTK launches no helper for a buffer that has no value."""

import math
import struct
from dataclasses import dataclass

from ci_runner.domain.clearing import ClearValue, parse_clear_value
from ci_runner.domain.socs import Soc
from ci_runner.settings import Settings

_POISON = "float16(3.14)"
"""Its bytes, 0x48 0x42, are finite and not zero in every element type."""
_L0_POISON = "float16(3)"
_READ_BACK_ARCH = "3510"
_EXACT_BITS = 8


@dataclass(frozen=True)
class Clears:
    l0: ClearValue
    ub: ClearValue
    l1: ClearValue

    @staticmethod
    def of(settings: Settings) -> "Clears":
        texts = settings.clear_l0 or _L0_POISON, settings.clear_ub or _POISON, settings.clear_l1 or _POISON
        return Clears(*map(parse_clear_value, texts))

    @property
    def flags(self) -> list[str]:
        return [f"--clear-l0={self.l0}", f"--clear-ub={self.ub}", f"--clear-l1={self.l1}"]

    def l0_is_verified(self, soc: Soc) -> bool:
        """Whether TTK's read-back of L0 means something. It wants exactly K·v², in a buffer that starts as zeros."""
        value: float = struct.unpack_from("<e", self.l0.half_pattern)[0]
        exact = math.isfinite(value) and math.ldexp(math.frexp(value)[0], _EXACT_BITS).is_integer()
        return soc.npu_arch == _READ_BACK_ARCH and exact and value != 0

    def account(self, soc: Soc) -> str:
        unverified = "launched, not verified"
        l0 = "verified" if self.l0_is_verified(soc) else unverified
        return f"L0 with {self.l0}: {l0}; UB with {self.ub} and L1 with {self.l1}: {unverified}"
