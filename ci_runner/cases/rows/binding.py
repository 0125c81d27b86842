"""Fitting a row to an operator's signature: one slot for each parameter, and attributes in their declared types."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import zip_longest
from typing import Any

from ci_runner.cases.rows.columns import RowError, is_number, is_sequence, leaves, sequence
from ci_runner.cases.rows.reader import UNSTATED, Row
from ci_runner.domain.case import PRIVATE, AttributeValue, Case, Origin, Shape, Slot, TensorSpec, each, flatten, members
from ci_runner.domain.dtypes import DType
from ci_runner.domain.signature import Attribute, Parameter, Signature

Infer = Callable[[Case], tuple[Shape | None, ...]]

PLAIN_FORMATS = frozenset({"ND", "NCHW", "NHWC", "HWCN", "NCDHW", "NDHWC", "DHWCN", "NCL", "NLC", "CHWN"})
"""Row-major layouts, which differ only in what they call the axes."""

_SYNONYMS = {"axis": "axes", "axes": "axis"}
_MISSPELLING_SIMILARITY = 0.8


class BindingError(RowError):
    """A row, or a call from Python, that does not fit the definition."""

    def __init__(self, column: str, cause: str, in_a_call: str | None = None) -> None:
        super().__init__(f"column {column}: {cause}")
        self.in_a_call = in_a_call or cause


def bind(row: Row, signature: Signature, infer: Infer, origin: Origin) -> Case:
    """Raises `RowError`, and whatever `infer` raises."""
    given = _by_plain_names(row.attributes)
    inputs = _with_values(_arranged(row.inputs, signature.inputs, "input"), signature, given)
    _require_present(inputs, signature.inputs, "input")
    case = Case(
        row.name,
        inputs,
        (),
        _attributes(given, signature),
        origin,
        unknown_shapes=row.unknown_shapes,
        file=row.file,
        row=row.line,
        op_name=row.op_name,
        arguments=repr(dict(row.attributes)),
    )
    if not signature.outputs:
        return _updating_inputs(case, row)
    if row.outputs is None:
        outputs = _inferred(case, row, signature, infer)
    else:
        outputs = _with_dtypes(inputs, _arranged(row.outputs, signature.outputs, "output"), signature)
    _require_present(outputs, signature.outputs, "output")
    case = replace(case, outputs=outputs)
    return replace(case, inplace={**same_names(case, signature), **_stated_inplace(case, row)})


def _updating_inputs(case: Case, row: Row) -> Case:
    """The case of an operator that declares no output, whose row lists the inputs that it changes."""
    case = replace(case, outputs=each([slot for slot in row.outputs or () if slot is not None], _at_least_1d))
    dtypes = [tensor.dtype if tensor else None for slot in case.inputs for tensor in members(slot) or (None,)]
    overwritten = [dtypes[index] for index in row.inplace if index is not None and index < len(dtypes)]
    if len(overwritten) == len(case.outputs):
        case = replace(case, outputs=tuple(map(_typed, case.outputs, overwritten)))
    inplace = _stated_inplace(case, row)
    if not inplace or len(inplace) < len(case.outputs):
        raise BindingError(
            "output_inplace_indexes",
            "the operator has no output. List the inputs that it changes as outputs, and give their indexes here",
        )
    return replace(case, inplace=inplace)


def _given_value(name: str, attributes: Mapping[str, Any]) -> Any:
    return attributes.get(name, attributes.get(_SYNONYMS.get(name, name)))


def _by_plain_names(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """The vendor's generated Python adds a suffix to names that may be reserved, and rows may have it."""
    return {key.removesuffix("_in__"): value for key, value in attributes.items()}


def same_names(case: Case, signature: Signature) -> dict[int, int]:
    """An output that has an input's name is that input, updated in place."""
    positions = {parameter.name: position for position, parameter in enumerate(signature.inputs)}
    pairs = {output: positions[p.name] for output, p in enumerate(signature.outputs) if p.name in positions}
    return {output: source for output, source in pairs.items() if _same_size(case.outputs[output], case.inputs[source])}


def variant_of(inputs: Sequence[Slot], outputs: Sequence[Slot], signature: Signature) -> int | None:
    """The first variant with these tensors' dtypes and formats."""

    def suits(tensor: TensorSpec, parameter: Parameter, variant: int) -> bool:
        formats = {tensor.format, *parameter.formats[variant : variant + 1]}
        return tensor.dtype == parameter.dtypes[variant] and (len(formats) == 1 or formats <= PLAIN_FORMATS)

    pairs = [*zip(inputs, signature.inputs, strict=False), *zip(outputs, signature.outputs, strict=False)]
    for variant in range(signature.variants):
        if all(suits(tensor, parameter, variant) for slot, parameter in pairs for tensor in members(slot)):
            return variant
    return None


def undeclared_dtype(case: Case, signature: Signature) -> str | None:
    """Says where a case gives a tensor a dtype that it has in no variant."""
    parameters = (*signature.inputs, *signature.results(case.inplace))
    for slot, parameter in zip((*case.inputs, *case.outputs), parameters, strict=True):
        declared = dict.fromkeys(parameter.dtypes)
        for tensor in members(slot):
            if declared and None not in declared and tensor.dtype not in declared:
                return f"{parameter.name} is {tensor.dtype}, but the operator declares {', '.join(map(str, declared))}"
    return None


def _same_size(left: Slot, right: Slot) -> bool:
    return left is not None and [t.device_bytes for t in members(left)] == [t.device_bytes for t in members(right)]


def _arranged(slots: Sequence[Slot], parameters: Sequence[Parameter], side: str) -> tuple[Slot, ...]:
    slots = list(slots)
    lists = [position for position, parameter in enumerate(parameters) if parameter.kind == "dynamic"]
    surplus = len(slots) - len(parameters)
    if surplus > 0 and lists and surplus % len(lists) == 0 and not any(isinstance(slot, tuple) for slot in slots):
        length = surplus // len(lists) + 1
        for position in lists:
            slots[position : position + length] = [tuple(flatten(slots[position : position + length]))]
    while len(slots) > len(parameters) and slots[-1] is None:
        slots.pop()
    if len(slots) > len(parameters):
        names = ", ".join(parameter.name for parameter in parameters)
        raise BindingError(f"{side}_shapes", f"{len(slots)} {side}s, but the operator has {len(parameters)} ({names})")
    arranged: list[Slot] = []
    for slot, parameter in zip_longest(slots, parameters):
        tensors = tuple(map(_at_least_1d, members(slot)))
        if len(tensors) > 1 and parameter.kind != "dynamic":
            raise BindingError(f"{side}_shapes", f"{side} {parameter.name} is one tensor, not a list of {len(tensors)}")
        if not tensors:
            arranged.append(None)
        else:
            arranged.append(tensors if parameter.kind == "dynamic" else tensors[0])
    return tuple(arranged)


def _at_least_1d(tensor: TensorSpec) -> TensorSpec:
    # TTK launches a scalar as one element, and goldens index it so.
    if tensor.shape and tensor.ori_shape != ():
        return tensor
    return replace(tensor, shape=tensor.shape or (1,), ori_shape=None)


def _require_present(slots: Sequence[Slot], parameters: Sequence[Parameter], side: str) -> None:
    for slot, parameter in zip(slots, parameters, strict=True):
        if slot is None and parameter.kind == "required":
            raise BindingError(f"{side}_shapes", f"the operator requires the {side} {parameter.name}. Give it a shape")


def _with_values(inputs: Sequence[Slot], signature: Signature, attributes: Mapping[str, Any]) -> tuple[Slot, ...]:
    declared = {attribute.name for attribute in signature.attributes}
    slots = list(inputs)
    for position, (slot, parameter) in enumerate(zip(inputs, signature.inputs, strict=True)):
        given = attributes.get(parameter.name)
        if given is None and _SYNONYMS.get(parameter.name) not in declared:
            given = _given_value(parameter.name, attributes)
        if given is None:
            continue
        if isinstance(slot, tuple):
            per_tensor = list(sequence(given))
            if len(per_tensor) == 1:
                per_tensor *= len(slot)
            if len(per_tensor) != len(slot):
                raise BindingError(
                    "attributes", f"{len(per_tensor)} entries for the {len(slot)} tensors of {parameter.name}"
                )
            slots[position] = tuple(_filled(*both, parameter.name) for both in zip(slot, per_tensor, strict=True))
        elif slot is not None:
            slots[position] = _filled(slot, given, parameter.name)
        elif parameter.kind == "required" and (dtype := parameter.dtypes[variant_of(inputs, (), signature) or 0]):
            slots[position] = _filled(TensorSpec((len(leaves(given)),), dtype), given, parameter.name)
    return tuple(slots)


def _filled(tensor: TensorSpec, given: Any, name: str) -> TensorSpec:
    values = tuple(int(value) if isinstance(value, bool) else value for value in leaves(given))
    if not all(map(is_number, values)):
        raise BindingError("attributes", f"the values of input {name} must be numbers, not {given!r}")
    # The values are broadcast, as in TTK.
    if len(values) in (math.prod(tensor.shape[axis:]) for axis in range(len(tensor.shape) + 1)):
        return replace(tensor, values=values)
    if len(tensor.shape) == 1:
        return replace(tensor, shape=(len(values),), ori_shape=None, values=values)
    raise BindingError("attributes", f"{len(values)} values for input {name} of shape {tensor.shape}")


def _attributes(given: Mapping[str, Any], signature: Signature) -> dict[str, AttributeValue]:
    _refuse_misspelling(given, signature)
    typed = {key: _frozen(value) for key, value in given.items() if key.startswith(PRIVATE) and value is not None}
    for attribute in signature.attributes:
        value = _given_value(attribute.name, given)
        if value is not None:
            typed[attribute.name] = typed_attribute(value, attribute)
        elif attribute.required and attribute.default is None:
            raise BindingError("attributes", f"the operator requires {attribute.name!r} ({attribute.type}). Add it")
    return typed


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if is_sequence(value) else value


def _refuse_misspelling(given: Mapping[str, Any], signature: Signature) -> None:
    """A row may hold keys for its golden alone. A misspelled attribute would silently test the default."""
    declared = {attribute.name for attribute in signature.attributes}
    unset = {name.lower(): name for name in declared if name not in given and _given_value(name, given) is None}
    for key in given:
        if key in signature.names or key.startswith(("#", PRIVATE)):
            continue
        for close in get_close_matches(key.lower(), unset, n=1, cutoff=_MISSPELLING_SIMILARITY):
            raise BindingError("attributes", f"the operator has no {key!r}. Did you mean {unset[close]!r}?")


def typed_attribute(value: Any, attribute: Attribute) -> AttributeValue:
    def convert(item: Any, kind: str) -> Any:
        if kind.startswith("list_"):
            return tuple(convert(entry, kind.removeprefix("list_")) for entry in sequence(item))
        if is_sequence(item) and len(item) == 1:
            return convert(item[0], kind)
        if kind == "string" and isinstance(item, str):
            return item
        if kind == "bool" and str(item).lower() in ("true", "false", "0", "1"):
            return str(item).lower() in ("true", "1")
        if kind == "float" and is_number(item):
            return float(item)
        if kind == "int" and is_number(item) and -(1 << 63) <= item < 1 << 63 and item == int(item):
            return int(item)
        declared = f"{attribute.name!r} is declared {attribute.type}"
        raise BindingError(
            "attributes", f"{declared}, but the row gives {value!r}", f"{declared}, but the call gives {value!r}"
        )

    converted: AttributeValue = convert(value, attribute.type)
    return converted


def _typed(slot: Slot, dtype: DType | None) -> Slot:
    if dtype is None and any(tensor.dtype == UNSTATED for tensor in members(slot)):
        raise BindingError("output_dtypes", "the operator does not say which dtype an output has. Give the dtypes")
    tensors = tuple(replace(it, dtype=dtype) if dtype and it.dtype == UNSTATED else it for it in members(slot))
    return tensors[0] if isinstance(slot, TensorSpec) else tensors or None


def _with_dtypes(inputs: Sequence[Slot], outputs: Sequence[Slot], signature: Signature) -> tuple[Slot, ...]:
    """Where the row states none, an output has its dtype in the first variant that suits the other tensors."""
    stated = [None if any(it.dtype == UNSTATED for it in members(slot)) else slot for slot in outputs]
    if stated == list(outputs):
        return tuple(outputs)
    variant = variant_of(inputs, stated, signature) or 0
    return tuple(_typed(slot, it.dtypes[variant]) for slot, it in zip(outputs, signature.outputs, strict=True))


def _inferred(case: Case, row: Row, signature: Signature, infer: Infer) -> tuple[Slot, ...]:
    stated = row.unshaped or (TensorSpec((), UNSTATED),)
    outputs = [replace(stated[min(at, len(stated) - 1)], shape=(1,)) for at in range(len(signature.outputs))]
    for output, parameter in zip(outputs, signature.outputs, strict=True):
        # Inference gives the shape before any conversion to a blocked format.
        if parameter.kind == "dynamic" or output.format not in PLAIN_FORMATS:
            raise _no_shape(f"output {parameter.name} cannot be inferred")
    outputs = list(flatten(_with_dtypes(case.inputs, outputs, signature)))
    shapes = infer(replace(case, outputs=tuple(outputs)))
    for position, (shape, parameter) in enumerate(zip(shapes, signature.outputs, strict=True)):
        if shape is None or any(size < 0 for size in shape):
            raise _no_shape(f"the operator infers no shape for {parameter.name}")
        output = outputs[position]
        ori_shape = None if output.ori_shape == shape else output.ori_shape
        outputs[position] = replace(output, shape=shape or (1,), ori_shape=ori_shape)
    return tuple(outputs)


def _stated_inplace(case: Case, row: Row) -> dict[int, int]:
    def owners(slots: Sequence[Slot]) -> list[int]:
        return [position for position, slot in enumerate(slots) for _ in members(slot) or (None,)]

    sources = owners(case.inputs)
    targets = range(len(case.outputs)) if len(row.inplace) <= len(case.outputs) else owners(case.outputs)
    pairs = {}
    for output, index in zip(targets, row.inplace, strict=False):
        if index is None or case.outputs[output] is None:
            continue
        if index >= len(sources) or not _same_size(case.outputs[output], case.inputs[sources[index]]):
            raise BindingError("output_inplace_indexes", f"there is no input {index} of the size of output {output}")
        pairs[output] = sources[index]
    return pairs


def _no_shape(cause: str) -> BindingError:
    return BindingError("output_shapes", f"{cause}. Give the shapes", f"{cause}. Give output_shapes")
