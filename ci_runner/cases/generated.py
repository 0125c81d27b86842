"""Cases made from a signature, for an operator without rows."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from ci_runner.cases.binding import PLAIN_FORMATS, Infer, same_names, typed_attribute
from ci_runner.cases.sizes import Size, sizes
from ci_runner.cases.unrunnable import Unrunnable
from ci_runner.domain.case import Case, Origin, Slot, TensorSpec
from ci_runner.domain.errors import OperatorFault, Refused
from ci_runner.domain.operator import Operator
from ci_runner.domain.signature import Parameter, Signature
from ci_runner.domain.socs import Soc
from ci_runner.domain.status import SkipKind, Status

Role = Literal["full", "one", "row", "absent"]

_INDEX_LIKE = re.compile(r"ind(ex|ices)|idx|ids?$|axis|axes|dims?$|shape|size|perm|offset|len|count|num|pad|label|seq")
_MAX_RANK = 5


@dataclass(frozen=True)
class Layout:
    rank: int
    roles: tuple[Role, ...]


def generate(
    operator: Operator, soc: Soc, signature: Signature, infer: Infer, probe: Callable[[Case], None]
) -> tuple[Case | Unrunnable, ...]:
    def nothing(cause: str) -> tuple[Unrunnable]:
        reason = (
            f"no case file for {soc.name}, and cases cannot be generated: {cause}. "
            f"`npu-kernel-ci init {operator.path}` writes a case file and a golden to start from"
        )
        return (Unrunnable("generated", Status.SKIPPED, reason, SkipKind.NO_CASES, Origin.GENERATED),)

    parameters = (*signature.inputs, *signature.outputs)
    variants = {
        "_".join(dict.fromkeys(str(p.dtypes[v]) for p in parameters)): v
        for v in reversed(range(signature.variants))
        if all(p.dtypes[v] and p.formats[v] in PLAIN_FORMATS for p in parameters)
    }
    if not variants or soc.chip is None:
        return nothing("every variant needs a format other than ND")
    for attribute in signature.attributes:
        if attribute.required and attribute.default is None:
            return nothing(f"the attribute {attribute.name} has no default")
    for p in signature.inputs:
        if p.value_dependent or (_INDEX_LIKE.search(p.name.lower()) and all(d and "int" in d.kind for d in p.dtypes)):
            return nothing(f"only you know the valid values of the input {p.name}")
    planned: list[Case | Unrunnable] = []
    refusal = ""
    for label, variant in reversed(variants.items()):
        bits = [dtype.bits for p in parameters if (dtype := p.dtypes[variant])]
        all_sizes = sizes(soc.chip, bits[0], sum(bits))
        for layout in _layouts(signature):
            try:
                probe(_case(label, signature, variant, layout, all_sizes[1], infer))
            except OperatorFault as fault:
                refusal = refusal or fault.reason
                continue
            for size in all_sizes:
                try:
                    planned.append(_case(label, signature, variant, layout, size, infer))
                except Refused as refused:
                    planned.append(Unrunnable.stopped(f"{size.name}_{label}", refused, Origin.GENERATED))
            break
    return tuple(planned) or nothing(f"the operator turns down every shape tried ({refusal})")


def _layouts(signature: Signature) -> Iterator[Layout]:
    for rank in range(1, _MAX_RANK + 1):
        yield Layout(rank, tuple("one" if p.scalar else "full" for p in signature.inputs))


def _case(label: str, signature: Signature, variant: int, layout: Layout, size: Size, infer: Infer) -> Case:
    def slot(parameter: Parameter, shape: tuple[int, ...]) -> Slot:
        dtype = parameter.dtypes[variant]
        assert dtype is not None
        tensor = TensorSpec(shape, dtype, parameter.formats[variant])
        return (tensor, tensor) if parameter.kind == "dynamic" else tensor

    full = size.shape(layout.rank)
    attributes = {a.name: typed_attribute(a.default, a) for a in signature.attributes if a.default is not None}
    case = Case(
        f"{size.name}_{label}",
        tuple(
            slot(p, full if role == "full" else (1,)) for p, role in zip(signature.inputs, layout.roles, strict=True)
        ),
        tuple(slot(p, full) for p in signature.outputs),
        attributes,
        Origin.GENERATED,
        arguments=repr(attributes),
    )
    shapes = [full if shape is None else shape or (1,) for shape in infer(case)]
    case = replace(case, outputs=tuple(map(slot, signature.outputs, shapes)))
    return replace(case, inplace=same_names(case, signature))
