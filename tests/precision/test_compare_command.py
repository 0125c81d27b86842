import ml_dtypes
import numpy as np
import pytest


@pytest.fixture
def compare(cli, tmp_path):
    def run(actual, golden, *options):
        np.save(tmp_path / "a.npy", actual)
        np.save(tmp_path / "g.npy", golden)
        return cli("compare", tmp_path / "a.npy", tmp_path / "g.npy", *options)

    return run


def test_it_exits_with_0_for_a_match_and_with_1_naming_the_worst_element(compare):
    golden = np.arange(12, dtype=np.float32).reshape(3, 4)
    assert compare(golden + np.float32(1e-6), golden).exit_code == 0
    done = compare(np.where(golden == 6, 0, golden), golden)
    assert done.exit_code == 1
    assert "[1, 2]  actual 0.0  expected 6.0" in done.stdout


@pytest.mark.parametrize(
    ("left", "right", "code"), [((1,), (4,), 1), ((2, 3), (3, 2), 1), ((0,), (0, 3), 0), ((), (1,), 0)]
)
def test_nothing_broadcasts(compare, left, right, code):
    assert compare(np.ones(left), np.ones(right)).exit_code == code


def test_the_layout_and_byte_order_of_a_file_do_not_count(compare):
    golden = np.arange(6, dtype=np.float32).reshape(2, 3)
    assert compare(np.asfortranarray(golden), golden.astype(">f4"), "--standard", "binary_equal").exit_code == 0


def test_bfloat16_survives_numpy_save(compare):
    golden = np.float32([1, 2, 3])
    assert compare((golden * 1.01).astype(ml_dtypes.bfloat16), golden).exit_code == 0
    assert compare((golden * 1.1).astype(ml_dtypes.bfloat16), golden).exit_code == 1


def test_k_chooses_the_standard_for_sums(compare):
    done = compare(np.float32([1.003]), np.float32([1]), "--k", "512", "--json")
    assert (done.exit_code, done.json["standard"]) == (0, "accumulate")


@pytest.mark.parametrize(
    ("actual", "options", "cause"),
    [
        (np.ones(2), ["--standard", "nearly"], "unknown standard"),
        (np.ones(2), ["--standard", "accumulate"], "needs k"),
        (np.ones(2), ["--standard", "quant"], "int4 and int8"),
        (np.ones(2), ["--standard", "binary", "--rtol", "0.1"], "does not read --rtol"),
        (np.ones(2, np.float32), ["--standard", "cross_check"], "third implementation"),
        (np.array(["a", "b"]), [], "no standard applies to"),
        (np.array([None, 1]), [], "a.npy is not an array of numbers"),
        (np.ones(2, ml_dtypes.float8_e4m3fn), [], "--dtype"),
    ],
)
def test_what_cannot_be_compared_is_a_usage_error(compare, actual, options, cause):
    done = compare(actual, np.ones(2), *options)
    assert done.exit_code == 2
    assert cause in done.stderr


def test_only_a_named_standard_passes_zeros_for_small_values(compare):
    golden = np.linspace(1e-4, 5e-3, 1024, dtype=np.float32)
    zeros = np.zeros(1024, ml_dtypes.bfloat16)
    done = compare(zeros, golden)
    assert (done.exit_code, done.stdout[:13]) == (1, "FAILED mixed:")
    assert compare(zeros, golden, "--standard", "mixed").exit_code == 0
