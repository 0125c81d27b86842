"""Holding a case against the base commit: what is new, what was there before, and what coverage is lost."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from ci_runner.domain.findings import Finding, Severity
from ci_runner.domain.status import SkipKind
from ci_runner.pipeline.ledger import Account
from ci_runner.pipeline.plan import Attempt, Entry


@dataclass(frozen=True)
class Baseline:
    """One operator on one SoC at the base commit. Its account is empty if the change adds the operator or the SoC."""

    commit: str
    account: Account
    whole: bool = True
    """False if the run ended before the base had answered everything that the verdict depends on."""
    on_model: bool = True
    """With the vendor's own compiler, an error that the base has too is no gap, but an old failure."""

    def twin(self, entry: Entry, attempt: Attempt) -> Attempt | None:
        """The same case's attempt on the base, if the case is unchanged and had the same inputs."""
        if self.account.unplanned is not None:
            return self.account.unplanned
        own, twin = self.account.entries.get(entry.name), self.account.attempts.get(entry.name)
        if own is None or twin is None or own.fingerprint != entry.fingerprint:
            return None
        return twin if twin.inputs_digest == attempt.inputs_digest else None

    def fails_to_compile_alike(self, entry: Entry, attempt: Attempt) -> bool:
        """Another case's error is no excuse for one that ran at the base: the change has led it there."""
        errors, own = attempt.compile_errors, self.account.attempts.get(entry.name)
        if not self.on_model or not errors or (own is not None and own.ran):
            return False
        return any(errors <= earlier.compile_errors for earlier in self.account.ends())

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
