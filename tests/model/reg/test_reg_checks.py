"""The checks follow data through registers, and stay silent on the lanes that a kernel loads and has no use for."""

import numpy as np
import pytest

PREAMBLE = """using namespace Reg;
auto *pa = (float*)A().GetPhyAddr(), *pb = (float*)B().GetPhyAddr(), *py = (float*)Y().GetPhyAddr();
auto* pt = (float*)T_().GetPhyAddr(); RegTensor<float> a, b, y; UnalignReg u; uint32_t left = 20;
MaskReg m = UpdateMask<float>(left), all = CreateMask<float>(), k;"""
PART = "Load(); Abs(T_(), A(), 20); LoadAlign(a, pt);"
"""The first 20 lanes of `a` hold data, and the mask `m` selects them."""
FILL_B = "DataCopy(B(), GA(), 1024);"
SPILL = "Duplicate(a, 1); StoreAlign(pt, a, all);"
LAST = "LoadAlign(a, pa + 1000);"
"""It has the last 24 elements of A, and then the first of B."""

# fmt: off
CHECKS = {
    # Stale data
    "stale lanes are stored": (f"{PART} Exp(y, a, all); StoreAlign(py, y, all);", "stale-read"),
    "stale lanes are computed on and not stored": (f"{PART} Exp(y, a, all); StoreAlign(py, y, m);", ""),
    "stale lanes are zeroed": (f"{PART} Exp(y, a, m); StoreAlign(py, y, all);", ""),
    "stale lanes are not selected": (f"{PART} Duplicate(b, 1); Select(y, a, b, m); StoreAlign(py, y, all);", ""),
    "stale lanes are summed": (f"{PART} Reduce(y, a, all); StoreAlign(py, y, m);", "stale-read"),
    "stale lanes are left out of a sum": (f"{PART} Reduce(y, a, m); StoreAlign(py, y, all);", ""),
    "stale lanes move to the front": (f"{PART} DeInterleave(y, b, a, a); StoreAlign(py, y, m);", "stale-read"),
    "stale lanes are converted and packed": (f"{PART} RegTensor<half> h; Cast(h, a, all); StoreAlign<half, StoreDist::DIST_PACK_B32>((half*)py, h, all);", "stale-read"),
    "stale lanes pass through UB": (f"{PART} StoreAlign(pb, a, all); Abs(Y(), B(), 64);", "stale-read"),
    "stale lanes wait for the end of an unaligned store": (f"{PART} StoreUnAlign(py, a, u, 22); StoreUnAlignPost(py, u, 0);", "stale-read"),
    "a stale mask selects": (f"{PART} Compares<float, CMPMODE::GT>(k, a, 1, all); Duplicate(y, 1, k); StoreAlign(py, y, all);", "stale-read"),
    "a stale mask holds back a store": (f"{PART} Compares<float, CMPMODE::GT>(k, a, 1, all); Duplicate(y, 1); StoreAlign(py, y, k);", "stale-read"),
    "a stale mask is cut to the tail": (f"{PART} Compares<float, CMPMODE::GT>(k, a, 1, all); And(k, k, m, all); Duplicate(y, 1); StoreAlign(py, y, k);", ""),
    "stale indices gather": ("Load(); RegTensor<uint32_t> i; LoadAlign(i, (uint32_t*)pt); Gather(y, pa, i, all); StoreAlign(py, y, m);", "stale-read"),
    "stale indices gather lanes that are not stored": ("Load(); RegTensor<uint32_t> i; Duplicate(T_<uint32_t>(), 1u, 20); LoadAlign(i, (uint32_t*)pt); Gather(y, pa, i, all); StoreAlign(py, y, m);", ""),
    "an accumulator has no first value": ("Load(); LoadAlign(a, pa); Add(y, y, a, m); StoreAlign(py, y, m);", "stale-read"),
    "a merge keeps lanes that have no value": ("Load(); LoadAlign(a, pa); Move(y, a, m); StoreAlign(py, y, all);", "stale-read"),
    "lanes that have no value are not stored": ("Load(); LoadAlign(a, pa); Move(y, a, m); StoreAlign(py, y, m);", ""),
    "a mask has no value": ("Load(); LoadAlign(a, pa); StoreAlign(py, a, k);", "stale-read"),
    "an unaligned load has no LoadUnAlignPre": ("Load(); LoadUnAlign(a, u, pa + 1); StoreAlign(py, a, m);", "stale-read"),
    "its LoadUnAlignPre was for another address": ("Load(); LoadUnAlignPre(u, pa + 1); LoadUnAlign(a, u, pa + 9); StoreAlign(py, a, m);", "stale-read"),
    "unaligned loads jump after one LoadUnAlignPre": ("Load(); LoadUnAlignPre(u, ++pa); LoadUnAlign(a, u, pa, 20); LoadUnAlign(a, u, pa + 100); StoreAlign(py, a, m);", "stale-read"),
    "an unaligned store has no StoreUnAlignPost": ("Load(); LoadAlign(a, pa); StoreUnAlign(pt, a, u, 20); Abs(Y(), T_(), 20);", "stale-read"),
    # Bounds
    "a store passes its buffer": ("Load(); Duplicate(a, 1); StoreAlign(pa + 1000, a, all);", "out-of-bounds"),
    "masked lanes would pass the buffer": ("Load(); Duplicate(a, 1); StoreAlign(pa + 1000, a, m);", ""),
    "a loop stores one register too many": ("Load(); Duplicate(a, 1); volatile int n = 17; for (int i = 0; i < n; ++i) StoreAlign(pa + 64 * i, a, all);", "out-of-bounds"),
    "one function fills neighbouring buffers": ("Load(); volatile int n = 16; for (auto* p : {pa, pb}) { RegTensor<float> r; Duplicate(r, 1); for (int i = 0; i < n; ++i) StoreAlign(p + 64 * i, r, all); }", ""),
    "an unaligned store passes its buffer": ("Load(); Duplicate(a, 1); pa += 1021; StoreUnAlign(pa, a, u, 4); StoreUnAlignPost(pa, u, 0);", "out-of-bounds"),
    "a scatter passes its buffer": ("Load(); RegTensor<int32_t> i; Arange(i, 1010); Duplicate(a, 1); Scatter(pa, a, (RegTensor<uint32_t>&)i, m);", "out-of-bounds"),
    "a gather leaves UB": ("Load(); RegTensor<uint32_t> i; Duplicate(i, 100000); Gather(y, pa, i, m);", "out-of-bounds"),
    "a load runs past the end of UB": ("Load(); LoadAlign(a, pa + TOTAL_UB_SIZE / 4 - 8);", ""),
    "a load is given global memory": ("LoadAlign(a, GA().GetPhyAddr(0));", "out-of-bounds"),
    "a load is not aligned": ("Load(); LoadAlign(a, pa + 1);", "misaligned"),
    "a store is not aligned": ("Load(); Duplicate(a, 1); StoreAlign(py + 4, a, m);", "misaligned"),
    # Order
    "a load does not wait for its copy": (f"Load(); {FILL_B} LoadAlign(a, pb); StoreAlign(py, a, m);", "missing-sync"),
    "a load runs into a buffer that is being filled": (f"Load(); {FILL_B} {LAST} Exp(a, a, all); StoreAlign(py, a, m);", ""),
    "what it found there is stored": (f"Load(); {FILL_B} {LAST} StoreAlign(py, a, all);", "missing-sync"),
    "a copy does not wait for a load": (f"Load(); LoadAlign(a, pb); StoreAlign(py, a, m); {FILL_B}", "missing-sync"),
    "a load runs into a buffer that was given back": (f"Load(); LoadAlign(b, pb); Sync<HardEvent::V_MTE2>(); {LAST} StoreAlign(py, a, m); {FILL_B}", ""),
    "a copy does not wait for a store": ("Load(); Duplicate(a, 1); StoreAlign(py, a, m); DataCopy(GW(), Y(), 8);", "missing-sync"),
    "filling global memory waits for the vector pipe": ("Load(); Duplicate(a, 1); StoreAlign(py, a, m); auto w = GW(); InitGlobalMemory(w, 8, 0.f); DataCopy(GW()[8], Y(), 8);", ""),
    "a load has no LocalMemBar after its store": (f"Load(); __VEC_SCOPE__ {{ {SPILL} LoadAlign(b, pt); StoreAlign(py, b, m); }}", "missing-sync?"),
    "it has one": (f"Load(); __VEC_SCOPE__ {{ {SPILL} LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>(); LoadAlign(b, pt); StoreAlign(py, b, m); }}", ""),
    "it fills the register that was stored": (f"Load(); __VEC_SCOPE__ {{ {SPILL} LoadAlign(a, pt); StoreAlign(py, a, m); }}", ""),
    "it is in the next vector function": (f"Load(); __VEC_SCOPE__ {{ {SPILL} }} __VEC_SCOPE__ {{ LoadAlign(b, pt); StoreAlign(py, b, m); }}", ""),
    "it only runs into what was stored": (f"Load(); __VEC_SCOPE__ {{ {SPILL} LoadAlign(b, py + 1000); StoreAlign(py, b, m); }}", ""),
    "a pointer in a vector function is part of it": (f"Load(); {FILL_B} Sync<HardEvent::MTE2_V>(); __VEC_SCOPE__ {{ Duplicate(a, pb[0]); StoreAlign(py, a, m); }}", ""),
    "a bound queue hands its buffer to each pipe in turn": ("Load(); TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> q; pipe.InitBuffer(q, 1, 256); auto t = q.AllocTensor<float>(); DataCopy(t, GA(), 64); q.EnQue<TPosition::VECIN, TPosition::VECCALC>(t); t = q.DeQue<TPosition::VECIN, TPosition::VECCALC, float>(); auto* p = (float*)t.GetPhyAddr(); LoadAlign(a, p); Neg(a, a, all); StoreAlign(p, a, all); StoreAlign(py, a, all); q.EnQue<TPosition::VECCALC, TPosition::VECOUT>(t); t = q.DeQue<TPosition::VECCALC, TPosition::VECOUT, float>(); DataCopy(GW(), t, 64); q.FreeTensor(t);", ""),
    # Arguments
    "there is no such type": ("Load(); RegTensor<int8_t> n; Duplicate(n, 1); Mul(n, n, n, m);", "unsupported"),
    "there is no such conversion": ("Load(); RegTensor<int8_t> n; Duplicate(a, 1); Cast(n, a, m);", "unsupported"),
    "an unaligned store is longer than its register": ("Load(); Duplicate(a, 1); StoreUnAlign(py, a, u, 65);", "invalid-argument"),
}
# fmt: on


@pytest.fixture(scope="module")
def bench(new_bench):
    return new_bench({name: f"{PREAMBLE} {code} Store();" for name, (code, _) in CHECKS.items()}, soc="ascend950")


@pytest.mark.parametrize("name", CHECKS)
def test_the_findings_are_exactly(bench, name):
    ran = bench.run(name, *np.random.default_rng(0).uniform(1, 2, (2, 1024)).astype("f4"))

    assert ran.kinds == set(CHECKS[name][1].split()), ran.findings


def test_the_profile_counts_the_lanes_that_masks_select(bench):
    masked, whole = (
        bench.run(name).profile for name in ("stale lanes are zeroed", "stale lanes are computed on and not stored")
    )

    assert masked["vector_repeats"] == whole["vector_repeats"] == 16 + 1 + 1
    assert masked["lane_use"] < whole["lane_use"]


KERNEL = "activation/row_softmax/op_kernel/row_softmax.cpp"
REGISTERS = "activation/row_softmax/op_kernel/row_softmax_registers.h"
LOAD, STORE = "Reg::LoadAlign(values, address)", "Reg::StoreAlign(address, values, mask)"
# fmt: off
BUGS = {
    "the sum is not zeroed": ("stale-read", "Reg::Add(sum", "tail_fp32", REGISTERS, "Reg::Duplicate(sum, 0.0f);", ""),
    "the maximum takes in a row's padding": ("stale-read", LOAD, "tail_fp32", REGISTERS, "greatest, values, mask)", "greatest, values, all)"),
    "the output buffers are a register short": ("out-of-bounds", STORE, "tiles_fp32", KERNEL, "yQueue, kDoubleBuffer, plan.elementsPerTile", "yQueue, kDoubleBuffer, (plan.elementsPerTile - 64)"),
    "a tile skips its queue": ("missing-sync", LOAD, "tail_fp32", KERNEL, "xQueue.EnQue(in);\n\n    in = xQueue.DeQue<T>();", ""),
}
# fmt: on


@pytest.mark.parametrize("name", BUGS)
def test_a_bug_in_the_example_fails_the_run_at_its_line(examples, add_example, run_example, blames, name):
    kind, piece, case, *change = BUGS[name]
    add_example("activation")
    examples.replace(*change)

    exit_code, result = run_example("row_softmax", case, soc="ascend950")

    assert exit_code == 1
    assert blames(result, kind, REGISTERS, piece)
