"""What a row says of its outputs counts, whichever of their shapes and dtypes it leaves to the operator."""

import pytest

NO_SHAPES = {"output_shapes": "", "output_dtypes": ""}


def test_outputs_without_shapes_keep_every_other_column(sketch):
    case = sketch(outputs="y index:int32").case(
        **NO_SHAPES,
        manual_golden_binaries="('y.npy', 'index.npy')",
        absolute_precision="(0.5, 0.25)",
        precision_tolerances="(0.01, 0.02)",
        output_formats="NCHW",
        output_ori_formats="('NHWC', 'NCHW')",
        output_ori_shapes="((4, 10), (40,))",
    )
    assert [
        (it.dtype.name, it.data_file, it.tolerance.atol, it.tolerance.rtol, it.format, it.ori_format, it.ori_shape)
        for it in case.outputs
    ] == [
        ("float32", "y.npy", 0.5, 0.01, "NCHW", "NHWC", (4, 10)),
        ("int32", "index.npy", 0.25, 0.01, "NCHW", None, None),
    ]


def test_an_output_in_a_blocked_format_needs_its_shape(sketch):
    assert "Give the shapes" in sketch().case(**NO_SHAPES, output_formats="FRACTAL_NZ").reason


@pytest.mark.parametrize("shapes", ["((40,), (40,))", ""])
def test_outputs_without_dtypes_take_the_variant_of_the_inputs(sketch, shapes):
    case = sketch(outputs="y index:int32").case(input_dtypes="fp16", output_shapes=shapes, output_dtypes="")
    assert [(it.shape, it.dtype.name) for it in case.outputs] == [((40,), "float16"), ((40,), "int32")]


def test_an_updated_input_lends_its_dtype(sketch):
    case = sketch(outputs="").case(input_dtypes="(fp32, fp16)", output_dtypes="", output_inplace_indexes="(1,)")
    assert case.outputs[0].dtype.name == "float16"


def test_brackets_around_one_number_make_an_entry_of_their_own(sketch):
    case = sketch().case(input_shapes="((8),(8))", output_shapes="((8))", input_data_ranges="((1),(5))")
    assert [it.shape for it in (*case.inputs, *case.outputs)] == [(8,)] * 3
    assert [it.data_range for it in case.inputs] == [(1, 1), (5, 5)]
