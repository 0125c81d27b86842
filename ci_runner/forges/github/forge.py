"""GitHub's pull requests and comments."""

from collections.abc import Mapping
from typing import Any

from ci_runner.forges.api import Api, Forbidden, Service
from ci_runner.forges.github.job import Job

# GitHub answers 404 for what a token may not even see.
_SERVICE = Service(
    "GitHub",
    "GITHUB_TOKEN",
    forbidding=(403, 404),
    headers={"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"},
)


class GitHub:
    def __init__(self, job: Job, token: str, number: str = "") -> None:
        self.api = Api(_SERVICE, job.api_url, token)
        self._job = job
        self._number = number

    def pull_request(self) -> str:
        job = self._job
        if self._number or job.event != "workflow_run":
            return self._number or job.field("pull_request.number") or job.field("number")
        # The event lists no pull request of a fork.
        owner = job.field("workflow_run.head_repository.full_name").partition("/")[0]
        branch = job.field("workflow_run.head_branch")
        query = {"head": f"{owner}:{branch}"} if owner and branch else {}
        pulls = self.api.pages(f"/repos/{job.repository}/pulls", state="open", **query)
        return next((str(pull["number"]) for pull in pulls if pull["head"]["sha"] == job.head), "")

    def comments_path(self, number: str) -> str:
        return f"/repos/{self._job.repository}/issues/{number}/comments"

    def edit_path(self, comment: Mapping[str, Any]) -> str:
        return f"/repos/{self._job.repository}/issues/comments/{comment['id']}"

    def is_own(self, author: Mapping[str, Any]) -> bool:
        if author.get("type", "Bot") == "Bot":
            return True
        try:
            return bool(self.api.call("GET", "/user")["login"] == author["login"])
        except Forbidden:  # A workflow's own token belongs to no user.
            return False
