"""Which cases an operator gets on a SoC: its own rows, else another SoC's, else generated ones."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ci_runner.cases.rows.binding import Infer, bind, variant_of
from ci_runner.cases.rows.columns import RowError
from ci_runner.cases.rows.discovery import is_for, operator_rows, uniquely_named
from ci_runner.cases.rows.reader import Row
from ci_runner.cases.search.oracle import Probe
from ci_runner.cases.unrunnable import Unrunnable
from ci_runner.domain.case import Case, Origin, TensorSpec, flatten
from ci_runner.domain.errors import CaseStopped, Refused, ValuesWithheld
from ci_runner.domain.operator import Operator
from ci_runner.domain.signature import Signature
from ci_runner.domain.socs import Soc, SocTable
from ci_runner.domain.status import Ending


def plan_cases(
    root: Path,
    operator: Operator,
    soc: Soc,
    socs: SocTable,
    signature: Signature,
    infer: Infer,
    probe: Probe,
) -> tuple[Case | Unrunnable, ...]:
    """Never empty: with nothing to run, one `Unrunnable` says why. Names are unique."""
    rows = operator_rows(root, operator)
    own = [row for row in rows if is_for(row, soc, socs)]
    if any(row.level == "kernel" for row in own):
        stray = [row for row in rows if row.enabled and not any(is_for(row, it, socs) for it in (soc, *socs.socs))]
        named = uniquely_named(own + stray)
        return (*(_own(row, signature, infer) for row in named[: len(own)]), *map(_stray, named[len(own) :]))
    others = [row for row in rows if row.level == "kernel" and row.enabled and not row.problem]
    named = uniquely_named(own + others)
    skipped = [_own(row, signature, infer) for row in named[: len(own)]]
    cases: Sequence[Case | Unrunnable] = _borrowed(named[len(own) :], signature, infer)
    if not any(_may_run(case, probe) for case in cases if isinstance(case, Case)):
        from ci_runner.cases.search.generated import generate  # A run of rows need not wait for this import.

        generated = generate(operator, soc, signature, infer, probe)
        cases = generated if not cases or any(isinstance(case, Case) for case in generated) else cases
    taken = {case.name for case in cases}
    return (*cases, *(row for row in skipped if row.name not in taken))


def row_names(root: Path, operator: Operator, soc: Soc, socs: SocTable) -> tuple[str, ...]:
    """The names of the operator's own rows that would run on this SoC, or be errors."""
    rows = uniquely_named([row for row in operator_rows(root, operator) if is_for(row, soc, socs)])
    return tuple(row.name for row in rows if row.level == "kernel" and row.enabled)


def _own(row: Row, signature: Signature, infer: Infer) -> Case | Unrunnable:
    def unrunnable(ending: Ending, reason: str) -> Unrunnable:
        return Unrunnable(row.name, ending, reason, row=row)

    if not row.enabled:
        return unrunnable(Ending.DISABLED, f"disabled in {row.place}")
    if row.level != "kernel":
        reason = f"{row.place} tests the {row.level} interface, and only kernel rows are run"
        return unrunnable(Ending.OTHER_LEVEL, reason)
    if row.problem:
        return unrunnable(Ending.BAD_TEST, f"{row.place}: {row.problem}")
    try:
        return bind(row, signature, infer, Origin.OWN)
    except RowError as error:
        return unrunnable(Ending.BAD_TEST, f"{row.place}: {error}")
    except CaseStopped as stop:
        return unrunnable(stop.ending, stop.reason)


def _stray(row: Row) -> Unrunnable:
    """No run on any SoC would take this row, so it is reported: a typo must not hide a row."""
    series = f" and its soc_series ({', '.join(row.socs)})" if row.socs else ""
    reason = f"{row.place} is for no known SoC, by its folder{series}. Correct that, or add the SoC to extra_socs"
    return Unrunnable(row.name, Ending.DISABLED, reason, row=row)


def _borrowed(rows: Sequence[Row], signature: Signature, infer: Infer) -> list[Case]:
    cases = []
    for row in rows:
        # Another SoC may have other parameters, so a row that does not fit is no fault.
        with suppress(RowError, CaseStopped):
            cases.append(bind(row, signature, infer, Origin.BORROWED))
    suited = (case for case in cases if variant_of(case.inputs, case.outputs, signature) is not None)
    # Frameworks usually do not pass empty tensors to a kernel, and only some SoCs' kernels accept them.
    filled = (case for case in suited if all(tensor.elements for tensor in flatten(case.inputs)))
    return [as_inferred(case, infer) for case in filled]


def _may_run(case: Case, probe: Probe) -> bool:
    try:
        probe(case)
    except CaseStopped as stop:
        return not isinstance(stop, Refused) or isinstance(stop, ValuesWithheld)
    return True


def as_inferred(case: Case, infer: Infer) -> Case:
    """The case with the inferred output sizes. A row's sizes may be inexact, or meant for another SoC."""
    if len(case.inplace) == len(case.outputs):
        return case
    try:
        shapes = infer(case)
    except CaseStopped:
        return case
    outputs = list(case.outputs)
    for position, (slot, shape) in enumerate(zip(case.outputs, shapes, strict=True)):
        fixed = position not in case.unknown_shapes and position not in case.inplace
        if not fixed or shape is None or not isinstance(slot, TensorSpec):
            continue
        if not slot.ori_shape and math.prod(shape) != slot.elements:
            outputs[position] = replace(slot, shape=shape or (1,))
    return replace(case, outputs=tuple(outputs))
