"""What the scalar unit runs does what its documentation says: arithmetic, tensors, buffers, queues, flags and barriers."""

import numpy as np
import pytest

from ci_runner.kernels.conformance.tables import f32

A, B = np.random.default_rng(0).uniform(1, 2, (2, 1024)).astype(f32)
SOCS = ("ascend910b", "ascend950")
KIB = 1024

# Each expression with its value, after the code that it needs. The bench's four buffers take the first 16 KiB of UB.
# fmt: off
VALUES = {
    "arithmetic": ("", {
        "CeilDivision(7, 2)": 4, "CeilDivision(7, 0)": 0, "DivCeil(9, 4)": 3, "ConstCeil(8, 4)": 2, "AlignUp(9, 4)": 12, "Ceil(9, 4)": 3,
        "min(3, 2.5f)": 2.5, "max(-3, 2)": 2, "Std::min(3, 4)": 3, "Std::max(3, 4)": 4, "abs(-3)": 3, "1 / abs(-0.f)": np.inf, "sqrt(6.25f)": 2.5, "sqrt(half(2.25f))": 1.5,
    }),
    "bits": ("", {
        "GetBitCount<1>(0xF1)": 5, "GetBitCount<0>(0xF1)": 59, "ScalarGetCountOfValue<1>(0xF1)": 5,
        "GetSFFValue<1>(0x28)": 3, "GetSFFValue<0>(7)": 3, "ScalarGetSFFValue<1>(0)": -1,
        "CountLeadingZero(0xFF)": 56, "ScalarCountLeadingZero(1)": 63,
        "CountBitsCntSameAsSignBit(0x0F00000000000000)": 3, "CountBitsCntSameAsSignBit(-1)": -1,
    }),
    "conversions": ("", {
        "ScalarCast<float, int32_t, RoundMode::CAST_ROUND>(2.5f)": 3, "Cast<float, half, RoundMode::CAST_ODD>(2048.5f)": 2050,
        "ToFloat(ToBfloat16(257.f))": 256, "GetScalarBitcodeValue(1.5f)": 0x3FC00000,
    }),
    "constants": ("", {
        "GetDataBlockSizeInBytes()": 32, "GetVecLen() == (__NPU_ARCH__ == 2201 ? 0 : 256)": 1, "AscendCUtils::GetC0Size()": 32, "AscendCUtils::GetC0Count(2)": 16,
        "GetUBSizeInBytes() == (__NPU_ARCH__ == 2201 ? 0 : 248) * 1024": 1, "GetPhyType(TPosition::B2) == Hardware::L0B": 1,
        "SupportType<half, float, half>()": 1, "SupportType<half, float>()": 0,
    }),
    "the workspace": ("SetSysWorkspace(memory[3]); SetSysWorkSpace(memory[3]); SetSysWorkspaceForce(memory[3]);", {
        "GetUserWorkspace(memory[3]) - GetSysWorkSpacePtr()": 16 * KIB * KIB,
    }),
    "time passes": ("const int64_t start = GetSystemCycle(); while (GetSystemCycle() - start < 50000) Nop();", {"GetSystemCycle() > start": 1}),
    "local tensors": ("auto a = A()[8], at = A(), shorter = A(); auto b = B(); LocalTensor<half> offset; offset.SetAddrWithOffset(b, 8); at.SetAddr({64, 4096, nullptr, uint8_t(TPosition::VECIN)}); shorter.SetBufferLen(96);", {
        "a.GetValue(1)": A[9], "a(2)": A[10], "a.GetSize()": 1016, "a.GetLength()": 4064, "a.ReinterpretCast<half>().GetSize()": 2032,
        "uint32_t(a.GetPhyAddr(1))": 36, "offset.GetValue(1)": B.view("f2")[17], "shorter.GetSize()": 24,
        "at.GetValue(3)": B[3], "at.GetSize()": 16, "at.GetPosition() == int(TPosition::VECIN)": 1,
    }),
    "global tensors": ("GlobalTensor<float> g; g.SetGlobalBuffer((float*)memory[0], 100); g.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE); WriteGmByPassDCache((int32_t*)memory[3], 7);", {
        "g[8].GetValue(1)": A[9], "g(2)": A[2], "*g.GetPhyAddr(5)": A[5], "g.GetSize()": 100,
        "g.ReinterpretCast<uint8_t>().GetValue(5)": A.view("u1")[5], "ReadGmByPassDCache((int32_t*)memory[3])": 7,
    }),
    "a list of tensors": ("uint64_t words[] = {64, 2 | 3ul << 32, 5, 6, 0, 1, 1, 7, uint64_t(memory[0]), uint64_t(memory[0] + 8), uint64_t(memory[1])}, shape[8]; ListTensorDesc list; list.Init(words); TensorDesc<float> desc; desc.SetShapeAddr(shape);", {
        "list.GetSize()": 3, "*list.GetDataPtr<float>(1)": A[2],
        "list.GetDesc(desc, 0), desc.GetDim()": 2, "desc.GetShape(1)": 6, "list.GetDesc(desc, 1), desc.GetDim()": 0,
        "list.GetDesc(desc, 2), desc.GetIndex()": 2, "desc.GetShape(0)": 7, "desc.GetDataPtr()[1]": B[1], "desc.GetDataObj().GetValue(2)": B[2],
    }),
    "plain buffers": ("auto& b = buffers[1]; b.EnQue(b.AllocTensor<float>()); b.FreeTensor(b.DeQue<float>()); LocalTensor<float> rest;", {
        "b.Get<float>(24).GetSize()": 24, "b.GetWithOffset<float>(8, 64).GetValue(1)": B[17], "b.AllocTensor<float>().GetValue(1)": B[1], "b.DeQue<float>().GetValue(2)": B[2],
        "PopStackBuffer<float, TPosition::VECCALC>(rest)": 1, "uint32_t(rest.GetPhyAddr())": 16 * KIB, "rest.GetLength() <= TOTAL_UB_SIZE - 16384": 1,
    }),
    "a cast reference gives an argument another type": ("auto bits = A(); LocalTensor<float> other; TQue<TPosition::VECIN, 1> q; pipe.InitBuffer(q, 1, 64); q.EnQue(q.AllocTensor<float>()); const auto take = [&](LocalTensor<half>& it) { it = q.DeQue<half>(); }; take((LocalTensor<half>&)other); Duplicate(T_<int32_t>(), 0x3F800000, 8); PipeBarrier<PIPE_V>(); bits = T_(); Adds(reinterpret_cast<LocalTensor<int32_t>&>(bits), (const AscendC::LocalTensor<int32_t> &) bits, 1 << 23, 8); PipeBarrier<PIPE_V>(); Adds(other, bits, 0.5f, 8); PipeBarrier<PIPE_ALL>();", {
        "bits.GetValue(0)": 2, "other.GetValue(0)": 2.5, "other.GetSize()": 16,
    }),
    "a queue's state": ("TQue<TPosition::VECIN, 2> q; pipe.InitBuffer(q, 2, 40); auto first = q.AllocTensor<float>();", {
        "first.GetSize()": 16, "q.HasIdleBuffer()": 1, "q.HasTensorInQue()": 0, "q.EnQue(first), q.GetTensorCountInQue()": 1, "q.VacantInQue()": 1,
        "q.EnQue(q.AllocTensor<float>()), q.VacantInQue()": 0, "!q.HasIdleBuffer() && q.HasTensorInQue()": 1,
        "uint32_t(q.DeQue<float>().GetPhyAddr())": 16 * KIB, "uint32_t(q.DeQue<float>().GetPhyAddr()) - 64": 16 * KIB,
    }),
    "pools": ("TBufPool<TPosition::VECCALC> one, twin, inner; TBuf<> a, b, c; pipe.InitBufPool(one, 256); pipe.InitBufPool(twin, 256, one); one.InitBuffer(a, 64); one.InitBufPool(inner, 64); inner.InitBuffer(c, 32); one.Reset(); twin.InitBuffer(b, 32);", {
        "uint32_t(a.Get<float>().GetPhyAddr())": 16 * KIB, "uint32_t(b.Get<float>().GetPhyAddr())": 16 * KIB, "uint32_t(c.Get<float>().GetPhyAddr())": 16 * KIB + 64,
    }),
    "event ids": ("constexpr auto E = HardEvent::V_S; const int held = GetTPipePtr()->AllocEventID<E>();", {
        "GetTPipePtr() == &pipe": 1, "pipe.FetchEventID(E) == held": 0, "pipe.ReleaseEventID<E>(held), pipe.FetchEventID<E>() == held": 1,
    }),
}

IN, DOUBLE = "DataCopy(A(), GA(), 1024);", "Muls(Y(), A(), 2.f, 1024); Store();"
TWO_QUEUES = "TQue<TPosition::VECIN, 1> in; TQue<TPosition::VECOUT, 1> out; pipe.InitBuffer(in, 2, 1024); pipe.InitBuffer(out, 1, 1024);"
AGAIN = "TBuf<> again; pipe.InitBuffer(again, kBytes); Muls(again.Get<float>(), again.Get<float>(), 2.f, 1024); Sync<HardEvent::V_MTE3>(); DataCopy(GY(), again.Get<float>(), 1024);"
PASS_ON = (
    "Load(); const int core = GetBlockIdx(); if (core == 3) {{ Muls(T_(), A(), 2.f, 1024); PipeBarrier<PIPE_ALL>();"
    " DataCopy(GW(), T_(), 1024); }} {} if (core == 0) {{ DataCopy(Y(), GW(), 1024); Store(); }}"
).format

# Each gives twice the first input, and no finding, only if what it names orders the work.
ORDERS = {
    "flags": IN + "SetFlag<HardEvent::MTE2_V>(1); WaitFlag<HardEvent::MTE2_V>(1);" + DOUBLE,
    "bare flags": IN + "set_flag(PIPE_MTE2, PIPE_V, EVENT_ID1); wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID1);" + DOUBLE,
    "TQueSync": IN + "TQueSync<PIPE_MTE2, PIPE_V> sync; sync.SetFlag(1); sync.WaitFlag(1);" + DOUBLE,
    "a bare barrier": IN + "pipe_barrier(PIPE_ALL);" + DOUBLE,
    "queues": TWO_QUEUES
    + "for (int i = 0; i < 1024; i += 256) { auto a = in.AllocTensor<float>(); DataCopy(a, GA()[i], 256);"
    " in.EnQue(a); a = in.DeQue<float>(); auto y = out.AllocTensor<float>(); Muls(y, a, 2.f, 256);"
    " in.FreeTensor(a); out.EnQue(y); y = out.DeQue<float>(); DataCopy(GY()[i], y, 256); out.FreeTensor(y);"
    " } in.FreeAllEvent();",
    **{
        f"a pipe starts again after {call}": IN + f"{call};" + AGAIN
        for call in (
            "PipeBarrier<PIPE_ALL>(); pipe.Reset()",
            "pipe.Destroy(); pipe.Init()",
            "PipeBarrier<PIPE_ALL>(); pipe.DestroyWithoutPipeAll(); pipe.Init()",
        )
    },
    "hints and prints change nothing": "Load(); WaitPreTaskEnd(); ICachePreLoad(2); DataCachePreload(GA<uint64_t>(), 0);"
    " OOMCheckAddrRange(memory[0], 8); DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(GA());"
    ' DataSyncBarrier<MemDsbT::ALL>(); AscendC::printf("%d", 1); PRINTF("%d", 2); DumpTensor(A(), 0, 8);'
    " PrintTimeStamp(0); SetNextTaskStart();" + DOUBLE,
    "cores meet": PASS_ON("SyncAll();"),
    "cores meet through memory": PASS_ON("SyncAll(GW<int32_t>(), T_<int32_t>());"),
    "cores meet at a flag": PASS_ON("CrossCoreSetFlag<0, PIPE_MTE3>(1); CrossCoreWaitFlag(1);"),
    "cores wait for one of them": PASS_ON(
        "if (core == get_block_num() - 1) IBSet(GW<int32_t>(), T_<int32_t>(), 3, 0);"
        " if (get_block_idx() == 0) IBWait(GW<int32_t>(), T_<int32_t>(), GetBlockNum() - 1, 0);"
    ),
}
# fmt: on
STOPS = {name: f"{name}();" for name in ("Trap", "trap")}


def storing(setup, expressions):
    stores = "".join(f"Y().SetValue({i}, ({expression}));" for i, expression in enumerate(expressions))
    return f"Load(); {setup} {stores} Store();"


SNIPPETS = {name: storing(*row) for name, row in VALUES.items()} | ORDERS | STOPS


@pytest.fixture(scope="module", params=SOCS)
def bench(new_bench, request):
    return new_bench(SNIPPETS, soc=request.param, traced=True)


@pytest.mark.compares
@pytest.mark.parametrize("name", VALUES)
def test_expressions_have_their_documented_values(bench, name):
    expected = VALUES[name][1]

    ran = bench.run(name, A, B)

    assert ran.findings == ()
    assert dict(zip(expected, ran.y.view(f32), strict=False)) == expected


@pytest.mark.compares
@pytest.mark.parametrize("name", ORDERS)
def test_it_orders_the_work(bench, name):
    ran = bench.run(name, A, B, cores=4 if name.startswith("cores") else 1)

    assert ran.findings == ()
    np.testing.assert_array_equal(ran.y.view(f32), 2 * A)


@pytest.mark.compares
@pytest.mark.parametrize("name", STOPS)
def test_it_stops_the_kernel(bench, name):
    assert bench.run(name).kinds == {"assertion"}
