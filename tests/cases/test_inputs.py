from importlib.util import find_spec

import numpy as np
import pytest

from ci_runner.cases.narrow_floats import narrowed
from ci_runner.domain.dtypes import DTYPES
from ci_runner.domain.errors import CaseFault


def draw(sketch, dtype="float32", shape=(4000,), **row):
    return sketch(inputs="x").steps(input_shapes=f"({shape},)", input_dtypes=dtype, **row).inputs()[0]


def test_inputs_depend_on_the_seed_the_operator_and_the_name_alone(sketch):
    alone = sketch().steps(testcase_name="b").inputs()
    op = sketch().rows({"testcase_name": "a"}, {"testcase_name": "b"})
    first, second = op.plan()
    assert np.array_equal(op.steps(second).inputs(), alone)
    assert not np.array_equal(*alone)
    for other in (op.steps(first), op.steps(second, seed=1), sketch("other").steps(second)):
        assert not np.array_equal(other.inputs(), alone)


def test_a_range_holds_its_bounds_and_further_values(sketch):
    x = draw(sketch, input_data_ranges="((1, 2, nan, -0),)")
    plain = x[~np.isnan(x) & (x != 0)]
    assert (plain.min(), plain.max()) == (1, 2)
    assert np.isnan(x).any()
    assert np.signbit(x[x == 0]).tolist() == [True] * (x == 0).sum() != []
    assert 0.7 < ((plain > 1) & (plain < 2)).sum() / x.size < 0.85


def test_an_infinite_range_reaches_small_and_large_values(sketch):
    sizes = abs(draw(sketch, shape=(300_000,), input_data_ranges="((-inf, inf),)"))[-4000:]
    assert np.isinf(sizes).any()
    assert np.count_nonzero(sizes < 1e-10) > 500 < np.count_nonzero((sizes > 1e10) & np.isfinite(sizes))


@pytest.mark.parametrize(
    ("dtype", "data_range", "lowest", "highest"),
    [
        ("int8", (-1000, 1000), -128, 127),
        ("uint8", (-2, 2), 0, 2),
        ("int64", (0, 2**63 - 1), 0, 2**63 - 1),
        ("int32", (7, 7), 7, 7),
        ("bool", (0, 1), 0, 1),
    ],
)
def test_integers_stay_inside_their_range_and_dtype(sketch, dtype, data_range, lowest, highest):
    x = draw(sketch, dtype, input_data_ranges=str(data_range))
    assert (x.min(), x.max()) == (lowest, highest)


@pytest.mark.parametrize("dtype", [it for it in DTYPES if it.kind == "float" and it.bits <= 16], ids=str)
def test_narrow_floats_are_rounded_as_numpy_rounds_them(need, dtype):
    if dtype.name in ("hifloat8", "float4_e1m2"):
        need(find_spec("en_dtypes"), "en_dtypes")
    codes = np.arange(1 << dtype.bits).astype(f"u{dtype.numpy.itemsize}")
    with np.errstate(all="ignore"):
        held = codes.view(dtype.numpy).astype(np.float32)
    held = np.unique(held[np.isfinite(held)])
    ties = held[:-1] / 2 + held[1:] / 2
    values = np.concatenate((held, ties, np.nextafter(ties, -np.inf), np.nextafter(ties, np.inf), np.float32([-0.0])))
    assert narrowed(values, dtype.numpy).tobytes() == values.astype(dtype.numpy).tobytes()


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_gets_varied_data(sketch, need, dtype):
    if dtype.name in ("hifloat8", "float4_e1m2"):
        need(find_spec("en_dtypes"), "en_dtypes")
    x = draw(sketch, dtype.name, (8, 16))
    assert x.dtype == dtype.numpy
    assert x.shape == {"uint1": (16,), "complex32": (8, 16, 2)}.get(dtype.name, (8, 16))
    assert len(np.unique(x.view(np.uint8))) > 1


def test_a_blocked_format_is_padded_with_zeros(sketch):
    x = draw(
        sketch,
        shape=(3, 2, 16, 8),
        input_formats="FRACTAL_NZ",
        input_ori_formats="ND",
        input_ori_shapes="((17, 20),)",
        input_data_ranges="(1, 2)",
    )
    plain = x.transpose(1, 2, 0, 3).reshape(32, 24)
    assert plain[:17, :20].all()
    assert np.count_nonzero(plain) == 17 * 20


@pytest.mark.parametrize(
    ("layout", "shape", "padding"),
    [("NC1HWC0", (2, 1, 3, 4, 16), np.s_[..., 5:]), ("FRACTAL_Z", (12, 1, 16, 16), np.s_[:, :, 2:])],
)
def test_channels_are_padded_in_the_convolution_formats(sketch, layout, shape, padding):
    x = draw(
        sketch,
        shape=shape,
        input_formats=layout,
        input_ori_formats="NCHW",
        input_ori_shapes="((2, 5, 3, 4),)",
        input_data_ranges="(1, 2)",
    )
    assert np.count_nonzero(x) == 2 * 5 * 3 * 4
    assert not x[padding].any()


def test_data_files_give_inputs_and_goldens(sketch):
    op, values = sketch(inputs="x"), np.arange(40, dtype=np.float32)
    values.tofile(op.write("st/x.bin", ""))
    np.save(op.write("st/y.npy", ""), -values)
    steps = op.steps(input_shapes="(40,)", manual_input_binaries="('x.bin',)", manual_golden_binaries="('y.npy',)")
    assert np.array_equal(steps.inputs()[0], values)
    assert steps.compare([-values], steps.golden([values]))[0].passed
    with pytest.raises(CaseFault, match=r"x\.bin is no float32 tensor of shape \(41,\)"):
        op.steps(input_shapes="(41,)", manual_input_binaries="('x.bin',)").inputs()


@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (lambda file: file.unlink(), "there is no data file x.npy"),
        (lambda file: file.write_text("1, 2, 3, 4, 5"), "Save the tensor with numpy.save"),
        (lambda file: np.save(file, np.full(40, "x")), "holds no numbers"),
        (lambda file: np.save(file, np.zeros(100_000)), "too large"),
    ],
)
def test_a_data_file_that_is_no_such_tensor_is_an_error_of_its_row(sketch, save, cause):
    op = sketch(inputs="x")
    save(op.write("st/x.npy", ""))
    with pytest.raises(CaseFault, match=rf"cases\.csv, row 2: .*{cause}"):
        op.steps(input_shapes="(40,)", manual_input_binaries="x.npy").inputs()
