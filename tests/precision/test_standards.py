"""Each standard against its formula, written plainly over whole float64 arrays."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ci_runner.precision.chunks import CHUNK
from ci_runner.precision.comparator import compare_arrays
from ci_runner.precision.tolerances import UnfitStandard

BF16, FP8 = ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn
# rtol, atol, the cap's floor, the relative threshold, mantissa bits, close's tolerance, and cross_check's s and u.
TABLE = {
    np.float32: (2**-10, 2**-16, 0.01, 2**-13, 23, 1e-4, 2**-14, 2**-30),
    np.float16: (2**-9, 2**-9, 0.1, 2**-10, 10, 1e-3, 2**-11, 2**-16),
    BF16: (2**-6, 2**-6, 1, 2**-7, 7, 1e-3, 2**-8, 2**-16),
}
seeded = settings(max_examples=80, derandomize=True, deadline=None, database=None)


def ulp(values, bits):
    return np.where(values > 0, 2.0 ** (np.floor(np.log2(np.maximum(values, 1e-300))) - bits), 0)


def plain(standard, actual, golden, third):
    rtol, atol, floor, threshold, bits, tolerance, small, small_error = TABLE[actual.dtype.type]
    a, g, t = (array.astype(np.float64) for array in (actual, golden, third))
    finite = np.isfinite(a) & np.isfinite(g)
    if not np.array_equal(a[~finite], g[~finite], equal_nan=True):
        return False
    total, a, g, t = a.size, a[finite], g[finite], t[finite]
    e, size = abs(a - g), abs(g)
    cap = np.maximum(floor, 32 * ulp(size, bits))
    if standard == "mixed":
        return (e > atol + rtol * size).sum() * 100 <= total and (e <= cap).all()
    if standard == "close":
        bound = 1e-8 + tolerance * size
        return (e > bound).sum() * round(1 / tolerance) <= total and (e <= np.maximum(cap, 10 * bound)).all()
    if standard == "hf32":
        cap = max(0.1, 32 * ulp(size.max(initial=0), 23))
        return (e > 2**-10 + 2**-9 * size).sum() * 100 <= total and (e <= cap).all()
    if standard == "accumulate":
        return (e <= (2**-7 * np.maximum(2**-8, size) if actual.dtype == BF16 else 2**-8 * np.maximum(1, size))).all()
    if standard == "stat_rel_err":
        r = e / (size + 1e-7)
        return not r.size or (r.mean() < threshold and r.max() < 10 * threshold)
    if standard == "cosine":
        return finite.all() and a.any() and g.any() and 1 - a @ g / np.linalg.norm(a) / np.linalg.norm(g) <= 0.01
    if standard == "binary":
        return np.array_equal(a, g) and np.array_equal(np.signbit(a), np.signbit(g))
    large, theirs = size >= small, np.nan_to_num(abs(t - g), posinf=0)

    def errors(error):
        r = error[large] / (size[large] + 1e-7)
        return np.array([r.max(), r.mean(), np.sqrt((error[large] ** 2).mean())]) if large.any() else np.zeros(3)

    ratios = errors(e) / np.maximum(errors(theirs), small)
    misses = [(error[~large] > small_error).sum() for error in (e, theirs)]
    return (ratios <= [5, 1.5, 1.5]).all() and misses[0] <= 2 * max(misses[1], 1)


@pytest.mark.parametrize(
    "standard", ["mixed", "close", "hf32", "accumulate", "stat_rel_err", "cosine", "binary", "cross_check"]
)
def test_a_standard_agrees_with_its_plain_formula(standard):
    verdicts = set()

    @seeded
    @given(
        seed=st.integers(0, 2**32),
        dtype=st.sampled_from(list(TABLE)),
        size=st.sampled_from([1, 7, 100, 1000, 1001, CHUNK + 3]),
        scale=st.sampled_from([1e-5, 1, 300]),
        share=st.sampled_from([0, 0.001, 0.01, 0.02, 1]),
        noise=st.sampled_from([1e-5, 1e-3, 1e-2, 0.5]),
        special=st.sampled_from(
            [None] * 6 + [(np.nan, np.nan), (np.inf, np.inf), (np.inf, -np.inf), (np.nan, 1), (1, np.inf)]
        ),
    )
    def check(seed, dtype, size, scale, share, noise, special):
        random = np.random.default_rng(seed)
        exact = random.normal(0, scale, size)
        wrong = exact * (1 + noise * random.normal(size=size) * (random.random(size) < share))
        actual, golden, third = wrong.astype(dtype), exact.astype(dtype), (exact * 1.001).astype(dtype)
        if special:
            actual[-1], golden[-1] = special
        comparison = compare_arrays(actual, golden, standard, options={"k": 64}, third_party=third)
        with np.errstate(all="ignore"):
            assert comparison.passed == plain(standard, actual, golden, third)
        assert bool(comparison.message) != comparison.passed
        verdicts.add(comparison.passed)

    check()
    assert verdicts == {True, False}


@seeded
@given(seed=st.integers(0, 2**32), steps=st.integers(0, 3), count=st.integers(0, 4))
def test_the_quantised_standards_count_steps(seed, steps, count):
    golden = np.random.default_rng(seed).integers(8, 100, 2000).astype(np.int8)
    actual = golden.copy()
    actual[:count] += steps
    assert compare_arrays(actual, golden, "quant").passed == (steps < 2 or not count)
    assert compare_arrays(actual.view(FP8), golden.view(FP8), "requant").passed == (steps < 2 or count <= 2)


@pytest.mark.parametrize("dtype", [np.float16, BF16])
def test_every_16_bit_value_equals_its_float32_twin(dtype):
    values = np.arange(1 << 16, dtype=np.uint16).view(dtype)
    for part in (values, values[np.isfinite(values.astype(np.float32))]):
        comparison = compare_arrays(part, part.astype(np.float32))
        assert comparison.passed
        assert comparison.max_error == 0


def test_exactly_the_allowed_share_may_miss():
    golden = np.ones(1000, np.float32)
    actual = golden.copy()
    actual[0] += 0.005
    assert compare_arrays(actual, golden, "close", options={"ptol": 0.001}).passed
    actual[1] += 0.005
    assert not compare_arrays(actual, golden, "close", options={"ptol": 0.001}).passed


@pytest.mark.parametrize("garbage", [1000, np.nan, np.inf])
@pytest.mark.parametrize("standard", ["close", "mixed", "hf32"])
def test_one_garbage_element_fails_however_many_may_miss(standard, garbage):
    golden = np.ones(100_000, np.float32)
    actual = golden.copy()
    actual[77_777] = garbage
    comparison = compare_arrays(actual, golden, standard, options={"ptol": 0.5})
    assert (comparison.passed, comparison.bad, comparison.worst[0].index) == (False, 1, (77_777,))


def test_a_large_element_does_not_raise_the_cap_of_a_small_one():
    golden = np.ones(1000, np.float32)
    golden[0] = 1e7
    actual = golden.copy()
    actual[:2] += (1, 0.5)
    assert not compare_arrays(actual, golden, "mixed").passed


@pytest.mark.parametrize("options", [{"ptol": 1}, {"rtol": 1}, {"atol": np.inf}, {"atol": 1e6}, {"rtol": np.nan}])
def test_a_tolerance_that_nothing_could_fail_is_refused(options):
    with pytest.raises(UnfitStandard, match=next(iter(options))):
        compare_arrays(np.ones(4), np.ones(4), "close", options=options)


def test_a_wide_golden_beyond_the_dtype_stands_for_infinity():
    golden = np.array([1e5, -1e5, 65510], np.float32)
    assert compare_arrays(np.array([np.inf, -np.inf, 65504], np.float16), golden).passed
    assert not compare_arrays(np.array([65504, -np.inf, 65504], np.float16), golden).passed
    assert not compare_arrays(np.array([np.inf, -np.inf, np.inf], np.float16), golden).passed


def test_binary_tells_apart_what_float64_cannot_and_the_two_zeros():
    assert not compare_arrays(np.array([2**62 + 1]), np.array([2**62])).passed
    assert compare_arrays(np.array([5, -3], np.int8), np.array([5, -3], np.int64)).passed
    assert not compare_arrays(np.array([-1], np.int8), np.array([255], np.uint8)).passed
    assert not compare_arrays(np.array([-0.0], np.float32), np.array([0.0], np.float32), "binary").passed


def test_complex_outputs_are_compared_on_both_parts():
    golden = np.array([1 + 2j, 3 - 1j], np.complex64)
    assert compare_arrays(golden, golden.astype(np.complex128)).passed
    assert not compare_arrays(golden.conj(), golden).passed
    assert not compare_arrays(golden.real.copy(), golden).passed


def test_a_nan_against_a_finite_golden_fails_even_if_the_third_party_has_it():
    broken = np.array([1, np.nan], np.float32)
    assert not compare_arrays(broken, np.ones(2), "cross_check", third_party=broken).passed


def test_a_golden_of_bytes_for_an_8_bit_float_holds_its_codes():
    output = np.array([1.5, -448, 0.25]).astype("float8_e4m3fn")
    assert compare_arrays(output, output.view(np.uint8)).passed
    assert not compare_arrays(output, output[::-1].copy().view(np.uint8)).passed
