"""The default comparison: gross errors that the vendor's formula passes, and right results that must stay green."""

import math

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ci_runner.precision.chunks import CHUNK
from ci_runner.precision.comparator import compare_arrays
from ci_runner.precision.standards import Operands

BF16, FP8 = ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn


def uniform(shape, scale=1.0, seed=0):
    return np.random.default_rng(seed).uniform(-scale, scale, shape)


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def only_the_default_fails(actual, golden, says):
    assert compare_arrays(actual, golden, "mixed").passed
    comparison = compare_arrays(actual, golden)
    assert (comparison.passed, comparison.standard) == (False, "mixed")
    assert says in comparison.message
    assert compare_arrays(golden.astype(actual.dtype), golden).passed


@pytest.mark.parametrize(
    ("dtype", "scale"),
    [
        (BF16, 1e-2),
        (BF16, 1e-20),
        (np.float16, 1e-3),
        (np.float16, 1e-6),
        (np.float32, 1e-6),
        (np.float64, 1e-12),
        (np.complex64, 1e-6),
        (FP8, 0.05),
        (ml_dtypes.float8_e5m2, 1e-3),
    ],
)
@pytest.mark.parametrize("size", [1, 5000])
def test_zeros_fail_however_small_the_golden_is(dtype, scale, size):
    golden = np.linspace(scale, -scale, size) * (1j if dtype is np.complex64 else 1)
    only_the_default_fails(np.zeros(size, dtype), golden, "are off by more than")


def test_a_few_huge_values_or_many_zeros_do_not_hide_the_small_ones():
    golden = softmax(uniform((30, 1024), 4))
    golden[:, 0] = -1e30
    only_the_default_fails(np.minimum(golden, 0).astype(BF16), golden, "are off by more than")
    sparse = np.zeros(3 * CHUNK)
    sparse[[5, 70_001, 150_003]] = 1e-3
    only_the_default_fails(np.zeros(sparse.size, BF16), sparse, "far off")


@pytest.mark.parametrize(
    "where",
    [
        np.s_[-1:],
        np.s_[-25:],
        np.s_[CHUNK - 300 : CHUNK + 300],
        np.s_[999::1000],
        np.s_[7::4096],
        np.arange(200_000) % 8192 >= 8190,
    ],
    ids=["last", "tail", "core", "row tails", "every nth", "tile edges"],
)
def test_misses_in_a_pattern_fail_whatever_their_share(where):
    golden = uniform(200_000, 2)
    golden[-1] = 1
    scattered, patterned = golden.copy(), golden.copy()
    patterned[where] += 0.15
    scattered[np.random.default_rng(1).choice(golden.size, np.count_nonzero(patterned != golden))] += 0.15
    assert compare_arrays(scattered.astype(BF16).reshape(-1, 1000), golden.reshape(-1, 1000)).passed
    only_the_default_fails(patterned.astype(BF16).reshape(-1, 1000), golden.reshape(-1, 1000), "not at random places")


def test_a_mask_of_huge_values_does_not_hide_a_wrong_tail():
    golden = uniform(20_000, 2)
    golden[:10_000] = -1e30
    actual = golden.copy()
    actual[-20:] += 0.8
    only_the_default_fails(actual.astype(BF16), golden, "not at random places")


def test_a_pattern_is_found_among_scattered_misses():
    golden = uniform(200_000, 2)
    actual = golden + 0.15 * (np.random.default_rng(1).random(golden.size) < 0.005)
    assert compare_arrays(actual.astype(BF16), golden).passed
    actual[5000:5016] = golden[5000:5016] + 0.15
    only_the_default_fails(actual.astype(BF16), golden, "not at random places")


def test_the_copies_of_one_value_that_cancelled_are_no_pattern():
    golden = uniform(2000, 2)
    golden[700] = 0.001
    actual = golden.copy()
    actual[700] += 0.004
    assert compare_arrays(actual.repeat(16).astype(np.float16), golden.repeat(16)).passed


def test_one_grossly_wrong_element_fails():
    golden = uniform(5000, 2)
    actual = golden.copy()
    actual[1234] += 0.8
    only_the_default_fails(actual.astype(BF16), golden, "far off")


@pytest.mark.parametrize(("dtype", "scale"), [(BF16, 0.1), (np.float32, 1e-6)])
def test_a_wrong_factor_fails(dtype, scale):
    golden = (uniform(5000, 0.1) + 1) * scale
    only_the_default_fails((1.05 * golden).astype(dtype), golden, "about 1.05 times its golden")


@pytest.mark.parametrize("factor", [0, 1.25])
@pytest.mark.parametrize(("dtype", "small"), [(BF16, 1e-4), (np.float16, 1e-3), (np.float32, 1e-5)])
def test_a_wrong_row_fails_beside_much_larger_ones(dtype, small, factor):
    golden = uniform((700, 100))
    golden[CHUNK // 100] *= small
    actual = golden.copy()
    actual[CHUNK // 100] *= factor
    only_the_default_fails(actual.astype(dtype), golden, f"of row {CHUNK // 100}")


def test_hf32_follows_the_magnitude_only_where_it_is_the_default():
    golden = uniform(1000, 1e-4)
    zeros = np.zeros(1000, np.float32)
    assert compare_arrays(zeros, golden, "hf32").passed
    assert not compare_arrays(zeros, golden, "hf32", operands=Operands()).passed
    assert compare_arrays((golden * 1.001).astype(np.float32), golden, "hf32", operands=Operands()).passed


def test_requant_fails_a_wrong_tail_only_where_it_is_the_default():
    golden = (uniform(50_000) + 3).astype(FP8)
    actual = golden.copy()
    actual[-16:] = 0
    assert compare_arrays(actual, golden, "requant").passed
    assert "not at random places" in compare_arrays(actual, golden, "requant", operands=Operands()).message


def test_a_stated_atol_is_kept():
    golden = uniform(100, 1e-3)
    assert compare_arrays(np.zeros(100, BF16), golden, options={"atol": 0.01}).passed
    assert not compare_arrays(np.zeros(100, BF16), golden, options={"rtol": 0.01}).passed


@pytest.mark.parametrize("scale", [0.01, 1, 10])
@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (300, 8), (20, 333)])
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize(
    "formula",
    [
        lambda x, y: 1 - 2 / (np.exp(x) ** 2 + 1),
        lambda x, y: np.where(x > 0, x, np.exp(x) - 1),
        lambda x, y: (x * y).sum(-1),
        lambda x, y: (x * y).cumsum(-1),
        lambda x, y: (x * y).mean(-1, keepdims=True) * y,
        lambda x, y: softmax(x) * (y - (softmax(x) * y).sum(-1, keepdims=True)),
    ],
    ids=["tanh", "elu", "dot", "cumsum", "row factor", "softmax grad"],
)
def test_cancellation_in_the_output_dtype_is_no_gross_error(formula, dtype, shape, scale):
    x, y = (uniform(shape, scale, seed).astype(dtype) for seed in (1, 2))
    with np.errstate(all="ignore"):
        actual, golden = formula(x, y), formula(x.astype(np.float64), y.astype(np.float64))
    by_default = compare_arrays(actual, golden, operands=Operands((x.dtype,), scale))
    assert by_default.passed == compare_arrays(actual, golden, "mixed").passed, by_default.message


def test_an_output_that_cancels_entirely_is_compared_by_the_size_of_the_inputs():
    noise, zeros = uniform(1000, 1e-7), np.zeros(1000, np.float32)
    assert compare_arrays(zeros, noise, operands=Operands(magnitude=1)).passed
    assert not compare_arrays(zeros, noise, operands=Operands(magnitude=1e-7)).passed


def test_subnormal_values_may_be_flushed():
    golden = softmax(uniform((8, 4096), 4))
    assert compare_arrays(np.where(golden < 2**-14, 0, golden).astype(np.float16), golden).passed


def test_a_narrower_golden_is_allowed_its_own_rounding():
    exact = uniform(5000, 1e-5).astype(np.float32)
    for narrow in (BF16, np.float16):
        assert compare_arrays(exact, exact.astype(narrow)).passed
        assert not compare_arrays(np.zeros_like(exact), exact.astype(narrow)).passed


@settings(max_examples=250, derandomize=True, deadline=None, database=None)
@given(
    seed=st.integers(0, 2**32),
    standard=st.sampled_from(["mixed", "hf32"]),
    dtypes=st.tuples(*[st.sampled_from([np.float32, np.float16, BF16, FP8, np.float64, np.complex64])] * 2),
    shape=st.sampled_from([(), (1,), (7,), (40, 9), (3, 1000)]),
    scale=st.sampled_from([0, 1e-42, 1e-5, 1, 300, 1e37, 1e307]),
    share=st.sampled_from([0, 0.001, 0.02, 1]),
    wrong=st.sampled_from([0, 1 + 1e-5, 1.003, 1.1, -1, math.inf, math.nan]),
    inputs=st.sampled_from([0, 1, 1e30]),
)
def test_the_default_never_passes_what_the_vendor_formula_fails(
    seed, standard, dtypes, shape, scale, share, wrong, inputs
):
    with np.errstate(all="ignore"):
        exact = np.asarray(uniform(shape, scale, seed))
        spoiled = np.where(np.random.default_rng(seed + 1).random(shape) < share, exact * wrong, exact)
        actual, golden = spoiled.astype(dtypes[0]), exact.astype(dtypes[1])
    operands = Operands((np.dtype(np.float16),), inputs)
    comparison = compare_arrays(actual, golden, standard, operands=operands)
    assert compare_arrays(actual, golden, standard).passed or not comparison.passed
    assert comparison.accuracy is None or all(map(math.isfinite, vars(comparison.accuracy).values()))
    assert compare_arrays(actual, actual, standard, operands=operands).passed
