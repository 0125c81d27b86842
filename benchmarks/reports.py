"""Rendering the four reports for many results, of which half fail at length."""

import time
from collections.abc import Iterator
from timeit import timeit

from benchmarks.figures import Figure
from benchmarks.workspace import Workspace
from ci_runner.reports.writer import write_reports
from tests.reports.samples import large


def figures(workspace: Workspace) -> Iterator[Figure]:
    results = large(workspace.size(20_000))
    rendered = timeit(lambda: write_reports(results, workspace.folder()), timer=time.process_time, number=1)
    dumped = timeit(results.to_json, timer=time.process_time, number=1)
    yield Figure("reports: 20,000 results", "s", rendered, dumped, "their JSON alone", at_most=5)
