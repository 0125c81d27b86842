"""What a run shows: a bar on a terminal and plain lines elsewhere, then the verdict."""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from ci_runner.domain.results import CaseResult, NoticeKind, Results
from ci_runner.domain.status import Verdict
from ci_runner.reports.causes import by_cause
from ci_runner.reports.escaping import clipped, inert, one_line
from ci_runner.reports.headline import headline
from ci_runner.reports.outcome import Outcome, outcome, tally
from ci_runner.reports.text import describe
from ci_runner.reports.wording import plural, some

if TYPE_CHECKING:
    import rich.progress

_BLOCKS_SHOWN = 3
_REASONS_SHOWN = 3
_NOTICES_SHOWN = 10
_LINE_CHARACTERS = 600
_QUIET_SECONDS = 30

_COLOURS = {Verdict.PASSED: "green", Verdict.PARTIAL: "yellow", Verdict.FAILED: "red", Verdict.UNTESTED: "red"}


class Progress:
    """A context manager, and the run's observer."""

    def __init__(self, *, to_stderr: bool) -> None:
        self._to_stderr = to_stderr
        self._bar: rich.progress.Progress | None = None
        self._announced: set[str] = set()
        self._spoke = time.monotonic()

    def __enter__(self) -> "Progress":
        stream = sys.stderr if self._to_stderr else sys.stdout
        if stream.isatty() and not os.environ.get("CI") and os.environ.get("TERM") != "dumb":
            from rich import progress
            from rich.console import Console

            columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn())
            self._bar = progress.Progress(*columns, console=Console(file=stream), transient=True, redirect_stdout=False)
            self._task = self._bar.add_task("", total=None)
            self._bar.start()
        return self

    def __exit__(self, *_error: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def announce(self, text: str) -> None:
        if text not in self._announced:  # Each worker announces what it waits for.
            self._announced.add(text)
            self._say(_line(text))

    def advance(self, done: int, total: int) -> None:
        if self._bar is not None:
            self._bar.update(self._task, completed=done, total=total)
        elif time.monotonic() - self._spoke > _QUIET_SECONDS:
            self._say(f"{done:,} of {total:,} steps so far are done")

    def graded(self, results: Sequence[CaseResult]) -> None:
        self._say(_line(f"{results[0].operator}  {results[0].soc}  {tally(results)}"))
        noteworthy = {Outcome.SKIPPED, Outcome.UNCOMPARED, Outcome.ALREADY_FAILING}
        reasons = dict.fromkeys(f"{outcome(it)}: {it.reason}" for it in results if outcome(it) in noteworthy)
        for reason in list(reasons)[:_REASONS_SHOWN]:
            self._say(f"  {_line(reason)}")
        faults = by_cause(result for result in results if outcome(result).blocks)
        warned = [
            result for result in results if result.findings and outcome(result) in (Outcome.PASSED, Outcome.UNCOMPARED)
        ]
        if blocks := list(map(_told_once, [*faults[:_BLOCKS_SHOWN], *by_cause(warned)[:1]])):
            if untold := faults[_BLOCKS_SHOWN:]:
                blocks.append(f"The reports have {plural(len(untold), 'more fault')} of this operator.")
            self._say("\n" + "\n\n".join(blocks) + "\n")

    def _say(self, text: str) -> None:
        self._spoke = time.monotonic()
        if self._bar is not None:
            self._bar.console.out(text, highlight=False)
        else:
            _echo(text, self._to_stderr)


def finish(results: Results, out: Path, *, as_json: bool) -> NoReturn:
    """Shows what belongs to no single case, then the verdict, and exits with its code."""
    for finding in results.lint[:_NOTICES_SHOWN]:
        _echo(_line(f"lint {finding.severity}: {finding.file}:{finding.line}: {finding.message}"), as_json)
    for kind in NoticeKind:
        messages = [notice.message for notice in results.notices if notice.kind is kind]
        for message in messages[:_NOTICES_SHOWN]:
            _echo(_line(f"{kind.replace('-', ' ')}: {message}"), as_json)
        if len(messages) > _NOTICES_SHOWN:
            _echo(f"  and {len(messages) - _NOTICES_SHOWN:,} more", as_json)
    if results.verdict is Verdict.UNTESTED:
        advice = "Give these a case that runs and a golden, or accept them in allow_untested or known_failures."
        _echo(advice, as_json)
    _echo(_line(f"The reports are in {out}, after {results.seconds:.1f} s."), as_json)
    _echo(click.style(headline(results), fg=_COLOURS.get(results.verdict), bold=True), as_json)
    if as_json:
        click.echo(results.to_json())
    click.get_current_context().exit(results.verdict.exit_code)


def _told_once(group: Sequence[CaseResult]) -> str:
    first, *others = group
    likewise = _line(f"{plural(len(others), 'more case')} likewise: {some([it.case for it in others])}")
    return describe(first) + (f"\n  {likewise}" if others else "")


def _line(text: str) -> str:
    return inert(one_line(clipped(text, _LINE_CHARACTERS)))


def _echo(text: str, to_stderr: bool) -> None:
    # A closed pipe, as after `head`, must not prevent the reports or the verdict.
    with suppress(OSError):
        click.echo(text, err=to_stderr)
