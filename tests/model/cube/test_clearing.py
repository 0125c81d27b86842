"""The clear values, the helpers that write them, and what a launch then finds."""

import shlex
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ci_runner.backends import clear_helpers
from ci_runner.backends.cpu.kernel import clear_helpers as on_the_model
from ci_runner.domain.clear_values import l0_matmul_shape, parse_clear_value
from ci_runner.domain.socs import SocTable

CHIP = SocTable().require("ascend910b").chip

# Each copies 1 KiB from the end of a memory that it has not written. L1 goes through a product with the identity.
DUMPS = {
    "l1": "LoadData(A<int8_t>(), X<int8_t>()[TOTAL_L1_SIZE - 1024], LoadData2DParams(0, 2, 1, 0, 0, false, 0)); LoadB<int8_t>(32, 32); Multiply<int8_t, int32_t>(Sides(32, 32, 32)); Fixpipe(GY<int8_t>(), C<int32_t>(), Rows(32, 32, REQ8, 0x40003F800000));",
    "l0c": "Fixpipe(GY<float>(), C<float>()[TOTAL_L0C_SIZE / 4 - 256], Rows(16, 16));",
    "l0a and l0b": "Mmad(C<float>(), A()[TOTAL_L0A_SIZE / 2 - 256], B(), Sides(16, 16, 16)); All(); Out(16, 16);",
}  # fmt: skip


@pytest.mark.parametrize(
    ("text", "element"),
    [
        *(("7", np.int32(7)), ("0xff", np.int32(255)), (" -0B11 ", np.int32(-3)), ("010", np.int32(10))),
        *(
            ("1.5", np.float32(1.5)),
            ("1e3", np.float32(1000)),
            ("NaN", np.float32("nan")),
            ("-inf", -np.float32("inf")),
        ),
        *(("float16(1)", np.float16(1)), ("uint8(0xff)", np.uint8(255)), ("float64('inf')", np.float64("inf"))),
    ],
)
def test_a_value_is_read_as_ttk_reads_it(text, element):
    value = parse_clear_value(text)
    assert value.pattern == element.tobytes() * (8 // element.nbytes)
    assert parse_clear_value(str(value)).pattern == value.pattern


@pytest.mark.parametrize(
    "text", ["1+1", "abs(1)", "float16(1", "0xffffffff", "int8(nan)", "bool(1)", "1_0", "9" * 5000]
)
def test_anything_else_is_refused(cli, examples, text):
    done = cli("run", "--repo", examples, "--all", "--clear-ub", text)
    assert done.exit_code == 2
    assert "--clear-ub: it" in done.stderr


def test_l0_takes_the_value_as_float16():
    assert [parse_clear_value(text).half_pattern[:2] for text in ("7", "-1e9")] == [np.float16(7).tobytes(), b"\0\xfc"]


def test_the_l0_matmul_follows_from_the_sizes():
    assert l0_matmul_shape(SocTable().require("ascend950").chip) == (256, 128, 256)
    assert l0_matmul_shape(CHIP) == (128, 256, 128)


@pytest.mark.parametrize("text", ["0", "nan", "inf", "0.1"])
def test_a_read_back_that_one_core_leaves_out_fails_whatever_the_value(text):
    for helper in clear_helpers.helpers(replace(CHIP, cube_cores=3, vector_cores=3), *[parse_clear_value(text)] * 3):
        good, blank = helper.expected * (helper.size // 8), helper.blank()[: helper.size]
        assert helper.verify(good * 3) is None
        assert "on 1 of 3 cores: offset 0 of core 1" in helper.verify(good + blank + good)


@pytest.mark.parametrize(("soc", "depth"), [("ascend910b", 256), ("ascend950", 128)])
def test_a_launch_finds_what_the_helpers_left_and_reading_it_is_still_a_finding(cube_bench, soc, depth):
    bench = cube_bench(DUMPS, soc=soc, clear_l0="1.5", clear_l1="int64(-2)")
    expected = {"l1": np.int64(-2), "l0c": np.float32(depth * 1.5**2), "l0a and l0b": np.float32(16 * 1.5**2)}
    for name, element in expected.items():
        ran = bench.run(name, b=np.eye(32, dtype=np.int8), output_bytes=1024)
        assert (set(ran.y.view(element.dtype)), ran.kinds) == ({element}, {"stale-read"})


@pytest.mark.parametrize("soc", ["ascend910b", "ascend950"])
def test_ub_holds_its_value_and_clear_atomic_zeroes_outputs_and_workspace(new_bench, soc):
    add = "SetAtomicAdd<float>(); DataCopy(GY(), Y(), 512); SetAtomicNone();"
    snippets = {"ub": "Store();", "atomic": f"DataCopy(Y(), GW(), 512); Sync<HardEvent::MTE2_MTE3>(); {add}"}
    cleared = new_bench(snippets, soc=soc, clear_ub="nan", clear_atomic=True)
    assert cleared.run("ub").y.tobytes() == np.full(1024, np.nan, np.float32).tobytes()
    ran = cleared.run("atomic")
    assert (ran.y.any(), ran.findings) == (False, ())
    assert new_bench(snippets, soc=soc).run("atomic").kinds == {"stale-read", "unwritten-output"}


def test_a_helper_that_fails_its_read_back_is_an_error(new_bench, monkeypatch):
    def expecting_more(*arguments):
        return [replace(helper, expected=b"\7" * 8) for helper in clear_helpers.helpers(*arguments)]

    monkeypatch.setattr(on_the_model, "helpers", expecting_more)
    with pytest.raises(on_the_model.ToolFault, match="warmup fails its read-back on 48 of 48 cores"):
        new_bench({"ub": "Store();"}, clear_ub="1").run("ub")


def test_the_flags_are_in_the_reproduce_command(run_example):
    exit_code, result = run_example("scaled_add", "tail_fp32", "--clear-ub", "-inf", "--clear-atomic", "--clear-l0")
    assert exit_code == 0
    assert shlex.split(result["reproduce"])[-5:] == ["--clear-l0", "0", "--clear-ub", "-inf", "--clear-atomic"]


@settings(max_examples=500, derandomize=True, database=None)
@given(
    st.lists(st.sampled_from([*"()-+.e_x019 ", "0x", "nan", "inf", "float16(", "uint8(", "9" * 40, "٣"])).map("".join)
)
def test_any_text_is_a_value_that_reads_back_or_is_refused_with_a_cause(text):
    try:
        value = parse_clear_value(text)
    except ValueError as error:
        cause = str(error)
    else:
        cause = "it must"
        assert str(parse_clear_value(str(value))) == str(value)
    assert cause.startswith(("it must", "its type must"))
