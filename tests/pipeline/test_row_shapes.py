"""Rows whose output shape is not the operator's."""

import pytest


@pytest.fixture
def short(examples, scaled_add):
    scaled_add.rows("short")
    examples.replace(scaled_add.case_file, '"((100,),)"', '"((7,),)"')
    return "--op", scaled_add.path, "--soc", "ascend910b"


def test_the_size_on_which_inference_and_the_golden_agree_replaces_the_rows(run, short):
    result = run(*short).cases["short"]
    assert result["status"] == "passed"
    assert [(finding["kind"], finding["line"]) for finding in result["findings"]] == [("row-shape", 2)]


def test_a_golden_that_sides_with_the_row_leaves_the_overrun_a_failure(run, short, scaled_add):
    scaled_add.in_golden(short="return x1[:7]")
    assert run(*short).statuses == {"short": "failed"}
