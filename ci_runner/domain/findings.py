"""Faults that are tied to a place in the source."""

from dataclasses import dataclass

from ci_runner.domain.status import Label

COMPILE_ERROR = "compile-error"


class Severity(Label):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


@dataclass(frozen=True)
class Finding:
    """A fault that a build or a launch shows. `file` is relative to the repository."""

    kind: str
    severity: Severity
    message: str
    file: str | None = None
    line: int | None = None
    elements: int = 1
    """How often it happened, or how many elements it touched."""


@dataclass(frozen=True)
class LintFinding:
    """A fault in a repository's layout or registrations."""

    rule: str
    severity: Severity
    message: str
    file: str
    line: int
