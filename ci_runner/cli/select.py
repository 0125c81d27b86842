"""`select`: which operators a change affects, and why."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import click

from ci_runner.cli.operators import describe_operator, echo_line, open_repository
from ci_runner.cli.options import echo_json, json_option, repo_option, scan_settings, soc_option
from ci_runner.domain.socs import Soc
from ci_runner.repo.selection.selector import Selection, select
from ci_runner.reports.wording import plural


@click.command("select")
@repo_option
@click.option("--base", required=True, metavar="REF", help="Compare the work tree with its merge base with REF.")
@soc_option
@json_option
def command(repo: Path, base: str, soc: Soc | None, as_json: bool) -> None:
    """Show which operators a change affects, and why. Uncommitted and untracked files count."""
    selection = select(open_repository(repo), base, rules=scan_settings(repo)[1], with_lint=False)
    kept = [entry for entry in selection.affected if soc is None or entry.operator.may_register(soc.name)]
    if as_json:
        echo_json(
            {
                "operators": [
                    {**describe_operator(entry.operator), "reasons": entry.reasons, "edited": entry.edited}
                    for entry in kept
                ],
                "base_commit": selection.base_commit,
                "changed": selection.changed,
                "orphans": selection.orphans,
                "unread": selection.unread,
                "dismantled": [asdict(entry) for entry in selection.dismantled],
                "unregistered": [asdict(entry) for entry in selection.unregistered],
                "excluded": selection.excluded,
                "ignored": selection.ignored,
                "notes": selection.notes,
            }
        )
        return
    for entry in kept:
        echo_line(f"{entry.operator.path}  {' '.join(entry.operator.socs)}")
        for reason in entry.reasons:
            echo_line(reason, indent=2)
    for remark in _remarks(selection):
        echo_line(remark)
    changed, affected = plural(len(selection.changed), "file"), plural(len(selection.affected), "operator")
    registering = f", {len(kept)} of them on {soc.name}" if soc and selection.affected else ""
    echo_line(f"{changed} changed since {selection.base_commit[:12]}: {affected} affected{registering}.")


def _remarks(selection: Selection) -> Iterator[str]:
    for entry in selection.unregistered:
        yield f"{entry.path} {'is deleted, and ' if entry.deleted else ''}no longer registers {', '.join(entry.socs)}."
    for path in selection.orphans:
        yield f"{path} is a kernel source that no operator's build for a modelled SoC includes."
    for path in selection.unread:
        yield f"{path} changes the vendor's build in a way that the cpu back end does not follow."
    for operator in selection.dismantled:
        yield f"{operator.path} {operator.cause}."
    for path in selection.excluded:
        yield f"{path} is affected, but the settings never select it."
    for path in selection.ignored:
        yield f"{path} changed, but the settings ignore it."
    for note in selection.notes:
        yield f"Note: {note}"
