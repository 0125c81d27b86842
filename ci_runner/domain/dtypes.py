"""The element types of tensors."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Literal

from ci_runner.domain.errors import CaseFault

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class DType:
    name: str
    kind: Literal["float", "int", "uint", "bool", "complex"]
    bits: int
    """Width on the device. Narrower than a byte, elements are packed there and take a byte each in numpy."""
    ge_name: str
    """The enumerator of `ge::DataType`."""
    ge_code: int
    """The enumerator's number, which attributes such as `dst_type` hold."""
    cpp: str
    """The type in a kernel."""
    aliases: tuple[str, ...] = ()
    storage: str = ""
    """The dtype's name in numpy or ml_dtypes, if it differs from `name`."""

    def __str__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return find_dtype, (self.name,)

    @property
    def numpy(self) -> np.dtype[Any]:
        return _in_numpy(self.storage or self.name)


_VENDOR_ONLY = ("float4_e1m2", "hifloat8")

DTYPES = (
    DType("float32", "float", 32, "DT_FLOAT", 0, "float", ("float", "fp32")),
    DType("float16", "float", 16, "DT_FLOAT16", 1, "half", ("fp16", "half")),
    DType("bfloat16", "float", 16, "DT_BF16", 27, "bfloat16_t", ("bf16",)),
    DType("float64", "float", 64, "DT_DOUBLE", 11, "double", ("double", "fp64")),
    DType("int4", "int", 4, "DT_INT4", 29, "int4b_t"),
    DType("int8", "int", 8, "DT_INT8", 2, "int8_t"),
    DType("int16", "int", 16, "DT_INT16", 6, "int16_t"),
    DType("int32", "int", 32, "DT_INT32", 3, "int32_t"),
    DType("int64", "int", 64, "DT_INT64", 9, "int64_t"),
    DType("uint1", "uint", 1, "DT_UINT1", 30, "uint8_t", storage="uint8"),
    DType("uint8", "uint", 8, "DT_UINT8", 4, "uint8_t"),
    DType("uint16", "uint", 16, "DT_UINT16", 7, "uint16_t"),
    DType("uint32", "uint", 32, "DT_UINT32", 8, "uint32_t"),
    DType("uint64", "uint", 64, "DT_UINT64", 10, "uint64_t"),
    DType("bool", "bool", 8, "DT_BOOL", 12, "bool"),
    # numpy has no such type: it is float16 with a last axis of 2.
    DType("complex32", "complex", 32, "DT_COMPLEX32", 33, "complex32", storage="float16"),
    DType("complex64", "complex", 64, "DT_COMPLEX64", 16, "complex64"),
    DType("complex128", "complex", 128, "DT_COMPLEX128", 17, "complex128"),
    DType("float8_e4m3fn", "float", 8, "DT_FLOAT8_E4M3FN", 36, "fp8_e4m3fn_t"),
    DType("float8_e5m2", "float", 8, "DT_FLOAT8_E5M2", 35, "fp8_e5m2_t"),
    DType("float8_e8m0", "float", 8, "DT_FLOAT8_E8M0", 37, "fp8_e8m0_t", ("float8_e8m0fnu",), storage="float8_e8m0fnu"),
    DType("float4_e2m1", "float", 4, "DT_FLOAT4_E2M1", 40, "fp4x2_e2m1_t", ("float4_e2m1fn",), storage="float4_e2m1fn"),
    DType("float4_e1m2", "float", 4, "DT_FLOAT4_E1M2", 41, "fp4x2_e1m2_t"),
    DType("hifloat8", "float", 8, "DT_HIFLOAT8", 34, "hifloat8_t"),
)

_BY_NAME = {name.lower(): dtype for dtype in DTYPES for name in (dtype.name, dtype.ge_name, *dtype.aliases)}


def find_dtype(name: str) -> DType | None:
    """Looks a dtype up by its name, an alias or its `DT_` name, in any letter case."""
    return _BY_NAME.get(name.strip().lower())


@cache
def dtype_of(numpy_dtype: np.dtype[Any]) -> DType | None:
    """Cached, since numpy is slow to compute a dtype's name."""
    return find_dtype(numpy_dtype.name)


@cache
def _in_numpy(name: str) -> np.dtype[Any]:
    import numpy as np

    if name in _VENDOR_ONLY and find_spec("en_dtypes") is None:
        raise CaseFault(f"{name} needs the package en_dtypes. Install it: pip install en_dtypes")
    return np.dtype(getattr(import_module("en_dtypes" if name in _VENDOR_ONLY else "ml_dtypes"), name, name))
