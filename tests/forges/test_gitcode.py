import json
import os
import re
import subprocess
import sys

import pytest
import yaml

from ci_runner.reports.writer import write_reports
from tests.conftest import PROJECT
from tests.reports.samples import case, every_status, hostile, large, run

PASSED = run(case(), verdict="passed")


@pytest.fixture
def publish(cli, gitcode, tmp_path, waits):
    """With the three options, unless `options` replaces them. Each call checks where the token shows."""

    def send(results, *arguments, options=None, **variables):
        write_reports(results, tmp_path / "out")
        if options is None:
            options = ("--to", "gitcode", "--api-url", gitcode.url, "--repository", "org/ops", "--pull-request", 7)
        env = {"GITCODE_TOKEN": gitcode.token, "no_proxy": "127.0.0.1", **variables}
        done = cli("publish", tmp_path / "out", *options, *arguments, env=env)
        assert "dummy" not in f"{done.stdout}{done.stderr}{gitcode.requests}{gitcode.comments}"
        return done

    return send


def verdicts(gitcode):
    found = (re.search(r"npu-kernel-ci: (\S+)", comment["body"]) for comment in gitcode.comments)
    return [verdict[1] for verdict in found if verdict]


def test_repeated_runs_keep_one_comment(publish, gitcode):
    said = [publish(results).stdout for results in (every_status(), PASSED, every_status(), PASSED)]
    assert said == [f"comment: {word} on pull request 7\n" for word in ("posted", "edited", "edited", "edited")]
    assert verdicts(gitcode) == ["passed"]


@pytest.mark.parametrize(("counts_pages", "most_per_page"), [(True, 100), (False, 100), (False, 20)])
@pytest.mark.parametrize("earlier", [200, 230])
def test_the_comment_is_found_on_a_later_page(publish, gitcode, counts_pages, most_per_page, earlier):
    gitcode.counts_pages, gitcode.most_per_page = counts_pages, most_per_page
    for _ in range(earlier):
        gitcode.add("somebody", "hello")
    assert [publish(results).exit_code for results in (every_status(), PASSED)] == [0, 0]
    assert (len(gitcode.comments), verdicts(gitcode)) == (earlier + 1, ["passed"])


def test_a_list_too_long_to_search_gets_no_second_comment(publish, gitcode):
    gitcode.most_per_page = 1
    for _ in range(201):
        gitcode.add("somebody", "hello")
    done = publish(PASSED)
    assert (done.exit_code, verdicts(gitcode)) == (3, [])
    assert "more than 200 pages" in done.stderr


def test_a_list_that_gives_discussions_as_ids_is_edited_by_its_note_id(publish, gitcode):
    publish(every_status())
    [comment] = gitcode.comments
    comment.update(note_id=comment["id"], id=comment["discussion_id"])
    publish(PASSED)
    assert verdicts(gitcode) == ["passed"]


@pytest.mark.parametrize("has_user", [True, False])
def test_a_strangers_copy_of_the_marker_is_left_alone(publish, gitcode, has_user):
    gitcode.has_user = gitcode.may_edit_others = has_user
    publish(every_status())
    gitcode.comments[0]["user"] = {"login": "somebody"}
    for _ in range(2):
        publish(PASSED)
    assert verdicts(gitcode) == ["failed", "passed"]


def test_it_waits_for_a_rate_limit_and_a_lost_answer_does_not_double_the_comment(publish, gitcode, waits):
    gitcode.refusals = [(429, {"Retry-After": "7"}, "slow down"), None, (429, {}, "slow down")]
    gitcode.loses_an_answer = True
    assert publish(PASSED).exit_code == 0
    assert (waits, verdicts(gitcode)) == ([7, 60, 2], ["passed"])


def test_a_rate_limit_that_lasts_is_exit_3(publish, gitcode):
    gitcode.refusals = [(429, {"Retry-After": "1"}, "slow down")] * 5
    done = publish(PASSED)
    assert (done.exit_code, gitcode.comments) == (3, [])
    assert "Publish again in" in done.stderr


def test_a_read_only_token_is_said_so_and_is_no_failure(publish, gitcode, waits):
    publish(every_status())
    gitcode.read_only = True
    done = publish(PASSED)
    assert (done.exit_code, waits, verdicts(gitcode)) == (0, [], ["failed"])
    assert "read-only" in done.stdout


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_takes_the_token_to_no_other_address(publish, gitcode, github, status):
    gitcode.refusals = [None, (status, {"Location": f"{github.url}/user"}, "Moved")]
    done = publish(PASSED)
    assert (done.exit_code, github.requests) == (3, [])
    assert f"redirects to {github.url}" in done.stderr


@pytest.mark.parametrize("results", [large(400), hostile("错错错\x1b" * 8000)])
def test_large_results_fit_the_comment(publish, gitcode, results):
    assert (publish(results).exit_code, len(gitcode.comments)) == (0, 1)


@pytest.mark.parametrize("lines", [1, 1000])
def test_output_of_the_code_under_test_gives_no_command_to_a_review_bot(publish, gitcode, lines):
    reasons = [f"{index}\n/approve\n  /lgtm now\n" + "/a\n" * lines for index in range(40)]
    cases = (case("failed", operator=f"math/op{index}", reason=reason) for index, reason in enumerate(reasons))
    assert publish(run(*cases)).exit_code == 0
    [comment] = gitcode.comments
    assert "/approve" in comment["body"]
    assert not re.search(r"(?m)^\s*/\w", comment["body"])


@pytest.mark.parametrize(
    ("arguments", "variables", "exit_code", "words"),
    [
        ((), {"GITCODE_TOKEN": "", "GITHUB_TOKEN": "dummy"}, 2, "GITCODE_TOKEN is not set"),
        ((), {"GITCODE_TOKEN": "dummy\nX: y"}, 2, "GITCODE_TOKEN holds characters"),
        ((), {"GITCODE_TOKEN": "dummy-but-wrong"}, 3, "Check GITCODE_TOKEN"),
        (("--pull-request=8",), {}, 3, "Check --api-url, --repository and --pull-request"),
        (("--pull-request=0",), {}, 2, "--pull-request"),
        (("--repository=ops",), {}, 2, "OWNER/REPO"),
        (("--repository=org/..",), {}, 2, "OWNER/REPO"),
        (("--repository=",), {}, 2, "give --repository"),
        (("--api-url={url}?access_token=dummy",), {}, 2, "no user, password or query"),
        ((), {"ATOMGIT_STEP_SUMMARY": "/"}, 3, "Check ATOMGIT_STEP_SUMMARY"),
    ],
)
def test_what_is_missing_or_wrong_is_named(publish, gitcode, arguments, variables, exit_code, words):
    done = publish(PASSED, *(argument.format(url=gitcode.url) for argument in arguments), **variables)
    assert done.exit_code == exit_code
    assert words in done.stderr


def test_a_server_that_is_no_api_is_named(publish, gitcode):
    gitcode.refusals = [(200, {}, "Welcome")]
    done = publish(PASSED)
    assert (done.exit_code, gitcode.comments) == (3, [])
    assert "is not the API of GitCode" in done.stderr


@pytest.fixture
def job(gitcode, tmp_path):
    return {
        "ATOMGIT_API_URL": gitcode.url.removesuffix("/api/v5"),
        "ATOMGIT_EVENT_PATH": str(tmp_path / "event.json"),
        "ATOMGIT_REPOSITORY": "org/ops",
        "ATOMGIT_RUN_ID": "ab12",
        "ATOMGIT_SERVER_URL": "https://gitcode.invalid",
        "ATOMGIT_STEP_SUMMARY": str(tmp_path / "summary"),
        "GITHUB_REPOSITORY": "org/ops",
        "GITHUB_API_URL": gitcode.url,
    }


@pytest.mark.parametrize("number", [{}, {"ATOMGIT_REF": "refs/merge-requests/7/merge"}, {"MERGE_ID": "7"}])
def test_in_a_job_it_needs_no_options_and_writes_the_job_summary(publish, gitcode, job, tmp_path, number):
    if not number:
        (tmp_path / "event.json").write_text(json.dumps({"pull_request": {"number": 7}}))
    assert publish(every_status(), options=(), **job, **number).exit_code == 0
    assert "(https://gitcode.invalid/org/ops/actions/runs/ab12)" in gitcode.comments[0]["body"]
    assert "softsign.h:88" in (tmp_path / "summary").read_text()


@pytest.mark.parametrize(("arguments", "exit_code"), [((), 2), (("--no-comment",), 0)])
def test_the_job_summary_needs_no_token_and_no_pull_request(publish, gitcode, job, tmp_path, arguments, exit_code):
    done = publish(PASSED, *arguments, options=(), GITCODE_TOKEN="", **job)
    assert (done.exit_code, gitcode.requests) == (exit_code, [])
    assert "npu-kernel-ci: passed" in (tmp_path / "summary").read_text()


def test_the_workflow_to_copy_tests_a_pull_request_and_publishes_from_another_job(gitcode, job, examples, tmp_path):
    workflow = yaml.safe_load((PROJECT / "docs/gitcode/kernels.yml").read_text())
    [test], [publish] = workflow["stages"]["test"]["jobs"].values(), workflow["post"]["jobs"].values()
    assert "secrets." not in json.dumps({**workflow, "post": None})
    assert "checkout" not in json.dumps(publish)

    def play(steps, **given):
        [step] = [step for step in steps if "run" in step]
        assert step["env"].keys() == given.keys()
        script = f'npu-kernel-ci() {{ "{sys.executable}" -m ci_runner "$@"; }}\n{step["run"]}'
        env = {**os.environ, **job, **given, "ATOMGIT_BASE_REF": "main", "PYTHONPATH": str(PROJECT), "no_proxy": "*"}
        return subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=env).returncode

    examples.commit()
    examples.git("remote", "add", "origin", str(examples))
    examples.git("checkout", "--detach")
    examples.replace("math/scaled_add/op_kernel/scaled_add.h", "Add(sum, a, b, count)", "Sub(sum, a, b, count)")
    examples.commit()
    assert play(test["steps"], CHECKOUT=str(examples)) == 1
    (examples.root / "npu-kernel-ci-results").rename(tmp_path / "results")
    assert play(publish["steps"], GITCODE_TOKEN=gitcode.token, PULL_REQUEST="7") == 0
    assert verdicts(gitcode) == ["failed"]


def test_a_golden_inherits_no_token(cli, examples, tmp_path):
    examples.append("math/scaled_add/tests/assets/golden.py", "import os\nprint('SEEN', dict(os.environ))\n")
    options = ("--repo", examples, "--op=scaled_add", "--case=tail_fp32", "--out", tmp_path / "out", "--json")
    tokens = dict.fromkeys(("GITCODE_TOKEN", "ATOMGIT_TOKEN", "GITHUB_TOKEN"), "dummy-token")
    [result] = cli("run", "--backend=cpu", *options, env=tokens).json["results"]
    log = (tmp_path / "out" / result["log"]).read_text()
    assert ("SEEN" in log, "dummy-token" in log) == (True, False)
