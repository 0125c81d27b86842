"""How a case ends, and how a run ends."""

from enum import Enum


class Label(str, Enum):
    """An enumeration that prints as its value."""

    def __str__(self) -> str:
        return str(self.value)


class Status(Label):
    PASSED = "passed"
    UNCOMPARED = "uncompared"
    FAILED = "failed"
    ERROR = "error"
    SKIPPED = "skipped"


class SkipKind(Label):
    NOT_MODELLED = "not-modelled"
    DISABLED = "disabled"
    OVER_BUDGET = "over-budget"
    REFUSED = "refused"
    DOUBTFUL = "doubtful"
    OTHER_LEVEL = "other-level"
    NO_CASES = "no-cases"
    KNOWN_FAILURE = "known-failure"


class Verdict(Label):
    PASSED = "passed"
    PARTIAL = "partial"
    NOTHING_TO_TEST = "nothing-to-test"
    FAILED = "failed"
    UNTESTED = "untested"

    @property
    def exit_code(self) -> int:
        return {Verdict.FAILED: 1, Verdict.UNTESTED: 4}.get(self, 0)
