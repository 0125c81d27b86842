"""Which of an operator's cases a plan asks for. Runs in a worker."""

import pickle
from collections.abc import Sequence
from dataclasses import replace

from ci_runner.cache.store import digest
from ci_runner.cases.budget import memory_needed, spread
from ci_runner.cases.unrunnable import Unrunnable
from ci_runner.domain.case import Case, each
from ci_runner.domain.status import Ending
from ci_runner.pipeline.messages import PlannedCases, Task
from ci_runner.pipeline.patterns import matches, unmatched
from ci_runner.pipeline.protocol import Ended, Entry, Plan, Planned, RawResult, Rerun, Stage, Target
from ci_runner.settings import GIB, Settings

PlannedRow = Case | Unrunnable

_BROKEN = (Ending.FAULT, Ending.BAD_TEST)


def choose(plan: Plan, task: Task, rows: Sequence[PlannedRow], builds: Sequence[str]) -> PlannedCases:
    """`builds` are the labels of the variants that the operator declares."""
    target, rerun = task.target, task.target.rerun
    wanted = [row for row in rows if matches(row.name, plan.patterns)]
    stops = {row.name: stop for row in wanted if (stop := _stop(row, plan.settings))}
    names = _at_most(wanted, stops, target, plan.settings.max_cases)
    if rerun is not None:
        names = _for_rerun([it for it in wanted if isinstance(it, Case) and it.name not in stops], names, rerun)
    chosen = [row for row in wanted if row.name in names]
    compiled = [_build_entry(label) for label in builds]
    planned = Planned(
        target=task.index,
        entries=(
            *(_entry(row, target, plan, runnable=row.name not in stops) for row in chosen),
            *(it for it in compiled if matches(it.name, plan.patterns) and (rerun is None or it.name in names)),
        ),
        unmatched=unmatched(plan.patterns, [*(row.name for row in rows), *(entry.name for entry in compiled)]),
        left_out=len(wanted) - len(chosen),
    )
    ended = (Ended(target=task.index, case=row.name, raw=stops[row.name]) for row in chosen if row.name in stops)
    return PlannedCases(planned=planned, ended=tuple(ended))


def _stop(row: PlannedRow, settings: Settings) -> RawResult | None:
    """The end of a case that will not run."""
    if isinstance(row, Unrunnable):
        return RawResult(ending=row.ending, stage=Stage.PLAN, reason=row.reason)
    if (needed := memory_needed(row) / GIB) <= settings.memory:
        return None
    reason = f"over budget: it needs {needed:,.3g} GiB of memory, and --memory allows {settings.memory:g}"
    return RawResult(ending=Ending.OVER_MEMORY, stage=Stage.PLAN, reason=reason)


def _at_most(rows: Sequence[PlannedRow], stops: dict[str, RawResult], target: Target, limit: int | None) -> set[str]:
    """Rows that cannot run only fill places that are left over. A broken row and a new one are never left out."""
    if limit is None:
        return {row.name for row in rows}
    needed = {row.name for row in rows if _is_new(row, target)}
    cases = [row for row in rows if isinstance(row, Case) and row.name not in stops]
    kept = [case.name for case in spread(cases, limit)]
    for row in (row for row in rows if row.name in stops):
        ending = stops[row.name].ending
        if ending in _BROKEN or (ending is Ending.REFUSED and _place(row)):
            needed.add(row.name)
        elif len(kept) < limit:
            kept.append(row.name)
    return {*kept, *needed}


def _for_rerun(cases: Sequence[Case], usual: set[str], rerun: Rerun) -> set[str]:
    """`usual` names the cases that a run of the base itself would take."""
    smallest = sorted(cases, key=memory_needed)
    one_of_each_variant = {_variant(case): case for case in reversed(smallest)}.values()
    samples = sorted(one_of_each_variant, key=memory_needed)[: rerun.samples]
    known = rerun.known
    gone = [] if known is None else [it for it in cases if it.name in usual and _fingerprint(it) not in known]
    return {*rerun.names, *(case.name for case in (*samples, *gone))}


def _entry(row: PlannedRow, target: Target, plan: Plan, *, runnable: bool) -> Entry:
    fingerprint = _fingerprint(row) if plan.digests else ""
    new = _is_new(row, target)
    if isinstance(row, Unrunnable) or not runnable:
        return Entry(name=row.name, origin=row.origin, fingerprint=fingerprint, new=new)
    return Entry(
        name=row.name,
        origin=row.origin,
        fingerprint=fingerprint,
        new=new,
        memory=memory_needed(row),
        variant=_variant(row),
        case=pickle.dumps(row),
        guesses=row.guesses,
    )


def _build_entry(label: str) -> Entry:
    name = f"(build {label})"
    return Entry(name=name, fingerprint=digest(name), variant=name, build=label)


def _fingerprint(row: PlannedRow) -> str:
    """A digest of all that decides what is launched. A tolerance and a guess only decide how a launch is graded."""
    if isinstance(row, Unrunnable):
        return digest(row.name, row.ending, repr(row.row and replace(row.row, file="", line=0)))
    outputs = each(row.outputs, lambda tensor: replace(tensor, tolerance=None))
    return digest(repr(replace(row, file=None, row=None, guesses=(), outputs=outputs)))


def _place(row: PlannedRow) -> tuple[str | None, int | None] | None:
    if isinstance(row, Case):
        return row.file, row.row
    return (row.row.file, row.row.line) if row.row else None


def _is_new(row: PlannedRow, target: Target) -> bool:
    return _place(row) in target.new_rows


def _variant(case: Case) -> str:
    return ",".join(tensor.dtype.name for tensor in case.tensors)
