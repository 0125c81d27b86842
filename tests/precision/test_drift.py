"""An error or a bias that grows well past the base's, within the tolerance."""

import ml_dtypes
import numpy as np
import pytest

from ci_runner.domain.comparison import drift, may_have_drifted
from ci_runner.precision.comparator import compare_arrays

BF16 = ml_dtypes.bfloat16
halves = pytest.mark.parametrize("dtype", [np.float16, BF16])
goldens = pytest.mark.parametrize("rounded_golden", [False, True])


def inputs(dtype, shape, seed=0, low=-2):
    return np.random.default_rng(seed).uniform(low, 2, (2, *shape)).astype(dtype).astype(np.float64)


def cast(values, dtype, mode):
    step = np.ldexp(1.0, np.frexp(values)[1] - 1 - ml_dtypes.finfo(dtype).nmant)
    return (mode(values / step) * step).astype(dtype)


def ties_away(values):
    return np.sign(values) * np.floor(np.abs(values) + 0.5)


def drifted(now, before, golden):
    now, before = compare_arrays(now, golden), compare_arrays(before, golden)
    assert now.passed
    assert before.passed
    found = drift(now, before)
    assert may_have_drifted(now) or not found
    assert drift(now, now) is None
    return found


@halves
@goldens
@pytest.mark.parametrize("low", [-2, 0])
@pytest.mark.parametrize(("mode", "says"), [(np.floor, "too low"), (np.ceil, "too high"), (np.trunc, "one-sided")])
def test_rounding_in_one_direction_is_drift(dtype, rounded_golden, low, mode, says):
    x, y = inputs(dtype, (5000,), low=low)
    exact = x * y
    golden = exact.astype(dtype) if rounded_golden else exact
    assert says in drifted(cast(exact, dtype, mode), exact.astype(dtype), golden)
    assert drifted(exact.astype(dtype), cast(exact, dtype, mode), golden) is None


@halves
@goldens
def test_rounding_down_is_drift_where_most_sums_are_exact_or_ties(dtype, rounded_golden):
    x, y = inputs(dtype, (5000,))
    exact = x + 2 * y
    golden = exact.astype(dtype) if rounded_golden else exact
    assert "were at the base" in drifted(cast(exact, dtype, np.floor), exact.astype(dtype), golden)
    assert not may_have_drifted(compare_arrays(cast(exact, dtype, ties_away), golden))


@pytest.mark.parametrize("dtype", [np.float16, BF16, np.float32])
@goldens
@pytest.mark.parametrize("low", [-2, 0])
def test_a_product_with_a_reciprocal_is_no_drift(dtype, rounded_golden, low):
    x, y = inputs(dtype, (5000,), low=low)
    for divisor, precision in [
        (y + 3, dtype),
        (3, dtype),
        (7, dtype),
        (10, dtype),
        *((n, np.float32) for n in range(3, 64, 2)),
    ]:
        exact = x / divisor
        product = (x * np.asarray(1 / divisor).astype(precision).astype(np.float64)).astype(dtype)
        assert drifted(product, exact.astype(dtype), exact.astype(dtype) if rounded_golden else exact) is None


@pytest.mark.parametrize("dtype", [np.float16, BF16, np.float32])
@pytest.mark.parametrize("shape", [(1, 4096), (8, 4096), (40, 4096), (2000, 64)])
def test_another_order_of_summation_is_no_drift(dtype, shape):
    x = inputs(dtype, shape)[0].astype(np.float32) / 16
    for formula in (lambda total: total(x), lambda total: np.exp(x) / total(np.exp(x))[:, None]):
        golden = formula(lambda values: values.sum(-1, np.float64))
        pairwise = formula(lambda values: values.sum(-1)).astype(dtype)
        in_turn = formula(lambda values: values.cumsum(-1)[:, -1]).astype(dtype)
        assert drifted(in_turn, pairwise, golden) is None


def test_truncation_is_drift_where_it_changes_only_a_third_of_the_elements():
    exact = (np.arange(1024, 2047) + np.random.default_rng(0).random(1023) ** 2) * np.resize([1, -1], 1023)
    assert "too near to zero" in drifted(cast(exact, np.float16, np.trunc), exact.astype(np.float16), exact)


def test_computing_in_half_is_drift():
    x, y = inputs(np.float16, (5000,))
    exact = x + 0.6 * y
    in_half = x.astype(np.float16) + np.float16(0.6) * y.astype(np.float16)
    assert "more than 2 units in the last place" in drifted(in_half, exact.astype(np.float16), exact)
    exact = np.exp(x)
    in_half = exact.astype(np.float16).astype(np.float32)
    assert "typical error" in drifted(in_half, exact.astype(np.float32), exact)


def test_accumulating_in_bfloat16_is_drift():
    x = inputs(BF16, (1000, 6))[0] / 2
    total = np.zeros(1000, BF16)
    for column in x.T:
        total += column.astype(BF16)
    assert drifted(total, x.sum(-1).astype(BF16), x.sum(-1))


def test_a_dropped_epsilon_is_drift():
    x = inputs(np.float32, (50, 64))[0] / 2
    squares = (x * x).mean(-1, keepdims=True)
    exact = x / np.sqrt(squares + 1e-5)
    assert "typical error" in drifted((x / np.sqrt(squares)).astype(np.float32), exact.astype(np.float32), exact)


@halves
@pytest.mark.parametrize("copies", [1, 500])
def test_a_few_values_say_nothing_however_often_they_repeat(dtype, copies):
    exact = np.prod(inputs(dtype, (8,)), axis=0).repeat(copies)
    assert not may_have_drifted(compare_arrays(cast(exact, dtype, np.floor), exact))


@halves
def test_only_an_imperfect_output_under_a_default_standard_needs_the_base(dtype):
    exact = np.prod(inputs(dtype, (5000,)), axis=0)
    floored = cast(exact, dtype, np.floor)
    assert may_have_drifted(compare_arrays(floored, exact))
    assert not may_have_drifted(compare_arrays(floored, exact, "mixed"))
    assert not may_have_drifted(compare_arrays(exact.astype(dtype), exact))
