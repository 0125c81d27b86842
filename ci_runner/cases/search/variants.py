"""One combination of dtypes and formats from a definition, and the generated cases in it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ci_runner.cases.rows.binding import PLAIN_FORMATS, same_names, typed_attribute
from ci_runner.cases.search.sizes import BLOCK_BITS, LIST_LENGTH
from ci_runner.domain.case import Case, Origin, Range, Shape, Slot, TensorSpec
from ci_runner.domain.dtypes import DType
from ci_runner.domain.errors import Refused
from ci_runner.domain.signature import Parameter, Signature

INTEGERS = (-11, 11, 0)

_ORIGINS = {"NC1HWC0": "NCHW", "NDC1HWC0": "NCDHW", "FRACTAL_NZ": "ND"}
"""The blocked formats that can be generated, and what each is made from."""
_FRACTAL = 16
_IMAGES = {4: "NCHW", 5: "NCDHW"}


@dataclass(frozen=True)
class Variant:
    signature: Signature
    number: int
    labelled: bool = False
    """The variant's `ND` tensors get the format `NCHW` or `NCDHW`, if they have the axes of images."""

    def dtype(self, parameter: Parameter) -> DType:
        dtype = parameter.dtypes[self.number]
        assert dtype is not None
        return dtype

    @property
    def dtypes(self) -> list[DType]:
        return [self.dtype(parameter) for parameter in self.signature.parameters]

    def slot(self, parameter: Parameter, shape: Shape, **fields: Any) -> Slot:
        tensor = TensorSpec(shape or (1,), self.dtype(parameter), parameter.formats[self.number], **fields)
        if self.labelled and tensor.format == "ND":
            tensor = replace(tensor, format=_IMAGES.get(len(shape), "ND"))
        tensor = _blocked(tensor) if tensor.format in _ORIGINS else tensor
        return (tensor,) * LIST_LENGTH if parameter.kind == "dynamic" else tensor

    def case(self, name: str, inputs: tuple[Slot, ...], outputs: Sequence[Shape], given: Mapping[str, Any]) -> Case:
        attributes = {
            a.name: typed_attribute(given[a.name], a)
            for a in self.signature.attributes
            if given.get(a.name) is not None
        }
        arguments = {name: list(value) if isinstance(value, tuple) else value for name, value in attributes.items()}
        return self.with_outputs(
            Case(name, inputs, (), attributes, Origin.GENERATED, arguments=repr(arguments)), outputs
        )

    def with_outputs(self, case: Case, shapes: Sequence[Shape]) -> Case:
        outputs = self.signature.outputs
        unknown = frozenset(index for index, output in enumerate(outputs) if output.shape_depends_on_data)
        case = replace(case, outputs=tuple(map(self.slot, outputs, shapes)), unknown_shapes=unknown)
        return replace(case, inplace=same_names(case, self.signature))


def _blocked(tensor: TensorSpec) -> TensorSpec:
    plain, origin = tensor.shape, _ORIGINS[tensor.format]
    block = max(BLOCK_BITS // tensor.dtype.bits, _FRACTAL)
    if origin == "ND" and len(plain) >= 2:
        shape = (*plain[:-2], -(-plain[-1] // block), -(-plain[-2] // _FRACTAL), _FRACTAL, block)
    elif origin != "ND" and len(plain) == len(origin):
        shape = (plain[0], *plain[2:-2], -(-plain[1] // block), *plain[-2:], block)
    else:
        raise Refused(f"a tensor of shape {plain} has no format {tensor.format}")
    return replace(tensor, shape=shape, ori_shape=plain, ori_format=origin)


def usable_variants(signature: Signature) -> dict[str, Variant]:
    """One for each combination of dtypes, by a label that spells it. Blocked formats only if there are no others."""
    parameters = signature.parameters
    found: dict[tuple[str, ...], Variant] = {}
    for formats in (PLAIN_FORMATS, PLAIN_FORMATS | _ORIGINS.keys()):
        if found:
            break
        for number in range(signature.variants):
            if all(p.dtypes[number] and p.formats[number] in formats for p in parameters):
                found.setdefault(tuple(str(p.dtypes[number]) for p in parameters), Variant(signature, number))
    short = ["_".join(dict.fromkeys(names)) for names in found]
    return {
        label if short.count(label) == 1 else "_".join(names): found[names]
        for label, names in zip(short, found, strict=True)
    }


def fitted(data: Range, dtype: DType) -> Range:
    """The range in a dtype that may lack fractions or a sign."""
    if dtype.kind in ("float", "complex"):
        return data
    low, high, *further = data
    if dtype.kind != "int":
        low, high = sorted((-low, -high)) if high < 0 else (max(low, 0), high)
    whole = (math.ceil(low), math.floor(high), *(int(value) for value in further if math.isfinite(value)))
    return whole if whole[0] <= whole[1] else (whole[0],) * 2
