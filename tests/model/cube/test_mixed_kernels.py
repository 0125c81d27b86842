"""On a 950 the halves of a mixed kernel reach each other's memories, and wait for each other pipe by pipe."""

import numpy as np
import pytest

f16, f32 = np.float16, np.float32
A, B = np.random.default_rng(0).integers(-7, 8, (2, 32, 32)).astype(f16)
C = (A @ B.T).astype(f32)

TO_BOTH = "CrossCoreSetFlag<4, {0}>(3); CrossCoreSetFlag<4, {0}>(19);".format
SHARED = "Product(32, 32, 32); auto p = Wide(32, 32, {}); p.dualDstCtl = {}; Fixpipe(U<float>(), C<float>(), p);".format
OUT = "DataCopy(GY<float>()[GetSubBlockIdx() * 512], U<float>(), 512);"
WAIT = "CrossCoreWaitFlag<4, {}>(3);".format
SECOND_OUT = f"if (GetSubBlockIdx()) {{{{ {WAIT('PIPE_MTE3')} DataCopy(GY(), U(), {{}}); }}}}".format
MULTIPLY = "CrossCoreWaitFlag<4, PIPE_MTE1>(16); LoadData(A(), X(), Fractals(2, 2)); LoadB(32, 32); Multiply(Sides(32, 32, 32)); Out(32, 32);"
TO_L1 = "if (GetSubBlockIdx()) {{ {} CrossCoreSetFlag<4, PIPE_MTE3>(0); }}".format

AROUND_BARRIER = ("Duplicate(U<float>(), 1.0f, 512); CrossCoreSetFlag<1, {}>(0); CrossCoreWaitFlag<1, PIPE_MTE3>(0);" + OUT).format  # fmt: skip

# The cube core's code, the vector cores' code, and the output.
RESULTS = {
    "two UBs share the rows": (SHARED(32, 1) + TO_BOTH("PIPE_FIX"), WAIT("PIPE_MTE3") + OUT, C),
    "two UBs share the columns": (SHARED(16, 2) + TO_BOTH("PIPE_FIX"), WAIT("PIPE_MTE3") + OUT, np.stack(np.hsplit(C, 2))),
    "mode 2 serves as well": (SHARED(32, 1) + "CrossCoreSetFlag<2, PIPE_FIX>(3);", "CrossCoreWaitFlag(3);" + OUT, C),
    "the older wait": (SHARED(32, 1) + "CrossCoreSetFlag<2, PIPE_FIX>(3);", "WaitEvent(3);" + OUT, C),
    "each core knows its place": (
        "GY<int64_t>().SetValue(0, GetSubBlockNum() + 10 * GetTaskRatio()); CrossCoreSetFlag<2, PIPE_FIX>(3);",
        "WaitEvent(3);"
        " if (get_subblockid()) U<int64_t>().SetValue(0, GetSubBlockNum() + 10 * get_subblockdim() + 100 * GetBlockIdx() + 1000 * get_block_idx()), DataCopyPad(GY<int64_t>()[1], U<int64_t>(), DataCopyExtParams{1, 8, 0, 0, 0});",
        np.int64([11, 122]),
    ),
    "a flag passes the wait on": (SHARED(32, 1) + TO_BOTH("PIPE_FIX"), WAIT("PIPE_V") + "Sync<HardEvent::V_MTE3>();" + OUT, C),
    "Fixpipe to the second UB": (
        "Product(32, 32, 32); auto p = Wide(32, 32, 32, F322F16); p.subBlockId = true; Fixpipe(U(), C<float>(), p);"
        " CrossCoreSetFlag<4, PIPE_FIX>(19);",
        SECOND_OUT(1024),
        C.astype(f16),
    ),
    "Matmul to the second UB": (
        "MatmulImpl<Of<half>, Of<half>, Of<half, CubeFormat::ND, P::VECIN>> mm; mm.SetSubBlockIdx(1);"
        " Start(mm, Tiling(32, 32, 32)); mm.IterateAll(U()); CrossCoreSetFlag<4, PIPE_FIX>(19);",
        SECOND_OUT(1024),
        C.astype(f16),
    ),
    "small groups, from L1 to UB": (
        "DataCopy<half, true>(X(), GA(), Nd2NzParams(1, 7, 3, 0, 32, 0, 0, 0)); All();"
        " DataCopyL1ToUB<half, 1>(U(), X(), 32); CrossCoreSetFlag<4, PIPE_MTE1>(19);",
        SECOND_OUT(32),
        np.pad(A[:7, :3], ((0, 1), (0, 1))),
    ),
    "from UB to L1": (MULTIPLY, TO_L1("Stage(U(), GA(), 32, 32); DataCopy(X(), U(), 1024);"), C),
    "from UB to L1 as NZ": (MULTIPLY, TO_L1("DataCopy(U(), GA(), 1024); All(); DataCopy(X(), U(), Nd2NzParams(1, 32, 32, 0, 32, 32, 1, 0));"), C),
}  # fmt: skip

FAULTS = {
    "another pipe waits": (SHARED(32, 1) + TO_BOTH("PIPE_FIX"), WAIT("PIPE_V") + OUT, {"missing-sync"}),
    "the second vector core gets no flag": (SHARED(32, 1) + "CrossCoreSetFlag<4, PIPE_FIX>(3);", WAIT("PIPE_MTE3") + OUT, {"deadlock"}),
    "mode 4 has flags of its own": (SHARED(32, 1) + "CrossCoreSetFlag<2, PIPE_FIX>(3);", WAIT("PIPE_MTE3") + OUT, {"deadlock"}),
    "a barrier between cores orders the pipe that joins it": ("", AROUND_BARRIER("PIPE_V"), set()),
    "and no other": ("", AROUND_BARRIER("PIPE_MTE3"), {"missing-sync"}),
    "nobody waits": (SHARED(32, 1), OUT, {"core-race"}),
    "one UB is left out": (SHARED(32, 0) + TO_BOTH("PIPE_FIX"), WAIT("PIPE_MTE3") + OUT, {"stale-read"}),
    "an odd number of rows is shared": (SHARED(32, 1).replace("Wide(32", "Wide(31"), "", {"invalid-argument"}),
}  # fmt: skip


def mixed(cube, vector):
    return f"if ASCEND_IS_AIC {{ {cube} }} else {{ {vector} }}"


@pytest.fixture(scope="module")
def bench(cube_bench):
    return cube_bench(
        {name: mixed(*row[:2]) for name, row in (RESULTS | FAULTS).items()}, "both", soc="ascend950", traced=True
    )


@pytest.mark.compares
@pytest.mark.parametrize("name", RESULTS)
def test_data_passes_between_the_cores(bench, name):
    expected = RESULTS[name][2]
    ran = bench.run(name, A, B, output_bytes=expected.nbytes)
    assert ran.findings == ()
    np.testing.assert_array_equal(ran.y.view(expected.dtype), expected.ravel())


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_between_the_cores_is_found(bench, name):
    assert bench.run(name, A, B, output_bytes=C.nbytes).kinds == FAULTS[name][2]


@pytest.mark.parametrize(("soc", "kinds"), [("ascend910b", set()), ("ascend950", {"missing-sync"})])
def test_only_a_soc_that_splits_mixed_kernels_holds_up_one_pipe_alone(cube_bench, soc, kinds):
    cube = "Product(16, 16, 16); Out(16, 16); CrossCoreSetFlag<2, PIPE_FIX>(0);"
    vector = "CrossCoreWaitFlag<2, PIPE_V>(0); DataCopy(U<float>(), GY<float>(), 256);"
    assert cube_bench({"wait": mixed(cube, vector)}, "both", soc=soc).run("wait", output_bytes=1024).kinds == kinds
