"""What the action's `run` step tells the upload, and what its `report` makes of a download."""

import tempfile

import pytest

from ci_runner.reports.writer import write_reports
from tests.conftest import PROJECT
from tests.reports.samples import case, run

CALLER = "org/ops/.github/workflows/kernels.yml@refs/pull/7/merge"
REUSABLE = "org/ops/.github/workflows/test.yml@refs/pull/7/merge"


@pytest.fixture
def step(cli, tmp_path, tmp_path_factory, monkeypatch):
    """Runs `action run` as a job of its own, and gives its outputs."""
    monkeypatch.setattr(tempfile, "tempdir", tempfile.tempdir)
    write_reports(run(case(), verdict="passed"), tmp_path / "whole")

    def go(**variables):
        temp = tmp_path_factory.mktemp("job")
        env = {
            "GITHUB_ACTION_PATH": str(PROJECT),
            "GITHUB_JOB": "test",
            "GITHUB_OUTPUT": str(temp / "outputs"),
            "GITHUB_REPOSITORY": "org/ops",
            "GITHUB_RUN_ATTEMPT": "1",
            "GITHUB_STEP_SUMMARY": str(temp / "summary"),
            "GITHUB_WORKFLOW_REF": CALLER,
            "INPUT_COMMAND": "report",
            "INPUT_RESULTS": str(tmp_path / "whole"),
            "RUNNER_TEMP": str(temp),
        }
        cli("action", "run", env=env | variables)
        return dict(line.split("=", 1) for line in (temp / "outputs").read_text().splitlines())

    return go


def test_calls_of_one_reusable_workflow_keep_their_own_artifacts(step):
    jobs = [("11", "0", "1"), ("12", "0", "1"), ("13", "1", "1"), ("14", "0", "2")]
    names = {
        step(JOB_WORKFLOW_REF=REUSABLE, JOB_CHECK_RUN_ID=job, JOB_INDEX=index, GITHUB_RUN_ATTEMPT=attempt)["artifact"]
        for job, index, attempt in jobs
    }
    assert len(names) == len(jobs)
    assert all(name.startswith("npu-kernel-ci-test-") for name in names)


@pytest.mark.parametrize("own", ["", CALLER])
def test_any_other_job_keeps_the_name_that_the_publish_workflow_downloads_in_a_rerun_too(step, own):
    name = step(JOB_WORKFLOW_REF=own, JOB_CHECK_RUN_ID="11", GITHUB_RUN_ATTEMPT="2")["artifact"]
    assert f"name: {name} " in (PROJECT / "docs/workflows/publish.yml").read_text()


@pytest.mark.parametrize(
    ("shards", "verdict", "exit_code"),
    [
        ({"0-attempt1-11": "passed", "1-attempt1-12": "failed", "1-attempt2-13": "passed"}, "passed", "0"),
        ({"0-attempt1-11": "passed", "1-attempt9-12": "passed", "1-attempt10-13": "failed"}, "failed", "1"),
        ({"0-attempt1-11": "passed", "1-attempt1-12": "failed", "1-attempt1-13": "passed"}, None, "2"),
    ],
)
def test_report_takes_each_shards_newest_attempt_and_mixes_no_calls(step, tmp_path, shards, verdict, exit_code):
    for name, status in shards.items():
        shard = {"index": int(name[0]) + 1, "count": 2, "run": "x"}
        results = run(case(status, operator=f"math/op{name[0]}"), verdict=status, shard=shard)
        write_reports(results, tmp_path / f"shards/npu-kernel-ci-shard-{name}")
    outputs = step(INPUT_RESULTS=str(tmp_path / "shards"))
    assert (outputs.get("verdict"), outputs["exit-code"]) == (verdict, exit_code)


@pytest.mark.parametrize(
    ("server", "asked", "upload"),
    [
        ("https://github.com", "", "true"),
        ("https://corp.ghe.com", "auto", "true"),
        ("https://github.corp.invalid", "", "false"),
        ("https://github.corp.invalid", "true", "true"),
        ("https://github.com", "false", "false"),
        ("https://github.com", "no", None),
    ],
)
def test_the_upload_is_skipped_where_it_cannot_work_or_is_not_wanted(step, server, asked, upload):
    outputs = step(GITHUB_SERVER_URL=server, INPUT_UPLOAD=asked)
    assert (outputs.get("upload"), outputs["exit-code"]) == (upload, "0" if upload else "2")
