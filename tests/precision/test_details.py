"""What a failure says about where the output is wrong."""

import numpy as np
import pytest

from ci_runner.precision.comparator import compare_arrays


def spoiled(shape, where):
    golden = np.random.default_rng(0).uniform(1, 2, shape).astype(np.float32)
    actual = golden.copy()
    actual[where] = 0
    return compare_arrays(actual, golden)


@pytest.mark.parametrize(
    ("shape", "where", "pattern"),
    [
        (1003, np.s_[1000:], "the tail: the last 3 of 1,003 elements, which do not fill a 32-byte block"),
        (200_000, np.s_[-900:], "the tail: the last 900 of 200,000 elements"),
        (
            192_000,
            np.s_[64_000:68_000],
            "elements 64,000 to 67,999: about one core's share, if 48 cores split the output",
        ),
        (200_000, np.s_[3::8], "one element in every 8, from element 3"),
        ((300, 37), np.s_[:, 32:], "the tail of each row: the last 5 of 37 columns"),
        (
            200_000,
            np.arange(200_000) % 4096 >= 4032,
            "64 elements in every 4,096, from element 4,032: the same part of each tile or core",
        ),
        (100, np.s_[:], "every element"),
        (1000, np.s_[17], "only element 17"),
        (1000, [3, 170, 171, 420, 901], None),
    ],
)
def test_the_pattern_points_at_the_bug(shape, where, pattern):
    assert spoiled(shape, where).pattern == pattern


@pytest.mark.parametrize(
    ("actual", "golden", "shown"),
    [(0, 1 / 3, "0.33333334"), (1, 1 + 1e-12, "1.000000000001"), (0, 1e-60, "1e-60"), (0, 1e60, "1e+60")],
)
def test_a_wide_golden_is_shown_with_the_digits_that_matter(actual, golden, shown):
    options = {"rtol": 0, "atol": 0}
    (mismatch,) = compare_arrays(np.float32([actual]), np.float64([golden]), "close", options=options).worst
    assert mismatch.expected == shown


def test_the_worst_elements_come_first_with_their_values():
    golden = np.ones((3, 50_000), np.float32)
    actual = golden.copy()
    actual[0, 5], actual[2, 49_999], actual[1, 7] = 1.5, 31, np.nan
    comparison = compare_arrays(actual, golden)
    assert [(m.index, m.actual, m.expected) for m in comparison.worst] == [
        ((1, 7), "nan", "1.0"),
        ((2, 49_999), "31.0", "1.0"),
        ((0, 5), "1.5", "1.0"),
    ]
    assert (comparison.bad, comparison.max_error) == (3, 30)
    assert comparison.error_decades == ((-1, 1), (1, 1))
    assert np.flatnonzero(comparison.bad_map).tolist() == [0, 85, 255]
