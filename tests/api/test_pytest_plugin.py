import re
import shlex
from xml.etree import ElementTree

import pytest

ROW = "\"((4, 8), (4, 8))\",\"('float32', 'float32')\""
GOLDEN = """import os
__golden__ = {"kernel": {"axpy": "axpy"}}
def axpy(x, y, alpha=1.0, **kwargs):
    if alpha == 4:
        os._exit(3)
    return [None] if alpha == 3 else x + y
"""


@pytest.fixture
def every_status(repo):
    repo.write("pytest.ini", "[pytest]\nnpu_kernel_ci = true\n")
    repo.write("axpy/tests/golden.py", GOLDEN)
    rows = {"wrong": 2, "dies": 4, "right": 1, "unjudged": 3}
    lines = [f"{name},{ROW},{{'alpha': {alpha}}}," for name, alpha in rows.items()]
    header = "testcase_name,input_shapes,input_dtypes,attributes,is_enabled"
    repo.write("axpy/tests/cases.csv", "\n".join([header, *lines, f"off,{ROW},,False", "unreadable,((4,,,"]))


def counts(done):
    return {word: int(count) for count, word in re.findall(r"(\d+) ([a-z]+)", done.stdout.splitlines()[-1])}


def test_the_command_of_the_manual_runs_one_row(run_pytest, blocks):
    [command] = (text for _, language, text in blocks("python.md") if language == "sh")
    done = run_pytest(*shlex.split(command)[1:], "-v")
    assert done.returncode == 0, done.stdout
    assert "scaled_add-ascend910b-tail_fp32 PASSED" in done.stdout
    assert "a model, not a device" in done.stdout


@pytest.mark.parametrize("workers", [(), ("-p", "xdist.plugin", "-n", "2")], ids=["serial", "xdist"])
def test_each_status_is_told_apart(run_pytest, every_status, tmp_path, workers):
    done = run_pytest("axpy", "-ra", "--junitxml", tmp_path / "junit.xml", *workers)
    assert done.returncode == 1
    assert counts(done) == {"failed": 1, "passed": 1, "skipped": 1, "errors": 2, "uncompared": 1}, done.stdout
    assert "reproduce: npu-kernel-ci run --op axpy/axpy --soc ascend910b --case wrong" in done.stdout
    assert "axpy/tests/cases.csv:6: disabled" in done.stdout
    unjudged = ElementTree.parse(tmp_path / "junit.xml").find(".//testcase[@name='axpy-ascend910b-unjudged']")
    assert unjudged.find(".//property[@name='status']").get("value") == "uncompared"


def test_the_selected_rows_of_an_operator_run_side_by_side_and_no_others(run_pytest, every_status, repo, monkeypatch):
    monkeypatch.setenv("NPU_KERNEL_CI_JOBS", "2")
    meeting = f"""    import pathlib, time
    (folder := pathlib.Path({str(repo.root / "met")!r})).mkdir(exist_ok=True)
    (folder / kwargs["testcase_name"]).touch()
    while len(os.listdir(folder)) < 2:
        time.sleep(0.01)
"""
    repo.replace("axpy/tests/golden.py", "**kwargs):\n", f"**kwargs):\n{meeting}")
    assert counts(run_pytest("axpy", "-k", "right or wrong")) == {"failed": 1, "passed": 1, "deselected": 4}
    assert {file.name for file in (repo.root / "met").iterdir()} == {"right", "wrong"}


def test_it_stops_at_the_first_failure_and_runs_that_again(run_pytest, every_status):
    assert counts(run_pytest("axpy", "-x")) == {"failed": 1}
    again = counts(run_pytest("axpy", "--lf"))
    assert (again["failed"], again.keys() - {"deselected"}) == (1, {"failed"})


def test_an_operator_of_which_nothing_ran_is_not_green(run_pytest, every_status, repo):
    done = run_pytest("axpy", "-k", "off")
    assert done.returncode == 1
    assert "untested: axpy/axpy on ascend910b: no case ran" in done.stdout
    repo.replace("npu-kernel-ci.toml", "[[kernels]]", 'allow_untested = ["axpy"]\n[[kernels]]')
    assert run_pytest("axpy", "-k", "off").returncode == 0


def test_collecting_builds_nothing_and_gives_an_operator_without_rows_an_item(run_pytest, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("NPU_KERNEL_CI_CACHE_DIR", str(tmp_path / "cache"))
    next((repo.root / "math/row_sum").rglob("*.csv")).unlink()
    done = run_pytest("--npu-kernel-ci", "--collect-only", "-q")
    assert "math/row_sum/op_host/row_sum_def.cpp::row_sum-ascend910b-all_cases" in done.stdout
    assert "axpy/tests/cases.csv::axpy-ascend910b-large" in done.stdout
    assert not (tmp_path / "cache").exists()


def test_a_project_that_does_not_ask_gets_no_item_and_no_import(run_pytest, repo):
    repo.write("test_own.py", "import sys\ndef test_own():\n    print([m for m in sys.modules if 'ci_runner' in m])\n")
    done = run_pytest("-s")
    assert counts(done) == {"passed": 1}
    assert "['ci_runner', 'ci_runner.pytest_plugin']" in done.stdout
