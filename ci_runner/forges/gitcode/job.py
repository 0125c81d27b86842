"""The GitCode job that a command runs in. Outside one, only `api_url` has a value."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ci_runner.forges.event import field_of, read_event

_API_PATH = "/api/v5"
_PULL_REQUEST_REF = re.compile(r"refs/(?:pull|merge-requests)/(\d+)/\w+")


def in_job(variables: Mapping[str, str]) -> bool:
    """GitCode's runner sets `GITHUB_` variables too, so those say nothing."""
    return bool(variables.get("ATOMGIT_REPOSITORY"))


@dataclass(frozen=True)
class Job:
    api_url: str
    repository: str
    pull_request: str
    target_branch: str
    head: str
    run_url: str | None
    summary: Path | None

    @staticmethod
    def described_by(variables: Mapping[str, str]) -> "Job":
        def variable(name: str) -> str:
            return variables.get(f"ATOMGIT_{name}", "").strip()

        # Some runners name an event file that they never write.
        event = read_event(variables, "ATOMGIT_EVENT_PATH") if Path(variable("EVENT_PATH")).is_file() else {}
        ref = _PULL_REQUEST_REF.fullmatch(variable("REF"))
        # The vendor's workflows keep the number in MERGE_ID.
        numbers = (field_of(event, "pull_request.number"), ref[1] if ref else "", variables.get("MERGE_ID", ""))
        api = (variable("API_URL") or "https://api.gitcode.com").rstrip("/")
        server, repository, run = variable("SERVER_URL").rstrip("/"), variable("REPOSITORY"), variable("RUN_ID")
        return Job(
            api_url=api.removesuffix(_API_PATH) + _API_PATH,
            repository=repository,
            pull_request=next(filter(str.isdecimal, numbers), ""),
            target_branch=variable("BASE_REF") or field_of(event, "pull_request.base.ref"),
            # In a job that a comment starts, ATOMGIT_SHA need not be of the pull request.
            head=field_of(event, "pull_request.head.sha"),
            run_url=f"{server}/{repository}/actions/runs/{run}" if server and repository and run else None,
            summary=Path(variable("STEP_SUMMARY")) if variable("STEP_SUMMARY") else None,
        )
