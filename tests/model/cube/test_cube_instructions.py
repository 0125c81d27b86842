"""Each cube instruction, and the high-level Matmul, against numpy. The data are small integers, so sums are exact."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ci_runner.domain.errors import NotModelled
from ci_runner.domain.socs import HF32_MANTISSA_BITS
from ci_runner.kernels.conformance.cube import (
    IMPL,
    ON_2201,
    ON_3510,
    ON_ARCH,
    S,
    a,
    b,
    c,
    f16,
    f32,
)
from ci_runner.precision.hf32 import to_hf32
from tests.model.cube.typed_rows import rows_on

# What the other npuArch alone has.
UNSUPPORTED = {
    "2201": [
        ON_3510[name][0] for name in ("a rectangle of fractals", "Dn2Nz", "two kinds of fp8", "Fixpipe scales to half")
    ]
    + ["CrossCoreSetFlag<4, PIPE_FIX>(0);", "Fixpipe(U<float>(), C<float>(), Rows(16, 16));"],
    "3510": [ON_2201[name][0] for name in ("Fill of L0", "int4", "LoadData backwards")] + ["LoadData(A(), GA(), LoadData2DParams(0, 1, 1, 0, 0, false, 0));"],
}  # fmt: skip
SOCS = {"2201": "ascend910b", "3510": "ascend950"}
RESULTS = {arch: rows | rows_on(arch) for arch, rows in ON_ARCH.items()}

CLIENT = "if (GetBlockIdx() != 1) return; Matmul<Of<half>, Of<half>, Of<float, CubeFormat::ND, P::VECIN>> mm;"
ON_VECTOR = {
    "a served Matmul has two vector cores": ("if (GetBlockIdx() == 1) GY<int64_t>().SetValue(0, GetTaskRation());", (), (), np.int64([2])),
    "a served Matmul into UB": (CLIENT + "Start(mm, Tiling(30, 40, 70)); mm.IterateAll(U<float>()); DataCopy(GY<float>(), U<float>(), 1200);", a, b, c),
    "a served Matmul that does not wait": (CLIENT + "Start(mm, Tiling(30, 40, 70)); mm.Iterate<false>(); for (int i = 0; i < 4; ++i) mm.GetTensorC<false>(GY<float>());", a, b, c),
    "a served Matmul hands out its workspace": (
        CLIENT + "Start(mm, Tiling(16, 32, 70)); mm.SetWorkspace(GY<float>()); mm.Iterate<false>();"
        " DataCopy(U<float>(), mm.GetTensorC<false>()[32], 32); All(); DataCopy(GY<float>(), U<float>(), 32);",
        a,
        b,
        c[[1, *range(1, 16)], :32],
    ),
    "through NZ in UB and back": ("if (GetBlockIdx()) return; Stage(U(), GA(), 64, 64); DataCopy(GY(), U(), Nz2NdParamsFull(1, 64, 64, 1, 64, 64, 1));", S.astype(f16), (), S.astype(f16)),
}  # fmt: skip

# The kinds of finding, with `?` for a warning.
FAULTS = {
    "Mmad takes no int16": ("Mmad(C<int32_t>(), A<int16_t>(), B<int16_t>(), Sides(16, 16, 16));", {"unsupported"}),
    "L0A is aligned to a fractal": ("LoadData(A()[16], X(), LoadData2DParams(0, 1, 1, 0, 0, false, 0));", {"misaligned"}),
    "the operands are swapped": ("Mmad(C<float>(), B(), A(), Sides(16, 16, 16));", {"invalid-argument"}),
    "a cast needs its quantPre": ("Product(16, 16, 16); Fixpipe(GY(), C<float>(), Rows(16, 16));", {"invalid-argument"}),
    "the unit flag is never raised": ("Product(16, 16, 16); Fixpipe(GY<float>(), C<float>(), Rows(16, 16, NoQuant, 0, false, 3));", {"deadlock"}),
    "a product overruns L0C": ("LoadA(272, 16); LoadB(256, 16); Multiply(Sides(272, 256, 16)); Out(16, 16);", {"out-of-bounds"}),
    "a base block overruns L0C": (IMPL + "auto tiling = Tiling(16, 16, 16); tiling.baseM = tiling.baseN = 272; Start(mm, tiling); mm.Iterate();", {"buffer-capacity"}),
    "small accumulations need a barrier": ("Product(16, 16, 16); for (int i = 0; i < 2; ++i) Mmad(C<float>(), A(), B(), Sides(16, 16, 16, 0, false)); All(); Out(16, 16);", {"missing-sync?"}),
    "large accumulations need none": ("Product(64, 48, 16); for (int i = 0; i < 2; ++i) Mmad(C<float>(), A(), B(), Sides(64, 48, 16, 0, false)); All(); Out(16, 16);", set()),
    "a stale row is stored": ("LoadA(15, 16); LoadB(16, 16); Multiply(Sides(16, 16, 16)); Out(16, 16);", {"stale-read"}),
    "a stale row is left in L0C": ("LoadA(8, 16); LoadB(32, 16); Multiply(Sides(16, 32, 16)); Out(8, 32);", set()),
    "zeros do not cancel stale depth": (
        "Stage(W(), GB(), 15, 16); LoadData(B(), W(), LoadData2DParams(0, 1, 1, 0, 0, true, 0)); LoadA(16, 15);"
        " Multiply(Sides(16, 16, 16)); Out(16, 16);",
        {"stale-read"},
    ),
    "stale depth beyond k is ignored": ("Stage(W(), GB(), 15, 16); LoadData(B(), W(), LoadData2DParams(0, 1, 1, 0, 0, true, 0)); LoadA(16, 15); Multiply(Sides(16, 16, 15)); Out(16, 16);", set()),
    "an order through a third pipe": (
        "LoadA(16, 16); LoadB(16, 16); Sync<HardEvent::MTE1_FIX>(); Sync<HardEvent::FIX_M>();"
        " Mmad(C<float>(), A(), B(), Sides(16, 16, 16)); Sync<HardEvent::M_FIX>(); Out(16, 16);",
        set(),
    ),
    "Matmul reads what the Fixpipe may still write": (IMPL + "Start(mm, Tiling(16, 16, 16)); mm.IterateAll(GY<float>()); mm.SetTensorA(GY()); mm.Iterate();", {"missing-sync"}),
    "Matmul transposes what its type does not allow": (
        "MatmulImpl<Of<half>, MatmulType<P::GM, CubeFormat::ND, half>, Of<float>> mm; Start(mm, Tiling(16, 16, 16));"
        " mm.Iterate();",
        {"invalid-argument"},
    ),
    "the unit flag is cleared too early": (
        "LoadA(16, 16); LoadB(16, 16); Multiply(Sides(16, 16, 16, 3)); SetFixPipeConfig(C<uint64_t>(), true);"
        " Fixpipe(GY<float>(), C<float>(), Rows(16, 16, NoQuant, 0, false, 3));",
        {"deadlock"},
    ),
    "TPipe sets three flags": ("for (int id = 0; id < 3; ++id) WaitFlag<HardEvent::M_MTE1>(id), SetFlag<HardEvent::M_MTE1>(id); Product(16, 16, 16); Out(16, 16);", set()),
    "a queue without buffers has no events to free": ("TQue<P::A1, 1> queue; queue.FreeAllEvent(); Product(16, 16, 16); Out(16, 16);", set()),
    "a buffer at a given address bounds its copy": (
        "TQue<P::A1, 1> queue; pipe.InitBuffer(queue, Std::make_tuple(4096u, 64u));"
        " DataCopy(queue.AllocTensor<half>(), GA(), 48); Product(16, 16, 16); Out(16, 16);",
        {"out-of-bounds"},
    ),
    "TPipe sets no fourth": ("WaitFlag<HardEvent::M_MTE1>(3);", {"deadlock"}),
    "HF32 does not touch half": ("SetHF32Mode(true); Product(16, 16, 16); Out(16, 16); SetHF32Mode(false);", set()),
}  # fmt: skip

# By a piece of the reason.
SKIPS = {
    "MX scales": IMPL + "mm.SetTensorScaleA(GA());",
    "with MX scales": IMPL + "mm.SetTensorScaleB(GB());",
    "SetLoadDataBoundary": "SetLoadDataBoundary(512);",
    "ZZ": "MatmulImpl<Of<half, CubeFormat::ZZ>, Of<half>, Of<float>> mm; mm.Iterate();",
    "MatmulPolicy": "MatmulImpl<Of<half>, Of<half>, Of<float>, Of<float>, CFG_NORM, MatmulCallBackFunc<>, Impl::Detail::MatmulWithScalePolicy> mm; mm.Iterate();",
}

# A column times 1, and 1 times a row.
ROUNDING = "SetHF32Mode(HF32Mode::ENABLE); SetHF32TransMode(HF32TransMode::{}); Product<float>({}, 1); Out({}); SetHF32Mode(HF32Mode::DISABLE);"
ROUNDINGS = {
    (ties, side): ROUNDING.format(mode, shape, shape)
    for ties, mode in (("even", "NEAREST_EVEN"), ("zero", "NEAREST_ZERO"))
    for side, shape in (("left", "256, 1"), ("right", "1, 256"))
}


@pytest.fixture(scope="module")
def benches(cube_bench):
    @cache
    def build(arch, cores):
        rows = ON_VECTOR if cores == "served" else RESULTS[arch] | FAULTS
        snippets = {name: row[0] for name, row in rows.items()}
        if cores == "cube":
            snippets |= {str(key): code for key, code in ROUNDINGS.items()} | {code: code for code in UNSUPPORTED[arch]}
            snippets |= SKIPS
        return cube_bench(snippets, cores, soc=SOCS[arch], traced=True)

    return build


@pytest.fixture(scope="module", params=SOCS)
def arch(request):
    return request.param


@pytest.fixture(scope="module")
def on_cube(benches, arch):
    return benches(arch, "cube")


@pytest.mark.compares
@pytest.mark.parametrize(("on", "name"), [(arch, name) for arch, rows in RESULTS.items() for name in rows | ON_VECTOR])
def test_it_computes_what_numpy_does(benches, on, name):
    _, first, second, expected = (RESULTS[on] | ON_VECTOR)[name]
    ran = benches(on, "served" if name in ON_VECTOR else "cube").run(name, first, second, output_bytes=expected.nbytes)
    assert ran.kinds == ({"hf32"} if "HF32" in name else set()), ran.findings
    np.testing.assert_array_equal(ran.y.view(expected.dtype), expected.ravel())


def test_what_only_the_other_architecture_has_is_unsupported(on_cube, arch):
    assert [code for code in UNSUPPORTED[arch] if on_cube.run(code).kinds != {"unsupported"}] == []


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_found_and_its_look_alike_is_not(on_cube, name):
    assert on_cube.run(name, a, b, output_bytes=1024).kinds == FAULTS[name][1]


@pytest.mark.parametrize("name", ["half", "Matmul with tails"])
def test_the_profile_counts_the_products_without_their_padding(on_cube, name):
    profile = on_cube.run(name, a, b, output_bytes=c.nbytes).profile
    assert (profile["cube_macs"], profile["hf32"]) == (30 * 40 * 70, False)


@pytest.mark.parametrize("reason", SKIPS)
def test_what_the_model_lacks_skips_the_case_that_reaches_it(on_cube, reason):
    with pytest.raises(NotModelled, match=reason):
        on_cube.run(reason)


@pytest.mark.parametrize("code", ["TensorTrait<half> trait;", "LocalTensor<TensorTrait<half>> x; x.GetValue(0);"])
def test_what_is_only_declared_skips_the_kernel_that_uses_it(cube_bench, code):
    with pytest.raises(NotModelled, match="tensors with a TensorTrait"):
        cube_bench({"trait": code}, soc="ascend950").run("trait")


def test_the_cube_cores_of_a_mixed_kernel_run_without_a_cube_instruction(new_bench):
    code = "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2); if ASCEND_IS_AIC GY<int64_t>().SetValue(8, 1);"
    assert "out-of-bounds" in new_bench({"stray": code}).run("stray", output_bytes=8).kinds


@pytest.mark.compares
@settings(max_examples=12, derandomize=True, database=None, deadline=None)
@given(seed=st.integers(0, 2**32 - 1))
@pytest.mark.parametrize(("ties", "side"), ROUNDINGS)
def test_the_model_rounds_to_hf32_bit_for_bit_as_to_hf32_does(on_cube, arch, ties, side, seed):
    random = np.random.default_rng(seed)
    # Subnormals, the largest floats, infinities and NaNs, each with mantissas at and around a tie.
    exponent = random.choice([0, 0, 1, 254, 255, *random.integers(1, 255, 5)], 256)
    bits = HF32_MANTISSA_BITS[arch]
    tie, all_kept = 1 << 22 - bits, (1 << bits) - 1
    kept = random.choice([0, all_kept, *random.integers(0, all_kept, 4)], 256)
    dropped = random.choice([0, tie - 1, tie, tie, tie + 1, random.integers(2 * tie)], 256)
    values = (random.integers(0, 2, 256) << 31 | exponent << 23 | kept * 2 * tie | dropped).astype(np.uint32).view(f32)

    operands = (values, f32([1])) if side == "left" else (f32([1]), values)
    ran = on_cube.run(str((ties, side)), *operands, output_bytes=values.nbytes)

    with np.errstate(invalid="ignore"):  # The sum starts at +0, and any arithmetic makes a NaN quiet.
        expected = to_hf32(values, bits, ties) + f32(0)
    assert ran.y.tobytes() == expected.tobytes()
    assert ran.profile["hf32"]
