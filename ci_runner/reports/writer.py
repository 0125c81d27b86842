"""Writes a run's reports into its results folder."""

from collections.abc import Iterable
from pathlib import Path

from ci_runner.domain.errors import MachineError, remedy_for
from ci_runner.domain.results import Results
from ci_runner.reports.html import render_html
from ci_runner.reports.junit import render_junit
from ci_runner.reports.logs import failure_logs
from ci_runner.reports.summary import render_summary


def write_reports(results: Results, out: Path) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
        _replace(out / "results.json", [results.to_json()])
        logs = failure_logs(results, out)
        _replace(out / "junit.xml", [render_junit(results, logs).encode()])
        _replace(out / "summary.md", [render_summary(results).encode()])
        _replace(out / "report.html", render_html(results, logs))
    except OSError as error:
        raise MachineError(
            f"cannot write the reports into {out}: {error}. {remedy_for(error)}, or choose another folder with --out."
        ) from error


def _replace(file: Path, parts: Iterable[bytes]) -> None:
    """The file appears whole or not at all, and a link in its place is replaced, never followed."""
    partial = file.with_name(f".{file.name}.partial")
    partial.unlink(missing_ok=True)
    try:
        with partial.open("xb") as stream:
            stream.writelines(parts)
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)
