"""From the command to the verdict. Each figure is the median over the operators."""

import statistics
import sys
from collections.abc import Iterator
from itertools import count

from benchmarks.bench import COMMAND, EXAMPLES, Bench, commit, cost
from benchmarks.figures import Figure
from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import Soc
from ci_runner.repo.vendor_build.sources import operator_sources

_EDITS = count(1)


def figures(bench: Bench) -> Iterator[Figure]:
    python = bench.median(lambda: cost([sys.executable, "-c", ""]).seconds)
    helped = bench.median(lambda: cost([*COMMAND, "--help"]).seconds)
    yield Figure("--help", "s", helped, python, "starting Python", at_most=0.2)

    cost([*COMMAND, "prepare", "--backend", "cpu"])
    commit(bench.repository.root)
    times = [_times(bench, *target) for target in bench.targets]
    cold, unchanged, edited, with_base = map(statistics.median, zip(*times, strict=True))
    baseline, limit = (cold, "nothing of it cached"), 3 if bench.repository.root.name == EXAMPLES.name else 10
    yield Figure("verdict: kernel edited", "s", edited, *baseline, at_most=limit)
    yield Figure("verdict: kernel edited, with --base", "s", with_base, *baseline, at_most=limit)
    yield Figure("verdict: nothing changed", "s", unchanged, *baseline, at_most=1)


def _times(bench: Bench, operator: Operator, soc: Soc) -> tuple[float, ...]:
    sources = operator_sources(bench.repository, operator, soc)
    entry = sources.kernel_entry or sources.kernel_dir / f"{operator.name}.cpp"
    if not entry.is_file():
        sys.exit(f"{operator.path} has no kernel file to edit. Name other operators with --op.")
    original, cache, named = entry.read_bytes(), bench.folder(), ("--op", operator.path, "--soc", soc.name)

    def after_an_edit(*arguments: str) -> float:
        entry.write_bytes(original + b"\nstatic_assert(%d);\n" % next(_EDITS))
        return bench.verdict(cache, *arguments)

    cold = bench.verdict(cache, *named)
    unchanged = bench.median(lambda: bench.verdict(cache, *named))
    edited = after_an_edit(*named), after_an_edit("--base", "HEAD", "--soc", soc.name)
    entry.write_bytes(original)
    return cold, unchanged, *edited
