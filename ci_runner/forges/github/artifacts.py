"""The artifacts that hold results."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

_OF_A_CALL = re.compile(r"(.+)-attempt(\d+)-\d+")


def can_upload(server_url: str) -> bool:
    """By the rule of upload-artifact itself, which fails on GitHub Enterprise Server."""
    host = urlsplit(server_url).hostname or ""
    return host == "github.com" or host.endswith((".ghe.com", ".localhost"))


def call_suffix(variables: Mapping[str, str]) -> str:
    """What tells the calls of a reusable workflow apart, since all give a job the same name and matrix index.

    Any other job has none, so that a re-run replaces its artifact, and a download by name gets the newest results.
    """
    if variables.get("JOB_WORKFLOW_REF", "") in ("", variables.get("GITHUB_WORKFLOW_REF")):
        return ""
    return f"-attempt{variables.get('GITHUB_RUN_ATTEMPT') or 1}-{variables.get('JOB_CHECK_RUN_ID') or 0}"


def downloaded(folder: Path) -> list[Path]:
    """The results folders that download-artifact has left, without those that a re-run has replaced."""
    # It gives each of several artifacts a folder, and a single one none.
    found = [file.parent for file in (*folder.glob("results.json"), *sorted(folder.glob("*/results.json")))]
    jobs: defaultdict[str, list[tuple[int, Path]]] = defaultdict(list)
    for results in found:
        if results != folder and (name := _OF_A_CALL.fullmatch(results.name)):
            jobs[name[1]].append((int(name[2]), results))
    # Two artifacts of one attempt are of two calls. Then nothing says which of them a later attempt replaces.
    of_one_call = (sorted(attempts) for attempts in jobs.values() if len(dict(attempts)) == len(attempts))
    replaced = {results for attempts in of_one_call for _, results in attempts[:-1]}
    return [results for results in found if results not in replaced]
