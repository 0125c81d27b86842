"""A launch on the model, with all checks on, against numpy on one thread."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from timeit import timeit
from typing import Any

import numpy as np

from benchmarks.figures import Figure
from benchmarks.workspace import Workspace, row

_SIMT_ADD = """#include "kernel_operator.h"
#include "scaled_add_tiling_data.h"
#include "scaled_add_tiling_key.h"
#include "simt_api/asc_simt.h"

__simt_vf__ inline void Sum(__gm__ float* a, __gm__ float* b, __gm__ float* y, uint32_t count) {
  for (uint32_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += blockDim.x * gridDim.x) y[i] = a[i] + b[i];
}

template <uint32_t mode>
__global__ __aicore__ void scaled_add(GM_ADDR a, GM_ADDR b, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  GET_TILING_DATA_WITH_STRUCT(ScaledAddTilingData, data, tiling);
  asc_vf_call<Sum>(dim3(1024), (__gm__ float*)a, (__gm__ float*)b, (__gm__ float*)y, data.total);
}
"""
_ON_SIMT: dict[str, Callable[[str], str]] = {
    "math/scaled_add/op_host/scaled_add_def.cpp": lambda text: text.replace("ascend910b", "ascend950"),
    "math/scaled_add/op_kernel/scaled_add.cpp": lambda _: _SIMT_ADD,
}


def _softmax(x: Any) -> Any:
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def _linear(x: Any, weight: Any, bias: Any) -> Any:
    return np.maximum(x @ weight.T + bias, 0)


def figures(workspace: Workspace) -> Iterator[Figure]:
    random = np.random.default_rng(0)

    def floats(*shape: int, dtype: Any = np.float32) -> Any:
        return random.random(shape, np.float32).astype(dtype)

    def figure(
        name: str, times: int, operator: str, formula: Callable[..., Any], inputs: Sequence[Any], **attributes: object
    ) -> Figure:
        _, results = workspace.example(operator, [row(inputs, formula(*inputs).shape, **attributes)] * workspace.rounds)
        ours = statistics.median(result["seconds"]["launch"] for result in results)
        theirs = workspace.median(lambda: timeit(lambda: formula(*inputs), number=1))
        return Figure(f"launch: {name}", "ms", 1e3 * ours, 1e3 * theirs, "numpy", times=times)

    rows, width = workspace.size(4096), 4096
    for dtype, times in ((np.float32, 6), (np.float16, 20)):
        operands = [floats(rows * width, dtype=dtype) for _ in range(2)]
        name = f"elementwise {dtype.__name__}, 16M"
        yield figure(name, times, "math/scaled_add", lambda x1, x2: x1 + 0.5 * x2, operands, alpha=0.5)
    matrix = [floats(rows, width)]
    yield figure("row sum, 4096 x 4096", 20, "math/row_sum", lambda x: x.sum(axis=-1, keepdims=True), matrix)
    yield figure("Reg softmax, 4096 x 4096", 20, "activation/row_softmax", _softmax, matrix)
    operands = [floats(workspace.size(1024), 1024), floats(1024, 1024), floats(1024)]
    yield figure("matmul, 1024 cubed", 20, "matmul/fused_linear", _linear, operands)
    operands = [floats(1 << 16, 64), random.integers(0, 1 << 16, rows * 64, np.int32)]
    yield figure("SIMT gather of rows, 16M", 40, "index/take_rows", lambda table, at: table[at], operands)
    workspace = workspace.edited(_ON_SIMT)
    operands = [floats(rows * width) for _ in range(2)]
    yield figure("SIMT elementwise, 16M", 40, "math/scaled_add", np.add, operands, alpha=1.0)
