"""The kernels in `kernels/helpers`: what each is launched with, and what its read-back must hold."""

import struct
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import cast

import numpy as np

from ci_runner.domain.case import Array
from ci_runner.domain.chips import Chip
from ci_runner.domain.clear_values import ClearValue, l0_matmul_shape

HELPERS = Path(str(files("ci_runner"))) / "kernels" / "helpers"

_SEED_BYTES = 8 * 1024
_IDENTITY_SIDE = 32
_SUM_TOLERANCE = 1e-5
"""The hardware may round while it adds K equal terms."""


@dataclass(frozen=True)
class Helper:
    name: str
    blocks: int
    size: int
    """The bytes that each core reads back."""
    pattern: bytes
    """The eight bytes that the seed repeats."""
    expected: bytes
    """The eight bytes that the read-back repeats."""
    shape: tuple[int, int, int] | None = None
    """M, K and N, where the read-back is a float32 product."""

    @property
    def source(self) -> Path:
        return HELPERS / f"{self.name}.cpp"

    @property
    def on_cube(self) -> bool:
        return self.name in ("clear_l0", "clear_l1")

    @property
    def seed(self) -> bytes:
        return self.pattern * (_SEED_BYTES // 8) + np.eye(_IDENTITY_SIDE, dtype=np.int8).tobytes()

    @property
    def tiling(self) -> bytes:
        return struct.pack("<4I", self.size, *(self.shape or (0, 0, 0)))

    def blank(self) -> bytes:
        """The read-back starts as the expected bytes with every bit flipped, so that 0 and NaN prove something."""
        return bytes(byte ^ 0xFF for byte in self.expected) * (self.blocks * self.size // 8)

    def verify(self, readback: bytes) -> str | None:
        """What is wrong with a read-back, if anything."""
        found = np.frombuffer(readback, np.uint8).reshape(self.blocks, self.size)
        wrong = ~self._right_words(found)
        if not wrong.any():
            return None
        core, word = map(int, np.argwhere(wrong)[0])
        offset = word * self.size // wrong.shape[1] // 8 * 8
        return (
            f"{self.name} fails its read-back on {wrong.any(axis=1).sum()} of {self.blocks} cores: offset {offset} of "
            f"core {core} holds {found[core, offset : offset + 8].tobytes().hex(' ')}, not {self.expected.hex(' ')}"
        )

    def _right_words(self, found: Array) -> Array:
        words = found.view(np.float32 if self.shape else np.uint64)
        wanted = np.frombuffer(self.expected, words.dtype)[0]
        right = np.isclose(words, wanted, _SUM_TOLERANCE, 0, equal_nan=True) if self.shape else words == wanted
        return cast(Array, right)


def helpers(chip: Chip, l0: ClearValue | None, ub: ClearValue | None, l1: ClearValue | None) -> tuple[Helper, ...]:
    """The warm-up, and a helper for each memory that has a value, in the order of their launches."""
    chosen = [Helper("warmup", chip.vector_cores, _SEED_BYTES, bytes(8), struct.pack("<2i", 1, 1))]
    if l0:
        shape = l0_matmul_shape(chip)
        value = struct.unpack_from("<e", l0.half_pattern)[0]
        sums = struct.pack("<f", shape[1] * value * value) * 2
        chosen.append(Helper("clear_l0", chip.cube_cores, chip.l0c, l0.half_pattern, sums, shape))
    if ub:
        chosen.append(Helper("clear_ub", chip.vector_cores, chip.ub, ub.pattern, ub.pattern))
    if l1:
        chosen.append(Helper("clear_l1", chip.cube_cores, chip.l1, l1.pattern, l1.pattern))
    return tuple(chosen)
