"""Groups the cases that fail for the same cause, so that a report shows the cause once."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

from ci_runner.domain.results import CaseResult
from ci_runner.reports.text import place


def grouped(results: Iterable[CaseResult], key: Callable[[CaseResult], Hashable]) -> list[list[CaseResult]]:
    groups = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    return list(groups.values())


def by_cause(results: Iterable[CaseResult]) -> list[list[CaseResult]]:
    return grouped(results, _cause)


def _cause(result: CaseResult) -> Hashable:
    findings = frozenset((finding.kind, place(finding)) for finding in result.findings)
    wrong = tuple(comparison.output for comparison in result.comparisons if not comparison.passed)
    return result.operator, result.soc, result.status, findings, wrong, "" if findings or wrong else result.reason
