"""How a case ends, and how a run ends."""

from enum import Enum


class Label(str, Enum):
    """An enumeration that prints as its value."""

    def __str__(self) -> str:
        return str(self.value)


class Ending(Label):
    """How far a case got on one tree, and what stopped it. It is a fact: only the gate says who is to blame."""

    COMPARED = "compared"
    """The kernel ran to its end, and each output was compared. Findings and comparisons say how that went."""
    UNCOMPARED = "uncompared"
    """The same, but an output has no golden."""
    BUILT = "built"
    """For a variant that is only compiled."""
    FAULT = "fault"
    """The operator's code does not compile, crashes, hangs, or cannot go on."""
    REFUSED = "refused"
    """The operator's code rejects the case."""
    BAD_TEST = "bad-test"
    """The row, a data file, a tolerance or a plugin cannot be used."""
    PLUGIN_RAISED = "plugin-raised"
    PLUGIN_TOO_SLOW = "plugin-too-slow"
    NOT_MODELLED = "not-modelled"
    OVER_MEMORY = "over-memory"
    TOO_SLOW = "too-slow"
    """The kernel was still making progress at its timeout."""
    DISABLED = "disabled"
    DROPPED = "dropped"
    """The base ran the case, and the change's own settings leave it out."""
    OTHER_LEVEL = "other-level"
    NO_CASES = "no-cases"
    NO_TIME = "no-time"
    """The run's time budget ended first."""
    CANCELLED = "cancelled"
    OUR_FAULT = "our-fault"
    """A fault of npu-kernel-ci, of the vendor's tools or of the machine."""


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
