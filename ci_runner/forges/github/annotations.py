"""Notes on source lines, for a check run or as workflow commands."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ci_runner.domain.findings import Severity
from ci_runner.domain.results import CaseResult, NoticeKind, Results
from ci_runner.reports.escaping import clipped, inert, one_line
from ci_runner.reports.outcome import Outcome, outcome
from ci_runner.reports.text import describe

_MESSAGE_CHARACTERS = 4000
_TITLE_CHARACTERS = 200
_PER_STEP = 10
"""Of each level, GitHub shows no more from one step."""


@dataclass(frozen=True)
class Annotation:
    error: bool
    title: str
    message: str
    path: str | None = None
    line: int = 1


def annotations(results: Results, repo: Path, checkout: Path) -> list[Annotation]:
    """One for each fault, errors first. GitHub wants paths from the `checkout`, of which `repo` may be a subfolder."""
    prefix = PurePosixPath(repo.relative_to(checkout) if repo.is_relative_to(checkout) else "")
    found: dict[tuple[object, ...], Annotation] = {}
    for error, title, source, file, line in _faults(results):
        inside = file is not None and not file.startswith("/") and ".." not in file.split("/")
        path = one_line(str(prefix / file)) if file and inside else None
        key = (error, title, path, line, None if isinstance(source, CaseResult) else source)
        if key not in found:
            message = describe(source) if isinstance(source, CaseResult) else inert(source)
            title = clipped(inert(one_line(title)), _TITLE_CHARACTERS)
            found[key] = Annotation(error, title, clipped(message, _MESSAGE_CHARACTERS), path, max(line or 1, 1))
    return sorted(found.values(), key=lambda annotation: not annotation.error)


def _faults(results: Results) -> Iterator[tuple[bool, str, CaseResult | str, str | None, int | None]]:
    for result in results.results:
        kind = outcome(result)
        if kind in (Outcome.ALREADY_FAILING, Outcome.SKIPPED):
            continue
        findings = [finding for finding in result.findings if finding.severity is not Severity.NOTE]
        for finding in findings:
            yield kind.blocks, f"{result.operator}: {finding.kind}", result, finding.file, finding.line
        if kind.blocks and not findings:
            yield True, f"{result.operator}: {kind}", result, None, None
    for fault in results.lint:
        yield fault.severity is Severity.ERROR, fault.rule, fault.message, fault.file, fault.line
    for notice in results.notices:
        if notice.kind is NoticeKind.UNTESTED:
            title = f"{notice.operator}: untested" if notice.operator else "untested"
            yield results.verdict.exit_code != 0, title, notice.message, None, None


def workflow_commands(notes: list[Annotation]) -> Iterator[str]:
    for level, error in (("error", True), ("warning", False)):
        for note in [note for note in notes if note.error is error][:_PER_STEP]:
            where = f"file={_property(note.path)},line={note.line}," if note.path else ""
            yield f"::{level} {where}title={_property(note.title)}::{_data(note.message)}"


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
