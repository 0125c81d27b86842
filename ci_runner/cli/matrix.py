"""`matrix`: the CI jobs that a selection needs."""

from pathlib import Path

import click

from ci_runner.backends.registry import open_backend
from ci_runner.cli.flags import with_settings
from ci_runner.cli.options import echo_json, json_option, repo_option
from ci_runner.cli.targets import with_targets
from ci_runner.pipeline.plan.scope import Request, find_scope
from ci_runner.pipeline.plan.shards import job_matrix
from ci_runner.repo.repository import Repository
from ci_runner.settings import Settings


@click.command("matrix")
@repo_option
@with_targets
@click.option(
    "--max-shards", metavar="N", type=click.IntRange(min=1), default=8, show_default=True, help="Jobs for each SoC."
)
@json_option
@with_settings("backend", "soc")
def command(
    repo: Path, base: str | None, operators: tuple[str, ...], max_shards: int, as_json: bool, settings: Settings
) -> None:
    """Compute a CI job matrix, SoC by shard, from the selection.

    Each job gives `run` the same selection, with its `soc` and its `shard`. Without --soc, `soc` is empty, and leaves
    the choice to `run`. There are no jobs if there is nothing to run and nothing to report.
    """
    repository = Repository(repo, settings.soc_table)
    backend = open_backend(settings.backend, repository, settings)
    jobs = job_matrix(repository, find_scope(Request(repo, settings, base, operators), repository, backend), max_shards)
    if as_json:
        echo_json({"include": [{"soc": soc, "shard": shard} for soc, shard in jobs]})
    else:
        lines = (f"--soc {soc} --shard {shard}" if soc else f"--shard {shard}" for soc, shard in jobs)
        click.echo("\n".join(lines) or "No job is needed.")
