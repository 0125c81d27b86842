"""The images and `run --container`, against a real daemon."""

import io
import json
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import time

import pytest
import yaml
from junitparser import JUnitXml

from ci_runner.container.release import runner_image
from ci_runner.domain.socs import SocTable
from tests.conftest import PROJECT, Checkout
from tests.test_manual import BLOCK, PAGES

pytestmark = pytest.mark.xdist_group("docker")

GOLDEN = "math/scaled_add/tests/assets/golden.py"
KERNEL = "math/scaled_add/op_kernel/scaled_add.h"
ONE_CASE = ("--op", "scaled_add", "--case", "tail_fp32")
TOKEN = "dummy-token-for-tests"

PROBE = """
import glob, os, pathlib, socket

def readable(path):
    try:
        return pathlib.Path(path).read_bytes()
    except OSError:
        return b""

def writable(folder):
    try:
        pathlib.Path(folder, "planted").touch()
    except OSError:
        return False
    return True

files = [*glob.glob("/proc/*/environ"), *pathlib.Path({repo!r}).rglob("*")]
print("PROBE", __import__("json").dumps({{
    "holding the token": [str(file) for file in files if {token!r}[::-1].encode() in readable(file)],
    "writable": [folder for folder in {folders!r} if writable(folder)],
    "interfaces": [name for _, name in socket.if_nameindex() if name.startswith("eth")],
    "capabilities": int(readable("/proc/self/status").split(b"CapBnd:")[1].split()[0], 16),
    "user": os.getuid(),
}}))
"""


@pytest.fixture
def run(cli, tmp_path):
    def go(repo, *arguments, **options):
        return cli("run", "--backend=cpu", "--repo", repo, "--out", tmp_path / "out", "--json", *arguments, **options)

    return go


def graded(results):
    kept = ("operator", "soc", "case", "status", "findings", "comparisons", "profile")
    return results["verdict"], [{key: result[key] for key in kept} for result in results["results"]]


def built(daemon, dockerfile):
    return daemon.images.build(fileobj=io.BytesIO(dockerfile.encode()), network_mode="none", rm=True)[0].id


def docker_run(daemon, image, repo, *arguments):
    """As a user whom the image does not know."""
    command = ["run", "--backend=cpu", "--out=/tmp/out", "--json", *arguments]
    options = {"user": "4321", "network_mode": "none", "remove": True, "volumes": [f"{repo}:/repo:ro"]}
    return json.loads(daemon.containers.run(image, command, **options))


def test_docker_run_and_a_contained_worktree_give_the_native_results(run, examples, image, daemon, tmp_path):
    examples.commit()
    worktree = tmp_path / "a work tree, with: 空格"
    examples.git("worktree", "add", "--detach", worktree)
    native = graded(run(examples, "--all").json)
    assert native[0] == "passed"
    assert graded(run(worktree, "--all", "--container", image).json) == native
    assert graded(docker_run(daemon, image, examples, "--all")) == native


@pytest.fixture
def shell(examples, image):
    """Runs a line of the manual in a checkout with a change, on the image under test."""
    examples.git("update-ref", "refs/remotes/origin/main", examples.commit())
    examples.append(GOLDEN, "CHANGED = True\n")

    def play(line):
        line = re.sub(r"ghcr.io/org/npu-kernel-ci:v\d+", image, line)
        line = line.replace("math/abs", "math/scaled_add").replace("docker run", "docker run --pull=never")
        script = f'npu-kernel-ci() {{ "{sys.executable}" -m ci_runner "$@"; }}\n{line}'
        env = {**os.environ, "PYTHONPATH": str(PROJECT), "IMAGE": image, "NUMBER": "7"}
        subprocess.run(["bash", "-ec", script], cwd=examples, env=env, check=True)
        return JUnitXml.fromfile(str(examples.root / "npu-kernel-ci-results/junit.xml")).tests

    return play


def snippet(language):
    return next(code for found, code in BLOCK.findall(PAGES["docs/workflows.md"]) if found == language)


@pytest.mark.parametrize("line", re.findall(r"(?m)^(?:docker run|npu-kernel-ci run).*", PAGES["docs/containers.md"]))
def test_the_commands_of_the_manual_run(shell, line):
    assert shell(line) > 0


def test_the_manuals_step_for_jenkins_runs(shell):
    assert shell(re.search(r"(?s)sh '''(.*)'''", snippet("groovy"))[1]) > 0


def test_the_manuals_job_for_gitlab_runs(shell):
    job = yaml.safe_load(snippet("yaml"))["kernels"]
    options = '--rm --network none -u "$(id -u)" -v "$PWD:/repo" -e CI_MERGE_REQUEST_DIFF_BASE_SHA=main --entrypoint ""'
    [script] = job["script"]
    assert shell(f"docker run {options} {job['image']['name']} sh -ec {shlex.quote(script)}") > 0


def test_the_base_runs_in_a_container_too_and_the_exit_code_is_the_gates(run, examples, image):
    examples.replace(KERNEL, "Add(sum, a, b, count)", "Sub(sum, a, b, count)")
    examples.commit()
    examples.replace("common/inc/op_kernel/tile_io.h", "a < b ? a : b", "b < a ? b : a")
    arguments = ("--base", "main", "--case", "tail_fp32", "--container", image)
    done = run(examples, *arguments)
    assert (done.exit_code, done.json["verdict"]) == (0, "partial")
    assert run(examples, *arguments, "--fail-on", "any").exit_code == 1


def test_a_golden_finds_no_token_and_changes_nothing_of_the_machine(run, examples, image, tmp_path):
    cache, shared = tmp_path / "cache", tmp_path / "shared"
    shared.mkdir()
    options = (*ONE_CASE, "--container", image, "--cache-dir", cache, "--shared-cache", shared)
    examples.commit()
    assert run(examples, *options).exit_code == 0
    [layer_of_main] = (cache / "layers").iterdir()

    examples.git("checkout", "-b", "topic")
    examples.git("config", "http.extraheader", TOKEN)
    for checkout in ("vendored/.git", ".git/modules/library"):
        examples.write(f"{checkout}/config", TOKEN)
    examples.write("npu-kernel-ci.toml", 'library = [".git/modules"]')
    folders = [str(folder) for folder in (examples, cache, layer_of_main, shared, tmp_path / "out", "/opt", "/tmp")]
    examples.append(GOLDEN, PROBE.format(repo=str(examples), token=TOKEN[::-1], folders=folders))
    [result] = run(examples, *options, env={"GITHUB_TOKEN": TOKEN, "GITCODE_TOKEN": TOKEN}).json["results"]

    log = (tmp_path / "out" / result["log"]).read_text()
    assert json.loads(log.partition("PROBE")[2].splitlines()[0]) == {
        "holding the token": [],
        "writable": ["/tmp"],
        "interfaces": [],
        "capabilities": 0,
        "user": os.getuid(),
    }


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_container_outlives_a_cancelled_or_killed_run(examples, image, daemon, tmp_path, number):
    def await_containers(count):
        deadline = time.monotonic() + 60
        while len(daemon.api.containers(all=not count, filters={"volume": str(examples)})) != count:
            assert time.monotonic() < deadline
            time.sleep(0.05)

    examples.append(GOLDEN, "import time\ntime.sleep(600)\n")
    command = ["run", "--backend=cpu", "--repo", examples, *ONE_CASE, "--container", image, "--out", tmp_path / "out"]
    with subprocess.Popen([sys.executable, "-m", "ci_runner", *command], cwd=PROJECT) as process:
        try:
            await_containers(1)
        finally:
            process.send_signal(number)
    await_containers(0)
    if number == signal.SIGTERM:
        assert json.loads((tmp_path / "out/results.json").read_text())["cancelled"]


def test_a_package_that_a_golden_imports_is_added_as_a_layer(run, examples, image):
    examples.append(GOLDEN, "import importlib.metadata\nimportlib.metadata.version('en_dtypes')\n")
    assert run(examples, *ONE_CASE, "--container", image).json["results"][0]["status"] == "error"
    examples.append(GOLDEN, "def unused():\n    import en_dtypes\n")
    assert run(examples, *ONE_CASE, "--container", image).json["verdict"] == "passed"


def test_each_cann_base_is_for_a_known_soc():
    socs = [row["soc"] for row in json.loads((PROJECT / "images/bases.json").read_text())]
    assert [SocTable().require(soc).name for soc in socs] == socs


def test_an_image_that_was_not_released_is_built_once(daemon, tmp_path):
    project = Checkout(tmp_path)
    project.write("Dockerfile", f"FROM scratch\nLABEL test={tmp_path.name}-{time.time_ns()}\n")
    said = []
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        registry = f"127.0.0.1:{refusing.getsockname()[1]}/Org/npu-kernel-ci"
        [name] = {runner_image(project.root, registry, {}, said.append) for _ in range(2)}
    daemon.images.remove(name)
    assert [line.split()[0] for line in said] == ["Pulling", "cannot", "Building"]


def test_an_image_that_is_no_runner_is_exit_3(run, examples, image, daemon):
    other = built(daemon, f'FROM {image}\nENTRYPOINT ["sh", "-c", "echo I am something else >&2"]')
    done = run(examples, *ONE_CASE, "--container", other)
    daemon.images.remove(other)
    assert done.exit_code == 3
    assert "I am something else" in done.stderr


def test_a_missing_daemon_is_exit_3_with_the_next_step(run, examples, tmp_path):
    done = run(examples, *ONE_CASE, "--container", "any", env={"DOCKER_HOST": f"unix://{tmp_path}/absent"})
    assert done.exit_code == 3
    assert "cannot reach a Docker daemon" in done.stderr
