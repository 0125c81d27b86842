"""From the raw results of one operator on one SoC to its results and notices."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ci_runner import SETTINGS_FILE
from ci_runner.domain.findings import Kind
from ci_runner.domain.results import CaseResult, Notice, NoticeKind
from ci_runner.domain.status import SkipKind, Status
from ci_runner.pipeline.execution.plan_log import TargetLog
from ci_runner.pipeline.gate.acceptance import Acceptances
from ci_runner.pipeline.gate.baseline import Baseline
from ci_runner.pipeline.gate.blame import Blame, Circumstances, Rule, blame
from ci_runner.pipeline.gate.growth import is_profiled
from ci_runner.pipeline.gate.reproduce import Reproducer
from ci_runner.pipeline.patterns import CARRIED_MARK
from ci_runner.pipeline.protocol import Entry, RawResult, Stage
from ci_runner.reports.wording import some
from ci_runner.settings import Settings

_NO_TIME = dict.fromkeys((stage.value for stage in (Stage.INPUTS, Stage.LAUNCH, Stage.GOLDEN, Stage.COMPARE)), 0.0)


@dataclass(frozen=True)
class Files:
    """A case's files, relative to the results folder."""

    log: str | None = None
    arrays: tuple[str, ...] = ()


@dataclass(frozen=True)
class GradedCase:
    entry: Entry
    blame: Blame
    result: CaseResult

    @property
    def is_shown(self) -> bool:
        """A declared build and a case that the change drops are no tests of its own, so only their faults show."""
        if self.entry.carried:
            return self.blame.rule is not None or self.blame.fails or self.blame.skip is SkipKind.OVER_BUDGET
        return self.entry.build is None or self.blame.status is not Status.PASSED


@dataclass(frozen=True)
class Grader:
    """Grades the cases of one operator on one SoC."""

    settings: Settings
    acceptances: Acceptances
    reproducer: Reproducer
    head: TargetLog
    edited: bool
    base: Baseline | None
    """None if the run has no base."""

    def grade(self, entry: Entry, raw: RawResult, files: Files) -> GradedCase:
        target = self.head.target
        names = entry.name, entry.name.removesuffix(CARRIED_MARK)
        earlier = self.base.target_log.target.operator if self.base else None
        acceptance = self.acceptances.of(target.operator, target.soc, *names, moved_from=earlier)
        base = self.base.of(entry, self.head) if self.base else None
        case = Circumstances(entry, self.settings, self.edited, base, acceptance)
        blamed = blame(raw, case)
        twin = base.twin if base and base.twin and base.twin.inputs_digest == raw.inputs_digest else None
        result = CaseResult(
            operator=target.operator,
            soc=target.soc,
            case=entry.name,
            status=blamed.status,
            reason=blamed.reason,
            skip=blamed.skip,
            origin=entry.origin,
            pre_existing=blamed.pre_existing,
            outputs_changed=blamed.outputs_changed,
            findings=blamed.findings,
            golden=raw.golden,
            comparisons=raw.comparisons,
            profile=raw.profile,
            base_profile=twin.profile if twin and is_profiled(twin) and is_profiled(raw) else None,
            provenance=raw.provenance,
            seconds=_NO_TIME | raw.seconds,
            reproduce=self._reproduce(raw, case, blamed),
            log=files.log,
            arrays=files.arrays,
        )
        result.shrink()
        return GradedCase(entry, blamed, result)

    def _reproduce(self, raw: RawResult, case: Circumstances, blamed: Blame) -> str:
        """The simplest command under which the case is red again."""
        target, entry = self.head.target, case.entry
        name = entry.name.removesuffix(CARRIED_MARK) if entry.carried else entry.name
        needs_plan_of_base = entry.carried or entry.build is not None
        if self.base is None or not (blamed.red or needs_plan_of_base):
            return self.reproducer.command(target, name)
        acceptance = replace(case.acceptance, known_now=None, allowed_now=False)
        may_fail_alone = blamed.fails and not needs_plan_of_base
        strict_values = (self.settings.strict, True) if may_fail_alone else ()
        for strict in strict_values:
            settings = self.settings.model_copy(update={"strict": strict})
            if blame(raw, Circumstances(entry, settings, acceptance=acceptance)).fails:
                return self.reproducer.command(target, name, strict=strict)
        return self.reproducer.command(target, name, base=self.base.commit)

    def notices(self, graded: Sequence[GradedCase], *, left_empty: bool) -> Iterator[Notice]:
        operator, soc = self.head.target.operator, self.head.target.soc
        results = [it.result for it in graded if it.is_shown]

        def notice(kind: NoticeKind, message: str) -> Notice:
            return Notice(kind=kind, operator=operator, message=f"{operator} on {soc}: {message}")

        yield from (notice(*each) for each in _gaps(graded))
        own = [it.blame for it in graded if not it.entry.carried and it.entry.build is None]
        decided = any(it.blame.red or it.blame.rule is Rule.LOST for it in graded)
        if self.edited and own and not left_empty and not decided and not any(it.ran for it in own):
            [(reason, _)] = Counter(it.reason for it in own).most_common(1)
            yield self.acceptances.untested(operator, f"{operator} on {soc}: no case ran ({reason})")
        if self.base and not self.base.whole:
            yield notice(NoticeKind.NOT_EXERCISED, "the run ended before its cases had run on the base")
        gated = self.base and self.base.target_log.entries and self.settings.max_growth is not None
        if gated and (free := [it.case for it in results if it.status is Status.PASSED and it.base_profile is None]):
            yield notice(NoticeKind.NOTE, f"no profile at the base to check --max-growth against, for {some(free)}")
        if self.head.planned and (left_out := self.head.planned.left_out):
            yield notice(NoticeKind.NOTE, f"--max-cases left out {left_out:,} of {left_out + len(own):,} cases")
        if changed := [result.case for result in results if result.outputs_changed]:
            yield notice(NoticeKind.NOTE, f"uncompared outputs changed since the base, in {some(changed)}")
        if unsteady := [it.case for it in results if any(f.kind is Kind.NONDETERMINISTIC for f in it.findings)]:
            yield notice(NoticeKind.NOTE, f"outputs differ between launches on the same inputs, in {some(unsteady)}")
        fixed = defaultdict(list)
        for result in (it for it in results if it.status in (Status.PASSED, Status.UNCOMPARED)):
            if (known := self.acceptances.of(operator, soc, result.case).known) and not result.outputs_changed:
                fixed[known].append(result.case)
        for known, names in fixed.items():
            news = f"the known failure {known!r} passes in {some(names)}. Take it out of {SETTINGS_FILE}"
            yield notice(NoticeKind.NOTE, news)


def _gaps(graded: Sequence[GradedCase]) -> Iterator[tuple[NoticeKind, str]]:
    """One notice for each kind of reason that leaves cases untested, and one for all that the change accepts."""
    groups = defaultdict(list)
    for it in graded:
        if it.blame.untested:
            groups[it.blame.rule, it.blame.skip, it.blame.allowed].append(it)
    for (rule, _, allowed), (first, *others) in groups.items():
        likewise = f" (likewise {some([it.entry.name for it in others])})" if others else ""
        prefix = "coverage is lost: " if rule is Rule.LOST else ""
        message = f"{prefix}{first.entry.name}{likewise} {first.blame.untested}"
        yield NoticeKind.ALLOWED_UNTESTED if allowed else NoticeKind.UNTESTED, message
    if accepted := [it.entry.name for it in graded if it.blame.rule not in (None, Rule.NEW) and not it.blame.red]:
        yield NoticeKind.TESTS_CHANGED, f"accepted, though worse than at the base: {some(accepted)}"
