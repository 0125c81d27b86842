"""What a plugin is called with, and how its answer maps onto the case's tensors."""

from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any, TypeVar

import numpy as np

from ci_runner.cases.rows.cells import parse_printed
from ci_runner.cases.rows.columns import DEFAULT_RANGE, leaves
from ci_runner.cases.tensors import to_numpy
from ci_runner.domain.case import Array, ArraySlot, Case, Slot, TensorSpec, each, members
from ci_runner.domain.dtypes import DType, dtype_of
from ci_runner.domain.errors import CaseFault
from ci_runner.domain.signature import Signature
from ci_runner.domain.socs import Soc

T = TypeVar("T")

_WIDER = {
    "float8_e4m3fn": "float32",
    "float8_e5m2": "float32",
    "float16": "float32",
    "bfloat16": "float32",
    "float32": "float64",
    "complex32": "complex64",
    "complex64": "complex128",
}


def as_arguments(slots: Sequence[Any]) -> list[Any]:
    return [list(slot) if isinstance(slot, tuple) else slot for slot in slots]


class _OneElement(np.ndarray[Any, Any]):
    """Goldens call `int(axis)` on an array of shape (1,), which numpy allowed until 2.4."""

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())


def as_ttk_passes(value: Any) -> Any:
    """An argument of a plugin. Plugins know two dtypes by their names in en_dtypes; the bits are the same."""
    if not isinstance(value, np.ndarray):
        return value
    dtype = dtype_of(value.dtype)
    if dtype and dtype.storage and find_spec("en_dtypes"):
        value = value.view(getattr(import_module("en_dtypes"), dtype.name))
    return value.view(_OneElement) if value.size == 1 else value


def as_complex(array: Array) -> Array:
    """complex32, which numpy holds as pairs of float16."""
    return np.ascontiguousarray(array, np.float32).reshape(*array.shape[:-1], 2).view(np.complex64)[..., 0]


def promoted_inputs(inputs: Sequence[ArraySlot], specs: Sequence[Slot]) -> tuple[ArraySlot, ...]:
    def widen(array: Array, dtype: DType) -> Array:
        return as_complex(array) if dtype.name == "complex32" else array.astype(_WIDER.get(dtype.name, array.dtype))

    def slot(arrays: ArraySlot, spec: Slot) -> ArraySlot:
        widened = tuple(widen(a, tensor.dtype) for a, tensor in zip(members(arrays), members(spec), strict=True))
        if isinstance(arrays, tuple):
            return widened
        return widened[0] if widened else None

    return tuple(map(slot, inputs, specs))


def keywords(case: Case, signature: Signature, soc: Soc, *, promote: bool = False) -> dict[str, Any]:
    def dtype_name(tensor: TensorSpec, side: str) -> str:
        # Goldens choose how to quantise by the name of an 8-bit output, and would take float32 for an integer type.
        wide = promote and (side == "input" or tensor.dtype.bits > 8)
        return _WIDER.get(tensor.dtype.name, tensor.dtype.name) if wide else tensor.dtype.name

    inputs = {parameter.name for parameter in signature.inputs} - {attribute.name for attribute in signature.attributes}
    given = parse_printed(case.arguments).items()
    result = {name: value for name, value in given if name not in inputs and not name.startswith(("!", "#", "@"))}
    for side, slots in (("input", case.inputs), ("output", case.outputs)):
        result[f"{side}_dtypes"] = each(slots, partial(dtype_name, side=side))
        result[f"{side}_formats"] = each(slots, lambda tensor: tensor.format)
        result[f"{side}_ori_formats"] = each(slots, lambda tensor: tensor.plain_format)
        result[f"{side}_ori_shapes"] = each(slots, lambda tensor: tensor.plain_shape)
    full_name = soc.chip.name if soc.chip else soc.short_name
    return {**result, "full_soc_version": full_name, "short_soc_version": soc.short_name, "testcase_name": case.name}


def input_ranges(case: Case) -> tuple[Any, ...]:
    return each(case.inputs, lambda tensor: tensor.data_range or DEFAULT_RANGE)


def returned_arrays(value: Any, slots: Sequence[Slot], source: str, side: str) -> list[Array | None]:
    """What a plugin returned, as one array for each tensor that the case has. None where it gave None."""
    found = leaves(value)
    present = [slot is not None for slot in slots for _ in members(slot) or (None,)]
    if sum(present) == 1 and len(found) > 1 and all(isinstance(leaf, int | float) for leaf in found):
        found = [value]
    if not any(present[len(found) :]):
        found = [leaf for leaf, wanted in zip(found, present, strict=False) if wanted]
    elif side == "output" and 0 < len(found) < sum(present) and all(present[: len(found)]) and value is not None:
        found += [None] * (sum(present) - len(found))  # TTK compares as many outputs as the golden gives.
    if value is None or len(found) < sum(present):
        count = 0 if value is None else len(found)
        raise CaseFault(f"{source} returned {count} of the case's {sum(present)} {side}s. It must return them all")
    return [None if leaf is None else _array(leaf, source) for leaf in found[: sum(present)]]


def _array(value: Any, source: str) -> Array:
    array = to_numpy(value)
    if array.dtype.kind == "f" and array.itemsize > 8:
        return array.astype(np.float64)
    dtype = dtype_of(array.dtype)
    if dtype is None:
        raise CaseFault(f"{source} returned {value!r:.80}, which is not an array of numbers")
    return array.view(dtype.numpy) if dtype.storage else array


def nested(arrays: Sequence[T], slots: Sequence[Slot]) -> tuple[Any, ...]:
    """The inverse of `flatten`."""
    rest = iter(arrays)
    return each(slots, lambda _: next(rest))
