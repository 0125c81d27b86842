"""The example that uses SIMT passes, and a one-line bug in it fails the run at the right line."""

from functools import partial

import pytest

KERNEL = "index/take_rows/op_kernel/take_rows.h"
TILING = "index/take_rows/op_host/take_rows_tiling.cpp"
DEFINITION = "index/take_rows/op_host/take_rows_def.cpp"
CALL = "asc_vf_call<"
DECLARED = "SetLocalMemorySize(kTileRows * sizeof(int64_t))"

# The kind and the case; the file, its old text and its new text; and a piece of the kernel's line that is blamed.
BUGS = {
    "an index is not checked": ("out-of-bounds", "out_of_range_fp32", KERNEL, "index >= 0 && index < tableRows ?", "true ?", "const T value"),
    "the tail is not guarded": ("out-of-bounds", "tail_fp32", KERNEL, "element < rows * columns;", "element < rows * columns + 64;", "y[element] ="),
    "the buffer is sized for 32 bits": ("out-of-bounds", "tiles_int8", KERNEL, "kTileRows * sizeof(int64_t)", "kTileRows * sizeof(int32_t)", "starts[row] ="),
    "the barrier is left out": ("thread-race", "tail_fp32", KERNEL, "asc_syncthreads();", "", "const int64_t start ="),
    "the stride is too long": ("unwritten-output", "wide_fp16", KERNEL, "element += blockDim.x", "element += 2 * blockDim.x", "y[element] ="),
    "the launch bound is too low": ("invalid-argument", "tail_fp32", KERNEL, "__launch_bounds__(kThreads)", "__launch_bounds__(kThreads / 2)", CALL),
    "tiling declares all of UB": ("dcache", "tail_fp32", TILING, DECLARED, "SetLocalMemorySize(248 * 1024)", CALL),
}  # fmt: skip


@pytest.fixture
def run(add_example, run_example):
    add_example("index")
    return partial(run_example, "take_rows", soc="ascend950")


def test_every_row_passes_with_the_largest_dcache(run):
    exit_code, results = run()

    assert (exit_code, len(results)) == (0, 5)
    assert {(it["status"], len(it["findings"]), it["profile"]["dcache_bytes"]) for it in results} == {
        ("passed", 0, 128 * 1024)
    }


@pytest.mark.parametrize("name", BUGS)
def test_the_run_fails_at_the_line(examples, run, blames, name):
    kind, case, file, old, new, piece = BUGS[name]
    examples.replace(file, old, new)

    exit_code, result = run(case)

    assert (exit_code, result["status"]) == (1, "failed")
    assert blames(result, kind, KERNEL, piece)


def test_buffers_beyond_what_tiling_declares_are_a_warning(examples, run):
    examples.replace(TILING, DECLARED, "SetLocalMemorySize(1024)")

    _, result = run("tail_fp32")

    assert [(it["kind"], it["severity"]) for it in result["findings"]] == [("dcache", "warning")]


def test_a_soc_without_simt_says_so(examples, run, blames):
    examples.replace(DEFINITION, "DAV_3510", "DAV_2201")

    exit_code, result = run("tail_fp32", soc="ascend910b")

    assert exit_code == 1
    assert "SIMT_OP_SUPPORT is off" in result["reason"]
    assert blames(result, "compile-error", KERNEL, "__simt_vf__")


def test_the_c_librarys_headers_do_not_clash_with_the_maths(examples, run):
    maths = "rsqrtf(4) + sinpif(1) + exp10f(0) + std::floor(expf(0.5f)) + isnan(half(1)) + signbit(1.f) + labs(-1L)"
    examples.replace(KERNEL, '#include "take_rows_t', '#include <cmath>\n#include <cstdlib>\n#include "take_rows_t')
    examples.replace(KERNEL, "y[element] = value;", f"y[element] = value * ({maths} - 2.5f);")

    assert run("tail_fp32")[1]["status"] == "passed"
