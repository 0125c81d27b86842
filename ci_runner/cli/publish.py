"""`publish`: a comment and a check run on GitHub."""

import os
from functools import partial
from pathlib import Path

import click

from ci_runner.cli.options import repo_option
from ci_runner.domain.errors import MachineError, UsageError
from ci_runner.github.annotations import annotations
from ci_runner.github.api import Api, Forbidden
from ci_runner.github.check_run import publish_check_run
from ci_runner.github.comment import publish_comment
from ci_runner.github.job import Job
from ci_runner.reports.reader import read_results


@click.command("publish")
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--name", default="npu-kernel-ci", show_default=True, help="Names the check run and the comment.")
@click.option("--comment/--no-comment", default=True, help="Keep one comment on the pull request.  [default: on]")
@click.option("--check/--no-check", default=True, help="Create a check run with annotations.  [default: on]")
@repo_option
def command(folder: Path, name: str, comment: bool, check: bool, repo: Path) -> None:
    """Send the results in DIR to GitHub, with the token in GITHUB_TOKEN.

    The exit code says whether that worked, and not what the verdict is. A read-only token is no failure.
    """
    results = read_results(folder)
    if results.shard and results.shard.count > 1:
        raise UsageError(f"{folder} holds one shard, which would pass for the whole run. Merge them with `report`.")
    job = Job.described_by(os.environ)
    if not (token := (os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN") or "").strip()):
        raise UsageError("GITHUB_TOKEN is not set. In a workflow, give the step `GITHUB_TOKEN: ${{ github.token }}`.")
    if not (token.isascii() and token.isprintable()):
        raise UsageError("GITHUB_TOKEN holds characters that no token has. Copy it again.")
    if check and not job.head:
        raise UsageError("GITHUB_SHA is not set, and the event names no commit. Set it to the commit under test.")
    api = Api(job.api_url, token)
    notes = annotations(results, repo, job.workspace)
    problems = []
    for wanted, what, permission, send in (
        (comment, "comment", "pull-requests", partial(publish_comment, api, job, results, name)),
        (check, "check run", "checks", partial(publish_check_run, api, job, results, name, notes)),
    ):
        try:
            click.echo(f"{what}: {send() if wanted else 'not asked for'}")
        except Forbidden:
            click.echo(
                f"{what}: not published, because the token is read-only for {job.repository}. The verdict stands. "
                f"Give the job the permission `{permission}: write`; for a fork, publish from a workflow_run job."
            )
        except MachineError as error:
            problems.append(f"the {what} was not published: {error}")
    if problems:
        raise MachineError("\n".join(problems))
