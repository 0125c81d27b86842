"""Which operators get a built-in reference, and how their outputs are compared with it."""

from importlib.util import find_spec

import numpy as np
import pytest

from ci_runner.cases.goldens.references.evaluation import nearest
from ci_runner.domain.signature import Attribute


@pytest.fixture(autouse=True)
def _torch(need):
    need(find_spec("torch"), "torch")


def verdicts(op, kernel):
    found = []
    for case in op.plan()[:4]:
        steps = op.steps(case)
        inputs = steps.inputs()
        found += [comparison.passed for comparison in steps.compare([kernel(*inputs)], steps.golden(inputs))]
    return found


def test_a_reference_passes_a_right_kernel_fails_a_wrong_one_and_is_named(sketch):
    op = sketch("sub_v2")
    assert all(verdicts(op, np.subtract))
    assert not any(verdicts(op, lambda x1, x2: x2 - x1)[1:])
    steps = op.steps(op.plan()[0])
    assert steps.golden(steps.inputs()).source == "built-in reference sub"


@pytest.mark.parametrize(
    "parts",
    [
        {"name": "sub_and_more"},
        {"inputs": "y x"},
        {"inputs": "x1 x2 x3"},
        {"outputs": "y carry"},
        {"attributes": [Attribute("alpha", "float", False, 1.0)]},
    ],
)
def test_it_applies_only_where_name_inputs_outputs_and_attributes_all_match(sketch, parts):
    op = sketch(**{"name": "sub", **parts})
    steps = op.steps(op.plan()[1])
    assert steps.golden(steps.inputs()) is None


def test_the_operators_own_golden_comes_first(sketch):
    assert all(verdicts(sketch("sub").golden("def golden(x1, x2): return x1 * x2"), np.multiply))


def test_an_integer_variant_of_a_float_function_is_left_uncompared(sketch):
    op = sketch("sqrt", inputs="x", dtypes=["int32"])
    steps = op.steps(op.plan()[1])
    assert steps.golden(steps.inputs()) is None
    assert "does not say what the operator does with int32" in steps.why_uncompared


@pytest.mark.parametrize(("inside", "passed"), [(np.less, True), (np.less_equal, True), (np.greater, False)])
def test_either_side_of_a_kink_is_right(sketch, inside, passed):
    op = sketch("hardtanh_grad", inputs="result grad", dtypes=["bfloat16"])
    assert all(verdicts(op, lambda x, grad: grad * inside(abs(x), 1))) is passed


def test_an_integer_overflow_may_wrap_or_saturate(sketch):
    op = sketch("sub", dtypes=["uint8"])
    assert all(verdicts(op, np.subtract))
    assert all(verdicts(op, lambda x1, x2: x1 - np.minimum(x1, x2)))
    assert not all(verdicts(op, lambda x1, x2: np.maximum(x1, x2) - np.minimum(x1, x2)))


def test_an_inverted_unsigned_integer_does_not_saturate(sketch):
    op = sketch("invert", inputs="x", dtypes=["uint16"])
    assert all(verdicts(op, np.invert))
    assert not any(verdicts(op, np.zeros_like))


@pytest.mark.parametrize("first", [0.0, np.nan, np.inf])
@pytest.mark.parametrize("second", [1.0, np.nan, -np.inf])
def test_an_output_that_equals_any_answer_is_compared_with_that_one(first, second):
    actual = np.array([first, second])
    np.testing.assert_array_equal(nearest([np.full(2, first), np.full(2, second)], actual), actual)


def test_an_output_that_equals_no_answer_is_compared_with_the_closest():
    answers = [np.array([1.0, 1.0, np.nan, 1.0]), np.array([5.0, 5.0, 5.0, np.nan])]
    assert nearest(answers, np.array([2.0, 4.0, 4.0, 4.0])).tolist() == [1, 5, 5, 1]
    assert nearest(answers, np.full(4, 3.0)).tolist() == [1, 1, 5, 1]
