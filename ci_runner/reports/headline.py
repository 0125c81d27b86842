"""A run in one line."""

from collections import Counter

from ci_runner.domain.findings import Severity
from ci_runner.domain.results import NoticeKind, Results
from ci_runner.domain.status import Verdict
from ci_runner.reports.outcome import tally
from ci_runner.reports.wording import plural


def headline(results: Results) -> str:
    """The headline has only counts and fixed words, so it needs no escaping."""
    return f"{results.verdict}: {outcome_counts(results)} ({backend_name(results.backend)})"


def run_facts(results: Results) -> list[str]:
    """What ran where. The SoCs' names are as the results give them, so they need escaping."""
    socs = [f"{soc} (npuArch {arch})" for soc, arch in results.socs.items()]
    part = [f"shard {results.shard.index} of {results.shard.count}"] if results.shard else []
    base = [f"base {results.base[:12]}"] if results.base else []
    return [backend_name(results.backend), *socs, *part, *base, f"seed {results.seed}", f"{results.seconds:.1f} s"]


def backend_name(backend: str) -> str:
    return "npu back end" if backend == "npu" else "cpu back end: a model, not a device"


def outcome_counts(results: Results) -> str:
    """The counts that explain the verdict."""
    notices = Counter(notice.kind for notice in results.notices)
    lint_errors = sum(finding.severity is Severity.ERROR for finding in results.lint)
    parts = [
        results.cancelled and "cancelled",
        tally(results.results),
        lint_errors and plural(lint_errors, "lint error"),
        notices[NoticeKind.UNTESTED] and f"{notices[NoticeKind.UNTESTED]:,} untested",
        notices[NoticeKind.ALLOWED_UNTESTED] and f"{notices[NoticeKind.ALLOWED_UNTESTED]:,} untested, and accepted",
        notices[NoticeKind.NOT_EXERCISED] and f"{notices[NoticeKind.NOT_EXERCISED]:,} changed, not exercised",
    ]
    return "; ".join(part for part in parts if part) or _why_empty(results)


def _why_empty(results: Results) -> str:
    if results.verdict is not Verdict.NOTHING_TO_TEST:
        return "no case ran"
    if any(notice.kind is NoticeKind.NOT_REGISTERED for notice in results.notices):
        return "no affected operator registers this SoC"
    return "no case to run here" if results.operators or results.shard else "no operator is affected"
