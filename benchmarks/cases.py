"""What a case costs beside its kernel, and how a run grows with its cases, their elements and its jobs."""

from collections.abc import Iterator

import numpy as np

from benchmarks.figures import Figure
from benchmarks.workspace import Cost, Workspace, cost, row

_ABOUT_TENFOLD = 12


def figures(workspace: Workspace) -> Iterator[Figure]:
    def run(cases: int, elements: int, jobs: int = 1) -> tuple[Cost, float]:
        """With the seconds of its quickest case."""
        like = np.broadcast_to(np.array([[-2], [2]], np.float32), (2, elements // 2))
        spent, results = workspace.example("math/scaled_add", [row([like, like], like.shape, alpha=0.5)] * cases, jobs)
        return spent, min(sum(result["seconds"].values()) for result in results)

    run(1, 64)
    count = workspace.size(200)
    (few, _), (many, _), (shared, _) = run(count, 64), run(10 * count, 64), run(10 * count, 64, jobs=2)
    each, process = (many.seconds - few.seconds) / (9 * count), workspace.median(lambda: cost(["true"]).seconds)
    yield Figure("each further small case", "ms", 1e3 * each, 1e3 * process, "running `true`", at_most=5)
    yield Figure("2,000 small cases", "s", many.seconds, few.seconds, "200 of them", times=_ABOUT_TENFOLD)
    yield Figure("2,000 small cases: peak memory", "MiB", many.mebibytes, few.mebibytes, "200 of them", times=1.2)
    yield Figure("2,000 small cases: two jobs", "s", shared.seconds, many.seconds, "one job", speed_up=1.7)

    elements = workspace.size(1 << 20)
    (one, small), (two, _) = (run(workspace.size(300), elements, jobs) for jobs in (1, 2))
    _, large = run(workspace.rounds, 10 * elements)
    yield Figure("300 cases of 1M elements: two jobs", "s", two.seconds, one.seconds, "one job", speed_up=1.7)
    yield Figure("a case of 10M elements", "ms", 1e3 * large, 1e3 * small, "one of 1M", times=_ABOUT_TENFOLD)
