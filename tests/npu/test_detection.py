import shutil

import pytest

from tests.npu.machine import CHIPS

SOCS = {
    "Ascend910B3": ("ascend910b", "2201"),
    "Ascend910_9392": ("ascend910_93", "2201"),
    "Ascend310P3": ("ascend310p", "2002"),
    "Ascend950PR_9599": ("ascend950", "3510"),
    "Ascend910B": ("ascend910", "1001"),
}


@pytest.mark.parametrize("chip", SOCS)
def test_the_runtime_names_the_chip_and_the_platform_file_describes_it(cli, machine, chip):
    machine.set("chip", chip)
    machine.set("smi-fails")
    found = cli("detect", "--json").json
    _, _, cubes, vectors, ub, l1, l0c = CHIPS[chip]
    assert (found["soc"], found["npu_arch"]) == SOCS[chip]
    assert [found["chip"][key] for key in ("name", "cube_cores", "vector_cores")] == [chip, cubes, vectors]
    assert [found["chip"][key] // 1024 for key in ("ub", "l1", "l0a", "l0c")] == [ub, l1, 64, l0c]
    assert found["devices"] == [{"id": 0, "node": "/dev/davinci2"}]
    assert (found["cann"], found["driver"]) == ("9.0.0", "25.2.0")


@pytest.mark.parametrize("chip", SOCS)
def test_npu_smi_alone_gives_the_soc_and_the_devices(cli, machine, chip):
    machine.set("chip", chip)
    shutil.rmtree(machine.root / "dev")
    found = cli("detect", "--json", env={"ASCEND_HOME_PATH": None}).json
    assert (found["soc"], found["npu_arch"], found["chip"]) == (*SOCS[chip], {"name": chip})
    assert [device["id"] for device in found["devices"]] == [0, 1]


def test_npu_smi_answers_for_a_silent_runtime(cli, machine):
    machine.set("runtime-is-silent")
    assert "Ascend910B3, cube_cores 20" in cli("detect").stdout


def test_a_soc_that_contradicts_the_device_is_a_usage_error(cli, run):
    assert cli("detect", "--soc", "Ascend910B").exit_code == 0
    assert cli("detect", "--soc", "ascend950").exit_code == 2
    done = run("--soc", "ascend910_93")
    assert done.exit_code == 2
    assert "contradicts the device, which is an Ascend910B3" in done.printed


def test_a_device_that_cannot_be_queried_stops_the_run_and_cpu_does_not_stand_in(run, machine):
    machine.set("runtime-is-silent")
    machine.set("smi-fails")
    done = run()
    assert done.exit_code == 3
    assert "-8005" in done.printed


def test_an_unknown_chip_is_not_guessed(cli, machine):
    machine.set("chip", "Ascend777X")
    done = cli("detect")
    assert done.exit_code == 3
    assert "extra_socs" in done.stderr


def test_the_visible_devices_are_those_that_the_runner_names(cli, machine):
    machine.add_device(5)
    named = cli("detect", "--json", env={"ASCEND_RT_VISIBLE_DEVICES": "1"}).json
    assert named["devices"] == [{"id": 1, "node": "/dev/davinci5"}]
    assert cli("detect", "--devices", "2").exit_code == 2


def test_asking_for_npu_without_a_device_is_exit_3(cli, examples, tmp_path):
    env = {"NPU_KERNEL_CI_DRIVER_ROOT": str(tmp_path), "PATH": str(tmp_path)}
    done = cli("run", "--repo", examples, "--all", "--backend", "npu", "--out", tmp_path / "out", env=env)
    assert done.exit_code == 3
    assert "no Ascend device" in done.stderr
