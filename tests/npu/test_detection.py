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


def test_soc_names_a_chip_for_which_npu_smi_gives_no_npu_name(cli, machine):
    machine.set("chip", "Ascend910_9392")
    machine.set("no-npu-name")
    env = {"ASCEND_HOME_PATH": None}
    found = cli("detect", "--soc", "ascend910_93", "--json", env=env).json
    assert (found["soc"], len(found["devices"])) == ("ascend910_93", 1)
    assert cli("detect", "--soc", "ascend910", "--json", env=env).json["npu_arch"] == "1001"
    for options in ((), ("--soc", "ascend950")):
        done = cli("detect", *options, env=env)
        assert done.exit_code == 3
        assert "Name it with --soc ascend910_93" in done.stderr


@pytest.mark.parametrize("status", ["0", "187"])
def test_a_device_that_another_container_holds_is_explained(cli, machine, status):
    machine.set("runtime-is-silent")
    machine.set("smi-in-use", status)
    done = cli("detect")
    assert done.exit_code == 3
    assert "ret is -8020" in done.stderr
    assert "another container holds the device" in done.stderr


def test_detect_and_doctor_take_the_drivers_root_as_a_flag(cli, machine, tmp_path):
    env = {"NPU_KERNEL_CI_DRIVER_ROOT": None}
    assert cli("detect", "--driver-root", machine.root, "--json", env=env).json["driver"] == "25.2.0"
    shutil.rmtree(machine.root / "opt/ttk")
    checks = cli(
        "doctor",
        "--driver-root",
        machine.root,
        "--conformance-minutes=0",
        "--json",
        "--out",
        tmp_path / "out.json",
        env=env,
    ).json
    assert "version 25.2.0, with davinci2" in [check["detail"] for check in checks["checks"]]


@pytest.mark.parametrize(("text", "ids"), [("0,1", [0, 1]), ("0, 1", [0]), ("1,x,0", [1]), ("-1", None), ("", None)])
def test_the_visible_devices_are_read_as_the_runtime_reads_them(cli, machine, text, ids):
    machine.add_device(5)
    done = cli("detect", "--json", env={"ASCEND_RT_VISIBLE_DEVICES": text})
    if ids:
        assert [device["id"] for device in done.json["devices"]] == ids
    else:
        assert (done.exit_code, "hides every device" in done.stderr) == (2, True)


def test_an_unusable_home_folder_is_not_taken_for_a_full_disk(cli, tmp_path):
    (tmp_path / "home").touch()
    env = {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": None, "NPU_KERNEL_CI_TOOLCHAIN_DIR": None}
    done = cli("prepare", "--backend", "cpu", env=env)
    assert done.exit_code == 3
    assert "a folder that this user can write" in done.stderr
    assert "XDG_CACHE_HOME" in done.stderr
    assert "space" not in done.stderr
