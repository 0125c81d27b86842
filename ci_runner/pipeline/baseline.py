"""Holding a case against the base commit: what is new, what was there before, and what coverage is lost."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ci_runner.domain.findings import Finding, Severity
from ci_runner.domain.status import SkipKind, Status
from ci_runner.pipeline.ledger import Account
from ci_runner.pipeline.plan import Attempt, Entry, Plan, Rerun, Target
from ci_runner.pipeline.scope import Job
from ci_runner.repo.selection import Selection
from ci_runner.repo.tree import basename

_WITNESSES = 3


def in_doubt(attempt: Attempt) -> bool:
    """Whether the base decides if it fails the run."""
    return (attempt.broke and not attempt.interrupted) or bool(attempt.warnings)


def base_target(job: Job, head: Account, selection: Selection) -> Target | None:
    """What has to run on the base before this account can be judged."""
    if (rerun := _rerun_for(head)) is None or (path := _earlier_path(job, selection)) is None:
        return None
    return Target(operator=path, soc=job.soc.name, urgent=any(map(in_doubt, head.ends())), rerun=rerun)


def _earlier_path(job: Job, selection: Selection) -> str | None:
    """Where the operator was at the base, if it registered this SoC there. The change may have moved it."""
    base, operator, soc = selection.base, job.operator, job.soc.name
    earlier = base.operators_in(operator.folder) if base.layout.is_operator(operator.folder) else ()
    if any(it.path == operator.path and it.may_register(soc) for it in earlier):
        return operator.path
    gone = (it.path for it in selection.unregistered if it.deleted and soc in it.socs)
    return next((path for path in gone if basename(path) == basename(operator.path)), None)


def _rerun_for(head: Account) -> Rerun | None:
    names = tuple(
        name
        for name, attempt in head.attempts.items()
        if in_doubt(attempt) or attempt.status is Status.UNCOMPARED or attempt.skip is SkipKind.NOT_MODELLED
    )
    settled = _left_empty(head) or any(attempt.compared or attempt.interrupted for attempt in head.ends())
    witnesses = 0 if settled else _WITNESSES
    return Rerun(names=names, witnesses=witnesses) if names or witnesses else None


def on_base(plan: Plan, root: Path, changed: Sequence[str]) -> Plan:
    """The same plan over an export of the base commit.

    A library inside the repository is taken from the base too, or a fault that the change brings into it would seem
    old. Only one that git does not export, such as a submodule, stays where it is, unless the change touches it.
    """

    def earlier(library: Path) -> Path:
        if not library.is_relative_to(plan.root):
            return library
        inside = library.relative_to(plan.root)
        touched = any(inside.is_relative_to(path) or Path(path).is_relative_to(inside) for path in changed)
        if not touched and not any((root / inside).glob("*")):
            return library
        (root / inside).mkdir(parents=True, exist_ok=True)
        return root / inside

    settings = plan.settings.model_copy(update={"library": tuple(map(earlier, plan.settings.library))})
    return plan.model_copy(update={"root": root, "settings": settings})


def _left_empty(account: Account) -> bool:
    return account.planned is not None and not account.entries


@dataclass(frozen=True)
class Baseline:
    """One operator on one SoC at the base commit. Its account is empty if the change adds the operator or the SoC."""

    account: Account
    whole: bool = True
    """False if the run ended before the base had answered everything."""

    def twin(self, entry: Entry, attempt: Attempt) -> Attempt | None:
        """The same case's attempt on the base, if the case is unchanged and had the same inputs."""
        if self.account.unplanned is not None:
            return self.account.unplanned
        own, twin = self.account.entries.get(entry.name), self.account.attempts.get(entry.name)
        if own is None or twin is None or own.fingerprint != entry.fingerprint:
            return None
        return twin if twin.inputs_digest == attempt.inputs_digest else None

    def fails_to_compile_alike(self, attempt: Attempt) -> bool:
        errors = attempt.compile_errors
        return bool(errors) and any(errors <= earlier.compile_errors for earlier in self.account.ends())

    def new_warnings(self, entry: Entry, attempt: Attempt) -> list[Finding]:
        if (twin := self.twin(entry, attempt)) is not None:
            more = _extent(attempt.warnings) - _extent(twin.warnings)
            return [warning for warning in attempt.warnings if _place(warning) in more]
        if not self.whole:
            return []
        # A new or changed case is not blamed for what the operator's other cases showed already.
        known = {_place(warning) for earlier in self.account.ends() for warning in earlier.warnings}
        return [warning for warning in attempt.warnings if _place(warning) not in known]

    def lost_coverage(self, head: Account) -> str | None:
        gaps = {name: end for name, end in head.attempts.items() if end.skip is SkipKind.NOT_MODELLED}
        if head.unplanned is not None and head.unplanned.skip is SkipKind.NOT_MODELLED:
            gaps = dict.fromkeys(self.account.attempts, head.unplanned)
        if lost := [name for name in gaps if name in self.account.attempts and self.account.attempts[name].ran]:
            first = min(lost)
            others = f" and {len(lost) - 1} more" if len(lost) > 1 else ""
            return f"{first}{others} ran at the base, and now it is {gaps[first].reason}"
        if any(end.compared for end in self.account.ends()) and not any(end.compared for end in head.ends()):
            return "its outputs were compared at the base, and now none is"
        return None


def relocated(base: Account, path: str) -> Account:
    """The base's account, with its findings in the files that they are in now that the operator is at `path`."""
    old = f"{base.target.operator}/"

    def moved(attempt: Attempt) -> Attempt:
        findings = (
            replace(it, file=f"{path}/{it.file.removeprefix(old)}") if it.file and it.file.startswith(old) else it
            for it in attempt.findings
        )
        return attempt.having(findings=tuple(findings))

    attempts = {name: moved(attempt) for name, attempt in base.attempts.items()}
    return replace(base, attempts=attempts, unplanned=base.unplanned and moved(base.unplanned))


def fails_alike(attempt: Attempt, twin: Attempt) -> bool:
    """The same status and kinds of finding, in the same files, with no fewer bad elements on the base."""
    now, before = _extent(attempt.findings), _extent(twin.findings)
    return (
        (attempt.status, attempt.stage, now.keys()) == (twin.status, twin.stage, before.keys())
        and not now - before
        and not _bad_elements(attempt) - _bad_elements(twin)
    )


def _place(finding: Finding) -> tuple[str, str | None]:
    return finding.kind, finding.file


def _extent(findings: Iterable[Finding]) -> Counter[tuple[str, str | None]]:
    extent: Counter[tuple[str, str | None]] = Counter()
    for finding in findings:
        if finding.severity is not Severity.NOTE:
            extent[_place(finding)] += max(finding.elements, 1)
    return extent


def _bad_elements(attempt: Attempt) -> Counter[str]:
    # An output can fail as a whole, by its shape or its mean error, with no element counted as bad.
    return Counter({each.output: each.bad + 1 for each in attempt.comparisons if not each.passed})
