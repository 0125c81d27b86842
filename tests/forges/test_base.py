"""Finding the base from a checkout of depth 1, as actions/checkout leaves it."""

import json
from pathlib import Path

import pytest

from ci_runner.domain.errors import MachineError
from ci_runner.forges.github.base import find_base
from ci_runner.forges.github.job import Job
from tests.conftest import Checkout

ZEROS = "0" * 40


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """`topic` left `main` at `fork`. Both went on, and `merge` joins them."""
    origin = Checkout(tmp_path_factory.mktemp("origin"))
    commits = {"root": origin.commit(), "fork": origin.commit()}

    def grow(name, count):
        for index in range(count):
            origin.git("commit", "--allow-empty", "-m", f"{name} {index}")
        commits[name] = origin.git("rev-parse", "HEAD")

    grow("stale", 1)
    grow("main", 3)
    origin.git("checkout", "-b", "topic", commits["fork"])
    grow("earlier", 2)
    grow("topic", 2)
    origin.git("checkout", "--detach", "main")
    origin.git("merge", "--no-ff", "topic", "-m", "merge")
    origin.git("update-ref", "refs/pull/7/merge", "HEAD")
    return origin, {**commits, "merge": origin.git("rev-parse", "HEAD")}


@pytest.fixture
def check_out(history, tmp_path):
    origin, commits = history

    def make(name, depth=("--depth=1",)):
        clone = Checkout(tmp_path)
        clone.git("init")
        clone.git("remote", "add", "origin", origin.root.as_uri())
        clone.git("fetch", *depth, "origin", commits[name])
        clone.git("checkout", "FETCH_HEAD")
        return clone

    return make


@pytest.fixture
def base_of(history, check_out, tmp_path):
    _, commits = history

    def find(checked_out, event, payload, ref="refs/heads/topic", named="", depth=("--depth=1",)):
        check_out(checked_out, depth)
        payload = {"repository": {"default_branch": "main"}, **payload}
        job = Job(event, payload, "org/ops", commits[checked_out], ref, "1", "http://127.0.0.1", "", Path())
        base = find_base(job, tmp_path, named, "dummy-token")
        assert "dummy" not in (tmp_path / ".git/config").read_text()
        assert depth or not (tmp_path / ".git/shallow").exists()
        return base and next(name for name, commit in commits.items() if commit == base)

    return find


@pytest.mark.parametrize(("checked_out", "expected"), [("merge", "main"), ("topic", "fork")])
@pytest.mark.parametrize("depth", [("--depth=1",), ()])
def test_a_pull_request_is_not_blamed_for_what_others_merged(base_of, history, checked_out, expected, depth):
    _, commits = history
    payload = {"pull_request": {"base": {"sha": commits["stale"]}, "head": {"sha": commits["topic"]}}}
    assert base_of(checked_out, "pull_request", payload, depth=depth) == expected


def test_a_merge_group_is_compared_with_its_base(base_of, history):
    assert base_of("merge", "merge_group", {"merge_group": {"base_sha": history[1]["main"]}}) == "main"


@pytest.mark.parametrize(("before", "expected"), [("earlier", "earlier"), (ZEROS, "fork"), ("d" * 40, "fork")])
def test_a_push_is_compared_with_what_was_before_or_else_the_default_branch(base_of, history, before, expected):
    assert base_of("topic", "push", {"before": history[1].get(before, before)}) == expected


@pytest.mark.parametrize(
    ("event", "ref"), [("push", "refs/heads/main"), ("push", "refs/tags/v1"), ("schedule", "refs/heads/main")]
)
def test_with_nothing_to_compare_with_everything_runs(base_of, event, ref):
    assert base_of("main", event, {"before": ZEROS}, ref) is None


@pytest.mark.parametrize("named", ["main", "origin/main"])
def test_a_named_base_is_fetched(base_of, named):
    assert base_of("topic", "workflow_dispatch", {}, named=named) == "fork"


def test_a_base_that_does_not_exist_is_named(base_of):
    with pytest.raises(MachineError, match="cannot fetch the base 'mian'"):
        base_of("topic", "push", {}, named="mian")


def test_the_command_prints_the_base_of_a_github_job(cli, check_out, history, tmp_path_factory):
    event = tmp_path_factory.mktemp("event") / "event.json"
    event.write_text(json.dumps({"before": history[1]["earlier"]}))
    job = {"GITHUB_REPOSITORY": "org/ops", "GITHUB_EVENT_NAME": "push", "GITHUB_EVENT_PATH": str(event)}
    assert cli("base", "--repo", check_out("topic"), env=job).stdout == history[1]["earlier"] + "\n"


GITCODE = {"ATOMGIT_REPOSITORY": "org/ops", "ATOMGIT_BASE_REF": "main", "GITHUB_REPOSITORY": "org/ops"}


@pytest.mark.parametrize(("checked_out", "expected"), [("merge", "main"), ("topic", "fork")])
def test_on_gitcode_a_pull_request_is_compared_with_its_target(cli, check_out, history, checked_out, expected):
    assert cli("base", "--repo", check_out(checked_out), env=GITCODE).stdout == history[1][expected] + "\n"


def test_on_gitcode_a_whole_checkout_needs_no_access_to_its_origin(cli, check_out, history, tmp_path):
    clone = check_out("topic", depth=())
    clone.git("fetch", "origin")
    clone.git("remote", "set-url", "origin", str(tmp_path / "absent"))
    assert cli("base", "--repo", clone, env=GITCODE).stdout == history[1]["fork"] + "\n"


@pytest.mark.parametrize(
    ("checked_out", "variables", "exit_code", "words"),
    [
        ("main", {}, 3, "nothing of the pull request"),
        ("stale", {}, 3, "nothing of the pull request"),
        ("topic", {"ATOMGIT_BASE_REF": "mian"}, 3, "cannot fetch the base"),
        ("topic", {"ATOMGIT_BASE_REF": "", "MERGE_ID": "7"}, 3, "Set ATOMGIT_BASE_REF"),
        ("topic", {"ATOMGIT_BASE_REF": ""}, 0, ""),
        ("topic", {"ATOMGIT_REPOSITORY": "", "GITHUB_REPOSITORY": ""}, 2, "no job of GitHub or GitCode"),
    ],
)
def test_on_gitcode_no_base_is_guessed(cli, check_out, checked_out, variables, exit_code, words):
    done = cli("base", "--repo", check_out(checked_out), env=GITCODE | variables)
    assert (done.exit_code, done.stdout) == (exit_code, "")
    assert words in done.stderr
