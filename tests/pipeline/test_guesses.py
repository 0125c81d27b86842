"""Failures of generated cases that rest on a guess."""

import shutil

import pytest


@pytest.fixture
def rowless(examples, scaled_add):
    """`scaled_add` with no tests, and with a tiling that takes any shape for a second input called `gamma`."""
    shutil.rmtree(examples.root / scaled_add.path / "tests")
    examples.replace(scaled_add.definition, '"x2"', '"gamma"')
    examples.replace(scaled_add.tiling, "shape != context->GetInputShape(1)->GetStorageShape()", "false")
    return "--op", scaled_add.path, "--soc", "ascend910b", "--case", "tail_float32"


def test_reading_past_a_guessed_shape_is_a_skip_that_leaves_the_operator_untested(run, rowless):
    done = run(*rowless)
    result = done.cases["tail_float32"]
    assert (result["status"], result["skip"]) == ("skipped", "doubtful")
    assert "the shape of input gamma" in result["reason"]
    assert {finding["severity"] for finding in result["findings"]} == {"note"}
    assert done.verdict == ("untested", 4)


def test_a_fault_that_no_guess_explains_still_fails(run, rowless, scaled_add):
    scaled_add.in_kernel("yQueue_.DeQue<T>();")
    assert run(*rowless).verdict == ("failed", 1)
