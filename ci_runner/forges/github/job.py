"""The GitHub Actions job that a command runs in."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ci_runner.domain.errors import UsageError
from ci_runner.forges.event import field_of, read_event


@dataclass(frozen=True)
class Job:
    event: str
    payload: Any
    repository: str
    sha: str
    ref: str
    run_id: str
    server_url: str
    api_url: str
    workspace: Path

    @staticmethod
    def described_by(variables: Mapping[str, str]) -> "Job":
        if not (repository := variables.get("GITHUB_REPOSITORY")):
            raise UsageError("GITHUB_REPOSITORY is not set. Outside GitHub Actions, set it to OWNER/NAME.")
        return Job(
            event=variables.get("GITHUB_EVENT_NAME", ""),
            payload=read_event(variables, "GITHUB_EVENT_PATH"),
            repository=repository,
            sha=variables.get("GITHUB_SHA", ""),
            ref=variables.get("GITHUB_REF", ""),
            run_id=variables.get("GITHUB_RUN_ID", ""),
            server_url=(variables.get("GITHUB_SERVER_URL") or "https://github.com").rstrip("/"),
            api_url=(variables.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/"),
            workspace=Path(variables.get("GITHUB_WORKSPACE", "")).resolve(),
        )

    def field(self, path: str) -> str:
        return field_of(self.payload, path)

    @property
    def head(self) -> str:
        """The commit that a reader sees checks on. For a pull request that is not the merge which the job tests."""
        return self.field("pull_request.head.sha") or self.field("workflow_run.head_sha") or self.sha

    @property
    def default_ref(self) -> str:
        branch = self.field("repository.default_branch")
        return f"refs/heads/{branch}" if branch else "HEAD"

    @property
    def cache_layers(self) -> tuple[str, ...]:
        """The ref whose builds this job may write, then those that it trusts."""
        target = self.field("pull_request.base.ref")
        refs = (self.ref or self.sha, target and f"refs/heads/{target}", self.default_ref)
        return tuple(dict.fromkeys(filter(None, refs)))

    @property
    def run_url(self) -> str | None:
        """The page of the workflow run that holds the results."""
        run = self.field("workflow_run.id") or self.run_id
        return f"{self.server_url}/{self.repository}/actions/runs/{run}" if run else None
