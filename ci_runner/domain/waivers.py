"""Accepting one finding, by its kind and its place, while all else is still checked."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from pydantic import BaseModel, ConfigDict, Field

from ci_runner.domain.findings import Finding, Kind, Severity


class Waiver(BaseModel):
    """`file` and `line` are the finding's own. `operator` is a glob of paths, for a line that operators share."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True, defer_build=True)

    kind: Kind
    file: str = Field(min_length=1)
    line: int = Field(ge=1)
    operator: str = "*"
    reason: str = Field(min_length=1)

    def covers(self, operator: str, finding: Finding) -> bool:
        same = (finding.kind, finding.file, finding.line) == (self.kind, self.file, self.line)
        return same and fnmatchcase(operator, self.operator)


def waive(operator: str, findings: Iterable[Finding], waivers: Sequence[Waiver]) -> tuple[Finding, ...]:
    """A waived finding stays in the results, as a note with its reason."""

    def graded(finding: Finding) -> Finding:
        waiver = next((waiver for waiver in waivers if waiver.covers(operator, finding)), None)
        if waiver is None:
            return finding
        return replace(finding, severity=Severity.NOTE, message=f"{finding.message}\nwaived: {waiver.reason}")

    return tuple(map(graded, findings))
