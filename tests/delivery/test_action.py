"""action.yml, run by `act` from a shallow clone, with stand-ins for GitHub's own actions."""

import json
import os
import shutil
import subprocess
import sysconfig
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
from junitparser import JUnitXml

from ci_runner.cli import run
from ci_runner.settings import load_settings
from tests.conftest import PROJECT

ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())
USES = "org/npu-kernel-ci@v1"
KERNEL = "math/scaled_add/op_kernel/scaled_add.h"
TOKEN = "dummy-token-for-tests"

CHECKOUT = "git init -q && git remote add origin $ORIGIN && git fetch -q --depth=1 origin $SHA && git checkout -q $SHA"
STAND_INS = {
    "upload-artifact": '[ $GITHUB_SERVER_URL = https://github.com ] && rm -rf "$KEPT/$NAME" && '
    'cp -r "$FOLDER" "$KEPT/$NAME"',
    "cache/restore": '[ ! -d "$KEPT/cache" ] || cp -r "$KEPT/cache" "$FOLDER"',
    "cache/save": 'cp -rT "$FOLDER" "$KEPT/cache" && echo saved the cache',
}


@dataclass(frozen=True)
class Finished:
    succeeded: bool
    log: str
    summary: str
    outputs: list[dict[str, str]]
    """For each use of the action."""
    kept: Path
    """The artifacts by name, and the cache."""


def stand_ins(folder):
    for step in ACTION["runs"]["steps"]:
        if "uses" in step:
            name, version = step["uses"].removeprefix("actions/").split("@")
            env = {"NAME": "${{ inputs.name }}", "FOLDER": "${{ inputs.path }}"}
            steps = [{"shell": "bash", "env": env, "run": STAND_INS[name]}]
            inputs = {key: {"description": key} for key in ("name", *step["with"])}
            (folder / name).mkdir(parents=True, exist_ok=True)
            action = {"name": name, "inputs": inputs, "runs": {"using": "composite", "steps": steps}}
            (folder / name / "action.yml").write_text(yaml.safe_dump(action))
            repository = name.partition("/")[0]
            yield f"--local-repository=actions/{repository}@{version}={folder / repository}"


@pytest.fixture
def act(need, sources, build_arguments, examples, tmp_path):
    """Opens a pull request with the test's changes to `examples`, and uses the action with each set of inputs."""
    program = need(shutil.which("act"), "act on the PATH")
    # With no network at all, neither act nor the action can reach out.
    offline = ["unshare", "--net", *(["--map-current-user"] if os.getuid() else [])]
    need(subprocess.run([*offline, "true"]).returncode == 0, "the right to make a network namespace")
    base = examples.commit()
    examples.git("checkout", "-b", "topic")
    outside = {name: value for name, value in os.environ.items() if name != "NPU_KERNEL_CI_CACHE_DIR"}
    kept, empty = tmp_path / "kept", tmp_path / "empty"
    kept.mkdir()
    empty.mkdir()

    def play(*uses, event="pull_request", action=sources, server="https://github.com", machine=()):
        head = examples.commit()
        examples.git("checkout", "--detach", base)
        examples.git("merge", "--no-ff", "topic", "-m", "Merge")
        merge = examples.git("rev-parse", "HEAD")
        examples.git("checkout", "topic")
        pull = {"number": 7, "base": {"sha": base, "ref": "main"}, "head": {"sha": head, "ref": "topic"}}
        payload = {"number": 7, "pull_request": pull, "repository": {"default_branch": "main"}}
        (tmp_path / "event.json").write_text(json.dumps(payload))

        steps = [{"run": CHECKOUT}]
        for index, inputs in enumerate(uses or [{}]):
            arguments = "\n".join(f"{name}={value}" for name, value in build_arguments.items())
            record = {"OUTPUTS": f"${{{{ toJSON(steps.use{index}.outputs) }}}}"}
            steps += [
                {"id": f"use{index}", "uses": USES, "with": {"build-args": arguments, **inputs}},
                {"if": "always()", "env": record, "run": f'echo "$OUTPUTS" > "$KEPT/outputs{index}.json"'},
            ]
        env = {"ORIGIN": examples.root.as_uri(), "SHA": merge, "KEPT": str(kept)}
        env |= {"NPU_KERNEL_CI_TOOLCHAIN_DIR": str(load_settings(examples.root, {}).toolchain_dir)}
        # pip finds the dependencies where the tests have them, and builds the action itself without an index.
        env |= {"PYTHONPATH": sysconfig.get_path("purelib"), "PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}
        workflow = {"on": event, "jobs": {"test": {"runs-on": "ubuntu-latest", "env": env, "steps": steps}}}
        (tmp_path / "workflow.yml").write_text(yaml.safe_dump(workflow))

        done = subprocess.run(
            [
                *(*offline, program, event, "--json", "--platform=ubuntu-latest=-self-hosted", "--no-cache-server"),
                *("--action-offline-mode", f"--action-cache-path={tmp_path / 'act'}", "--container-daemon-socket=-"),
                *(f"--workflows={tmp_path / 'workflow.yml'}", f"--eventpath={tmp_path / 'event.json'}"),
                *(f"--secret=GITHUB_TOKEN={TOKEN}", "--env=GITHUB_REPOSITORY=org/ops"),
                *(f"--env=GITHUB_SERVER_URL={server}", f"--local-repository={USES}={action}"),
                *stand_ins(tmp_path / "stand-ins"),
            ],
            cwd=empty,
            env={**outside, **dict(machine), "ACT_DISABLE_VERSION_CHECK": "1", "XDG_CONFIG_HOME": str(tmp_path)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        entries = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
        log = "\n".join(entry["msg"].rstrip() for entry in entries if entry["level"] != "warning")
        print(log or done.stdout)
        summary = "".join(entry["content"] for entry in entries if entry.get("command") == "summary")
        outputs = [json.loads(file.read_text()) for file in sorted(kept.glob("outputs*.json"))]
        return Finished(done.returncode == 0, log, summary, outputs, kept)

    return play


@pytest.mark.xdist_group("docker")
@pytest.mark.usefixtures("image")
def test_a_good_pull_request_passes_and_leaves_its_builds_for_the_next_run(act, examples):
    examples.replace(KERNEL, "Add(sum, a, b, count)", "Add(sum, b, a, count)")
    job = act()
    [outputs] = job.outputs
    assert job.succeeded
    assert (outputs["verdict"], outputs["soc"], outputs["npu-arch"]) == ("passed", "ascend910b", "2201")
    assert json.loads(outputs["operators"]) == ["math/scaled_add"]
    assert "npu-kernel-ci: passed" in job.summary
    artifact = job.kept / "npu-kernel-ci-test-0"
    assert JUnitXml.fromfile(str(artifact / "junit.xml")).tests == int(outputs["passed"]) > 0
    assert any((artifact / "profile").iterdir())
    assert json.loads((artifact / "results.json").read_text())["image"]
    assert "saved the cache" in job.log

    again = act()
    assert again.succeeded
    assert "saved the cache" not in again.log


@pytest.mark.xdist_group("docker")
@pytest.mark.usefixtures("image")
def test_a_broken_pull_request_fails_with_its_line_and_still_uploads(act, examples):
    examples.replace(KERNEL, "Store(y_[offset], y, count);", "Store(y_[offset + 4096], y, count);")
    job = act({"case": "tail_fp32"})
    [outputs] = job.outputs
    assert not job.succeeded
    assert (outputs["verdict"], outputs["failed"], outputs["exit-code"]) == ("failed", "1", "1")
    assert "reproduce: npu-kernel-ci run --op math/scaled_add" in job.summary
    assert "docker run" in job.summary
    assert "::error file=" in job.log
    assert JUnitXml.fromfile(str(job.kept / "npu-kernel-ci-test-0/junit.xml")).failures == 1


def test_a_docs_only_pull_request_has_nothing_to_test_also_through_a_matrix(act, examples):
    examples.append("README.md", "More words.\n")
    shard = {"shard": "${{ fromJSON(steps.use0.outputs.matrix).include[0].shard }}"}
    job = act({"command": "matrix"}, shard, {"command": "report", "results": "${{ steps.use1.outputs.results }}"})
    assert job.succeeded
    assert [outputs["verdict"] for outputs in job.outputs] == ["", "nothing-to-test", "nothing-to-test"]
    assert job.outputs[2]["operators"] == "[]"
    assert "no operator is affected" in job.summary
    assert {"npu-kernel-ci-test-0", "npu-kernel-ci-test-0-2"} <= {entry.name for entry in job.kept.iterdir()}


def test_it_runs_natively_and_explains_a_wrong_input_without_running_it(act):
    job = act({"container": "none", "op": "scaled_add", "case": "tail_*"}, {"op": "scaled_ad $(touch $KEPT/ran)"})
    assert (job.outputs[0]["verdict"], job.outputs[0]["passed"]) == ("passed", "2")
    assert json.loads((job.kept / "npu-kernel-ci-test-0/results.json").read_text())["image"] is None
    assert (job.succeeded, job.outputs[1]["exit-code"]) == (False, "2")
    assert "no operator 'scaled_ad $(touch $KEPT/ran)'" in job.summary
    assert not (job.kept / "ran").exists()


def test_a_machine_whose_python_is_too_old_gets_one(act, sources, old_machine, tmp_path):
    action = shutil.copytree(sources, tmp_path / "action", symlinks=True)
    (action / "scripts/find-python").write_text(old_machine.script)
    job = act(action=action, machine=old_machine.env)
    assert (job.succeeded, job.outputs[0]["verdict"]) == (True, "nothing-to-test")
    assert "Downloading" in job.log


def test_on_enterprise_server_a_passing_run_passes_and_uploads_nothing(act):
    job = act(server="https://github.corp.invalid")
    assert (job.outputs[0]["exit-code"], job.succeeded) == ("0", True)
    assert job.outputs[0]["artifact"] == "npu-kernel-ci-test-0"
    assert not any(job.kept.glob("npu-kernel-ci-*"))


@pytest.mark.parametrize("event", ["pull_request_target", "workflow_run"])
def test_it_refuses_events_that_hold_the_repositorys_secrets(act, event):
    job = act(event=event)
    assert not job.succeeded
    assert f"runs no code under {event}" in job.log
    assert "Install npu-kernel-ci" not in job.log


def test_every_option_of_run_is_an_input_that_reaches_it():
    chosen_by_the_action = {"out", "toolchain-dir", "cache-layer", "compiler", "json"}
    of_the_runner = {"toolkit", "ttk", "third-party", "download-from", "skip-helpers", "lease-dir", "driver-root"}
    options = {parameter.opts[0][2:] for parameter in run.command.params if parameter.opts[0].startswith("--")}
    assert options - chosen_by_the_action - of_the_runner <= ACTION["inputs"].keys()
    passed = {item for step in ACTION["runs"]["steps"] for item in step.get("env", {}).items()}
    for name in ACTION["inputs"].keys() - {"token", "results"}:
        assert (f"INPUT_{name.upper().replace('-', '_')}", f"${{{{ inputs.{name} }}}}") in passed


def test_the_steps_that_name_the_cache_and_the_artifact_know_the_call_of_a_reusable_workflow():
    call = {"JOB_WORKFLOW_REF": "${{ job.workflow_ref }}", "JOB_CHECK_RUN_ID": "${{ job.check_run_id }}"}
    steps = ACTION["runs"]["steps"]
    assert [step["id"] for step in steps if call.items() <= step.get("env", {}).items()] == ["fetch", "run"]


def test_no_script_holds_an_expression_and_only_two_steps_see_the_token():
    steps = ACTION["runs"]["steps"]
    assert not any("${{" in step.get("run", "") for step in steps)
    assert [step["name"] for step in steps if "token }}" in json.dumps(step)] == ["Fetch the base", "Publish"]


def test_the_manual_lists_every_input_and_output():
    manual = (PROJECT / "docs/action.md").read_text()
    assert [name for name in (*ACTION["inputs"], *ACTION["outputs"]) if f"`{name}`" not in manual] == []
