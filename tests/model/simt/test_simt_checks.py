"""The checks reach SIMT threads, and stay silent on valid code that looks much like each fault.

A kind that ends in `?` is a warning.
"""

import platform

import numpy as np
import pytest

from ci_runner.domain.errors import NotModelled
from tests.model.simt.snippets import simt

KIB = 1024
FILL = simt("y[t] = a[t];", 1024)
IN = "DataCopy(A(), GA(), 1024);"
OUT = "DataCopy(GY(), Y(), 1024);"
RESERVE = "TBuf<> more; pipe.InitBuffer(more, %d * 1024 - 4 * kBytes);"


def each(body, threads=1024, **options):
    return simt(body, threads, **options)


CHECKS = {
    # Bounds
    "a load is one past the input": (each("y[t] = a[t + 1] * (t < 1023);"), "out-of-bounds"),
    "a load is past the input, and is used": (each("y[t] = a[t + 100];"), "out-of-bounds stale-read"),
    "a load is before the input": (each("const U v = *(volatile T*)(a + t - 1); y[t] = t ? v : 0;"), "out-of-bounds"),
    "a load is far from any tensor": (each("y[t] = a[t << 20];"), "out-of-bounds"),
    "a store is one past the output": (each("y[t] = 1; if (t == 0) y[1024] = 1;"), "out-of-bounds"),
    "a store leaves its buffer": (FILL + each("A[t + 1] = 1;"), "out-of-bounds"),
    "a store leaves its static array": (FILL + each("\n  __ubuf__ U shared[1023];\n shared[t] = 1;"), "out-of-bounds"),
    "a store of bfloat16 is past the output": (each("y[2 * t] = y[2 * t + 1] = a[t]; if (t == 0) y[2048] = b[0];", given="bfloat16_t"), "out-of-bounds"),
    "an atomic leaves the workspace": (FILL + each("if (t == 0) asc_atomic_add(w - 100, 1);"), "out-of-bounds"),
    "an input is changed": (FILL + each("a[t] += 1;"), "input-overwritten"),
    "an input is stored as it was": (FILL + each("*(volatile T*)(a + t) = a[t];"), ""),
    # Unwritten and stale data
    "every other element is stored": (each("y[2 * t] = 1;", 512), "unwritten-output"),
    "the last element is left out": (each("y[t] = 1;", 1023), "unwritten-output"),
    "stale UB is stored": (each("if (t != 700) S[t] = 1; asc_syncthreads(); y[t] = S[1023 - t];"), "stale-read"),
    "stale UB is loaded and dropped": (each("const U v = *(volatile U*)(S + t); y[t] = blockIdx.x ? v : 1;"), ""),
    "the workspace is read before it is written": (each("w[t] += 1; y[t] = w[t];"), "stale-read"),
    "the workspace is read after it is written": (each("*(volatile U*)(w + t) = 1; y[t] = *(volatile U*)(w + t);"), ""),
    "atomics add to an output that nothing zeroed": (each("asc_atomic_add(y + t, 1);"), "stale-read"),
    "a shuffle reads a lane that has ended": (FILL + each("if (t < 16) y[t] = asc_shfl_down(t, 1);", 32), "stale-read"),
    "a shuffle drops what an ended lane gives": (FILL + each("if (t < 16) { const U v = asc_shfl_down(t, 1); if (t < 15) y[t] = v; }", 32), ""),
    # Pipes
    "threads load what a copy is still writing": (IN + each("y[t] = A[t];"), "missing-sync"),
    "a flag orders the copy before the threads": (IN + "Sync<HardEvent::MTE2_V>();" + each("y[t] = A[t];"), ""),
    "a copy reads what threads are still storing": (each("Y[t] = a[t];") + OUT, "missing-sync"),
    "a flag orders the threads before the copy": (each("Y[t] = a[t];") + "Sync<HardEvent::V_MTE3>();" + OUT, ""),
    "a copy overwrites what threads still load": ("Load();" + each("y[t] = A[t];") + "DataCopy(A(), GB(), 1024);", "missing-sync"),
    "threads overwrite what a copy still stores": ("Load(); Store();" + each("y[t] = 1;"), "missing-sync"),
    "a copy fills the rest of the page": ("DataCopy(A(), GA(), 8); Sync<HardEvent::MTE2_V>(); DataCopy(A()[8], GA(), 8);" + each("y[t] = A[t % 8];"), ""),
    "tasks and vector instructions keep their order": (each("Y[t] = a[t];") + "Adds(T_<int32_t>(), Y<int32_t>(), 1, 1024);" + each("y[t] = S[1023 - t];"), ""),
    "a SIMD function that is called directly runs on pipe V": ("struct F { /* __simd_vf__ */ void Other() {} static __simd_vf__ void Run(volatile float* y) { y[0] = y[1]; } }; Load(); Abs(Y(), A(), 8); F::Run((float*)Y().GetPhyAddr()); Store();", ""),
    # Cores
    "cores store different values": (each("y[t] = blockIdx.x;"), "core-race"),
    "cores store the same values": (FILL, ""),
    "cores store bytes in turn": (each("for (int i = t * 4 + blockIdx.x; i < 4096; i += 256) y[i] = i;", 64, gives="uint8_t"), ""),
    "cores load each other's results": (each("w[blockIdx.x * 8] = 1;", 1) + each("if (blockIdx.x == 3) y[t] = w[t % 4 * 8];"), "core-race"),
    "cores load each other's results after a barrier": (each("w[blockIdx.x * 8] = 1;", 1) + "SyncAll();" + each("if (blockIdx.x == 3) y[t] = w[t % 4 * 8];"), ""),
    "cores add beside their own stores": (f"if (GetBlockIdx() == 0) {FILL} SyncAll();" + each("asc_atomic_add(y, 1); y[1 + blockIdx.x] = 0;", 1), ""),
    "cores add while one still zeroes": (each("if (blockIdx.x == 0) y[t] = 0; asc_atomic_add(y + t, 1);"), "core-race"),
    # Threads
    "a thread loads an earlier one's store": (each("S[t] = 0; asc_syncthreads(); S[t] = a[t]; y[t] = S[t / 2];"), "thread-race"),
    "a thread overwrites what an earlier one loaded": (each("S[t] = a[t]; asc_syncthreads(); y[t] = S[min(t + 1, 1023)]; S[t] = 0;"), "thread-race"),
    "threads add without atomics": (FILL + each("y[0] = y[0] * 3 + t;"), "thread-race"),
    "threads count without atomics": (FILL + each("y[a[t] & 63] += 1;"), "thread-race"),
    "two threads of different warps count without atomics": (FILL + each("if (t % 1000 == 3) y[0] += 1;"), "thread-race"),
    "threads raise one flag if it is not up": (FILL + each("if (*(volatile U*)y != 0) y[0] = 0;"), ""),
    "threads scatter to one element": (FILL + each("y[a[t] & 63] = t;"), "thread-race"),
    "threads store one value to one element": (FILL + each("y[5] = 1;"), ""),
    "threads read a sum that is not complete": (each("if (t == 0) S[0] = 0; asc_syncthreads(); asc_atomic_add(S, 1); y[t] = S[0];"), "thread-race"),
    "threads update elements of their own": (FILL + each("for (int i = 0; i < 3; ++i) *(volatile U*)(y + t) += 1;"), ""),
    "some threads end before a barrier": (FILL + each("if (t > 9) return; asc_syncthreads();"), "deadlock?"),
    # Limits
    "threads number as many as the launch bound": (FILL + each("", 96, bound="__launch_bounds__(96)"), ""),
    "threads exceed the launch bound": (FILL + each("", "32, 4", bound="__launch_bounds__(96)"), "invalid-argument"),
    "threads exceed the default bound": (FILL + each("", 1025), "invalid-argument"),
    "threads exceed a block": (FILL + each("", 2049, bound="LAUNCH_BOUND(2048)"), "invalid-argument"),
    "the launch bound exceeds a block": (FILL + each("", 32, bound="LAUNCH_BOUND(4096)"), "invalid-argument"),
    "an atomic of 64 bits is in UB": (each("asc_atomic_add(S, 1);", gives="int64_t"), "unsupported"),
    "a barrier of threads is outside a task": ("asc_syncthreads();", "unsupported"),
    "the buffers leave the least DCache": (RESERVE % 216 + FILL, ""),
    "the buffers leave too little DCache": (RESERVE % 217 + FILL, "dcache?"),
    "threads use a buffer that leaves too little DCache": (RESERVE % 213 + "pipe.InitBuffer(buffers[3], kBytes);" + FILL, "dcache"),
    "a static array leaves too little DCache": (RESERVE % 216 + each("\n  __ubuf__ U shared[8];\n y[t] = 1;"), "dcache"),
    "the buffers grow between two tasks": (FILL + RESERVE % 200 + FILL, ""),
    "the buffers grow after the last task": (FILL + RESERVE % 240, ""),
    "there is no task": ("Load(); Store();", ""),
}  # fmt: skip

A, B = np.random.default_rng(0).integers(1, 1000, (2, 1024), "i4")


@pytest.fixture(scope="module")
def bench(new_bench):
    snippets = {name: code for name, (code, _) in CHECKS.items()}
    return new_bench(snippets | {"division": each("y[t] = a[t] % b[t];")}, soc="ascend950")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only there does the division trap")
def test_a_division_by_a_zero_in_the_data_is_no_fault_of_the_kernel(bench):
    with pytest.raises(NotModelled, match="by zero"):
        bench.run("division", A, 0 * B)


@pytest.mark.parametrize("name", CHECKS)
def test_the_findings_are_exactly_the_fault(bench, name):
    ran = bench.run(name, A, B, cores=4 if name.startswith("cores") else 1)

    assert ran.kinds == set(CHECKS[name][1].split())
    assert all(finding.file == "math/bench/op_kernel/bench.cpp" and finding.line for finding in ran.findings)


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("the buffers leave the least DCache", 32 * KIB),
        ("the buffers grow between two tasks", 48 * KIB),
        ("the buffers grow after the last task", 128 * KIB),
        ("there is no task", None),
    ],
)
def test_the_dcache_limit_is_the_least_that_a_task_allows(bench, name, limit):
    assert bench.run(name, A, B).profile.get("dcache_bytes") == limit
