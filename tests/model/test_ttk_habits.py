"""Goldens that count on what TTK does."""

import pytest

OP = "math/scaled_add"
GOLDEN = f"{OP}/tests/assets/golden.py"


@pytest.mark.parametrize(("tail", "code", "severity"), [("1", 0, "warning"), ("y[-1]", 1, "error")])
def test_unwritten_bytes_only_warn_where_the_golden_expects_ones(examples, run_example, tail, code, severity):
    examples.replace(f"{OP}/op_kernel/scaled_add.h", "Store(y_[offset], y, count)", "Store(y_[offset], y, count - 1)")
    examples.replace(GOLDEN, "    return", f"    y[-1] = {tail}\n    return")
    done, result = run_example(OP, "one_block_fp32")
    assert (done, [(it["kind"], it["severity"]) for it in result["findings"]]) == (
        code,
        [("unwritten-output", severity)],
    )
    assert run_example(OP, "one_block_fp32", "--strict")[0] == 1


@pytest.mark.parametrize(("sign", "status"), [("+", "uncompared"), ("-", "failed")])
def test_a_golden_with_too_few_outputs_compares_those_that_it_gives(examples, run_example, sign, status):
    second = 'this->Output("z").ParamType(REQUIRED).DataType(dtypes).Format(formats).InitValue(0);'
    examples.replace(f"{OP}/op_host/scaled_add_def.cpp", "this->Attr(", f"{second} this->Attr(")
    examples.replace(f"{OP}/op_kernel/scaled_add.cpp", "GM_ADDR y,", "GM_ADDR y, GM_ADDR z,")
    examples.replace(GOLDEN, "+ alpha", f"{sign} alpha")
    (rows,) = (examples.root / OP).rglob("*.csv")
    rows.write_text(
        "testcase_name,input_shapes,input_dtypes,output_shapes,output_dtypes\n"
        """two,"((8,), (8,))","('float32', 'float32')","((8,), (8,))","('float32', 'float32')"\n"""
    )
    _, result = run_example(OP, "two")
    assert (result["status"], [it["output"] for it in result["comparisons"]]) == (status, ["y"])
