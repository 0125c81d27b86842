"""Times one launch of the Reg example, with all checks on, against numpy: python benchmarks/registers.py"""

import os
import sys
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import numpy.typing as npt

PROJECT = Path(__file__).resolve().parent.parent
ELEMENTS = 1 << 24
GOAL = 20


def _cpu_seconds(work: Callable[[], object]) -> float:
    """The least of five runs, which leaves out the build."""
    return min(timeit.repeat(work, timer=lambda: sum(os.times()[:4]), repeat=5, number=1))


def _softmax(x: npt.NDArray[np.float32]) -> object:
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def main() -> None:
    sys.path.insert(0, str(PROJECT))
    import ci_runner

    softmax = ci_runner.load(PROJECT / "examples/activation/row_softmax", backend="cpu", soc="ascend950")
    print(f"The softmax of {ELEMENTS:,} elements, in CPU time")
    for columns in (4096, 100):
        x = np.random.default_rng(0).uniform(-4, 4, (ELEMENTS // columns, columns)).astype(np.float32)
        model, numpy = (_cpu_seconds(partial(function, x)) for function in (softmax, _softmax))
        print(f"float32, rows of {columns:<6}{model:5.2f} s {model / numpy:5.1f} times numpy (goal {GOAL})")


if __name__ == "__main__":
    main()
