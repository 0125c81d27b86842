"""Encoding a request for the host executable. `frontends/tiling/node.cpp` reads it in the same order."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from ci_runner.cases.device_form import to_device
from ci_runner.domain.case import PRIVATE, Array, ArraySlot, Case, Origin, Slot, TensorSpec, members
from ci_runner.domain.errors import CaseFault
from ci_runner.domain.signature import Attribute, Parameter, Signature
from ci_runner.domain.socs import Soc
from ci_runner.ophost.platform_file import platform_entries

Item: TypeAlias = int | str | bytes

_MAX_RANK = 25
_ELEMENTS = {"bool": ("?", (bool, int)), "int": ("q", (int,)), "float": ("f", (float, int))}


class _Values(IntEnum):
    ON_DEVICE = 0
    GIVEN = 1
    WITHHELD = 2


def encode(soc: Soc, verb: str, op_type: str, node: Iterable[Item] = ()) -> bytes:
    items: tuple[Item, ...] = (verb, op_type, *node)
    return _platform(soc) + b"".join(map(_encoded, items))


@cache
def _platform(soc: Soc) -> bytes:
    entries = platform_entries(soc)
    parts = (part for place, value in entries.items() for part in (*place, str(value)))
    return _encoded(len(entries)) + b"".join(map(_encoded, parts))


def _encoded(item: Item) -> bytes:
    if isinstance(item, int):
        return struct.pack("q", item)
    data = item.encode() if isinstance(item, str) else item
    return _encoded(len(data)) + data


def node_items(
    signature: Signature, private: Sequence[Attribute], case: Case, inputs: Sequence[ArraySlot] | None
) -> Iterator[Item]:
    yield case.origin != Origin.OWN
    yield from _slots(signature.inputs, case.inputs, inputs)
    yield from _slots(signature.outputs, case.outputs if signature.outputs else (), None)
    yield len(signature.attributes) + len(private)
    for mark, attributes in (("", signature.attributes), (PRIVATE, private)):
        for attribute in attributes:
            yield from _attribute(attribute, case.attributes.get(mark + attribute.name, attribute.default))


def _slots(
    parameters: Sequence[Parameter], slots: Sequence[Slot], arrays: Sequence[ArraySlot] | None
) -> Iterator[Item]:
    if len(slots) != len(parameters):
        names = ", ".join(parameter.name for parameter in parameters)
        raise CaseFault(f"the case gives {len(slots)} tensors where the operator has {len(parameters)} ({names})")
    yield len(slots)
    for position, (parameter, slot) in enumerate(zip(parameters, slots, strict=True)):
        tensors: tuple[TensorSpec, ...] = members(slot)
        yield from (parameter.name, len(tensors))
        for index, tensor in enumerate(tensors):
            yield from (tensor.dtype.ge_name, tensor.plain_format, tensor.format)
            for shape in (tensor.shape if tensor.ori_shape is None else tensor.ori_shape, tensor.shape):
                if len(shape) > _MAX_RANK:
                    raise CaseFault(f"{parameter.name} has {len(shape)} dimensions, and a tensor at most {_MAX_RANK}")
                yield from (len(shape), *shape)
            if parameter.value_dependent or parameter.scalar:
                yield from _values(tensor, None if arrays is None else members(arrays[position])[index])
            else:
                yield _Values.ON_DEVICE


def _values(tensor: TensorSpec, array: Array | None) -> tuple[Item, ...]:
    if array is None:
        if tensor.values is None and tensor.elements:
            return (_Values.WITHHELD,)
        array = np.resize(np.array(tensor.values or ()).astype(tensor.dtype.numpy), tensor.elements)
    return _Values.GIVEN, to_device(array, tensor).tobytes()


def _attribute(attribute: Attribute, value: Any) -> tuple[Item, ...]:
    if value is None and attribute.required:
        raise CaseFault(f"the operator requires the attribute {attribute.name!r} ({attribute.type}). Add it to the row")
    nesting, element = attribute.type.count("list_"), attribute.type.rpartition("_")[2]
    if value is None:
        empty_element = "" if element == "string" else 0
        value = () if nesting else empty_element
    try:
        if element == "string":
            return nesting, str.encode(value)
        if nesting == 0:
            return nesting, _packed(element, (value,))
        if nesting == 1:
            return nesting, len(value), _packed(element, value)
        return nesting, len(value), *(item for row in value for item in (len(row), _packed(element, row)))
    except (TypeError, OverflowError, struct.error):
        message = f"the attribute {attribute.name!r} is declared {attribute.type}, but the case gives {value!r}"
        raise CaseFault(message) from None


def _packed(element: str, values: Sequence[Any]) -> bytes:
    code, types = _ELEMENTS[element]
    if not all(isinstance(value, types) for value in values):
        raise TypeError
    return struct.pack(f"{len(values)}{code}", *values)
