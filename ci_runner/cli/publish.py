"""`publish`: a comment on GitHub or GitCode, and what else each of them offers."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import click

from ci_runner.cli.options import repo_option
from ci_runner.domain.errors import MachineError, UsageError
from ci_runner.domain.results import Results
from ci_runner.forges.api import Forbidden
from ci_runner.forges.comment import publish_comment
from ci_runner.forges.gitcode import job as gitcode
from ci_runner.forges.gitcode.forge import GitCode
from ci_runner.forges.github import job as github
from ci_runner.forges.github.annotations import annotations
from ci_runner.forges.github.check_run import publish_check_run
from ci_runner.forges.github.forge import GitHub
from ci_runner.reports.reader import read_results
from ci_runner.reports.summary import render_summary


@dataclass(frozen=True)
class _PublishRequest:
    results: Results
    name: str
    comment: bool
    check: bool
    repo: Path
    api_url: str
    repository: str
    pull_request: str


@dataclass(frozen=True)
class _Delivery:
    what: str
    send: Callable[[], str] | None
    """Sends, and returns a description of what was done. None if the user did not ask for this delivery."""
    if_forbidden: str = ""


def _repository(_context: click.Context, _parameter: click.Parameter, text: str) -> str:
    if text and not re.fullmatch(r"(?!\.+/)[\w.-]+/(?!\.+$)[\w.-]+", text):
        raise click.BadParameter("it must be OWNER/REPO, such as cann/ops-nn.")
    return text


@click.command("publish")
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--to", type=click.Choice(["github", "gitcode"]), help="[default: gitcode in a GitCode job, else github]")
@click.option("--api-url", metavar="URL", default="", help="The API's address. GitCode's ends in /api/v5.")
@click.option("--repository", metavar="OWNER/REPO", default="", callback=_repository, help="The repository there.")
@click.option("--pull-request", metavar="N", type=click.IntRange(min=1), help="The number of the pull request.")
@click.option("--name", default="npu-kernel-ci", show_default=True, help="Names the check run and the comment.")
@click.option("--comment/--no-comment", default=True, help="Keep one comment on the pull request.  [default: on]")
@click.option("--check/--no-check", default=True, help="On GitHub, create a check run with annotations.  [default: on]")
@repo_option
def command(
    folder: Path,
    to: str | None,
    api_url: str,
    repository: str,
    pull_request: int | None,
    name: str,
    comment: bool,
    check: bool,
    repo: Path,
) -> None:
    """Send the results in DIR to GitHub or GitCode, with the token in GITHUB_TOKEN or GITCODE_TOKEN.

    Inside a job of either, --api-url, --repository and --pull-request default from its environment.

    The exit code says whether that worked, and not what the verdict is. A read-only token is no failure.
    """
    results = read_results(folder)
    if results.shard and results.shard.count > 1:
        raise UsageError(f"{folder} holds one shard, which would look like the whole run. Merge them with `report`.")
    request = _PublishRequest(results, name, comment, check, repo, api_url, repository, str(pull_request or ""))
    to_gitcode = (to == "gitcode") if to else gitcode.in_job(os.environ)
    problems = []
    for delivery in _to_gitcode(request) if to_gitcode else _to_github(request):
        try:
            click.echo(f"{delivery.what}: {delivery.send() if delivery.send else 'not asked for'}")
        except Forbidden:
            click.echo(
                f"{delivery.what}: not published, because the token is read-only. The verdict stands. "
                f"{delivery.if_forbidden}"
            )
        except MachineError as error:
            problems.append(f"the {delivery.what} was not published: {error}")
    if problems:
        raise MachineError("\n".join(problems))


def _to_github(request: _PublishRequest) -> list[_Delivery]:
    given = {"GITHUB_API_URL": request.api_url, "GITHUB_REPOSITORY": request.repository}
    job = github.Job.described_by({**os.environ, **{name: value for name, value in given.items() if value}})
    forge = GitHub(job, _token("GITHUB_TOKEN") or _token("GH_TOKEN"), request.pull_request)
    if request.check and not job.head:
        raise UsageError(
            "GITHUB_SHA is not set, and the event names no commit. Set it to the commit under test, or give --no-check."
        )
    notes = annotations(request.results, request.repo, job.workspace)
    comment = partial(publish_comment, forge, request.results, request.name, job.head, job.run_url)
    check = partial(publish_check_run, forge.api, job, request.results, request.name, notes)
    advice = "Give the job the permission `{}: write` for {}; for a fork, publish from a workflow_run job."
    return [
        _Delivery("comment", comment if request.comment else None, advice.format("pull-requests", job.repository)),
        _Delivery("check run", check if request.check else None, advice.format("checks", job.repository)),
    ]


def _to_gitcode(request: _PublishRequest) -> list[_Delivery]:
    found = gitcode.Job.described_by(os.environ)
    job = replace(
        found,
        api_url=request.api_url or found.api_url,
        repository=request.repository or found.repository,
        pull_request=request.pull_request or found.pull_request,
    )

    def summary(file: Path) -> str:
        try:
            with file.open("a", encoding="utf-8") as stream:
                stream.write(render_summary(request.results))
        except OSError as error:
            raise MachineError(f"{error}. Check ATOMGIT_STEP_SUMMARY.") from error
        return "written"

    def comment() -> str:
        forge = GitCode(job, _token("GITCODE_TOKEN"))
        return publish_comment(forge, request.results, request.name, job.head, job.run_url)

    # The summary comes first, since it needs no token, and a fork's job has none.
    advice = f"Put a token that may comment on pull requests of {job.repository} in GITCODE_TOKEN."
    return [
        *([_Delivery("job summary", partial(summary, job.summary))] if job.summary else []),
        _Delivery("comment", comment if request.comment else None, advice),
    ]


def _token(variable: str) -> str:
    return os.environ.get(variable, "").strip()
