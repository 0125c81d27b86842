"""One result as plain text: for the terminal, and inside the other reports."""

from collections.abc import Iterator
from textwrap import indent

from ci_runner.domain.comparison import Comparison
from ci_runner.domain.findings import Finding, Severity
from ci_runner.domain.results import CaseResult
from ci_runner.reports.escaping import clipped, inert, one_line
from ci_runner.reports.outcome import Outcome, outcome

_MESSAGE_CHARACTERS = 2000
_NAME_CHARACTERS = 300
_FINDINGS_SHOWN = 10
_MISMATCHES_SHOWN = 3


def describe(result: CaseResult) -> str:
    names = (one_line(clipped(name, _NAME_CHARACTERS)) for name in (result.operator, result.soc, result.case))
    title = "  ".join([*names, outcome(result).upper()])
    return inert("\n".join([title, *(indent(line, "  ") for line in _lines(result))]))


def explain(result: CaseResult) -> str:
    """What `describe` says below its first line."""
    return inert("\n".join(_lines(result)))


def place(finding: Finding) -> str:
    if finding.file is None:
        return ""
    return finding.file if finding.line is None else f"{finding.file}:{finding.line}"


def _lines(result: CaseResult) -> Iterator[str]:
    wrong = [comparison for comparison in result.comparisons if not comparison.passed]
    before, after = _around_the_quote(result, wrong)
    if before:
        yield clipped(before, _MESSAGE_CHARACTERS)
    for finding in result.findings[:_FINDINGS_SHOWN]:
        yield from finding_lines(finding)
    if len(result.findings) > _FINDINGS_SHOWN:
        yield f"{len(result.findings) - _FINDINGS_SHOWN} more findings are in results.json"
    for comparison in wrong[:_FINDINGS_SHOWN]:
        yield from comparison_lines(comparison)
    if after:
        yield clipped(after, _MESSAGE_CHARACTERS)
    if outcome(result) in (Outcome.FAILED, Outcome.ERROR, Outcome.ALREADY_FAILING) or result.findings:
        if result.log:
            yield f"log: {result.log}"
        if result.reproduce:
            yield f"reproduce: {clipped(result.reproduce, _MESSAGE_CHARACTERS)}"


def _around_the_quote(result: CaseResult, wrong: list[Comparison]) -> tuple[str, str]:
    """What the reason says before and after its copy of a finding or a comparison, which is shown in full.

    The copy is found by equality, so the wording does not matter. If there is no copy, the whole reason is shown.
    """
    labelled = [
        *((finding.kind, finding.headline) for finding in result.findings[:_FINDINGS_SHOWN]),
        *((f"output {comparison.output}", comparison.message) for comparison in wrong[:_FINDINGS_SHOWN]),
    ]
    for label, message in labelled:
        for quote in (f"{label}: {message}", message):
            before, copy, after = f": {result.reason}".partition(f": {quote}")
            if message and copy:
                return before.removeprefix(": "), after.lstrip(". \n")
    return result.reason, ""


def finding_lines(finding: Finding) -> Iterator[str]:
    label = finding.kind if finding.severity is Severity.ERROR else f"{finding.kind} ({finding.severity})"
    first, _, rest = clipped(finding.message, _MESSAGE_CHARACTERS).partition("\n")
    yield f"{label}: {first}"
    if detail := "   ".join(filter(None, [place(finding), rest])):
        yield indent(detail, "  ")


def comparison_lines(comparison: Comparison) -> Iterator[str]:
    message = comparison.message or f"{comparison.bad:,} of {comparison.elements:,} elements are wrong"
    yield f"output {comparison.output} ({comparison.standard}): {clipped(message, _MESSAGE_CHARACTERS)}"
    if comparison.pattern and comparison.pattern not in message:
        yield f"  pattern: {comparison.pattern}"
    for mismatch in comparison.worst[:_MISMATCHES_SHOWN]:
        yield f"  at {list(mismatch.index)}: got {mismatch.actual}, expected {mismatch.expected}"
