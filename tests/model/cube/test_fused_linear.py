"""The mixed example passes, and a one-line bug in it fails the run with the right finding at the right line."""

from functools import partial

import pytest

PRODUCT = "matmul/fused_linear/op_kernel/fused_linear_product.h"
ENTRY = "matmul/fused_linear/op_kernel/fused_linear.cpp"
MMAD = "Mmad(sums_"

# The kind, the old and the new text, and a piece of the line that is blamed.
BUGS = {
    "the last row does not reach L1": ("stale-read", "first], tile.rows, k)", "first], tile.rows / 16 * 16, k)", "LoadData(xL0_.Get<T>()[row"),
    "the last fractal does not reach L0B": ("stale-read", "across, 1, 0,", "n / BLOCK_CUBE, 1, 0,", MMAD),
    "the first step adds to L0C": ("stale-read", "cmatrixInitVal = first == 0", "cmatrixInitVal = first == 0 && index != 0", MMAD),
    "no MTE1_M flag": ("missing-sync", "Order<HardEvent::MTE1_M>();", "", MMAD),
    "no M_FIX flag": ("missing-sync", "Order<HardEvent::M_FIX>();", "", "Fixpipe(exchange"),
    "HF32 stays on": ("mode-left-on", "    SetHF32Mode(HF32Mode::DISABLE);", "", "SetHF32Mode(tiling_"),
}  # fmt: skip


@pytest.fixture
def run_linear(add_example, run_example):
    add_example("matmul")
    return partial(run_example, "fused_linear")


@pytest.mark.parametrize("soc", ["ascend910b", "ascend950"])
def test_it_passes_and_only_a_case_that_asks_for_hf32_gets_that_standard(run_linear, soc):
    exit_code, results = run_linear(soc=soc)

    assert (exit_code, len(results)) == (0, 6)
    for result in results:
        assert (result["status"], result["findings"]) == ("passed", [])
        assert (
            (result["comparisons"][0]["standard"] == "hf32")
            == result["profile"]["hf32"]
            == result["case"].endswith("hf32")
        )


@pytest.mark.parametrize("name", BUGS)
def test_the_run_fails_at_the_line(examples, run_linear, blames, name):
    kind, old, new, piece = BUGS[name]
    examples.replace(PRODUCT, old, new)

    exit_code, result = run_linear("tails_hf32")

    assert exit_code == 1
    assert blames(result, kind, PRODUCT, piece)


def test_the_layout_of_l0a_on_a_910b_gives_wrong_numbers_on_a_950(examples, run_linear):
    examples.replace(PRODUCT, "#if __NPU_ARCH__ == 3510", "#if 0")
    exit_code, result = run_linear("tails_fp32", soc="ascend950")
    assert (exit_code, result["comparisons"][0]["passed"]) == (1, False)


def test_a_cleared_l0_gives_right_numbers_and_still_the_finding(examples, run_linear, blames):
    examples.replace(PRODUCT, *BUGS["the first step adds to L0C"][1:3])

    _, result = run_linear("tails_hf32", "--clear-l0")

    assert result["comparisons"][0]["passed"]
    assert blames(result, "stale-read", PRODUCT, MMAD)
    assert {it["kind"] for it in result["findings"]} == {"stale-read"}
    assert "--clear-l0 0" in result["reproduce"]


def test_hf32_that_no_case_asked_for_is_reported_and_compared_as_float32(examples, run_linear, blames):
    examples.replace(PRODUCT, "tiling_.hf32 ?", "true ?")

    _, result = run_linear("tails_fp32")

    assert (result["comparisons"][0]["standard"], result["profile"]["hf32"]) == ("mixed", True)
    assert blames(result, "hf32", PRODUCT, MMAD, "note")


def test_without_a_declared_type_of_task_it_is_found_to_be_mixed(examples, run_linear):
    examples.replace(ENTRY, "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);", "")
    assert run_linear("tails_fp32")[0] == 0
