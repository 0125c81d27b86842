"""Real runs of changes that lose a case which ran at the base. Each has a harmless twin."""

import shlex
import shutil

import pytest

from tests.pipeline.conftest import Finished

SETTINGS = "npu-kernel-ci.toml"
SHAPE_CHECK = "shape != context->GetInputShape(1)->GetStorageShape()"
SMALL = "--case", "one_float32", "--case", "tail_float32"


@pytest.fixture(autouse=True)
def _one_operator(examples):
    shutil.rmtree(examples.root / "math/row_sum")


@pytest.fixture
def generated(examples, scaled_add):
    """The options of a run on two generated cases, against a base without rows."""
    (examples.root / scaled_add.case_file).unlink()
    return "--base", examples.commit(), *SMALL


@pytest.fixture
def rows(examples, scaled_add):
    scaled_add.rows("plain", special={"alpha": 21})
    return "--base", examples.commit()


def known(case, reason="meant"):
    return f'[[known_failures]]\noperator = "scaled_add"\ncase = "{case}"\nreason = "{reason}"\n'


def refuse(examples, scaled_add, condition):
    examples.replace(scaled_add.tiling, SHAPE_CHECK, f"{SHAPE_CHECK} || {condition}")


def reproduced(cli, done, case, out):
    _, *words = shlex.split(done.cases[case]["reproduce"])
    return Finished(cli(*words, "--out", out).exit_code, "", out)


def test_a_generated_case_that_tiling_now_refuses_fails_and_its_command_reproduces_that(
    run, cli, examples, scaled_add, generated, tmp_path
):
    refuse(examples, scaled_add, "shape.GetShapeSize() == 111")
    done = run(*generated)
    assert (done.exit_code, done.statuses["tail_float32"]) == (1, "failed")
    assert reproduced(cli, done, "tail_float32", tmp_path / "again").statuses["tail_float32"] == "failed"

    examples.write(SETTINGS, known("tail_*"))
    accepted = run(*generated)
    assert accepted.verdict == ("partial", 0)
    assert "tail_float32" in (accepted.out / "summary.md").read_text().split("###")[1]

    examples.append(scaled_add.tiling, "constexpr int kMore = 1;\n")
    (examples.root / SETTINGS).unlink()
    examples.commit()
    examples.append(scaled_add.tiling, "constexpr int kStillMore = 1;\n")
    assert run("--base", "HEAD", "--case", "one_float32", "--case", "[at]*_float32").exit_code == 0


@pytest.mark.parametrize(("gib", "status"), [(1, "passed"), (40, "failed")])
def test_a_workspace_that_grows_past_the_budget_fails_though_the_kernel_never_touches_it(
    run, examples, scaled_add, rows, gib, status
):
    examples.replace(scaled_add.tiling, "GetWorkspaceSizes(1)[0] = 0;", f"GetWorkspaceSizes(1)[0] = {gib}ull << 30;")
    assert run(*rows).statuses == {"plain": status, "special": status}
    assert run(*rows, "--memory", "48").verdict == ("passed", 0)


def test_rows_take_over_from_generated_cases_only_if_those_still_pass(run, examples, scaled_add, generated):
    scaled_add.rows("one_float32")
    done = run(*generated)
    assert (done.verdict, done.statuses) == (("passed", 0), {"one_float32": "passed"})
    refuse(examples, scaled_add, "shape.GetShapeSize() == 111")
    assert run(*generated).statuses == {"one_float32": "passed", "tail_float32": "failed"}


@pytest.mark.parametrize(
    ("edit", "name"), [({}, "special"), ({"special": {"alpha": 3}}, "special@base")], ids=["dropped", "changed"]
)
def test_a_row_that_the_change_takes_away_runs_once_more(run, cli, scaled_add, rows, edit, name, tmp_path):
    scaled_add.rows("plain", **edit)
    assert run(*rows).verdict == ("passed", 0)
    scaled_add.in_kernel("if (alpha_ == 21) alpha_ = 20;")
    done = run(*rows)
    assert (done.exit_code, done.statuses[name]) == (1, "failed")
    assert reproduced(cli, done, name, tmp_path / "again").statuses[name] == "failed"


def test_a_disabled_row_needs_an_entry_in_the_same_change(run, examples, scaled_add):
    scaled_add.rows("plain", "special")
    examples.write(SETTINGS, f'allow_untested = ["math"]\n{known("special")}')
    base = examples.commit()
    scaled_add.rows("plain", special={"enabled": 0})
    assert run("--base", base).verdict == ("untested", 4)
    assert run("--base", base, "--allow-untested").verdict == ("partial", 0)
    examples.write(SETTINGS, known("special", "until the next release"))
    assert run("--base", base).verdict == ("partial", 0)


def test_an_old_known_failure_does_not_cover_a_case_that_passed(run, examples, scaled_add):
    scaled_add.rows("plain", special={"alpha": 21})
    examples.write(SETTINGS, known("*"))
    base = examples.commit()
    scaled_add.in_kernel("if (alpha_ == 21) alpha_ = 20;")
    assert run("--base", base).verdict == ("failed", 1)
    base = examples.commit()
    examples.append(scaled_add.tiling, "constexpr int kMore = 1;\n")
    assert run("--base", base).verdict == ("partial", 0)


@pytest.mark.parametrize(
    "text",
    [
        'soc = ["ascend950"]',
        "max_cases = 1",
        "time_budget = 0.001",
        '[selection]\nnever = ["scaled_add"]',
        '[selection]\nignore = ["math"]',
    ],
)
def test_settings_that_the_change_adds_do_not_hide_its_cases(run, examples, scaled_add, rows, text):
    examples.append(scaled_add.tiling, "constexpr int kMore = 1;\n")
    examples.write(SETTINGS, text)
    assert run(*rows).verdict == ("untested", 4)
    examples.write(SETTINGS, f'allow_untested = ["scaled_add"]\n{text}')
    assert run(*rows).verdict == ("partial", 0)


def test_unregistering_a_soc_loses_its_cases(run, script, examples, scaled_add):
    both = '"ascend910b").AddConfig("ascend910_93").AddConfig("ascend950")'
    examples.replace(scaled_add.definition, '"ascend910b")', both)
    base = examples.commit()
    examples.append(scaled_add.definition, "constexpr int kMore = 1;\n")
    done = run("--base", base)
    assert done.verdict == ("passed", 0)
    assert [result["soc"] for result in done.document["results"]] == ["ascend910b", "ascend950"]
    for soc in ("ascend910_93", "ascend950"):
        examples.replace(scaled_add.definition, f'.AddConfig("{soc}")', "")
        assert any(soc in notice for notice in run("--base", base).notices("untested"))


@pytest.mark.parametrize("difference", ["a configuration", "an altered one", "a branch", "a name", "a row"])
def test_a_second_soc_of_one_arch_runs_if_the_operator_tells_them_apart(run, script, examples, scaled_add, difference):
    examples.replace(scaled_add.definition, '"ascend910b")', '"ascend910b").AddConfig("ascend910_93")')
    base = examples.commit()
    if difference == "a configuration":
        examples.replace(scaled_add.definition, '"ascend910_93")', '"ascend910_93", config)')
    elif difference == "an altered one":
        between = (
            '"ascend910b", config); config.DynamicShapeSupportFlag(false); AICore().AddConfig("ascend910_93", config)'
        )
        examples.replace(scaled_add.definition, '"ascend910b").AddConfig("ascend910_93")', between)
    elif difference == "a name":
        examples.write(f"{scaled_add.path}/op_host/chips.h", 'constexpr const char* kLarge = "Ascend910_93";')
        examples.append(scaled_add.tiling, '#include "chips.h"\n')
    elif difference == "a branch":
        examples.append(scaled_add.tiling, "bool Large(SocVersion soc) { return soc == SocVersion::ASCEND910_93; }")
    else:
        rows = (examples.root / scaled_add.case_file).read_text()
        examples.write(f"{scaled_add.path}/tests/st/ascend910_93/more.csv", rows)
    assert [result["soc"] for result in run("--base", base).document["results"]] == ["ascend910_93", "ascend910b"]


@pytest.mark.parametrize(("start", "exit_code"), [("", 1), (" = 0", 0)], ids=["never set", "set"])
def test_a_tiling_variable_that_is_never_set_is_not_zero(run, examples, scaled_add, rows, start, exit_code):
    summed = f"float alpha{start}; alpha += *context->GetAttrs()->GetFloat(0); tiling->alpha = alpha;"
    examples.replace(scaled_add.tiling, "tiling->alpha = *context->GetAttrs()->GetFloat(0);", summed)
    assert run(*rows).exit_code == exit_code


def test_an_old_warning_is_not_new_in_a_file_that_the_change_renames(run, examples, scaled_add):
    scaled_add.rows("plain")
    examples.replace(scaled_add.kernel, "Store(y_[offset], y, count);", "DataCopy(y_[offset], y, 104);")
    base = examples.commit()
    examples.git("mv", scaled_add.kernel, scaled_add.kernel.replace("scaled_add.h", "body.h"))
    examples.replace(f"{scaled_add.path}/op_kernel/scaled_add.cpp", '"scaled_add.h"', '"body.h"')
    done = run("--base", base)
    assert [it["severity"] for it in done.cases["plain"]["findings"]] == ["warning"]
    assert done.verdict == ("passed", 0)


def test_a_row_whose_dtype_the_definition_drops_fails(run, examples, scaled_add, rows):
    examples.replace(scaled_add.definition, "ge::DT_FLOAT16, ", "")
    assert run(*rows).verdict == ("passed", 0)
    examples.replace(scaled_add.definition, "ge::DT_FLOAT, ", "")
    done = run(*rows)
    assert done.statuses == {"plain": "failed", "special": "failed"}
    assert "no longer declares" in done.cases["plain"]["reason"]


def test_a_hang_does_not_hide_behind_the_time_budget(run, scaled_add, rows):
    assert run("--op", "scaled_add").exit_code == 0  # The base's build is then cached.
    scaled_add.in_kernel("while (alpha_ == 21) PipeBarrier<PIPE_ALL>();")
    assert run("--op", "scaled_add", "--case", "plain").exit_code == 0
    done = run(*rows, "--time-budget", 10)
    assert done.exit_code in (1, 4)  # On a busy machine the base may have had no time to answer.
    assert done.statuses["plain"] == "passed"
    assert "shards" in done.notices("note")[0]


def test_a_new_row_must_run_whatever_the_limits(run, examples, scaled_add, rows):
    scaled_add.rows("plain", special={"alpha": 21}, added={"shape": "(3,)"})
    assert run(*rows, "--max-cases", 1).statuses["added"] == "passed"
    scaled_add.rows("plain", special={"alpha": 21}, added={"shape": "(100000, 1000000)"})
    done = run(*rows)
    assert done.verdict == ("untested", 4)
    assert "added" in done.notices("untested")[0]
    examples.write(SETTINGS, known("added"))
    assert run(*rows).verdict == ("partial", 0)


def test_a_variant_that_no_case_reaches_is_compiled(run, examples, scaled_add, rows):
    examples.replace(scaled_add.kernel, "RoundMode::CAST_RINT, count", "RoundMode::CAST_RINT, count, y.misspelt")
    done = run(*rows)
    assert done.verdict == ("failed", 1)
    assert {name for name, status in done.statuses.items() if status == "failed"} == {
        "(build bfloat16)",
        "(build float16)",
    }
