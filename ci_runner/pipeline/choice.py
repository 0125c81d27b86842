"""Which of an operator's cases a plan asks for. Runs in a worker."""

import pickle
from collections.abc import Sequence
from dataclasses import replace

from ci_runner.cache.store import digest
from ci_runner.cases.budget import memory_needed, spread
from ci_runner.cases.unrunnable import Unrunnable
from ci_runner.domain.case import Case
from ci_runner.domain.status import SkipKind, Status
from ci_runner.pipeline.messages import Sorted
from ci_runner.pipeline.patterns import matches, unmatched
from ci_runner.pipeline.plan import Attempt, Ended, Entry, Plan, Planned, Rerun, Stage
from ci_runner.settings import GIB, Settings

Row = Case | Unrunnable


def choose(plan: Plan, index: int, rerun: Rerun | None, rows: Sequence[Row]) -> Sorted:
    wanted = [_within_budget(row, plan.settings) for row in rows if matches(row.name, plan.patterns)]
    chosen = _at_most(wanted, plan.settings.max_cases) if rerun is None else _for_rerun(wanted, rerun)
    planned = Planned(
        target=index,
        entries=tuple(_entry(row, plan) for row in chosen),
        unmatched=unmatched(plan.patterns, [row.name for row in rows]),
        left_out=len(wanted) - len(chosen),
    )
    ended = (
        Ended(
            target=index,
            case=row.name,
            attempt=Attempt(status=row.status, stage=Stage.PLAN, reason=row.reason, skip=row.skip),
        )
        for row in chosen
        if isinstance(row, Unrunnable)
    )
    return Sorted(planned=planned, ended=tuple(ended))


def _within_budget(row: Row, settings: Settings) -> Row:
    if isinstance(row, Unrunnable) or (needed := memory_needed(row) / GIB) <= settings.memory:
        return row
    reason = f"over budget: it needs {needed:,.3g} GiB of memory, and --memory allows {settings.memory:g}"
    return Unrunnable(row.name, Status.SKIPPED, reason, SkipKind.OVER_BUDGET, row.origin)


def _at_most(rows: Sequence[Row], limit: int | None) -> Sequence[Row]:
    """Skipped rows only fill places that are left over. A broken row is never left out."""
    if limit is None:
        return rows
    kept = [case.name for case in spread([row for row in rows if isinstance(row, Case)], limit)]
    unrunnable = [row for row in rows if isinstance(row, Unrunnable)]
    kept += [row.name for row in unrunnable if row.status is Status.SKIPPED][: limit - len(kept)]
    names = {*kept, *(row.name for row in unrunnable if row.status is not Status.SKIPPED)}
    return [row for row in rows if row.name in names]


def _for_rerun(rows: Sequence[Row], rerun: Rerun) -> Sequence[Row]:
    smallest = sorted((row for row in rows if isinstance(row, Case)), key=memory_needed)
    one_of_each_variant = {_variant(case): case for case in reversed(smallest)}.values()
    witnesses = sorted(one_of_each_variant, key=memory_needed)[: rerun.witnesses]
    names = {*rerun.names, *(case.name for case in witnesses)}
    return [row for row in rows if row.name in names]


def _entry(row: Row, plan: Plan) -> Entry:
    if isinstance(row, Unrunnable):
        return Entry(name=row.name, origin=row.origin, fingerprint=digest(row.status, row.skip or ""))
    return Entry(
        name=row.name,
        origin=row.origin,
        fingerprint=digest(repr(replace(row, file=None, row=None))) if plan.digests else "",
        memory=memory_needed(row),
        variant=_variant(row),
        case=pickle.dumps(row),
    )


def _variant(case: Case) -> str:
    return ",".join(tensor.dtype.name for tensor in case.tensors)
