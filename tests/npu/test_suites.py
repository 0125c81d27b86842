import sys

import pytest

from tests.npu.conftest import KERNEL, kinds

SETTINGS = """
[[suites]]
name = "own"
operators = ["math/*"]
build = "echo built >> built; echo $SOC_VERSION > soc"
python = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {python}"
pytest = ["test_good.py", "test_bad.py", "test_skipped.py"]
programs = ["echo Compare success.", "echo Compare failed.", "echo Compare success.; exit 1"]
expect = "^Compare success"

[[suites]]
name = "mute"
operators = ["scaled_add"]
programs = ["true"]
"""
GOOD = """
import os
def test_it_is_built_once_and_sees_only_the_leased_device():
    assert (open("built").read(), open("soc").read()) == ("built\\n", "ascend910b3\\n")
    assert os.environ["ASCEND_RT_VISIBLE_DEVICES"] == "1"
"""


@pytest.fixture
def suites(repo):
    repo.write("npu-kernel-ci.toml", SETTINGS.format(python=sys.executable))
    repo.write("test_good.py", GOOD)
    repo.write("test_bad.py", "def test_one(): pass\ndef test_two(): assert 1 == 2\n")
    repo.write("test_skipped.py", "import pytest\ndef test_one(): pytest.skip()\n")


def statuses(done, operator):
    return {it["case"]: it["status"] for it in done.document["results"] if it["operator"] == operator}


def test_suites_run_on_the_leased_device_beside_the_rows_even_of_an_operator_that_does_not_build(
    run, repo, suites, machine
):
    machine.add_device(3)
    repo.append(KERNEL, "#error it is broken\n")
    done = run("--all", "--devices=1")
    own = {
        "own: test_good.py": "passed",
        "own: test_bad.py": "failed",
        "own: test_skipped.py": "skipped",
        "own: echo Compare success.": "passed",
        "own: echo Compare failed.": "failed",
        "own: echo Compare success.; exit 1": "failed",
    }
    assert statuses(done, "math/row_sum") == {"sums": "passed", **own}
    assert statuses(done, "math/scaled_add") == {"fine": "failed", "mute: true": "uncompared", **own}
    assert (done.cases["own: test_bad.py"]["reason"], kinds(done.cases["own: test_bad.py"])) == (
        "1 of 2 tests fail",
        ["test-failure"],
    )
    assert "own: test_bad.py" in (done.out / "junit.xml").read_text()
    assert not (repo.root / "built").exists()


def test_a_suite_can_take_the_place_of_the_rows_and_its_build_can_fail(run, repo, machine):
    suite = 'name = "s"\noperators = ["*"]\nbuild = "echo no; false"\nprograms = ["true"]\nkernel_cases = false'
    repo.write("npu-kernel-ci.toml", f"[[suites]]\n{suite}")
    done = run()
    assert (done.statuses, machine.builds) == ({"s: true": "failed"}, [])
    assert done.cases["s: true"]["reason"] == "the suite's build exited with status 1: no"


def test_on_cpu_a_suite_is_skipped_with_that_reason(run, suites):
    done = run("--backend=cpu", "--case=mute*")
    assert done.statuses == {"mute: true": "skipped"}
    assert "suites run on a device" in done.cases["mute: true"]["reason"]


def test_a_suite_without_items_is_refused(run, repo):
    repo.write("npu-kernel-ci.toml", '[[suites]]\nname = "s"\noperators = ["*"]')
    done = run()
    assert done.exit_code == 2
    assert "needs `pytest` files or `programs`" in done.printed
