"""The values that the clear helpers write, and the shape of the L0 helper's matmul."""

import math
import re
import struct
from dataclasses import dataclass

from ci_runner.domain.chips import Chip
from ci_runner.domain.dtypes import DType, find_dtype

OFF = "off"
"""In the place of a value: launch no helper for that buffer."""

_FORMATS = {
    "int8": "b",
    "int16": "h",
    "int32": "i",
    "int64": "q",
    "uint8": "B",
    "uint16": "H",
    "uint32": "I",
    "uint64": "Q",
    "float16": "e",
    "float32": "f",
    "float64": "d",
}
_TYPED = re.compile(r"""(\w+)\s*\(\s*(["']?)([^()]*?)\2\s*\)""")
_INTEGER = re.compile(r"[+-]?(0x[0-9a-f]+|0o[0-7]+|0b[01]+|(?P<decimal>[0-9]+))")
_REAL = re.compile(r"[+-]?(nan|inf|([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?)")
_LONGEST_TEXT = 100
_FRACTAL = 16


@dataclass(frozen=True)
class ClearValue:
    """A number in an element type. Its text is a spelling that `parse_clear_value` and TTK both read."""

    dtype: DType
    number: int | float

    def __str__(self) -> str:
        return f"{self.dtype}({self.number})"

    @property
    def pattern(self) -> bytes:
        """Eight bytes of such elements, as UB and L1 get them."""
        return _pack(self.dtype.name, self.number) * (64 // self.dtype.bits)

    @property
    def half_pattern(self) -> bytes:
        """Eight bytes of the number as float16, as L0A and L0B get it. Too large a number becomes an infinity."""
        try:
            return _pack("float16", self.number) * 4
        except OverflowError:
            return _pack("float16", math.copysign(math.inf, self.number)) * 4


def _pack(dtype: str, number: int | float) -> bytes:
    return struct.pack(f"<{_FORMATS[dtype]}", float(number) if dtype.startswith("float") else number)


def parse_clear_value(text: str) -> ClearValue:
    """Reads `7` or `0xff` as int32, `1.5`, `nan` or `inf` as float32, or `float16(1)`. Raises `ValueError`."""
    text = text.strip().lower()
    typed = _TYPED.fullmatch(text) if len(text) <= _LONGEST_TEXT else None
    literal = typed[3] if typed else text
    integer = _INTEGER.fullmatch(literal)
    if len(literal) > _LONGEST_TEXT or not (integer or _REAL.fullmatch(literal)):
        raise ValueError("it must be a number such as 7, 0xff, 1.5, nan or inf, or a typed one such as float16(1)")
    number = int(literal, 10 if integer["decimal"] else 0) if integer else float(literal)
    default_type = "int32" if integer else "float32"
    dtype = find_dtype(typed[1] if typed else default_type)
    if dtype is None or dtype.name not in _FORMATS:
        raise ValueError(f"its type must be one of {', '.join(_FORMATS)}")
    try:
        packed = _pack(dtype.name, number if dtype.kind == "float" else int(number))
    except (struct.error, OverflowError, ValueError):
        raise ValueError(f"it must fit {dtype}, or name a type that it fits, as in uint32(0xffffffff)") from None
    return ClearValue(dtype, struct.unpack(f"<{_FORMATS[dtype.name]}", packed)[0])


def l0_matmul_shape(chip: Chip) -> tuple[int, int, int]:
    """M, K and N of the float16 matmul that fills L0A and L0B, with the largest float32 result that L0C holds."""
    a, b = chip.l0a // 2, chip.l0b // 2
    depths = range(_FRACTAL, min(a, b) + 1, _FRACTAL)
    k = next(k for k in depths if a % k == b % k == 0 and (a // k) * (b // k) * 4 <= chip.l0c)
    return a // k, k, b // k
