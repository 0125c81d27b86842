"""Each vector instruction and copy gives what numpy gives, and leaves every other byte alone."""

import math
from fractions import Fraction
from functools import cache

import numpy as np
import pytest

from tests.model.tables import TAIL, Table, bf16, each, f16, f32, front, i8, i16, i32, i64, lanewise, u8, u16, u32

ROWS = Table()
row = ROWS.row

FLOATS, SIGNED, WIDE = (f16, f32), (f16, f32, i16, i32), (-30000, 30000)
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
    *((name, (f32,), domain, 4, function) for name, domain, function in [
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
    ]),
]:  # fmt: skip
    for dtype in types:
        row(name, f"{name}(y, a, {TAIL})", lanewise(lambda a, b, f=function: f(a)), dtype, domain=domain, ulps=ulps)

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
    ("Fmod", None, (f32,), POSITIVE, np.fmod),
    ("Power", "Power", (f32, i32), (1, 6), np.power),
    (None, "LeakyRelu", FLOATS, (-9, 9), lambda a, b: np.where(a < 0, a * b, a)),
    (None, "ShiftLeft", (i16, u32), (0, 30000), np.left_shift),
    (None, "ShiftRight", (i16, i32), WIDE, np.right_shift),
    (None, "ClampMax", (f32,), (-9, 9), np.minimum),
    (None, "ClampMin", (f32,), (-9, 9), np.maximum),
]:
    for dtype in types:
        options = {"source": dtype, "domain": domain, "ulps": int(name == "Power" and dtype == f32)}
        if name:
            row(name, f"{name}(y, a, b, {TAIL})", lanewise(function), **options)
        if scalar_name:
            code = f"{scalar_name}(y, a, S(3), {TAIL})"
            row(f"{scalar_name}-scalar", code, lanewise(lambda a, b, f=function: f(a, 3)), **options)

for name, call, function in [
    ("Axpy", "Axpy(y, a, S(3), %d)", lambda a, b: a * 3 + 2),
    ("MulAddDst", "MulAddDst(y, a, b, %d)", lambda a, b: a * b + 2),
    ("FusedMulAdd", "FusedMulAdd(y, a, b, %d)", lambda a, b: a * 2 + b),
    ("MulAddRelu", "MulAddRelu(y, a, b, %d)", lambda a, b: np.maximum(a * 2 + b, 0)),
]:
    for dtype in FLOATS:
        row(name, f"Duplicate(y, D(2), {TAIL}); {call % TAIL}", lanewise(function), dtype, domain=POSITIVE, ulps=1)
row("MulAddDst", f"Duplicate(y, 2.f, {TAIL}); MulAddDst(y, a, b, {TAIL})", lanewise(lambda a, b: a * b + 2), f16, f32)
row("Exp-series", f"Exp<S, 10>(y, a, {TAIL})", lanewise(lambda a, b: np.exp(a)), ulps=1)
row("bits-of-a-scalar", "y.SetValue(0, GetScalarBitcodeValue(S(1.5)))", front(lambda a, b: [0x3FC00000]), f32, u32)
row("And-counts-16-bit-lanes", "And(y, a, b, 20)", front(lambda a, b: (a & b)[:10]), i32, domain=(0, 1 << 30))

for name, code, source, target, function in [
    ("AddReluCast", "AddReluCast(y, a, b, 64)", f32, f16, lambda a, b: np.maximum(a + b, 0)[:64]),
    ("SubReluCast", "SubReluCast(y, a, b, 64)", f32, f16, lambda a, b: np.maximum(a - b, 0)[:64]),
    ("MulCast", "MulCast(y, a, b, 64)", f16, i8, lambda a, b: np.rint(a.astype(f32) * b)[:64]),
    ("FusedMulAddRelu", "Duplicate(y, 2.f, 64); FusedMulAddRelu(y, a, b, 64)", f32, f32, lambda a, b: np.maximum(a * 2 + b, 0)[:64]),
    ("Swish", "Swish(y, a, 64, 0.f)", f32, f32, lambda a, b: a[:64] / 2),
    ("CompareScalar", "CompareScalar(y, a, 1.f, CMPMODE::LT, 64)", f32, u8, lambda a, b: np.packbits(a[:64] < 1, bitorder="little")),
    ("GetCmpMask", "SetCmpMask(a); GetCmpMask(y)", f32, f32, lambda a, b: a[:4]),
    ("Gatherb", "auto at = T_<uint32_t>(); for (int i = 0; i < 8; ++i) at.SetValue(i, (7 - i) * 32); Gatherb(y, a, at, 1, {1, 8})", i32, i32, lambda a, b: a[:64].reshape(8, 8)[::-1]),
    ("BlockReduceMin", "BlockReduceMin(y, a, 1, 64, 1, 1, 8)", f32, f32, lambda a, b: a[:64].reshape(8, 8).min(1)),
    ("RepeatReduceSum", "Cast(a, a, RoundMode::CAST_RINT, 128); RepeatReduceSum(y, a, 2, 64, 0, 1, 1, 8)", f32, f32, lambda a, b: np.rint(a[:128]).reshape(2, 64).sum(1)),
    ("GetAccVal", "Cast(a, a, RoundMode::CAST_RINT, 64); ReduceSum(b, a, T_(), 64); y.SetValue(0, GetAccVal<S>())", f32, f32, lambda a, b: np.rint(a[:64]).sum()),
    ("ArithProgression", "ArithProgression(y, 3, 2, 21)", i32, i32, lambda a, b: 3 + 2 * np.arange(21)),
    ("SetPadValue", "SetPadValue(7.f); DataCopyPad(y, GA(), DataCopyExtParams{1, 12, 0, 0, 0}, {false, 1, 4, 0})", f32, f32, lambda a, b: np.r_[7, a[:3], [7] * 4]),
]:  # fmt: skip
    row(f"{name}-once", code, front(function), source, target)
SCALARS = {
    "CeilDivision(7, 2)": 4, "GetBitCount<1>(0xF1)": 5, "GetBitCount<0>(0xF1)": 59, "GetSFFValue<1>(0x28)": 3,
    "GetSFFValue<0>(7)": 3, "CountLeadingZero(0xFF)": 56, "CountBitsCntSameAsSignBit(0x0F00000000000000)": 3,
    "(ScalarCast<float, int32_t, RoundMode::CAST_ROUND>(2.5f))": 3, "ToFloat(ToBfloat16(257.f))": 256,
}  # fmt: skip
code = ";".join(f"y.SetValue({i}, {call})" for i, call in enumerate(SCALARS))
row("scalar-functions", code, front(lambda a, b: list(SCALARS.values())), i32)

# Masks, repeats and strides: the lanes and the addresses are worked out here from the documentation's rules.
for form, setup, mask, lanes, repeats, blocks, strides in [
    ("leading", "", "21", lambda n: range(21), 3, (1, 1, 1), (8, 8, 8)),
    ("bitwise", "uint64_t bits[] = {0xF0F00000000000A5, sizeof(S) == 2};", "bits", lambda n: [i for i in range(n) if (0x1F0F00000000000A5 >> i) & 1], 2, (1, 1, 1), (8, 8, 8)),
    ("strided", "", "256 / sizeof(S)", range, 3, (2, 1, 3), (17, 9, 25)),
    ("broadcast", "", "40", lambda n: range(40), 4, (1, 1, 0), (8, 8, 1)),
    ("register", "SetVectorMask<S>(11);", None, lambda n: range(11), 2, (1, 1, 1), (8, 4, 0)),
    ("counter", "SetMaskCount(); SetVectorMask<S, MaskMode::COUNTER>(300);", None, None, 1, (1, 2, 1), (9, 16, 8)),
]:  # fmt: skip

    def strided(a, b, y, lanes=lanes, repeats=repeats, blocks=blocks, strides=strides):
        per_block, per_repeat = 32 // a.itemsize, 256 // a.itemsize
        counted = [divmod(i, per_repeat) for i in range(300)]
        for repeat, lane in [(r, i) for r in range(repeats) for i in lanes(per_repeat)] if lanes else counted:
            block, within = divmod(lane, per_block)
            d, s, t = (
                (repeat * far + block * near) * per_block + within for near, far in zip(blocks, strides, strict=True)
            )
            y[d] = a[s] - b[t]

    params = ", ".join(map(str, blocks + strides))
    call = f"Sub<S, {str(mask is not None).lower()}>(y, a, b, {mask or 'MASK_PLACEHOLDER'}, {repeats}, {{{params}}})"
    for dtype in FLOATS:
        row(f"mask-{form}", f"{setup} {call}; SetMaskNorm(); ResetMask()", strided, dtype)


def rounded(value, mode, target):
    """By exact arithmetic on the two neighbours."""
    if target.kind in "iu":
        low, high = math.floor(value), math.ceil(value)
        odd = low if low % 2 else high
    else:
        bits = np.array(float(value)).astype(target).view(f"u{target.itemsize}")
        near = {Fraction(float(n.view(target))): n % 2 for n in (bits - 1, bits, bits + 1)} if value else {0: 1}
        low, high = max(n for n in near if n <= value), min(n for n in near if n >= value)
        odd = low if near[low] else high
    toward_zero, away = sorted((low, high), key=abs)
    tie = value - low == high - value
    nearest = low if value - low < high - value else high
    choices = {"FLOOR": low, "CEIL": high, "TRUNC": toward_zero, "ODD": odd, "ROUND": away if tie else nearest}
    result = choices.get(mode, low + high - odd if tie else nearest)
    return float(result) if target.kind not in "iu" else min(max(result, np.iinfo(target).min), np.iinfo(target).max)


MODES = ("RINT", "FLOOR", "CEIL", "ROUND", "TRUNC")
for source, target, modes, values in [
    (f32, f16, (*MODES, "ODD", "NONE"), np.arange(-2000, 2000, 19.75) + 0.25),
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

        def cast(a, b, y, mode=mode):
            exact = (Fraction(int(x) if b.dtype.kind in "iu" else float(x)) for x in b[:TAIL])
            y[:TAIL] = [rounded(value, mode, y.dtype) for value in exact]

        row(f"Cast-{mode}", f"Cast(y, b, RoundMode::CAST_{mode}, {TAIL})", cast, source, target, b=values)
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


def packed(truths):
    return np.packbits(truths, bitorder="little")


for mode, holds in {"LT": np.less, "GT": np.greater, "EQ": np.equal, "LE": np.less_equal, "GE": np.greater_equal, "NE": np.not_equal}.items():  # fmt: skip
    code = f"Compare(y, a, b, CMPMODE::{mode}, 256)"
    row(f"Compare-{mode}", code, front(lambda a, b, f=holds: packed(f(a, b)[:256])), f16, u8, (1000, 1004))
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


def tree(rows):
    """The sums of rows whose length is a power of two, added as the hardware adds them."""
    return rows[..., 0] if rows.shape[-1] == 1 else tree(rows[..., ::2] + rows[..., 1::2])


def repeats_of(a, count, lanes=None):
    rows = a[: count * 256 // a.itemsize].reshape(count, -1)
    return np.where(np.arange(rows.shape[1]) < (lanes or rows.shape[1]), rows, a.dtype.type(0))


def with_index(values, indices):
    return np.stack([values, np.asarray(indices).astype(f"u{values.itemsize}").view(values.dtype)], axis=-1)


for dtype in FLOATS:
    per_block = 32 // dtype.itemsize
    for name, code, values in [
        ("WholeReduceSum", "WholeReduceSum(y, a, 50, 3, 1, 1, 8)", lambda a, b: tree(repeats_of(a, 3, 50))),
        ("WholeReduceMax", "WholeReduceMax(y, a, 256 / sizeof(S), 3, 1, 1, 8)", lambda a, b: with_index(repeats_of(a, 3).max(1), repeats_of(a, 3).argmax(1))),
        ("WholeReduceMin", "WholeReduceMin(y, a, 50, 3, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE)", lambda a, b: repeats_of(a, 3)[:, :50].min(1)),
        ("BlockReduceSum", "BlockReduceSum(y, a, 2, 256 / sizeof(S), 1, 1, 8)", lambda a, b: tree(repeats_of(a, 2).reshape(16, -1))),
        ("BlockReduceMax", "BlockReduceMax(y, a, 1, 96 / sizeof(S), 1, 1, 8)", lambda a, b: repeats_of(a, 1).reshape(8, -1)[:3].max(1)),
        ("PairReduceSum", "PairReduceSum(y, a, 2, 256 / sizeof(S), 1, 1, 8)", lambda a, b: tree(repeats_of(a, 2).reshape(-1, 2))),
        ("ReduceSum-in-sequence", "ReduceSum(y, a, T_<S>(), 1024 / sizeof(S))", lambda a, b: np.cumsum(tree(repeats_of(a, 4)))[-1]),
        ("ReduceSum-as-a-tree", "ReduceSum(y, a, T_<S>(), 256 / sizeof(S), 4, 8)", lambda a, b: tree(tree(repeats_of(a, 4)))),
        ("ReduceMax", f"ReduceMax(y, a, T_<S>(), {TAIL}, true)", lambda a, b: with_index(a[:TAIL].max(), a[:TAIL].argmax())),
        ("ReduceMin", f"ReduceMin(y, a, T_<S>(), {TAIL})", lambda a, b: a[:TAIL].min()),
        ("ReduceMax-RA", "uint32_t s[] = {5, 13}; ReduceMax<S, Pattern::Reduce::RA>(y, a, s, true)", lambda a, b: a[:80].reshape(5, 16)[:, :13].max(0)),
        ("Sum", "Sum(y, a, SumParams{3, 32, 19})", lambda a, b: a[:96].reshape(3, 32)[:, :19].sum(1, "f8")),
        ("Brcb", "Brcb(y, a, 2, {1, 8})", lambda a, b, n=per_block: np.repeat(a[:16], n)),
        ("GatherMask", "uint64_t n; GatherMask(y, a, 2, false, 0, {1, 2, 8, 0}, n); y.SetValue(n, S(7))", lambda a, b: np.r_[repeats_of(a, 2).ravel()[1::2], 7]),
        ("GatherMask-pattern", "uint64_t n; Compares(T_<uint8_t>(), a, S(0), CMPMODE::GT, 128); GatherMask(y, a, T_<uint16_t>(), true, 100, {1, 1, 8, 0}, n)", lambda a, b: a[:100][a[:100] > 0]),
        ("Gather", "Arange(T_<int32_t>(), 400, -8, 50); Gather(y, a, T_<uint32_t>(), 32, 50)", lambda a, b: a[(432 - 8 * np.arange(50)) // a.itemsize]),
        ("CreateVecIndex", f"CreateVecIndex(y, S(5), {TAIL})", lambda a, b: np.arange(TAIL) + 5),
        ("Broadcast", "uint32_t to[] = {5, 7}, from[] = {5, 1}; Broadcast<S, 2, 1>(y, a, to, from)", lambda a, b: np.repeat(a[:5], 7)),
        ("Broadcast-rows", "uint32_t to[] = {3, 16}, from[] = {1, 16}; Broadcast<S, 2, 0>(y, a, to, from)", lambda a, b: np.tile(a[:16], 3)),
        ("Copy", "Copy(y, a, 256 / sizeof(S), 2, {1, 1, 8, 0})", lambda a, b: np.tile(repeats_of(a, 1), 2)),
        ("Copy-counts-each-repeat", "SetMaskCount(); SetVectorMask<S, MaskMode::COUNTER>(160); Copy<S, false>(y, a, MASK_PLACEHOLDER, 3, {1, 1, 160 * sizeof(S) / 32, 0}); SetMaskNorm()", lambda a, b: np.tile(a[:160], 3)),
        ("TransDataTo5HD", "LocalTensor<S> to[16], from[16]; for (int i = 0; i < 16; ++i) to[i] = y[i * 32 / sizeof(S)], from[i] = a[i * 32 / sizeof(S)]; TransDataTo5HD(to, from, {false, false, 1, 0, 0})", lambda a, b: repeats_of(a, 2).reshape(16, -1).T),
        ("DataCopy-rounds-down", "DataCopy(y, GA<S>(), 37)", lambda a, b: a[:32]),
        ("DataCopy-gaps", "DataCopy(y, GA<S>(), DataCopyParams{3, 2, 1, 0})", lambda a, b, n=per_block: a[: 9 * n].reshape(3, -1)[:, : 2 * n]),
        ("DataCopyPad-repeats-the-first", "DataCopyPad(y, GA<S>(), {2, 3 * sizeof(S), sizeof(S), 0, 0}, {false, 0, 0, 0})", lambda a, b, n=per_block: [np.r_[r[:3], [r[0]] * (n - 3)] for r in a[:8].reshape(2, 4)]),
        ("DataCopyPad-value", "DataCopyPad(y, GA<S>(), {1, 3 * sizeof(S), 0, 0, 0}, {true, 2, 1, S(7)})", lambda a, b, n=per_block: np.r_[7, 7, a[:3], [7] * (n - 5)]),
        ("DataCopyPad-out", "DataCopyPad(GW<S>(), a, DataCopyExtParams{16, 3 * sizeof(S), 0, 0, 0}); PipeBarrier<PIPE_ALL>(); DataCopy(y, GW<S>(), 48)", lambda a, b, n=per_block: a[: 16 * n].reshape(16, n)[:, :3]),
        *((f"atomic-{op}", f"DataCopy(GW<S>(), a, 64); PipeBarrier<PIPE_ALL>(); SetAtomic{op}<S>(); DataCopy(GW<S>(), b, 64); SetAtomicNone(); PipeBarrier<PIPE_ALL>(); DataCopy(y, GW<S>(), 64)", lambda a, b, f=f: f(a, b)[:64])
          for op, f in {"Add": np.add, "Max": np.maximum, "Min": np.minimum}.items()),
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
        f"{NUMBERED} Sort<S, true>(b, a, index, a[256], 4); {unpack}",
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
        f"{NUMBERED} {lists} MrgSort(b, {{s, s[n], s[2 * n], s[3 * n]}}, {{sizes, false, 15, 1}}); {unpack}",
        front(lambda a, b: descending(a[:128])),
        **options,
    )
row(
    "MrgSort-until-one-ends",
    "uint16_t sizes[] = {2, 4, 0, 0}; uint32_t taken[4]; MrgSort<S, true>(a, {b, b[8], b, b}, sizes, taken, 3, 1); y.SetValue(0, taken[0]); y.SetValue(1, taken[1])",
    front(lambda a, b: [2, 1]),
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
ONLY_2201 = ("And-counts-16-bit-lanes", "Compares-drops-a-partial-repeat", "ReduceMax-RA")
RUNS = [("ascend910b", name) for name in ROWS]
RUNS += [("ascend950", name) for name in ROWS if not name.startswith(ONLY_2201)]


@pytest.fixture(scope="module")
def bench_for(new_bench):
    return cache(lambda soc: new_bench(ROWS.snippets, soc=soc))


@pytest.mark.parametrize(("soc", "name"), RUNS)
def test_it_gives_what_numpy_gives(bench_for, soc, name):
    ROWS[name].check(bench_for(soc), name)
