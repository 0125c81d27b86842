"""The instructions on tensors, and the types, that only npuArch 3510 has."""

import itertools

import ml_dtypes
import numpy as np

from ci_runner.kernels.conformance import casts, moves
from ci_runner.kernels.conformance.tables import (
    BITS_OF,
    COMPARISONS,
    COMPLEXES,
    FLOATS,
    HOLES,
    INT64S,
    INTEGERS,
    OF_ONE,
    OF_TWO,
    PARTS,
    REALS,
    SIGNED_INTEGERS,
    TAIL,
    WIDE_INTEGERS,
    Table,
    all_but,
    bf16,
    c64,
    e4m3,
    e5m2,
    exact,
    f16,
    f32,
    f64,
    front,
    i8,
    i16,
    i32,
    i64,
    lanewise,
    packed,
    quotient,
    spelled,
    strided,
    tree,
    truth,
    u8,
    u16,
    u32,
    with_index,
)

NUMBERS = (*INTEGERS, *REALS)
ROWS = Table(
    rejected={
        **{name: spelled(u16, u32) for name in ("Adds", "Subs", "Muls", "Maxs", "Mins")},
        "And": all_but(*INTEGERS),
        "Or": all_but(*INTEGERS),
        "Not": all_but(*INTEGERS, *FLOATS),
        "Xor": all_but(i16, u16),
        "Power": spelled(*INT64S),
        "MulAddDst": spelled(bf16),
        "Duplicate": ["double", "int4b_t"],
        "Copy": ["bool", "int4b_t", "double", "complex32", "complex64"],
        **{name: all_but(*NUMBERS) for name in ("Brcb", "Gather", "Scatter")},
        **{name: all_but(*NUMBERS, f64) for name in ("Compare", "Compares")},
        "GatherMask": all_but(*NUMBERS) | set(spelled(*INT64S)),
        "Select": all_but(*NUMBERS, *COMPLEXES),
        "CreateVecIndex": all_but(*SIGNED_INTEGERS, *FLOATS),
        "WhereBy": spelled(i8, u8),
    }
)
row = ROWS.row
SMALL, POSITIVE = (0, 11), (1, 9)
SPECIAL = [np.nan, np.inf, -np.inf, 0, -0.0, 1]
# A product or a quotient with one of these is rounded once, in whichever way it is worked out.
EASY_FACTORS = np.resize([1 + 1j, 2j, -1 + 1j, -4], TAIL)

for name, types, domain, function in [
    ("Add", (*NUMBERS, *COMPLEXES), None, np.add),
    ("Sub", (*NUMBERS, *COMPLEXES), None, np.subtract),
    ("Mul", (*WIDE_INTEGERS, *REALS, *COMPLEXES), None, np.multiply),
    ("Div", (*WIDE_INTEGERS, *COMPLEXES), None, quotient),
    ("Max", NUMBERS, None, np.maximum),
    ("Min", NUMBERS, None, np.minimum),
    ("AddRelu", INT64S, None, lambda a, b: np.maximum(a + b, 0)),
    ("SubRelu", INT64S, None, lambda a, b: np.maximum(a - b, 0)),
    ("Power", (*INTEGERS, bf16), range(1, 6), np.power),
    ("Xor", INTEGERS, None, np.bitwise_xor),
    ("AbsSub", FLOATS, SMALL, lambda a, b: abs(a - b)),
    ("Prelu", FLOATS, None, lambda a, b: np.where(a > 0, a, a * b)),
    ("BitwiseAnd", INTEGERS, None, np.bitwise_and),
    ("BitwiseOr", INTEGERS, None, np.bitwise_or),
    ("BitwiseXor", INTEGERS, None, np.bitwise_xor),
    ("Hypot", REALS, SMALL, np.hypot),
]:
    for dtype in types:
        options = {"domain": domain, "ulps": int((name, dtype) == ("Hypot", f32))}
        options["b"] = EASY_FACTORS if dtype in COMPLEXES else None
        row(name, f"{name}(y, a, b, {TAIL})", lanewise(function), dtype, **options)

for name, types, function in [
    ("Neg", (*SIGNED_INTEGERS, *FLOATS), np.negative),
    ("Abs", SIGNED_INTEGERS, np.abs),
    ("Relu", (i64,), lambda a: np.maximum(a, 0)),
    ("Sign", (i64,), np.sign),
    ("Reciprocal", INT64S, lambda a: quotient(np.ones_like(a), a)),
    ("BitwiseNot", INTEGERS, np.invert),
    ("Rint", FLOATS, np.rint),
]:
    for dtype in types:
        row(name, f"{name}(y, a, {TAIL})", lanewise(lambda a, b, f=function: f(a)), dtype, domain=None)

for dtype, (name, shift) in itertools.product(
    INTEGERS, {"ShiftLeft": np.left_shift, "ShiftRight": np.right_shift}.items()
):
    code = f"{name}(y, a, B<int{8 * dtype.itemsize}_t>(), {TAIL})"
    row(name, code, lanewise(shift), dtype, domain=None, b=np.arange(TAIL) % (8 * dtype.itemsize))

# The destination starts as 2.
for name, second, types, function in [
    ("Axpy", "S(3)", (bf16, *INT64S), lambda a, b: a * 3 + 2),
    ("MulAddDst", "b", (bf16, *INT64S), lambda a, b: a * b + 2),
    ("FusedMulAdd", "b", (bf16, *INT64S), lambda a, b: a * 2 + b),
    ("MulAddRelu", "b", INT64S, lambda a, b: np.maximum(a * 2 + b, 0)),
    ("FusedMulAddRelu", "b", INT64S, lambda a, b: np.maximum(a * 2 + b, 0)),
]:
    for dtype in types:
        code = f"Duplicate(y, D(2), {TAIL}); {name}(y, a, {second}, {TAIL})"
        row(name, code, lanewise(function), dtype, domain=None)

# Each type gets the first form, and the first type gets them all.
WITH_A_SCALAR = [
    ("last", "(y, a, S(4), %d)", lambda a, b: (a, 4)),
    ("first", "(y, S(3), a, %d)", lambda a, b: (3, a)),
    ("element", "(y, a, b[1], %d)", lambda a, b: (a, b[1])),
    ("element-first", "<BinaryDefaultType, true, kFirst>(y, b, a, %d)", lambda a, b: (b[0], a)),
]
for name, types, function in [
    ("Adds", (*NUMBERS, *COMPLEXES), np.add),
    ("Subs", (*WIDE_INTEGERS, *REALS, *COMPLEXES), np.subtract),
    ("Muls", (*WIDE_INTEGERS, *REALS, *COMPLEXES), np.multiply),
    ("Divs", (*FLOATS, *INT64S, *COMPLEXES), quotient),
    ("Maxs", NUMBERS, np.maximum),
    ("Mins", NUMBERS, np.minimum),
    ("Ands", (i16, u16, *INT64S), np.bitwise_and),
    ("Ors", (i16, u16, *INT64S), np.bitwise_or),
]:
    for dtype in types:
        every_form = dtype in (types[0], i64) or (dtype in (bf16, c64) and name in ("Adds", "Subs"))
        for form, call, operands in WITH_A_SCALAR if every_form else WITH_A_SCALAR[:1]:
            code = f"static constexpr BinaryConfig kFirst{{0}}; {name}{call % TAIL}"
            row(f"{name}-{form}", code, lanewise(lambda a, b, f=function, o=operands: f(*o(a, b))), dtype, domain=None)

for name in ("And", "Or", "Not", "Copy-count"):
    moves.add_rows(ROWS, name, BITS_OF)
NEW_TYPES = all_but(*REALS, i16, u16, i32, u32)
OF_4_BITS = {"int4b_t", "fp4x2_e2m1_t", "fp4x2_e1m2_t"}
moves.add_rows(ROWS, "Duplicate", sorted(NEW_TYPES))
for name in ("Brcb", "Gather", "GatherMask", "Select"):
    moves.add_rows(ROWS, name, sorted(NEW_TYPES - OF_4_BITS))
moves.add_rows(ROWS, "Scatter", sorted(all_but(*OF_4_BITS)))
moves.add_rows(ROWS, "DataCopy", spelled(i8, u8, *INT64S))
for name in ("Interleave", "DeInterleave"):
    moves.add_rows(ROWS, name, spelled(*NUMBERS))

for dtype in (*NUMBERS, truth):
    options = {"source": dtype, "target": truth, "domain": range(-1, 2)}
    row("LogicalNot", f"LogicalNot(y, a, {TAIL})", lanewise(lambda a, b: a == 0), **options)
    for name, function in {"And": np.logical_and, "Or": np.logical_or, "Xor": np.logical_xor}.items():
        row(f"Logical{name}", f"Logical{name}(y, a, b, {TAIL})", lanewise(function), **options)
for dtype in NUMBERS:
    expect = lanewise(lambda a, b: np.minimum(np.maximum(a, 2), b))
    row("Clamp", f"Clamp(y, a, S(2), b, {TAIL})", expect, dtype, domain=None)
    code = f"LogicalNot(T_<bool>(), b, 256); Where(y, a, S(9), T_<bool>(), {TAIL})"
    row("Where", code, lanewise(lambda a, b: np.where(b == 0, a, 9)), dtype, domain=None, b=np.arange(TAIL) % 3)
for dtype in (i8, u8):
    expect = lanewise(lambda a, b: np.where(b != 0, a, 9))
    row("WhereBy", f"Where(y, a, S(9), b, {TAIL})", expect, dtype, domain=None, b=np.arange(TAIL) % 2)
for dtype in REALS:
    row("Truncate", f"Truncate<S, RoundMode::CAST_CEIL>(y, a, {TAIL})", lanewise(lambda a, b: np.ceil(a)), dtype)
for dtype in FLOATS:
    row("Fma", f"Fma(y, a, b, a, {TAIL})", lanewise(lambda a, b: a * b + a), dtype)
    row("ExpSub", f"ExpSub(y, a, b, {TAIL})", lanewise(lambda a, b: np.exp(a - b)), dtype, f32, (0.5, 1), ulps=1)
for dtype in (i32, u32):
    expect = front(lambda a, b: np.r_[(exact(a) * b)[:64], (exact(a) * b)[:64] >> 32])
    row("Mull", "Mull(y, y[64], a, b, 64)", expect, dtype, domain=None)
for dtype, part in PARTS.items():
    row("Abs", f"Abs(y, a, {TAIL})", lanewise(lambda a, b: abs(a)), dtype, part, ulps=1)

NONE_SET = "Duplicate(T_<int16_t>(), int16_t{0}, 16); static constexpr BinaryConfig kSecond{1};"
for name, code, dtype, function in [
    ("Neg", f"Neg(y, a, {OF_ONE})", i16, lambda a, b: -a),
    ("AbsSub", f"AbsSub(y, a, b, {OF_TWO})", f16, lambda a, b: abs(a - b)),
    ("Prelu", f"Prelu(y, a, b, {OF_TWO})", f32, lambda a, b: np.where(a > 0, a, a * b)),
    ("Subs", f"Subs(y, S(3), a, {OF_ONE})", f32, lambda a, b: 3 - a),
    ("Divs", f"Divs(y, a, S(3), {OF_ONE})", f16, lambda a, b: a / 3),
    ("Ands", f"Ands(y, S(3), a, {OF_ONE})", i16, lambda a, b: 3 & a),
    ("Ors", f"Ors(y, a, S(3), {OF_ONE})", i16, lambda a, b: a | 3),
    ("Select-scalar-first", f"{NONE_SET} Select(y, T_<uint8_t>(), S(9), b, SELMODE::VSEL_TENSOR_SCALAR_MODE, {OF_TWO})", f32, lambda a, b: b),
    ("Select-element", f"{NONE_SET} b.SetValue(0, 9); Select<BinaryDefaultType, uint8_t, true, kSecond>(y, T_<uint8_t>(), a, b, SELMODE::VSEL_TENSOR_SCALAR_MODE, {OF_TWO})", f16, lambda a, b: 9),
]:  # fmt: skip
    row(f"{name}-masked", f"{HOLES} {code}", strided(function), dtype, domain=(-99, 99))

PRECISE = "static constexpr SqrtConfig kConfig{SqrtAlgo::PRECISION_0ULP_FTZ_FALSE};"
for name, code, source, target, function in [
    ("Sqrt-precise", PRECISE + "Abs(y, a, 256); Sqrt<S, kConfig>(y, y, %d); Duplicate(y[200], S(0), 56)", f32, None, None),
    ("MulsCast", "MulsCast(y, a, 2.f, %d)", f32, f16, lambda a, b: a * 2),
    ("Clamp-scalar-last", "Clamp(y, a, b, S(2), %d)", i64, None, lambda a, b: np.minimum(np.maximum(a, b), 2)),
    ("Duplicate-element", "Duplicate(y, a[3], %d)", i64, None, lambda a, b: a[3] + 0 * a),
    ("Duplicate", "Duplicate(y, S(1, 2), %d)", c64, None, lambda a, b: 0 * a + 1 + 2j),
    ("LogicalAnds", "LogicalAnds(y, a, S(2), %d)", i16, truth, lambda a, b: a != 0),
    ("LogicalOrs", "LogicalOrs(y, S(0), a, %d)", i16, truth, lambda a, b: a != 0),
    (
        "Select-scalar-first",
        "Compares(T_<uint8_t>(), S(1), a, CMPMODE::LT, 256);"
        " Select(y, T_<uint8_t>(), S(9), b, SELMODE::VSEL_TENSOR_SCALAR_MODE, %d)",
        i64,
        None,
        lambda a, b: np.where(a > 1, 9, b),
    ),
]:  # fmt: skip
    expect = lanewise(function) if function else front(lambda a, b: np.r_[np.sqrt(abs(a[:200])), [0] * 56])
    row(name, code % TAIL, expect, source, target)
for name, code, source, target, function in [
    ("SinCos", "SinCos(T_<S>(), y, a, %d)", f32, f32, lambda a, b: np.cos(a)),
    ("Div-by-any", "Div(y, a, b, %d)", c64, c64, np.divide),
    ("Muls", "Muls(y, a, S(0, 2), %d)", c64, c64, lambda a, b: a * 2j),
]:
    row(name, code % TAIL, lanewise(function), source, target, domain=(0.5, 1), ulps=1)
for name, types, function in [
    ("IsNan", FLOATS, np.isnan),
    ("IsInf", FLOATS, np.isinf),
    ("IsFinite", REALS, np.isfinite),
]:
    for dtype in types:
        for target in (truth, dtype):
            row(name, f"{name}(y, b, {TAIL})", lanewise(lambda a, b, f=function: f(b)), dtype, target, b=SPECIAL)
for dtype, mode in itertools.product((*INTEGERS, bf16, truth, e4m3, e5m2), ("EQ", "LT")):
    expect = front(lambda a, b, holds=COMPARISONS[mode]: packed(holds(a, b)[:200]))
    row(f"Compare-{mode}-by-count", f"Compare(y, a, b, CMPMODE::{mode}, 200)", expect, dtype, u8, range(-2, 3))
    expect = front(lambda a, b, holds=COMPARISONS[mode]: packed(holds(a, b[0])[:200]))
    row(
        f"Compares-{mode}-by-count",
        f"Compares(y, a, b.GetValue(0), CMPMODE::{mode}, 200)",
        expect,
        dtype,
        u8,
        range(-2, 3),
    )
for dtype in (i8, u8, u16, u32, *INT64S, bf16):
    row("CreateVecIndex", "CreateVecIndex(y, S(5), 100)", front(lambda a, b: np.arange(100) + 5), dtype)
row("Compares", "Compares(y, a, 1.0, CMPMODE::EQ, 200)", front(lambda a, b: packed(a[:200] == 1)), f64, u8, range(3))
row("Compare", "Compare(y, a, b, CMPMODE::EQ, 200)", front(lambda a, b: packed((a == b)[:200])), f64, u8, range(3))
for dtype in (f16, bf16, f32, i32):
    limits = np.iinfo(dtype) if dtype == i32 else ml_dtypes.finfo(dtype)
    named = {"Max": limits.max, "Lowest": limits.min}
    if dtype != i32:
        named |= {"Min": limits.smallest_normal, "DeNormMin": limits.smallest_subnormal, "QuietNaN": np.nan}
        named |= {"Infinity": np.inf, "NegativeInfinity": -np.inf}
    code = ";".join(f"y.SetValue({i}, NumericLimits<S>::{name}())" for i, name in enumerate(named))
    row("NumericLimits", code, front(lambda a, b, named=named: np.array(list(named.values()), f64)), dtype)

# Conversions. The control register chooses between saturating and not.
casts.add_rows(ROWS, casts.ONLY_3510)
for source, target in itertools.product(INTEGERS, repeat=2):
    if (source, target) in [(i8, i32), (u8, u32), (i16, u8), (i16, u32), (i32, u8), (u32, i16), (i64, i32)]:
        domain, bounds = (max(np.iinfo(source).min, -1e10), min(np.iinfo(source).max, 1e10)), np.iinfo(target)
        cast = f"Cast(y, a, RoundMode::CAST_NONE, {TAIL})"
        row("Cast", cast, lanewise(lambda a, b, t=bounds: a.clip(t.min, t.max)), source, target, domain)
row("Cast-wrapping", f"SetCtrlSpr<59, 59>(1); {cast}", lanewise(lambda a, b: a), i32, u8, (-999, 999))
RINT = f"Cast(y, b, RoundMode::CAST_RINT, {TAIL})"
row(
    "Cast-wrapping",
    f"SetCtrlSpr<59, 59>(1); {RINT}",
    lanewise(lambda a, b: np.rint(b).astype(i64)),
    f16,
    i8,
    (-999, 999),
)
row("Cast", RINT, lanewise(lambda a, b: b), f16, bf16)
row("Cast", RINT, lanewise(lambda a, b: b), f64, f32)
for target in (e4m3, e5m2, f16):
    top = float(ml_dtypes.finfo(target).max)
    edges = [*SPECIAL, *(top * factor for factor in (1, 1.03, 1.2, -2)), *np.arange(60) / 8192, *np.arange(60) / 16]
    row("Cast", RINT, lanewise(lambda a, b: b), f32, target, (-top, top), b=edges)
    saturated = lanewise(lambda a, b, top=top: np.nan_to_num(b).clip(-top, top))
    row("Cast-saturating", f"SetSaturationFlag<SaturationMode::FLOAT>(true); {RINT}", saturated, f32, target, b=edges)
for source in (e4m3, e5m2):
    codes = np.arange(256, dtype=u8).view(source)
    row("Cast", "Cast(y, b, RoundMode::CAST_NONE, 256)", front(lambda a, b: b[:256]), source, f32, b=codes)
    row("Cast-scalar", "y.SetValue(0, Cast(b.GetValue(77)))", front(lambda a, b: b[77]), source, f32, b=codes)


def through(cpp, mode):
    return f"Cast(T_<{cpp}>(), b, RoundMode::CAST_{mode}, 200); Cast(y, T_<{cpp}>(), RoundMode::CAST_NONE, 200)"


def nearest(values, x, ties):
    """The nearest of `values`, which are sorted. `ties` picks between the indices of two that are equally near."""
    above = np.searchsorted(values, abs(x)).clip(1, len(values) - 1)
    lean = np.sign(2 * abs(x) - values[above] - values[above - 1])
    return np.copysign(values[np.where(lean == 0, ties(above), above - (lean < 0))], x)


HIGH_FLOATS = np.array(
    [0, *2.0 ** np.arange(-22, -15)]
    + [2.0**e * (1 + m / n) for e in range(-15, 16) for n in [8 if abs(e) < 4 else 4 if abs(e) < 8 else 2] for m in range(n)]
)[:-1]  # fmt: skip
SPREAD = 1.25 ** np.arange(-75, 47) * (-1) ** np.arange(122)
row("Cast-hifloat8", through("hifloat8_t", "ROUND"), front(lambda a, b: nearest(HIGH_FLOATS, b[:200], lambda above: above)), b=SPREAD)  # fmt: skip
for cpp, values in [("fp4x2_e2m1_t", np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])), ("fp4x2_e1m2_t", np.arange(8) / 4)]:
    expect = front(lambda a, b, values=values: nearest(values, b[:200].astype(f64), lambda above: above & ~1))
    row(f"Cast-{cpp}", through(cpp, "RINT"), expect, bf16, b=np.arange(-64, 64) / 8)

for dtype in (u8, f16, i64):
    row(
        "DeInterleave-one",
        "DeInterleave(y, y[32], a, 64)",
        front(lambda a, b: a[:64].reshape(-1, 2).T),
        dtype,
        domain=SMALL,
    )
    row(
        "Broadcast-tiled",
        "uint32_t to[] = {2, 3, 4, 5}, from[] = {2, 1, 4, 1}; BroadcastTiling tiling;"
        "GetBroadcastTilingInfo<S>(4, to, from, false, tiling); Broadcast(y, a, to, from, &tiling)",
        front(lambda a, b: np.broadcast_to(a[:8].reshape(2, 1, 4, 1), (2, 3, 4, 5))),
        dtype,
        domain=SMALL,
    )

for dtype, (name, config, loops, function) in itertools.product((u8, f32, i64), [
    ("transposed", "", "{7, 1}, {1, 5}, {5, 7}", lambda a: a[:35].reshape(5, 7).T),
    ("outermost-first", "", "{9, 1}, {4, 1}, {3, 4}", lambda a: a[:27].reshape(3, 9)[:, :4]),
    ("broadcast", "", "{0, 2}, {1, 6}, {6, 4}", lambda a: np.repeat(a[:8:2], 6)),
    ("padded", "", "{1, 3}, {1, 6}, {3, 2}, {1, 2}, {2, 0}", lambda a: np.pad(a[:6].reshape(2, 3), [(2, 0), (1, 2)])),
    ("nearest", "true, 1, 1", "{1, 3}, {1, 5}, {3, 2}", lambda a: np.pad(a[:6].reshape(2, 3), 1, "edge")),
]):  # fmt: skip
    code = f"static constexpr NdDmaConfig kConfig{{{config}}}; NdDmaDci(); DataCopy<S, 2, kConfig>(y, GA<S>(), {{{{{loops}}}, 0}})"
    row(f"DataCopy-axes-{name}", code, front(lambda a, b, f=function: f(a)), dtype, domain=(1, 99))

row(
    "DataCopyPad-filler",
    "DataCopyPad(y, GA<S>(), DataCopyExtParams{1, 12, 0, 0, 0}, {true, 0, 0, 7})",
    front(lambda a, b: np.r_[a[:3], [7] * 5]),
)
for dtype in WIDE_INTEGERS:
    if dtype.itemsize > 2:
        row("ReduceSum", f"ReduceSum(y, a, T_<S>(), {TAIL})", front(lambda a, b: a[:TAIL].sum()), dtype, domain=None)
    for name, find in {"Max": np.argmax, "Min": np.argmin}.items():
        expect = front(lambda a, b, find=find: with_index(a[find(a[:TAIL])], find(a[:TAIL])))
        row(f"Reduce{name}", f"Reduce{name}(y, a, T_<S>(), {TAIL}, true)", expect, dtype, domain=None)
for dtype, sums in {i16: i32, u16: u32, i32: i32, u32: u32}.items():
    expect = front(lambda a, b: a[: 512 // a.itemsize].reshape(2, -1)[:, :50].sum(1))
    row("ReduceRepeat-SUM", "ReduceRepeat<ReduceType::SUM>(y, a, 50, 2, 1, 1, 8)", expect, dtype, sums, None)
    expect = front(lambda a, b: a[: 512 // a.itemsize].reshape(2, -1)[:, :50].max(1))
    code = "ReduceRepeat<ReduceType::MAX>(y, a, 50, 2, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE)"
    row("ReduceRepeat-MAX", code, expect, dtype, domain=None)
code = "WholeReduceMin(y, a, 100, 2, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE)"
row("WholeReduceMin", code, front(lambda a, b: a[:256].reshape(2, -1)[:, :100].min(1)), i16, domain=(-999, 999))
for name, code, source, target, function in [
    ("ReducePairElem-fills", "ReducePairElem<ReduceType::SUM>(y, a, 6, 1, 1, 1, 8)", f32, f32, lambda a, b: np.r_[tree(a[:6].reshape(3, 2)), [0] * 29]),
    *((f"ReduceDataBlock-{kind}-fills", f"ReduceDataBlock<ReduceType::{kind}>(y, a, 24, 1, 1, 1, 8)", f32, f32, lambda a, b, f=f, rest=rest: np.r_[f(a[:24].reshape(3, 8)), [rest] * 5])
      for kind, f, rest in [("SUM", tree, 0), ("MAX", lambda x: x.max(1), -np.inf), ("MIN", lambda x: x.min(1), np.inf)]),
    ("Scatter-masked", "Arange(T_<int32_t>(), 0, 4, 64); Arange(T_<int32_t>()[64], 80, 4, 64); Scatter(y, a, T_<uint32_t>(), 0, 20, 2, 9)", f32, f32, lambda a, b: np.r_[a[:20], a[72:92]]),
    ("Arange-is-exact", "Arange(y, (S{1} << 60) + 1, S{3}, 21)", i64, i64, lambda a, b: (1 << 60) + 1 + 3 * np.arange(21)),
    (
        "Select-element",
        "static constexpr BinaryConfig kSecond{1}; Compare(T_<uint8_t>(), a, b, CMPMODE::GT, 64);"
        " Select<BinaryDefaultType, uint8_t, kSecond>(y, T_<uint8_t>(), a, b, SELMODE::VSEL_TENSOR_SCALAR_MODE, 50)",
        f32,
        f32,
        lambda a, b: np.where(a > b, a, b[0])[:50],
    ),
    ("SignalingNaN", "NumericLimits<float>::SignalingNaN(Y(), 3)", u32, u32, lambda a, b: [0x7FA00000] * 3),
    ("bits-of-scalars", "int i = 0; for (auto f : {bcnt0, bcnt1, sff0, sff1, clz}) y.SetValue(i++, f(0x2B))", i32, i32, lambda a, b: [60, 4, 2, 0, 58]),
    ("set_ctrl", "set_ctrl(sbitset0(sbitset1(get_ctrl(), 59), 60)); y.SetValue(0, GetCtrlSpr<59, 60>())", i32, i32, lambda a, b: 1),
    (
        "Mutex",
        "const auto id = AllocMutexID(); Mutex::Lock<PIPE_MTE2>(id); DataCopy(T_(), GB(), 64);"
        " Mutex::Unlock<PIPE_MTE2>(id); get_buf(PIPE_V, id, false); Neg(y, T_(), 64); rls_buf(PIPE_V, id, false);"
        " ReleaseMutexID(id); y.SetValue(64, AllocMutexID() == id)",
        f32,
        f32,
        lambda a, b: np.r_[-b[:64], 1],
    ),
]:  # fmt: skip
    row(name, code, front(function), source, target, (0 if source == u32 else -30000, 30000))
for dtype in (i32, u32, f32, *INT64S):
    calls = ("AtomicAdd(p, S(5))", "AtomicMax(p, S(9))", "AtomicMin(p, S(4))", "AtomicCas(p, S(3), S(1))")
    calls += ("AtomicCas(p, S(4), S(7))", "AtomicExch(p, S(0))")
    code = "S* p = GW<S>().GetPhyAddr(0); *p = 2;" + ";".join(
        f"y.SetValue({i}, {call})" for i, call in enumerate(calls)
    )
    row("atomics", code, front(lambda a, b: [2, 7, 9, 4, 4, 7]), dtype)

row(
    "control-register",
    "y.SetValue(0, GetCtrlSpr<59, 60>()); SetCtrlSpr<59, 60>(1); y.SetValue(1, GetCtrlSpr<59, 60>());"
    "y.SetValue(2, GetSaturationFlag<SaturationMode::CAST>()); ResetCtrlSpr<59, 60>(); y.SetValue(3, GetCtrlSpr<59, 60>())",
    front(lambda a, b: [2, 1, 0, 2]),
    i32,
)

COMPACT = "DataCopyPad<S, PaddingMode::Compact>"
row(
    "DataCopyPad-compact",
    f"{COMPACT}(y, GA<S>(), DataCopyExtParams{{3, 12, 8, 0, 0}}, {{true, 0, 7, 9}})",
    front(lambda a, b: np.r_[a[:15].reshape(3, 5)[:, :3].ravel(), [9] * 7]),
)
row(
    "DataCopyPad-compact-out",
    f"{COMPACT}(GW<S>(), a, DataCopyExtParams{{8, 12, 0, 0, 0}}); PipeBarrier<PIPE_ALL>(); DataCopy(y, GW<S>(), 24)",
    front(lambda a, b: a[:24]),
)
row(
    "DataCopyPad-stepping-back",
    "DataCopyPad(y, GA<S>(), DataCopyExtParams{3, 32, -32, 0, 0}, {})",
    front(lambda a, b: np.tile(a[:8], 3)),
)
row(
    "DataCopy-in-loops",
    "SetLoopModePara({2, 3, 64, 32, 256, 64}, DataCopyMVType::OUT_TO_UB); DataCopy(y, GA<S>(), 8);"
    "ResetLoopModePara(DataCopyMVType::OUT_TO_UB); DataCopy(y[48], GB<S>(), 8)",
    front(lambda a, b: np.r_[a[:192].reshape(3, 4, 16)[:, :2, :8].ravel(), b[:8]]),
)
row(
    "LocalMemAllocator",
    "LocalMemAllocator<Hardware::UB> memory; auto first = memory.Alloc<S, 1024>();"
    "Add(y, first, memory.Alloc<TPosition::VECIN, S>(1024), 64); y.SetValue(64, memory.GetCurAddr())",
    front(lambda a, b: np.r_[(a + b)[:64], 8192]),
)
