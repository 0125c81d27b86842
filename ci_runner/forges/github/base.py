"""The commit that an event's change is held against."""

from base64 import b64encode
from contextlib import suppress
from pathlib import Path

from ci_runner.domain.errors import MachineError
from ci_runner.forges.github.job import Job
from ci_runner.repo import git


def find_base(job: Job, root: Path, named: str, token: str) -> str | None:
    """Fetches what the checkout lacks. None where the event is no change, so that every operator is to run."""

    def fetched(base: str) -> str:
        with suppress(MachineError):
            return git.merge_base(root, base)
        return git.fetch_base(root, base.removeprefix("origin/"), _credentials(job, token))

    if named:
        return fetched(named)
    if job.event not in ("push", "merge_group") and not job.field("pull_request.base.sha"):
        return None
    if git.head_commit(root) is None:
        raise MachineError(
            f"{root} is not a git checkout. Put actions/checkout before this step, and in a job's own container "
            "install git before that."
        )
    if job.event == "merge_group":
        return fetched(job.field("merge_group.base_sha"))
    if job.event != "push":
        # The event's base can lag behind the one that GitHub merged with, and others' commits would then count.
        parents = git.head_parents(root)
        merged = len(parents) == 2 and parents[1] == job.head
        return fetched(parents[0] if merged else job.field("pull_request.base.sha"))
    if (before := job.field("before")).strip("0"):
        with suppress(MachineError):  # It is gone after a forced push.
            if (base := fetched(before)) != git.head_commit(root):
                return base
    if job.ref == job.default_ref or job.ref.startswith("refs/tags/"):
        return None
    return git.fetch_base(root, job.default_ref, _credentials(job, token))


def _credentials(job: Job, token: str) -> list[tuple[str, str]]:
    key = f"http.{job.server_url}/.extraheader"
    secret = b64encode(f"x-access-token:{token}".encode()).decode()
    # The empty value drops the header that the checkout may have left: GitHub refuses a request with two.
    return [(key, ""), (key, f"AUTHORIZATION: basic {secret}")] if token else []
