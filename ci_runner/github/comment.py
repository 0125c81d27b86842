"""The one comment on a pull request, which each run edits in place."""

from typing import Any
from urllib.parse import quote

from ci_runner.domain.results import Results
from ci_runner.domain.status import Verdict
from ci_runner.github.api import Api, Forbidden
from ci_runner.github.job import Job
from ci_runner.reports.escaping import code_span
from ci_runner.reports.summary import render_summary

_BODY_BYTES = 65_536


def publish_comment(api: Api, job: Job, results: Results, name: str) -> str:
    """Gives what was done, in words."""
    number = api.persist(lambda: _pull_request(api, job))
    if not number:
        return "none, since no open pull request has this commit as its head"
    marker = f"<!-- npu-kernel-ci:{quote(name, safe='')} -->\n"
    link = f" · [report and logs]({job.run_url})" if job.run_url else ""
    footer = f"\n{code_span(name)} on {code_span(job.head[:12])}{link}\n"
    body = {"body": marker + render_summary(results, _BODY_BYTES - len((marker + footer).encode())) + footer}
    issues = f"/repos/{job.repository}/issues"

    def write() -> str:
        for comment in api.pages(f"{issues}/{number}/comments"):
            if (comment.get("body") or "").startswith(marker) and _is_own(api, comment.get("user") or {}):
                api.call("PATCH", f"{issues}/comments/{comment['id']}", body)
                return f"edited on pull request {number}"
        if results.verdict is Verdict.NOTHING_TO_TEST:
            return "none, since there was nothing to test"
        api.call("POST", f"{issues}/{number}/comments", body)
        return f"posted on pull request {number}"

    return api.persist(write)


def _pull_request(api: Api, job: Job) -> str:
    """The number comes from the event, never from the results, which a fork may have written."""
    if job.event != "workflow_run":
        return job.field("pull_request.number") or job.field("number")
    # The event lists no pull request of a fork.
    owner = job.field("workflow_run.head_repository.full_name").partition("/")[0]
    branch = job.field("workflow_run.head_branch")
    query = {"head": f"{owner}:{branch}"} if owner and branch else {}
    pulls = api.pages(f"/repos/{job.repository}/pulls", state="open", **query)
    return next((str(pull["number"]) for pull in pulls if pull["head"]["sha"] == job.head), "")


def _is_own(api: Api, author: Any) -> bool:
    """Anybody can copy the marker, and could then rewrite a verdict that was put into their comment."""
    if author.get("type", "Bot") == "Bot":
        return True
    try:
        return bool(api.call("GET", "/user")["login"] == author["login"])
    except Forbidden:  # A workflow's own token belongs to no user.
        return False
