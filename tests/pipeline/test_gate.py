"""The rules of the gate, with scripted raw results in place of builds and launches."""

import os

import pytest
from junitparser import JUnitXml

from ci_runner.domain.case import Origin
from ci_runner.pipeline.protocol import RawResult

OP = "math/scaled_add"
KERNEL, HEADER = f"{OP}/op_kernel/scaled_add.h", "common/inc/op_kernel/tile_io.h"


def compared(bad=0, **more):
    comparison = {"output": "y", "standard": "mixed", "passed": not bad, "elements": 100, "bad": bad}
    return RawResult(ending="compared", stage="compare", launches=1, comparisons=[comparison], **more)


def finding(kind="stale-read", severity="error", file=KERNEL, line=1, elements=1):
    return {"kind": kind, "severity": severity, "message": "so", "file": file, "line": line, "elements": elements}


def found(**given):
    return RawResult(ending="fault", stage="launch", findings=[finding(**given)])


def warned(**given):
    return compared(findings=[finding("out-of-bounds", "warning", **given)])


def uncompilable(*messages):
    findings = [{**finding("compile-error"), "message": message} for message in messages]
    return RawResult(ending="fault", stage="build", findings=findings)


PASSES = compared()
UNCOMPARED = RawResult(ending="uncompared", stage="golden", launches=1)
NOT_MODELLED = RawResult(stage="launch", ending="not-modelled", reason="not modelled: Mmad")
DISABLED = RawResult(stage="plan", ending="disabled", reason="disabled")


@pytest.fixture
def reached(examples):
    """The options of a run after a change to a header that both operators include."""
    base = examples.commit()
    examples.append("common/inc/op_host/work_split.h", "constexpr int kMore = 1;\n")
    return "--base", base


@pytest.fixture
def edited(examples, scaled_add):
    base = examples.commit()
    examples.append(scaled_add.kernel, "constexpr int kMore = 1;\n")
    return "--base", base


@pytest.mark.parametrize(
    ("head", "base", "old"),
    [
        pytest.param(compared(5), compared(5), True, id="as many bad elements"),
        pytest.param(compared(4), compared(5), True, id="fewer bad elements"),
        pytest.param(found(line=9), found(line=1), True, id="the finding has moved in its file"),
        pytest.param(compared(6), compared(5), False, id="more bad elements"),
        pytest.param(compared(5), PASSES, False, id="the base passes"),
        pytest.param(compared(5, inputs_digest="a"), compared(5, inputs_digest="b"), False, id="other inputs"),
        pytest.param(found(kind="core-race"), found(), False, id="another kind of finding"),
        pytest.param(found(file=HEADER), found(), False, id="another file"),
        pytest.param(found(file="new.h"), found(), True, id="the code has moved to a file that the base lacks"),
        pytest.param(found(elements=2), found(), False, id="the finding has spread"),
        pytest.param(RawResult(ending="fault", stage="launch"), compared(5), False, id="now it does not even finish"),
        pytest.param(RawResult(ending="bad-test", stage="compare"), compared(5), False, id="another status"),
        pytest.param(compared(5), NOT_MODELLED, False, id="the base cannot run it"),
    ],
)
def test_a_failure_is_pre_existing_only_if_the_base_fails_alike(run, script, reached, head, base, old):
    script.head[OP], script.base[OP] = {"case": head}, {"case": base}
    done = run(*reached)
    assert done.cases["case"]["pre_existing"] is old
    assert done.verdict == (("partial", 0) if old else ("failed", 1))
    assert sum(suite.skipped for suite in JUnitXml.fromfile(str(done.out / "junit.xml"))) == old


def test_a_changed_case_and_fail_on_any_have_no_excuse(run, script, reached):
    script.head[OP] = script.base[OP] = {"case": compared(5)}
    assert run(*reached, "--fail-on", "any").verdict == ("failed", 1)
    script.edited_rows = {"case"}
    assert run(*reached).verdict == ("failed", 1)


def test_an_edited_operators_own_rows_must_pass_but_borrowed_ones_need_not(run, script, edited):
    script.head[OP] = script.base[OP] = {"case": compared(5)}
    done = run(*edited)
    assert done.verdict == ("failed", 1)
    assert "fails at the base too" in done.cases["case"]["reason"]
    script.origin = Origin.BORROWED
    assert run(*edited).verdict == ("partial", 0)


def test_the_base_is_not_run_when_everything_passes(run, script, reached):
    assert run(*reached).verdict == ("passed", 0)
    assert len(script.plans) == 1


@pytest.mark.parametrize(("base", "status"), [(PASSES, "failed"), (compared(5, doubt="a guess"), "skipped")])
def test_a_doubtful_failure_counts_if_the_case_ran_clean_at_the_base(run, script, reached, base, status):
    script.head[OP], script.base[OP] = {"case": compared(5, doubt="a guess")}, {"case": base}
    assert run(*reached).statuses["case"] == status


def test_a_known_failure_is_a_skip_and_is_reported_once_it_passes(run, script, examples):
    examples.write(
        "npu-kernel-ci.toml", f'[[known_failures]]\noperator = "{OP}"\ncase = "odd_*"\nreason = "rounding"\n'
    )
    script.head[OP] = {"odd_1": compared(5), "odd_2": PASSES}
    done = run("--all")
    assert done.verdict == ("partial", 0)
    assert (done.statuses["odd_1"], done.cases["odd_1"]["skip"]) == ("skipped", "known-failure")
    assert "rounding" in done.cases["odd_1"]["reason"]
    assert "odd_2" in done.notices("note")[0]
    script.head[OP]["even"] = compared(5)
    assert run("--all").verdict == ("failed", 1)


@pytest.mark.parametrize(
    ("base", "status"),
    [
        pytest.param({"case": warned(line=7)}, "passed", id="the base warns too"),
        pytest.param({"case": PASSES}, "failed", id="the base is clean"),
        pytest.param({"case": warned(file=HEADER)}, "failed", id="the base warns elsewhere"),
        pytest.param({}, "failed", id="the case is new"),
    ],
)
def test_a_warning_fails_a_case_if_the_change_introduces_it(run, script, edited, base, status):
    script.head[OP], script.base[OP] = {"case": warned()}, base
    assert run(*edited).statuses == {"case": status}


def test_a_new_row_is_not_blamed_for_a_warning_that_the_old_rows_had(run, script, edited):
    script.head[OP], script.base[OP] = {"old": warned(), "new": warned()}, {"old": warned()}
    assert run(*edited).verdict == ("passed", 0)


def test_a_compile_error_that_the_base_has_too_is_an_old_failure(run, script, examples, scaled_add, reached):
    script.head[OP] = script.base[OP] = uncompilable("old")
    done = run(*reached)
    assert done.verdict == ("partial", 0)
    assert (done.statuses["tail_fp16"], done.cases["tail_fp16"]["pre_existing"]) == ("failed", True)
    script.head[OP] = uncompilable("old", "new")
    assert run(*reached).verdict == ("failed", 1)
    script.head[OP] = uncompilable("old")
    examples.append(scaled_add.kernel, "constexpr int kMore = 1;\n")
    assert run(*reached).verdict == ("failed", 1)


def test_the_compile_error_of_one_case_excuses_no_other(run, script, reached):
    script.base[OP] = {"ran": PASSES, "never": uncompilable("old"), "stays": PASSES}
    script.head[OP] = {**script.base[OP], "ran": uncompilable("old"), "new": uncompilable("old")}
    cases = run(*reached).cases
    assert {name for name, it in cases.items() if it["status"] == "failed" and not it["pre_existing"]} == {"ran", "new"}


@pytest.mark.parametrize(
    ("head", "lost"),
    [
        pytest.param({"a": UNCOMPARED, "b": UNCOMPARED}, True, id="no longer compared"),
        pytest.param({"a": DISABLED, "c": UNCOMPARED}, True, id="other cases, none compared"),
        pytest.param({"a": PASSES, "b": NOT_MODELLED}, True, id="one case is now not modelled"),
        pytest.param(NOT_MODELLED, True, id="the operator is now not modelled"),
        pytest.param({"a": PASSES, "b": DISABLED}, True, id="one row is disabled"),
        pytest.param({"a": PASSES, "c": NOT_MODELLED}, False, id="a case that the base lacks is not modelled"),
    ],
)
def test_lost_coverage_is_untested(run, script, scaled_add, reached, head, lost):
    scaled_add.rows()
    script.head[OP], script.base[OP] = head, {"a": PASSES, "b": PASSES}
    assert run(*reached).verdict == (("untested", 4) if lost else ("partial", 0))


def test_only_an_edited_operator_must_run_and_the_settings_can_accept_that_it_does_not(run, script, examples, reached):
    script.head[OP] = script.base[OP] = {"case": NOT_MODELLED}
    assert run(*reached).verdict == ("partial", 0)
    done = run("--all")
    assert done.verdict == ("untested", 4)
    assert "Mmad" in done.notices("untested")[0]
    assert run("--all", "--allow-untested").verdict == ("partial", 0)
    examples.write("npu-kernel-ci.toml", 'allow_untested = ["math/row_*"]')
    assert run("--all").verdict == ("untested", 4)
    examples.write("npu-kernel-ci.toml", 'allow_untested = ["math/scaled_*"]')
    assert run("--all").verdict == ("partial", 0)


def test_a_failure_outranks_an_untested_operator(run, script):
    script.head = {OP: {"case": NOT_MODELLED}, "math/row_sum": {"wrong": compared(1)}}
    assert run("--all").verdict == ("failed", 1)


def test_an_operator_that_a_glob_leaves_empty_is_not_untested_but_each_glob_must_match(run, script):
    script.head[OP] = {"only_here": PASSES}
    assert run("--all", "--case", "only_*").verdict == ("passed", 0)
    done = run("--all", "--case", "only_*", "--case", "typo")
    assert done.exit_code == 2
    assert "'typo'" in done.printed
    assert not (done.out / "results.json").exists()


def test_each_npu_arch_runs_once_unless_socs_are_named(run, script, examples, scaled_add):
    examples.replace(scaled_add.definition, '"ascend910b")', '"ascend910_93").AddConfig("ascend910b")')

    def socs(*options):
        return [result["soc"] for result in run("--op", OP, *options).document["results"]]

    assert socs() == ["ascend910b"]
    assert socs("--soc", "ascend910b", "--soc", "Ascend910_93") == ["ascend910_93", "ascend910b"]


def test_a_soc_that_nothing_registers_has_nothing_to_test(run, script):
    done = run("--all", "--soc", "ascend310p")
    assert done.verdict == ("nothing-to-test", 0)
    assert "registers this SoC" in done.printed


def test_an_operator_that_registers_no_modelled_soc_is_untested(run, script, examples, scaled_add):
    examples.replace(scaled_add.definition, "ascend910b", "ascend310p")
    for options in ((), ("--soc", "ascend310p")):
        done = run("--op", OP, *options)
        assert done.verdict == ("untested", 4)
        assert "not modelled: ascend310p" in done.cases["(all cases)"]["reason"]


def test_unregistering_the_soc_that_was_asked_for_loses_coverage(run, script, examples, scaled_add):
    base = examples.commit()
    examples.replace(scaled_add.definition, "ascend910b", "ascend310p")
    done = run("--base", base, "--soc", "ascend910b")
    assert done.verdict == ("untested", 4)
    assert done.notices("tests-changed") == [f"{OP} no longer registers ascend910b"]


@pytest.mark.parametrize(
    ("file", "text", "verdict", "kind"),
    [
        (f"{OP}/README.md", "Words.", ("nothing-to-test", 0), None),
        (f"{OP}/op_api/aclnn_scaled_add.cpp", "int api;", ("partial", 0), "not-exercised"),
        ("math/stray/op_kernel/stray.cpp", "__aicore__ void stray() {}", ("untested", 4), "untested"),
    ],
)
def test_a_change_that_runs_nothing_says_why(run, script, examples, file, text, verdict, kind):
    base = examples.commit()
    examples.write(file, text)
    done = run("--base", base)
    assert (done.verdict, done.cases) == (verdict, {})
    assert kind is None or file in done.notices(kind)[0]


def test_a_pass_on_one_arch_is_no_evidence_for_a_file_of_another(run, script, examples, scaled_add):
    examples.replace(scaled_add.definition, '"ascend910b")', '"ascend910b").AddConfig("ascend310p")')
    examples.append(scaled_add.kernel, '#if __CCE_AICORE__ == 200\n#include "arch20/scaled_add.h"\n#endif\n')
    base = examples.commit()
    examples.write(f"{OP}/op_kernel/arch20/scaled_add.h", "int other;")
    done = run("--base", base)
    assert done.verdict == ("partial", 0)
    assert "ascend310p" in done.notices("not-exercised")[0]


def test_only_a_lint_error_that_the_change_introduces_fails_it(run, script, examples, scaled_add):
    base = examples.commit()
    examples.replace(f"{OP}/CMakeLists.txt", "aclnn)", "aclnn DEPENDENCIES nowhere)")
    done = run("--base", base)
    assert (done.verdict, done.statuses) == (("failed", 1), {"fine": "passed"})
    base = examples.commit()
    examples.append(scaled_add.kernel, "constexpr int kMore = 1;\n")
    assert run("--base", base).verdict == ("passed", 0)


def test_each_way_of_weakening_the_tests_is_told(run, script, examples, scaled_add):
    scaled_add.rows("kept", "dropped", "disabled", "shrunk")
    base = examples.commit()
    scaled_add.rows("added", "kept", disabled={"enabled": 0}, shrunk={"shape": "(1,)"})
    row_sum = "math/row_sum/tests/st/arch22/ttk_kernel_row_sum_st.csv"
    examples.replace(row_sum, "input_data_ranges\n", "input_data_ranges,absolute_precision\n")
    examples.replace(row_sum, "\nshort_tail_fp16", ",0.5\nshort_tail_fp16")
    examples.append(scaled_add.golden, "np.seterr(all='ignore')\n")
    examples.write("npu-kernel-ci.toml", 'standard = "cosine"')
    assert set(run("--base", base).notices("tests-changed")) == {
        f"{scaled_add.case_file}: rows dropped: dropped",
        f"{scaled_add.case_file}: rows disabled: disabled",
        f"{scaled_add.case_file}: rows changed: shrunk",
        f"{row_sum}: tolerances changed: one_element_fp32",
        f"the golden {scaled_add.golden} is changed",
        "npu-kernel-ci.toml changes standard",
    }


def test_an_executor_that_breaks_off_stops_the_run_and_every_case_still_has_a_result(run, script):
    script.head[OP] = {"ends": PASSES, "never_ends": None}
    done = run("--op", OP)
    assert (done.exit_code, done.statuses) == (3, {"ends": "passed", "never_ends": "error"})


def test_a_library_inside_the_repository_is_taken_from_the_base_unless_git_does_not_hold_it(run, script, examples):
    examples.write(".gitignore", "fetched/")
    examples.write("npu-kernel-ci.toml", 'library = ["vendored", "fetched"]')
    for library in ("vendored", "fetched"):
        examples.write(f"{library}/library.h", "int library;")
    base = examples.commit()
    examples.append("common/inc/op_host/work_split.h", "constexpr int kMore = 1;\n")
    script.head[OP] = {"case": compared(5)}
    run("--base", base)
    on_base = script.plans[1]
    assert on_base.settings.library == (on_base.root / "vendored", examples.root / "fetched")


def test_a_file_whose_name_is_not_utf_8_does_not_cost_the_reports(run, script, examples):
    base = examples.commit()
    examples.write(os.fsdecode(f"{OP}/op_kernel/算子.h".encode("gbk")), "int more;")
    examples.write(os.fsdecode("math/stray/op_kernel/算子.cpp".encode("gbk")), "int more;")
    assert run("--base", base).verdict == ("untested", 4)


def test_moving_an_operator_does_not_make_its_old_warnings_new(run, script, examples):
    base = examples.commit()
    (examples.root / "index").mkdir()
    examples.git("mv", OP, "index/scaled_add")
    script.head["index/scaled_add"] = {"case": warned(file="index/scaled_add/op_kernel/scaled_add.h")}
    script.base[OP] = {"case": warned(file=f"{OP}/op_kernel/scaled_add.h")}
    assert run("--base", base).verdict == ("passed", 0)


def test_a_failure_that_the_machine_keeps_from_the_base_is_exit_3_and_no_verdict_on_the_change(run, script, reached):
    script.head[OP], script.base[OP] = {"case": compared(5)}, {"case": None}
    assert run(*reached).exit_code == 3


def test_of_other_operators_the_base_gets_sources_and_python_but_no_cases(run, script, scaled_add, edited):
    script.head[OP] = script.base[OP] = {"case": compared(5)}
    run(*edited)
    assert {
        scaled_add.case_file,
        "math/row_sum/op_kernel/row_sum.cpp",
        "math/row_sum/tests/assets/golden.py",
    } <= script.files
    assert "math/row_sum/tests/st/arch22/ttk_kernel_row_sum_st.csv" not in script.files
