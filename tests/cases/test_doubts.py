"""Which failures may be the fault of a case that the operator's author never wrote."""

from dataclasses import replace

import numpy as np
import pytest

from ci_runner.domain.case import ABSENT, Guess, Origin
from ci_runner.domain.findings import Buffer, Finding, Kind, Severity
from ci_runner.pipeline.gate.guesses import guess_behind


def found(kind, buffer=None):
    return Finding(Kind(kind), Severity.ERROR, "DataCopy reads bytes of input scale", buffer=buffer)


def overrun(tensor):
    return found("out-of-bounds", Buffer(tensor, "input", 4, tensor))


@pytest.mark.parametrize(
    ("reach", "tensor", "findings", "doubtful"),
    [
        ("overrun", "input scale", [overrun("input scale")], True),
        ("overrun", "input scale", [found("out-of-bounds", Buffer("UB", "buffer", 32))], False),
        ("overrun", "input scale", [overrun("input scale2")], False),
        ("overrun", "input scale", [overrun("input scale"), overrun("output y")], False),
        ("overrun", "input scale", [], False),
        ("overrun", ABSENT, [overrun(ABSENT)], True),
        ("result", "input scale", [], True),
        ("result", "input scale", [found("misaligned")], False),
        ("anything", "", [found("crash")], True),
        ("anything", "", [found("missing-sync")], False),
    ],
)
def test_a_guess_explains_only_what_lies_within_its_reach(reach, tensor, findings, doubtful):
    assert bool(guess_behind([Guess("the scale", reach, tensor)], findings, wrong=True)) is doubtful


def excuse(op, case, kernel):
    steps = op.steps(case)
    inputs = steps.inputs()
    with np.errstate(all="ignore"):
        outputs, golden = (kernel(*inputs),), steps.golden(inputs)
    comparisons = steps.compare(outputs, golden)
    assert not comparisons[0].passed
    return steps.comparer(outputs, golden).doubt()


def test_a_generated_case_is_not_compared_with_the_golden_where_that_is_undefined(sketch):
    op = sketch(inputs="x").golden("def golden(x, **_): return np.where(x < 0, np.nan, x)")
    assert "NaN" in excuse(op, op.plan()[1], np.abs)
    assert excuse(op, op.plan()[1], lambda x: 2 * np.abs(x)) is None


def test_a_golden_without_any_finite_value_does_not_cover_the_generated_case(sketch):
    op = sketch(inputs="x").golden("def golden(x, **_): return np.full_like(x, np.inf)")
    assert "no finite value" in excuse(op, op.plan()[1], np.abs)


@pytest.mark.parametrize(
    ("origin", "places", "by", "doubtful"),
    [
        (Origin.BORROWED, 2, 1, True),
        (Origin.BORROWED, 2, 2, False),
        (Origin.BORROWED, 99, 1, False),
        (Origin.OWN, 2, 1, False),
    ],
)
def test_only_a_borrowed_row_may_round_a_few_ties_the_other_way(sketch, origin, places, by, doubtful):
    op = sketch(inputs="x", outputs="y:int8").golden("def golden(x, **_): return np.rint(x).astype('int8')")
    case = op.case(input_shapes="((400,),)", output_shapes="((400,),)", output_dtypes="int8")

    def kernel(x):
        return (np.rint(x) + by * (np.arange(400) < places)).astype("int8")

    assert bool(excuse(op, replace(case, origin=origin), kernel)) is doubtful


def test_a_borrowed_row_may_keep_more_precision_than_its_golden(sketch):
    op = sketch(inputs="x", outputs="y:float32").golden("def golden(x, **_): return (x / 3).astype('f2').astype('f4')")
    case = op.case(input_shapes="((40,),)", input_dtypes="float16", precision_tolerances="(1e-5, 0)")
    case = replace(case, origin=Origin.BORROWED)
    assert "round" in excuse(op, case, lambda x: x.astype("f4") / 3 * 1.001)
    assert excuse(op, case, lambda x: x.astype("f4") / 2.9) is None
