"""From the command to the verdict. Each figure is the median over the operators."""

import statistics
import sys
from collections.abc import Iterator
from itertools import count

from benchmarks.figures import Figure
from benchmarks.workspace import COMMAND, EXAMPLES, Workspace, commit, cost
from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import Soc
from ci_runner.repo.vendor_build.sources import operator_sources

_EDITS = count(1)


def figures(workspace: Workspace) -> Iterator[Figure]:
    python = workspace.median(lambda: cost([sys.executable, "-c", ""]).seconds)
    helped = workspace.median(lambda: cost([*COMMAND, "--help"]).seconds)
    yield Figure("--help", "s", helped, python, "starting Python", at_most=0.2)

    cost([*COMMAND, "prepare", "--backend", "cpu"])
    commit(workspace.repository.root)
    times = [_times(workspace, *target) for target in workspace.targets]
    cold, unchanged, edited, with_base = map(statistics.median, zip(*times, strict=True))
    baseline, limit = (cold, "nothing of it cached"), 3 if workspace.repository.root.name == EXAMPLES.name else 10
    yield Figure("verdict: kernel edited", "s", edited, *baseline, at_most=limit)
    yield Figure("verdict: kernel edited, with --base", "s", with_base, *baseline, at_most=limit)
    yield Figure("verdict: nothing changed", "s", unchanged, *baseline, at_most=1)


def _times(workspace: Workspace, operator: Operator, soc: Soc) -> tuple[float, ...]:
    sources = operator_sources(workspace.repository, operator, soc)
    entry = sources.kernel_entry or sources.kernel_dir / f"{operator.name}.cpp"
    if not entry.is_file():
        sys.exit(f"{operator.path} has no kernel file to edit. Name other operators with --op.")
    original, cache, named = entry.read_bytes(), workspace.folder(), ("--op", operator.path, "--soc", soc.name)

    def after_an_edit(*arguments: str) -> float:
        entry.write_bytes(original + b"\nstatic_assert(%d);\n" % next(_EDITS))
        return workspace.verdict(cache, *arguments)

    cold = workspace.verdict(cache, *named)
    unchanged = workspace.median(lambda: workspace.verdict(cache, *named))
    edited = after_an_edit(*named), after_an_edit("--base", "HEAD", "--soc", soc.name)
    entry.write_bytes(original)
    return cold, unchanged, *edited
