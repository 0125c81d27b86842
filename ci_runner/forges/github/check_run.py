"""The check run on the commit under test."""

import time
from functools import partial

from ci_runner.domain.results import Results
from ci_runner.domain.status import Verdict
from ci_runner.forges.api import Api
from ci_runner.forges.github.annotations import Annotation
from ci_runner.forges.github.job import Job
from ci_runner.reports.headline import headline
from ci_runner.reports.summary import render_summary

_SUMMARY_BYTES = 65_535
_PER_REQUEST = 50
_MOST_ANNOTATIONS = 250
_PAUSE_SECONDS = 1
"""GitHub asks for this between writes, to stay under its secondary rate limits."""

_CONCLUSIONS = {
    Verdict.PASSED: "success",
    Verdict.PARTIAL: "neutral",
    Verdict.NOTHING_TO_TEST: "neutral",
    Verdict.FAILED: "failure",
    Verdict.UNTESTED: "failure",
}


def publish_check_run(api: Api, job: Job, results: Results, name: str, notes: list[Annotation]) -> str:
    """Gives what was done, in words."""
    placed = [
        {
            "path": note.path,
            "start_line": note.line,
            "end_line": note.line,
            "annotation_level": "failure" if note.error else "warning",
            "title": note.title,
            "message": note.message,
        }
        for note in notes
        if note.path
    ][:_MOST_ANNOTATIONS]
    output = {"title": headline(results), "summary": render_summary(results, _SUMMARY_BYTES)}
    conclusion = "cancelled" if results.cancelled else _CONCLUSIONS[results.verdict]
    body = {
        "name": name,
        "head_sha": job.head,
        "status": "completed",
        "conclusion": conclusion,
        "output": {**output, "annotations": placed[:_PER_REQUEST]},
        **({"details_url": job.run_url} if job.run_url else {}),
    }
    path = f"/repos/{job.repository}/check-runs"
    created = api.persist(partial(api.call, "POST", path, body))
    for start in range(_PER_REQUEST, len(placed), _PER_REQUEST):
        further = {"output": {**output, "annotations": placed[start : start + _PER_REQUEST]}}
        time.sleep(_PAUSE_SECONDS)
        api.persist(partial(api.write, "PATCH", f"{path}/{created['id']}", further))
    return f"created, as {conclusion}"
