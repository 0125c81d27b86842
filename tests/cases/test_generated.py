"""Cases made from a signature."""

import pytest

from ci_runner.domain.case import Case, flatten
from ci_runner.domain.errors import Refused
from ci_runner.domain.signature import Attribute
from ci_runner.domain.status import SkipKind

UB, CORES = 192 * 1024, 48


def tiling(accepts):
    def probe(case):
        if not accepts(*(slot and slot.shape for slot in case.inputs)):
            raise Refused("not this shape")

    return probe


def tail_shapes(op):
    return [slot and slot.shape for slot in op.plan()[1].inputs]


def reason(op):
    (only,) = op.plan()
    assert only.skip is SkipKind.NO_CASES
    assert f"npu-kernel-ci init {op.operator.path}" in only.reason
    return only.reason


@pytest.mark.parametrize("dtype", ["float32", "float16", "int8"])
def test_each_dtype_gets_the_five_sizes(sketch, dtype):
    cases = sketch(dtypes=["float32", "float16", "int8", "int8"]).plan()
    assert len(cases) == 15
    size = {case.name: case.inputs[0].device_bytes for case in cases}
    assert size[f"one_{dtype}"] <= 4
    assert size[f"block_{dtype}"] == 32
    assert all(size[f"{name}_{dtype}"] % 32 for name in ("tail", "cores", "tiles"))
    assert CORES * 1024 <= size[f"cores_{dtype}"] < UB * 2
    assert CORES * UB < 3 * size[f"tiles_{dtype}"] < 1.1 * CORES * UB


def test_the_lowest_rank_that_tiling_accepts_is_used(sketch):
    cases = sketch(inputs="x", probe=tiling(lambda x: len(x) >= 3)).plan()
    assert {len(tensor.shape) for case in cases for tensor in flatten(case.inputs)} == {3}


def test_tiling_shows_which_input_wants_one_element(sketch):
    assert tail_shapes(sketch(inputs="x factor z", probe=tiling(lambda x, factor, z: factor == (1,)))) == [
        (111,),
        (1,),
        (111,),
    ]


def test_names_show_scalars_and_optional_inputs_stay_out(sketch):
    assert tail_shapes(sketch(inputs="x lr mask?")) == [(111,), (1,), None]


def test_a_per_channel_input_is_generated_where_tiling_checks_its_shape(sketch):
    checked = tiling(lambda x, gamma: len(x) == 2 and gamma == x[-1:])
    assert tail_shapes(sketch(inputs="x gamma", probe=checked)) == [(3, 37), (37,)]


def test_a_guess_that_tiling_would_not_catch_is_not_run(sketch):
    assert "x2 has a shape of its own" in reason(sketch(probe=tiling(lambda x1, x2: len(x1) == len(x2) == 2)))


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"inputs": "x indices:int32"}, "the input indices"),
        ({"inputs": "x bounds$"}, "the input bounds"),
        ({"attributes": [Attribute("groups", "int", True, 1)]}, "the attribute groups"),
        ({"probe": tiling(lambda *shapes: False)}, "not this shape"),
    ],
)
def test_what_a_signature_cannot_tell_is_left_to_the_author(sketch, parts, cause):
    assert cause in reason(sketch(**parts))


def test_an_operator_that_takes_only_whole_blocks_still_gets_cases(sketch):
    cases = sketch(inputs="x", probe=tiling(lambda x: x[-1] % 16 == 0)).plan()
    runnable = [case for case in cases if isinstance(case, Case) and case.inputs[0].shape[-1] % 16 == 0]
    assert max(case.inputs[0].elements for case in runnable) > CORES * 1024


def test_an_unknown_integer_operator_is_never_given_a_zero_divisor(sketch):
    op = sketch(dtypes=["int32"])
    assert op.trial(op.plan()[3]).inputs()[1].min() > 0
