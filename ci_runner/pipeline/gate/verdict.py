"""The gate: one verdict from a run's results, the same for a whole run and for merged shards."""

from collections.abc import Collection

from ci_runner.domain.errors import UsageError
from ci_runner.domain.findings import Severity
from ci_runner.domain.results import CaseResult, NoticeKind, Results
from ci_runner.domain.status import Status, Verdict
from ci_runner.reports.outcome import outcome

_GAPS = {NoticeKind.ALLOWED_UNTESTED, NoticeKind.NOT_EXERCISED}


def blocks(result: CaseResult) -> bool:
    return outcome(result).blocks


def conclude(results: Results) -> Results:
    """Sets the verdict, and an order that depends on neither the scheduling nor the sharding."""
    kinds = list(NoticeKind)
    notices = sorted(set(results.notices), key=lambda it: (kinds.index(it.kind), it.operator or "", it.message))
    return results.model_copy(
        update={
            "verdict": _verdict(results),
            "socs": dict(sorted(results.socs.items())),
            "operators": tuple(sorted(set(results.operators), key=lambda operator: operator.path)),
            "notices": tuple(notices),
            "lint": tuple(dict.fromkeys(results.lint)),
            "results": tuple(sorted(results.results, key=lambda result: (result.operator, result.soc))),
        }
    )


def require_matches(results: Results, unmatched: Collection[str]) -> None:
    """A mistyped `--case` must not give a green run. A failure has the lower exit code, and goes first."""
    if unmatched and results.verdict is not Verdict.FAILED:
        patterns = " or ".join(map(repr, sorted(unmatched)))
        raise UsageError(f"no case matches --case {patterns}. `npu-kernel-ci cases --op OP` lists an operator's rows.")


def _verdict(results: Results) -> Verdict:
    kinds = {notice.kind for notice in results.notices}
    lint_error = any(finding.severity is Severity.ERROR for finding in results.lint)
    if results.cancelled or lint_error or any(map(blocks, results.results)):
        return Verdict.FAILED
    if NoticeKind.UNTESTED in kinds:
        return Verdict.UNTESTED
    if kinds & _GAPS or any(result.status is not Status.PASSED for result in results.results):
        return Verdict.PARTIAL
    return Verdict.PASSED if results.results else Verdict.NOTHING_TO_TEST
