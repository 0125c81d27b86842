"""How a result counts for a reader: its status, with the failures that the gate lets through set apart."""

from collections import Counter
from collections.abc import Iterable

from ci_runner.domain.results import CaseResult
from ci_runner.domain.status import Label, Status
from ci_runner.reports.wording import plural


class Outcome(Label):
    """In the order in which reports list them."""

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
