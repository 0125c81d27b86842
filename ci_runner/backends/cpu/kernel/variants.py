"""The combinations of dtypes and formats that an operator's kernel is built for."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, TypeAlias

from ci_runner.cases.rows.binding import variant_of
from ci_runner.domain.case import Case, members
from ci_runner.domain.dtypes import DType, find_dtype
from ci_runner.domain.errors import OperatorFault
from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.domain.operator import Operator
from ci_runner.domain.signature import Signature
from ci_runner.domain.socs import Soc
from ci_runner.repo.tree import Tree, join


@dataclass(frozen=True)
class Form:
    dtype: DType | None
    format: str = "ND"

    def __str__(self) -> str:
        return f"{self.dtype}" if self.format == "ND" else f"{self.dtype}-{self.format}"


VariantForms: TypeAlias = tuple[Form | None, ...]
"""A form for each input and output. None stands for a parameter that the build defines no macros for."""


def variant_label(variant: VariantForms) -> str:
    """Such as `float16`, or `float16x2_int32` for two parameters of one dtype and a third of another."""
    runs = [(str(form or "none"), len(list(run))) for form, run in groupby(variant)]
    return "_".join(name if count == 1 or len(runs) == 1 else f"{name}x{count}" for name, count in runs)


def variant_reached(case: Case, signature: Signature) -> VariantForms:
    declared = _defined(signature, variant_of(case.inputs, case.outputs, signature) or 0)
    slots = (members(slot) for slot in (*case.inputs, *case.outputs))
    pairs = zip(declared, slots, strict=False)
    return tuple(Form(slot[0].dtype, form.format) if slot else form for form, slot in pairs)


def declared_variants(tree: Tree, operator: Operator, soc: Soc, signature: Signature) -> list[VariantForms]:
    """The repository's build takes the operator's list of binaries, and without one the definition."""
    lists = (f"op_host/config/{name}/{operator.name}_binary.json" for name in (soc.name, *soc.aliases))
    if file := next(filter(tree.is_file, (join(operator.folder, name) for name in lists)), None):
        try:
            variants = [tuple(_listed(binary, signature)) for binary in json.loads(tree.text(file))["op_list"]]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            message = f"the list of binaries cannot be read: {error!r}"
            place = Finding(Kind.COMPILE_ERROR, Severity.ERROR, message, file, getattr(error, "lineno", 1))
            raise OperatorFault(message, [place]) from None
    else:
        variants = [_defined(signature, index) for index in range(max(signature.variants, 1))]
    return list(dict.fromkeys(variants))


def _defined(signature: Signature, index: int) -> tuple[Form, ...]:
    return tuple(
        Form(it.dtypes[index] if it.dtypes else None, it.formats[index] if it.formats else "ND")
        for it in signature.parameters
    )


def _listed(binary: Any, signature: Signature) -> Iterator[Form | None]:
    for side, parameters in (("inputs", signature.inputs), ("outputs", signature.outputs)):
        tensors = dict(enumerate(binary.get(side) or ()))
        for position in range(len(parameters)):
            tensor = tensors.get(position)
            first = tensor[0] if tensor and isinstance(tensor, list) else tensor
            yield Form(find_dtype(first["dtype"]), str(first.get("format", "ND"))) if first else None
