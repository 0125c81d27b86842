"""Times one launch of the matmul example, with all checks on, against numpy: python benchmarks/matmul.py"""

import argparse
import os
import resource
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
SIDE = 1024
GOAL = 20


def _cpu_seconds() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def _median_cpu(work: Callable[[], object], rounds: int) -> float:
    work()  # Builds and caches are not what is measured.
    samples = []
    for _ in range(rounds):
        used = _cpu_seconds()
        work()
        samples.append(_cpu_seconds() - used)
    return statistics.median(samples)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="runs of which the median counts")
    rounds = parser.parse_args().rounds
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    sys.path.insert(0, str(PROJECT))
    import numpy as np

    from ci_runner.backends.cpu.backend import CpuBackend
    from ci_runner.domain.case import Case, TensorSpec
    from ci_runner.domain.dtypes import DTYPES
    from ci_runner.domain.socs import SocTable
    from ci_runner.repo.repository import Repository
    from ci_runner.settings import Settings

    dtypes = {dtype.name: dtype for dtype in DTYPES}
    x, weight = np.random.default_rng(0).uniform(-1, 1, (2, SIDE, SIDE)).astype(np.float32)
    reference = _median_cpu(lambda: x @ weight.T, rounds)
    print(f"{SIDE} by {SIDE} by {SIDE}, in CPU time\n{'numpy, float32, 1 thread':28}{reference:6.3f} s")
    repository = Repository(PROJECT / "examples")
    with tempfile.TemporaryDirectory() as cache:
        backend = CpuBackend(repository, Settings(cache_dir=Path(cache)))
        for soc in ("ascend910b", "ascend950"):
            program = backend.load(repository.find("matmul/fused_linear"), SocTable().require(soc))
            for name in ("float16", "float32"):
                inputs = (x.astype(name), weight.astype(name), np.zeros(SIDE, np.float32))
                specs = tuple(TensorSpec(array.shape, dtypes[array.dtype.name]) for array in inputs)
                seconds = _median_cpu(partial(program.launch, Case(name, specs, specs[:1]), inputs), rounds)
                print(f"{f'{soc}, {name}':28}{seconds:6.3f} s {seconds / reference:5.1f} times numpy (goal {GOAL})")


if __name__ == "__main__":
    main()
