"""From attempts to results: warnings, the base, known failures, and whether an operator was tested at all."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ci_runner import SETTINGS_FILE
from ci_runner.domain.case import Origin
from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.domain.profiles import Profile
from ci_runner.domain.results import CaseResult, Notice, NoticeKind
from ci_runner.domain.status import SkipKind, Status
from ci_runner.pipeline.baseline import Baseline, fails_alike
from ci_runner.pipeline.growth import excess, is_profiled
from ci_runner.pipeline.ledger import Account
from ci_runner.pipeline.patterns import covers, fits
from ci_runner.pipeline.plan import Attempt, Entry, Stage
from ci_runner.pipeline.reproduce import Reproducer
from ci_runner.pipeline.verdict import blocks, untested
from ci_runner.reports.wording import some
from ci_runner.settings import Settings

_NO_TIME = dict.fromkeys((stage.value for stage in (Stage.INPUTS, Stage.LAUNCH, Stage.GOLDEN, Stage.COMPARE)), 0.0)


@dataclass(frozen=True)
class Files:
    """A case's files, relative to the results folder."""

    log: str | None = None
    arrays: tuple[str, ...] = ()


@dataclass(frozen=True)
class Judgement:
    """Of one operator on one SoC."""

    settings: Settings
    reproducer: Reproducer
    head: Account
    edited: bool
    base: Baseline | None
    """None if the run has no base."""

    def result(self, entry: Entry, attempt: Attempt, files: Files) -> CaseResult:
        judged = self._with_warnings(entry, attempt)
        by_new_warning = judged.broke and not attempt.broke
        twin = self.base.twin(entry, attempt) if self.base else None
        base_profile = twin.profile if twin and is_profiled(twin) and is_profiled(attempt) else None
        reproduce = self.reproducer.command(self.head.target, entry.name, strict=by_new_warning)
        if self.base and judged.held and (growth := self._growth(base_profile, attempt)):
            findings = (*judged.findings, growth)
            judged = judged.having(status=Status.FAILED, reason=f"{growth.kind}: {growth.message}", findings=findings)
            reproduce = self.reproducer.command(self.head.target, entry.name, base=self.base.commit)
        pre_existing, outputs_changed = False, None
        if self.base and self.base.fails_to_compile_alike(entry, attempt):
            reason = f"not modelled: the base has the same error, so it may be a gap in the model: {attempt.reason}"
            judged = judged.having(status=Status.SKIPPED, skip=SkipKind.NOT_MODELLED, reason=reason)
        elif attempt.doubt and not (twin and twin.held):
            judged = _doubted(attempt)
        elif judged.broke and not attempt.interrupted and (excuse := self._known_failure(entry.name)):
            reason = f"known failure: {excuse} ({judged.reason})"
            judged = judged.having(status=Status.SKIPPED, skip=SkipKind.KNOWN_FAILURE, reason=reason)
        elif judged.broke and twin and fails_alike(judged, self._strictly(twin)):
            obstacle = self._why_it_must_hold(entry)
            pre_existing = obstacle is None
            judged = judged.having(reason=f"{judged.reason}. It fails at the base too{obstacle or ''}")
        elif judged.status is Status.UNCOMPARED and twin and twin.outputs_digest:
            outputs_changed = twin.outputs_digest != attempt.outputs_digest
            news = "changed since the base" if outputs_changed else "are the same as at the base"
            judged = judged.having(reason=f"{judged.reason}. Its outputs {news}")
        target = self.head.target
        result = CaseResult(
            operator=target.operator,
            soc=target.soc,
            case=entry.name,
            status=judged.status,
            reason=judged.reason,
            skip=judged.skip,
            origin=entry.origin,
            pre_existing=pre_existing,
            outputs_changed=outputs_changed,
            findings=judged.findings,
            golden=judged.golden,
            comparisons=judged.comparisons,
            profile=judged.profile,
            base_profile=base_profile,
            provenance=judged.provenance,
            seconds=_NO_TIME | judged.seconds,
            reproduce=reproduce,
            log=files.log,
            arrays=files.arrays,
        )
        result.shrink()
        return result

    def notices(self, results: Sequence[CaseResult], *, left_empty: bool) -> Iterator[Notice]:
        operator, soc = self.head.target.operator, self.head.target.soc

        def notice(kind: NoticeKind, message: str) -> Notice:
            return Notice(kind=kind, operator=operator, message=f"{operator} on {soc}: {message}")

        if not left_empty and not any(map(blocks, results)) and (gap := self._gap(results)):
            yield untested(self.settings, operator, f"{operator} on {soc}: {gap}")
        if self.base and not self.base.whole:
            yield notice(NoticeKind.NOT_EXERCISED, "the run ended before its cases had run on the base")
        gated = self.base and self.base.account.entries and self.settings.max_growth is not None
        if gated and (free := [it.case for it in results if it.status is Status.PASSED and it.base_profile is None]):
            yield notice(NoticeKind.NOTE, f"no profile at the base to hold against --max-growth, for {some(free)}")
        if self.head.planned and (left_out := self.head.planned.left_out):
            yield notice(NoticeKind.NOTE, f"--max-cases left out {left_out:,} of {left_out + len(results):,} cases")
        if changed := [result.case for result in results if result.outputs_changed]:
            yield notice(NoticeKind.NOTE, f"uncompared outputs changed since the base, in {some(changed)}")
        if unsteady := [
            it.case for it in results if any(finding.kind is Kind.NONDETERMINISTIC for finding in it.findings)
        ]:
            yield notice(NoticeKind.NOTE, f"outputs differ between launches on the same inputs, in {some(unsteady)}")
        mended = defaultdict(list)
        for result in results:
            if result.status in (Status.PASSED, Status.UNCOMPARED) and (excuse := self._known_failure(result.case)):
                mended[excuse].append(result.case)
        for excuse, names in mended.items():
            news = f"the known failure {excuse!r} passes in {some(names)}. Take it out of {SETTINGS_FILE}"
            yield notice(NoticeKind.NOTE, news)

    def _gap(self, results: Sequence[CaseResult]) -> str | None:
        interrupted = any(attempt.interrupted for attempt in self.head.ends())
        if self.base and not interrupted and (loss := self.base.lost_coverage(self.head)):
            return f"coverage is lost: {loss}"
        if self.edited and not any(attempt.ran for attempt in self.head.ends()):
            [(reason, _)] = Counter(result.reason for result in results).most_common(1)
            return f"no case ran ({reason})"
        return None

    def _growth(self, base_profile: Profile | None, attempt: Attempt) -> Finding | None:
        percent = self.settings.max_growth
        return None if base_profile is None or percent is None else excess(base_profile, attempt.profile, percent)

    def _with_warnings(self, entry: Entry, attempt: Attempt) -> Attempt:
        if self.settings.strict or self.base is None:
            return self._strictly(attempt)
        return _failed_by(attempt, self.base.new_warnings(entry, attempt), "the change introduces this warning")

    def _strictly(self, attempt: Attempt) -> Attempt:
        return _failed_by(attempt, attempt.warnings if self.settings.strict else (), "a warning, under --strict")

    def _known_failure(self, case: str) -> str | None:
        target = self.head.target
        for known in self.settings.known_failures:
            if (
                covers(known.operator, target.operator)
                and fits(target.soc, known.soc.lower())
                and fits(case, known.case)
            ):
                return known.reason
        return None

    def _why_it_must_hold(self, entry: Entry) -> str | None:
        if self.settings.fail_on == "any":
            return ", but --fail-on is any"
        if self.edited and entry.origin is Origin.OWN:
            return ", but an edited operator's own rows must hold: mend it, or list it as a known failure"
        return None


def _doubted(attempt: Attempt) -> Attempt:
    """A failure that may be the case's own fault. Had the case held at the base, the change would be the cause."""
    return attempt.having(
        status=Status.SKIPPED,
        skip=SkipKind.DOUBTFUL,
        reason=f"it may lie outside the operator's domain: {attempt.doubt}. A row would settle it ({attempt.reason})",
        findings=tuple(replace(finding, severity=Severity.NOTE) for finding in attempt.findings),
    )


def _failed_by(attempt: Attempt, warnings: Sequence[Finding], why: str) -> Attempt:
    if not warnings or not attempt.held:
        return attempt
    first_line = warnings[0].message.partition("\n")[0]
    return attempt.having(status=Status.FAILED, reason=f"{why}: {warnings[0].kind}: {first_line}")
