"""Cases made from a signature."""

from dataclasses import replace

import numpy as np
import pytest

from ci_runner.domain.case import Case, Origin, flatten
from ci_runner.domain.errors import Refused
from ci_runner.domain.signature import Attribute
from ci_runner.domain.status import Ending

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
    assert only.ending is Ending.NO_CASES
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


def tail(op):
    return next(case for case in op.plan() if case.name.startswith("tail"))


def guessed(op):
    return {guess.what: guess.reach for guess in tail(op).guesses}


def test_a_shape_is_a_guess_unless_tiling_would_refuse_another(sketch):
    def reads_both(case):
        return [tensor.shape for tensor in case.inputs]

    assert guessed(sketch(inputs="x gamma", probe=tiling(lambda x, gamma: gamma == x[-1:]))) == {}
    assert guessed(sketch(inputs="x gamma")) == {"the shape of input x": "result", "the shape of input gamma": "result"}
    assert guessed(sketch(inputs="x gamma", probe=reads_both)) == {"the shape of input gamma": "anything"}
    assert guessed(sketch()) == {}


def test_an_axis_is_the_last_and_a_guess_only_if_tiling_ignores_it(sketch):
    axis = [Attribute("axis", "int", True)]
    heeded = sketch(inputs="x", attributes=axis, probe=lambda case: case.attributes["axis"])
    assert (tail(heeded).attributes, guessed(heeded)) == ({"axis": 1}, {})
    assert guessed(sketch(inputs="x", attributes=axis)) == {"the attribute axis": "anything"}


def test_an_attribute_whose_name_says_nothing_is_searched_for_and_stays_a_guess(sketch):
    def probe(case):
        if case.attributes["flavour"] != 2:
            raise Refused("bad flavour")

    op = sketch(inputs="x", attributes=[Attribute("flavour", "int", True)], probe=probe)
    assert (tail(op).attributes, guessed(op)) == ({"flavour": 2}, {"the attribute flavour": "anything"})


def test_an_attribute_for_the_output_type_follows_each_variant(sketch):
    cases = sketch(inputs="x", attributes=[Attribute("dst_type", "int", False, 0)]).plan()
    assert {(case.outputs[0].dtype.name, case.attributes["dst_type"]) for case in cases} == {
        ("float32", 0),
        ("float16", 1),
    }


def test_indices_are_distinct_and_in_range_at_every_size(sketch):
    op = sketch("scatter_blend", inputs="var indices:int32 updates", dtypes=["float32"])
    for case in op.plan():
        var, indices, updates = op.steps(case).inputs()
        assert len(set(indices)) == len(indices) == len(updates)
        assert 0 <= indices.min() <= indices.max() < min(var.shape)


def test_paddings_get_values_and_the_output_grows_by_them_or_shrinks_in_a_gradient(sketch):
    for name, shape in (("frame", (2, 4, 8, 39)), ("frame_grad", (2, 4, 4, 35))):
        case = tail(sketch(name, inputs="x paddings$:int64", infer=lambda case: (None,)))
        assert (case.inputs[0].shape, case.inputs[1].values) == ((2, 4, 6, 37), (0, 0, 0, 0, 1, 1, 1, 1))
        assert case.outputs[0].shape == shape


def test_the_argmax_of_a_pooling_gradient_lies_in_its_window(sketch):
    op = sketch("blend_pool_grad", inputs="x grad argmax:int32", attributes=[Attribute("ksize", "list_int", True)])
    x, _, argmax = op.steps(tail(op)).inputs()
    assert tail(op).attributes == {"ksize": (2, 2)}
    assert (np.array(np.unravel_index(argmax[1, 3], x.shape[2:])) // 2 == np.indices(argmax.shape[2:])).all()


def test_the_search_follows_refusals_through_several_inputs(sketch):
    def probe(case):
        x, *others = (tensor.shape for tensor in case.inputs)
        for name, shape, right in zip("abc", others, (x[:-1], x[1:2], (*x[:-1], 1)), strict=True):
            if len(x) != 3 or shape != right:
                raise Refused(f"{name} is wrong" if len(x) == 3 else "x needs three axes")

    case = tail(sketch(inputs="x a b c", probe=probe))
    assert [tensor.shape for tensor in case.inputs] == [(3, 1, 37), (3, 1), (1,), (3, 1, 1)]


def test_the_search_is_bounded_and_reports_the_refusal(sketch):
    asked = []
    op = sketch(inputs="a b c d e f g", probe=tiling(lambda *shapes: asked.append(shapes)))
    assert "not this shape" in reason(op)
    assert len(asked) <= 1000


def demanding(*checks):
    def probe(case):
        for holds, message in checks:
            if not holds(*(tensor.shape for tensor in case.inputs), **case.attributes):
                raise Refused(message)

    return probe


@pytest.mark.parametrize(
    ("message", "axis", "size"),
    [
        ("last dim must be 7, got 37", -1, 7),
        ("x.shape[1] should be 9 but is 37", 1, 9),
        ("C=37, expected anchors*(4+classes)=85", 0, 85),
        ("no", -1, 4),
        ("no", 0, 5),
    ],
)
def test_a_fixed_dimension_stays_at_every_size_and_is_a_guess(sketch, message, axis, size):
    op = sketch(inputs="x", probe=demanding((lambda x: len(x) == 2 and x[axis] == size, message)))
    assert {case.inputs[0].shape[axis] for case in op.plan()} == {size}
    assert guessed(op) == {"the shape of input x": "anything"}


def test_refusals_lead_through_the_fixed_sizes_of_several_parameters(sketch):
    probe = demanding(
        (lambda x, corners, window: len(x) == 4, "the rank of x must be 4"),
        (lambda x, corners, window: len(corners) == 2 and corners[1] == 6, "corners must be [n, 6]"),
        (lambda x, corners, window: len(window) == 3, "the num of window is 1, must be 3"),
    )
    op = sketch(inputs="x corners", attributes=[Attribute("window", "list_int", True)], probe=probe)
    assert (tail(op).inputs[1].shape[1], len(tail(op).attributes["window"])) == (6, 3)
    assert guessed(op)["the shape of input corners"] == guessed(op)["the attribute window"] == "anything"
    assert op.plan() == op.plan()


def test_an_axis_that_tiling_takes_for_granted_is_a_guess(sketch):
    def probe(case):
        tiling(lambda x1, x2: len(x1) == 2)(case)
        return case.inputs[0].shape[1]

    op = sketch(probe=probe)
    assert guessed(op)["the shape of input x1"] == "result"
    assert "output y" in {guess.tensor for guess in tail(op).guesses if guess.what == "the shape of input x1"}


def test_a_layout_other_than_the_default_is_a_guess(sketch):
    probe = demanding((lambda x, data_format: data_format == "NCHW", "bad data_format"))
    op = sketch(inputs="x", attributes=[Attribute("data_format", "string", False, "NHWC")], probe=probe)
    assert guessed(op) == {"the attribute data_format": "result"}


def test_an_upsampled_image_has_the_sizes_that_the_attributes_state(sketch):
    sizes = [Attribute(name, "list_int", True) for name in ("output_size", "input_size")]
    forward = tail(sketch("upsample_blend", inputs="x", attributes=sizes[:1], infer=lambda case: (None,)))
    assert forward.outputs[0].shape == (*forward.inputs[0].shape[:2], *forward.attributes["output_size"])
    back = tail(sketch("upsample_blend_grad", inputs="grad_output", attributes=sizes, infer=lambda case: (None,)))
    assert back.inputs[0].shape[2:] == back.attributes["output_size"]
    assert back.outputs[0].shape == back.attributes["input_size"]


def test_regions_have_no_negative_coordinate_and_stay_a_guess(sketch):
    op = sketch(inputs="x rois", attributes=[Attribute("pooled_h", "int", True)])
    assert op.steps(tail(op)).inputs()[1].min() > 0
    assert guessed(op)["the values of input rois"] == "anything"


def test_a_simple_operator_is_tiled_a_few_times_only(sketch):
    asked = []
    sketch(probe=asked.append).plan()
    assert len(asked) <= 4


def test_optional_inputs_are_given_in_some_cases_and_left_out_in_others(sketch):
    op = sketch(inputs="x bias?", probe=tiling(lambda x, bias: bias in (None, x[-1:])))
    assert {case.inputs[1] is None for case in op.plan()} == {True, False}


def test_a_blocked_format_is_made_from_its_original_shape(sketch):
    op = sketch(inputs="x", dtypes=["float16"], infer=lambda case: (case.inputs[0].ori_shape,))
    blocked = tuple(replace(parameter, formats=("NC1HWC0",)) for parameter in op.signature.inputs)
    op.signature = replace(op.signature, inputs=blocked)
    (x,) = op.steps(tail(op)).inputs()
    assert x.shape == (3, 1, 1, 37, 16)
    assert x[..., 0].any()
    assert not x[..., 1:].any()


def test_an_operator_without_outputs_updates_its_inputs(sketch):
    assert tail(sketch(inputs="var grad m", outputs="")).inplace == {0: 0, 1: 2}


def test_a_list_of_weights_has_the_shapes_of_the_first_list(sketch):
    case = tail(sketch(inputs="x* weight*"))
    assert {tensor.shape for tensor in flatten(case.inputs)} == {(111,)}


def test_a_second_moment_is_never_negative(sketch):
    op = sketch(inputs="var m v")
    assert op.steps(tail(op)).inputs()[2].min() > 0


def test_cases_are_generated_when_tiling_refuses_every_borrowed_row(sketch):
    op = sketch(probe=tiling(lambda x1, x2: x1 != (40,))).rows({}, path="st/arch35/a.csv")
    assert {case.origin for case in op.plan()} == {Origin.GENERATED}


def test_an_operator_that_takes_only_whole_blocks_still_gets_cases(sketch):
    cases = sketch(inputs="x", probe=tiling(lambda x: x[-1] % 16 == 0)).plan()
    runnable = [case for case in cases if isinstance(case, Case) and case.inputs[0].shape[-1] % 16 == 0]
    assert max(case.inputs[0].elements for case in runnable) > CORES * 1024


def test_an_unknown_integer_operator_is_never_given_a_zero_divisor(sketch):
    op = sketch(dtypes=["int32"])
    assert op.steps(op.plan()[3]).inputs()[1].min() > 0
