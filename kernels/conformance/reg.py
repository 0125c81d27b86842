"""The register instructions of npuArch 3510, each with what numpy gives in the lanes that its mask selects."""

import re
from dataclasses import replace

import numpy as np

from ci_runner.kernels.conformance import casts
from ci_runner.kernels.conformance.tables import (
    BITS_OF,
    COMPARISONS,
    COMPLEXES,
    CPP,
    FLOATS,
    INT64S,
    INTEGERS,
    PARTS,
    REALS,
    ROUNDINGS,
    SIGNED_INTEGERS,
    WIDE_INTEGERS,
    Row,
    Table,
    all_but,
    any_bits,
    bf16,
    c64,
    e4m3,
    e5m2,
    exact,
    f16,
    f32,
    f64,
    i8,
    i16,
    i32,
    i64,
    named,
    packed,
    quotient,
    spelled,
    tree,
    truth,
    typed,
    u8,
    u16,
    u32,
    u64,
    with_index,
)

NUMBERS = (*INTEGERS, *REALS)
WIDTHS = (u8, f16, f32, i64)
TAIL = 27
"""The lanes that the mask `m` selects. `all` selects every one."""

PREAMBLE = """Load(); using namespace Reg; using S = %s; using D = %s;
auto *pa = (__ubuf__ S*)A().GetPhyAddr(), *pb = (__ubuf__ S*)B().GetPhyAddr(); auto* py = (__ubuf__ D*)Y().GetPhyAddr();
constexpr auto& N = %s; %s { RegTensor<S, N> a, b; RegTensor<D, %s> y; UnalignReg u, v; uint32_t left = 27;
MaskReg m = UpdateMask<S, N>(left), all = CreateMask<uint8_t>(), k, j; LoadAlign(a, pa); LoadAlign(b, pb);
constexpr auto UP = PostLiteral::POST_MODE_UPDATE; constexpr auto MERGE = MaskMergeMode::MERGING;"""


ROWS = Table(
    rejected={
        "And": all_but(*INTEGERS, truth),
        "Or": all_but(*INTEGERS, truth),
        "Not": all_but(*INTEGERS, *FLOATS),
        "Move": all_but(*NUMBERS, truth),
        "Duplicate": ["double", "int4b_t"],
        "Arange": spelled(u8, u16, u32, u64),
        "Compare": spelled(truth, f64),
        "Compares": spelled(truth, f64),
        "ReduceDataBlock": spelled(*INT64S),
    }
)


def stored(name, code, expect, source=f32, target=None, domain=(0, 100), ulps=0, pair=False, b=None, cpp=None):
    """In `code`, `pa`, `pb` and `py` point to UB, and the registers `a` and `b` hold what the first two begin with.

    `expect` gives what the output begins with, masked where nothing is written. With `pair`, 64-bit types take two registers.
    With `cpp`, the registers have that type, and `source` only holds its bits.
    """

    def write(a, b, y):
        wanted = expect(a, b)
        written = np.flatnonzero(~wanted.mask) if np.ma.is_masked(wanted) else np.arange(len(wanted))
        y[written] = np.ma.getdata(wanted)[written]

    target = target or source
    name = (f"{name}-{cpp}" if cpp else named(name, source, target)) + "-pair" * pair
    types = (cpp or CPP[source], cpp or CPP[target])
    traits = ("RegTraitNumTwo" if pair and t.itemsize == 8 else "RegTraitNumOne" for t in (source, target))
    scope = "" if "__VEC_SCOPE__" in code else "__VEC_SCOPE__"
    code = f"{PREAMBLE % (*types, next(traits), scope, next(traits))} {code}; }} this->Store();"
    ROWS.add(name, types[0], Row(code, write, source, target, domain, ulps, b))


def row(name, code, expect, source=f32, target=None, domain=(0, 100), ulps=0, pair=False, b=None, cpp=None):
    """The result is the register `y`. `expect` takes `a` and `b`, and the lanes that it does not give are zero."""
    lanes, results = ((512 if pair and t.itemsize == 8 else 256) // t.itemsize for t in (source, target or source))

    def whole(a, b):
        given = np.asarray(expect(a[:lanes], b[:lanes])).reshape(-1)
        return np.concatenate([typed(given, target or source), np.zeros(results - given.size, target or source)])

    stored(name, f"{code}; StoreAlign(py, y, all)", whole, source, target, domain, ulps, pair, b, cpp)


def lanewise(function):
    return lambda a, b: function(exact(a[:TAIL]), exact(b[:TAIL]))


def placed(places, values):
    output = np.ma.masked_all(np.max(places) + 1, values.dtype)
    output[places] = values
    return output


def spread(values, group, position=0):
    output = np.zeros((values.size, group), values.dtype)
    output[:, position] = values
    return output.reshape(-1)


def zipped(even, odd):
    return np.stack([even, odd], axis=1).reshape(-1)


def in_lanes(data, lanes):
    """A register's bytes, with an equal part of `data` at the start of each lane."""
    parts = data.reshape(lanes, -1)
    return np.pad(parts, [(0, 0), (0, 256 // lanes - parts.shape[1])]).reshape(-1)


def bits(values):
    return np.unpackbits(values.view(u8), bitorder="little")


# Arithmetic
SIGNS, POSITIVE = (-100, 100), (1, 9)
# A product or a quotient with one of these is rounded once, in whichever way it is worked out.
EASY_FACTORS = [1 + 1j, 2j, -1 + 1j, -4] * 8
for name, arguments, types, domain, ulps, function in [
    ("Abs", "a", (*SIGNED_INTEGERS, *FLOATS), None, 0, lambda a, b: abs(a)),
    ("Neg", "a", (*SIGNED_INTEGERS, *FLOATS), None, 0, lambda a, b: -a),
    ("Relu", "a", (i32, i64, *FLOATS), None, 0, lambda a, b: np.maximum(a, 0)),
    ("Exp", "a", FLOATS, (-4, 4), 1, lambda a, b: np.exp(a)),
    ("Ln", "a", FLOATS, POSITIVE, 1, lambda a, b: np.log(a)),
    ("Log", "a", FLOATS, POSITIVE, 1, lambda a, b: np.log(a)),
    ("Log2", "a", FLOATS, POSITIVE, 1, lambda a, b: np.log2(a)),
    ("Log10", "a", FLOATS, POSITIVE, 2, lambda a, b: np.log10(a)),
    ("Sqrt", "a", FLOATS, POSITIVE, 0, lambda a, b: np.sqrt(a)),
    ("Add", "a, b", (*NUMBERS, *COMPLEXES), None, 0, np.add),
    ("Sub", "a, b", (*NUMBERS, *COMPLEXES), None, 0, np.subtract),
    ("Mul", "a, b", (*WIDE_INTEGERS, *REALS, *COMPLEXES), None, 0, np.multiply),
    ("Div", "a, b", (*WIDE_INTEGERS, *FLOATS, *COMPLEXES), None, 0, quotient),
    ("Max", "a, b", NUMBERS, None, 0, np.maximum),
    ("Min", "a, b", NUMBERS, None, 0, np.minimum),
    ("Xor", "a, b", INTEGERS, None, 0, np.bitwise_xor),
    ("Prelu", "a, b", FLOATS, (-4, 4), 0, lambda a, b: np.where(a > 0, a, a * b)),
    ("AbsSub", "a, b", (i64, *FLOATS), SIGNS, 0, lambda a, b: abs(a - b)),
    ("ExpSub", "a, b", (f32,), (1, 2), 1, lambda a, b: np.exp(a - b)),
    ("Adds", "a, S(3)", (*NUMBERS, *COMPLEXES), None, 0, lambda a, b: a + 3),
    ("Muls", "a, S(3)", (*WIDE_INTEGERS, *FLOATS, *COMPLEXES), None, 0, lambda a, b: a * 3),
    ("Maxs", "a, S(3)", NUMBERS, None, 0, lambda a, b: np.maximum(a, 3)),
    ("Mins", "a, S(3)", NUMBERS, None, 0, lambda a, b: np.minimum(a, 3)),
    ("LeakyRelu", "a, 0.25f", FLOATS, SIGNS, 0, lambda a, b: np.where(a > 0, a, a / 4)),
    ("ShiftLefts", "a, int16_t{3}", INTEGERS, None, 0, lambda a, b: a << 3),
    ("ShiftRights", "a, int16_t{3}", INTEGERS, None, 0, lambda a, b: a >> 3),
    ("Duplicate", "7", (*WIDTHS, bf16, c64), None, 0, lambda a, b: np.full(TAIL, 7)),
]:
    for dtype in types:
        options = {"source": dtype, "domain": domain, "b": EASY_FACTORS if dtype in COMPLEXES else None}
        row(name, f"{name}(y, {arguments}, m)", lanewise(function), ulps=ulps, **options)
        if dtype in (i64, c64):
            row(name, f"{name}(y, {arguments}, m)", lanewise(function), pair=True, **options)

for name, shift in {"ShiftLeft": np.left_shift, "ShiftRight": np.right_shift}.items():
    for dtype, pair in [*((dtype, False) for dtype in INTEGERS), (i64, True)]:
        code = f"{name}(y, a, (RegTensor<int{8 * dtype.itemsize}_t, N>&)b, m)"
        row(name, code, lanewise(shift), dtype, domain=None, pair=pair, b=np.arange(TAIL) * 5 % (8 * dtype.itemsize))

for name, arguments, function in [
    ("And", "a, b", np.bitwise_and),
    ("Or", "a, b", np.bitwise_or),
    ("Not", "a", lambda a, b: ~a),
    ("Duplicate", "pa[1]", lambda a, b: np.full(TAIL, a[1])),
]:
    for cpp, pair in [*((cpp, False) for cpp in BITS_OF), ("int64_t", True)]:
        options = {"source": BITS_OF[cpp], "domain": any_bits(cpp), "pair": pair, "cpp": cpp}
        row(f"{name}-bits", f"{name}(y, {arguments}, m)", lanewise(function), **options)
for cpp, dtype in BITS_OF.items():
    options = {"source": dtype, "domain": any_bits(cpp), "cpp": cpp}
    row("Move-bits", "Move(y, b); Move(y, a, m)", lambda a, b: np.r_[a[:TAIL], b[TAIL:]], **options)

for name, arguments, types, function in [
    ("MulAddDst", "a, b", (*WIDE_INTEGERS, *REALS), lambda a, b: a * b + a),
    ("MulDstAdd", "b, b", REALS, lambda a, b: a * b + b),
    ("Axpy", "b, S(3)", (*INT64S, *FLOATS), lambda a, b: b * 3 + a),
]:
    for dtype in types:
        row(name, f"y = a; {name}(y, {arguments}, m)", lanewise(function), dtype, domain=None)
for dtype, part in PARTS.items():
    row("Abs", "Abs(y, a, m)", lanewise(lambda a, b: abs(a)), dtype, part, ulps=1, pair=dtype == c64)

# fmt: off
row("a fused product is not rounded", "Mul(y, a, b, m); Neg(y, y, m); MulAddDst(y, a, b, m)", lanewise(lambda a, b: a * b - (a * b).astype(f32)))
row("merging", "y = b; Add<S, MERGE>(y, a, a, m)", lambda a, b: np.r_[2 * a[:TAIL], b[TAIL:]])
row("Move", "Move(y, b); Move(y, a, m)", lambda a, b: np.r_[a[:TAIL], b[TAIL:]], i16)
row("Div flushes subnormals", "Muls(a, a, 1e-41f, m); Div(y, a, b, m)", lambda a, b: 0, domain=POSITIVE)
row(
    "Div keeps subnormals",
    "static constexpr DivSpecificMode mode{MaskMergeMode::ZEROING, false, DivAlgo::PRECISION_1ULP_FTZ_FALSE};"
    " Duplicate(a, 1e-41f); Div<S, &mode>(y, a, b, m)",
    lambda a, b: np.float32(1e-41) / b[:TAIL],
    domain=POSITIVE,
)
row(
    "Exp to its limits",
    "static constexpr ExpSpecificMode mode{MaskMergeMode::ZEROING, ExpAlgo::PRECISION_1ULP_FTZ_FALSE};"
    " Exp<S, &mode>(y, b, m)",
    lanewise(lambda a, b: np.exp(b)),
    domain=(-104, 88),
    b=[np.inf, -np.inf, np.nan, 88.72, -103.9, -1e30, 0],
)
row("Exp flushes subnormals", "Exp(y, a, m)", lambda a, b: 0, domain=(-99, -90))
row("ExpSub", "ExpSub<D, S, RegLayout::ONE>(y, a, b, all)", lambda a, b: np.exp(exact(a) - b)[1::2], f16, f32, (1, 2), 1)
row("MulsCast", "MulsCast<D, S, S, RegLayout::ONE>(y, a, 3.f, m)", lambda a, b: spread(a[:TAIL] * 3, 2, 1), f32, f16)
for dtype in (i32, u32):
    row("Mull, low", "Mull(y, b, a, b, m)", lanewise(np.multiply), dtype, domain=(0, 2e9))
    row("Mull, high", "Mull(b, y, a, b, m)", lanewise(lambda a, b: a * b >> 32), dtype, domain=(-2e9 if dtype == i32 else 0, 2e9))
for dtype in (i32, u32):
    # The carry is that of unsigned numbers.
    options = {"source": u32, "domain": (0, 4e9), "cpp": CPP[dtype]}
    row("AddC", "Add(k, y, a, b, m); AddC(j, y, a, a, k, m)", lanewise(lambda a, b: 2 * a + ((a + b) >> 32)), **options)
    row("SubC", "Sub(k, y, a, b, m); SubC(j, y, b, a, k, m)", lanewise(lambda a, b: b - a - (a < b)), **options)
for dtype in (*INTEGERS, *FLOATS):
    row("Arange", "Arange(y, 5)", lambda a, b: 5 + np.arange(a.size), dtype)
row("Arange down", "Arange<S, IndexOrder::DECREASE_ORDER>(y, 5)", lambda a, b: 5 + np.arange(64)[::-1], i32)
row("Arange", "Arange(y, 1ll << 40)", lambda a, b: (1 << 40) + np.arange(64), i64, pair=True)

# Comparisons and masks
for mode, function in COMPARISONS.items():
    row(f"Compare {mode}", f"Compare<S, CMPMODE::{mode}>(k, a, b, m); Duplicate(y, 1, k)", lanewise(function), i16, domain=(-2, 2))
for dtype in (*NUMBERS, truth, f64):
    options = {"source": dtype, "domain": range(-2, 3)}
    row("Compare", "Compare<S, CMPMODE::LT>(k, a, b, m); Select(y, a, b, k)", lambda a, b: np.r_[np.minimum(a, b)[:TAIL], b[TAIL:]], **options)
    row("Compares", "Compares<S, CMPMODE::GT>(k, a, S(0), all); Select(y, a, b, k)", lambda a, b: np.where(a > 0, a, b), **options)
for dtype, pair in [(f32, False), (u64, True)]:
    row("Compares and Select", "Compares<S, CMPMODE::GT>(k, a, 50, m); Select(y, a, b, k)", lambda a, b: np.where((a > 50) & (np.arange(a.size) < TAIL), a, b), dtype, pair=pair)
for pattern, chosen in {"ALL": slice(None), "VL1": slice(1), "VL3": slice(3), "VL32": slice(32), "M3": slice(0, None, 3), "M4": slice(0, None, 4), "H": slice(64), "Q": slice(32), "ALLF": slice(0)}.items():
    row(pattern, f"k = CreateMask<S, MaskPattern::{pattern}>(); Duplicate(y, 1, k)", lambda a, b, chosen=chosen: np.isin(np.arange(128), np.arange(128)[chosen]), f16)
stored("UpdateMask counts down", "left = 150; for (int i = 0; i < 4; ++i) { k = UpdateMask<S>(left); LoadAlign(a, pa + 64 * i); StoreAlign(py + 64 * i, a, k); }", lambda a, b: a[:150])
stored(
    "updates end with their vector function",
    "left = 5; for (int i = 0; i < 2; ++i, pa += 8, py += 8) __VEC_SCOPE__ { k = UpdateMask<S>(left);"
    " LoadAlign<S, UP>(a, pa, 64); StoreAlign<S, UP>(py, a, 64, k); }",
    lambda a, b: placed(np.r_[0:5, 8:13], a[np.r_[0:5, 8:13]]),
)
row("MoveMask", "SetVectorMask<S>(0, 0b1011); k = MoveMask<S>(); Duplicate(y, 1, k)", lambda a, b: [1, 1, 0, 1])
row("MaskGenWithRegTensor", "MaskGenWithRegTensor<S, 3>(k, a); Duplicate(y, 1, k)", lambda a, b: bits(a)[192:256], u32, domain=(0, 4e9))
row("the compiler's names", "left = 5; vector_bool p = plt_b32(left, POST_UPDATE); y = a; vdup(y, 9, p, MODE_MERGING); mem_bar(VST_VLD)", lambda a, b: np.r_[[9] * 5, a[5:]])
for dtype in (u8, u16, u32):
    row("plt", f"left = 5; k = plt_b{8 * dtype.itemsize}(left, POST_UPDATE); vdup(y, 9, k, MODE_ZEROING)", lambda a, b: [9] * 5, dtype)
    row(
        "pset",
        f"k = pset_b{8 * dtype.itemsize}(PAT_VL1); j = pset_b{8 * dtype.itemsize}(PAT_ALL);"
        " vdup(y, 3, j, MODE_ZEROING); vdup(y, 9, k, MODE_MERGING)",
        lambda a, b: [9] + [3] * (a.size - 1),
        dtype,
    )
row("GetRound", "Truncate<S, GetRound<RoundMode::CAST_CEIL>()>(y, a, m)", lanewise(lambda a, b: np.ceil(a)))
row("GetRound at run time", "auto mode = GetRound<RoundMode::CAST_CEIL>(); Duplicate(y, mode == RoundMode::CAST_CEIL, m)", lambda a, b: [1] * TAIL)
row("LocalMemBar", "__VEC_SCOPE__ { StoreAlign(pb, a, m); LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>(); LoadAlign(y, pb); }", lambda a, b: np.r_[a[:TAIL], b[TAIL:]])
for name, code, function in [
    ("And", "And(k, k, j, m)", lambda k, j, m: k & j & m),
    ("Or", "Or(k, k, j, m)", lambda k, j, m: (k | j) & m),
    ("Xor", "Xor(k, k, j, m)", lambda k, j, m: (k ^ j) & m),
    ("Not", "Not(k, j, m)", lambda k, j, m: (1 - j) & m),
    ("Move", "Move(k, j, m)", lambda k, j, m: j & m),
    ("Select", "Select(k, k, j, m)", lambda k, j, m: np.where(m, k, j)),
    ("Pack", "Pack<HighLowPart::HIGHEST>(k, j)", lambda k, j, m: np.r_[np.zeros(128), j[::2]]),
    ("UnPack", "UnPack<HighLowPart::HIGHEST>(k, j)", lambda k, j, m: spread(j[128:], 2)),
    ("Interleave", "Interleave<half>(j, k, k, j)", lambda k, j, m: zipped(k.reshape(-1, 2), j.reshape(-1, 2))[256:]),
    ("DeInterleave", "DeInterleave<float>(k, j, k, j)", lambda k, j, m: np.r_[k, j].reshape(-1, 4)[::2].reshape(-1)),
]:
    stored(
        f"{name} of masks",
        f"LoadAlign(k, pa); LoadAlign(j, pb); {code}; StoreAlign(py, k)",
        lambda a, b, function=function: packed(function(bits(a[:32]), bits(b[:32]), np.arange(256) < TAIL)),
        u8,
        domain=(0, 256),
    )
for name, code, function in [
    ("upsampled", "LoadAlign<S, MaskDist::DIST_US>(k, pa + 16); StoreAlign(py, k)", lambda a: np.repeat(a[128:256], 2)),
    ("downsampled", "LoadAlign<S, MaskDist::DIST_DS>(k, pa); StoreAlign(py, k)", lambda a: a[:512:2]),
    ("packed", "LoadAlign(k, pa); StoreAlign<S, MaskDist::DIST_PACK>(py, k)", lambda a: a[:256:2]),
    ("copied with post-update", "for (int i = 0; i < 2; ++i) LoadAlign<S, UP>(k, pa, 32), StoreAlign<S, UP>(py, k, 32)", lambda a: a[:512]),
    ("stored unaligned", "auto* p = (__ubuf__ float*)py; for (int i = 0; i < 5; ++i) LoadAlign(k, pa + 32 * i), StoreUnAlign(p, k, u); StoreUnAlignPost(p, u, 0)", lambda a: a[:1280:4]),
]:
    stored(f"a mask is {name}", code, lambda a, b, function=function: packed(function(bits(a))), u8, domain=(0, 256))

# Conversions
def cast(layout=0, rounding="RINT", saturation="SAT", merge="ZEROING", mask="all"):
    trait = f"RegLayout({layout}), SatMode::{saturation}, MaskMergeMode::{merge}, RoundMode::CAST_{rounding}"
    return f"static constexpr CastTrait trait{{{trait}}}; Cast<D, S, trait>(y, a, {mask})"


for source, target in [(f16, f32), (bf16, f32), (i8, f16), (u8, u32), (i8, i32), (i16, f32), (i32, i64), (e4m3, f32), (e5m2, f32)]:
    group = target.itemsize // source.itemsize
    row("Cast", cast(group - 1), lambda a, b, group=group: exact(a[group - 1 :: group]), source, target)
for source, target in [(f32, f16), (f32, bf16), (f32, e4m3), (f32, e5m2), (i32, u8), (i32, i16), (u16, u8), (i64, i32), (i64, f32), (i32, f32), (f16, bf16)]:
    group = source.itemsize // target.itemsize
    row("Cast", cast(group - 1, mask="m"), lambda a, b, group=group: spread(a[:TAIL], group, group - 1), source, target)
for source, target in [(i32, i64), (i64, f32)]:
    row("Cast", cast(), lambda a, b: a, source, target, pair=True)
for name, function in ROUNDINGS.items():
    row(f"Cast {name}", cast(rounding=name), lambda a, b, function=function: function(exact(a)), f16, i16, (-600, 600))
    row(f"Truncate {name}", f"Truncate<S, RoundMode::CAST_{name}>(y, a, m)", lanewise(lambda a, b, function=function: function(a)), f16, domain=(-600, 600))
for dtype in REALS:
    row("Truncate", "Truncate<S, RoundMode::CAST_FLOOR>(y, a, m)", lanewise(lambda a, b: np.floor(a)), dtype, domain=SIGNS)
for (source, target), mode in casts.ON_REGISTERS.items():
    # The narrower type lies at the start of each lane of the wider. Values of 4 bits go in pairs.
    widths = casts.bits_of(source), casts.bits_of(target)
    together = 2 if 4 in widths else 1
    lanes = 2048 // (together * max(widths))
    values, given = casts.samples(source, target, together * lanes)
    given, result = (in_lanes(data, lanes) for data in (given, casts.rounded(values, target, mode)[1]))
    trait = f"RegLayout::ZERO, SatMode::SAT, MaskMergeMode::ZEROING, RoundMode::CAST_{mode}"
    call = f"Cast<{target}, {source}, trait>((RegTensor<{target}>&)y, (RegTensor<{source}>&)b, all)"
    code = f"static constexpr CastTrait trait{{{trait}}}; {call}"
    row(f"Cast-{source}-to-{target}", code, lambda a, b, result=result: result, u8, b=given)
row("a widening Cast obeys the source's mask", cast(1, mask="m"), lambda a, b: a[1:TAIL:2], f16, f32)
row("Cast merges", f"Duplicate(y, 7); {cast(1, merge='MERGING', mask='m')}", lambda a, b: zipped(np.full(64, 7), np.r_[a[:TAIL], [7] * (64 - TAIL)]), f32, f16)
row("the control register overrules NO_SAT", cast(saturation="NO_SAT"), lambda a, b: spread(a.clip(0, 255), 2), i16, u8, (-600, 600))
row("NO_SAT wraps", f"SetCtrlSpr<60, 60>(0); {cast(saturation='NO_SAT')}; SetCtrlSpr<60, 60>(1)", lambda a, b: spread(a, 2), i16, u8, (-600, 600))
row("SAT keeps floats finite", f"SetCtrlSpr<60, 60>(0); {cast()}; SetCtrlSpr<60, 60>(1)", lambda a, b: spread(a.clip(-65504, 65504), 2), f32, f16, (-2e5, 2e5))
row(
    "values of 4 bits go in pairs",
    "RegTensor<int4x2_t> n; static constexpr CastTrait t{RegLayout::TWO}; Cast<int4x2_t, S, t>(n, a, all);"
    " Cast<D, int4x2_t, t>(y, n, all)",
    lambda a, b: a,
    i16,
    f16,
    (-8, 8),
)

# Reductions
def tail(a, neutral=0):
    return np.where(np.arange(a.size) < TAIL, a, a.dtype.type(neutral))


for dtype, pair in [*((t, False) for t in (*FLOATS, i32, u32, *INT64S)), (i64, True)]:
    row("Reduce SUM", "Reduce<ReduceType::SUM>(y, a, m)", lambda a, b: tree(tail(a)), dtype, pair=pair)
    row("Reduce MAX", "Reduce<ReduceType::MAX>(y, a, m)", lambda a, b: with_index(a[:TAIL].max(), a[:TAIL].argmax()), dtype, domain=(1, 9), pair=pair)
    row("Reduce MIN", "Reduce<ReduceType::MIN>(y, a, m)", lambda a, b: with_index(a[:TAIL].min(), a[:TAIL].argmin()), dtype, domain=(1, 9), pair=pair)
for dtype in WIDE_INTEGERS:
    sums = {i16: i32, u16: u32}.get(dtype, dtype)
    row("Reduce SUM of any", "Reduce<ReduceType::SUM>(y, a, all)", lambda a, b: a.sum(), dtype, sums, None)
    row("Reduce MAX of any", "Reduce<ReduceType::MAX>(y, a, all)", lambda a, b: with_index(a.max(), a.argmax()), dtype, domain=None)
    row("ReduceDataBlock SUM", "ReduceDataBlock<ReduceType::SUM>(y, a, all)", lambda a, b: a.reshape(8, -1).sum(1), dtype, sums, None)
    row("ReduceDataBlock MIN", "ReduceDataBlock<ReduceType::MIN>(y, a, all)", lambda a, b: a.reshape(8, -1).min(1), dtype, domain=None)
row("Reduce of no lanes", "k = CreateMask<S, MaskPattern::ALLF>(); Reduce<ReduceType::MAX>(y, a, k)", lambda a, b: -np.inf)
for dtype in FLOATS:
    row("ReduceDataBlock SUM", "ReduceDataBlock<ReduceType::SUM>(y, a, m)", lambda a, b: tree(tail(a).reshape(8, -1)), dtype)
    row("ReduceDataBlock MAX", "ReduceDataBlock<ReduceType::MAX>(y, a, m)", lambda a, b: tail(a, -np.inf).reshape(8, -1).max(axis=1), dtype)
    row("ReduceDataBlock with a mode", "ReduceDataBlock<ReduceType::MAX, S, MaskMergeMode::ZEROING>(y, a, all)", lambda a, b: a.reshape(8, -1).max(axis=1), dtype)
    row("ReduceDataBlock MIN", "ReduceDataBlock<ReduceType::MIN>(y, a, m)", lambda a, b: tail(a, np.inf).reshape(8, -1).min(axis=1), dtype)
    row("PairReduceElem", "PairReduceElem(y, a, m)", lambda a, b: tree(tail(a).reshape(-1, 2)), dtype)
for kind, function in {"FREQUENCY": lambda counts: counts, "ACCUMULATE": np.cumsum}.items():
    for half in (0, 1):
        row(
            f"Histograms {kind} {half}",
            f"Duplicate(y, 2); Histograms<S, D, HistogramsBinType::BIN{half}, HistogramsType::{kind}>(y, a, m)",
            lambda a, b, function=function, half=half: (
                2 + function(np.bincount(a[:TAIL], minlength=256)).reshape(2, -1)[half]
            ),
            u8,
            u16,
            (0, 256),
        )

# Between lanes
for dtype, pair in [(u8, False), (f16, False), (f32, False), (i64, True)]:
    for half, results in enumerate(("y, a", "a, y")):
        row(f"Interleave {half}", f"Interleave({results}, a, b)", lambda a, b, half=half: zipped(a, b).reshape(2, -1)[half], dtype, pair=pair)
        row(f"DeInterleave {half}", f"DeInterleave({results}, a, b)", lambda a, b, half=half: np.r_[a, b][half::2], dtype, pair=pair)
    row("Duplicate a lane", "Duplicate(y, a, m)", lambda a, b: np.full(TAIL, a[0]), dtype, pair=pair)
for dtype in (u8, u16, u32):
    row("Gather from a register", "Gather(y, a, b)", lambda a, b: a[b.astype(int) % a.size], dtype, domain=(0, 256))
    row("Squeeze", "Compares<S, CMPMODE::GT>(k, b, 50, all); Squeeze(y, a, k)", lambda a, b: a[b > 50], dtype)
    row("Unsqueeze", "Compares<S, CMPMODE::GT>(k, b, 50, all); Unsqueeze(y, k)", lambda a, b: np.r_[0, np.cumsum(b > 50)[:-1]], dtype)
for narrow, wide in [(u8, u16), (u16, u32), (u32, u64)]:
    row("Pack low", "Pack(y, a)", lambda a, b: a, wide, narrow, (0, 60000))
    row("Pack high", "Pack<D, S, HighLowPart::HIGHEST>(y, a)", lambda a, b: np.r_[0 * a, a], wide, narrow, (0, 60000))
    row("UnPack low", "UnPack(y, a)", lambda a, b: a[: a.size // 2], narrow, wide, (0, 256))
row("Pack", "Pack(y, a)", lambda a, b: a, i64, u32, SIGNS, pair=True)
row("UnPack", "UnPack(y, a)", lambda a, b: a, i32, i64, SIGNS, pair=True)
row("UnPack high", "UnPack<D, S, HighLowPart::HIGHEST>(y, a)", lambda a, b: a[128:], i8, i16, SIGNS)
row("a pair holds the halves apart", "y = (RegTensor<D>&)a.reg[1]", lambda a, b: a >> 32, i64, i32, (-1e15, 1e15), pair=True)

# Loads
for name, types, function in [
    ("BRC_B%d", (u8, f16, f32), lambda a, n: np.full(n, a[0])),
    ("US_B%d", (u8, f16), lambda a, n: np.repeat(a[: n // 2], 2)),
    ("DS_B%d", (u8, f16), lambda a, n: a[: 2 * n : 2]),
    ("UNPACK_B%d", (u8, f16, f32), lambda a, n: spread(a[: n // 2], 2)),
    ("UNPACK4_B%d", (u8,), lambda a, n: spread(a[:64], 4)),
    ("E2B_B%d", (f16, f32), lambda a, n: np.repeat(a[:8], n // 8)),
    ("BLK", (f16,), lambda a, n: np.tile(a[:16], 8)),
]:
    for dtype in types:
        dist = name.replace("%d", str(8 * dtype.itemsize))
        stored(f"load {dist}", f"LoadAlign<S, LoadDist::DIST_{dist}>(y, pa + 32); StoreAlign(py, y, all)", lambda a, b, function=function: function(a[32:], 256 // a.itemsize), dtype)
for dtype in (u8, f16, f32):
    width, lanes = 8 * dtype.itemsize, 256 // dtype.itemsize
    stored(
        "load DINTLV",
        f"LoadAlign<S, LoadDist::DIST_DINTLV_B{width}>(a, b, pa); StoreAlign(py, a, all);"
        f" StoreAlign(py + {lanes}, b, all)",
        lambda a, b, n=lanes: np.r_[a[: 2 * n : 2], a[1 : 2 * n : 2]],
        dtype,
    )
    stored("store INTLV", f"StoreAlign<S, StoreDist::DIST_INTLV_B{width}>(py, a, b, m)", lambda a, b, n=lanes: zipped(a[:n], b[:n]), dtype)
    stored("store FIRST_ELEMENT", f"StoreAlign<S, StoreDist::DIST_FIRST_ELEMENT_B{width}>(py + 3, a, k)", lambda a, b: placed([3], a[:1]), dtype)
    stored("store NORM", f"StoreAlign<S, StoreDist::DIST_NORM_B{width}>(py, a, m)", lambda a, b: a[:TAIL], dtype)
row("load blocks", "LoadAlign<S, DataCopyMode::DATA_BLOCK_COPY>(y, pa, 0, m)", lambda a, b: np.tile(a[:8], 4))
stored(
    "blocks with strides",
    "for (int i = 0; i < 2; ++i) LoadAlign<S, DataCopyMode::DATA_BLOCK_COPY, UP>(y, pa, 2, 1, all), StoreAlign<S, DataCopyMode::DATA_BLOCK_COPY, UP>(py, y, 2, 1, all)",
    lambda a, b: a[:128],
)
stored("store blocks", "StoreAlign<S, DataCopyMode::DATA_BLOCK_COPY>(py, a, 3, m)", lambda a, b: placed(np.arange(TAIL) // 8 * 24 + np.arange(TAIL) % 8, a[:TAIL]))
stored("post-update", "for (int i = 0; i < 3; ++i) LoadAlign<S, UP>(y, pa, 64), StoreAlign<S, UP>(py, y, 64, all)", lambda a, b: a[:192])
stored(
    "AddrReg",
    "for (int i = 0; i < 2; ++i) for (int n = 0; n < 2; ++n) LoadAlign(y, pa, CreateAddrReg<S>(i, 64, n, 128)), StoreAlign(py, y, CreateAddrReg<S>(i, 128, n, 64), all)",
    lambda a, b: a[:256].reshape(2, 2, 64).transpose(1, 0, 2).reshape(-1),
)

# Stores, and addresses that are not aligned
for dist, source, target in [("PACK_B16", u16, u8), ("PACK_B32", u32, u16), ("PACK_B64", u64, u32), ("PACK4_B32", u32, u8)]:
    stored(f"store {dist}", f"StoreAlign<D, StoreDist::DIST_{dist}>(py, (RegTensor<D>&)a, m)", lambda a, b, target=target: a[:TAIL].astype(target), source, target, (0, 60000))
stored("a store with holes", "k = CreateMask<S, MaskPattern::M3>(); StoreAlign(py, a, k)", lambda a, b: placed(np.arange(0, 64, 3), a[:64:3]))
for dtype, pair in [*((t, False) for t in WIDTHS), (i64, True)]:
    stored("masked store", "StoreAlign(py, a, m)", lambda a, b: a[:TAIL], dtype, pair=pair)
    for step in (1, TAIL):
        stored(
            f"unaligned by {step}",
            "pa += 3, py += 5; LoadUnAlignPre(u, pa);"
            f" for (int i = 0; i < 7; ++i) LoadUnAlign(y, u, pa, {step}), StoreUnAlign(py, y, v, {step});"
            " StoreUnAlignPost(py, v, 0)",
            lambda a, b, n=7 * step: placed(5 + np.arange(n), a[3 : 3 + n]),
            dtype,
            pair=pair,
        )
stored("unaligned without a stride", "LoadUnAlignPre(u, pa + 3); for (int i = 0; i < 2; ++i) LoadUnAlign(y, u, pa + 3 + 64 * i), StoreAlign(py + 64 * i, y, all)", lambda a, b: a[3:131])
stored("Load and Store", "Reg::Load(y, pa + 1); Reg::Store(py + 3, y, 9)", lambda a, b: placed(3 + np.arange(9), a[1:10]), f16)
stored(
    "unaligned with AddrReg",
    "pa += 1, py += 3; AddrReg r;"
    " for (int i = 0; i < 2; ++i) r = CreateAddrReg<S>(i, 64), LoadUnAlignPre(u, pa, r), LoadUnAlign(y, u, pa, r, 0), StoreUnAlign(py, y, v, r);"
    " StoreUnAlignPost(py, v, r)",
    lambda a, b: placed(3 + np.arange(128), a[1:129]),
)
stored("a block's tail waits for StoreUnAlignPost", "StoreUnAlign(py, a, u, 11)", lambda a, b: a[:8])
stored(
    "squeezed stores",
    "AscendC::ClearSpr<SpecialPurposeReg::AR>(); for (int i = 0; i < 3; ++i) { LoadAlign(a, pa + 64 * i);"
    " Compares<S, CMPMODE::GT>(k, a, 50, all); Squeeze<S, Reg::GatherMaskMode::STORE_REG>(y, a, k);"
    " StoreUnAlign(py + 1, y, u); } StoreUnAlignPost(py + 1, u);"
    " Duplicate(y, AscendC::GetSpr<SpecialPurposeReg::AR>()); Reg::Store(py, y, 1)",
    lambda a, b: np.r_[4 * (a[:192] > 50).sum(), a[:192][a[:192] > 50]],
    i32,
)

# By index
for source, target, index, pair in [(u8, u16, "int16_t", False), (f16, f16, "int16_t", False), (f32, f32, "int32_t", False), (i64, i64, "int32_t", True), (i64, i64, "int64_t", False)]:
    for step in (1, 19):
        indices = f"RegTensor<{index}> i; Arange(i, 0); Muls(i, i, {step}, all); auto& at = (RegTensor<u{index}>&)i; left = {TAIL}; k = UpdateMask<{index}>(left);"
        stored(f"Gather by {step}", f"{indices} Gather(y, pa, at, k); StoreAlign(py, y, k)", lambda a, b, step=step: a[::step][:TAIL], source, target, pair=pair)
        stored(f"Scatter by {step}", f"{indices} Scatter(py, a, at, k)", lambda a, b, step=step: placed(np.arange(TAIL) * step, a[:: 2 if a.itemsize == 1 else 1][:TAIL]), source, pair=pair)
stored(
    "GatherB",
    "RegTensor<int32_t> i; Arange(i, 0); Muls(i, i, 96, all); GatherB(y, pa, (RegTensor<uint32_t>&)i, all);"
    " StoreAlign(py, y, all)",
    lambda a, b: a.reshape(-1, 16)[:24:3].reshape(-1),
    f16,
)

# Rows that run again under the older names, with each pattern replaced.
for name, older in {
    "MulAddDst-float32": {"MulAddDst": "Mula"},
    "MulDstAdd-float32": {"MulDstAdd": "FusedMulDstAdd"},
    "AbsSub-float32": {"AbsSub": "FusedAbsSub"},
    "ExpSub-float16-float32": {"ExpSub": "FusedExpSub"},
    "MulsCast-float32-float16": {"MulsCast": "FusedMulsCast"},
    "Move-int16": {"Move": "Copy"},
    "AddC-uint32_t": {"Add": "AddCarryOut", "AddC": "AddCarryOuts"},
    "SubC-uint32_t": {"Sub": "SubCarryOut", "SubC": "SubCarryOuts"},
    "Compares and Select-float32": {"Compares": "CompareScalar"},
    "Squeeze-uint16": {"Squeeze": "GatherMask"},
    "Unsqueeze-uint16": {"Unsqueeze": "PrefixSum"},
    **{
        f"{name} of masks-uint8": {name: "Mask" + {"Move": "Mov", "Select": "Sel"}.get(name, name)}
        for name in ("And", "Or", "Xor", "Not", "Move", "Select", "Pack", "UnPack", "Interleave", "DeInterleave")
    },
    **{
        f"Reduce{span} {kind}-float32": {
            f"Reduce{span}<ReduceType::{kind}": f"Reduce{kind.title()}{span and 'With'}{span}<DefaultType"
        }
        for span in ("", "DataBlock")
        for kind in ("SUM", "MAX", "MIN")
    },
    **{name: {"(Load|Store)Align": "DataCopy"} for name in ("post-update-float32", "AddrReg-float32", "blocks with strides-float32")},
    f"unaligned by {TAIL}-float16": {"(Load|Store)UnAlign": "DataCopyUnAlign", "LoadUnAlignPre": "DataCopyUnAlignPre", "StoreUnAlignPost": "DataCopyUnAlignPost"},
    **{name: {new: f"DataCopy{new}"} for name, new in {"Gather by 19-float32": "Gather", "GatherB-float16": "GatherB", "Scatter by 19-float32": "Scatter"}.items()},
}.items():
    code = ROWS[name].code
    for new, old in older.items():
        code = re.sub(rf"\b{new}\b", old, code)
    ROWS[f"{name}, as it was called"] = replace(ROWS[name], code=code)
# fmt: on
