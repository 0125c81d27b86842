"""The conversions that the documentation lists, and the bytes that each gives. A type is its name in C++."""

import ml_dtypes
import numpy as np

from ci_runner.kernels.conformance.tables import CPP, converted, f16, f32, f64, front, u8

NONE, ROUNDED = ["NONE"], ["RINT", "FLOOR", "CEIL", "ROUND", "TRUNC"]
FP4, FP8 = "fp4x2_e2m1_t fp4x2_e1m2_t", "fp8_e4m3fn_t fp8_e5m2_t"


def pairs(*lines):
    return {(a, b): modes for sources, targets, modes in lines for a in sources.split() for b in targets.split()}


ON_BOTH = pairs(
    ("int4b_t int8_t uint8_t int32_t", "half", NONE),
    ("int16_t half bfloat16_t", "float", NONE),
    ("int32_t", "int16_t int64_t", NONE),
    ("int64_t", "int32_t", NONE),
    ("int16_t", "half", NONE + ROUNDED),
    ("int32_t", "float", NONE + ROUNDED),
    ("half", "int4b_t int8_t uint8_t", NONE + ROUNDED),
    ("half", "int16_t int32_t", ROUNDED),
    ("bfloat16_t", "int32_t", ROUNDED),
    ("int64_t", "float", ROUNDED),
    ("float", "int16_t int32_t int64_t bfloat16_t float", ROUNDED),
    ("float", "half", [*NONE, *ROUNDED, "ODD"]),
)
ONLY_3510 = pairs(
    ("int4b_t", "int16_t bfloat16_t", NONE),
    ("int8_t", "int16_t int32_t", NONE),
    ("uint8_t", "uint16_t uint32_t", NONE),
    ("int16_t", "int4b_t uint8_t int32_t uint32_t", NONE),
    ("uint16_t", "uint8_t uint32_t", NONE),
    ("int32_t", "uint8_t uint16_t", NONE),
    ("uint32_t", "uint8_t int16_t uint16_t", NONE),
    (FP4, "bfloat16_t", NONE),
    (FP8, "float", NONE),
    ("hifloat8_t", "half float", NONE),
    ("half float", "hifloat8_t", ["ROUND"]),
    ("float", FP8, ["RINT"]),
    ("half", "bfloat16_t", ROUNDED),
    ("bfloat16_t", f"{FP4} half", ROUNDED),
    ("int64_t", "double", ROUNDED),
    ("double", "bfloat16_t float", ROUNDED),
    ("double", "int32_t int64_t", ["TRUNC"]),
    ("complex32", "complex64", NONE),
    ("complex64", "complex32", [*NONE, *ROUNDED, "ODD"]),
    ("complex64", "complex64", ROUNDED),
)
# The trait of a cast between registers names one mode.
ON_REGISTERS = {
    pair: "ROUND" if "hifloat8_t" in pair else "RINT"
    for pair in ON_BOTH | ONLY_3510 | pairs(("fp8_e8m0_t", "bfloat16_t", NONE), ("bfloat16_t", "fp8_e8m0_t", NONE))
    if not {"double", "complex32", "complex64"} & set(pair) and pair not in [("int32_t", "half"), ("float", "float")]
}


def hifloat8(code):
    """After the sign, a prefix gives the width of the exponent. That has a sign too, and a leading 1 that is left out."""
    sign, bits = -1 if code >> 7 else 1, f"{code:08b}"[1:]
    if bits in ("0000000", "1101111"):
        return 0 if code == 0 else np.nan if code == 0x80 else sign * np.inf
    for prefix, width in {"11": 4, "10": 3, "01": 2, "001": 1, "0001": 0}.items():
        if bits.startswith(prefix):
            field, mantissa = bits[len(prefix) :][:width], bits[len(prefix) + width :]
            exponent = int(f"{'+-'[int(field[0])]}1{field[1:]}", 2) if field else 0
            return sign * 2.0**exponent * (1 + int(mantissa, 2) / 2 ** len(mantissa))
    return sign * 2.0 ** (int(bits, 2) - 23)


def signed(sizes):
    return np.concatenate([sizes, -np.array(sizes, f64)])


_CODES = np.arange(256, dtype=u8)
VALUES_OF_CODES = {
    "int4b_t": np.r_[0:8, -8:0].astype(f64),
    "fp4x2_e2m1_t": signed([0, 0.5, 1, 1.5, 2, 3, 4, 6]),
    "fp4x2_e1m2_t": signed(np.arange(8) / 4),
    "hifloat8_t": np.array([hifloat8(code) for code in range(256)]),
    "fp8_e8m0_t": _CODES.view(ml_dtypes.float8_e8m0fnu).astype(f64),
}
"""For the types that numpy cannot hold or round to. Those of 4 bits lie two to a byte, the first in its lower half."""
DTYPES = {cpp: dtype for dtype, cpp in CPP.items()} | {"complex32": f16, "complex64": f32}
"""A complex number converts as its two parts do."""


def bits_of(cpp):
    if cpp in VALUES_OF_CODES:
        return 4 if len(VALUES_OF_CODES[cpp]) == 16 else 8
    return 8 * DTYPES[cpp].itemsize


def codes_of(values, cpp, mode):
    """The code of the value below or of that above."""
    known = VALUES_OF_CODES[cpp]
    codes = np.flatnonzero(np.isfinite(known) & ((known != 0) | ~np.signbit(known)))
    codes = codes[np.argsort(known[codes])]
    values = values.astype(f64).clip(known[codes[0]], known[codes[-1]])
    below = codes[np.searchsorted(known[codes], values, "right") - 1]
    above = codes[np.searchsorted(known[codes], values)]
    lean = 2 * values - known[below] - known[above]
    up_at_a_tie = values > 0 if mode == "ROUND" else above % 2 == 0
    up = {"FLOOR": False, "CEIL": True, "TRUNC": values < 0}.get(mode, np.where(lean == 0, up_at_a_tie, lean > 0))
    chosen = np.where(up, above, below)
    return np.where((chosen == 0) & np.signbit(values) & (cpp in FP4), 8, chosen).astype(u8)


def rounded(values, cpp, mode="RINT"):
    """What the type holds of the values, and its bytes."""
    if cpp not in VALUES_OF_CODES:
        held = converted(values, DTYPES[cpp], mode)
        return held, held.view(u8)
    codes = codes_of(values, cpp, mode)
    return VALUES_OF_CODES[cpp][codes], codes if bits_of(cpp) == 8 else codes[::2] | codes[1::2] << 4


def samples(source, target, count):
    """Of either sign and of every size, with ties for each width of mantissa. Only an integer's range is exceeded."""
    ties = [2**bits + odd for bits in (3, 4, 8, 11, 24, 53) for odd in (1, 3)]
    sizes = np.array(
        [*np.arange(1, 12) * 0.625, 0.25, 1.5, 3.5, *ties, *0.37 * 9.0 ** np.arange(-3, 12)], np.longdouble
    )
    sizes[20:26] = np.array(ties[6:], np.uint64)  # A double would lose the last two.
    values = np.concatenate([sizes[::2], -sizes[1::2], -sizes[::4], sizes[1::4], [0]])
    if "fp8_e8m0_t" in (source, target):
        values = 2.0 ** np.arange(-120, 120, 7)
    for cpp in (source, target):
        if "int" not in cpp and cpp != "double":
            known = VALUES_OF_CODES.get(cpp)
            largest = float(ml_dtypes.finfo(DTYPES[cpp]).max) if known is None else known[np.isfinite(known)].max()
            values = values[abs(values) <= largest]
    return rounded(np.resize(values, count), source)


def add_rows(table, conversions):
    """A row casts 64 elements in each mode, and the results follow each other."""
    for (source, target), modes in conversions.items():
        count = 128 if "complex" in source else 64
        values, given = samples(source, target, count)
        if source == target:
            values = [converted(values, np.dtype("i8"), mode).astype(f64) for mode in modes]
            values = [np.copysign(whole, given.view(f32)) for whole in values]
        else:
            values = [values] * len(modes)
        results = [rounded(each, target, mode)[1] for each, mode in zip(values, modes, strict=True)]
        calls = [
            f"Cast(y[{i * results[0].size}].ReinterpretCast<{target}>(), B<{source}>(), RoundMode::CAST_{mode}, 64)"
            for i, mode in enumerate(modes)
        ]
        scale = ["SetDeqScale(half(1))"] * ((source, target) == ("int32_t", "half"))
        expect = front(lambda a, b, results=results: np.concatenate(results))
        table.row(f"Cast-{source}-to-{target}", "; ".join(scale + calls), expect, u8, b=given)
