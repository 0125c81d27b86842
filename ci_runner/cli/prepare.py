"""`prepare`: this machine's one-time set-up, ahead of the first run."""

from pathlib import Path

import click

from ci_runner.backends.registry import open_backend
from ci_runner.cli.flags import with_settings
from ci_runner.cli.options import repo_option
from ci_runner.repo.repository import Repository
from ci_runner.settings import Settings


@click.command("prepare")
@repo_option
@with_settings("backend", "toolchain_dir", "compiler")
def command(repo: Path, settings: Settings) -> None:
    """Do this machine's one-time set-up now, as for an image. Otherwise the first run does it."""
    backend = open_backend(settings.backend, Repository(repo, settings.soc_table), settings)
    backend.prepare([soc for soc in settings.soc_table.socs if backend.supports(soc)], click.echo)
