"""What `list`, `select` and `lint` share: opening the repository, and showing what it holds."""

from pathlib import Path

import click

from ci_runner.cli.options import scan_settings
from ci_runner.domain.operator import Operator
from ci_runner.repo.repository import Repository
from ci_runner.reports.escaping import inert, one_line


def open_repository(root: Path) -> Repository:
    repository = Repository(root, scan_settings(root)[0])
    repository.require_operators()
    return repository


def describe_operator(operator: Operator) -> dict[str, object]:
    return {"path": operator.path, "name": operator.name, "socs": operator.socs, "unread": operator.unread}


def echo_line(text: str, indent: int = 0) -> None:
    """Paths and names come from the repository under test, so they are escaped before they are printed."""
    click.echo(" " * indent + inert(one_line(text)))
