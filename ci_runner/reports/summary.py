"""`summary.md`: the verdict, each failure, what was selected and why, and what was not tested."""

import math
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ci_runner.domain.results import CaseResult, Notice, NoticeKind, Results
from ci_runner.domain.status import Verdict
from ci_runner.reports.causes import by_cause, grouped
from ci_runner.reports.escaping import clipped, code_block, code_span, prose, table_row
from ci_runner.reports.headline import outcome_counts, run_facts
from ci_runner.reports.outcome import Outcome, outcome, tally
from ci_runner.reports.text import explain
from ci_runner.reports.trends import Trend, bar_length, trend_title, trends
from ci_runner.reports.wording import plural, some

JOB_SUMMARY_BYTES = 1_000_000
"""GitHub drops a step's summary of more than 1 MiB."""

_ENTRIES_SHOWN = 200
_FACTS_SHOWN = 20
_BAR_SQUARES = 10
_SENTENCE_CHARACTERS = 400
_BLOCK_CHARACTERS = 4000
_RESERVED_BYTES = 300
"""For a section's heading, and the line that counts what it leaves out."""

_MARKS = {
    Verdict.PASSED: "✅",
    Verdict.PARTIAL: "🟡",
    Verdict.NOTHING_TO_TEST: "⚪",
    Verdict.FAILED: "❌",
    Verdict.UNTESTED: "⛔",
}
_NOTICE_LABELS = {
    NoticeKind.UNTESTED: "**untested**: ",
    NoticeKind.ALLOWED_UNTESTED: "untested, and accepted: ",
    NoticeKind.NOT_EXERCISED: "changed, not exercised: ",
}


@dataclass(frozen=True)
class _Section:
    title: str
    items: Sequence[Any]
    render: Callable[[Any], str]
    head: str = ""
    weight: int = 1
    """The section's share of the room, if not everything fits."""

    def fitted(self, room: int) -> str:
        entries = []
        for item in self.items[:_ENTRIES_SHOWN]:
            entry = self.render(item) + "\n"
            room -= len(entry.encode())
            if room < _RESERVED_BYTES + len(self.head.encode()):
                break
            entries.append(entry)
        left_out = len(self.items) - len(entries)
        more = f"\n… and {left_out:,} more, in `report.html` and `results.json`.\n" if left_out else ""
        return f"\n### {self.title}\n\n{self.head}{''.join(entries)}{more}"


def render_summary(results: Results, limit: int = JOB_SUMMARY_BYTES) -> str:
    """At most `limit` bytes, and whole Markdown however much is left out."""
    facts = " · ".join(map(_sentence, run_facts(results)[:_FACTS_SHOWN]))
    page = (
        f"## {_MARKS[results.verdict]} npu-kernel-ci: {results.verdict}\n\n**{outcome_counts(results)}**\n\n{facts}\n"
    )
    sections = [section for section in _sections(results) if section.items]
    for index, section in enumerate(sections):
        room = limit - len(page.encode())
        page += section.fitted(room * section.weight // sum(later.weight for later in sections[index:]))
    return page


def render_breakdown(message: str) -> str:
    """For a command that stopped short of a verdict."""
    return f"\n## ⛔ npu-kernel-ci could not finish\n\n{code_block(clipped(message, _BLOCK_CHARACTERS))}\n"


def _sections(results: Results) -> list[_Section]:
    def notices(*kinds: NoticeKind) -> list[Notice]:
        return [notice for kind in kinds for notice in results.notices if notice.kind is kind]

    def having(*kinds: Outcome) -> list[CaseResult]:
        return [result for result in results.results if outcome(result) in kinds]

    warned = [result for result in having(Outcome.PASSED, Outcome.UNCOMPARED) if result.findings]
    gaps = grouped(having(Outcome.SKIPPED, Outcome.UNCOMPARED), lambda r: (r.operator, r.soc, r.status, r.reason))
    return [
        _Section("This change alters the tests", notices(NoticeKind.TESTS_CHANGED), _notice),
        _Section("Failures", by_cause(having(Outcome.FAILED, Outcome.ERROR)), _failure, _in_image(results), 6),
        _Section("Untested", notices(NoticeKind.UNTESTED), _notice),
        _Section(
            "Lint",
            results.lint,
            lambda f: f"- {_name(f'{f.file}:{f.line}')} {f.severity}, {_name(f.rule)}: {_sentence(f.message)}",
        ),
        _Section("Warnings", by_cause(warned), _failure),
        _Section("Already failing at the base", by_cause(having(Outcome.ALREADY_FAILING)), _briefly),
        _Section(trend_title(results.backend), trends(results), _trend),
        _selection(results),
        _Section(
            "Not tested",
            [*notices(NoticeKind.ALLOWED_UNTESTED, NoticeKind.NOT_EXERCISED, NoticeKind.NOT_REGISTERED), *gaps],
            lambda gap: _notice(gap) if isinstance(gap, Notice) else _briefly(gap),
        ),
        _Section("Notes", notices(NoticeKind.NOTE), _notice),
    ]


def _in_image(results: Results) -> str:
    if results.image is None:
        return ""
    command = f'docker run --rm -u "$(id -u)" -v "$PWD:/repo" {shlex.quote(results.image)}'
    return f"To reproduce one in the same image, put {_name(command)} in the place of `npu-kernel-ci`.\n\n"


def _failure(group: Sequence[CaseResult]) -> str:
    first, *others = group
    title = f"**{_name(first.operator)}** on {_name(first.soc)}, case {_name(first.case)}: {outcome(first)}"
    likewise = f"\n{plural(len(others), 'more case')} likewise: {_case_names(others)}\n" if others else ""
    return f"{title}\n\n{code_block(clipped(explain(first), _BLOCK_CHARACTERS))}\n{likewise}"


def _briefly(group: Sequence[CaseResult]) -> str:
    first = group[0]
    reason = f": {_sentence(first.reason)}" if first.reason else ""
    return f"- {_name(first.operator)} on {_name(first.soc)}, {tally(group)} ({_case_names(group)}){reason}"


def _trend(trend: Trend) -> str:
    title = f"**{_name(trend.operator)}** on {_name(trend.soc)}, over {plural(trend.cases, 'case')}"
    if not trend.changes:
        return f"{title}: no change\n"
    rows = (
        table_row(
            _sentence(change.measure.label),
            *change.in_words(),
            ("🟥" if change.is_worse else "🟩") * math.ceil(bar_length(change) * _BAR_SQUARES),
        )
        for change in trend.changes[:_FACTS_SHOWN]
    )
    return "\n".join([title, "", "| | Base | Now | Change | |", "|---|--:|--:|--:|---|", *rows, ""])


def _notice(notice: Notice) -> str:
    named = notice.operator is None or notice.operator in notice.message
    label = _NOTICE_LABELS.get(notice.kind, "")
    said = label.strip("*: ") in notice.message
    operator = "" if named else f"{_name(notice.operator or '')}: "
    return f"- {operator}{'' if said else label}{_sentence(notice.message)}"


def _selection(results: Results) -> _Section:
    by_operator = {group[0].operator: group for group in grouped(results.results, lambda result: result.operator)}
    return _Section(
        f"Selected: {plural(len(results.operators), 'operator')}",
        sorted(results.operators, key=lambda operator: not operator.edited),
        lambda operator: table_row(
            _name(operator.path),
            tally(by_operator.get(operator.path, ())) or "none",
            f"{'edited' if operator.edited else 'reached'}: {some([*map(_sentence, operator.reasons)], '; ')}",
        ),
        head="| Operator | Cases | Why |\n|---|---|---|\n",
    )


def _case_names(results: Sequence[CaseResult]) -> str:
    return some([_name(result.case) for result in results])


def _name(text: str) -> str:
    return code_span(clipped(text, _SENTENCE_CHARACTERS))


def _sentence(text: str) -> str:
    return prose(clipped(text, _SENTENCE_CHARACTERS))
