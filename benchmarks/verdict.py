"""Times the way from the command to the verdict, on a copy of the examples: python benchmarks/verdict.py"""

import argparse
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
OPERATOR = "math/scaled_add"
SMALL_CASES = (100, 1100)

_SMALL_ROW = """{},scaled_add,"((64,), (64,))",float32,"((64,),)",float32,{{'alpha': 2.0}},\n"""


class Bench:
    def __init__(self, scratch: Path, rounds: int) -> None:
        self.repo = Path(shutil.copytree(PROJECT / "examples", scratch / "repo"))
        self.cache = scratch / "cache"
        self.case_file = next((self.repo / OPERATOR).glob("tests/st/*/*.csv"))
        self._rounds = rounds
        self._edits = 0
        places = ("--repo", self.repo, "--cache-dir", self.cache, "--out", scratch / "out")
        self.run = ["run", "--backend", "cpu", "--op", OPERATOR, *map(str, places)]

    def time(self, arguments: Sequence[str], before: Callable[[], object] = lambda: None) -> tuple[float, float]:
        """The medians of the wall time and of the CPU time of this process's children."""
        samples = []
        for _ in range(self._rounds):
            before()
            began, used = time.perf_counter(), _cpu_seconds()
            subprocess.run(
                [sys.executable, "-m", "ci_runner", *arguments], cwd=PROJECT, check=True, capture_output=True
            )
            samples.append((time.perf_counter() - began, _cpu_seconds() - used))
        walls, cpus = zip(*samples, strict=True)
        return statistics.median(walls), statistics.median(cpus)

    def append(self, file: Path, text: str) -> None:
        self._edits += 1
        with file.open("a") as stream:
            stream.write(text.replace("#", str(self._edits)))

    def small_cases(self, count: int, jobs: int) -> tuple[float, float]:
        header = self.case_file.read_text().partition("\n")[0]
        self.case_file.write_text(header + "\n" + "".join(_SMALL_ROW.format(f"case_{n}") for n in range(count)))
        return self.time([*self.run, "--jobs", str(jobs)])


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="runs of which the median counts")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), parser.parse_args().rounds)
        bench.time(bench.run)  # The machine's one-time set-up is not what is measured.
        kernel = bench.repo / OPERATOR / "op_kernel/scaled_add.h"
        print(f"{OPERATOR} on {len(os.sched_getaffinity(0))} cores\n{'':32}{'wall':>8}{'CPU':>10}{'goal':>10}")

        def show(name: str, goal: float, seconds: Sequence[float], unit: str = "s") -> None:
            print(f"{name:32}" + "".join(f"{value:7.2f} {unit:2}" for value in (*seconds, goal)), flush=True)

        show("--help", 0.2, bench.time(["--help"]))
        show("nothing cached", 10, bench.time(bench.run, lambda: shutil.rmtree(bench.cache, ignore_errors=True)))
        show("kernel edited", 3, bench.time(bench.run, lambda: bench.append(kernel, "static_assert(#);\n")))
        show(
            "cases edited", 2, bench.time(bench.run, lambda: bench.append(bench.case_file, _SMALL_ROW.format("new_#")))
        )
        show("nothing changed", 1, bench.time(bench.run))
        few, many = (bench.small_cases(count, jobs=1) for count in SMALL_CASES)
        each = [1000 * (more - less) / (SMALL_CASES[1] - SMALL_CASES[0]) for less, more in zip(few, many, strict=True)]
        show("each further small case, 1 job", 5, each, "ms")
        two_jobs = bench.small_cases(SMALL_CASES[1], jobs=2)
        print(f"{SMALL_CASES[1]} small cases: 2 jobs are {many[0] / two_jobs[0]:.2f} times as fast as 1 (goal 1.7)")


if __name__ == "__main__":
    main()
