"""Threads know their place, and work together through barriers, warps and atomic operations."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

from tests.model.simt.snippets import simt

A, B = np.random.default_rng(0).integers(-1000, 1000, (2, 1024), "i4")
T = np.arange(64)
LANE, WARP = T % 32, T // 32 * 32
WARPS = A[:64].reshape(2, 32)
TREE = "for (int half = blockDim.x / 2; half > 0; half /= 2) { asc_syncthreads(); if (t < half) S[t] += S[t + half]; }"
BLOCKS = "(blockIdx.x * blockDim.x + t)"


def by_warp(values):
    return np.repeat(values, 32)


def ballot(flags):
    return by_warp(np.packbits(flags.reshape(2, 32), axis=1, bitorder="little").view("i4"))


def in_all_spellings(rows):
    return {name: (simt(body % name), expected) for names, (body, expected) in rows.items() for name in names}


def fold(name, operand="a[t]", start="b[0]", **types):
    """All threads apply one atomic function to one element."""
    return simt(f"if (t == 0) y[0] = {start}; asc_syncthreads(); {name}(y, {operand});", **types)


PHILOX = "Load(); PhiloxRandom<%s>(Y<%s>(), %s); Store();"
ONES = "{~0u, ~0u}, {~0u, ~0u, ~0u, ~0u}"
# The known answers that come with the algorithm.
OF_ZEROS = np.array([0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8], "u4")
OF_ONES = np.array([0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD], "u4")

ROWS = {
    "three dimensions": (simt("y[(threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + t] = t + 10 * Simt::GetThreadIdx<1>() + 100 * threadIdx.z + 1000 * Simt::GetThreadNum<2>();", "5, 3, 4"), np.int32(4000) + np.tensordot([100, 10, 1], np.indices((4, 3, 5)), 1)),
    "cores stride through a tensor": (simt(f"for (int i = {BLOCKS}; i < 1000; i += gridDim.x * blockDim.x) y[i] = a[i] + b[i];", 40), (A + B)[:1000]),
    "cores know their block outside a task": ("GY<int32_t>().SetValue(blockIdx.x * 16, gridDim.x + blockIdx.x); SyncAll();" + simt("if (t % 16) y[blockIdx.x * 16 + t] = 0;", 16), np.outer([4, 5, 6, 7], np.arange(16) == 0)),
    "2048 threads": (simt("if (t >= 1024) y[t - 1024] = a[2047 - t];", 2048, bound="LAUNCH_BOUND(2048)"), A[::-1]),
    "short vectors": (simt("const int4 v = reinterpret_cast<int4*>(a)[t]; reinterpret_cast<int2*>(y)[t] = make_int2(v.w, v.x);"), A[:256].reshape(-1, 4)[:, [3, 0]]),
    "cores know their place by the getters": (simt("y[Simt::GetBlockIdx()] = Simt::GetBlockIdx() + 10 * Simt::GetBlockNum() + 100 * Simt::GetWarpSize();", 1), 3240 + np.arange(4)),
    "loads and stores with a cache policy": (simt("asc_stcg(y + t, asc_ldca(a + t)); asc_dcci_single(y); asc_nop(); asc_stwt(y + 64 + t, asc_ldcg(b + t)); asc_dcci_entire(y); __builtin_cce_dcci(y, 0);"), np.r_[A[:64], B[:64]]),
    "address spaces": (simt("int own; y[t] = __isGlobal(a) + 2 * __isUbuf(S) + 4 * __isLocal(&own) + 8 * __isUbuf(a);", 1), [7]),
    "a SIMD function": ("struct F { static __simd_vf__ void Run(int32_t* y, int32_t value) { y[0] = value; } }; Load(); asc_vf_call<F::Run>((int32_t*)Y().GetPhyAddr(), 5); VF_CALL<F::Run>((int32_t*)Y().GetPhyAddr() + 1, 6); Store();", [5, 6]),
    "volatile bfloat16": (simt("volatile U* v = y + t; *v = U(t); *v += 1; const U old = *v; S[t] = *v; *v = float(*v) + old + S[t];", gives="bfloat16_t"), (3 * T + 3).astype(bfloat16)),
    # Barriers
    "static arrays": (simt("\n  __ubuf__ U one[2][32];\n  __ubuf__ U other[64];\n one[t / 32][t % 32] = a[t]; other[t] = b[t]; asc_syncthreads(); y[t] = one[1][3] + other[63 - t];"), A[35] + B[63::-1]),
    "a dynamic array": ("Load();" + simt("\n  extern __ubuf__ U all[];\n y[t] = all[t];"), A[:64]),
    "a barrier": (simt("S[t] = a[t]; asc_syncthreads(); y[t] = S[blockDim.x - 1 - t];", 1000), A[:1000][::-1]),
    "a tree of barriers": (simt(f"S[t] = a[t]; {TREE} if (t == 0) y[0] = S[0];", 1024), [A.sum()]),
    "cores each have barriers": (simt(f"S[t] = a[{BLOCKS}]; {TREE} if (t == 0) y[blockIdx.x] = S[0];", 256), A.reshape(4, -1).sum(1)),
    **in_all_spellings({
        ("__syncthreads", "Simt::ThreadBarrier"): ("S[t] = a[t]; %s(); y[t] = S[63 - t];", A[63::-1]),
        ("asc_threadfence", "asc_threadfence_block", "__threadfence", "__threadfence_block", "Simt::ThreadFence"): ("if (t == 63) S[0] = 0; asc_syncthreads(); if (t == 63) { S[1] = 7; %s(); S[0] = 1; } if (t < 2) { while (*(volatile U*)S == 0) {} y[t] = S[1]; }", [7, 7]),
    }),
    "cores wait for each other's threads": (f"if (GetBlockIdx() == 0) {simt('w[0] = 0;', 1)} SyncAll(); " + simt("asc_atomic_add(w, 1); while (asc_atomic_add(w, 0) < 4 * 64) {} if (t == 0) y[blockIdx.x] = asc_ldcg(w);"), [256] * 4),
    # Warps
    "lane masks": (simt("y[t] = laneid() + lanemask_eq() + 3 * lanemask_lt() + 5 * lanemask_gt() + 7 * lanemask_le() + 9 * lanemask_ge();"), (LANE + 2**LANE + 3 * (2**LANE - 1) - 5 * 2 ** (LANE + 1) + 7 * (2 ** (LANE + 1) - 1) - 9 * 2**LANE).astype("i4")),
    **in_all_spellings({
        ("asc_shfl", "__shfl", "Simt::WarpShflSync"): ("y[t] = %s(a[t], 21, 16);", A[T // 16 * 16 + 5]),
        ("asc_shfl_up", "__shfl_up", "Simt::WarpShflUpSync"): ("y[t] = %s(a[t], 2, 16);", A[np.where(T % 16 < 2, T, T - 2)]),
        ("asc_shfl_down", "__shfl_down", "Simt::WarpShflDownSync"): ("y[t] = %s(a[t], 3);", A[np.where(LANE + 3 > 31, T, T + 3)]),
        ("asc_shfl_xor", "__shfl_xor", "Simt::WarpShflXorSync"): ("y[t] = %s(a[t], 9, 8);", A[np.where(T & 8, T ^ 9, T)]),
        ("asc_ballot", "Simt::WarpBallotSync"): ("y[t] = %s(a[t] > 0);", ballot(A[:64] > 0)),
        ("asc_any", "Simt::WarpAnySync"): ("y[t] = %s(t == 40);", by_warp([0, 1])),
        ("asc_all", "Simt::WarpAllSync"): ("y[t] = %s(t != 3);", by_warp([0, 1])),
        ("asc_activemask", "Simt::WarpActiveMask"): ("if (t < 40) y[t] = %s();", [-1] * 32 + [0xFF] * 8),
        ("asc_reduce_add", "Simt::WarpReduceAddSync"): ("y[t] = %s(a[t]);", by_warp(WARPS.sum(1))),
        ("asc_reduce_max", "Simt::WarpReduceMaxSync"): ("y[t] = %s(float(a[t]));", by_warp(WARPS.max(1))),
        ("asc_reduce_min", "Simt::WarpReduceMinSync"): ("y[t] = %s(half(a[t]));", by_warp(WARPS.min(1))),
    }),
    "a shuffle of 64 bits": (simt("y[t] = asc_shfl(int64_t{a[t]} << 32, 1) >> 32;"), A[WARP + 1]),
    "a warp that is not full": (simt("y[t] = asc_activemask();", 40), [-1] * 32 + [0xFF] * 8),
    "lanes in a branch meet alone, and then with the rest": (simt("U own = 0; if (t % 3) own = asc_activemask();\n y[t] = own + asc_reduce_add(1);"), np.where(T % 3, ballot(T % 3 > 0), 0) + 32),
    "lanes leave a loop in turn": (simt("U sum = 0; for (int i = 0; i <= laneid(); ++i) sum += asc_reduce_add(1);\n y[t] = sum + asc_reduce_add(1);"), np.cumsum(32 - np.arange(32))[LANE] + 32),
    # Atomic operations
    **{f"{name} of {types.get('gives', 'int32_t')}": (fold(name, *operands, **types), expected) for kind, operands, types, expected in [
        ("add", (), {}, [B[0] + A[:64].sum()]),
        ("sub", (), {}, [B[0] - A[:64].sum()]),
        ("max", (), {"gives": "float"}, np.float32([max(B[0], *A[:64])])),
        ("min", (), {"gives": "int64_t"}, np.array([min(B[0], *A[:64])], "i8").view("i4")),
        ("and", ("~(1 << t % 8)",), {}, [B[0] & ~0xFF]),
        ("or", ("1 << t % 8",), {}, [B[0] | 0xFF]),
        ("xor", (), {}, [np.bitwise_xor.reduce(A[:64]) ^ B[0]]),
        ("inc", ("9", "0"), {"gives": "uint32_t"}, [64 % 10]),
        ("dec", ("9", "0"), {"gives": "uint32_t"}, [-64 % 10]),
        ("add", ("0.5f", "1"), {"gives": "half"}, np.float16([33])),
        ("add", ("0.5f", "1"), {"gives": "bfloat16_t"}, np.array([33], bfloat16)),
        ("add", ("make_half2(1, 2)", "make_half2(0, 1)"), {"gives": "half2"}, np.float16([64, 129])),
    ] for name in (f"asc_atomic_{kind}", f"Simt::Atomic{kind.title()}")},
    **in_all_spellings({
        ("asc_atomic_exch", "Simt::AtomicExch"): ("if (t == 0) S[0] = 5, y[0] = %s(S, 6), y[1] = S[0];", [5, 6]),
        ("asc_atomic_cas", "Simt::AtomicCas"): ("if (t == 0) { S[0] = 6; for (int i = 0; i < 3; ++i) y[i] = %s(S, 5 + i, 9 - i); }", [6, 6, 8]),
    }),
    "a histogram in UB": (simt("if (t < 8) S[t] = 0; asc_syncthreads(); asc_atomic_add(S + (a[t] & 7), 1); asc_syncthreads(); if (t < 8) y[t] = S[t];", 1024), np.bincount(A & 7)),
    "cores add to one element": (f"if (GetBlockIdx() == 0) {simt('y[0] = 0;', 1)} SyncAll(); " + simt(f"asc_atomic_add(y, a[{BLOCKS}]);", 256), [A.sum()]),
    # Random numbers
    "Philox": (PHILOX % (10, "uint32_t", "{0, 0}, {0, 0, 0, 0}, 3"), OF_ZEROS[:3]),
    "Philox with a key": (PHILOX % (10, "int32_t", f"{ONES}, 4"), OF_ONES),
    "Philox in 7 rounds": (PHILOX % (7, "uint32_t", "{0, 0}, {0, 0, 0, 0}, 4"), np.array([0x5F6FB709, 0x0D893F64, 0x4F121F81, 0x4F730A48], "u4")),
    "Philox as floats": (PHILOX % (10, "float", "{0, 0}, {0, 0, 0, 0}, 3"), np.float32([0.31179297, 0.8263413, 0.6849456])),
    "Philox carries from row to row": ("Load(); PhiloxRandom<10>(A<uint32_t>(), {0, 0}, {~1u, ~0u, ~0u, ~0u}, PhiloxRandomParams{8, 3, 4}); Sync<HardEvent::V_S>(); for (int i = 0; i < 4; ++i) Y<uint32_t>().SetValue(i, A<uint32_t>().GetValue(4 + i)); Store();", OF_ZEROS),
}  # fmt: skip


@pytest.fixture(scope="module")
def bench(new_bench):
    return new_bench({name: code for name, (code, _) in ROWS.items()}, soc="ascend950", traced=True)


@pytest.mark.compares
@pytest.mark.parametrize("name", ROWS)
def test_the_output_is_as_expected_and_nothing_is_found(bench, name):
    code, expected = ROWS[name]
    expected = np.ravel(expected)
    expected = expected.astype("i4") if expected.dtype == "i8" else expected
    size = None if "Store();" in code else expected.nbytes

    ran = bench.run(name, A, B, cores=4 if name.startswith("cores") else 1, output_bytes=size)

    assert ran.kinds == set()
    np.testing.assert_array_equal(ran.y[: expected.nbytes].view(expected.dtype), expected)


def test_the_profile_counts_threads_and_their_bytes(bench):
    profile = bench.run("cores stride through a tensor", A, B, cores=4, output_bytes=4000).profile

    assert (profile["simt_threads"], profile["bytes"], profile["scalar_accesses"]) == (4 * 40, {"V": 3 * 4000}, 0)


def test_a_static_array_can_be_a_kernels_only_use_of_ub(new_bench):
    kernel = """#include "kernel_operator.h"
__simt_vf__ void Mirror(__gm__ int32_t* a, __gm__ int32_t* y) {
  __ubuf__ int32_t spare[8], shared[1024];
  shared[threadIdx.x] = a[threadIdx.x];
  asc_syncthreads();
  y[threadIdx.x] = shared[1023 - threadIdx.x];
}
__global__ __aicore__ void bench(GM_ADDR a, GM_ADDR b, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  asc_vf_call<Mirror>(dim3(1024), (__gm__ int32_t*)a, (__gm__ int32_t*)y);
}
"""
    values = np.arange(1024, dtype="i4")
    ran = new_bench({"mirror": ""}, kernel=kernel, soc="ascend950").run("mirror", values)

    assert ran.kinds == set()
    np.testing.assert_array_equal(ran.y.view("i4"), values[::-1])
