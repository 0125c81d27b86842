"""The high-level functions that work on whole rows, against numpy, on each npuArch that has them."""

from functools import cache

import numpy as np
import pytest
from ml_dtypes import bfloat16

f16, f32, i8, i32, u8, u32 = np.float16, np.float32, np.int8, np.int32, np.uint8, np.uint32
RANDOM = np.random.default_rng(0)
SOCS = BOTH = ("ascend910b", "ascend950")
NAMES = {"int8_t": i8, "uint8_t": u8, "int16_t": np.int16, "uint16_t": np.uint16, "int32_t": i32, "uint32_t": u32}
NAMES |= {"int64_t": np.int64, "uint64_t": np.uint64, "half": f16, "bfloat16_t": bfloat16, "float": f32}

X = RANDOM.normal(3, 2, (4, 32)).astype(f32)
GAMMA, BETA = WEIGHTS = RANDOM.normal(size=(2, 32)).astype(f32)
SMALL = RANDOM.integers(-100, 100, (4, 32))
RTOL = {"half": 2e-3, "bfloat16_t": 8e-3, "float": 1e-5}
ROWS = {}


def row(name, code, a, b, *results, socs=BOTH, rtol=0):
    """The results lie 1 KiB apart in Y. Only the elements that are not masked are compared."""
    assert not any((soc, name) in ROWS for soc in socs)
    ROWS.update({(soc, name): (code, a, b, results, rtol) for soc in socs})


def numbers(dtype, count):
    """With repeats, and for integers from all over the range."""
    if np.issubdtype(dtype, np.integer):
        return RANDOM.choice(RANDOM.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, 40, dtype, True), count)
    return RANDOM.choice([0.0, -0.0, np.inf, -np.inf, *RANDOM.normal(size=40)], count).astype(dtype)


def order(values, descending):
    ranks = np.unique(values.astype(f32) if values.dtype == bfloat16 else values, return_inverse=True)[1]
    return np.argsort(-ranks if descending else ranks, kind="stable")


def padded(matrix, width):
    whole = np.ma.masked_all((len(matrix), width), matrix.dtype)
    whole[:, : matrix.shape[1]] = matrix
    return whole


def normalised(x, mean, variance):
    return (x - mean[:, None]) / np.sqrt(variance[:, None] + 0.5)


for index, (name, dtype) in enumerate(NAMES.items()):
    values, down = numbers(dtype, 100), bool(index % 2)
    row(f"Sort of {name}", f"static constexpr SortConfig c{{SortType::RADIX_SORT, {int(down)}}};" f" Sort<{name}, false, c>(Y<{name}>(), Y<uint32_t>()[256], A<{name}>(), T_<uint8_t>(), 100);", values, (), values[order(values, down)], order(values, down).astype(u32), socs=SOCS[1:])  # fmt: skip
    code = (
        "static constexpr TopKConfig c{TopKAlgo::RADIX_SELECT, TopKOrder::LARGEST};"
        f"TopK<{name}, false, false, false, TopKMode::TOPK_NORMAL, c>"
        f"(Y<{name}>(), Y<int32_t>()[256], A<{name}>(), B<int32_t>(), B<bool>(), 9, TopkTiling(), {{1, 96, 96}}, true);"
    )
    row(f"TopK of {name}", code, values, (), values[order(values[:96], True)[:9]], socs=SOCS[1:])
    matrix = values[:65].reshape(5, 13)
    for function, pattern, expected in (("Max", "AR", matrix.max(1)), ("Min", "RA", matrix.min(0))):
        row(f"Reduce{function} of {name}", "uint32_t s[] = {5, 13};" f" Reduce{function}<{name}, Pattern::Reduce::{pattern}>(Y<{name}>(), A<{name}>(), s, true);", matrix, (), expected, socs=SOCS[1:])  # fmt: skip
    if "int32" in name or "int64" in name:
        row(f"ReduceSum of {name} wraps", "uint32_t s[] = {5, 13};" f" ReduceSum<{name}, Pattern::Reduce::AR, true>(Y<{name}>(), A<{name}>(), T_<uint8_t>(), s, false);", matrix, (), matrix.sum(1, dtype=dtype), socs=SOCS[1:])  # fmt: skip


def rows_of_norms(cpp, dtype, socs):
    x, gamma, beta = (values.astype(dtype) for values in (X, GAMMA, BETA))
    weights, wide = np.stack([gamma, beta]), x.astype("f8")
    mean, variance = wide.mean(1).astype(f32), wide.var(1).astype(f32)
    affine = (normalised(wide, mean, variance) * gamma.astype(f32) + beta.astype(f32)).astype(dtype)
    rstd = 1 / np.sqrt(variance + 0.5)
    options = {"socs": socs, "rtol": RTOL[cpp]}
    start = f"auto y = Y<{cpp}>(), a = A<{cpp}>(), b = B<{cpp}>();"

    code = "LayerNorm(y, Y()[256], Y()[512], a, b, b[32], 0.5f, {4, 32, 32}, LayerNormSeparateTiling());"
    row(f"LayerNorm of {cpp}", start + code, x, weights, affine, mean, rstd, **options)

    code = "Normalize(y, Y()[256], B()[64], B()[72], a, b, b[32], 0.5f, {4, 32, 32});"
    given = np.concatenate([np.resize(weights.view(f32), 64), mean, mean, variance])
    row(f"Normalize of {cpp}", start + code, x, given, affine, rstd, **options)

    expected = normalised(wide, 0 * mean, (wide**2).mean(1)) * gamma.astype(f32)
    code = "RmsNorm(y, a, b, 0.5f, RmsNormTiling{2, 2, 32, 32});"
    row(f"RmsNorm of {cpp}", start + code, x, weights, expected.astype(dtype), **options)

    code = (
        "auto m = Y(), v = Y()[256]; Duplicate(m, 0.f, 32); Duplicate(v, 0.f, 32);"
        "for (int i = 0; i < 4; ++i) WelfordUpdate(m, v, m, v, a[32 * i], {1, 32, 32, 1.f / (i + 1)});"
    )
    row(f"WelfordUpdate of {cpp}", start + code, x, (), f32(wide.mean(0)), f32(4 * wide.var(0)), socs=socs, rtol=1e-4)

    code = f"DropOut<{cpp}, true, 0>(y, a, B<uint8_t>(), 0.5f, DropOutShapeInfo{{4, 32, 32}});"
    row(f"DropOut of {cpp}", start + code, x, u8(SMALL > 0), (wide * (SMALL > 0) * 2).astype(dtype), socs=socs)


def rows_of_softmax(cpp, dtype):
    """Each row's sum and maximum fill a block."""
    x, slope = X.astype(dtype), np.resize(WEIGHTS, X.shape).astype(dtype)
    wide = x.astype("f8")
    exp = np.exp(wide - wide.max(1, keepdims=True))
    shares = exp / exp.sum(1, keepdims=True)
    sums, maxima = (np.repeat(each, 32 // x.itemsize) for each in (exp.sum(1), wide.max(1)))
    start = f"auto y = Y<{cpp}>(), a = A<{cpp}>(), b = B<{cpp}>(); auto sum = y[{1024 // x.itemsize}], max = y[{2048 // x.itemsize}];"
    start += "const SoftMaxTiling tiling{}; const SoftMaxShapeInfo shape{4, 32, 4, 32};"
    gradient = (slope - (slope * wide).sum(1, keepdims=True)) * wide
    for name, arguments, b, results in [
        ("SoftMax", "y, sum, max, a, tiling", (), [shares, sums, maxima]),
        ("LogSoftMax", "y, sum, max, a, T_<uint8_t>(), {}", (), [np.log10(shares), sums, maxima]),
        ("SimpleSoftMax", "y, b, b[128 / sizeof(b(0))], a, tiling", np.r_[sums, maxima].astype(dtype), [shares]),
        ("SoftmaxFlashV2", "y, sum, max, a, b, sum, max, tiling", (), [exp, sums, maxima]),
        ("SoftmaxGrad", "y, b, a, tiling, false", slope, [gradient]),
    ]:
        expected = (result.astype(dtype) for result in results)
        row(f"{name} of {cpp}", f"{start} {name}({arguments}, shape);", x, b, *expected, rtol=RTOL[cpp])


for cpp in ("half", "float"):
    rows_of_norms(cpp, NAMES[cpp], BOTH)
    rows_of_softmax(cpp, NAMES[cpp])
rows_of_norms("bfloat16_t", bfloat16, SOCS[1:])
for cpp in ("half", "bfloat16_t"):
    code = f"auto src = A<int8_t>(); src.SetSize(128); using T = {cpp};"
    code += "AscendAntiQuant<int8_t, T, false>(Y<T>(), src, T(3), T(0.5), 4);"
    row(f"AscendAntiQuant to {cpp}", code, SMALL.astype(i8), (), ((SMALL + 3) / 2).astype(NAMES[cpp]))

# fmt: off
for function, reduce in (("Sum", np.sum), ("Mean", np.mean), ("Prod", np.prod)):
    for axis, pattern in enumerate(("RA", "AR")):
        row(f"Reduce{function} {pattern}", f"uint32_t s[] = {{4, 32}}; Reduce{function}<float, Pattern::Reduce::{pattern}>(Y(), A(), s, true);", X, (), reduce(X, axis), rtol=1e-5)
TRUTHS = (SMALL > 0).astype(u8)
row(
    "ReduceAny and ReduceAll",
    "uint32_t s[] = {4, 32}; using P = Pattern::Reduce::RA; using T = uint8_t;"
    " ReduceAny<T, P>(Y<T>(), A<T>(), s, true); ReduceAll<T, P>(Y<T>()[1024], A<T>(), s, true);",
    TRUTHS,
    (),
    TRUTHS.any(0).astype(u8),
    TRUTHS.all(0).astype(u8),
)

TIES, LABELS = numbers(f32, 64), numbers(np.int64, 64)
row("Sort of values alone", "Sort(Y(), A(), 64);", TIES, (), np.sort(TIES), socs=SOCS[1:])
row("Sort with given indices", "Sort(Y(), Y<int64_t>()[128], A(), B<int64_t>(), 64);", TIES, LABELS, np.sort(TIES), LABELS[order(TIES, False)], socs=SOCS[1:])
BEST = np.argsort(-X, kind="stable")[:, :5]
TOP = "TopK<{}>(Y<{}>(), Y<int32_t>()[256], A<{}>(), B<int32_t>(), B<bool>()[128], 5, TopkTiling(), {{4, 32, {}}}, {});".format
row("TopK pads its rows", TOP("float", *["float"] * 2, 32, "true"), X, (), padded(np.take_along_axis(X, BEST, 1), 8), padded(BEST.astype(i32), 8))
row(
    "TopK of small rows packs them",
    TOP("half, false, false, false, TopKMode::TOPK_NSMALL", *["half"] * 2, 32, "false"),
    SMALL.astype(f16),
    (),
    np.sort(SMALL)[:, :5].astype(f16),
    np.argsort(SMALL, kind="stable")[:, :5].astype(i32),
)
row(
    "TopK with indices and a finished row",
    TOP("float, true, true", *["float"] * 2, 32, "true"),
    X,
    i32([*range(100, 132), 1 << 8]),
    padded(np.take_along_axis(X, BEST, 1), 8),
    padded(np.where([[0], [1], [0], [0]], 32, BEST + 100).astype(i32), 8),
    socs=SOCS[:1],
)
row("TopK puts a NaN first", TOP("float", *["float"] * 2, 32, "false"), f32([3, np.nan, *range(4, 130)]), (), f32([np.nan, 3, 4, 5, 6]))
row(
    "TopK by radix",
    "static constexpr TopKConfig c{TopKAlgo::RADIX_SELECT, TopKOrder::SMALLEST}; "
    + TOP("int8_t, false, false, false, TopKMode::TOPK_NORMAL, c", *["int8_t"] * 2, 20, "true"),
    SMALL.astype(i8),
    (),
    padded(np.sort(SMALL[:, :20])[:, :5].astype(i8), 32),
    socs=SOCS[1:],
)

row("CumSum along rows", "CumSum(Y(), Y()[256], A(), {4, 32});", X, (), X.cumsum(1), X.cumsum(1)[-1])
row("CumSum down columns", "static constexpr CumSumConfig c{false}; CumSum<half, c>(Y<half>(), T_<half>(), A<half>(), T_<uint8_t>(), {4, 32});", SMALL.astype(f16), (), SMALL.cumsum(0).astype(f16))

PART = X[:, :27]
MEAN, VARIANCE = PART.mean(1), PART.var(1)
UNIT, RSTD = normalised(PART, MEAN, VARIANCE), 1 / np.sqrt(VARIANCE + 0.5)
AFFINE = padded(UNIT * GAMMA[:27] + BETA[:27], 32)
row("LayerNorm with rstd", "LayerNorm(Y(), Y()[256], Y()[512], A(), B(), B()[32], 0.5f, {4, 27, 32}, LayerNormSeparateTiling());", X, WEIGHTS, AFFINE, MEAN, RSTD, rtol=1e-4)
row(
    "LayerNorm with nothing but a variance",
    "static constexpr LayerNormConfig c{true, true, false, false};"
    " LayerNorm<float, float, true, c>(Y(), Y()[256], Y()[512], A(), {}, {}, 0.5f, T_<uint8_t>(), {4, 27, 32}, {});",
    X,
    (),
    padded(UNIT, 32),
    MEAN,
    VARIANCE,
    socs=SOCS[1:],
    rtol=1e-4,
)
row("LayerNorm by its tiling", "LayerNorm(Y(), Y()[256], Y()[512], A(), B(), B()[32], 0.5f, LayerNormTiling{2, 2, 32, 27});", X, WEIGHTS, AFFINE, MEAN, VARIANCE, rtol=1e-4)
row("Normalize", "Normalize(Y(), Y()[256], B()[64], B()[72], A(), B(), B()[32], 0.5f, {4, 27, 32});", X, np.concatenate([GAMMA, BETA, MEAN, MEAN, VARIANCE]), AFFINE, RSTD, rtol=1e-4)
row("RmsNorm", "RmsNorm(Y(), A(), B(), 0.5f, RmsNormTiling{2, 2, 32, 27});", X, WEIGHTS, padded(normalised(PART, 0 * MEAN, (PART**2).mean(1)) * GAMMA[:27], 32), rtol=1e-4)
WELFORD = (
    "auto m = T_(), v = T_()[32]; Duplicate(m, 0.0f, 64);"
    " for (int i = 0; i < 4; ++i) WelfordUpdate(m, v, m, v, A()[32 * i], {{1, 32, i < 3 ? 32u : {0}u, 1.0f / (i + 1)}});"
    " constexpr float n = 96 + {0}; {1}"
).format
for name, tail, finalise, ddof in (
    ("", 32, "WelfordFinalize(Y(), Y()[256], m, v, {4, 32, 4, 32, 0, 0, 1.0f / 32, 1 / n});", 0),
    (" with a tail", 10, "WelfordFinalize(Y(), Y()[256], m, v, T_<uint8_t>()[512], {4, 32, 4, 10, 3, 22, 1.0f / 32, 1 / n});", 0),
    (
        " with counts, corrected",
        10,
        "static constexpr WelfordFinalizeConfig c{true};"
        " WelfordFinalize<false, c>(Y(), Y()[256], m, v, B<int32_t>(), {4, 32, 0, 0, 0, 0, 1.0f / 32, 1 / n, 1 / (n - 1)});",
        1,
    ),
):
    samples = X.ravel()[: 96 + tail]
    row("Welford" + name, WELFORD(tail, finalise), X, i32([4] * 10 + [3] * 22), f32([samples.mean()]), f32([samples.var(ddof=ddof)]), socs=SOCS[ddof:], rtol=1e-5)

H, HG, HB = X.astype(f16), *(WEIGHTS * 9).astype(f16)
row("AscendQuant", "AscendQuant(Y<int8_t>(), A(), 20.1f, -30.0f, 128);", X, (), np.clip(np.rint(H * f16(20.1) + f16(-30)), -128, 127).astype(i8))
row("AscendQuant by channel", "AscendQuant(Y<int8_t>(), A<half>(), T_<uint8_t>(), B<half>(), B<half>()[32], 32, 32, 128);", H, np.stack([HG, HB]), np.clip(np.rint(H * HG + HB), -128, 127).astype(i8))
row(
    "AscendDequant pads its rows",
    "AscendDequant(Y<bfloat16_t>(), A<int32_t>(), B(), {16, 8, 5});",
    SMALL.astype(i32),
    GAMMA,
    padded((SMALL.reshape(16, 8)[:, :5].astype(f32) * GAMMA[:5]).astype(bfloat16), 16),
)
row(
    "AscendDequant folds a single row",
    "AscendDequant(Y<half>(), A<int32_t>(), B<uint64_t>(), T_<uint8_t>(), {1, 128, 32});",
    SMALL.astype(i32),
    GAMMA.view(u32).astype(np.uint64) | np.uint64(7 << 32),
    (SMALL.astype(f32) * GAMMA).astype(f16),
)
row("AscendDequant by a scalar", "AscendDequant(Y(), A<int32_t>(), 0.25f, {4, 32, 32});", SMALL.astype(i32), (), (SMALL / 4).astype(f32))
ANTI = "auto src = A<int8_t>(); src.SetSize(128); AscendAntiQuant<int8_t, half, {}>(Y<half>(), src, {});".format
row("AscendAntiQuant by channel", ANTI("false", "B<half>()[32], B<half>(), 4, {1, 32, 1, 32}"), SMALL.astype(i8), np.stack([HG, HB]), (SMALL.astype(f16) + HB) * HG)
row("AscendAntiQuant transposed", ANTI("true", "B<half>(), T_<uint8_t>(), 32, {0, 0, 4, 1}"), SMALL.astype(i8), HG, SMALL.astype(f16) * HG[:4, None])

DROP = "DropOutShapeInfo s; s.firstAxis = 4, s.srcLastAxis = 32, s.maskLastAxis = {}; DropOut<float, true, {}>(Y(), A(), B<uint8_t>(), 0.5f, s);".format
BITS = np.packbits(TRUTHS, 1, "little")
for name, width, mode, mask in (("bytes", 32, 0, TRUTHS), ("bits", 4, 3, BITS), ("padded bits", 32, 4, np.pad(BITS, ((0, 0), (0, 28))))):
    row(f"DropOut by {name}", DROP(width, mode), X, mask, X * TRUTHS * 2)

# T_ is never written.
FAULTS = {
    "a stale key moves every value": ("Copy(T_(), A(), 63); Sort(Y(), T_(), 64);", {"stale-read"}),
    "stale padding stays out of a norm": ("Copy(T_(), A(), 27); RmsNorm(Y(), T_(), B(), 0.5f, RmsNormTiling{1, 1, 32, 27});", set()),
    "a stale element reaches its moments": ("Copy(T_(), A(), 26); LayerNorm(T_()[64], Y(), Y()[8], T_(), B(), B(), 0.5f, LayerNormTiling{1, 1, 32, 27});", {"stale-read"}),
    "a stale element reaches its sum": ("Copy(T_(), A(), 31); uint32_t s[] = {4, 8}; ReduceSum<float, Pattern::Reduce::AR>(Y(), T_(), s, true);", {"stale-read"}),
    "a merge sort takes no integers": ("static constexpr SortConfig c{SortType::MERGE_SORT}; Sort<int32_t, false, c>(Y<int32_t>(), A<int32_t>(), 32);", {"unsupported"}),
    "k exceeds the row": (TOP("float", *["float"] * 2, 32, "true").replace(" 5,", " 33,"), {"invalid-argument"}),
    "the indices overrun their buffer": ("Sort(Y(), T_<uint32_t>()[1000], A(), 64);", {"out-of-bounds"}),
}
# fmt: on


@pytest.fixture(scope="module")
def benches(new_bench):
    @cache
    def build(soc):
        rows = {name: code for (on, name), (code, *_) in ROWS.items() if on == soc}
        rows |= {name: code for name, (code, _) in FAULTS.items() if soc == "ascend950"}
        return new_bench({name: f"Load(); {code} Store();" for name, code in rows.items()}, soc=soc, traced=True)

    return build


@pytest.mark.compares
@pytest.mark.parametrize(("soc", "name"), ROWS)
def test_it_computes_what_numpy_does(benches, soc, name):
    _, a, b, results, rtol = ROWS[soc, name]
    ran = benches(soc).run(name, a, b)
    assert ran.findings == ()
    for index, expected in enumerate(results):
        found = np.frombuffer(ran.y, expected.dtype, expected.size, index * 1024)
        compared = ~np.ma.getmaskarray(expected).ravel()
        found, expected = found[compared], np.ma.getdata(expected).ravel()[compared]
        if rtol:
            np.testing.assert_allclose(found.astype("f8"), expected.astype("f8"), rtol, atol=rtol / 10)
        else:
            np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_found_and_its_look_alike_is_not(benches, name):
    assert benches("ascend950").run(name, X, WEIGHTS).kinds == FAULTS[name][1]
