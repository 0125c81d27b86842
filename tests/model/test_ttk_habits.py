"""Goldens that count on what TTK does."""

import pytest

OP = "math/scaled_add"
GOLDEN = f"{OP}/tests/assets/golden.py"


def test_an_unwritten_element_fails_though_its_golden_is_the_one_that_ttk_fills_in(examples, run_example):
    examples.replace(f"{OP}/op_kernel/scaled_add.h", "Store(y_[offset], y, count)", "Store(y_[offset], y, count - 1)")
    examples.replace(GOLDEN, "    return", "    y[-1] = 1\n    return")
    code, result = run_example(OP, "one_block_fp32")
    assert (code, [(it["kind"], it["severity"]) for it in result["findings"]]) == (1, [("unwritten-output", "error")])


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
