"""Turns the arguments of a Python call into a case, with the same binding as for a row."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ci_runner.backends.protocol import Program
from ci_runner.cases.rows.binding import PLAIN_FORMATS, BindingError, bind, variant_of
from ci_runner.cases.rows.reader import UNSTATED, Row
from ci_runner.cases.tensors import to_numpy
from ci_runner.domain.case import Array, ArraySlot, Case, Origin, Slot, TensorSpec, each, flatten
from ci_runner.domain.dtypes import DType, find_dtype
from ci_runner.domain.signature import Parameter, Signature


def prepare_call(
    program: Program,
    positional: Sequence[Any],
    keywords: Mapping[str, Any],
    output_shapes: Sequence[Any] | None,
    output_dtypes: Sequence[Any] | None,
    data_dependent: Sequence[int],
) -> tuple[Case, tuple[ArraySlot, ...]]:
    """Raises `TypeError` for a call that does not fit the definition, and whatever shape inference raises."""
    signature = program.signature
    given, attributes = _by_name(signature, positional, keywords)
    arrays = [_arrays(given.get(parameter.name), parameter) for parameter in signature.inputs]
    inputs = tuple(map(_specs, arrays, signature.inputs))
    dtypes = tuple(None if dtype is None else _dtype(dtype) for dtype in output_dtypes or ())
    variant = variant_of(inputs, [TensorSpec((1,), dtype) if dtype else None for dtype in dtypes], signature)
    if variant is None:
        raise TypeError(f"{signature.op_type} takes {_variants(signature)}, not {_listed(inputs, dtypes)}")
    unshaped = tuple(TensorSpec((), dtype or UNSTATED) for dtype in (*dtypes, None))
    row = Row("call", "", 0, inputs=inputs, unshaped=unshaped, attributes=attributes)
    if output_shapes is not None:
        row = replace(row, outputs=_outputs(signature, variant, output_shapes))
    try:
        case = bind(replace(row, unknown_shapes=frozenset(data_dependent)), signature, program.infer, Origin.OWN)
    except BindingError as error:
        raise TypeError(f"{signature.op_type}: {error.in_a_call}") from None
    # Binding gives a scalar one axis.
    return case, tuple(each(arrays, np.atleast_1d))


def tensors_in(argument: Any) -> Sequence[Any]:
    return argument if isinstance(argument, list | tuple) else [argument]


def _by_name(
    signature: Signature, positional: Sequence[Any], keywords: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The inputs and the attributes, by name."""
    names, declared = [it.name for it in signature.inputs], [it.name for it in signature.attributes]
    usage = f"{signature.op_type}({', '.join([*names, *(f'{name}=' for name in declared)])})"
    if len(positional) > len(names):
        raise TypeError(f"{usage} has {len(names)} inputs, and got {len(positional)}")
    given, attributes = dict(zip(names, positional, strict=False)), {}
    for name, value in keywords.items():
        if name in declared:
            attributes[name] = value.tolist() if hasattr(value, "tolist") else value
        elif name in names and name not in given:
            given[name] = value
        else:
            raise TypeError(f"{usage} got {name!r}{' twice' if name in given else ''}, which it does not take")
    for parameter in signature.inputs:
        if parameter.kind == "required" and given.get(parameter.name) is None:
            raise TypeError(f"{usage} needs the input {parameter.name}")
    return given, attributes


def _arrays(value: Any, parameter: Parameter) -> ArraySlot:
    def one(tensor: Any) -> Array:
        array = to_numpy(tensor)
        return array.astype(array.dtype.newbyteorder("="), copy=False)

    if value is None:
        return None
    if parameter.kind != "dynamic":
        return one(value)
    return tuple(map(one, tensors_in(value)))


def _specs(slot: ArraySlot, parameter: Parameter) -> Slot:
    def one(array: Array) -> TensorSpec:
        values = tuple(array.ravel().tolist()) if parameter.value_dependent else None
        return TensorSpec(array.shape, _dtype(array.dtype), values=values)

    if slot is None:
        return None
    return tuple(map(one, slot)) if isinstance(slot, tuple) else one(slot)


def _outputs(signature: Signature, variant: int, shapes: Sequence[Any]) -> tuple[Slot, ...]:
    def one(shape: Any, parameter: Parameter) -> TensorSpec:
        dtype = parameter.dtypes[variant]
        if dtype is None or np.ndim(shape) != 1 or any(size < 0 or size != int(size) for size in shape):
            raise TypeError(f"output_shapes has {shape!r} for {parameter.name}. It is a list of shapes, as in [(8, 4)]")
        return TensorSpec(tuple(map(int, shape)), dtype)

    def slot(shape: Any, parameter: Parameter) -> Slot:
        if shape is not None and parameter.kind == "dynamic":
            return tuple(one(member, parameter) for member in shape)
        return None if shape is None else one(shape, parameter)

    if len(shapes) != len(signature.outputs):
        names = ", ".join(parameter.name for parameter in signature.outputs)
        raise TypeError(f"output_shapes needs one shape for each output of {signature.op_type}: {names}")
    return tuple(map(slot, shapes, signature.outputs))


def _dtype(given: Any) -> DType:
    name = np.dtype(given).name if isinstance(given, type | np.dtype) else str(given).removeprefix("torch.")
    if (dtype := find_dtype(name)) is None:
        raise TypeError(f"no tensor on a device has the dtype {name}")
    return dtype


def _variants(signature: Signature) -> str:
    """The variants in plain formats, in words. An array cannot express any other format."""

    def side(parameters: Sequence[Parameter], variant: int) -> str:
        return ", ".join(str(parameter.dtypes[variant]) for parameter in parameters)

    every = signature.parameters
    plain = (
        n for n in range(signature.variants) if {f for it in every for f in it.formats[n : n + 1]} <= PLAIN_FORMATS
    )
    found = dict.fromkeys(f"({side(signature.inputs, n)} -> {side(signature.outputs, n)})" for n in plain)
    return " or ".join(found) or "only tensors in blocked formats, which a row can give"


def _listed(inputs: Sequence[Slot], outputs: Sequence[DType | None]) -> str:
    given = ", ".join(str(tensor.dtype) for tensor in flatten(inputs))
    return f"({given} -> {', '.join(map(str, outputs))})" if outputs else f"({given})"
