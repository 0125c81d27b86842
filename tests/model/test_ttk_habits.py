"""Goldens that count on what TTK does."""

import pytest

OP = "math/scaled_add"
GOLDEN = f"{OP}/tests/assets/golden.py"


@pytest.mark.parametrize("tail", ["1", "y[-1]"])
def test_an_unwritten_element_fails_whether_or_not_its_golden_is_the_1_of_ttk(examples, run_example, tail):
    examples.replace(f"{OP}/op_kernel/scaled_add.h", "Store(y_[offset], y, count)", "Store(y_[offset], y, count - 1)")
    examples.replace(GOLDEN, "    return", f"    y[-1] = {tail}\n    return")
    code, result = run_example(OP, "one_block_fp32")
    assert (code, [(it["kind"], it["severity"]) for it in result["findings"]]) == (1, [("unwritten-output", "error")])


@pytest.fixture
def second_output(examples):
    """An output `z` of zeros, which the golden leaves out."""
    second = 'this->Output("z").ParamType(REQUIRED).DataType(dtypes).Format(formats).InitValue(0);'
    examples.replace(f"{OP}/op_host/scaled_add_def.cpp", "this->Attr(", f"{second} this->Attr(")
    examples.replace(f"{OP}/op_kernel/scaled_add.cpp", "GM_ADDR y,", "GM_ADDR y, GM_ADDR z,")
    (rows,) = (examples.root / OP).rglob("*.csv")
    rows.write_text(
        "testcase_name,input_shapes,input_dtypes,output_shapes,output_dtypes\n"
        """two,"((8,), (8,))","('float32', 'float32')","((8,), (8,))","('float32', 'float32')"\n"""
    )


@pytest.mark.parametrize(("sign", "status"), [("+", "uncompared"), ("-", "failed")])
@pytest.mark.usefixtures("second_output")
def test_a_golden_with_too_few_outputs_compares_those_that_it_gives(examples, run_example, sign, status):
    examples.replace(GOLDEN, "+ alpha", f"{sign} alpha")
    _, result = run_example(OP, "two")
    assert (result["status"], [it["output"] for it in result["comparisons"]]) == (status, ["y"])


@pytest.mark.usefixtures("second_output")
def test_a_change_cannot_hide_a_wrong_output_by_dropping_it_from_the_golden(cli, examples, run_example, tmp_path):
    golden = examples.root / GOLDEN
    short = golden.read_text()
    examples.replace(GOLDEN, "return y.astype(x1.dtype)", "return y.astype(x1.dtype), 0 * x1")
    assert run_example(OP, "two")[1]["status"] == "passed"
    base = examples.commit()

    golden.write_text(short)
    examples.replace(f"{OP}/op_host/scaled_add_def.cpp", "InitValue(0)", "InitValue(5)")

    done = cli("run", "--repo", examples, "--backend", "cpu", "--base", base, "--out", tmp_path / "change")
    assert done.exit_code == 4
    assert "output z has no golden, and differs from the base's" in done.stdout
