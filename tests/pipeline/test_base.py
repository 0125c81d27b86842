"""Real runs against a base commit."""

import shutil

import pytest

SHARED_HEADER = "common/inc/op_host/work_split.h"
OVERRUN = "if (alpha_ == 21) ++length_;"


@pytest.fixture(autouse=True)
def _one_operator(examples):
    shutil.rmtree(examples.root / "math/row_sum")


def test_a_change_is_blamed_for_the_failures_that_it_brings_and_for_no_others(run, examples, scaled_add):
    scaled_add.in_golden(old="x1 = x1 + 1", raises="raise ValueError")
    scaled_add.rows("good", "old", "raises", broken={"shape": "(,)"}, big={"shape": "(5000,)"})
    base = examples.commit()

    examples.append(SHARED_HEADER, "// A comment.\n")
    assert run("--base", base).verdict == ("nothing-to-test", 0)

    examples.replace(SHARED_HEADER, "DivideUp(grains, grainsPerCore)", "1")
    done = run("--base", base)
    assert done.verdict == ("failed", 1)
    assert done.statuses == {"good": "passed", "old": "failed", "raises": "error", "broken": "error", "big": "failed"}
    assert {name for name, result in done.cases.items() if result["pre_existing"]} == {"old", "raises", "broken"}
    assert done.document["base"] == base


def test_deleting_a_golden_loses_coverage_and_heads_the_summary(run, examples, scaled_add):
    scaled_add.rows("good")
    base = examples.commit()
    (examples.root / scaled_add.golden).unlink()
    done = run("--base", base)
    assert done.verdict == ("untested", 4)
    assert "compared at the base" in done.notices("untested")[0]
    assert "golden.py" in (done.out / "summary.md").read_text().split("###")[1]


def test_a_warning_fails_a_case_when_the_change_brings_it_or_under_strict(run, examples, scaled_add):
    scaled_add.rows("good", overruns={"alpha": 21})
    base = examples.commit()
    scaled_add.in_kernel(OVERRUN)
    alone = run("--op", "scaled_add")
    assert alone.verdict == ("passed", 0), alone.printed
    assert {finding["severity"] for finding in alone.cases["overruns"]["findings"]} == {"warning"}
    assert run("--op", "scaled_add", "--strict").statuses == {"good": "passed", "overruns": "failed"}
    introduced = run("--base", base)
    assert introduced.statuses == {"good": "passed", "overruns": "failed"}
    assert introduced.cases["overruns"]["reproduce"].endswith("--strict")


def test_shape_inference_that_never_compiled_excuses_no_wrong_result(run, examples, scaled_add):
    examples.write(f"{scaled_add.path}/op_host/scaled_add_infershape.cpp", "int broken = undeclared_name;\n")
    scaled_add.rows("good", big={"shape": "(5000,)"})
    base = examples.commit()
    assert run("--op", "scaled_add").verdict == ("failed", 1)
    examples.replace(SHARED_HEADER, "DivideUp(grains, grainsPerCore)", "1")
    done = run("--base", base)
    assert done.verdict == ("failed", 1)
    assert {name: result["pre_existing"] for name, result in done.cases.items()} == {"good": True, "big": False}
