"""How a report shows a result: by its status, except that a failure which the base has too is listed apart."""

from collections import Counter
from collections.abc import Iterable

from ci_runner.domain.results import CaseResult
from ci_runner.domain.status import Label, Status
from ci_runner.reports.wording import plural


class Outcome(Label):
    """Reports list the outcomes in this order."""

    FAILED = "failed"
    ERROR = "error"
    ALREADY_FAILING = "already failing"
    PASSED = "passed"
    UNCOMPARED = "uncompared"
    SKIPPED = "skipped"

    @property
    def blocks(self) -> bool:
        return self in (Outcome.FAILED, Outcome.ERROR)


_BY_STATUS = {status: Outcome(status.value) for status in Status}


def outcome(result: CaseResult) -> Outcome:
    by_status = _BY_STATUS[result.status]
    return Outcome.ALREADY_FAILING if result.pre_existing and by_status.blocks else by_status


def tally(results: Iterable[CaseResult]) -> str:
    """Such as `2 failed, 1 error, 20 passed`."""
    counts = Counter(map(outcome, results))
    return ", ".join(
        plural(counts[kind], "error") if kind is Outcome.ERROR else f"{counts[kind]:,} {kind}"
        for kind in Outcome
        if counts[kind]
    )
