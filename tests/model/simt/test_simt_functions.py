"""Each scalar function of SIMT gives the value that numpy, torch or its documentation gives."""

import math
import operator
from dataclasses import dataclass
from functools import cache, partial
from itertools import product

import numpy as np
import pytest
from ml_dtypes import finfo

from ci_runner.kernels.conformance.tables import (
    COMPARISONS,
    CPP,
    ROUNDINGS,
    bf16,
    converted,
    f16,
    f32,
    f64,
    i32,
    i64,
    u16,
    u32,
    u64,
)
from tests.model.simt.snippets import simt

COUNT = 256
T = np.arange(COUNT)
SPECIAL = (0.0, -0.0, np.inf, -np.inf, np.nan, 0.5, -0.5, 1.5, 2.5, 1.0, -1.0)
PAIRS = {f16: "half2", bf16: "bfloat162", f32: "float2"}


@dataclass(frozen=True)
class Operands:
    """The rows that have the same ones run in one launch."""

    dtype: np.dtype
    span: tuple = (-4, 4)
    special: bool = True
    saturating: bool = False

    def draw(self):
        random = np.random.default_rng(0)
        if self.dtype.kind in "iu":
            limits = np.iinfo(self.dtype)
            values = random.integers(limits.min + 1, limits.max, (2, COUNT), self.dtype, endpoint=True)
            return values >> random.integers(0, limits.bits, values.shape).astype(self.dtype)
        values = random.uniform(*self.span, (2, COUNT))
        if self.special:
            values[:, : len(SPECIAL) ** 2] = np.reshape(np.meshgrid(SPECIAL, SPECIAL), (2, -1))
        return values.astype(self.dtype)


@dataclass(frozen=True)
class Row:
    code: str
    expected: object
    """Of `x` and `z`, as float64 or as Python's integers."""
    operands: Operands
    gives: np.dtype
    ulps: int


ROWS = {}


def row(code, expected, given=f32, gives=None, ulps=0, **operands):
    """Thread `t` has `x` and `z`. With its neighbour's they form the pairs `p` and `q`, and `own` picks its half of one."""
    name = f"{code} of {given}" + "".join(f", {key} {value}" for key, value in operands.items())
    assert name not in ROWS
    ROWS[name] = Row(code, expected, Operands(given, **operands), gives or given, ulps)


def special(name):
    return lambda x: getattr(pytest.importorskip("torch").special, name)(pytest.importorskip("torch").tensor(x)).numpy()


def of_x(function):
    return lambda x, z: function(x)


def of_integers(function):
    return np.frompyfunc(function, 2, 1)


def of_pi(function, zeros):
    """For functions of pi * x, whose zeros numpy misses."""
    return lambda x: np.where(x % 1 == zeros, 0, function(np.pi * x))


def second_order(kind):
    return lambda x: 2 / x * special(f"bessel_{kind}1")(x) - special(f"bessel_{kind}0")(x)


def in_both_spellings(name, simt_name, arguments, expected, **options):
    for spelling in (f"{name}f", f"Simt::{simt_name or name.title()}"):
        row(arguments.replace("F(", f"{spelling}("), expected, **options)


def remainder(x, z):
    return np.where(np.isinf(z) & np.isfinite(x), x, x - np.rint(x / z) * z)


def norm(*values):
    return np.hypot.reduce(np.broadcast_arrays(*values))


def fused(dtype, x, z, addend):
    return converted(x * z + addend, dtype, "RINT").astype(f64)


def complex_product(x, z, dtype):
    """In the documented order, with `x` as the addend."""
    fma, (x0, x1), (z0, z1) = partial(fused, dtype), x.reshape(-1, 2).T, z.reshape(-1, 2).T
    return np.stack([fma(-x1, z1, fma(x0, z0, x0)), fma(x1, z0, fma(x0, z1, x1))], 1).ravel()


# fmt: off
# Floats
MATHS = {
    **{name: getattr(np, name) for name in ("floor", "ceil", "trunc", "rint", "sqrt", "cbrt", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "round": ROUNDINGS["ROUND"], "nearbyint": np.rint, "rsqrt": lambda x: 1 / np.sqrt(x), "rcbrt": lambda x: 1 / np.cbrt(x),
    "exp10": lambda x: 10**x, "logb": lambda x: np.floor(np.log2(abs(x))), "sinpi": of_pi(np.sin, 0), "cospi": of_pi(np.cos, 0.5),
}
SIMT_NAMES = {"nearbyint": "NearbyInt", "log1p": "Log1p", "fmod": "Mod", "copysign": "CopySign", "nextafter": "NextAfter"}
POSITIVE = {"span": (1.2, 2), "special": False}
for name, function in MATHS.items():
    in_both_spellings(name, SIMT_NAMES.get(name), "F(x)", of_x(function), ulps=2)
for name, function in {"erf": "erf", "erfc": "erfc", "erfcx": "erfcx", "erfinv": "erfinv", "lgamma": "gammaln", "normcdf": "ndtr", "normcdfinv": "ndtri"}.items():
    in_both_spellings(name, None, "F(x)", of_x(special(function)), span=(-1, 2), ulps=4)
for name, function in {"pow": np.power, "atan2": np.arctan2, "fmod": np.fmod, "remainder": remainder, "hypot": np.hypot, "rhypot": lambda x, z: 1 / np.hypot(x, z), "copysign": np.copysign, "fdim": lambda x, z: np.where(x <= z, 0, x - z)}.items():
    in_both_spellings(name, SIMT_NAMES.get(name), "F(x, z)", function, ulps=1)
for name, simt_name, arguments, expected, options in [
    ("fabs", "Abs", "F(x)", of_x(abs), {}),
    ("fmax", "Max", "F(x, z)", np.fmax, {}),
    ("fmin", "Min", "F(x, z)", np.fmin, {}),
    ("fma", None, "F(x, z, -(x * z))", lambda x, z: x * z - (x * z).astype(f32), {}),
    ("nextafter", "NextAfter", "F(x, z)", lambda x, z: np.nextafter(x.astype(f32), z.astype(f32)), {}),
    ("tanpi", None, "F(x)", lambda x, z: np.tan(np.pi * x), {**POSITIVE, "ulps": 1}),
    ("erfcinv", None, "F(x)", lambda x, z: special("ndtri")(x / 2) / -np.sqrt(2), {"span": (-1, 2), "ulps": 2}),
    ("erfcx", None, "F(x * 16)", lambda x, z: special("erfcx")(x * 16), {**POSITIVE, "ulps": 2}),
    ("tgamma", None, "F(fabsf(x))", lambda x, z: np.exp(special("gammaln")(abs(x))), {"ulps": 8}),
    *((f"cyl_bessel_i{n}", f"CylBesselI{n}", "F(x)", lambda x, z, n=n: np.where(np.isinf(x), x if n else np.inf, special(f"i{n}")(x)), {"ulps": 2}) for n in (0, 1)),
    *((f"j{n}", None, "F(x)", lambda x, z, n=n: np.where(np.isinf(x), 0, special(f"bessel_j{n}")(x)), {"span": (-1, 2), "ulps": 2}) for n in (0, 1)),
    *((f"y{n}", None, "F(x)", of_x(special(f"bessel_y{n}")), {**POSITIVE, "ulps": 2}) for n in (0, 1)),
    *((f"{kind}n", None, "F(2, x)", of_x(second_order(kind)), {**POSITIVE, "ulps": 2}) for kind in "jy"),
    *((f"{r}norm{n}d", f"{r}norm".title() + f"{n}d", f"F(x, z{', 2.f' * (n - 2)})", lambda x, z, n=n, r=r: norm(x, z, *[2] * (n - 2)) ** (-1 if r else 1), {"ulps": 1}) for n, r in product((3, 4), ("", "r"))),
    *((f"{r}norm", None, "({ float both[] = {x, z}; F(2, both); })", lambda x, z, r=r: norm(x, z) ** (-1 if r else 1), {"ulps": 1}) for r in ("", "r")),
    ("ilogb", None, "F(x)", lambda x, z: np.where(np.isinf(x), 2**31 - 1, np.where(abs(x) > 0, MATHS["logb"](x), -(2**31))), {"gives": i32}),
    *((name, simt_name, "F(x, t % 9 - 4)", lambda x, z: np.ldexp(x, T % 9 - 4), {}) for name, simt_name in [("ldexp", None), ("scalbn", "ScaLbn")]),
    ("remquo", "RemQuo", "({ int n; F(x, z / 4, &n) + 8 * n; })", lambda x, z: remainder(x, z / 4) + 8 * np.rint(4 * x / z), {**POSITIVE, "ulps": 1}),
]:
    in_both_spellings(name, simt_name, arguments, expected, **options)
for address, (sincos, sincospi, frexp) in {"&": ("sincosf", "sincospif", "frexpf"), "": ("Simt::Sincos", "Simt::Sincospi", "Simt::Frexp")}.items():
    row(f"({{ float s, c; {sincos}(x, {address}s, {address}c); t % 2 ? s : c; }})", lambda x, z: np.where(T % 2, np.sin(x), np.cos(x)), ulps=2)
    row(f"({{ float s, c; {sincospi}(x, {address}s, {address}c); t % 2 ? s : c; }})", lambda x, z: np.where(T % 2, MATHS["sinpi"](x), MATHS["cospi"](x)), ulps=1)
    row(f"({{ int e; const float m = {frexp}(x, {address}e); t % 2 ? m : e; }})", lambda x, z: np.where(T % 2, *np.frexp(x)))
row("({ float whole, part = modff(x, &whole); t % 2 ? part : whole; })", lambda x, z: np.where(T % 2, *np.modf(x)))
row("scalblnf(x, t % 9 - 4)", lambda x, z: np.ldexp(x, T % 9 - 4))
row("__saturatef(x)", lambda x, z: np.clip(np.nan_to_num(x), 0, 1))
row("Simt::Log<float>(x)", of_x(np.log), ulps=1)
for name in ("exp", "log", "floor"):
    row(f"__{name}f(x)", of_x(MATHS[name]), ulps=2)
for name in ("fdividef", "__fdividef"):
    row(f"{name}(x, z)", np.divide)
for prefix, (name, mode) in product(("l", "ll"), [("rint", "RINT"), ("round", "ROUND")]):
    row(f"{prefix}{name}f(x)", lambda x, z, mode=mode: converted(x, i64, mode), gives=i64)
for dtype in PAIRS:
    for name, simt_name in {"isnan": "IsNan", "isinf": "IsInf", "isfinite": "IsFinite"}.items():
        for spelling in (name, f"Simt::{simt_name}", *[f"__h{name}"] * (dtype != f32 and name != "isfinite")):
            row(f"{spelling}(x)", of_x(getattr(np, name)), dtype, i32)
    row("signbit(x)", of_x(np.signbit), dtype, i32)

# Narrow floats, alone and in pairs
for dtype in (f16, bf16):
    for name in ("Exp", "Floor"):
        row(f"Simt::{name}(x)", of_x(MATHS[name.lower()]), dtype, ulps=1)
    for name, function in {"Max": np.fmax, "Min": np.fmin}.items():
        row(f"Simt::{name}(x, z)", function, dtype)
    for name in ("sin", "cos", "tanh", "exp", "exp2", "exp10", "log", "log2", "log10", "sqrt", "rsqrt", "floor", "ceil", "rint", "trunc", "rcp"):
        for code in (f"h{name}(x)", f"own(h2{name}(p))"):
            row(code, of_x(MATHS.get(name, np.reciprocal)), dtype, ulps=int(name not in ("floor", "ceil", "rint", "trunc")))
    for name, suffix, count, function in [
        ("abs", "", 1, of_x(abs)), ("neg", "", 1, of_x(operator.neg)),
        ("add", "", 2, np.add), ("sub", "", 2, np.subtract), ("mul", "", 2, np.multiply), ("div", "", 2, np.divide),
        ("max", "", 2, np.fmax), ("min", "", 2, np.fmin), ("max", "_nan", 2, np.maximum), ("min", "_nan", 2, np.minimum),
        ("fma", "", 3, lambda x, z, dtype=dtype: fused(dtype, x, z, x)), ("fma", "_relu", 3, lambda x, z, dtype=dtype: np.maximum(fused(dtype, x, z, x), 0)),
    ]:
        row(f"__h{name}{suffix}({', '.join('xzx'[:count])})", function, dtype)
        row(f"own(__h{name}x2{suffix}({', '.join('pqp'[:count])}))", function, dtype)
    row("own(__hcmadd(p, q, p))", lambda x, z, dtype=dtype: complex_product(x, z, dtype), dtype)
    row("own(__isnanx2(p))", of_x(np.isnan), dtype)
    for (mode, order), u in product(COMPARISONS.items(), ("", "u")):
        name = mode.lower() + u

        def holds(x, z, order=order, for_nan=bool(u)):
            return np.where(np.isnan(x) | np.isnan(z), for_nan, order(x, z))

        row(f"__h{name}(x, z)", order if (name, dtype) == ("ne", f16) else holds, dtype, i32)
        row(f"own(__h{name}x2(p, q))", holds, dtype)
        row(f"__hb{name}x2(p, q)", lambda x, z, holds=holds: holds(x, z).reshape(-1, 2).all(1).repeat(2), dtype, i32)
        row(f"__h{name}x2_mask(p, q)", lambda x, z, holds=holds: (holds(x, z).reshape(-1, 2) @ [0xFFFF, 0xFFFF0000]).repeat(2), dtype, u32)

# Conversions
NAMES = {"float": f32, "half": f16, "bfloat16": bf16, "int": i32, "uint": u32, "ll": i64, "ull": u64}
MODES = {"rn": "RINT", "rz": "TRUNC", "rd": "FLOOR", "ru": "CEIL", "rna": "ROUND"}
# The forms that saturate do so only once the control register lets them.
SATURATING = {"span": (-2e5, 2e5), "saturating": True}
for (source, given), (target, gives) in product(NAMES.items(), repeat=2):
    if not {given, gives} & set(PAIRS) or (gives == f32 and given.itemsize == 2):
        continue
    for suffix, mode in (MODES | ({"ro": "ODD"} if (given, gives) == (f32, f16) else {})).items():
        calls = [(f"__{source}2{target}_{suffix}", "%s(x)")]
        if given == f32 and gives.itemsize == 2:
            calls.append((f"__float22{target}2_{suffix}", "own(%s(p))"))
        for name, call in calls:
            row(call % name, of_x(ROUNDINGS[mode]) if given == gives else lambda x, z, to=gives, mode=mode: converted(x, to, mode), given, gives)
            if gives.itemsize == 2 and (given.itemsize == 4 or (given, gives) == (bf16, f16)):
                row(call % f"{name}_sat", lambda x, z, to=gives, mode=mode: converted(x, to, mode, saturate=True), given, gives, **SATURATING)
row("__float2half_rn(x)", lambda x, z: converted(x, f16, "RINT"), gives=f16, **SATURATING)
row("__float2half_rn_sat(x)", lambda x, z: converted(x, f16, "RINT"), gives=f16)
row("Simt::Cast<half, float, RoundMode::CAST_EVEN>(x)", lambda x, z: x, gives=f16)
row("Simt::Cast<int32_t, float, RoundMode::CAST_ZERO, Simt::SatMode::SAT>(x * 0x1p30f)", lambda x, z: converted(x * 2**30, i32, "TRUNC"), gives=i32)
for name, dtype in [("half", f16), ("bfloat16", bf16)]:
    row(f"__float2{name}(x)", lambda x, z: x, gives=dtype)
    row(f"own(__floats2{name}2_rn(x, z))", lambda x, z: np.where(T % 2, z, x), gives=dtype)
    row(f"__{name}2float(x)", lambda x, z: x, dtype, f32)
    row(f"own(__{name}22float2(p))", lambda x, z: x, dtype, f32)
    row(f"own(__halves2{name}2(x, z))", lambda x, z: np.where(T % 2, z, x), dtype)
    row("own(__lowhigh2highlow(p))", lambda x, z: x[T ^ 1], dtype)
    row(f"__ushort_as_{name}(x)", lambda x, z, dtype=dtype: x.astype(u16).view(dtype), u16, dtype)
    for half, at in {"low": T & ~1, "high": T | 1}.items():
        row(f"__{half}2float(p)", lambda x, z, at=at: x[at], dtype, f32)
        row(f"__{half}2{name}(p)", lambda x, z, at=at: x[at], dtype)
        row(f"own(__{half}2{name}2(p))", lambda x, z, at=at: x[at], dtype)
        row(f"own(__{half}s2{name}2(p, q))", lambda x, z, at=at: np.where(T % 2, z[at], x[at]), dtype)
row("own(__bfloat162bfloat162(x))", lambda x, z: x, bf16)
row("own(__float2bfloat162_rn(x))", lambda x, z: x, gives=bf16)
for name, dtype in [("int", i32), ("uint", u32)]:
    row(f"__float_as_{name}(x)", lambda x, z, dtype=dtype: x.astype(f32).view(dtype), gives=dtype)
    row(f"__{name}_as_float(x)", lambda x, z, dtype=dtype: x.astype(dtype).view(f32), dtype, f32)
for (name, element), count in product({"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "long": "i8", "ulong": "u8", "longlong": "i8", "ulonglong": "u8", "float": "f4"}.items(), (2, 3, 4)):
    members = ", ".join(f"{-n}" for n in range(1, count + 1))
    row(f"make_{name}{count}({members})[t % {count}]", lambda x, z, e=element, n=count: (-1 - T % n).astype(e), i32, f64)

# Integers
for dtype in (u32, u64):
    bits = 8 * dtype.itemsize
    for name, function in {"brev": lambda x, n=bits: int(f"{x:0{n}b}"[::-1], 2), "clz": lambda x, n=bits: n - x.bit_length(), "popc": int.bit_count, "ffs": lambda x: (x & -x).bit_length()}.items():
        for spelling in (f"__{name}", f"Simt::{name.title()}"):
            row(f"{spelling}(x)", of_integers(of_x(function)), dtype)
    row("({ T magic, shift; GetUintDivMagicAndShift(magic, shift, T(z / 2 + 1)); Simt::UintDiv<T>(x / 2, magic, shift); })", lambda x, z: x // 2 // (z // 2 + 1), dtype)
for name, dtype in {"__mulhi": i32, "__umulhi": u32, "__mul64hi": i64, "__umul64hi": u64}.items():
    for spelling in (name, "Simt::MulHi"):
        row(f"{spelling}(x, z)", lambda x, z, bits=8 * dtype.itemsize: x * z >> bits, dtype)
for u, dtype, wide in [("", i32, i64), ("u", u32, u64)]:
    row("__mul_i32toi64(x, z)", operator.mul, dtype, wide)
    row(f"__{u}mul24(x, z)", lambda x, z, sign=0 if u else 2**23: math.prod((it + sign) % 2**24 - sign for it in (x, z)) % 2**32, dtype, u32)
    row(f"__{u}hadd(x, z)", lambda x, z: (x + z) // 2, dtype)
    row(f"__{u}rhadd(x, z)", lambda x, z: (x + z + 1) // 2, dtype)
    row(f"__{u}sad(x, z, 5)", lambda x, z: (abs(x - z) + 5) % 2**32, dtype, u32)
for (prefix, dtype), (name, function) in product({"u": u32, "ll": i64, "ull": u64}.items(), {"max": np.maximum, "min": np.minimum}.items()):
    row(f"{prefix}{name}(x, z)", function, dtype)
    row(f"Simt::{name.title()}(x, z)", function, dtype)
for name in ("labs", "llabs", "Simt::Abs"):
    row(f"{name}(x)", of_x(abs), i64)
for name in ("__byte_perm", "Simt::BytePerm"):
    row(f"{name}(x, z, 0x7430u)", lambda x, z: x & 0xFF | x >> 24 << 8 | (z & 0xFF) << 16 | z >> 24 << 24, u32)
# fmt: on


def layout(operands):
    """Where the results of each row begin in the output, and its size."""
    names = [name for name, row in ROWS.items() if row.operands == operands]
    *starts, size = np.cumsum([0, *(COUNT * ROWS[name].gives.itemsize for name in names)])
    return dict(zip(names, starts, strict=True)), int(size)


def snippet(operands):
    body = "const T x = a[t], z = b[t]; const auto own = [&](auto pair) { return t % 2 ? pair.y : pair.x; };"
    if pair := PAIRS.get(operands.dtype):
        body += f"const auto p = make_{pair}(a[t & ~1], a[t | 1]), q = make_{pair}(b[t & ~1], b[t | 1]);"
    for name, start in layout(operands)[0].items():
        body += f"reinterpret_cast<{CPP[ROWS[name].gives]}*>(y + {start})[t] = {ROWS[name].code};"
    return "SetCtrlSpr<60, 60>(0);" * operands.saturating + simt(
        body, COUNT, given=CPP[operands.dtype], gives="uint8_t"
    )


SNIPPETS = {str(operands): snippet(operands) for operands in dict.fromkeys(row.operands for row in ROWS.values())}


@pytest.fixture(scope="module")
def results(new_bench):
    bench = new_bench(SNIPPETS, soc="ascend950", traced=True)

    @cache
    def launch(operands):
        starts, size = layout(operands)
        ran = bench.run(str(operands), *operands.draw(), output_bytes=size)
        assert ran.findings == ()
        return {name: np.frombuffer(ran.y, ROWS[name].gives, COUNT, start) for name, start in starts.items()}

    return launch


@pytest.mark.compares
@pytest.mark.parametrize("name", ROWS)
def test_a_function_gives_the_expected_values(results, name):
    row = ROWS[name]
    with np.errstate(all="ignore"):
        x, z = row.operands.draw().astype(object if row.operands.dtype.kind in "iu" else f64)
        expected, actual = np.asarray(row.expected(x, z)).astype(row.gives), results(row.operands)[name]

        if row.gives.kind in "iu":
            np.testing.assert_array_equal(actual, expected)
        else:
            np.testing.assert_allclose(actual.astype(f64), expected.astype(f64), row.ulps * float(finfo(row.gives).eps))
