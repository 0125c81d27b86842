"""The checks find each kind of fault, and stay silent on valid code that looks much like it.

A kind that ends in `?` is a warning.
"""

import numpy as np
import pytest

OUT = "Sync<HardEvent::V_MTE3>(); DataCopy(GY(), Y(), 1024);"
IN = "DataCopy(A(), GA(), 1024);"
QUEUE = "Load(); TQue<TPosition::VECIN, 1> q; pipe.InitBuffer(q, 2, 64); auto t = q.AllocTensor<float>();"
OWN = "const int core = GetBlockIdx(); Load();"
RAW = "reinterpret_cast<__ubuf__ float*>(%s.GetPhyAddr())"

CHECKS = {
    # Stale data
    "stale UB reaches the output": ("Load(); Add(Y(), A(), T_(), 64); Store();", "stale-read"),
    "Fill has a flag and a barrier of its own": ("Load(); Abs(Y(), A(), 1024); Fill(GY(), 1024, 0.f); DataCopy(GY(), Y(), 1024);", ""),
    "InitOutput has no barrier": ("Load(); InitOutput(GY(), 1024, 0.f); DataCopy(GY(), Y(), 1024);", "missing-sync"),
    "a struct is the first thing in the workspace": ("struct S { float v[64]; }; *(S*)GW().GetPhyAddr() = *(S*)GA().GetPhyAddr(); Load(); DataCopy(Y(), GW(), 64); Store();", ""),
    "padding is computed on and never stored": ("Load(); Adds(T_(), A(), 1.f, 50); Exp(T_(), T_(), 64); Abs(Y(), T_(), 50); Store();", ""),
    "a maximum would absorb small stale values": ("Load(); Max(Y(), A(), T_(), 64); Store();", "stale-read"),
    "stale lanes are not selected": ("Load(); Duplicate(B<int32_t>(), -1, 8); Select(Y(), B<uint8_t>(), A(), T_(), SELMODE::VSEL_TENSOR_TENSOR_MODE, 64); Store();", ""),
    "a mask byte has stale and valid bits": ("Load(); Abs(T_(), A(), 3); Compares(B<uint8_t>(), T_(), 0.f, CMPMODE::GT, 64); Select(Y(), B<uint8_t>(), A(), 7.f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 3); Store();", ""),
    "stale bits are cleared": ("Load(); Duplicate(B<int16_t>(), int16_t{0}, 64); And(Y<int16_t>(), T_<int16_t>(), B<int16_t>(), 64); Store();", ""),
    "stale padding is summed": ("Load(); Abs(T_(), A(), 50); WholeReduceSum(Y(), T_(), 64, 1, 1, 1, 8); Store();", "stale-read"),
    "a stale scalar steers a branch": ("Load(); if (T_<int32_t>().GetValue(0) > 0) Abs(Y(), A(), 8); Store();", "stale-read"),
    "a stale scalar is not used": ("Load(); const float unused = T_().GetValue(0); Y().SetValue(0, GetBlockIdx() > 0 ? unused : 1.f); Store();", ""),
    "the workspace is read before it is written": ("Load(); DataCopy(Y(), GW(), 8); Store();", "stale-read"),
    "arbitrary padding is stored": ("Load(); DataCopyPad(Y(), GA(), {1, 8, 0, 0, 0}, {false, 0, 2, 0}); Store();", "stale-read"),
    "a scratch tensor is the live source": ("Load(); ReduceMax(T_(), A(), A(), 256); Abs(Y(), A(), 8); Store();", "stale-read"),
    "Select's own UB holds live data": ("Load(); TBuf<> rest; pipe.InitBuffer(rest, 176 * 1024); auto top = rest.Get<float>()[168 * 256]; Abs(top, A(), 8); Select(T_(), B<uint8_t>(), A(), 1.f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 8); Abs(Y(), top, 8); Store();", "stale-read"),
    "Select's own UB holds nothing": ("Load(); TBuf<> rest; pipe.InitBuffer(rest, 176 * 1024); Select(Y(), B<uint8_t>(), A(), 1.f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 8); Store();", ""),
    # Outputs and inputs
    "the last block is not written": ("Load(); DataCopy(GY(), Y(), 1016);", "unwritten-output"),
    "the output is written as the poison": ("Load(); Duplicate(Y<int32_t>(), -1, 1024); Store();", ""),
    "an atomic add finds no initial value": ("Load(); SetAtomicAdd<float>(); Store(); SetAtomicNone();", "stale-read"),
    "an input is overwritten": ("Load(); DataCopy(GA(), Y(), 8); Store();", "input-overwritten"),
    "an input is written back unchanged": ("Load(); DataCopy(GA(), A(), 8); Store();", ""),
    # Bounds
    "a write passes the output": ("Load(); Store(); DataCopy(GY()[1024], Y(), 8);", "out-of-bounds"),
    "a write passes the output by less than a block": ("Load(); Store(); DataCopy(GY()[1017], Y(), 8);", "out-of-bounds?"),
    "a read passes the input": ("Load(); DataCopy(T_(), GA()[1000], 64); Store();", "out-of-bounds"),
    "a read passes the input by less than a block": ("Load(); DataCopy(T_(), GA()[1017], 8); Store();", ""),
    "short input: DataCopy is rounded up to 256 bytes": ("DataCopy(T_(), GB(), 64); DataCopy(Y(), GA(), 1024); Store();", "out-of-bounds?"),
    "short input: DataCopyPad reads as far": ("DataCopyPad(T_(), GB(), {1, 256, 0, 0, 0}, {false, 0, 0, 0}); DataCopy(Y(), GA(), 1024); Store();", "out-of-bounds"),
    "a read lies before the input": ("Load(); DataCopy(T_(), GA()[-8], 8); Store();", "out-of-bounds"),
    "a write passes the workspace": ("Load(); DataCopy(GW()[8], Y(), 1024); Store();", "out-of-bounds"),
    "a write passes its buffer": ("Load(); Abs(A()[1000], B(), 64); Store();", "out-of-bounds"),
    "masked lanes would pass the buffer": ("Load(); Abs(A()[1000], B(), 24, 1, {}); Store();", ""),
    "a read passes its buffer": ("Load(); Abs(T_(), A()[1000], 64); Store();", "out-of-bounds?"),
    "a raw pointer passes the output": ("Load(); Store(); PipeBarrier<PIPE_ALL>(); GY().GetPhyAddr(0)[5000] = 1;", "out-of-bounds"),
    "an index wraps far away": ("Load(); Y().SetValue(0, GA().GetValue(uint32_t(GetBlockIdx() - 1))); Store();", "out-of-bounds"),
    "a buffer had no InitBuffer": ("TBuf<> none; Abs(none.Get<float>(), A(), 8);", "out-of-bounds"),
    "the buffers exceed UB": ("TBuf<> rest; pipe.InitBuffer(rest, 176 * 1024 + 1);", "buffer-capacity"),
    "the buffers fill UB": ("TBuf<> rest; pipe.InitBuffer(rest, 176 * 1024); Load(); Store();", ""),
    "there are too many buffers": ("TBuf<> many[61]; for (auto& one : many) pipe.InitBuffer(one, 32);", "buffer-capacity"),
    "a pool is overfilled": ("TBufPool<TPosition::VECCALC> pool; TBuf<> one; pipe.InitBufPool(pool, 64); pool.InitBuffer(one, 96);", "buffer-capacity"),
    "a pool has too many buffers": ("TBufPool<TPosition::VECCALC> pool; TBuf<> many[5]; pipe.InitBufPool(pool, 256); for (auto& one : many) pool.InitBuffer(one, 32);", "buffer-capacity"),
    "a pool is filled again after Reset": ("TBufPool<TPosition::VECCALC, 1> pool; TBuf<> many[2]; pipe.InitBufPool(pool, 32); for (auto& one : many) pool.Reset(), pool.InitBuffer(one, 32); Load(); Store();", ""),
    "an operand is not aligned": ("Load(); Abs(Y()[3], A(), 8); Store();", "misaligned"),
    "a reduction's result need not be": ("Load(); WholeReduceSum(Y()[3], A(), 8, 1, 1, 1, 8); Store();", ""),
    "the type is not supported": ("Add(Y<bfloat16_t>(), A<bfloat16_t>(), B<bfloat16_t>(), 16);", "unsupported"),
    **{f"only npuArch 3510 has {call}": (f"KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY); {call};", "unsupported") for call in ("ResetCtrlSpr<48, 48>()", "SetLoadDataRepeatWithStride({})", "LoadDataWithStride(Y<half>(), A<half>(), LoadData3DParamsV2<half>{})")},
    "the rounding mode is not supported": ("Cast(Y<bfloat16_t>(), A(), RoundMode::CAST_NONE, 16);", "unsupported"),
    "the conversion is supported": ("Load(); Cast(Y<bfloat16_t>(), A(), RoundMode::CAST_RINT, 16); Store();", ""),
    "a copy pads a whole block": ("Load(); DataCopyPad(Y(), GA(), {1, 4, 0, 0, 0}, {true, 8, 0, 0}); Store();", ""),
    "a copy has too many rows": ("DataCopyPad(A(), GA(), {4096, 4, 0, 0, 0}, {false, 0, 0, 0});", "invalid-argument"),
    # Order between pipes
    "V reads while MTE2 writes": (f"{IN} Abs(Y(), A(), 1024); {OUT}", "missing-sync"),
    "a flag orders them": (f"{IN} Sync<HardEvent::MTE2_V>(); Abs(Y(), A(), 1024); {OUT}", ""),
    "the flag points the wrong way": (f"{IN} Sync<HardEvent::V_MTE2>(); Abs(Y(), A(), 1024); {OUT}", "missing-sync"),
    "the flag is set before the copy": (f"SetFlag<HardEvent::MTE2_V>(0); {IN} WaitFlag<HardEvent::MTE2_V>(0); Abs(Y(), A(), 1024); {OUT}", "missing-sync"),
    "a third pipe implies the order": (f"{IN} Sync<HardEvent::MTE2_V>(); Sync<HardEvent::V_MTE3>(); DataCopy(GY(), A(), 1024);", ""),
    "the scalar unit implies the order": (f"{IN} Sync<HardEvent::MTE2_S>(); Abs(Y(), A(), 1024); {OUT}", ""),
    "MTE2 writes while V reads": ("Load(); Abs(Y(), A(), 64); DataCopy(A(), GB(), 64); Store();", "missing-sync"),
    "they use disjoint halves of one buffer": ("Load(); Abs(Y(), A(), 64); DataCopy(A()[64], GB(), 64); Store();", ""),
    "two copies in overlap": ("Load(); DataCopy(Y(), GA(), 16); DataCopy(Y()[8], GB(), 16); Store();", "missing-sync"),
    "two copies out overlap with the same values": ("Load(); Store(); DataCopy(GY()[1016], Y()[1016], 8);", ""),
    "the workspace is read back at once": ("Load(); DataCopy(GW(), A(), 8); DataCopy(Y(), GW(), 8); Store();", "missing-sync"),
    "auto-sync covers V after V": ("Load(); Abs(T_(), A(), 8); Abs(Y(), T_(), 8); Store();", "", "missing-sync"),
    "a barrier covers it too": ("Load(); Abs(T_(), A(), 8); PipeBarrier<PIPE_V>(); Abs(Y(), T_(), 8); Store();", "", ""),
    "a flag from the vector pipe lets its result land": ("Load(); Abs(T_(), A(), 8); Sync<HardEvent::V_MTE3>(); Abs(Y(), T_(), 8); Store();", "", "missing-sync?"),
    "auto-sync covers GetValue": ("Load(); Abs(T_(), A(), 8); Y().SetValue(0, T_().GetValue(0)); Store();", "", "missing-sync"),
    "auto-sync covers SetValue": ("Load(); A().SetValue(0, 1.f); Abs(Y(), A(), 8); Store();", "", "missing-sync"),
    "another flag lets a scalar store land": (f"Load(); Y().SetValue(0, 1.f); {OUT}", "", "missing-sync?"),
    "so does a flag from the scalar unit to another pipe": ("Load(); A().SetValue(0, 1.f); Sync<HardEvent::S_MTE3>(); Abs(Y(), A(), 8); Store();", "", "missing-sync?"),
    "auto-sync covers operator()": ("Load(); Abs(T_(), A(), 8); Y()(0) = T_()(0); Store();", "", "missing-sync"),
    "auto-sync does not cover a pointer": (f"Load(); Abs(T_(), A(), 8); Y().SetValue(0, *{RAW % 'T_()'}); Store();", "missing-sync"),
    # Flags and queues
    "a flag is never set": ("WaitFlag<HardEvent::MTE2_V>(1);", "deadlock"),
    "a flag is never waited for": ("Load(); SetFlag<HardEvent::MTE2_V>(1); Store();", "unpaired-flag"),
    "a flag is set twice": ("Load(); SetFlag<HardEvent::V_S>(1); SetFlag<HardEvent::V_S>(1); WaitFlag<HardEvent::V_S>(1); WaitFlag<HardEvent::V_S>(1); Store();", "unpaired-flag"),
    "two flags are pending": ("Load(); SetFlag<HardEvent::V_S>(0); SetFlag<HardEvent::V_S>(1); WaitFlag<HardEvent::V_S>(1); WaitFlag<HardEvent::V_S>(0); Store();", ""),
    "no buffer is ever freed": (f"{QUEUE} q.AllocTensor<float>(); q.AllocTensor<float>();", "deadlock"),
    "two buffers are held at once": (f"{QUEUE} auto u = q.AllocTensor<float>(); q.FreeTensor(t); q.FreeTensor(u); Store();", ""),
    "an empty queue is read": (f"{QUEUE} q.DeQue<float>();", "queue-misuse"),
    "a queue is overfilled": (f"{QUEUE} q.EnQue(t); q.EnQue(q.AllocTensor<float>());", "queue-misuse"),
    "a tensor is freed twice": (f"{QUEUE} q.FreeTensor(t); q.FreeTensor(t); Store();", "queue-misuse"),
    "a tensor goes to another queue": (f"{QUEUE} q.EnQue(A());", "queue-misuse"),
    "a queue had no InitBuffer": ("TQue<TPosition::VECIN, 1> q; q.AllocTensor<float>();", "queue-misuse"),
    "atomic mode is left on": ("Load(); Store(); SetAtomicAdd<float>();", "mode-left-on"),
    "atomic mode is switched off again": ("Load(); Store(); SetAtomicAdd<float>(); SetAtomicNone();", ""),
    # Between four cores
    "cores write other values to the same bytes": (f"{OWN} Duplicate(Y<int32_t>(), core, 8); Store();", "core-race"),
    "cores write rows of which only the last differs": (f"{OWN} Duplicate(Y<int32_t>()[1016], core, 8); Sync<HardEvent::V_MTE3>(); DataCopyPad(GY(), Y(), DataCopyExtParams{{128, 28, 0, 4, 0}});", "core-race unwritten-output"),
    "cores add with no atomic mode": (f"{OWN} if (core == 0) {{ Duplicate(Y(), 0.f, 1024); Store(); }} SyncAll(); DataCopy(Y(), GY(), 8); PipeBarrier<PIPE_ALL>(); Adds(Y(), Y(), 1.f, 8); Sync<HardEvent::V_MTE3>(); DataCopy(GY(), Y(), 8);", "core-race"),
    "cores write the same values": (f"{OWN} Store();", ""),
    "cores add atomically after a barrier": (f"{OWN} if (core == 0) Store(); SyncAll(); SetAtomicAdd<float>(); DataCopy(GY(), A(), 8); SetAtomicNone();", ""),
    "cores add atomically with no barrier": (f"{OWN} if (core == 0) Store(); PipeBarrier<PIPE_ALL>(); SetAtomicAdd<float>(); DataCopy(GY(), A(), 8); SetAtomicNone();", "core-race"),
    "cores gather results with no barrier": (f"{OWN} DataCopy(GW()[core * 8], A(), 8); PipeBarrier<PIPE_ALL>(); if (core == 3) {{ DataCopy(Y(), GW(), 32); Store(); }}", "core-race"),
    "cores gather results after a barrier": (f"{OWN} DataCopy(GW()[core * 8], A(), 8); SyncAll(); if (core == 0) {{ DataCopy(Y(), GW(), 32); Store(); }}", ""),
    "cores take turns by a variable of the kernel": (f"{OWN} static volatile __gm__ int turn = 3; while (turn != core) {{}} turn = core - 1; if (core == 0) Store();", ""),
    "cores poll for their turn": (f"{OWN} if (core == 0) GW<int32_t>().SetValue(0, 3); SyncAll(); while (GW<int32_t>().GetValue(0) != core) {{}} Duplicate(Y<int32_t>(), core, 8); Store(); PipeBarrier<PIPE_ALL>(); GW<int32_t>().SetValue(0, core - 1);", ""),
    "cores store scalars to one cache line": (f"{OWN} if (core == 0) Store(); SyncAll(); GY().SetValue(core, 1.f);", "core-race"),
    "cores store the same scalars to one cache line": (f"{OWN} if (core == 0) Store(); SyncAll(); GY().SetValue(1, 1.f); GY().SetValue(5, 2.f);", ""),
    "cores store scalars to lines of their own": (f"{OWN} if (core == 0) Store(); SyncAll(); GY().SetValue(core * 16, 1.f);", ""),
    "cores miss one at a barrier": (f"{OWN} if (core == 2) return; SyncAll();", "deadlock"),
    # Other endings
    "an integer is divided by zero": ("Load(); Y<int32_t>().SetValue(0, 7 / int32_t(GetBlockIdx())); Store();", "crash"),
    "the kernel's own assertion holds": ("ascendc_assert(GetBlockNum() == 1); Load(); Store();", ""),
    "the kernel's own assertion fails": ("ascendc_assert(GetBlockNum() > 1);", "assertion"),
}  # fmt: skip

A, B = np.random.default_rng(0).uniform(1, 2, (2, 1024)).astype("f4")


@pytest.fixture(scope="module")
def benches(new_bench):
    snippets = {name: code for name, (code, *_) in CHECKS.items()}
    return {auto_sync: new_bench(snippets, auto_sync) for auto_sync in (True, False)}


@pytest.mark.parametrize(
    ("name", "auto_sync", "kind"),
    [(name, not off, kind) for name, (_, *kinds) in CHECKS.items() for off, kind in enumerate(kinds)],
)
def test_the_findings_are_exactly_the_fault(benches, name, auto_sync, kind):
    b = B[:10] if name.startswith("short input") else B
    ran = benches[auto_sync].run(name, A, b, cores=4 if name.startswith("cores") else 1, b_bytes=b.nbytes)

    assert ran.kinds == set(kind.split())
    assert all(finding.file == "math/bench/op_kernel/bench.cpp" and finding.line for finding in ran.findings)


def test_the_profile_counts_the_work(benches):
    profile = benches[True].run("a flag orders them", A, B).profile

    assert profile["bytes"] == {"V": 2 * 4096, "MTE2": 2 * 4096, "MTE3": 2 * 4096}
    assert (profile["vector_repeats"], profile["lane_use"], profile["ub_high_water"]) == (16, 1, 4 * 4096)
