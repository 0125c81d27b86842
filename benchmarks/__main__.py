"""Prints each speed figure beside its baseline, and exits with 1 if one misses its target."""

import argparse
import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.figures import HEADING
from benchmarks.workspace import EXAMPLES, Workspace
from ci_runner.domain.errors import FatalError
from ci_runner.domain.machine import usable_cores

USUAL_PARTS = ("launch", "verdict", "build", "cases", "precision", "reports")
PARTS = (*USUAL_PARTS, "selection")


def main() -> bool:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--part", action="append", choices=PARTS, help="only this part; `selection` runs only so")
    parser.add_argument("--repo", type=Path, default=EXAMPLES, help="the repository for `verdict` and `build`")
    parser.add_argument("--op", action="append", default=[], help="its operators, in place of a sample of five")
    parser.add_argument("--library", action="append", type=Path, default=[], help="a source library that they include")
    parser.add_argument("--tiny", action="store_true", help="only try the benchmarks, on sizes that say nothing")
    options = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    print(f"{usable_cores()} cores, with a load of {os.getloadavg()[0]:.1f}\n{HEADING}")
    met = True
    with tempfile.TemporaryDirectory(prefix="npu-kernel-ci-benchmarks-") as scratch:
        workspace = Workspace(Path(scratch), options.repo, options.op, options.library, tiny=options.tiny)
        for part in options.part or USUAL_PARTS:
            for figure in import_module(f"benchmarks.{part}").figures(workspace):
                print(figure, flush=True)
                met &= figure.met
    return met or options.tiny


try:
    sys.exit(not main())
except FatalError as error:
    sys.exit(f"Error: {error}")
