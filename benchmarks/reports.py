"""Rendering the four reports for many results, of which half fail at length."""

import time
from collections.abc import Iterator
from timeit import timeit

from benchmarks.bench import Bench
from benchmarks.figures import Figure
from ci_runner.reports.writer import write_reports
from tests.reports.samples import large


def figures(bench: Bench) -> Iterator[Figure]:
    results = large(bench.size(20_000))
    rendered = timeit(lambda: write_reports(results, bench.folder()), timer=time.process_time, number=1)
    dumped = timeit(results.to_json, timer=time.process_time, number=1)
    yield Figure("reports: 20,000 results", "s", rendered, dumped, "their JSON alone", at_most=5)
