"""`init`, and the generated cases of real builds."""

import json
import shutil

import numpy as np
import pytest

from ci_runner.cases.rows.starter import case_file, golden_file
from ci_runner.domain.signature import Attribute
from ci_runner.domain.status import Ending

OP = "math/scaled_add"


@pytest.fixture
def bare(examples):
    shutil.rmtree(examples.root / OP / "tests")
    return examples


def run(cli, repo, tmp_path):
    done = cli(
        "run", "--repo", repo, "--op", OP, "--soc", "ascend910b", "--case", "tail_float32", "--out", tmp_path / "out"
    )
    results = json.loads((tmp_path / "out" / "results.json").read_text())
    return done.exit_code, [(result["origin"], result["status"]) for result in results["results"]]


def test_the_starter_runs_at_once_and_passes_only_when_its_golden_is_filled_in(cli, bare, tmp_path):
    assert run(cli, bare, tmp_path) == (0, [("generated", "uncompared")])
    assert cli("init", "scaled_add", "--repo", bare).exit_code == 0
    assert run(cli, bare, tmp_path) == (0, [("own", "uncompared")])
    bare.replace(f"{OP}/tests/assets/golden.py", "y = None", "y = x1 + alpha * x2")
    assert run(cli, bare, tmp_path) == (0, [("own", "passed")])


def test_an_operator_without_a_definition_is_told_where_to_write_one(cli, bare):
    (bare.root / OP / "op_host/scaled_add_def.cpp").unlink()
    done = cli("init", OP, "--repo", bare)
    assert done.exit_code == 2
    assert f"Write one, with OP_ADD, in {OP}/op_host/scaled_add_def.cpp" in done.stderr


def test_nothing_is_overwritten(cli, bare):
    bare.write(f"{OP}/tests/assets/golden.py", "# Something else.\n")
    assert cli("init", OP, "--repo", bare).exit_code == 0
    files = {path: path.read_bytes() for path in (bare.root / OP / "tests").rglob("*.*")}
    assert files[bare.root / OP / "tests/assets/golden.py"] == b"# Something else.\n"
    assert len(files) == 3
    assert "already" in cli("init", OP, "--repo", bare).stdout
    assert files == {path: path.read_bytes() for path in (bare.root / OP / "tests").rglob("*.*")}


def test_rows_that_need_the_author_are_disabled_and_say_so(sketch):
    op = sketch(inputs="x* axis$:int64 lambda?", attributes=[Attribute("groups", "int", True)])
    text = op.write("st/starter.csv", case_file("blend", op.signature, ())).read_text()
    assert [case.ending for case in op.plan()] == [Ending.DISABLED] * 2
    assert "then enable the row" in text
    op.write("st/starter.csv", text.replace(",False,", ",True,"))
    op.write("assets/golden.py", golden_file("blend", op.signature))
    steps = op.steps(op.plan()[0])
    assert steps.golden(steps.inputs()) is None
    assert "returns None for every output" in steps.why_uncompared


@pytest.mark.parametrize(
    "parts",
    [
        {"name": "blend_pool_grad", "inputs": "x grad argmax:int32"},
        {"inputs": "x* paddings$:int64"},
        {"inputs": "grad* var m", "outputs": ""},
    ],
)
def test_a_generated_case_reads_back_from_its_row(sketch, parts):
    op = sketch(**parts)
    generated = next(case for case in op.plan() if case.name.startswith("tail"))
    op.write("st/starter.csv", case_file(op.operator.name, op.signature, [generated]))
    (row,) = op.plan()
    assert row.inplace == generated.inplace
    np.testing.assert_equal(op.steps(row).inputs(), op.steps(generated).inputs())
