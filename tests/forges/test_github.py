import json
import time

import pytest

from ci_runner.reports.writer import write_reports
from tests.reports.samples import case, every_status, hostile, large, run, stale_read

PULL_REQUEST = {"pull_request": {"number": 7, "head": {"sha": "a" * 40}}}
HUMAN = {"login": "somebody", "type": "User"}


@pytest.fixture
def publish(cli, github, tmp_path, waits):
    def send(results, *arguments, call=(), event="pull_request", payload=PULL_REQUEST, **variables):
        if results:
            write_reports(results, tmp_path / "out")
        (tmp_path / "event.json").write_text(json.dumps(payload))
        env = {
            "GITHUB_API_URL": github.url,
            "GITHUB_SERVER_URL": github.url,
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(tmp_path / "event.json"),
            "GITHUB_REPOSITORY": "org/ops",
            "GITHUB_RUN_ID": "1",
            "GITHUB_SHA": "b" * 40,
            "GITHUB_TOKEN": github.token,
            "GITHUB_WORKSPACE": str(tmp_path),
            "GH_TOKEN": "",
            "no_proxy": "127.0.0.1",
        }
        return cli(*call or ("publish", tmp_path / "out"), *arguments, env={**env, **variables})

    return send


def test_a_second_run_edits_the_comment_even_on_a_later_page(publish, github):
    github.comments = [{"id": index, "user": HUMAN, "body": "hello"} for index in range(230)]
    assert publish(every_status()).exit_code == 0
    assert "softsign.h:88" in github.comments[230]["body"]
    assert publish(run(case(), verdict="passed")).exit_code == 0
    assert len(github.comments) == 231
    assert "npu-kernel-ci: passed" in github.comments[230]["body"]


@pytest.mark.parametrize("personal_token", [False, True])
def test_a_strangers_copy_of_the_marker_is_left_alone(publish, github, personal_token):
    if personal_token:
        github.user = {"login": "maintainer", "type": "User"}
    publish(every_status())
    github.comments[0]["user"] = HUMAN
    for _ in range(2):
        publish(run(case(), verdict="passed"))
    assert ["passed" in comment["body"].splitlines()[1] for comment in github.comments] == [False, True]


def test_each_name_has_a_comment_of_its_own(publish, github):
    for name in ("cpu", "cpu -->", "cpu"):
        publish(every_status(), "--name", name)
    assert len(github.comments) == 2


def test_nothing_to_test_clears_an_old_comment_but_posts_none(publish, github):
    publish(run(verdict="nothing-to-test"))
    assert github.comments == []
    publish(every_status())
    publish(run(verdict="nothing-to-test"))
    assert "nothing-to-test" in github.comments[0]["body"]


@pytest.mark.parametrize(
    ("verdict", "conclusion"),
    [("passed", "success"), ("partial", "neutral"), ("failed", "failure"), ("untested", "failure")],
)
def test_the_check_run_concludes_as_the_verdict_does_on_the_head_commit(publish, github, verdict, conclusion):
    publish(run(case(), verdict=verdict))
    [check] = github.checks
    assert (check["conclusion"], check["head_sha"]) == (conclusion, "a" * 40)


def test_a_fault_is_annotated_once_at_its_line_in_the_checkout(publish, github, tmp_path):
    (tmp_path / "ops").mkdir()
    results = run(
        *(case("failed", name, findings=(stale_read(),)) for name in "ab"),
        case("failed", "old", findings=(stale_read(5),), pre_existing=True),
        case("failed", "library", findings=(stale_read(6, "/opt/library/a.h"),)),
    )
    publish(results, "--repo", tmp_path / "ops")
    [note] = github.checks[0]["output"]["annotations"]
    assert (note["path"], note["start_line"]) == ("ops/math/softsign/op_kernel/softsign.h", 88)
    assert note["annotation_level"] == "failure"


@pytest.mark.parametrize(("results", "notes"), [(large(400), 200), (hostile("错错错\x1b" * 8000), 2)])
def test_large_results_keep_to_the_size_limits(publish, github, results, notes):
    assert publish(results).exit_code == 0
    assert len(github.comments) == 1
    assert len(github.checks[0]["output"]["annotations"]) == notes


def test_a_push_gets_a_check_run_and_no_comment(publish, github):
    assert publish(every_status(), event="push", payload={}).exit_code == 0
    assert (github.comments, github.checks[0]["head_sha"]) == ([], "b" * 40)


@pytest.mark.parametrize(("head", "comments"), [("c" * 40, 1), ("d" * 40, 0)])
def test_a_forks_pull_request_is_found_by_its_head_commit(publish, github, head, comments):
    github.pulls = [{"number": 7, "head": {"sha": head, "label": "fork:fix"}}]
    trigger = {"id": 9, "head_sha": "c" * 40, "head_branch": "fix", "head_repository": {"full_name": "fork/ops"}}
    publish(every_status(), event="workflow_run", payload={"workflow_run": {**trigger, "pull_requests": []}})
    assert len(github.comments) == comments
    assert github.checks[0]["head_sha"] == "c" * 40
    assert github.checks[0]["details_url"].endswith("/actions/runs/9")


def test_one_shard_is_never_published_as_the_verdict(publish, github):
    done = publish(run(case(), verdict="passed", shard={"index": 1, "count": 2, "run": "x"}))
    assert (done.exit_code, github.requests) == (2, [])


@pytest.mark.parametrize(("command", "exit_code"), [("run", 0), ("publish", 3)])
def test_in_the_action_an_outage_after_a_run_is_only_a_warning(publish, github, tmp_path, command, exit_code):
    github.refusals = [(502, {}, "down")] * 5
    inputs = {"INPUT_COMMAND": command, "INPUT_PUBLISH": "comment", "INPUT_RESULTS": str(tmp_path / "out")}
    done = publish(every_status(), call=("action", "publish"), GITHUB_STEP_SUMMARY=str(tmp_path / "summary"), **inputs)
    assert (done.exit_code, "::warning " in done.stdout, github.checks) == (exit_code, not exit_code, [])


@pytest.mark.parametrize(("second", "exit_code", "comments"), [("attempt2-12", 0, 1), ("attempt1-12", 2, 0)])
def test_the_action_publishes_a_calls_newest_attempt(publish, github, tmp_path, second, exit_code, comments):
    write_reports(run(case(), verdict="passed"), tmp_path / "all/npu-kernel-ci-test-0-attempt1-11")
    write_reports(every_status(), tmp_path / f"all/npu-kernel-ci-test-0-{second}")
    done = publish(None, call=("action", "publish"), INPUT_COMMAND="publish", INPUT_RESULTS=str(tmp_path / "all"))
    assert done.exit_code == exit_code
    assert ["npu-kernel-ci: failed" in comment["body"] for comment in github.comments] == [True] * comments


def test_a_read_only_token_is_said_so_and_is_no_failure(publish, github, waits):
    github.read_only = True
    done = publish(every_status())
    assert (done.exit_code, done.stdout.count("read-only"), waits) == (0, 2, [])


def test_it_waits_as_the_rate_limits_say(publish, github, waits):
    github.refusals = [
        (429, {"retry-after": "7"}, "slow down"),
        (403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 200)}, "API rate limit"),
        (403, {}, "You have exceeded a secondary rate limit"),
    ]
    assert publish(every_status()).exit_code == 0
    assert waits == [7, pytest.approx(200, abs=30), 60]
    assert len(github.comments) == 1


def test_each_further_wait_for_a_secondary_rate_limit_is_twice_as_long(publish, github, waits):
    secondary = (403, {}, "You have exceeded a secondary rate limit")
    github.refusals = [secondary, secondary, (422, {}, "was submitted too quickly")]
    assert publish(every_status()).exit_code == 0
    assert waits == [60, 120, 240]


def test_it_pauses_between_the_batches_of_annotations(publish, waits):
    publish(large(400))
    assert waits == [1, 1, 1]


def test_a_write_that_is_redirected_is_still_a_write(publish, github):
    github.refusals = [None, (301, {"Location": f"{github.url}/repos/org/ops/issues/7/comments"}, "Moved")]
    assert "posted" in publish(every_status()).stdout
    assert len(github.comments) == 1


def test_options_stand_in_for_a_job(publish, github):
    options = ("--to=github", "--api-url", github.url, "--repository=org/ops", "--pull-request=7", "--no-check")
    done = publish(every_status(), *options, payload={}, GITHUB_API_URL="", GITHUB_REPOSITORY="", GITHUB_SHA="")
    assert (done.exit_code, len(github.comments)) == (0, 1)


def test_a_lost_answer_does_not_double_the_comment(publish, github):
    github.loses_an_answer = True
    assert publish(every_status()).exit_code == 0
    assert len(github.comments) == 1


@pytest.mark.parametrize("refusals", [[(502, {}, "down")] * 5, [(429, {"retry-after": "3600"}, "later")]])
def test_an_outage_is_exit_3_and_the_rest_is_still_sent(publish, github, refusals):
    github.refusals = refusals
    done = publish(every_status())
    assert (done.exit_code, len(github.checks)) == (3, 1)
    assert "the comment was not published" in done.stderr


@pytest.mark.parametrize(
    ("variables", "exit_code", "words"),
    [
        ({"GITHUB_TOKEN": ""}, 2, "GITHUB_TOKEN is not set"),
        ({"GITHUB_TOKEN": "wrong"}, 3, "Check GITHUB_TOKEN"),
        ({"GITHUB_REPOSITORY": ""}, 2, "GITHUB_REPOSITORY"),
    ],
)
def test_a_missing_or_wrong_variable_is_named(publish, variables, exit_code, words):
    done = publish(every_status(), **variables)
    assert done.exit_code == exit_code
    assert words in done.stderr


@pytest.mark.parametrize("text", [None, "", '{"schema": 2}', "[" * 100_000])
def test_an_artifact_that_holds_no_results_is_refused(publish, github, tmp_path, text):
    (tmp_path / "out").mkdir()
    if text is not None:
        (tmp_path / "out/results.json").write_text(text)
    done = publish(None)
    assert (done.exit_code, github.requests) == (2, [])
    assert "results.json" in done.stderr
