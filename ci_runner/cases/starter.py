"""The case file and the golden that `init` writes."""

import csv
import io
import keyword
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from ci_runner.cases.columns import DEFAULT_RANGE
from ci_runner.cases.drafts import Draft, Variant, plain_variants, unknowns
from ci_runner.cases.sizes import TAIL
from ci_runner.domain.case import Case, Slot, TensorSpec
from ci_runner.domain.errors import UsageError
from ci_runner.domain.signature import Signature

_BLANK = {"bool": False, "int": 0, "float": 1.0, "string": ""}


def case_file(op_name: str, signature: Signature, cases: Sequence[Case]) -> str:
    """The generated cases as rows. Without any, one disabled row for each dtype, which says what to fill in."""
    remark = ""
    if not cases:
        remark = f"Give {', '.join(unknowns(signature)) or 'shapes that the operator accepts'}, then enable the row"
        cases = _placeholders(signature)
    rows = [_row(op_name, signature, case, remark) for case in cases]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _placeholders(signature: Signature) -> list[Case]:
    parameters = (*signature.inputs, *signature.outputs)
    held = [number for number in range(signature.variants) if all(p.dtypes[number] for p in parameters)]
    variants = plain_variants(signature) or {f"variant_{number}": Variant(signature, number) for number in held}
    if not variants:
        raise UsageError(f"{signature.op_type} has no variant whose dtypes an array can hold, so it can have no cases.")
    draft = Draft(2, tuple("one" if p.scalar or p.value_dependent else "full" for p in signature.inputs))
    blanks: dict[str, Any] = {
        a.name: _BLANK.get(a.type, (0,)) for a in signature.attributes if a.required and a.default is None
    }
    cases = []
    for label, variant in variants.items():
        case = draft.case(variant, f"{TAIL.name}_{label}", TAIL, 0)
        inputs = tuple(
            replace(slot, values=(0,)) if parameter.value_dependent and isinstance(slot, TensorSpec) else slot
            for slot, parameter in zip(case.inputs, signature.inputs, strict=True)
        )
        cases.append(replace(case, inputs=inputs, attributes={**case.attributes, **blanks}))
    return cases


def _row(op_name: str, signature: Signature, case: Case, remark: str) -> dict[str, str]:
    def cell(slots: Sequence[Slot], read: Callable[[TensorSpec], Any]) -> str:
        return repr(tuple(s and (tuple(map(read, s)) if isinstance(s, tuple) else read(s)) for s in slots))

    row = {"testcase_name": case.name, "op_name": op_name}
    for side, slots in (("input", case.inputs), ("output", case.outputs)):
        row[f"{side}_shapes"] = cell(slots, lambda tensor: tensor.shape)
        row[f"{side}_dtypes"] = cell(slots, lambda tensor: tensor.dtype.name)
        row[f"{side}_formats"] = cell(slots, lambda tensor: tensor.format)
    given: dict[str, Any] = dict(case.attributes)
    for slot, parameter in zip(case.inputs, signature.inputs, strict=True):
        if isinstance(slot, TensorSpec) and slot.values is not None:
            given[parameter.name] = list(slot.values)
    row["attributes"] = repr(given)
    row["input_data_ranges"] = cell(case.inputs, lambda tensor: tensor.data_range or DEFAULT_RANGE)
    return {**row, "is_enabled": str(not remark), "remark": remark}


def golden_file(op_name: str, signature: Signature) -> str:
    """A golden that compares nothing until its author fills it in, and so can never pass a wrong kernel."""
    inputs = [_identifier(parameter.name) for parameter in signature.inputs]
    attributes = [
        f"{a.name}={a.default!r}" for a in signature.attributes if _identifier(a.name) == a.name not in inputs
    ]
    outputs = [_identifier(parameter.name) + "_out" * (parameter.name in inputs) for parameter in signature.outputs]
    # repr spells the non-finite floats as bare words.
    parameters = re.sub(
        r"=(-?inf|nan)\b", r'=float("\1")', ", ".join([*inputs, *["*"][: len(attributes)], *attributes, "**kwargs"])
    )
    lines = [
        f'__golden__ = {{"kernel": {{{op_name!r}: "golden"}}}}'.replace("'", '"'),
        "",
        "",
        f"def golden({parameters}):",
        '    """Inputs are numpy arrays: a list of them for a tensor list, and None for an absent one.',
        "",
        "    Compute each output with numpy or torch. One that stays None is not compared.",
        '    """',
        *(f"    {name} = None" for name in outputs),
        f"    return [{', '.join(outputs)}]",
    ]
    return "\n".join(lines) + "\n"


def _identifier(name: str) -> str:
    name = re.sub(r"\W|^(?=\d)", "_", name)
    return f"{name}_" if keyword.iskeyword(name) else name
