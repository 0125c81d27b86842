import json
import shutil

import pytest


@pytest.fixture
def doctor(cli, tmp_path):
    def examine(env=None):
        done = cli(
            "doctor", "--out", tmp_path / "report.json", "--json", env={"NPU_KERNEL_CI_JOBS": "1", **(env or {})}
        )
        print(done.stderr)
        assert json.loads((tmp_path / "report.json").read_text()) == done.json
        return done.exit_code, {check["name"]: check for check in done.json["checks"]}, done.json["runs"]

    return examine


def test_a_sound_machine_passes_every_check_and_both_back_ends_agree(doctor, machine):
    code, checks, runs = doctor()
    assert (code, {check["status"] for check in checks.values()}) == (0, {"ok"})
    assert {"driver", "detection", "toolkit", "TTK", "helpers on /dev/davinci2", "agreement"} <= checks.keys()
    standards = {
        it["standard"] for run in runs.values() for case in run["results"]["results"] for it in case["comparisons"]
    }
    assert (runs.keys(), standards) == ({"cpu", "npu"}, {"binary"})


def test_each_fault_is_named_by_its_own_check(doctor, machine):
    shutil.rmtree(machine.root / "opt/ttk")
    machine.set("dead-core")
    code, checks, _ = doctor()
    failed = {name for name, check in checks.items() if check["status"] == "failed"}
    assert (code, failed) == (3, {"TTK", "helpers on /dev/davinci2", "the example on npu"})
    assert "--ttk" in checks["TTK"]["detail"]
    assert checks["agreement"]["status"] == "skipped"
