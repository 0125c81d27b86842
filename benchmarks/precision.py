"""The default, `mixed` and `hf32` against the formulas over whole torch arrays, in CPU time on one thread each."""

import math
import time
import tracemalloc
from collections.abc import Callable, Iterator
from timeit import repeat
from typing import Any

import ml_dtypes
import numpy as np

from benchmarks.figures import Figure
from benchmarks.workspace import Workspace
from ci_runner.cases.tensors import to_torch
from ci_runner.precision import tolerances
from ci_runner.precision.comparator import compare_arrays

_SPEED_UPS = {np.float32: 8, np.float16: 4, ml_dtypes.bfloat16: 4}


def figures(workspace: Workspace) -> Iterator[Figure]:
    for dtype, speed_up in _SPEED_UPS.items():
        actual, golden = _arrays(dtype, workspace.size(1 << 24))
        yield from (_speed(actual, golden, standard, speed_up) for standard in (None, "mixed", "hf32"))
    tracemalloc.start()
    compare_arrays(actual, golden)
    extra = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    yield Figure("comparing: further memory", "MiB", extra, actual.nbytes / 2**20, "one output", at_most=64)


def _speed(actual: Any, golden: Any, standard: str | None, speed_up: int) -> Figure:
    ours = _milliseconds(lambda: compare_arrays(actual, golden, standard).passed)
    theirs = _milliseconds(lambda: _whole_arrays(to_torch(actual), to_torch(golden), standard, actual.dtype.name))
    return Figure(
        f"comparing: 16M {actual.dtype}, {standard or 'default'}", "ms", ours, theirs, "torch", speed_up=speed_up
    )


def _whole_arrays(actual: Any, golden: Any, standard: str | None, dtype_name: str) -> bool:
    """The formula at its cheapest: it takes every value for finite."""
    known = tolerances.figures(dtype_name)
    actual, golden = actual.float(), golden.float()
    error, size = (actual - golden).abs(), golden.abs()
    if standard == "hf32":
        rtol, atol, floor, bits, scale = 2**-9, 2**-10, 0.1, 23, size.max()
    else:
        rtol, atol, floor, bits = known.rtol, known.atol, known.cap_floor, known.mantissa_bits
        scale = size.ravel()[error.argmax()]
    cap = max(floor, math.ldexp(32, math.frexp(scale)[1] - 1 - bits))
    return bool((error <= atol + rtol * size).sum() >= 0.99 * error.numel() and error.max() <= cap)


def _arrays(dtype: Any, elements: int) -> tuple[Any, Any]:
    """A golden, and an output with one element in 128 so far off that no chunk passes on atol alone."""
    random = np.random.default_rng(0)
    golden = np.resize(random.uniform(-8, 8, 1_000_003).astype(np.float32).astype(dtype), elements)
    actual = golden.copy()
    actual.view(f"u{actual.itemsize}")[::128] ^= 4095 if dtype is np.float32 else 1
    width = math.gcd(elements, 1024)
    return actual.reshape(-1, width), golden.reshape(-1, width)


def _milliseconds(passes: Callable[[], bool]) -> float:
    assert passes()
    return 1e3 * min(repeat(passes, timer=time.process_time, number=1, repeat=2))
