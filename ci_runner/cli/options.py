"""The options that several commands share, and their JSON output."""

import json
from pathlib import Path

import click

from ci_runner import SETTINGS_FILE
from ci_runner.domain.operator import SelectionRules
from ci_runner.domain.socs import Soc, SocTable


def scan_settings(root: Path) -> tuple[SocTable, SelectionRules]:
    """The settings that a scan needs. They come only from the file, and importing pydantic slows `select` by half."""
    if not (root / SETTINGS_FILE).exists():
        return SocTable(), SelectionRules()
    from ci_runner.settings import load_settings

    settings = load_settings(root, {})
    return settings.soc_table, settings.selection


def _known_soc(context: click.Context, _parameter: click.Parameter, name: str | None) -> Soc | None:
    return None if name is None else scan_settings(context.params["repo"])[0].require(name)


repo_option = click.option(
    "--repo",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    default=".",
    is_eager=True,
    metavar="DIR",
    help="The operator repository.  [default: the current folder]",
)
"""Passes `repo: Path`, resolved."""

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, and nothing else.")
"""Passes `as_json: bool`."""

soc_option = click.option("--soc", metavar="SOC", callback=_known_soc, help="A SoC, such as ascend910b.")
"""Passes `soc: Soc | None`. It needs `repo_option`, since a repository's settings can extend the SoC table."""


def echo_json(value: object) -> None:
    click.echo(json.dumps(value, indent=1))
