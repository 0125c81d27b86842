"""Times `mixed` and `hf32` against the same formulas over whole torch arrays, on one thread each.

Run it as `python -m benchmarks.precision`. It exits with 1 if a target is missed.
"""

import argparse
import math
import sys
import time
import tracemalloc

import ml_dtypes
import numpy as np
import torch

from ci_runner.cases.tensors import to_torch
from ci_runner.precision.judge import judge
from ci_runner.precision.tolerances import figures

TARGETS = {np.float32: 8, np.float16: 4, ml_dtypes.bfloat16: 4}
MAX_EXTRA_MIB = 64


def whole_arrays(actual, golden, standard, dtype_name):
    """The formula at its cheapest: it takes every value for finite."""
    known = figures(dtype_name)
    actual, golden = actual.float(), golden.float()
    error, size = (actual - golden).abs(), golden.abs()
    if standard == "hf32":
        rtol, atol, floor, bits, scale = 2**-9, 2**-10, 0.1, 23, size.max()
    else:
        rtol, atol, floor, bits, scale = (
            known.rtol,
            known.atol,
            known.cap_floor,
            known.mantissa_bits,
            size[error.argmax()],
        )
    cap = max(floor, math.ldexp(32, math.frexp(scale)[1] - 1 - bits))
    return bool((error <= atol + rtol * size).sum() >= 0.99 * error.numel() and error.max() <= cap)


def arrays(dtype, elements):
    """A golden, and an output with one element in 128 so far off that no chunk passes on atol alone."""
    random = np.random.default_rng(0)
    golden = np.resize(random.uniform(-8, 8, 1_000_003).astype(np.float32).astype(dtype), elements)
    actual = golden.copy()
    actual.view(f"u{actual.itemsize}")[::128] ^= 4095 if dtype is np.float32 else 1
    return actual, golden


def best_seconds(function):
    times = []
    for _ in range(3):
        start = time.process_time()
        assert function()
        times.append(time.process_time() - start)
    return min(times)


def measure(standard, dtype, elements):
    actual, golden = arrays(dtype, elements)
    theirs = best_seconds(lambda: whole_arrays(to_torch(actual), to_torch(golden), standard, actual.dtype.name))
    ours = best_seconds(lambda: judge(actual, golden, standard).passed)
    tracemalloc.start()
    judge(actual, golden, standard)
    extra = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    return ours, theirs, extra


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--elements", type=int, default=1 << 26)
    elements = parser.parse_args().elements
    torch.set_num_threads(1)
    met = True
    print("standard  dtype     judge ms  torch ms  ratio  target  extra MiB")
    for standard in ("mixed", "hf32"):
        for dtype, target in TARGETS.items():
            ours, theirs, extra = measure(standard, dtype, elements)
            met &= theirs / ours >= target and extra <= MAX_EXTRA_MIB
            measured = f"{ours * 1e3:8.0f} {theirs * 1e3:9.0f} {theirs / ours:6.1f}"
            print(f"{standard:9} {np.dtype(dtype).name:9} {measured} {target:7} {extra:10.1f}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
