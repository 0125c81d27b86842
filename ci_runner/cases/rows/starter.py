"""The case file and the golden that `init` writes."""

import csv
import io
import keyword
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import accumulate, cycle, islice, product
from typing import Any

from ci_runner.cases.rows.columns import DEFAULT_RANGE
from ci_runner.cases.search.choices import choices
from ci_runner.cases.search.draft import Draft
from ci_runner.cases.search.sizes import TAIL
from ci_runner.cases.search.variants import Variant, usable_variants
from ci_runner.domain.case import Case, Number, Slot, TensorSpec, flatten, members
from ci_runner.domain.errors import Refused, UsageError
from ci_runner.domain.signature import Signature

_MOST_VALUES = 4096
_TO_FILL_IN = "Give shapes, attributes and values that the operator accepts, then enable the row"


def case_file(op_name: str, signature: Signature, cases: Sequence[Case]) -> str:
    """The generated cases as rows. Without any, one disabled row for each dtype, which says what to fill in."""
    spelled = [case for case in cases if all(len(_values(t)) <= _MOST_VALUES for t in flatten(case.inputs))]
    rows = [_row(op_name, signature, case, enabled=bool(spelled)) for case in spelled or _placeholders(signature)]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _placeholders(signature: Signature) -> list[Case]:
    parameters = signature.parameters
    with_dtypes = [number for number in range(signature.variants) if all(p.dtypes[number] for p in parameters)]
    variants = usable_variants(signature) or {f"variant_{number}": Variant(signature, number) for number in with_dtypes}
    if not variants:
        raise UsageError(f"{signature.op_type} has no variant whose dtypes an array can hold, so it can have no cases.")
    options = choices(signature)
    cases: dict[str, Case] = {}
    for (label, variant), rank in product(variants.items(), sorted(options.ranks, key=lambda rank: rank == 1)):
        # A blocked format suits one rank only.
        with suppress(Refused):
            draft = Draft(options, rank, options.form, TAIL, (0,) * len(options.options))
            cases.setdefault(label, draft.case(variant, f"{TAIL.name}_{label}", TAIL))
    return list(cases.values())


def _values(tensor: TensorSpec) -> list[Number]:
    """A row gives one value or all, where a generated case may repeat a few."""
    values = tensor.values or ()
    return list(islice(cycle(values), min(tensor.elements, _MOST_VALUES + 1)) if len(values) > 1 else values)


def _row(op_name: str, signature: Signature, case: Case, *, enabled: bool) -> dict[str, str]:
    def cell(slots: Sequence[Slot], read: Callable[[TensorSpec], Any]) -> str:
        return repr(tuple(s and (tuple(map(read, s)) if isinstance(s, tuple) else read(s)) for s in slots))

    row = {"testcase_name": case.name, "op_name": op_name}
    for side, slots in (("input", case.inputs), ("output", case.outputs)):
        row[f"{side}_shapes"] = cell(slots, lambda tensor: tensor.shape)
        row[f"{side}_dtypes"] = cell(slots, lambda tensor: tensor.dtype.name)
        row[f"{side}_formats"] = cell(slots, lambda tensor: tensor.format)
        if any(tensor.ori_shape for tensor in case.tensors):
            row[f"{side}_ori_shapes"] = cell(slots, lambda tensor: tensor.plain_shape)
            row[f"{side}_ori_formats"] = cell(slots, lambda tensor: tensor.plain_format)
    if not signature.outputs:
        starts = list(accumulate((len(members(slot)) or 1 for slot in case.inputs), initial=0))
        row["output_inplace_indexes"] = repr(tuple(starts[source] for source in case.inplace.values()))
    given: dict[str, Any] = dict(case.attributes)
    for slot, parameter in zip(case.inputs, signature.inputs, strict=True):
        if isinstance(slot, TensorSpec) and slot.values is not None:
            given[parameter.name] = _values(slot)
    row["attributes"] = repr(given)
    row["input_data_ranges"] = cell(case.inputs, lambda tensor: tensor.data_range or DEFAULT_RANGE)
    doubts = ", ".join(guess.what for guess in case.guesses if guess.reach != "overrun")
    advice = f"Check what is guessed: {doubts}" if doubts else ""
    remark = advice if enabled else _TO_FILL_IN
    return {**row, "is_enabled": str(enabled), "remark": remark}


def golden_file(op_name: str, signature: Signature) -> str:
    """A golden that compares nothing until its author fills it in, and so can never pass a wrong kernel."""
    inputs = [_identifier(parameter.name) for parameter in signature.inputs]
    attributes = [
        f"{a.name}={a.default!r}" for a in signature.attributes if _identifier(a.name) == a.name not in inputs
    ]
    outputs = [
        _identifier(parameter.name) + ("_out" if parameter.name in inputs else "") for parameter in signature.outputs
    ]
    keyword_only = ["*", *attributes] if attributes else []
    # repr spells the non-finite floats as bare words.
    parameters = re.sub(r"=(-?inf|nan)\b", r'=float("\1")', ", ".join([*inputs, *keyword_only, "**kwargs"]))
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
