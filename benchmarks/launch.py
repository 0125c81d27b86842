"""A launch on the model, with all checks on, against numpy on one thread."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from timeit import timeit
from typing import Any

import numpy as np

from benchmarks.bench import Bench, row
from benchmarks.figures import Figure


def _softmax(x: Any) -> Any:
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def _linear(x: Any, weight: Any, bias: Any) -> Any:
    return np.maximum(x @ weight.T + bias, 0)


def figures(bench: Bench) -> Iterator[Figure]:
    random = np.random.default_rng(0)

    def floats(*shape: int, dtype: Any = np.float32) -> Any:
        return random.random(shape, np.float32).astype(dtype)

    def figure(
        name: str, times: int, operator: str, formula: Callable[..., Any], inputs: Sequence[Any], **attributes: object
    ) -> Figure:
        _, results = bench.example(operator, [row(inputs, formula(*inputs).shape, **attributes)] * bench.rounds)
        ours = statistics.median(result["seconds"]["launch"] for result in results)
        theirs = bench.median(lambda: timeit(lambda: formula(*inputs), number=1))
        return Figure(f"launch: {name}", "ms", 1e3 * ours, 1e3 * theirs, "numpy", times=times)

    rows, width = bench.size(4096), 4096
    for dtype, times in ((np.float32, 6), (np.float16, 20)):
        operands = [floats(rows * width, dtype=dtype) for _ in range(2)]
        name = f"elementwise {dtype.__name__}, 16M"
        yield figure(name, times, "math/scaled_add", lambda x1, x2: x1 + 0.5 * x2, operands, alpha=0.5)
    matrix = [floats(rows, width)]
    yield figure("row sum, 4096 x 4096", 20, "math/row_sum", lambda x: x.sum(axis=-1, keepdims=True), matrix)
    yield figure("Reg softmax, 4096 x 4096", 20, "activation/row_softmax", _softmax, matrix)
    operands = [floats(bench.size(1024), 1024), floats(1024, 1024), floats(1024)]
    yield figure("matmul, 1024 cubed", 20, "matmul/fused_linear", _linear, operands)
    operands = [floats(1 << 16, 64), random.integers(0, 1 << 16, rows * 64, np.int32)]
    yield figure("SIMT gather of rows, 16M", 40, "index/take_rows", lambda table, at: table[at], operands)
