"""A device launches only for the keys that the vendor's build finds in the kernel's preprocessed text."""

import pytest

BRANCHED = "math/row_sum/op_kernel/row_sum.cpp"
TEMPLATE = "math/scaled_add/op_kernel/scaled_add.cpp"
KEY = "math/scaled_add/op_kernel/scaled_add_tiling_key.h"
TILING = "math/scaled_add/op_host/scaled_add_tiling.cpp"
SECOND_BRANCH = "else if (TILING_KEY_IS(2))"


@pytest.fixture
def long_row(run_example):
    """Its key is 2."""
    return lambda: run_example("row_sum", "long_tail_fp32")[1]


@pytest.fixture
def scaled(run_example):
    """Its mode is 1."""
    return lambda: run_example("scaled_add", "tail_fp32")[1]


def test_an_else_stands_for_no_key(examples, long_row, blames):
    examples.replace(BRANCHED, SECOND_BRANCH, "else")

    result = long_row()

    assert result["status"] == "failed"
    assert "no kernel is built for the tiling key 2: no TILING_KEY_IS names it" in result["reason"]
    assert blames(result, "missing-kernel", BRANCHED, "void row_sum")


def test_a_key_that_only_another_arch_names_has_no_kernel(examples, long_row):
    examples.replace(BRANCHED, SECOND_BRANCH, f"\n#if __NPU_ARCH__ == 1001\n{SECOND_BRANCH} {{}}\n#endif\nelse")

    assert "missing-kernel" in long_row()["reason"]


@pytest.mark.parametrize(
    ("branch", "elsewhere"),
    [
        ("else", "template <class T> void Unused() { if constexpr (false) TILING_KEY_IS(2UL); }"),
        (
            "else",
            "#if TILING_KEY_IS(1) || \\\n  !TILING_KEY_IS(2)\n#error\n#endif\nbool named = TILING_KEY_LIST(3, 2);",
        ),
        ("else if (TILING_KEY_VAR == (2))", ""),
        ("else if (uint64_t key = tilingData.columns ? 2 : 3; TILING_KEY_IS(key))", ""),
    ],
)
def test_a_key_may_be_named_anywhere(examples, long_row, branch, elsewhere):
    examples.replace(BRANCHED, SECOND_BRANCH, branch)
    examples.append(BRANCHED, elsewhere + "\n")

    assert long_row()["status"] == "passed"


def test_a_class_that_is_registered_for_a_key_does_not_replace_the_default(examples, long_row):
    other = "BEGIN_TILING_DATA_DEF(Other) TILING_DATA_FIELD_DEF(int8_t, a); END_TILING_DATA_DEF;\n"
    last = "struct RowSumCompileInfo"
    examples.replace(
        "math/row_sum/op_host/row_sum_tiling.h", last, f"{other}REGISTER_TILING_DATA_CLASS(RowSum_2, Other)\n{last}"
    )

    assert long_row()["status"] == "passed"


@pytest.mark.parametrize(("key", "status"), [(0, "passed"), (1, "failed")])
def test_a_kernel_that_names_no_key_has_the_key_zero(examples, scaled, key, status):
    examples.replace(TEMPLATE, '#include "scaled_add_tiling_key.h"\n\ntemplate <uint32_t mode>\n', "")
    examples.replace(TEMPLATE, "mode == SCALED_ADD_SCALED", "true")
    examples.replace(TILING, "GET_TPL_TILING_KEY(mode)", str(key))

    result = scaled()

    assert (result["status"], "has the key 0" in result["reason"]) == (status, status == "failed")


@pytest.mark.parametrize(("key", "cause"), [(1, None), (3, "it stands for no values that ASCENDC_TPL_ARGS_DECL")])
def test_a_template_key_that_is_set_by_hand_must_be_one_that_is_declared(examples, scaled, key, cause):
    examples.replace(TILING, "GET_TPL_TILING_KEY(mode)", str(key))

    result = scaled()

    assert cause in result["reason"] if cause else result["status"] == "passed"


@pytest.mark.parametrize(("dtype", "status"), [("DT_FLOAT", "passed"), ("DT_FLOAT16", "failed")])
def test_a_selection_counts_only_for_the_dtypes_of_its_condition(examples, scaled, dtype, status):
    text = (examples.root / KEY).read_text()
    choice = "ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(mode, ASCENDC_TPL_UI_LIST, {}))"
    condition = f"#if defined(ORIG_DTYPE_X1) && ORIG_DTYPE_X1 == {dtype}"
    selections = f"ASCENDC_TPL_SEL(\n{condition}\n{choice.format(1)},\n#endif\n{choice.format(0)});\n#endif\n"
    examples.replace(KEY, text[text.index("ASCENDC_TPL_SEL(") :], selections)

    result = scaled()

    assert (result["status"], "selects no kernel for mode = 1" in result["reason"]) == (status, status == "failed")
