"""The vector instructions and copies of both npuArchs, each with what numpy gives."""

import math
from itertools import product

import numpy as np

from ci_runner.kernels.conformance import casts, moves
from ci_runner.kernels.conformance.tables import (
    COMPARISONS,
    FLOATS,
    HOLES,
    OF_ONE,
    OF_TWO,
    ROUNDINGS,
    STRIDES,
    TAIL,
    Table,
    all_but,
    bf16,
    converted,
    each,
    f16,
    f32,
    front,
    i8,
    i16,
    i32,
    i64,
    lanewise,
    packed,
    places,
    spelled,
    strided,
    tree,
    u8,
    u16,
    u32,
    with_holes,
    with_index,
)

ROWS = Table(
    rejected={
        "And": all_but(i16, u16, i32, u32),
        "Or": all_but(i16, u16, i32, u32),
        "Not": all_but(i16, u16),
        "Select": all_but(*FLOATS),
    }
)
row = ROWS.row

SIGNED, WORDS, WIDE = (f16, f32, i16, i32), (i16, u16, i32, u32), (-30000, 30000)
POSITIVE, UNIT = (0.01, 9), (-0.99, 0.99)

for name, types, domain, ulps, function in [
    ("Abs", FLOATS, (-4, 4), 0, np.abs),
    ("Relu", (f16, f32, i32), (-4, 4), 0, lambda a: np.maximum(a, 0)),
    ("Sqrt", FLOATS, POSITIVE, 0, np.sqrt),
    ("Reciprocal", FLOATS, POSITIVE, 0, np.reciprocal),
    ("Rsqrt", FLOATS, POSITIVE, 2, lambda a: a**-0.5),
    ("Exp", FLOATS, (-4, 4), 1, np.exp),
    ("Ln", FLOATS, POSITIVE, 1, np.log),
    ("Not", (i16, u16), (0, 30000), 0, np.invert),
]:
    for dtype in types:
        options = {"source": dtype, "domain": domain, "ulps": ulps}
        row(name, f"{name}(y, a, {TAIL})", lanewise(lambda a, b, f=function: f(a)), **options)
        row(f"{name}-masked", f"{HOLES} {name}(y, a, {OF_ONE})", strided(lambda a, b, f=function: f(a)), **options)

for name, domain, function in [
    ("Acos", UNIT, np.arccos), ("Acosh", (1, 9), np.arccosh), ("Asin", UNIT, np.arcsin), ("Asinh", UNIT, np.arcsinh),
    ("Atan", UNIT, np.arctan), ("Atanh", UNIT, np.arctanh), ("Ceil", (-4, 4), np.ceil), ("Cos", UNIT, np.cos),
    ("Cosh", UNIT, np.cosh), ("Erf", UNIT, each(math.erf)), ("Erfc", UNIT, each(math.erfc)),
    ("Floor", (-4, 4), np.floor), ("Frac", (-4, 4), lambda a: np.modf(a)[0]), ("Lgamma", (3, 9), each(math.lgamma)),
    ("Digamma", (3, 9), each(lambda x: (math.lgamma(x + 1e-5) - math.lgamma(x - 1e-5)) / 2e-5)),
    ("Log", POSITIVE, np.log), ("Log2", POSITIVE, np.log2), ("Log10", POSITIVE, np.log10), ("Round", (-4, 4), np.rint),
    ("Sigmoid", UNIT, lambda a: 1 / (1 + np.exp(-a))), ("Sign", UNIT, np.sign), ("Sin", UNIT, np.sin),
    ("Silu", UNIT, lambda a: a / (1 + np.exp(-a))), ("Sinh", UNIT, np.sinh), ("Tan", UNIT, np.tan),
    ("Tanh", UNIT, np.tanh), ("Trunc", (-4, 4), np.trunc), ("FasterGelu", UNIT, lambda a: a / (1 + np.exp(-1.702 * a))),
    ("Gelu", UNIT, lambda a: a / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (a + 0.044715 * a**3)))),
]:  # fmt: skip
    for dtype, ulps in ((f16, 1), (f32, 4)):
        code = f"{name}(y, a, {'T_<uint8_t>(), ' * (dtype == f16)}{TAIL})"
        row(name, code, lanewise(lambda a, b, f=function: f(a)), dtype, domain=domain, ulps=ulps)

for name, scalar_name, types, domain, function in [
    ("Add", "Adds", SIGNED, WIDE, np.add),
    ("Sub", None, SIGNED, WIDE, np.subtract),
    ("Mul", "Muls", SIGNED, (-200, 200), np.multiply),
    ("Div", None, FLOATS, POSITIVE, np.divide),
    ("Max", "Maxs", SIGNED, (-9, 9), np.maximum),
    ("Min", "Mins", SIGNED, (-9, 9), np.minimum),
    ("AddRelu", None, (f16, f32, i16), (-9, 9), lambda a, b: np.maximum(a + b, 0)),
    ("SubRelu", None, (f16, f32, i16), (-9, 9), lambda a, b: np.maximum(a - b, 0)),
    ("And", None, (i16, u16), (0, 30000), np.bitwise_and),
    ("Or", None, (i16, u16), (0, 30000), np.bitwise_or),
    ("Xor", None, (i16, u16), (0, 30000), np.bitwise_xor),
    ("Fmod", None, FLOATS, POSITIVE, np.fmod),
    ("Power", "Power", (*FLOATS, i32), (1, 6), np.power),
    (None, "LeakyRelu", FLOATS, (-9, 9), lambda a, b: np.where(a < 0, a * b, a)),
    (None, "ShiftLeft", WORDS, None, np.left_shift),
    (None, "ShiftRight", WORDS, None, np.right_shift),
    (None, "ClampMax", FLOATS, (-9, 9), np.minimum),
    (None, "ClampMin", FLOATS, (-9, 9), np.maximum),
]:
    for dtype in types:
        options = {"source": dtype, "domain": domain, "ulps": int(name == "Power" and dtype != i32)}
        if name:
            row(name, f"{name}(y, a, b, {TAIL})", lanewise(function), **options)
        if scalar_name:
            code = f"{scalar_name}(y, a, S(3), {TAIL})"
            row(f"{scalar_name}-scalar", code, lanewise(lambda a, b, f=function: f(a, 3)), **options)
        if {name, scalar_name} & {"Xor", "Fmod", "Power", "ClampMax", "ClampMin"}:  # High-level functions have no mask.
            continue
        if name:
            row(f"{name}-masked", f"{HOLES} {name}(y, a, b, {OF_TWO})", strided(function), **options)
        if scalar_name:
            code = f"{HOLES} {scalar_name}(y, a, S(3), {OF_ONE})"
            row(f"{scalar_name}-masked", code, strided(lambda a, b, f=function: f(a, 3)), **options)

for name, second, lanes, function in [
    ("Axpy", "S(3)", OF_ONE, lambda a, b: a * 3 + 2),
    ("MulAddDst", "b", OF_TWO, lambda a, b: a * b + 2),
    ("FusedMulAdd", "b", OF_TWO, lambda a, b: a * 2 + b),
    ("MulAddRelu", "b", OF_TWO, lambda a, b: np.maximum(a * 2 + b, 0)),
    ("FusedMulAddRelu", "b", OF_TWO, lambda a, b: np.maximum(a * 2 + b, 0)),
]:
    for dtype in FLOATS:
        options = {"source": dtype, "domain": (-4, 4) if "Relu" in name else POSITIVE, "ulps": 1}
        row(name, f"Duplicate(y, D(2), {TAIL}); {name}(y, a, {second}, {TAIL})", lanewise(function), **options)
        code = f"{HOLES} Duplicate(y, D(2), bits, 2, 2, 17); {name}(y, a, {second}, {lanes})"
        row(f"{name}-masked", code, strided(function), **options)
for name, source, target, function in [
    ("AddReluCast", f32, f16, lambda a, b: np.maximum(a + b, 0).astype(f32)),
    ("AddReluCast", f16, i8, lambda a, b: np.rint(np.maximum(a + b, 0))),
    ("AddReluCast", i16, i8, lambda a, b: np.maximum(a + b, 0)),
    ("SubReluCast", f16, i8, lambda a, b: np.rint(np.maximum(a - b, 0))),
    ("SubReluCast", f32, f16, lambda a, b: np.maximum(a - b, 0).astype(f32)),
    ("SubReluCast", i16, i8, lambda a, b: np.maximum(a - b, 0)),
    ("MulCast", f16, i8, lambda a, b: np.rint(a * b)),
]:
    row(name, f"{name}(y, a, b, {TAIL})", lanewise(function), source, target)
    row(f"{name}-masked", f"{HOLES} {name}(y, a, b, {OF_TWO})", strided(function), source, target)
for name, code, source, target, function in [
    ("Cast", f"Cast(y, a, RoundMode::CAST_NONE, {OF_ONE})", f16, f32, lambda a, b: a),
    ("Cast", f"Cast(y, a, RoundMode::CAST_NONE, {OF_ONE})", f32, f16, lambda a, b: a),
    ("Copy", f"Copy(y, a, {OF_ONE})", bf16, bf16, lambda a, b: a),
    ("Duplicate", "Duplicate(y, S(7), bits, 2, 2, 17)", u32, u32, lambda a, b: 7),
    ("Select", f"Duplicate(T_<int16_t>(), int16_t{{-1}}, 16); Select(y, T_<uint8_t>(), a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, {OF_TWO})", f16, f16, lambda a, b: a),
    ("Select-scalar", f"Duplicate(T_<int16_t>(), int16_t{{0}}, 16); Select(y, T_<uint8_t>(), a, S(7), SELMODE::VSEL_TENSOR_SCALAR_MODE, {OF_TWO})", f32, f32, lambda a, b: 7),
]:  # fmt: skip
    row(f"{name}-masked", f"{HOLES} {code}", strided(function), source, target, (0 if source == u32 else -999, 999))
for dtype in WORDS:
    # Only signed values are rounded.
    expect = strided(lambda a, b, half=4 * (dtype.kind == "i"): a + half >> 3)
    row("ShiftRight-rounding", f"{HOLES} ShiftRight(y, a, S(3), {OF_ONE}, true)", expect, dtype, domain=None)
for name in ("Duplicate", "Copy", "DataCopy", "Brcb", "Gather", "GatherMask", "Select"):
    moves.add_rows(ROWS, name, spelled(*FLOATS, bf16, *WORDS))
for name in ("And", "Or", "Not"):
    moves.add_rows_in_words(ROWS, name)
for dtype in SIGNED:
    row("CreateVecIndex", f"CreateVecIndex(y, S(-5), {TAIL})", front(lambda a, b: np.arange(TAIL) - 5), dtype)
for dtype, (name, function) in product(
    (*SIGNED, bf16, i8), {"Add": np.add, "Max": np.maximum, "Min": np.minimum}.items()
):
    code = (
        "DataCopy(GW<S>(), a, 64); PipeBarrier<PIPE_ALL>();"
        f"SetAtomic{name}<S>(); DataCopy(GW<S>(), b, 64); SetAtomicNone(); PipeBarrier<PIPE_ALL>();"
        "DataCopy(y, GW<S>(), 64)"
    )
    row(f"atomic-{name}", code, front(lambda a, b, f=function: f(a, b)[:64]), dtype, domain=(-60, 60))


def gathered(a, b, y):
    lanes = np.array(with_holes(a))
    y[places(y, lanes, (1, 17))] = a[300 - lanes @ [64, 1]]


row("Gather-masked", f"{HOLES} Arange(T_<int32_t>(), 1200, -4, 128); Gather(y, a, T_<uint32_t>(), 0, bits, 2, 17)", gathered)  # fmt: skip
row("MulAddDst", f"Duplicate(y, 2.f, {TAIL}); MulAddDst(y, a, b, {TAIL})", lanewise(lambda a, b: a * b + 2), f16, f32)
row("Exp-series", f"Exp<S, 10>(y, a, {TAIL})", lanewise(lambda a, b: np.exp(a)), ulps=1)
row("Floor-of-a-whole-tensor", "a.SetSize(70); Floor(y, a)", front(lambda a, b: np.floor(a[:70])))
row("ClampMax-with-scratch", f"ClampMax(y, a, T_<uint8_t>(), 1.f, {TAIL})", lanewise(lambda a, b: np.minimum(a, 1)))
for dtype in FLOATS:
    row("Swish", f"Swish(y, a, {TAIL}, S(0.5))", lanewise(lambda a, b: a / (1 + np.exp(-a / 2))), dtype, ulps=2)

for name, code, source, target, function in [
    ("CompareScalar", "CompareScalar(y, a, 1.f, CMPMODE::LT, 64)", f32, u8, lambda a, b: packed(a[:64] < 1)),
    ("GetCmpMask", "SetCmpMask(a); GetCmpMask(y)", f32, f32, lambda a, b: a[:4]),
    ("Gatherb", "auto at = T_<uint32_t>(); for (int i = 0; i < 8; ++i) at.SetValue(i, (7 - i) * 32); Gatherb(y, a, at, 1, {1, 8})", i32, i32, lambda a, b: a[:64].reshape(8, 8)[::-1]),
    ("BlockReduceMin", "BlockReduceMin(y, a, 1, 64, 1, 1, 8)", f32, f32, lambda a, b: a[:64].reshape(8, 8).min(1)),
    ("RepeatReduceSum", "Cast(a, a, RoundMode::CAST_RINT, 128); RepeatReduceSum(y, a, 2, 64, 0, 1, 1, 8)", f32, f32, lambda a, b: np.rint(a[:128]).reshape(2, 64).sum(1)),
    *((name, f"ReduceSum(b, a, T_(), 64); y.SetValue(0, {name}<S>())", f32, f32, lambda a, b: tree(a[:64])) for name in ("GetAccVal", "GetReduceRepeatSumSpr")),
    ("get_acc_val", "ReduceSum(b, a, T_(), 64); y.SetValue(0, get_acc_val())", f32, u32, lambda a, b: tree(a[None, :64]).view(u32)),
    *(
        (
            name,
            f"WholeReduceMax(b, a, 64, 3, 1, 1, 8); S value, index; {name}(value, index); y.SetValue(0, value);"
            " y.SetValue(1, index)",
            f32,
            f32,
            lambda a, b: with_index(a[:192].max(), a[:192].argmax()),
        )
        for name in ("GetReduceMaxMinCount", "GetReduceRepeatMaxMinSpr")
    ),
    ("Mean-overflows-in-half", "Duplicate(a, S(9000), 16); Mean(y, a, MeanParams{1, 16, 16}); Mean<S, float>(y[1], a, MeanParams{1, 16, 16})", f16, f16, lambda a, b: [np.inf, 9000]),
    (
        "Select-scalar-takes-any-mode",
        "Compare(T_<uint8_t>(), a, b, CMPMODE::GT, 128);"
        " Select(y, T_<uint8_t>(), a, S(7), SELMODE::VSEL_CMPMASK_SPR, 128)",
        f32,
        f32,
        lambda a, b: np.where(a > b, a, 7)[:128],
    ),
    ("Select-same-lanes", "Compare(a, b, CMPMODE::GT, 64, {1, 1, 1, 8, 8, 8}); Select<S, SELMODE::VSEL_CMPMASK_SPR>(y, a, b, 1, {1, 1, 1, 8, 8, 8})", f32, f32, lambda a, b: np.maximum(a, b)[:64]),
    ("ArithProgression", "ArithProgression(y, 3, 2, 21)", i32, i32, lambda a, b: 3 + 2 * np.arange(21)),
    ("SetPadValue", "SetPadValue(7.f); DataCopyPad(y, GA(), DataCopyExtParams{1, 12, 0, 0, 0}, {false, 1, 4, 0})", f32, f32, lambda a, b: np.r_[7, a[:3], [7] * 4]),
]:  # fmt: skip
    row(f"{name}-once", code, front(function), source, target)

# Masks, repeats and strides: the lanes and the addresses are worked out here from the documentation's rules.
for form, setup, mask, repeats, lanes, strides in [
    ("leading", "", "21", 3, lambda n: product(range(3), range(21)), ((1, 8),) * 3),
    ("whole", "", "256 / sizeof(S)", 3, lambda n: product(range(3), range(n)), STRIDES),
    ("broadcast", "", "40", 4, lambda n: product(range(4), range(40)), ((1, 8), (1, 8), (0, 1))),
    ("register", "SetVectorMask<S>(11);", None, 2, lambda n: product(range(2), range(11)), ((1, 8), (1, 4), (1, 0))),
    ("utilities", "AscendCUtils::SetMask<S>(0, 6);", None, 1, lambda n: [(0, 1), (0, 2)], STRIDES),
    *((f"reset-{i}", f"SetMaskCount(); {norm}(); SetVectorMask<S>(3); {reset}();", None, 1, lambda n: product([0], range(n)), STRIDES)
      for i, (norm, reset) in enumerate([("SetMaskNorm", "ResetMask"), ("set_mask_norm", "AscendCUtils::ResetMask"), ("SetMaskNorm", "InitSocState")])),
    ("counter", "SetMaskCount(); SetVectorMask<S, MaskMode::COUNTER>(300);", None, 1, lambda n: (divmod(i, n) for i in range(300)), ((1, 9), (2, 16), (1, 8))),
]:  # fmt: skip
    params = ", ".join(map(str, np.transpose(strides).ravel()))
    call = f"Sub<S, {str(mask is not None).lower()}>(y, a, b, {mask or 'MASK_PLACEHOLDER'}, {repeats}, {{{params}}})"
    expect = strided(np.subtract, lambda a, y, lanes=lanes: list(lanes(256 // a.itemsize)), strides)
    for dtype in FLOATS:
        row(f"mask-{form}", f"{setup} {call}; SetMaskNorm()", expect, dtype)

MODES = tuple(ROUNDINGS)
for source, target, modes, values in [
    (f32, f16, (*MODES, "ODD", "NONE"), np.arange(-2000, 2000, 19.75) + 0.25),
    (f32, f16, ("TRUNC", "FLOOR"), [65535, -65535, 65536, -65536, 1e9]),
    (f32, bf16, MODES, np.arange(-500, 500, 4.75) + 0.5),
    (f32, i32, MODES, np.r_[np.arange(-25, 25, 0.25), 3e9, -3e9, 0]),
    (f32, i64, ("RINT",), np.r_[np.arange(-25, 25, 0.25), 3e9, 1e19, 0]),
    (f16, i8, (*MODES, "NONE"), np.arange(-152, 153, 1.5)),
    (f16, u8, ("NONE",), np.arange(-20, 300, 1.5)),
    (bf16, i32, ("FLOOR",), np.arange(-26, 26, 0.25)),
    (i32, f32, MODES, np.arange(-102, 102) + (1 << 25)),
    (i64, f32, ("ROUND",), np.arange(-102, 102) * 65536 + (1 << 41)),
    (i64, i32, ("NONE",), np.arange(-102, 102) << 25),
    (i16, f16, ("RINT", "CEIL"), np.arange(4000, 4210)),
    *((source, target, ("NONE",), np.arange(-102, 102)) for source, target in [(f16, f32), (bf16, f32), (i8, f16), (i16, f32), (i32, i64)]),
]:  # fmt: skip
    for mode in modes:
        cast = front(lambda a, b, mode=mode, target=target: converted(b[:TAIL], target, mode))
        row(
            f"Cast-{mode}-from-{values[0]}",
            f"Cast(y, b, RoundMode::CAST_{mode}, {TAIL})",
            cast,
            source,
            target,
            b=values,
        )
casts.add_rows(ROWS, casts.ON_BOTH)
row("Cast-integral", f"Cast(y, a, RoundMode::CAST_FLOOR, {TAIL})", lanewise(lambda a, b: np.floor(a)))
row(
    "Cast-scaled",
    f"SetDeqScale(half(0.25)); Cast(y, a, RoundMode::CAST_NONE, {TAIL})",
    lanewise(lambda a, b: a / 4),
    i32,
    f16,
    WIDE,
)
row(
    "Cast-strided",
    "Cast(y, a, RoundMode::CAST_NONE, 64, 2, {1, 1, 8, 8})",
    front(lambda a, b: a[:256].reshape(2, 128)[:, :64]),
    f16,
    f32,
)
row(
    "Cast-int4",
    "Cast(T_<int4b_t>(), a, RoundMode::CAST_RINT, 202); Cast(y, T_<int4b_t>(), RoundMode::CAST_NONE, 202)",
    front(lambda a, b: np.clip(np.rint(a[:202]), -8, 7) + 0),
    f16,
    domain=(-10, 10),
)


for mode, holds in COMPARISONS.items():
    for dtype in (*FLOATS, i32) if mode == "EQ" else FLOATS:
        options = {"source": dtype, "target": u8, "domain": range(-2, 3)}
        expect = front(lambda a, b, f=holds: packed(f(a, b)[:256]))
        row(f"Compare-{mode}", f"Compare(y, a, b, CMPMODE::{mode}, 256)", expect, **options)
        expect = front(lambda a, b, f=holds: packed(f(a, -1)[:256]))
        row(f"Compares-{mode}", f"Compares(y, a, S(-1), CMPMODE::{mode}, 256)", expect, **options)
row(
    "Compares-drops-a-partial-repeat",
    "Compares(y, a, 1.f, CMPMODE::GT, 150)",
    front(lambda a, b: packed(a[:128] > 1)),
    f32,
    u8,
)
for dtype in FLOATS:
    chooser = "Compare(T_<uint8_t>(), a, b, CMPMODE::GT, 256); Select(y, T_<uint8_t>(), a,"
    row("Select", f"{chooser} b, SELMODE::VSEL_TENSOR_TENSOR_MODE, {TAIL})", lanewise(np.maximum), dtype)
    row(
        "Select-scalar",
        f"{chooser} S(7), SELMODE::VSEL_TENSOR_SCALAR_MODE, {TAIL})",
        lanewise(lambda a, b: np.where(a > b, a, 7)),
        dtype,
    )
    row(
        "Select-same-bits",
        f"{chooser} b, SELMODE::VSEL_CMPMASK_SPR, {TAIL})",
        front(lambda a, b: np.where(np.resize((a > b)[: 256 // a.itemsize], TAIL), a[:TAIL], b[:TAIL])),
        dtype,
    )


def repeats_of(a, count, lanes=None):
    rows = a[: count * 256 // a.itemsize].reshape(count, -1)
    return np.where(np.arange(rows.shape[1]) < (lanes or rows.shape[1]), rows, a.dtype.type(0))


def spaced(a):
    """Two repeats with a block stride of 2 and a repeat stride of 17."""
    return a[places(a, list(product(range(2), range(256 // a.itemsize))), (2, 17))].reshape(2, -1)


for dtype in FLOATS:
    per_block = 32 // dtype.itemsize
    for name, code, values in [
        ("WholeReduceSum", "WholeReduceSum(y, a, 50, 3, 1, 1, 8)", lambda a, b: tree(repeats_of(a, 3, 50))),
        ("WholeReduceMax", "WholeReduceMax(y, a, 256 / sizeof(S), 3, 1, 1, 8)", lambda a, b: with_index(repeats_of(a, 3).max(1), repeats_of(a, 3).argmax(1))),
        ("WholeReduceMin", "WholeReduceMin(y, a, 50, 3, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE)", lambda a, b: repeats_of(a, 3)[:, :50].min(1)),
        ("BlockReduceSum", "BlockReduceSum(y, a, 2, 256 / sizeof(S), 1, 1, 8)", lambda a, b: tree(repeats_of(a, 2).reshape(16, -1))),
        ("BlockReduceMax-skips", "BlockReduceMax(y, a, 1, 96 / sizeof(S), 1, 1, 8)", lambda a, b: repeats_of(a, 1).reshape(8, -1)[:3].max(1)),
        ("PairReduceSum", "PairReduceSum(y, a, 2, 256 / sizeof(S), 1, 1, 8)", lambda a, b: tree(repeats_of(a, 2).reshape(-1, 2))),
        ("ReduceRepeat-SUM", "ReduceRepeat<ReduceType::SUM>(y, a, 256 / sizeof(S), 2, 1, 2, 17)", lambda a, b: tree(spaced(a))),
        (
            "ReduceRepeat-MIN",
            "ReduceRepeat<ReduceType::MIN>(y, a, 50, 2, 1, 2, 17, ReduceOrder::ORDER_INDEX_VALUE)",
            lambda a, b: with_index(spaced(a)[:, :50].min(1), spaced(a)[:, :50].argmin(1))[:, ::-1],
        ),
        ("ReduceRepeat-MAX", "uint64_t bits[] = {0xF0, 0}; ReduceRepeat<ReduceType::MAX>(y, a, bits, 2, 1, 2, 17)", lambda a, b: with_index(spaced(a)[:, 4:8].max(1), spaced(a)[:, 4:8].argmax(1) + 4)),
        ("ReduceDataBlock", "ReduceDataBlock<ReduceType::MIN>(y, a, 256 / sizeof(S), 2, 1, 2, 17)", lambda a, b: spaced(a).reshape(16, -1).min(1)),
        ("ReducePairElem", "ReducePairElem<ReduceType::SUM>(y, a, 256 / sizeof(S), 2, 1, 2, 17)", lambda a, b: tree(spaced(a).reshape(-1, 2))),
        ("ReducePairElem-skips", "ReducePairElem<ReduceType::SUM>(y, a, 5, 1, 1, 1, 8)", lambda a, b: tree(np.r_[a[:5], 0].astype(a.dtype).reshape(-1, 2))),
        ("Mean", "Mean<S, float>(y, a, T_<uint8_t>(), MeanParams{3, 32, 19})", lambda a, b: a[:96].reshape(3, 32)[:, :19].mean(1, "f8")),
        ("ReduceSum-in-sequence", "ReduceSum(y, a, T_<S>(), 1024 / sizeof(S))", lambda a, b: np.cumsum(tree(repeats_of(a, 4)))[-1]),
        ("ReduceSum-as-a-tree", "ReduceSum(y, a, T_<S>(), 256 / sizeof(S), 4, 8)", lambda a, b: tree(tree(repeats_of(a, 4)))),
        ("ReduceMax", f"ReduceMax(y, a, T_<S>(), {TAIL}, true)", lambda a, b: with_index(a[:TAIL].max(), a[:TAIL].argmax())),
        ("ReduceMin", f"ReduceMin(y, a, T_<S>(), {TAIL})", lambda a, b: a[:TAIL].min()),
        ("ReduceMax-RA", "uint32_t s[] = {5, 13}; ReduceMax<S, Pattern::Reduce::RA>(y, a, s, true)", lambda a, b: a[:80].reshape(5, 16)[:, :13].max(0)),
        ("Sum", "Sum(y, a, SumParams{3, 32, 19})", lambda a, b: a[:96].reshape(3, 32)[:, :19].sum(1, "f8")),
        ("GatherMask", "uint64_t n; GatherMask(y, a, 2, false, 0, {1, 2, 8, 0}, n); y.SetValue(n, S(7))", lambda a, b: np.r_[repeats_of(a, 2).ravel()[1::2], 7]),
        ("GatherMask-pattern", "uint64_t n; Compares(T_<uint8_t>(), a, S(0), CMPMODE::GT, 128); GatherMask(y, a, T_<uint16_t>(), true, 100, {1, 1, 8, 0}, n)", lambda a, b: a[:100][a[:100] > 0]),
        ("Gather", "Arange(T_<int32_t>(), 400, -8, 50); Gather(y, a, T_<uint32_t>(), 32, 50)", lambda a, b: a[(432 - 8 * np.arange(50)) // a.itemsize]),
        ("Broadcast", "uint32_t to[] = {5, 7}, from[] = {5, 1}; Broadcast<S, 2, 1>(y, a, to, from)", lambda a, b: np.repeat(a[:5], 7)),
        ("Broadcast-rows", "uint32_t to[] = {3, 16}, from[] = {1, 16}; BroadCast<S, 2, 0>(y, a, to, from)", lambda a, b: np.tile(a[:16], 3)),
        (
            "Copy-counts-each-repeat",
            "SetMaskCount(); SetVectorMask<S, MaskMode::COUNTER>(160);"
            " Copy<S, false>(y, a, MASK_PLACEHOLDER, 3, {1, 1, 160 * sizeof(S) / 32, 0}); SetMaskNorm()",
            lambda a, b: np.tile(a[:160], 3),
        ),
        (
            "TransDataTo5HD",
            "LocalTensor<S> to[16], from[16];"
            " for (int i = 0; i < 16; ++i) to[i] = y[i * 32 / sizeof(S)], from[i] = a[i * 32 / sizeof(S)];"
            " TransDataTo5HD(to, from, {false, false, 1, 0, 0})",
            lambda a, b: repeats_of(a, 2).reshape(16, -1).T,
        ),
        ("DataCopy-rounds-down", "DataCopy(y, GA<S>(), 37)", lambda a, b: a[:32]),
        ("DataCopy-gaps", "DataCopy(y, GA<S>(), DataCopyParams{3, 2, 1, 0})", lambda a, b, n=per_block: a[: 9 * n].reshape(3, -1)[:, : 2 * n]),
        (
            "DataCopyPad-repeats-the-first",
            "DataCopyPad(y, GA<S>(), {2, 3 * sizeof(S), sizeof(S), 0, 0}, {false, 0, 0, 0})",
            lambda a, b, n=per_block: [np.r_[r[:3], [r[0]] * (n - 3)] for r in a[:8].reshape(2, 4)],
        ),
        ("DataCopyPad-value", "DataCopyPad(y, GA<S>(), {1, 3 * sizeof(S), 0, 0, 0}, {true, 2, 1, S(7)})", lambda a, b, n=per_block: np.r_[7, 7, a[:3], [7] * (n - 5)]),
        (
            "DataCopyPad-out",
            "DataCopyPad(GW<S>(), a, DataCopyExtParams{16, 3 * sizeof(S), 0, 0, 0}); PipeBarrier<PIPE_ALL>();"
            " DataCopy(y, GW<S>(), 48)",
            lambda a, b, n=per_block: a[: 16 * n].reshape(16, n)[:, :3],
        ),
        (
            "atomic-type",
            "DataCopy(GW<S>(), a, 64); PipeBarrier<PIPE_ALL>(); SetAtomicAdd<int32_t>(); SetAtomicType<S>();"
            " DataCopy(GW<S>(), b, 64); DisableDmaAtomic(); PipeBarrier<PIPE_ALL>(); DataCopy(y, GW<S>(), 64)",
            lambda a, b: (a + b)[:64],
        ),
        ("atomic-off", "SetAtomicAdd<S>(); set_atomic_none(); DataCopy(GW<S>(), b, 64); PipeBarrier<PIPE_ALL>(); DataCopy(y, GW<S>(), 64)", lambda a, b: b[:64]),
        *(
            (
                name,
                f"auto w = GW<S>(); DataCopy(w, a, 64); PipeBarrier<PIPE_ALL>(); {name}(w, 21, S(7));"
                " PipeBarrier<PIPE_ALL>(); DataCopy(y, w, 64)",
                lambda a, b: np.r_[[7] * 21, a[21:64]],
            )
            for name in ("Fill", "InitGlobalMemory", "InitOutput")
        ),
    ]:  # fmt: skip
        row(name, code, front(values), dtype)
row(
    "constant-table",
    "static constexpr __gm__ float table[8] = {1, 2, 3}; GlobalTensor<float> t; t.SetGlobalBuffer((float*)table); DataCopy(y, t, 8)",
    front(lambda a, b: [1, 2, 3, 0, 0, 0, 0, 0]),
)
row("builtin-name", "Duplicate(y, S(std::is_same_v<S, __bf16>), 4)", front(lambda a, b: np.ones(4)), bf16)
row("operator-minus", "y.SetSize(70); y = a - b", front(lambda a, b: (a - b)[:70]))
row("operator-less", "a.SetSize(128); y = a < b", front(lambda a, b: packed((a < b)[:128])), f32, u8)


def descending(scores):
    return np.argsort(-scores, kind="stable")


NUMBERED = "auto index = T_<uint32_t>(); CreateVecIndex(T_<int32_t>(), 0, 128);"
for dtype in FLOATS:
    options = {"source": dtype, "target": u32, "domain": (1000, 1010)}
    unpack = "Extract(a, y, b, 4)"
    row(
        "Sort",
        f"{NUMBERED} LocalTensor<S> scores; Concat(scores, a, b, 8); Sort<S, true>(b, scores, index, a[256], 4); {unpack}",
        front(lambda a, b: descending(a[:128])),
        **options,
    )
    row(
        "Sort32",
        f"{NUMBERED} Sort32(b, a, index, 4); {unpack}",
        front(lambda a, b: descending(a[:128].reshape(4, 32)) + np.arange(0, 128, 32)[:, None]),
        **options,
    )
    lists = "auto s = T_<S>()[1024 / sizeof(S)]; const uint32_t n = GetSortOffset<S>(32); uint16_t sizes[] = {32, 32, 32, 32}; Sort32(s, a, index, 4);"
    row(
        "MrgSort",
        f"{NUMBERED} {lists} MrgSort(b, {{s, s[GetSortLen<S>(32)], s[2 * n], s[3 * n]}}, {{sizes, false, 15, 1}}); {unpack}",
        front(lambda a, b: descending(a[:128])),
        **options,
    )
row(
    "MrgSort-until-one-ends",
    "uint16_t sizes[] = {2, 4, 0, 0}; uint32_t taken[4]; MrgSort<S, true>(a, {b, b[8], b, b}, sizes, taken, 3, 1); y.SetValue(0, taken[0]); y.SetValue(1, taken[1]);"
    "uint16_t n[4]; GetMrgSortResult(n[0], n[1], n[2], n[3]); for (int i = 0; i < 4; ++i) y.SetValue(2 + i, n[i])",
    front(lambda a, b: [2, 1, 2, 1, 0, 0]),
    f32,
    u32,
    b=np.repeat([9, 7, 0, 0, 8, 6, 5, 4], 2),
)
CHOSEN = np.where(np.arange(128) % 3 == 0, 0, 256)
for dtype in FLOATS:
    for name, operands, inverted in [("Select", "a, S(9)", False), ("SelectWithBytesMask", "S(9), a", True)]:
        row(
            f"{name}-by-elements",
            f"{name}(y, {operands}, B<uint16_t>(), T_<uint8_t>(), {{2, 16, 32}})",
            front(lambda a, b, inverted=inverted: np.where((CHOSEN[np.r_[:16, 32:48]] != 0) != inverted, 9, a[:32])),
            dtype,
            b=CHOSEN.astype(u16).view(dtype),
        )
POINTERS = "auto to = (__ubuf__ S*)y.GetPhyAddr(); auto global = (__gm__ S*)GW<S>().GetPhyAddr();"
row(
    "copies-by-pointer",
    f"{POINTERS} DataCopyUB2GMImpl(global, (__ubuf__ S*)a.GetPhyAddr(), {{1, 2, 0, 0}});"
    "DataCopyPadUB2GMImpl(global + 16, (__ubuf__ S*)b.GetPhyAddr(), DataCopyExtParams{1, 12, 0, 0, 0});"
    "PipeBarrier<PIPE_ALL>(); DataCopyGM2UBImpl(to, global, {1, 2, 0, 0});"
    "DataCopyPadGm2UBImpl(to + 16, global + 16, DataCopyExtParams{1, 12, 0, 0, 0}, DataCopyPadExtParams<S>{true, 0, 5, 7})",
    front(lambda a, b: np.r_[a[:16], b[:3], [7] * 5]),
)
row(
    "TransDataTo5HD-by-pointer",
    "S *to[16], *from[16]; for (int i = 0; i < 16; ++i) to[i] = (S*)y.GetPhyAddr() + 16 * i, "
    "from[i] = (S*)a.GetPhyAddr() + 16 * i; TransDataTo5HDImpl(to, from, {})",
    front(lambda a, b: a[:256].reshape(16, 16).T),
    f16,
)
row("Transpose", "Transpose(y, a)", front(lambda a, b: a[:256].reshape(16, 16).T), f16)
row(
    "Transpose-NCHW",
    "Transpose(y, a, T_<uint8_t>(), {2, 3, 2, 8, TransposeType::TRANSPOSE_NCHW2NHWC})",
    front(lambda a, b: a[:96].reshape(2, 3, 16).transpose(0, 2, 1)),
)
row(
    "Max-keeps-NaN",
    "Max(y, a, b, 8); Min(y[8], b, a, 8)",
    front(lambda a, b: np.full(16, np.nan)),
    b=np.full(8, np.nan),
)


# What npuArch 3510 does differently has rows of its own, in test_3510_instructions.py and test_high_level.py.
ONLY_2201 = tuple(f"{name}-counts-16-bit-lanes" for name in ("And", "Or", "Not"))
ONLY_2201 += ("Compares-drops-a-partial-repeat", "ReduceMax-RA")
ONLY_2201 += ("BlockReduceMax-skips", "ReducePairElem-skips", "GetReduceMaxMinCount", "GetReduceRepeatMaxMinSpr")
