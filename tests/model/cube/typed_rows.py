"""For each cube instruction, a row for each type that the model takes. A row is the code, two inputs and the output.

The model takes types here that the vendor's compiler rejects, so `doctor` does not run these rows.
"""

import numpy as np

from ci_runner.kernels.conformance.casts import DTYPES, bits_of, rounded
from ci_runner.kernels.conformance.cube import HALF_SCALE, SIGNED, STRIDE, nibbles
from ci_runner.kernels.conformance.tables import f16, f32, i8, i32

A, B = np.random.default_rng(1).integers(-3, 4, (2, 64, 64))
LEFT, RIGHT = A[:16], B[:32]
PRODUCT = LEFT @ RIGHT.T
FP8 = ["fp8_e4m3fn_t", "fp8_e5m2_t"]
WORDS = ["half", "bfloat16_t", "float", "int16_t", "uint16_t", "int32_t", "uint32_t"]
LOADABLE = [*WORDS, "int4b_t", "int8_t", "uint8_t", *FP8, "hifloat8_t"]
# Only a product shows what L0A and L0B hold. It takes their bits as the factor of this width.
FACTORS = {4: "int8_t", 8: "int8_t", 16: "half", 32: "float"}


def data(values, cpp):
    return rounded(np.ravel(values), cpp)[1]


def sums_of(factor):
    return "int32_t" if "int" in factor else "float"


def multiplied(factor, m, n, k):
    sums = sums_of(factor)
    return f"Multiply<{factor}, {sums}>(Sides({m}, {n}, {k})); Fixpipe(GY<{sums}>(), C<{sums}>(), Rows({m}, {n}));"


def as_factors(matrix, cpp):
    held = nibbles(matrix).view(i8) if bits_of(cpp) == 4 else matrix
    return np.ascontiguousarray(held).astype(DTYPES[FACTORS[bits_of(cpp)]])


def product(left, right):
    sums = i32 if left.dtype == i8 else f32
    return left.astype(sums) @ right.astype(sums).T


def window(cpp, arch):
    factor, left = FACTORS[bits_of(cpp)], as_factors(LEFT, cpp)
    depth = left.shape[1]
    right = RIGHT[:, :depth].astype(left.dtype)
    code = (
        f"Stage(X<{factor}>(), GA<{factor}>(), 16, {depth}); LoadB<{factor}>(32, {depth}); {STRIDE(1) * (arch == '3510')}"
        f"LoadData(A<{cpp}>(), X<{cpp}>(), Plain<{cpp}>(16, 64, false));"
    )
    return code + multiplied(factor, 16, 32, depth), left, right, product(left, right)


def transposed_square(cpp):
    factor, side = FACTORS[bits_of(cpp)], max(16, 256 // bits_of(cpp))
    square, transposed = as_factors(B[:side, :side], cpp), as_factors(B[:side, :side].T, cpp)
    depth = square.shape[1]
    left = LEFT[:, :depth].astype(square.dtype)
    code = (
        f"LoadA<{factor}>(16, {depth}); Stage(W<{factor}>(), GB<{factor}>(), {side}, {depth});"
        f"LoadDataWithTranspose(B<{cpp}>(), W<{cpp}>(), LoadData2dTransposeParams(0, 1, 1, 0, 0));"
    )
    return code + multiplied(factor, 16, side, depth), left, square, product(left, transposed)


def filled(cpp):
    value, right = np.arange(1, 1 + bits_of(cpp) // 16).astype(f16), RIGHT[:, :16].astype(f16)
    code = (
        f"Fill(X<{cpp}>(), InitConstValueParams<{cpp}>(1, 16, 0, GA<{cpp}>().GetValue(0))); LoadB(32, 16);"
        "LoadData(A(), X(), LoadData2DParams(0, 1, 1, 0, 0, false, 0));"
    )
    return code + multiplied("half", 16, 32, 16), value, right, product(np.resize(value, (16, 16)), right)


def by_fixpipe(left, right, result, mode="NoQuant", scale=0):
    """The code that multiplies, and that which stores the product."""
    sums = sums_of(left)
    load = f"LoadA<{left}>(16, 64); LoadB<{right}>(32, 64); All();"
    return (
        f"{load} Mmad(C<{sums}>(), A<{left}>(), B<{right}>(), Sides(16, 32, 64)); All();",
        f"Fixpipe(GY<{result}>(), C<{sums}>(), Rows(16, 32, {mode}, {scale}));",
    )


def by_data_copy(left, right, result, mode="NoQuant", scale=0):
    multiply, _ = by_fixpipe(left, right, result)
    params = f"DataCopyCO12DstParams(32, 16, 32, 16, {mode}, 0, false, true)"
    return (
        f"{multiply} SetFixpipePreQuantFlag({scale}); SetFixpipeNz2ndFlag(1, 0, 0);",
        f"DataCopy(GY<{result}>(), C<{sums_of(left)}>(), {params});",
    )


def by_matmul(left, right, result, mode=None, scale=0):
    start = f"MatmulImpl<Of<{left}>, Of<{right}>, Of<{result}>> mm; Start(mm, Tiling(16, 32, 64));"
    return f"{start} mm.SetQuantScalar({scale});", f"Start(mm, Tiling(16, 32, 64)); mm.IterateAll(GY<{result}>());"


def results_on(arch):
    """The type of the factors and that of the result, with the Fixpipe's mode and the factor that halves it."""
    yield "half", "float", "NoQuant", 0
    yield "half", "half", "F322F16", 0
    yield "half", "bfloat16_t", "F322BF16", 0
    yield "int8_t", "int32_t", "NoQuant", 0
    yield "int8_t", "half", "DEQF16", HALF_SCALE
    for factor, mode in {"half": "QF322B8_PRE", "int8_t": "REQ8"}.items():
        yield factor, "int8_t", mode, HALF_SCALE | SIGNED
        yield factor, "uint8_t", mode, HALF_SCALE
    if arch == "3510":
        yield "half", "fp8_e4m3fn_t", "QF322FP8_PRE", HALF_SCALE
        yield "half", "hifloat8_t", "QF322HIF8_PRE", HALF_SCALE
        yield "int8_t", "bfloat16_t", "QS322BF16_PRE", HALF_SCALE


def products_on(arch, form):
    factors = [(cpp, cpp) for cpp in ("half", "bfloat16_t", "float", "int8_t")]
    factors += [("int4b_t",) * 2] if arch == "2201" else [("hifloat8_t",) * 2, FP8, FP8[::-1]]
    for left, right in factors:
        sums = sums_of(left)
        code = "".join(form(left, right, sums))
        yield f"of {left} and {right}", (code, data(LEFT, left), data(RIGHT, right), PRODUCT.astype(DTYPES[sums]))
    for factor, result, mode, scale in results_on(arch):
        multiply, store = form(factor, factor, result, mode, scale)
        inputs = data(LEFT, factor), data(RIGHT, factor)
        expected = rounded(PRODUCT.ravel() / (2 if scale else 1), result, "ROUND" if "hifloat" in result else "RINT")[1]
        yield f"from {factor} to {result}", (multiply + store, *inputs, expected)
        if (factor, result) == ("int8_t", "half") or result not in ("float", "half", "bfloat16_t", "int32_t", "int8_t"):
            continue
        # No product is an int16, but its bits can be added as such.
        for atomic in (result, "int16_t") if result == "half" else (result,):
            code = f"{multiply} {store} All(); SetAtomicAdd<{atomic}>(); {store} SetAtomicNone();"
            once = expected.view(DTYPES[atomic])
            yield f"from {factor} to {result}, added as {atomic}", (code, *inputs, once + once)


def rows_on(arch):
    rows = {f"a window of {cpp}": window(cpp, arch) for cpp in LOADABLE}
    rows |= {f"a transposed square of {cpp}": transposed_square(cpp) for cpp in LOADABLE}
    rows |= {f"Fill with {cpp}": filled(cpp) for cpp in WORDS + ["uint64_t"] * (arch == "3510")}
    for name, form in {"Fixpipe": by_fixpipe, "DataCopy": by_data_copy, "Matmul": by_matmul}.items():
        rows |= {f"{name}, a product {what}": row for what, row in products_on(arch, form)}
    return rows
