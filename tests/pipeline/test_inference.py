"""Shape and dtype inference run for every case, also where the row states its outputs."""

import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from ci_runner.domain.case import Case, TensorSpec
from ci_runner.domain.dtypes import find_dtype
from ci_runner.domain.signature import Attribute, Parameter, Signature
from ci_runner.pipeline.worker.inference import InferenceCheck

FILE = "math/scaled_add/op_host/scaled_add_infershape.cpp"
COPY = "*context->GetOutputShape(0) = *context->GetInputShape(0);"
REGISTRATION = ".InferShape(InferScaledAddShape)"
BY_ALPHA = """
  const float alpha = *context->GetAttrs()->GetFloat(0);
  gert::Shape& y = *context->GetOutputShape(0);
  if (alpha == 3) return ge::GRAPH_FAILED;
  if (alpha == 4) y = *context->GetInputShape(7);
  if (alpha == 5) y = gert::Shape({5, 4});
  if (alpha == 6) y.SetDim(0, -1);
  if (alpha == 7) y = gert::Shape({-2});
  if (alpha == 8) y.AppendDim(1);
"""
DTYPE_BY_ALPHA = """.InferDataType([](gert::InferDataTypeContext* context) {
  const bool wrong = *context->GetAttrs()->GetFloat(0) == 9;
  return context->SetOutputDataType(0, wrong ? ge::DT_FLOAT16 : context->GetInputDataType(0));
})"""
ALPHAS = {"right": 2, "refuses": 3, "crashes": 4, "transposed": 5, "unknown": 6, "no_rank": 7, "rank": 8, "dtype": 9}


@pytest.fixture(autouse=True)
def _one_operator(examples, scaled_add):
    shutil.rmtree(examples.root / "math/row_sum")
    scaled_add.rows(**{name: {"alpha": alpha, "shape": "(4, 5)"} for name, alpha in ALPHAS.items()})


def plant(examples):
    examples.replace(FILE, COPY, COPY + BY_ALPHA)
    examples.replace(FILE, REGISTRATION, REGISTRATION + DTYPE_BY_ALPHA)


def passed(done):
    return {name for name, status in done.statuses.items() if status in ("passed", "uncompared")}


def test_an_own_row_fails_if_inference_refuses_crashes_or_disagrees_with_the_row_and_the_golden(run, examples):
    plant(examples)
    done = run("--op", "scaled_add")
    assert passed(done) == {"right", "unknown", "no_rank"}
    assert set(done.statuses.values()) == {"passed", "failed"}
    assert "gives (5, 4) for output y, but the case has (4, 5)" in done.cases["transposed"]["reason"]
    assert "gives float16" in done.cases["dtype"]["reason"]
    [crash] = done.cases["crashes"]["findings"]
    assert (crash["kind"], crash["file"]) == ("crash", FILE)


def test_without_a_golden_a_disagreement_fails_the_change_that_brings_it(run, examples, scaled_add):
    (examples.root / scaled_add.golden).unlink()
    base = examples.commit()
    plant(examples)
    assert "transposed" in passed(run("--op", "scaled_add"))
    assert passed(run("--base", base)) == {"right", "unknown", "no_rank"}


def test_a_borrowed_row_fails_only_if_inference_was_right_at_the_base(run, examples, scaled_add):
    examples.commit()
    examples.git("mv", f"{scaled_add.path}/tests/st/arch22", f"{scaled_add.path}/tests/st/arch35")
    base = examples.commit()
    plant(examples)
    assert passed(run("--op", "scaled_add")) == set(ALPHAS)
    assert passed(run("--base", base)) == {"right", "unknown", "no_rank"}


def test_inference_that_is_taken_away_is_lost_coverage(run, examples):
    base = examples.commit()
    examples.replace(FILE, COPY, "")
    done = run("--base", base)
    assert done.verdict == ("untested", 4)
    assert "the shape of y" in done.notices("untested")[0]


@pytest.mark.parametrize("file", [FILE, "common/inc/op_host/work_split.h"], ids=["its own", "a shared one"])
def test_dtype_inference_that_is_taken_away_is_lost_coverage_too(run, examples, file):
    rule = ".InferDataType([](gert::InferDataTypeContext* it) { return it->SetOutputDataType(0, ge::DT_FLOAT); })"
    examples.replace(FILE, REGISTRATION, f"{REGISTRATION} DTYPE_RULE")
    examples.replace(FILE, "namespace ops {", '#include "op_host/work_split.h"\nnamespace ops {')
    examples.write(file, f"#define DTYPE_RULE {rule}\n{(examples.root / file).read_text()}")
    options = "--base", examples.commit(), "--profile-cases", 0
    examples.append(file, "#define MORE 1\n")
    assert run(*options).verdict == ("passed", 0)
    examples.replace(file, rule, "")
    assert "the dtype of y" in run(*options).notices("untested")[0]


def check(case, signature, shapes):
    inference = SimpleNamespace(output_shapes=lambda case, _: [shapes(case)], output_dtypes=lambda _: [None])
    golden = np.zeros(case.outputs[0].shape)
    return [it.severity for it in InferenceCheck(inference, signature, case, (), ["y"]).findings([golden])]


def test_inference_gets_the_length_of_a_list_and_is_not_blamed_for_a_row_that_no_graph_holds():
    half = find_dtype("float16")
    x, y = Parameter("x", "dynamic", (half,), ("ND",)), Parameter("y", "required", (half,), ("ND",))
    signature = Signature("Join", (x,), (y,), (Attribute("N", "int", False, 1),))
    part, whole = TensorSpec((4,), half), TensorSpec((12,), half)
    case = Case("three", ((part,) * 3,), (whole,))
    assert check(case, signature, lambda case: (4 * case.attributes["N"],)) == []
    assert check(case, signature, lambda _: (4,)) == ["error"]
    for odd in (
        replace(whole, dtype=find_dtype("int8")),
        replace(whole, ori_format="FRACTAL_NZ"),
        replace(whole, ori_shape=(2,)),
    ):
        assert check(replace(case, outputs=(odd,)), signature, lambda _: (4,)) == ["warning"]


def test_inference_may_take_one_element_for_a_scalar(run, examples, scaled_add):
    scaled_add.rows(scalar={"shape": "()"}, vector={"shape": "(2,)"})
    examples.replace(FILE, COPY, f"{COPY} if (!context->GetInputShape(1)->IsScalar()) return ge::GRAPH_FAILED;")
    assert run("--op", "scaled_add").statuses == {"scalar": "passed", "vector": "failed"}
