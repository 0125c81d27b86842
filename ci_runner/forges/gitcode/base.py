"""The commit that a pull request is compared with."""

from pathlib import Path

from ci_runner.domain.errors import MachineError
from ci_runner.forges.gitcode.job import Job
from ci_runner.repo import git


def find_base(job: Job, root: Path) -> str | None:
    """Fetches with the checkout's own credentials. None where the job is for no pull request."""
    if not job.target_branch:
        if job.pull_request:
            raise MachineError("the job does not name the pull request's target branch. Set ATOMGIT_BASE_REF to it.")
        return None
    branch = job.target_branch.removeprefix("refs/heads/")
    if (head := git.head_commit(root)) is None:
        raise MachineError(f"{root} is not a git checkout. Run this in the folder that `checkout` gives as `path`.")
    try:
        base = git.fetch_base(root, f"refs/heads/{branch}", ())
    except MachineError as unreachable:
        try:
            base = git.merge_base(root, f"refs/remotes/origin/{branch}")
        except MachineError:
            raise unreachable from None
    # GitCode can check out the target branch in the place of the pull request, which would leave nothing to test.
    if base == head:
        raise MachineError(
            f"the checkout holds {branch} and nothing of the pull request. Give `checkout` the pull request's "
            "`merge_commit_sha` as its `ref`. If it has that, the pull request may have conflicts or be merged already."
        )
    return base
