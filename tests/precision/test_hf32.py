"""HF32 rounding, and the inputs that catlass's example comparison gets wrong."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ci_runner.precision.comparator import compare_arrays
from ci_runner.precision.hf32 import to_hf32

INF, NAN = np.inf, np.nan


def from_bits(*patterns):
    return np.array(patterns, np.uint32).view(np.float32)


def nearest(value, bits, ties):
    step = Fraction(2) ** (max(math.frexp(value)[1] - 1, -126) - bits)
    steps = abs(Fraction(value)) / step
    whole = round(steps) if ties == "even" else math.ceil(steps - Fraction(1, 2))
    return math.copysign(INF if whole * step >= 2**128 else float(whole * step), value)


@settings(max_examples=400, derandomize=True, database=None, deadline=None)
@given(
    high=st.integers(0, 2**19 - 1) | st.sampled_from([0, 1, 0x7F7FFFFF >> 13]),
    low=st.integers(0, 2**13 - 1) | st.sampled_from([0x800, 0x1000, 0x1800]),
    bits=st.sampled_from([10, 11]),
    ties=st.sampled_from(["even", "zero"]),
)
def test_it_rounds_to_the_nearest_short_float(high, low, bits, ties):
    value = from_bits(high << 13 | low)
    expected = np.float32([nearest(float(value[0]), bits, ties)]) if np.isfinite(value[0]) else value
    assert to_hf32(value, bits, ties).tobytes() == expected.tobytes()


def test_a_tie_goes_to_even_or_toward_zero():
    assert to_hf32(from_bits(0x3F803000)).view(np.uint32)[0] == 0x3F804000
    assert to_hf32(from_bits(0x3F803000), ties="zero").view(np.uint32)[0] == 0x3F802000


def test_a_nan_stays_a_nan():
    assert np.isnan(to_hf32(from_bits(0x7F800001, 0x7FFFFFFF, 0xFFFFFFFF))).all()


@pytest.mark.parametrize("standard", ["hf32", "accumulate"])
@pytest.mark.parametrize(
    ("actual", "golden", "passed"),
    [
        ([1.0], [INF], False),
        ([-INF], [INF], False),
        ([1.0, 1e6] + [1.0] * 998, [INF, 1.0] + [1.0] * 998, False),
        ([INF, 1e6] + [1.0] * 998, [INF, 1.0] + [1.0] * 998, False),
        ([INF, -INF], [INF, -INF], True),
        ([NAN, 1.0], [NAN, 1.0], True),
        ([NAN, 1.0], [1.0, 1.0], False),
        ([1.0], [1.0] * 4, False),
        ([], [], True),
    ],
)
def test_non_finite_values_and_shapes(standard, actual, golden, passed):
    assert compare_arrays(np.float32(actual), np.float32(golden), standard, options={"k": 256}).passed is passed


@pytest.mark.parametrize(("terms", "passed"), [(2047, False), (2048, True)])
def test_a_long_sum_may_be_twice_as_far_off(terms, passed):
    assert compare_arrays(np.float32([1.006]), np.float32([1]), "accumulate", options={"k": terms}).passed is passed
