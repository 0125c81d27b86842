"""Ways to fill an operator's signature with shapes, data ranges and attributes, at any size."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from ci_runner.cases.binding import PLAIN_FORMATS, same_names, typed_attribute
from ci_runner.cases.columns import leaves
from ci_runner.cases.references.entry import Range
from ci_runner.cases.references.matching import Match
from ci_runner.cases.sizes import LIST_LENGTH, Size
from ci_runner.domain.case import Case, Number, Origin, Shape, Slot, TensorSpec
from ci_runner.domain.dtypes import DType
from ci_runner.domain.signature import Parameter, Signature

Role = Literal["full", "one", "row", "each", "absent"]

_RANKS = (1, 2, 3, 4, 5)
_FLOATS, _INTEGERS = (-4, 4, 0), (-11, 11, 0)
# With no reference to say so, any further integer input may be a divisor or a shift.
_FURTHER_INTEGERS = (1, 4)
_SCALAR = re.compile(r"lr(_power)?|alpha|beta\d(_power)?|eps(ilon)?|momentum|scalar|l[12]|weight_decay|(\w+_)?m(in|ax)")
_PER_CHANNEL = re.compile(r"gamma|beta|bias(es)?|weights?|scales?|offset|zero_points?")
_INDEX = re.compile(
    r"ind(ex|ice)|idx|(^|_)ids?$|ax[ie]s|dims?$|shape|size|perm|offset|stride|len|count|num|pad|label|target|seq|pos|slot|table|group"
)
_STATISTIC = re.compile(r"mean|rstd|invstd|invert_std|variance|argmax|cache|workspace")


@dataclass(frozen=True)
class Variant:
    signature: Signature
    number: int

    def dtype(self, parameter: Parameter) -> DType:
        dtype = parameter.dtypes[self.number]
        assert dtype is not None
        return dtype

    @property
    def dtypes(self) -> list[DType]:
        return [self.dtype(parameter) for parameter in (*self.signature.inputs, *self.signature.outputs)]

    def slot(self, parameter: Parameter, shape: Shape, **fields: Any) -> Slot:
        tensor = TensorSpec(shape or (1,), self.dtype(parameter), parameter.formats[self.number], **fields)
        return (tensor,) * LIST_LENGTH if parameter.kind == "dynamic" else tensor


def plain_variants(signature: Signature) -> dict[str, Variant]:
    """One variant in row-major formats for each combination of dtypes, by a label that spells the combination."""
    parameters = (*signature.inputs, *signature.outputs)
    found: dict[tuple[str, ...], Variant] = {}
    for number in range(signature.variants):
        if all(p.dtypes[number] and p.formats[number] in PLAIN_FORMATS for p in parameters):
            found.setdefault(tuple(str(p.dtypes[number]) for p in parameters), Variant(signature, number))
    short = ["_".join(dict.fromkeys(names)) for names in found]
    return {
        label if short.count(label) == 1 else "_".join(names): found[names]
        for label, names in zip(short, found, strict=True)
    }


def unknowns(signature: Signature) -> Iterator[str]:
    """What a signature alone gives no valid value for."""
    for attribute in signature.attributes:
        # A required count, axis or shape has a default only because the definition's syntax wants one.
        if attribute.required and (attribute.default is None or "int" in attribute.type):
            yield f"the attribute {attribute.name}"
    for parameter in signature.inputs:
        integral = all(dtype and "int" in dtype.kind for dtype in parameter.dtypes)
        name = parameter.name.lower()
        if parameter.kind != "optional" and (
            parameter.value_dependent or (integral and _INDEX.search(name)) or _STATISTIC.search(name)
        ):
            yield f"the input {parameter.name}"


@dataclass(frozen=True)
class Draft:
    """A guess from the names in the signature."""

    rank: int
    roles: tuple[Role, ...]

    def case(self, variant: Variant, name: str, size: Size, turn: int) -> Case:
        signature, full = variant.signature, size.shape(self.rank)
        shapes = {"full": full, "one": (1,), "row": full[-1:], "each": (LIST_LENGTH,)}
        inputs = tuple(
            None if role == "absent" else variant.slot(p, shapes[role], data_range=_default_range(variant.dtype(p), i))
            for i, (p, role) in enumerate(zip(signature.inputs, self.roles, strict=True))
        )
        attributes = {a.name: a.default for a in signature.attributes if a.default is not None}
        return _case(variant, name, inputs, [full] * len(signature.outputs), attributes)


def _default_range(dtype: DType, position: int) -> Range:
    if "int" not in dtype.kind or dtype.bits == 1:
        return ()
    return _fitted(_FURTHER_INTEGERS if position else _INTEGERS, dtype)


def drafts(signature: Signature) -> Iterator[Draft]:
    """The likeliest first."""

    has_gamma = any(parameter.name.lower() == "gamma" for parameter in signature.inputs)

    def role(position: int, parameter: Parameter) -> Role:
        name = parameter.name.lower()
        if parameter.kind == "optional" and position:
            return "absent"
        if name == "scalars":
            return "each"
        if parameter.scalar or (position and (_SCALAR.fullmatch(name) or (name == "beta" and not has_gamma))):
            return "one"
        return "row" if position and _PER_CHANNEL.fullmatch(name) else "full"

    named = tuple(role(position, parameter) for position, parameter in enumerate(signature.inputs))
    present: tuple[Role, ...] = tuple("full" if role == "absent" else role for role in named)
    alike: tuple[Role, ...] = tuple("one" if parameter.scalar else "full" for parameter in signature.inputs)
    choices = [named, present, alike]
    others: tuple[Role, ...] = ("one", "row")
    for other in others:
        choices += [(*named[:i], other, *named[i + 1 :]) for i in reversed(range(len(named)))]
        choices.append((*named[:1], *(role if role == "absent" else other for role in named[1:])))
    # With no input of the full size, nothing says how large the outputs are.
    for roles in dict.fromkeys(roles for roles in choices if "full" in roles):
        yield from (Draft(rank, roles) for rank in _RANKS if rank > 1 or "row" not in roles)


@dataclass(frozen=True)
class ReferenceDraft:
    """What a built-in reference knows to be valid."""

    rank: int
    match: Match

    def case(self, variant: Variant, name: str, size: Size, turn: int) -> Case:
        signature, reference, full = variant.signature, self.match.reference, size.shape(self.rank)
        shapes = {**dict.fromkeys(reference.scalars.split(), (1,)), **reference.shapes(full)}
        inputs: list[Slot] = [None] * len(signature.inputs)
        for position, (parameter, known) in enumerate(zip(signature.inputs, self.match.inputs, strict=False)):
            shape, dtype = shapes.get(known, full), variant.dtype(parameter)
            if isinstance(shape, list):
                size_of_rows = (len(shape[0]),) if isinstance(shape[0], list) else ()
                inputs[position] = variant.slot(parameter, (len(shape), *size_of_rows), values=tuple(leaves(shape)))
                continue
            data = reference.ranges.get(known, _INTEGERS if "int" in dtype.kind else _FLOATS)
            data = data[turn % len(data)] if isinstance(data, list) else data
            inputs[position] = variant.slot(parameter, shape, data_range=_fitted(data, dtype))
        attributes = {}
        for attribute in signature.attributes:
            known = self.match.attributes[attribute.name]
            usual = self.match.keywords[known] if attribute.default is None else attribute.default
            samples = reference.samples.get(known, (usual,))
            value = samples[turn % len(samples)]
            attributes[attribute.name] = value(full, variant.dtypes[-1]) if callable(value) else value
        output = reference.output(full, {self.match.attributes[name]: value for name, value in attributes.items()})
        outputs = output if isinstance(output, list) else [output] * len(signature.outputs)
        return _case(variant, name, tuple(inputs), outputs, attributes)


def _fitted(data: Range, dtype: DType) -> tuple[Number, ...]:
    """The range in a dtype that may lack fractions or a sign."""
    if dtype.kind in ("float", "complex"):
        return data
    low, high, *further = data
    if dtype.kind != "int":
        low, high = sorted((-low, -high)) if high < 0 else (max(low, 0), high)
    whole = (math.ceil(low), math.floor(high), *(int(value) for value in further if math.isfinite(value)))
    return whole if whole[0] <= whole[1] else (whole[0],) * 2


def _case(variant: Variant, name: str, inputs: tuple[Slot, ...], shapes: list[Shape], given: Mapping[str, Any]) -> Case:
    signature = variant.signature
    attributes = {
        a.name: typed_attribute(given[a.name], a) for a in signature.attributes if given.get(a.name) is not None
    }
    arguments = {name: list(value) if isinstance(value, tuple) else value for name, value in attributes.items()}
    return with_outputs(
        Case(name, inputs, (), attributes, Origin.GENERATED, arguments=repr(arguments)), variant, shapes
    )


def with_outputs(case: Case, variant: Variant, shapes: list[Shape]) -> Case:
    case = replace(case, outputs=tuple(map(variant.slot, variant.signature.outputs, shapes)))
    return replace(case, inplace=same_names(case, variant.signature))
