"""`base`: the commit that a CI job's change is compared with."""

import os
from pathlib import Path

import click

from ci_runner.cli.options import repo_option
from ci_runner.domain.errors import UsageError
from ci_runner.forges.gitcode import base as gitcode_base
from ci_runner.forges.gitcode import job as gitcode
from ci_runner.forges.github import base as github_base
from ci_runner.forges.github import job as github


@click.command("base")
@repo_option
def command(repo: Path) -> None:
    """In a GitHub or GitCode job, fetch the base of the change, and print its commit for `run --base`.

    It prints nothing if the job is for no change, such as a scheduled one.
    """
    if gitcode.in_job(os.environ):
        base = gitcode_base.find_base(gitcode.Job.described_by(os.environ), repo)
    elif os.environ.get("GITHUB_REPOSITORY"):
        base = github_base.find_base(github.Job.described_by(os.environ), repo, "", os.environ.get("GITHUB_TOKEN", ""))
    else:
        raise UsageError("this is no job of GitHub or GitCode. Name the target branch yourself: run --base origin/main")
    if base:
        click.echo(base)
