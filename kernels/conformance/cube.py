"""The cube instructions and the high-level Matmul. The data are small integers, so sums are exact.

A row is the code, the two inputs, and what numpy gives.
"""

import numpy as np
from ml_dtypes import bfloat16, float8_e4m3fn, float8_e5m2
from numpy.lib.stride_tricks import sliding_window_view

f16, f32, i8, i32 = np.float16, np.float32, np.int8, np.int32
RANDOM = np.random.default_rng(0)
A, B, BIAS = (RANDOM.integers(-7, 8, shape) for shape in ((30, 70), (40, 70), 48))
C = A @ B.T
S, T = RANDOM.integers(-7, 8, (2, 64, 64))
SCALES = RANDOM.integers(1, 9, 40).astype(f32) / 64
SIGNED, HALF_SCALE = 1 << 46, 0x3F000000
IMAGE, FILTERS = RANDOM.integers(-3, 4, (2, 5, 6, 16)), RANDOM.integers(-3, 4, (16, 2 * 9 * 16))


def nz(matrix, group, rows=None):
    padded = np.pad(matrix, ((0, (rows or len(matrix)) - len(matrix)), (0, -matrix.shape[1] % group)))
    return padded.reshape(len(padded), -1, group).swapaxes(0, 1)


def nibbles(matrix):
    return (matrix[:, ::2] & 15 | (matrix[:, 1::2] & 15) << 4).astype(np.uint8)


def then(*arrays):
    """The arrays, 16 KiB apart."""
    return np.frombuffer(b"".join(array.tobytes().ljust(1 << 14, b"\0") for array in arrays), np.uint8)


def patches(image=IMAGE):
    padded = np.pad(image, ((0, 0), (1, 1), (1, 0), (0, 0)), constant_values=2)
    return sliding_window_view(padded, (3, 3), (1, 2))[:, :, ::2].transpose(1, 2, 0, 4, 5, 3).reshape(15, -1)


def tiles(order):
    corners = [(row, column) for column in (0, 32) for row in (0, 16)]
    return np.concatenate(
        [C[i : i + 16, j : j + 32].ravel() for i, j in (sorted(corners) if order else corners)]
    ).astype(f32)


def computed(expressions):
    """A row that stores each expression, which has this value. A variable makes the kernel work it out as it runs."""
    stores = (
        f"{{ int32_t value = {code}; GY<int32_t>().SetValue({i}, value); }}" for i, code in enumerate(expressions)
    )
    return " ".join(stores), (), (), i32(list(expressions.values()))


a, b, c = A.astype(f16), B.astype(f16), C.astype(f32)
FACTORS = then(B.astype(i8), SCALES.view(np.uint32).astype(np.uint64))
STAGE_FACTORS = "Product<int8_t, int32_t>(30, 40, 70); DataCopy(X<uint64_t>(), GB<uint64_t>()[2048], 48); All();"
BIASED = (
    "LoadA(30, 70); LoadB(40, 70); All(); DataCopy(X<{0}>(), GB<{0}>()[16384 / sizeof({0})], 64); All();"
    " DataCopy(Table<float>(), X<{0}>(), DataCopyParams(1, sizeof({0}) * (__NPU_ARCH__ == 2201 ? 1 : 2), 0, 0));"
    " All(); Mmad(C<float>(), A(), B(), Table<float>(), Sides(30, 40, 70, 0, false)); All(); Out(30, 40);"
)
IMPL = "MatmulImpl<Of<half>, Of<half>, Of<float>> mm;"
TILES = "Start(mm, Tiling(30, 40, 70, {})); const int sizes[] = {{{}}}; for (int i = 0, at = 0; mm.Iterate(); at += sizes[i++]) mm.GetTensorC(GY<float>()[at], 0, true);"
SHAPED = "GetMMConfig<MatmulConfigMode::CONFIG_NORM>(MatmulShapeParams{20, 40, 50, 16, 32, 16})"
CONFIGURED = (
    "static constexpr auto config = {}; MatmulImpl<Of<half>, Of<half>, Of<float>, Of<float>, config> mm; Start(mm, {});"
)

# The code, its two inputs, and the output.
ON_CUBE = {
    "half": ("Product(30, 40, 70); Out(30, 40);", a, b, c),
    "bfloat16": ("Product<bfloat16_t>(30, 40, 70); Out(30, 40);", A.astype(bfloat16), B.astype(bfloat16), c),
    "float": ("Product<float>(30, 40, 70); Out(30, 40);", A.astype(f32), B.astype(f32), c),
    "int8": ("Product<int8_t, int32_t>(30, 40, 70); Fixpipe(GY<int32_t>(), C<int32_t>(), Rows(30, 40));", A.astype(i8), B.astype(i8), C.astype(i32)),
    "m of 1 reads a plain vector": (
        "LoadB(40, 70); DataCopy(X(), GA(), 256); All();"
        " LoadData(A(), X(), LoadData2DParams(0, 1, 1, 0, 0, false, 0)); Multiply(Sides(1, 40, 70)); Out(1, 40);",
        a,
        b,
        c[0],
    ),
    "accumulation": ("Product(30, 40, 70); Multiply(Sides(30, 40, 70, 0, false)); Out(30, 40);", a, b, 2 * c),
    "a tensor with no address is the start of L0C": ("LoadA(30, 70); LoadB(40, 70); All(); Mmad(LocalTensor<float>(), A(), B(), Sides(30, 40, 70)); All(); Out(30, 40);", a, b, c),
    "bias": (BIASED.format("float"), a, then(b, BIAS.astype(f32)), c + BIAS[:40].astype(f32)),
    "bias in half": (BIASED.format("half"), a, then(b, BIAS.astype(f16)), c + BIAS[:40].astype(f32)),
    "the unit flag orders the Fixpipe": (
        "LoadA(30, 70); LoadB(40, 70); All(); Mmad(C<float>(), A(), B(), Sides(30, 40, 70, 3));"
        " Fixpipe(GY<float>(), C<float>(), Rows(30, 40, NoQuant, 0, false, 3));",
        a,
        b,
        c,
    ),
    "transposed fractals": (
        "LoadA(30, 70); Stage(W(), GB(), 70, 40);"
        " for (int i = 0; i < 5; ++i) LoadData(B()[i * 768], W(), LoadData2DParams(i, 3, 5, 0, 0, true, 0));"
        " Multiply(Sides(30, 40, 70)); Out(30, 40);",
        a,
        b.T,
        c,
    ),
    "Fixpipe to half with ReLU": ("Product(30, 40, 70); Fixpipe(GY(), C<float>(), Rows(30, 40, F322F16, 0, true));", a, b, np.maximum(c, 0).astype(f16)),
    "Fixpipe to bfloat16": ("Product(30, 40, 70); Fixpipe(GY<bfloat16_t>(), C<float>(), Rows(30, 40, F322BF16));", a, b, c.astype(bfloat16)),
    "Fixpipe to NZ": ("Product(30, 40, 70); Fixpipe<half, float, CFG_NZ>(GY(), C<float>(), FixpipeParamsV220(32, 30, 32, 30, false, F322F16));", a, b, nz(c[:, :32].astype(f16), 16)),
    "Fixpipe splits channels": (
        "Product(30, 40, 70); auto p = FixpipeParamsV220(40, 30, 32, 30, false); p.isChannelSplit = true;"
        " Fixpipe<float, float, CFG_NZ>(GY<float>(), C<float>(), p);",
        a,
        b,
        nz(c, 8),
    ),
    "Fixpipe of two matrices": ("Product(30, 40, 70); Fixpipe(GY<float>(), C<float>(), FixpipeParamsV220(16, 30, 32, 16, false, NoQuant, 0, 2, 2, 480, 0));", a, b, nz(c[:, :32], 16)),
    "Fixpipe to int8 with an offset": (
        "Product(30, 40, 70);"
        f" Fixpipe(GY<int8_t>(), C<float>(), Rows(30, 40, QF322B8_PRE, {HALF_SCALE | SIGNED | (-3 & 511) << 37}));",
        a,
        b,
        np.clip(np.rint(C / 2) - 3, -128, 127).astype(i8),
    ),
    "Fixpipe to uint8": (
        "Product<int8_t, int32_t>(30, 40, 70);"
        f" Fixpipe(GY<uint8_t>(), C<int32_t>(), Rows(30, 40, REQ8, {HALF_SCALE | 0x1FFF}));",
        A.astype(i8),
        B.astype(i8),
        np.clip(np.rint(C / 2), 0, 255).astype(np.uint8),
    ),
    "Fixpipe with a factor for each column": (STAGE_FACTORS + "Fixpipe(GY(), C<int32_t>(), X<uint64_t>(), Rows(30, 40, VDEQF16));", A.astype(i8), FACTORS, (C * SCALES).astype(f16)),
    "DataCopy from L0C": (
        STAGE_FACTORS + "LocalTensor<uint64_t> fb(P::C2PIPE2GM, 0, 48);"
        " DataCopy(fb, X<uint64_t>(), DataCopyParams(1, __NPU_ARCH__ == 2201 ? 3 : 6, 0, 0)); SetFixPipeConfig(fb);"
        " SetFixpipeNz2ndFlag(1, 0, 0);"
        " DataCopy(GY(), C<int32_t>(), DataCopyCO12DstParams(40, 30, 40, 32, VDEQF16, 0, false, true));",
        A.astype(i8),
        FACTORS,
        (C * SCALES).astype(f16),
    ),
    "DataCopy from L0C with one factor": (
        f"Product<int8_t, int32_t>(30, 40, 70); SetFixpipePreQuantFlag({HALF_SCALE}); SetFixpipeNz2ndFlag(1, 0, 0);"
        " DataCopy(GY(), C<int32_t>(), DataCopyCO12DstParams(40, 30, 40, 32, DEQF16, 0, false, true));",
        A.astype(i8),
        B.astype(i8),
        (C / 2).astype(f16),
    ),
    **{
        f"the order of fractals, by {call}": (f"SetSyncBaseAddr(0); {call}; Product(30, 40, 70); Out(30, 40);", a, b, c)
        for call in ("SetMMRowMajor()", "SetMMColumnMajor()", "SetMMLayoutTransform(true)")
    },
    "the older Fixpipe": ("Product(30, 40, 70); FixpipeParams<float> p(3, 60, 0, 40); p.nz2ndParams = {true, 1, 0, 0, 40}; Fixpipe(GY<float>(), C<float>(), p);", a, b, c),
    "an atomic Fixpipe": ("Product(30, 40, 70); Out(30, 40); SetAtomicAdd<float>(); Out(30, 40); SetAtomicNone();", a, b, 2 * c),
    "Matmul with tails": (IMPL + "Start(mm, Tiling(30, 40, 70)); mm.IterateAll(GY<float>());", a, b, c),
    "Matmul of the other transposes, with a bias": (
        IMPL + "Start(mm, Tiling(30, 40, 70), true, false); mm.SetBias(GB<float>()[4096]); mm.IterateAll(GY<float>());",
        a.T,
        then(b.T, BIAS.astype(f32)),
        c + BIAS[:40].astype(f32),
    ),
    "Matmul goes down first": (IMPL + TILES.format(0, "512, 448, 128, 112"), a, b, tiles(0)),
    "Matmul goes across first": (IMPL + TILES.format(1, "512, 128, 448, 112"), a, b, tiles(1)),
    "Matmul of a part of k, added atomically": (
        IMPL
        + "Start(mm, Tiling(30, 40, 70)); mm.SetTail(-1, -1, 32); mm.IterateAll(GY<float>()); mm.SetTensorA(GA()[32]);"
        " mm.SetTensorB(GB()[32], true); mm.SetTail(-1, -1, 38); mm.IterateAll(GY<float>(), 1);",
        a,
        b,
        c,
    ),
    "Matmul adds to its last tile": (IMPL + "Start(mm, Tiling(16, 32, 70)); mm.Iterate(); mm.SetTensorA(GA()); mm.Iterate(true); mm.GetTensorC(GY<float>());", a, b, 2 * c[:16, :32]),
    "Matmul from NZ and from L1": (
        "MatmulImpl<Of<half, CubeFormat::NZ>, Of<half, CubeFormat::NZ, P::TSCM>, Of<float>> mm;"
        " Stage(W(), GB(), 40, 70); Start(mm, Tiling(30, 40, 70)); mm.SetTensorB(W(), true);"
        " mm.IterateAll(GY<float>());",
        nz(a, 16, 32),
        b,
        c,
    ),
    "Matmul dequantises": (
        "MatmulImpl<Of<int8_t>, Of<int8_t>, Of<half>> mm; Start(mm, Tiling(30, 40, 70));"
        " mm.SetQuantVector(GB<uint64_t>()[2048]); mm.IterateAll(GY());",
        A.astype(i8),
        FACTORS,
        (C * SCALES).astype(f16),
    ),
    "Matmul scales by one factor": (
        "MatmulImpl<Of<int8_t>, Of<int8_t>, Of<half>> mm; Start(mm, Tiling(30, 40, 70));"
        f" mm.SetQuantScalar({HALF_SCALE}); mm.IterateAll(GY());",
        A.astype(i8),
        B.astype(i8),
        (C / 2).astype(f16),
    ),
    "Matmul of a corner": (
        IMPL + "Start(mm, Tiling(16, 16, 16)); mm.SetOrgShape(30, 40, 70, 70, 24); mm.SetSingleShape(20, 24, 50);"
        " mm.IterateAll(GY<float>());",
        a,
        b,
        (A[:20, :50] @ B[:24, :50].T).astype(f32),
    ),
    **{f"Matmul after {call}": (IMPL + f"Start(mm, Tiling(30, 40, 70)); mm.SetBias(GB<float>()); mm.{call}(); mm.IterateAll(GY<float>());", a, b, c) for call in ("DisableBias", "ClearBias")},
    "Matmul starts again after End": (IMPL + "Start(mm, Tiling(30, 40, 70)); mm.Iterate(); mm.End(); mm.IterateAll(GY<float>());", a, b, c),
    "Matmul in HF32": (
        "MatmulImpl<Of<float>, Of<float>, Of<float>> mm; Start(mm, Tiling(1, 2, 1)); mm.SetHF32(true, 0);"
        " mm.IterateAll(GY<float>()); mm.SetHF32(false);",
        f32([1 + 2**-15]),
        f32([3, 5]),
        f32([3, 5]),
    ),
    "Matmul with what only tunes it": (
        IMPL + "Start(mm, Tiling(30, 40, 70)); mm.SetLocalWorkspace(U<uint8_t>()); mm.SetNBatchOutNum(1);"
        " mm.SetUserDefInfo(7); mm.SetSelfDefineData(7); mm.IterateAll(GY<float>()[mm.GetSubBlockIdx()]);"
        " mm.WaitIterateAll(); mm.WaitIterateBatch();",
        a,
        b,
        c,
    ),
    **{
        f"Matmul by {config}": (
            CONFIGURED.format(config, "Tiling(30, 40, 70)") + "mm.IterateAll(GY<float>());",
            a,
            b,
            c,
        )
        for config in (
            "GetMDLConfig()",
            "GetSpecialMDLConfig()",
            "GetIBShareNormConfig()",
            "GetBasicConfig(16, 32, 32)",
        )
    },
    "Matmul takes its order from its configuration": (
        CONFIGURED.format(
            "GetNormalConfig(false, false, false, BatchMode::NONE, true, IterateOrder::ORDER_N)", "Tiling(30, 40, 70)"
        )
        + TILES.partition(";")[2].format("512, 128, 448, 112"),
        a,
        b,
        tiles(1),
    ),
    "Matmul with a constant tiling": (
        CONFIGURED.format(
            "GetMatmulApiTiling<Of<half>, Of<half>, Of<float>, Of<float>>(GetMMConfig<MatmulConfigMode::CONFIG_NORM>(MatmulShapeParams{20, 40, 50, 16, 16, 16}))",
            "Tiling(30, 40, 70)",
        )
        + "static_assert(ToMatmulConfig(config).basicN == 16); mm.IterateAll(GY<float>());",
        a,
        b,
        (A[:20, :50] @ B[:, :50].T).astype(f32),
    ),
    "the Matmul header's own functions": computed({
        "CeilDiv(7, 2)": 4, "CeilAlign(70000, 64)": 70016, "Align(7, 4)": 8, "AuxGetC0Size<half>()": 16,
        "PhyPosIsGM(P::GM)": 1, "PhyPosIsUB(P::VECIN)": 1, "PhyPosIsL1(P::TSCM)": 1, "PhyPosIsL0C(P::CO1)": 1,
        "PhyPosIsGM(P::A1)": 0, "PhyPosIsUB(P::GM)": 0, "PhyPosIsL1(P::A2)": 0, "PhyPosIsL0C(P::B2)": 0,
    }),
    "the fields of Matmul's configurations": computed({
        "GetNormalConfig().doNorm": 1, "GetNormalConfig().doMultiDataLoad": 0,
        "GetMDLConfig().doMultiDataLoad": 1, "GetMDLConfig().doNorm": 0,
        "GetSpecialMDLConfig().doSpecialMDL": 1, "GetIBShareNormConfig().doIBShareNorm": 1,
        "GetBasicConfig(16, 32, 48).doBasicBlock": 1, "GetBasicConfig(16, 32, 48).basicK": 48,
        f"{SHAPED}.singleCoreN": 40, f"ToMatmulConfig({SHAPED}).basicM": 16,
        f"GetMatmulApiTiling<Of<half>, Of<half>, Of<float>, Of<float>>({SHAPED}).baseN": 32,
    }),
    "Matmul of a batch": (
        "using N = MatmulType<P::GM, CubeFormat::ND, half, true, LayoutMode::NORMAL>; MatmulImpl<N, N, Of<float>> mm;"
        " Start(mm, Tiling(10, 40, 70)); mm.SetBatchNum(3, 1); mm.IterateBatch(GY<float>(), false, 0, false);",
        a,
        b,
        c,
    ),
}  # fmt: skip

ON_2201 = {
    "Nd2Nz pads the columns with zeros": ("Stage(X(), GA(), 16, 70); DataCopy(GY(), X(), 16 * 80);", a, (), nz(a[:16], 16)),
    "Nd2Nz of two matrices with strides": ("DataCopy(X(), GA(), Nd2NzParams(2, 4, 32, 700, 70, 8, 2, 16)); All(); DataCopy(GY(), X(), 256);", a, (), nz(a[[0, 10, 1, 11, 2, 12, 3, 13], :32], 16)),
    "Fill of L1 leaves its gaps": (
        "DataCopy(X(), GA(), 64); All(); Fill(X(), InitConstValueParams<half>(2, 1, 1, 9)); All();"
        " DataCopy(GY(), X(), 64);",
        a,
        (),
        np.where(np.arange(64) // 16 % 2, a[0, :64], f16(9)),
    ),
    "Fill of L0": ("InitConstValue(A(), {1, 1, 0, 2}); Fill(B(), {1, 1, 0, 3}); Multiply(Sides(16, 16, 16)); Out(16, 16);", (), (), np.full(256, 96, f32)),
    "LoadData backwards": ("LoadData(X(), GA(), LoadData2DParams(4, 3, 2, 0, 0, false, 1)); All(); DataCopy(GY(), X(), 768);", a, (), a.ravel()[:1280].reshape(5, 256)[::-2]),
    "int4": ("Product<int4b_t, int32_t>(30, 40, 70); Fixpipe(GY<int32_t>(), C<int32_t>(), Rows(30, 40));", nibbles(A), nibbles(B), C.astype(i32)),
    "transposed squares of int8": (
        "using T = int8_t; LoadA<T>(64, 64); Stage(W<T>(), GB<T>(), 64, 64);"
        " for (int i = 0; i < 2; ++i) LoadDataWithTranspose(B<T>()[i * 2048], W<T>(), LoadData2dTransposeParams(i, 2, 2, 1, 0));"
        " Multiply<T, int32_t>(Sides(64, 64, 64)); Fixpipe(GY<int32_t>(), C<int32_t>(), Rows(64, 64));",
        S.astype(i8),
        T.astype(i8),
        (S @ T).astype(i32),
    ),
    "transposed squares of float": (
        "using T = float; LoadA<T>(64, 16); Stage(W<T>(), GB<T>(), 16, 64);"
        " LoadDataWithTranspose(B<T>(), W<T>(), LoadData2dTransposeParams(0, 4, 1, 0, 3));"
        " Multiply<T>(Sides(64, 64, 16)); Out(64, 64);",
        S[:, :16].astype(f32),
        T[:16].astype(f32),
        (S[:, :16] @ T[:16]).astype(f32),
    ),
    "3D loads of half": (
        "Stage(X(), GA(), 30, 70); Stage(W(), GB(), 70, 40); LoadData(A(), X(), Plain<half>(30, 70, false));"
        " LoadData(B(), W(), Plain<half>(70, 40, false)); Multiply(Sides(30, 40, 70)); Out(30, 40);",
        a,
        b.T,
        c,
    ),
    "3D loads of transposed float": (
        "using T = float; Stage(X<T>(), GA<T>(), 70, 30); Stage(W<T>(), GB<T>(), 70, 40);"
        " LoadData(A<T>(), X<T>(), Plain<T>(70, 30, true)); LoadData(B<T>(), W<T>(), Plain<T>(70, 40, false));"
        " auto p = Sides(30, 40, 70); p.kDirectionAlign = true; Multiply<T>(p); Out(30, 40);",
        A.T.astype(f32),
        B.T.astype(f32),
        c,
    ),
    "a 3D load by the registers": (
        "LoadB(16, 288); DataCopy(X(), GA(), 960); All(); const uint8_t pad[] = {1, 0, 1, 1};"
        " SetFmatrix(5, 6, pad, FmatrixMode::FMATRIX_RIGHT); SetLoadDataPaddingValue(half(2)); SetLoadDataBoundary(0);"
        " LoadData(A(), X(), LoadData3DParamsV2Pro(32, false, false, false, false, true, 15 << 16 | 288, 0x010103030102));"
        " Multiply(Sides(15, 16, 288)); Out(15, 16);",
        IMAGE.astype(f16),
        FILTERS.astype(f16),
        (patches() @ FILTERS.T).astype(f32),
    ),
    "a 3D load of a padded image": (
        "LoadB(16, 288); DataCopy(X(), GA(), 960); All(); const uint8_t pad[] = {1, 0, 1, 1};"
        " LoadData(A(), X(), LoadData3DParamsV2<half>(pad, 5, 6, 32, 288, 15, 0, 0, 2, 1, 3, 3, 1, 1, false, false, 2));"
        " Multiply(Sides(15, 16, 288)); Out(15, 16);",
        IMAGE.astype(f16),
        FILTERS.astype(f16),
        (patches() @ FILTERS.T).astype(f32),
    ),
}  # fmt: skip

# The fields of the packed parameters, each with its value for the padded image.
RECTANGLE = {"MStartPosition": 0, "KStartPosition": 0, "MStep": 1, "KStep": 18, "SrcStride": 1, "DstStride": 1, "IfTranspose": 0}  # fmt: skip
WINDOW = {"KExtension": 288, "MExtension": 15, "KStartPt": 0, "MStartPt": 0, "StrideW": 2, "StrideH": 1, "FilterW": 3, "FilterH": 3, "DilationFilterW": 1, "DilationFilterH": 1, "FilterSizeW": 0, "FilterSizeH": 0, "Transpose": 0, "FmatrixCtrl": 0, "ChannelSize": 32}  # fmt: skip


def by_fields(kind, name, fields):
    """Sets the fields of one object, from all ones, and copies them to another through its getters."""
    ones = "".join(f"given.SetConfig{i}(~{name}.GetConfig{i}());" for i in (0, 1))
    sets = "".join(f"given.Set{field}({value});" for field, value in fields.items())
    copies = "".join(f"{name}.Set{field}(given.Get{field}());" for field in fields)
    return f"{kind} {name}; {{ {kind} given; {ones} {sets} {copies} }}"


STRIDE = "SetLoadDataRepeatWithStride({{0, 1, 0, {}}});".format
TRANSPOSED = (
    "using T = {0}; Stage(X<T>(), GA<T>(), 64, 32); Stage(W<T>(), GB<T>(), 64, 64);"
    " LoadData(A<T>(), X<T>(), Fractals(4, sizeof(T), 2)); LoadData(B<T>(), W<T>(), Fractals(4, 2 * sizeof(T), 4));"
    " Multiply<T, {1}>(Sides(32, 64, 64)); Fixpipe(GY<{1}>(), C<{1}>(), Wide(32, 64, 64));"
).format
IMAGE_MAP = (
    "const uint8_t pad[] = {1, 0, 1, 1}; Load3DSetFMatrixCal(5, 6, pad); Load3DSetPaddingCal(half(2));" + STRIDE(1)
)
e4, e5 = float8_e4m3fn, float8_e5m2
ON_3510 = {
    **{
        f"{name}, both transposed": (
            TRANSPOSED(name, sums),
            S[:, :32].astype(dtype),
            T.astype(dtype),
            (S[:, :32].T @ T).astype(i32 if dtype is i8 else f32),
        )
        for name, sums, dtype in (("half", "float", f16), ("float", "float", f32), ("int8_t", "int32_t", i8))
    },
    "a rectangle of fractals": (
        "Stage(X(), GA(), 64, 64); LoadB(64, 32); LoadData(A(), X(), LoadData2DParamsV2(1, 2, 3, 2, 4, 3, false, 0));"
        " Multiply(Sides(48, 64, 32)); Out(48, 64);",
        S.astype(f16),
        T[:, :32].astype(f16),
        (S[16:, 32:] @ T[:, :32].T).astype(f32),
    ),
    "fractals from global memory": ("LoadB(40, 70); LoadData(X(), GA(), Fractals(2, 5)); All(); LoadData(A(), X(), Fractals(2, 5)); Multiply(Sides(30, 40, 70)); Out(30, 40);", nz(a, 16, 32), b, c),
    "Dn2Nz": ("LoadB(40, 70); DataCopy(X(), GA(), Dn2NzParams(1, 30, 70, 0, 30, 32, 1, 0)); All(); LoadData(A(), X(), Fractals(2, 5)); Multiply(Sides(30, 40, 70)); Out(30, 40);", a.T, b, c),
    "squares of fractals that lie apart": (
        "using T = int8_t; LoadA<T>(64, 32); DataCopy(W<T>(), GB<T>(), 2048); All();"
        " LoadDataWithTranspose(B<T>(), W<T>(), LoadData2dTransposeParamsV2(0, 2, 1, 1, 0, 1));"
        " Multiply<T, int32_t>(Sides(64, 64, 32)); Fixpipe(GY<int32_t>(), C<int32_t>(), Wide(64, 64, 64));",
        S[:, :32].astype(i8),
        T[:32].reshape(2, 16, 2, 32).swapaxes(1, 2).astype(i8),
        (S[:, :32] @ T[:32]).astype(i32),
    ),
    "3D loads to NZ": (
        "Stage(X(), GA(), 30, 70); Stage(W(), GB(), 70, 40);"
        f" {STRIDE(2)} LoadData(A(), X(), Plain<half>(30, 70, false));"
        f" {STRIDE(3)} LoadDataWithStride(B(), W(), Plain<half>(70, 40, false)); Multiply(Sides(30, 40, 70));"
        " Out(30, 40);",
        a,
        b.T,
        c,
    ),
    "packed parameters": (
        "Stage(W(), GB(), 16, 288); Load2DBitModeParam b(Fractals(1, 5)); b.SetKStep(18);"
        f" LoadData<P::B2, P::B1>(B(), W(), b); DataCopy(X(), GA(), 960); All(); {IMAGE_MAP} Load3DBitModeParam a;"
        " a.SetConfig0(15 << 16 | 288);"
        " a.SetConfig1(2 | 1 << 6 | 3 << 12 | 3 << 20 | 1 << 28 | 1ul << 36 | 32ul << 48);"
        " LoadData<P::A2, P::A1>(A(), X(), a); Multiply(Sides(15, 16, 288)); Out(15, 16);",
        IMAGE.astype(f16),
        FILTERS.astype(f16),
        (patches() @ FILTERS.T).astype(f32),
    ),
    "packed parameters, field by field": (
        "Stage(W(), GB(), 16, 288);"
        f" {by_fields('Load2DBitModeParam', 'b', RECTANGLE)} LoadData<P::B2, P::B1>(B(), W(), b);"
        " DataCopy(X(), GA(), 960); All();"
        f" {IMAGE_MAP} {by_fields('Load3DBitModeParam', 'a', WINDOW)} LoadData<P::A2, P::A1>(A(), X(), a);"
        " Multiply(Sides(15, 16, 288)); Out(15, 16);",
        IMAGE.astype(f16),
        FILTERS.astype(f16),
        (patches() @ FILTERS.T).astype(f32),
    ),
    "four channels to a pixel": (
        "LoadB(16, 48); DataCopy(X(), GA(), 128); All();"
        f" {IMAGE_MAP} LoadData(A(), X(), LoadData3DParamsV2<half>(pad, 5, 6, 4, 48, 15, 0, 0, 2, 1, 3, 3, 1, 1, false, false, 2));"
        " Multiply(Sides(15, 16, 48)); Out(15, 16);",
        IMAGE[:1, ..., :4].astype(f16),
        FILTERS[:, :48].astype(f16),
        (patches(IMAGE[:1, ..., :4]) @ FILTERS[:, :36].T).astype(f32),
    ),
    **{
        f"windows repeat {name}": (
            f"Stage(X(), GA(), 64, 64); LoadB(64, {k}); auto p = Plain<half>(64, 64, false); p.{extent} = 16;"
            f" SetLoadDataRepeat({{2, 2, {mode}, {m // 16}}}); LoadData(A(), X(), p); Multiply(Sides({m}, 64, {k}));"
            f" Out({m}, 64);",
            S.astype(f16),
            T[:, :k].astype(f16),
            (S.take([*range(16), *range(32, 48)], mode) @ T[:, :k].T).astype(f32),
        )
        for mode, (name, extent, m, k) in enumerate((("down", "mExtension", 32, 64), ("across", "kExtension", 64, 32)))
    },
    "a layout gives an index": (
        "auto nested = MakeLayout(MakeShape(MakeShape(2, 4), MakeShape(3, 5)), MakeStride(MakeStride(3, 6), MakeStride(Std::Int<1>(), 24)));"
        " GY<int32_t>().SetValue(0, nested(MakeCoord(11, 12)));"
        " GY<int32_t>().SetValue(1, Crd2Idx(MakeCoord(1, 2, 3), MakeShape(3, 4, 5), MakeStride(20, 5, 1)));"
        " GY<int32_t>().SetValue(2, Crd2Idx(MakeCoord(1, 2), nested.layout().GetShape(), nested.GetStride()));",
        (),
        (),
        i32([1 * 3 + 5 * 6 + 4 * 24, np.ravel_multi_index((1, 2, 3), (3, 4, 5)), 3 + 2]),
    ),
    "two kinds of fp8": (
        "LoadA<fp8_e4m3fn_t>(30, 70); LoadB<fp8_e5m2_t>(40, 70); All();"
        " Mmad(C<float>(), A<fp8_e4m3fn_t>(), B<fp8_e5m2_t>(), Sides(30, 40, 70)); All(); Out(30, 40);",
        A.astype(e4),
        B.astype(e5),
        c,
    ),
    "m of 1 as a matrix": ("LoadA(1, 70); LoadB(40, 70); auto p = Sides(1, 40, 70); p.disableGemv = true; Multiply(p); Out(1, 40);", a, b, c[0]),
    "bias in bfloat16": (BIASED.format("bfloat16_t"), a, then(b, BIAS.astype(bfloat16)), c + BIAS[:40].astype(f32)),
    "Fixpipe counts NZ in elements": ("Product(30, 40, 70); Fixpipe<half, float, CFG_NZ>(GY(), C<float>(), Wide<CO2Layout::NZ>(30, 32, 480, F322F16));", a, b, nz(c[:, :32].astype(f16), 16)),
    "Fixpipe by columns, of every other row": (
        "Product(30, 40, 70); auto p = Wide<CO2Layout::COLUMN_MAJOR>(15, 40, 15); p.srcStride = 32;"
        " p.params = {1, 0, 0, 2}; Fixpipe<float, float, CFG_COLUMN_MAJOR>(GY<float>(), C<float>(), p);",
        a,
        b,
        c[::2].T,
    ),
    "Fixpipe counts matrices in rows": ("Product(30, 40, 70); auto p = Wide(30, 16, 16); p.params = {2, 32, 480}; Fixpipe(GY<float>(), C<float>(), p);", a, b, nz(c[:, :32], 16)),
    **{
        f"Fixpipe scales to {name}": (
            f"Product(30, 40, 70); Fixpipe(GY<{name}>(), C<float>(), Wide(30, 40, 40, {mode}, 0x3E000000));",
            a,
            b,
            (c / 8).astype(dtype),
        )
        for name, mode, dtype in (
            ("float", "QF322F32_PRE", f32),
            ("half", "QF322F16_PRE", f16),
            ("bfloat16_t", "QF322BF16_PRE", bfloat16),
            ("fp8_e4m3fn_t", "QF322FP8_PRE", e4),
        )
    },
    "Fixpipe from int32 to bfloat16": (
        STAGE_FACTORS + "Fixpipe(GY<bfloat16_t>(), C<int32_t>(), X<uint64_t>(), Wide(30, 40, 40, VQS322BF16_PRE));",
        A.astype(i8),
        FACTORS,
        (C * SCALES).astype(bfloat16),
    ),
    "Fixpipe to L1": (
        "Product(30, 40, 70);"
        " Fixpipe<half, float, CFG_NZ>(X(), C<float>(), Wide<CO2Layout::NZ>(30, 32, 512, F322F16)); All();"
        " LoadData(A(), X(), Fractals(2, 2)); Multiply(Sides(30, 40, 32)); Out(30, 40);",
        a,
        b,
        (C[:, :32] @ B[:, :32].T).astype(f32),
    ),
    "Matmul of fp8": ("MatmulImpl<Of<fp8_e5m2_t>, Of<fp8_e4m3fn_t>, Of<float>> mm; Start(mm, Tiling(30, 40, 70)); mm.IterateAll(GY<float>());", A.astype(e5), B.astype(e4), c),
}  # fmt: skip

ON_ARCH = {"2201": ON_CUBE | ON_2201, "3510": ON_CUBE | ON_3510}
