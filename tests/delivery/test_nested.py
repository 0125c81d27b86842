"""The action on a runner that is a container itself. The runner image plays that runner."""

import json
import os
import shutil
from pathlib import Path

import pytest

from ci_runner.cache.store import Store
from tests.delivery.test_container import KERNEL

pytestmark = pytest.mark.xdist_group("docker")


@pytest.fixture
def job(daemon, image, sources, examples, tmp_path):
    """Runs a change whose case fails at the base too, so that the container must see both trees."""
    examples.replace(KERNEL, "Add(sum, a, b, count)", "Sub(sum, a, b, count)")
    base = examples.commit()
    examples.replace("common/inc/op_kernel/tile_io.h", "a < b ? a : b", "b < a ? b : a")
    socket = Path(os.environ.get("DOCKER_HOST", "/var/run/docker.sock").removeprefix("unix://"))
    (tmp_path / "hostname").write_text("pod\n")

    def run(work, *, seen_at=None, with_daemon=True, in_pod=False):
        """`work` is the folder that the runner has, and `seen_at` is its path there."""
        inside = seen_at or work
        (work / "temp").mkdir()
        volumes = [f"{work}:{inside}", f"{sources}:/action:ro"]
        volumes += [f"{socket}:/var/run/docker.sock"] if with_daemon else []
        # A daemon beside the runner in a pod knows nothing of the runner's container.
        volumes += [f"{tmp_path}/hostname:/etc/hostname"] if in_pod else []
        env = {
            "BASE": base,
            "GITHUB_ACTION_PATH": "/action",
            "GITHUB_OUTPUT": f"{inside}/outputs",
            "GITHUB_REPOSITORY": "org/ops",
            "GITHUB_SHA": base,
            "GITHUB_STEP_SUMMARY": f"{inside}/summary",
            "INPUT_BACKEND": "cpu",
            "INPUT_CASE": "tail_fp32",
            "INPUT_CONTAINER": image if with_daemon else "",
            "INPUT_REPO": f"{inside}/repo",
            "RUNNER_TEMP": f"{inside}/temp",
        }
        user = {"user": f"{os.getuid()}:{os.getgid()}", "group_add": [socket.stat().st_gid]}
        runner = daemon.containers.create(
            image, ["action", "run"], environment=env, volumes=volumes, network_mode="none", **user
        )
        try:
            runner.start()
            code, log = runner.wait()["StatusCode"], runner.logs().decode()
        finally:
            runner.remove(force=True)
        print(log)
        return code, json.loads((work / "temp/npu-kernel-ci/results/results.json").read_text()), log

    return run


def test_a_jobs_container_with_the_docker_hosts_socket_has_its_paths_translated(job, image, tmp_path):
    code, results, _ = job(tmp_path, seen_at="/__w")
    assert (code, results["image"], results["results"][0]["pre_existing"]) == (0, image, True)


def test_a_pod_shares_only_its_work_folder_with_its_daemon(job, image, tmp_path):
    code, results, _ = job(tmp_path, in_pod=True)
    assert (code, results["image"], results["results"][0]["pre_existing"]) == (0, image, True)


def test_a_pod_without_a_daemon_runs_natively_and_warns(job, tmp_path):
    code, results, log = job(tmp_path, seen_at="/__w", with_daemon=False, in_pod=True)
    assert (code, results["image"], results["results"][0]["pre_existing"]) == (0, None, True)
    assert "::warning title=npu-kernel-ci runs without a sandbox::" in log


def test_another_checkout_that_the_daemon_has_at_the_same_path_is_not_tested(job, examples, tmp_path):
    """The daemon's copy is an older one, whose kernel is right."""
    shutil.copytree(examples, tmp_path / "pod/repo", copy_function=shutil.copy)
    examples.replace(KERNEL, "Sub(sum, a, b, count)", "Add(sum, a, b, count)")
    for file in examples.root.rglob("*"):
        os.utime(file, (0, 0))
    # Both sides have a cache at the same path as well, as on a machine that has been a runner itself.
    layer = Store(tmp_path / "temp/npu-kernel-ci/cache/builds").layer(examples.git("rev-parse", "HEAD"))
    layer.mkdir(parents=True)
    code, _, log = job(tmp_path / "pod", seen_at=tmp_path, in_pod=True)
    assert (code, f"it has another {examples}/" in log) == (3, True)
