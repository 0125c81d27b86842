"""GitCode's pull requests and comments, in version 5 of its API."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any
from urllib.parse import quote

from ci_runner.domain.errors import UsageError
from ci_runner.forges.api import Api, Rejected, Service
from ci_runner.forges.gitcode.job import Job

_SERVICE = Service("GitCode", "GITCODE_TOKEN", forbidding=(403,), headers={"Accept": "application/json"})


class GitCode:
    def __init__(self, job: Job, token: str) -> None:
        if not job.repository:
            raise UsageError("ATOMGIT_REPOSITORY is not set. Outside a GitCode job, give --repository OWNER/REPO.")
        if not job.pull_request:
            raise UsageError("the job names no pull request. Give --pull-request N.")
        self.api = Api(_SERVICE, job.api_url, token)
        self._job = job

    def pull_request(self) -> str:
        return self._job.pull_request

    def comments_path(self, number: str) -> str:
        return f"/repos/{self._job.repository}/pulls/{number}/comments"

    def edit_path(self, comment: Mapping[str, Any]) -> str:
        # PATCH wants the comment's own number. Where there is a `note_id`, `id` is the hash of its discussion.
        number = comment.get("note_id") or comment.get("id")
        return f"/repos/{self._job.repository}/pulls/comments/{quote(str(number), safe='')}"

    def is_own(self, author: Mapping[str, Any]) -> bool:
        """For a token that has no user, only an attempt to edit can tell."""
        return self._login is None or author.get("login", self._login) == self._login

    @cached_property
    def _login(self) -> str | None:
        try:
            return self.api.call("GET", "/user").get("login")
        except Rejected:
            return None
