"""The back end in its image, with a stand-in device node: through `run --container`, and through the action."""

import json
import shutil
import subprocess

import pytest

from ci_runner.container.cann import cann_image
from ci_runner.container.release import built_name, source_tag
from ci_runner.domain.socs import SocTable
from ci_runner.repo.repository import Repository
from tests.conftest import Checkout
from tests.delivery.conftest import build_arguments, daemon, image, sources  # noqa: F401
from tests.delivery.test_action import act  # noqa: F401
from tests.delivery.test_container import ONE_CASE, docker_run
from tests.npu.conftest import KERNEL
from tests.npu.machine import TOOLKIT, Machine
from tests.npu.recipes import PINNED_CHECKOUT
from tests.npu.test_leases import await_, start

# ruff: noqa: F811
pytestmark = pytest.mark.xdist_group("docker")

BASE = "npu-kernel-ci-test/cann"
STAND_IN_BASE = """
FROM {image}
RUN rm -r /opt/npu-kernel-ci /usr/local/bin/npu-kernel-ci
COPY {toolkit} /{toolkit}
COPY opt/ttk /opt/ttk
ENV NPU_KERNEL_CI_TOOLCHAIN_DIR=
ENTRYPOINT ["false"]
"""
LOOK_AROUND = """
import glob
assert sorted(glob.glob("/dev/davinci*")) == ["/dev/davinci3", "/dev/davinci_manager"]
"""


@pytest.fixture(scope="module")
def cann(image, daemon, sources, library, tmp_path_factory):
    """The image that the action would build for a 910B, on a base that holds the stand-in toolkit and TTK."""
    context = Checkout(Machine(tmp_path_factory.mktemp("base"), library).root)
    shutil.rmtree(context.root / "opt/ttk/.venv")
    shutil.rmtree(context.root / "dev")
    context.append(f"{TOOLKIT}/set_env.sh", "echo a banner; export NPU_KERNEL_CI_SEED=7\n")
    context.write("Dockerfile", STAND_IN_BASE.format(image=image, toolkit=TOOLKIT))
    daemon.images.build(path=str(context.root), tag=BASE, network_mode="none", rm=True)
    (sources / "images/bases.json").write_text(json.dumps([{"soc": "ascend910b", "base": BASE}]))
    # The name under which the action looks for a runner that was built without arguments.
    runner = built_name(source_tag(sources))
    daemon.images.get(image).tag(runner)
    built = cann_image(
        sources, runner, SocTable().require("ascend910b"), Repository(context.root, SocTable()), {}, print
    )
    yield built
    for name in (built, BASE, *{runner} - {image}):
        daemon.images.remove(name)


@pytest.fixture
def driver_only(machine, monkeypatch):
    """A machine that has a driver and `npu-smi`, but no toolkit and no TTK."""
    for name in (TOOLKIT, "opt/ttk"):
        shutil.rmtree(machine.root / name)
    monkeypatch.delenv("ASCEND_HOME_PATH")


def test_docker_run_enters_the_toolkits_environment(cann, daemon, examples):
    results = docker_run(daemon, cann, examples, *ONE_CASE)
    assert (results["verdict"], results["seed"]) == ("passed", 7)


def test_a_container_gets_the_leased_device_alone_and_what_the_build_would_download(
    run, cann, driver_only, machine, repo, tmp_path
):
    machine.add_device(3)
    repo.append("math/scaled_add/tests/assets/golden.py", LOOK_AROUND)
    library = Checkout(tmp_path / "origin/opbase.git")
    library.write("README", "")
    pin = {"name": "opbase", "url": "https://a.invalid/opbase.git", "tag": library.commit()}
    repo.write("cmake/opbase.cmake", PINNED_CHECKOUT.substitute(pin))
    repo.write("cmake/needed", "opbase/README")
    env = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": f"url.{library.root.parent.as_uri()}.insteadOf"}
    env |= {"GIT_CONFIG_VALUE_0": "https://a.invalid", "NPU_KERNEL_CI_DOWNLOAD_FROM": "https://a.invalid"}
    done = run("--container", cann, "--devices=1", env=env)
    assert (done.verdict, done.document["backend"]) == (("passed", 0), "npu")
    provenance = done.cases["fine"]["provenance"]
    assert (provenance["device"], provenance["driver"]) == ("/dev/davinci3", "25.2.0")


def test_doctor_makes_its_conformance_run_inside_the_container(cli, cann, driver_only, machine, tmp_path):
    machine.set("python", 'exec /opt/npu-kernel-ci/bin/python "$@"')
    inside = {"cache_dir": "/tmp/device", "toolchain_dir": "/opt/npu-kernel-ci/toolchain"}
    machine.set("host", json.dumps({"project": "", "settings": inside}))
    options = ("--container", cann, "--conformance-rows", "vector/Abs-float32", "--out", tmp_path / "doctor.json")
    done = cli("doctor", "--json", *options)
    assert (done.exit_code, {check["status"] for check in done.json["checks"]}) == (0, {"ok"}), done.stderr
    assert done.json["conformance"] == [{"row": "vector/Abs-float32", "status": "agrees"}]


def test_a_killed_jobs_container_keeps_its_device_until_it_is_gone(
    run, cann, machine, repo, faults, tmp_path, monkeypatch
):
    faults("hangs")
    monkeypatch.setenv("NPU_KERNEL_CI_CONTAINER", cann)
    doomed = start(repo, tmp_path / "doomed")
    try:
        in_use = ["flock", "--nonblock", machine.root / "leases/davinci2.use", "true"]
        await_(lambda: "building" in (tmp_path / "doomed.log").read_text() and subprocess.run(in_use).returncode)
    finally:
        doomed.kill()
        doomed.wait()
    faults("fine")
    assert run("--container=none").verdict == ("passed", 0)
    assert not (machine.state / "clash").exists()


def test_the_action_with_no_inputs_finds_the_device_and_tests_on_it(cann, driver_only, repo, act):
    repo.append(KERNEL, "constexpr int kHarmless = 0;\n")
    job = act({"build-args": ""})
    [outputs] = job.outputs
    assert (job.succeeded, outputs["verdict"], outputs["soc"]) == (True, "passed", "ascend910b")
    assert "npu back end" in job.summary
    results = json.loads((job.kept / "npu-kernel-ci-test-0/results.json").read_text())
    assert results["image"] == cann
    assert results["results"][0]["profile"]["device_us"] == 2.5
