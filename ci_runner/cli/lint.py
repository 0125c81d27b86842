"""`lint`: faults in the layout and the registrations."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path

import click

from ci_runner.cli.operators import echo_line, open_repository
from ci_runner.cli.options import echo_json, json_option, repo_option
from ci_runner.domain.findings import Severity
from ci_runner.repo.lint.linter import lint


@click.command("lint")
@repo_option
@click.option("--base", metavar="REF", help="Report only what the work tree introduces since its merge base with REF.")
@json_option
def command(repo: Path, base: str | None, as_json: bool) -> None:
    """Find faults in the layout and the registrations. Exits 1 on an error."""
    findings = lint(open_repository(repo), base)
    counts = Counter(finding.severity for finding in findings)
    if as_json:
        echo_json({"findings": [asdict(finding) for finding in findings]})
    else:
        for finding in findings:
            echo_line(f"{finding.file}:{finding.line}: {finding.severity}: {finding.message} [{finding.rule}]")
        totals = ", ".join(f"{severity}s: {counts[severity]}" for severity in Severity)
        no_findings = "No findings." if base is None else "The change introduces no findings."
        echo_line(totals if findings else no_findings)
    if counts[Severity.ERROR]:
        raise SystemExit(1)
