"""The one function that says what a raw result means: its status, and whether it leaves the run red.

It is pure, and reads no message. docs/gate.md gives its rules in words.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import Enum, auto

from ci_runner.domain.case import Origin
from ci_runner.domain.comparison import Comparison, drift, may_have_drifted
from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.domain.status import Ending, SkipKind, Status
from ci_runner.pipeline.gate import evidence
from ci_runner.pipeline.gate.acceptance import Acceptance
from ci_runner.pipeline.gate.growth import excess, is_profiled
from ci_runner.pipeline.gate.guesses import guess_behind
from ci_runner.pipeline.protocol import TEST_STAGES, Entry, RawResult, Stage
from ci_runner.settings import Settings

_SKIPS = {
    Ending.NOT_MODELLED: SkipKind.NOT_MODELLED,
    Ending.OVER_MEMORY: SkipKind.OVER_BUDGET,
    Ending.TOO_SLOW: SkipKind.OVER_BUDGET,
    Ending.NO_TIME: SkipKind.OVER_BUDGET,
    Ending.DISABLED: SkipKind.DISABLED,
    Ending.DROPPED: SkipKind.DISABLED,
    Ending.OTHER_LEVEL: SkipKind.OTHER_LEVEL,
    Ending.NO_CASES: SkipKind.NO_CASES,
}
_GENERATED_SKIPS = {Ending.PLUGIN_RAISED: SkipKind.REFUSED, Ending.PLUGIN_TOO_SLOW: SkipKind.OVER_BUDGET}
"""Nobody wrote a plugin with the dtypes and sizes of a generated case in mind."""


class Rule(Enum):
    """Why the base makes a case red."""

    LOST = auto()
    """What ran clean at the base must run clean now."""
    NEW = auto()
    """New work needs evidence."""
    WORSE = auto()
    """The case failed at the base, and now fails in another way."""
    MOVED = auto()
    """With no golden, the base is the golden."""


@dataclass(frozen=True)
class Base:
    """What the base commit says of a case."""

    twin: RawResult | None = None
    """The case's raw result at the base. None if the base lacks the case, or if it did not need to run there."""
    same: bool = True
    """False if the twin is that of another row with this name, or of the operator as a whole."""
    warnings: Collection[evidence.Place] = ()
    """The warnings of all the operator's cases at the base."""
    budget_lowered: bool = False
    """The change's own settings shorten the time budget."""


@dataclass(frozen=True)
class Circumstances:
    entry: Entry
    settings: Settings
    edited: bool = True
    base: Base | None = None
    acceptance: Acceptance = Acceptance()  # noqa: RUF009 (it is frozen)


@dataclass(frozen=True)
class Blame:
    status: Status
    reason: str = ""
    findings: tuple[Finding, ...] = ()
    skip: SkipKind | None = None
    ran: bool = False
    """The kernel was started, on a case that is known to suit it or that ran clean."""
    pre_existing: bool = False
    outputs_changed: bool | None = None
    untested: str | None = None
    """Why the case leaves the run `untested`, unless that is `allowed`."""
    allowed: bool = False
    rule: Rule | None = None

    @property
    def fails(self) -> bool:
        return self.status in (Status.FAILED, Status.ERROR) and not self.pre_existing

    @property
    def red(self) -> bool:
        return self.fails or (self.untested is not None and not self.allowed)


def blame(raw: RawResult, case: Circumstances) -> Blame:
    base, origin = case.base, case.entry.origin
    twin = evidence.graded(base.twin, origin) if base and base.twin else None
    head = evidence.graded(raw, origin, twin)
    if head.ending in (Ending.CANCELLED, Ending.OUR_FAULT):
        return Blame(Status.ERROR, head.reason, head.findings)
    if case.entry.carried and twin:
        head = _as_carried(head, twin)
    alone = _alone(head, case)
    return _accepted(_beside_base(alone, head, twin, case, base) if base else alone, alone, case.acceptance)


def _alone(head: RawResult, case: Circumstances) -> Blame:
    """What a raw result means without a base."""
    origin, findings = case.entry.origin, head.findings
    started = head.stage in (Stage.LAUNCH, Stage.GOLDEN, Stage.COMPARE) and not head.compile_errors

    def skipped(kind: SkipKind, reason: str) -> Blame:
        kept = kind not in (SkipKind.DOUBTFUL, SkipKind.REFUSED)
        notes = tuple(replace(finding, severity=Severity.NOTE) for finding in findings)
        return Blame(Status.SKIPPED, reason, findings if kept else notes, kind)

    if head.ending is Ending.REFUSED and origin is not Origin.OWN:
        refusal = Blame(Status.SKIPPED, f"the operator refuses this {origin} case: {head.reason}", (), SkipKind.REFUSED)
        return replace(refusal, reason=head.reason) if head.stage is Stage.PLAN else refusal
    if fault := _fault(head, case.settings):
        if doubt := (not head.errors and head.doubt) or _guess(head, case.entry):
            reason = f"the case itself may be invalid: {doubt}. Add a row to test this ({fault})"
            return skipped(SkipKind.DOUBTFUL, reason)
        if head.unprepared:
            return Blame(Status.ERROR, f"{head.unprepared}. Without it the case fails ({fault})", findings)
        # Many kernels are right for more dtypes than they declare, so such a row runs.
        if head.undeclared and origin is Origin.OWN:
            return Blame(Status.ERROR, f"{head.undeclared}. Correct the row ({fault})", findings, ran=started)
        return Blame(Status.FAILED, fault, findings, ran=started)
    if head.ending in _SKIPS:
        return skipped(_SKIPS[head.ending], head.reason)
    if case.settings.strict and head.warnings:
        return Blame(Status.FAILED, f"a warning, under --strict: {_quote(head.warnings[0])}", findings, ran=started)
    if head.ending in _GENERATED_SKIPS and origin is Origin.GENERATED:
        reason = f"the generated case does not suit the plugin: {head.reason}"
        return Blame(Status.SKIPPED, reason, findings, _GENERATED_SKIPS[head.ending])
    if head.ending in evidence.TEST_ENDINGS:
        return Blame(Status.ERROR, head.reason, findings, ran=started)
    if head.ending is Ending.UNCOMPARED:
        return Blame(Status.UNCOMPARED, head.reason, findings, ran=True)
    return Blame(Status.PASSED, "", findings, ran=head.ending is Ending.COMPARED)


def _fault(head: RawResult, settings: Settings) -> str | None:
    """The operator's fault, in words. It counts even if the test's own code failed afterwards."""
    which = f" (in launch {head.launches} of {settings.repeat})" if head.launches > 1 else ""
    if head.ending in (Ending.FAULT, Ending.REFUSED):
        return head.reason or str(head.ending)
    if head.errors:
        return f"{_quote(head.errors[0])}{which}"
    return f"output {head.wrong[0].output}: {head.wrong[0].message}{which}" if head.wrong else None


def _guess(head: RawResult, entry: Entry) -> str | None:
    return guess_behind(entry.guesses, head.findings, wrong=bool(head.wrong))


def _quote(finding: Finding) -> str:
    return f"{finding.kind}: {finding.headline}"


def _as_carried(head: RawResult, twin: RawResult) -> RawResult:
    """A dropped case keeps the base's result if its outputs are the same: the new golden was not written for it."""
    if head.outputs and head.outputs == twin.outputs and head.ending in (Ending.COMPARED, *evidence.TEST_ENDINGS):
        return head.having(ending=twin.ending, stage=twin.stage, reason=twin.reason, comparisons=twin.comparisons)
    return head


def _beside_base(alone: Blame, head: RawResult, twin: RawResult | None, case: Circumstances, base: Base) -> Blame:
    if head.ending is Ending.NO_TIME and base.budget_lowered:
        untested = f"has no time, since the change lowers the time budget: {alone.reason}"
        return replace(alone, untested=untested, rule=Rule.LOST)
    if twin is not None and evidence.is_silent(twin):
        return _unanswered(alone, head, twin, case)
    was_clean = twin is not None and evidence.ran_clean(twin) and not (case.settings.strict and twin.warnings)
    alike = twin is not None and base.same and evidence.ends_alike(head, twin)
    if was_clean and twin and (loss := _lost_ground(alone, head, twin, case.settings)):
        result, alike = replace(loss, rule=Rule.LOST), False
    elif alike and alone.fails:
        result = _already_failing(alone, case)
    else:
        worse_way = twin is not None and base.same and alone.fails and evidence.fails_in_a_new_way(head, twin)
        result = replace(alone, rule=Rule.WORSE) if worse_way else alone
    if alike or evidence.ran_clean(head):
        if worse := _worse(head, twin, case.settings, base):
            return replace(worse, ran=alone.ran, rule=Rule.LOST if was_clean else None)
        # A case with other inputs is not compared. The base's own is carried over beside it.
        comparable = twin is not None and (case.entry.carried or head.inputs_digest == twin.inputs_digest)
        if twin and comparable and (was_clean or alike) and twin.outputs:
            result = _without_golden(result, head, twin, edited=case.edited)
    if result.red or alone.status is not Status.SKIPPED:
        return result
    unproven = alone.skip is SkipKind.DOUBTFUL and not alike
    new_row = case.entry.new and not (twin and base.same) and _should_have_run(head)
    if unproven or new_row:
        return replace(result, untested=f"is new and gives no evidence: {alone.reason}", rule=Rule.NEW)
    return result


def _should_have_run(head: RawResult) -> bool:
    if head.ending is Ending.NO_TIME:
        return evidence.ran_far_longer(head, None)
    return head.ending is not Ending.DISABLED


def _unanswered(alone: Blame, head: RawResult, twin: RawResult, case: Circumstances) -> Blame:
    """For a case that the base had no time for. A failure counts as new, as does a skip that the change may cause."""
    if head.ending is Ending.NO_TIME:
        suspect = evidence.ran_far_longer(head, twin)
    else:
        suspect = alone.status is Status.SKIPPED and not evidence.ran_clean(head) and _should_have_run(head)
        suspect = suspect and (case.entry.new or alone.skip not in (SkipKind.OTHER_LEVEL, SkipKind.NO_CASES))
    if not suspect:
        return alone
    return replace(alone, untested=f"may have run at the base, which had no time for it: {alone.reason}", rule=Rule.NEW)


def _lost_ground(alone: Blame, head: RawResult, twin: RawResult, settings: Settings) -> Blame | None:
    """For a case that ran clean at the base: `failed` if the operator's code is the cause, and otherwise untested."""

    def failed(reason: str) -> Blame:
        return Blame(Status.FAILED, f"{reason}. It ran clean at the base", head.findings, ran=alone.ran)

    def lost(why: str) -> Blame:
        return alone if alone.fails else replace(alone, untested=why)

    if head.undeclared and not twin.undeclared:
        return failed(f"the definition no longer declares this case: {head.undeclared}")
    if alone.status is Status.FAILED:
        return alone
    if evidence.ran_clean(head):
        if evidence.compares_less(head, twin):
            return lost(f"was compared at the base, and now is not: {alone.reason}")
        if len(head.inferred) < len(twin.inferred):
            gone = next(iter(sorted({*twin.inferred} - {*head.inferred})), "more")
            return lost(f"had inference give {gone} at the base, and now it does not")
        return None
    same_inputs = head.inputs_digest in (None, twin.inputs_digest)
    # With the same inputs and the same outputs, only the golden has changed.
    only_golden = bool(head.outputs) and head.outputs == twin.outputs and not head.errors
    if (fault := _fault(head, settings)) and same_inputs and not only_golden:
        return failed(fault)
    if head.ending is Ending.OVER_MEMORY and head.stage is Stage.LAUNCH:
        return failed(head.reason)
    far_longer = head.ending in (Ending.TOO_SLOW, Ending.NO_TIME) and evidence.ran_far_longer(head, twin)
    if far_longer and head.stage not in TEST_STAGES:
        return failed(f"it was cut off after {head.running:.1f} s, and took {twin.running:.2g} s before: {head.reason}")
    if head.ending is Ending.NO_TIME and not far_longer and not fault:
        return None
    return lost(f"ran at the base, and now it is {alone.status}: {alone.reason}")


def _already_failing(alone: Blame, case: Circumstances) -> Blame:
    entry, obstacle = case.entry, ""
    if case.settings.fail_on == "any" and not entry.carried:
        obstacle = ", but --fail-on is any"
    elif case.edited and entry.origin is Origin.OWN and not entry.carried and entry.build is None:
        obstacle = ", but an edited operator's own rows must pass: fix it, or list it as a known failure"
    return replace(alone, reason=f"{alone.reason}. It fails at the base too{obstacle}", pre_existing=not obstacle)


def _worse(head: RawResult, twin: RawResult | None, settings: Settings, base: Base) -> Blame | None:
    """A new warning, a grown error or more work, in a case that is otherwise as it was."""
    if warnings := evidence.new_warnings(head, twin, base.warnings):
        return Blame(Status.FAILED, f"the change introduces this warning: {_quote(warnings[0])}", head.findings)
    if twin is None or twin.inputs_digest != head.inputs_digest:
        return None
    found = [
        Finding(Kind.DRIFT, Severity.ERROR, f"output {now.output}: {grown}")
        for now, before in zip(head.comparisons, twin.comparisons, strict=False)
        if head.outputs != twin.outputs and (grown := drift(now, before))
    ]
    if settings.max_growth is not None and is_profiled(head) and is_profiled(twin):
        found += excess(twin.profile, head.profile, settings.max_growth)
    return Blame(Status.FAILED, _quote(found[0]), (*head.findings, *found)) if found else None


def _without_golden(result: Blame, head: RawResult, twin: RawResult, *, edited: bool) -> Blame:
    """Compares the outputs that have no golden with the base's."""
    # A golden that cannot run is an error that an old entry may accept, so the outputs are still compared.
    if (result.fails and result.status is Status.FAILED) or not evidence.without_golden(head):
        return result
    changed = evidence.changed_outputs(head, twin)
    compared = {comparison.output: comparison for comparison in head.against_base}
    moved = [(name, how) for name in changed if name in compared and (how := _how_it_moved(compared[name]))]
    result = replace(result, outputs_changed=bool(changed))
    if not moved and not compared.keys() >= {*changed}:
        why = "has no golden, and its outputs differ from the base's in a way that could not be measured"
        return replace(result, untested=why, rule=Rule.MOVED)
    if not moved:
        news = "changed since the base, within their standard" if changed else "are the same as at the base"
        return replace(result, reason=f"{result.reason}. Its outputs {news}")
    message = "output {} has no golden, and differs from the base's: {}".format(*moved[0])
    finding = Finding(Kind.OUTPUTS_MOVED, Severity.WARNING if edited else Severity.ERROR, message)
    result = replace(result, findings=(*result.findings, finding), rule=Rule.MOVED)
    if edited:
        reason = f"{result.reason}. Its outputs changed since the base"
        return replace(result, reason=reason, untested=f"needs a golden: {message}")
    return replace(result, status=Status.FAILED, skip=None, pre_existing=False, reason=_quote(finding))


def _how_it_moved(against_base: Comparison) -> str | None:
    """Rounding every element in one direction stays within any tolerance, and still moves the output."""
    if not against_base.passed:
        return against_base.message or "beyond its standard"
    if may_have_drifted(against_base):
        return "nearly all its differences have one sign, or are far more than rounding"
    return None


def _accepted(result: Blame, alone: Blame, acceptance: Acceptance) -> Blame:
    """What the change makes worse needs an entry that the change itself adds."""
    if not (result.red or result.pre_existing):
        return result
    lasting = result.rule in (None, Rule.NEW)
    known = acceptance.known_now
    if lasting and not known:
        known = acceptance.known
    if known:
        reason = f"known failure: {known} ({result.untested or result.reason})"
        accepted = replace(result, status=Status.SKIPPED, skip=SkipKind.KNOWN_FAILURE, reason=reason)
        return replace(accepted, pre_existing=False, untested=None)
    by_run = acceptance.allowed_by_run and result.rule is not Rule.MOVED
    if result.untested and (acceptance.allowed_now or by_run or (lasting and acceptance.allowed)):
        return replace(result, allowed=True)
    # `allow_untested` accepts a case that no longer runs, or that has no golden. It accepts no wrong result.
    no_evidence = result.rule is Rule.MOVED or (result.rule is Rule.LOST and alone.status is Status.SKIPPED)
    if result.fails and no_evidence and acceptance.allowed_now:
        kept = replace(alone, pre_existing=alone.fails, outputs_changed=result.outputs_changed, rule=result.rule)
        return replace(kept, untested=f"would fail: {result.reason}", allowed=True)
    if acceptance.known or (result.untested and acceptance.allowed):
        advice = ". Only an entry that this change adds or rewords can accept that"
        return replace(result, reason=result.reason + advice, untested=result.untested and result.untested + advice)
    return result
