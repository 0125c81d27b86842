"""Each scalar function of SIMT gives the value that numpy, torch or its documentation gives."""

import operator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest
from ml_dtypes import bfloat16, finfo

from tests.model.simt.snippets import simt

COUNT = 256
C_TYPES = {"f4": "float", "f2": "half", bfloat16: "bfloat16_t", "i4": "int32_t", "u4": "uint32_t", "i8": "int64_t", "u8": "uint64_t"}  # fmt: skip
SPECIAL = (0.0, -0.0, np.inf, -np.inf, np.nan, 0.5, -0.5, 1.5, 2.5, 1.0, -1.0)


@dataclass(frozen=True)
class Row:
    expected: object
    """Of the operands as float64, or as Python's integers."""
    given: object = "f4"
    gives: object = None
    span: tuple = (-4, 4)
    ulps: int = 0


def special(name):
    def compute(*operands):
        torch = pytest.importorskip("torch")
        return getattr(torch.special, name)(torch.from_numpy(operands[0])).numpy()

    return compute


def of_x(function):
    return lambda x, _: function(x)


def away(x):
    return np.trunc(x + np.copysign(0.5, x))


def finite(function):
    return lambda x, _: np.where(np.isfinite(x), function(x), np.nan)


def exactly(function, zeros):
    """For functions of pi * x, whose zeros numpy misses."""
    return finite(lambda x: np.where(x % 1 == zeros, 0, function(np.pi * x)))


INTEGRAL = {"rn": np.rint, "rz": np.trunc, "rd": np.floor, "ru": np.ceil, "rna": away}


def to_integer(mode, dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return lambda x, _: [int(min(max(float(it), low), high)) for it in np.nan_to_num(INTEGRAL[mode](x))]


def to_float(mode, dtype):
    """Rounds in exact arithmetic, to the spacing that the type has there."""
    choose = {"rn": round, "rz": int, "rd": lambda x: x // 1, "ru": lambda x: -(-x // 1)}
    choose["rna"] = lambda x: int(x + Fraction(1 if x > 0 else -1, 2))
    choose["ro"] = lambda x: x if x.denominator == 1 else x // 1 | 1

    def one(value):
        if not np.isfinite(float(value)) or value == 0:
            return value
        step = Fraction(2) ** (max(int(np.frexp(float(value))[1]) - 1, finfo(dtype).minexp) - finfo(dtype).nmant)
        return float(choose[mode](Fraction(value) / step) * step)

    return lambda x, _: [one(value) for value in x]


def each(function):
    return lambda x, y: [function(a, b) for a, b in zip(x, y, strict=True)]


FLOAT_MATHS = {
    **{name: getattr(np, name) for name in ("floor", "ceil", "trunc", "rint", "sqrt", "cbrt", "fabs", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "round": away, "nearbyint": np.rint, "rsqrt": lambda x: 1 / np.sqrt(x), "rcbrt": lambda x: 1 / np.cbrt(x),
    "exp10": lambda x: 10**x, "logb": lambda x: np.floor(np.log2(abs(x))),
}  # fmt: skip
TORCH_MATHS = {"erf": "erf", "erfc": "erfc", "erfcx": "erfcx", "erfinv": "erfinv", "lgamma": "gammaln", "normcdf": "ndtr", "normcdfinv": "ndtri"}  # fmt: skip
ORDERS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
NAMES = {"float": "f4", "half": "f2", "bfloat16": bfloat16}
INTEGERS = {"int": "i4", "uint": "u4", "ll": "i8", "ull": "u8"}

ROWS = [
    *((f"{name}f(x)", Row(of_x(function), ulps=2)) for name, function in FLOAT_MATHS.items()),
    *((f"{name}f(x)", Row(special(function), span=(-1, 2), ulps=4)) for name, function in TORCH_MATHS.items()),
    ("erfcinvf(x)", Row(lambda x, _: special("ndtri")(x / 2) / -np.sqrt(2), span=(0, 2), ulps=2)),
    ("erfcxf(x * 16)", Row(lambda x, _: special("erfcx")(x * 16), span=(0, 4), ulps=2)),
    ("tgammaf(fabsf(x))", Row(lambda x, _: np.exp(special("gammaln")(abs(x))), ulps=8)),
    *((f"cyl_bessel_i{n}f(x)", Row(lambda x, _, n=n: np.where(np.isinf(x), x if n else np.inf, special(f"i{n}")(x)), ulps=2)) for n in (0, 1)),
    *((f"j{n}f(x)", Row(lambda x, _, n=n: np.where(np.isinf(x), 0, special(f"bessel_j{n}")(x)), span=(-2, 2), ulps=2)) for n in (0, 1)),
    ("sinpif(x)", Row(exactly(np.sin, 0), ulps=1)),
    ("cospif(x)", Row(exactly(np.cos, 0.5), ulps=1)),
    ("({ float s, c; sincosf(x, &s, &c); s / c; })", Row(of_x(np.tan), ulps=4)),
    ("({ float whole; modff(x, &whole); })", Row(lambda x, _: np.modf(x)[0])),
    ("({ int e; const float m = frexpf(x, &e); ldexpf(m, e + 1); })", Row(lambda x, _: 2 * x)),
    ("({ float both[] = {x, z}; normf(2, both); })", Row(np.hypot, ulps=1)),
    *((f"{name}f(x, z)", Row(function, ulps=1)) for name, function in {"pow": np.power, "atan2": np.arctan2, "fmod": np.fmod, "hypot": np.hypot, "fmax": np.fmax, "fmin": np.fmin, "fdivide": np.divide}.items()),
    ("rnorm3df(x, z, 2)", Row(lambda x, y: 1 / np.hypot(np.hypot(x, y), 2), ulps=1)),
    ("fmaf(x, z, -(x * z))", Row(lambda x, y: x * y - (x * y).astype("f4"))),
    ("__saturatef(x)", Row(lambda x, _: np.clip(np.nan_to_num(x), 0, 1))),
    *((f"{name}(x)", Row(of_x(getattr(np, name)), dtype, "i4")) for name in ("isnan", "isinf", "isfinite", "signbit") for dtype in NAMES.values()),
    ("lroundf(x)", Row(to_integer("rna", "i8"), gives="i8")),
    # The forms in Simt
    *((f"Simt::{name}(x)", Row(of_x(FLOAT_MATHS[name.lower()]), dtype, ulps=1)) for name in ("Exp", "Floor") for dtype in NAMES.values()),
    *((f"Simt::{name}(x, z)", Row(function, dtype)) for name, function in {"Max": np.fmax, "Min": np.fmin}.items() for dtype in ("f2", "f4")),
    ("Simt::Abs(x)", Row(lambda x, _: [abs(it) for it in x], "i8")),
    ("Simt::Log<float>(x)", Row(of_x(np.log), ulps=1)),
    ("Simt::Cast<half, float, RoundMode::CAST_EVEN>(x)", Row(to_float("rn", "f2"), gives="f2")),
    ("Simt::Cast<int32_t, float, RoundMode::CAST_ZERO, Simt::SatMode::SAT>(x)", Row(to_integer("rz", "i4"), gives="i4", span=(-4e9, 4e9))),
    # Narrow floats
    *(row for dtype in ("f2", bfloat16) for row in (
        *((f"h{name}(x)", Row(of_x(FLOAT_MATHS[name]), dtype, ulps=1)) for name in ("exp", "log10", "rsqrt", "rint", "tanh")),
        *((f"__h{name}(x, z)", Row(function, dtype)) for name, function in {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide, "max": np.fmax, "min_nan": np.minimum}.items()),
        ("__hfma_relu(x, z, x)", Row(lambda x, y: np.maximum(x * y + x, 0), dtype)),
        *((f"__h{name}(x, z)", Row(order, dtype, "i4")) for name, order in ORDERS.items()),
        *((f"__h{name}u(x, z)", Row(lambda x, y, order=order: order(x, y) | np.isnan(x) | np.isnan(y), dtype, "i4")) for name, order in ORDERS.items()),
    )),
    ("__high2half(__hsubx2(make_half2(x, z), __lowhigh2highlow(make_half2(x, z))))", Row(lambda x, y: y - x, "f2")),
    ("__hltx2_mask(make_bfloat162(x, z), make_bfloat162(z, x))", Row(lambda x, y: (x < y) * 0xFFFF + (y < x) * 0xFFFF0000, bfloat16, "u4")),
    ("__float22half2_rd(make_float2(x, z)).y", Row(lambda x, y: to_float("rd", "f2")(y, x), gives="f2")),
    # Conversions
    *((f"__{name}2{name}_{mode}(x)", Row(of_x(INTEGRAL[mode]), dtype)) for name, dtype in NAMES.items() for mode in INTEGRAL),
    *((f"__float2{name}_{mode}(x)", Row(to_float(mode, NAMES[name]), gives=NAMES[name])) for name in ("half", "bfloat16") for mode in INTEGRAL),
    ("__float2half_ro(x)", Row(to_float("ro", "f2"), gives="f2")),
    *((f"__half2bfloat16_{mode}(x)", Row(to_float(mode, bfloat16), "f2", bfloat16)) for mode in INTEGRAL),
    *((f"__float2int_{mode}(x)", Row(to_integer(mode, "i4"), gives="i4")) for mode in INTEGRAL),
    *((f"__{name}2{integer}_rd(x)", Row(to_integer("rd", gives), dtype, gives, (-6e4, 6e4))) for name, dtype in NAMES.items() for integer, gives in INTEGERS.items()),
    *((f"__{integer}2{name}_ru(x)", Row(to_float("ru", NAMES[name]), given, NAMES[name])) for name in ("float", "bfloat16") for integer, given in INTEGERS.items()),
    # Integers
    *(row for dtype, bits in (("u4", 32), ("u8", 64)) for row in (
        ("__brev(x)", Row(each(lambda a, _, bits=bits: int(f"{a:0{bits}b}"[::-1], 2)), dtype)),
        ("__clz(x)", Row(each(lambda a, _, bits=bits: bits - a.bit_length()), dtype)),
        ("__popc(x)", Row(each(lambda a, _: a.bit_count()), dtype)),
        ("__ffs(x)", Row(each(lambda a, _: (a & -a).bit_length()), dtype)),
        ("({ T magic, shift; GetUintDivMagicAndShift(magic, shift, T(z / 2 + 1)); Simt::UintDiv<T>(x / 2, magic, shift); })", Row(each(lambda a, b: a // 2 // (b // 2 + 1)), dtype)),
    )),
    *((f"{name}(x, z)", Row(each(lambda a, b, dtype=dtype: a * b >> 8 * int(dtype[1])), dtype)) for name, dtype in {"__mulhi": "i4", "__umulhi": "u4", "__mul64hi": "i8", "__umul64hi": "u8"}.items()),
    ("__mul_i32toi64(x, z)", Row(each(operator.mul), "u4", "u8")),
    ("__umul24(x, z)", Row(each(lambda a, b: a % 2**24 * (b % 2**24) % 2**32), "u4")),
    ("__hadd(x, z)", Row(each(lambda a, b: (a + b) // 2), "i4")),
    ("__urhadd(x, z)", Row(each(lambda a, b: (a + b + 1) // 2), "u4")),
    ("__sad(x, z, 0)", Row(each(lambda a, b: abs(a - b)), "i4", "u4")),
    ("__byte_perm(x, z, 0x7430)", Row(each(lambda a, b: a & 0xFF | a >> 24 << 8 | (b & 0xFF) << 16 | b >> 24 << 24), "u4")),
]  # fmt: skip
TABLE = {f"{code} of {C_TYPES[row.given]}": (code, row) for code, row in ROWS}


def operands(row):
    random = np.random.default_rng(0)
    if np.dtype(row.given).kind in "iu":
        limits = np.iinfo(row.given)
        values = random.integers(limits.min + 1, limits.max, (2, COUNT), row.given, endpoint=True)
        return values >> random.integers(0, limits.bits, values.shape).astype(row.given)
    values = random.uniform(*row.span, (2, COUNT))
    values[:, : len(SPECIAL) ** 2] = np.reshape(np.meshgrid(SPECIAL, SPECIAL), (2, -1))
    return values.astype(row.given)


@pytest.fixture(scope="module")
def bench(new_bench):
    def snippet(code, row):
        types = {"given": C_TYPES[row.given], "gives": C_TYPES[row.gives or row.given]}
        return simt(f"const T x = a[t], z = b[t]; y[t] = {code};", COUNT, **types)

    return new_bench({name: snippet(*row) for name, row in TABLE.items()}, soc="ascend950")


@pytest.mark.parametrize("name", TABLE)
def test_a_function_gives_the_expected_values(bench, name):
    _, row = TABLE[name]
    dtype = np.dtype(row.gives or row.given)
    a, b = operands(row)
    with np.errstate(all="ignore"):
        wide = [it.tolist() if it.dtype.kind in "iu" else it.astype("f8") for it in (a, b)]
        expected = (
            np.array(row.expected(*wide)).astype(dtype)
            if dtype.kind not in "iu"
            else np.array(row.expected(*wide), dtype)
        )

    ran = bench.run(name, a, b, output_bytes=COUNT * dtype.itemsize)

    assert ran.kinds == set()
    if row.ulps or dtype.kind not in "iu":
        tolerance = row.ulps * float(finfo(dtype).eps)
        np.testing.assert_allclose(ran.y.view(dtype).astype("f8"), expected.astype("f8"), rtol=tolerance)
    else:
        np.testing.assert_array_equal(ran.y.view(dtype), expected)
