"""Tensors as TTK holds them (utilities/dtypes.py), with as much of numpy's array as a launch uses."""

import importlib
import math
import struct

# The struct format, the bits of 1 where the elements stay raw, and the module that TTK imports for the type.
DTYPES = {
    **{name: (code, 1, None) for name, code in {"float32": "f", "float16": "e", "int32": "i", "int64": "q"}.items()},
    **dict.fromkeys(("uint8", "bool"), ("B", 1, None)),
    "bfloat16": ("H", 0x3F80, "ml_dtypes"),
    "int4": ("B", 1, "ml_dtypes"),
    "float8_e4m3fn": ("B", 0x38, "ml_dtypes"),
    "float8_e5m2": ("B", 0x3C, "ml_dtypes"),
    "float8_e8m0": ("B", 0x7F, "en_dtypes"),
    "float4_e2m1": ("B", 2, "en_dtypes"),
    "float4_e1m2": ("B", 4, "en_dtypes"),
    "hifloat8": ("B", 0x08, "en_dtypes"),
}


class Tensor:
    """A 4-bit element has a byte of its own here, and half of one in a file."""

    def __init__(self, shape, dtype, data=None):
        self.code, self.one, module = DTYPES[dtype]
        if module:
            version = getattr(importlib.import_module(module), "__version__", "")
            if module == "en_dtypes" and version < "0.0.4":
                raise RuntimeError("en-dtypes is too old")
        self.size, self.packed = math.prod(shape), "4" in dtype.partition("_")[0] and dtype != "int64"
        self.data = bytearray(self.size * struct.calcsize(self.code)) if data is None else data

    @property
    def file_bytes(self):
        return (self.size + 1) // 2 if self.packed else len(self.data)

    @property
    def values(self):
        return struct.unpack(f"<{self.size}{self.code}", self.data)

    def load(self, content):
        self.data[:] = [byte >> at & 15 for byte in content for at in (0, 4)][: self.size] if self.packed else content

    def dump(self):
        if not self.packed:
            return bytes(self.data)
        return bytes(low | high << 4 for low, high in zip(self.data[::2], [*self.data[1::2], 0], strict=False))

    def write(self, values):
        """None leaves an element as it was."""
        for index, value in enumerate(values):
            if value is not None:
                struct.pack_into(f"<{self.code}", self.data, index * struct.calcsize(self.code), value)

    def fill(self, value):
        self.data[:] = struct.pack(f"<{self.code}", value) * self.size

    def reshape(self, _):
        return self

    def view(self, dtype):
        return Tensor((len(self.data),), dtype, self.data)
