"""A run that is cancelled, killed or out of time."""

import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest


def living():
    """The parent of each process that is not a zombie."""
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, parent = stat.read_text().rpartition(")")[2].split()[:2]
            if state != "Z":
                parents[int(stat.parent.name)] = int(parent)
    return parents


def descendants(pid):
    parents, found = living(), [pid]
    for ancestor in found:
        found += [child for child, parent in parents.items() if parent == ancestor]
    return set(found[1:])


def wait_until(condition, seconds=600):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def stuck(spawn, scaled_add, tmp_path):
    """A run that has passed one case, hangs in the second with a child of its own, and has a third to come."""
    sign = tmp_path / "stuck"
    scaled_add.in_golden(hangs=f"os.system({f'touch {sign}; sleep 1000'!r})")
    scaled_add.rows(passes={"shape": "(1,)"}, hangs={"shape": "(2,)"}, waits={"shape": "(3,)"})
    process, wait = spawn("--op", "scaled_add", "--jobs", "1")
    wait_until(lambda: sign.exists() or process.poll() is not None)
    return process, wait, descendants(process.pid)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_cancelled_run_keeps_its_results_writes_its_reports_and_leaves_no_child(stuck, cli, tmp_path, number):
    process, wait, children = stuck
    process.send_signal(number)
    done = wait()
    assert done.verdict == ("failed", 1)
    assert done.statuses == {"passes": "passed", "hangs": "error", "waits": "error"}
    assert "cancelled" in done.cases["waits"]["reason"]
    assert "cancelled" in (done.out / "summary.md").read_text()
    wait_until(lambda: not children & living().keys(), seconds=10)

    refused = cli("report", done.out, "--out", tmp_path / "merged")
    assert refused.exit_code == 2
    assert "cancelled" in refused.stderr


def test_a_run_locks_its_folder_and_no_child_outlives_it_when_it_is_killed(stuck, run, tmp_path):
    process, wait, children = stuck
    second = run("--op", "scaled_add", out=tmp_path / "spawned")
    assert second.exit_code == 2
    assert "another run" in second.printed

    assert len(children) >= 3
    process.kill()
    wait()
    wait_until(lambda: not children & living().keys(), seconds=10)


def test_what_the_time_budget_cuts_is_skipped_and_counted(run, scaled_add):
    scaled_add.in_golden(hangs="time.sleep(1000)")
    scaled_add.rows(hangs={"shape": "(2,)"}, waits={"shape": "(3,)"})
    done = run("--op", "scaled_add", "--jobs", 1, "--time-budget", 2)
    assert done.verdict == ("untested", 4)
    assert {name: result["skip"] for name, result in done.cases.items()} == dict.fromkeys(
        ("hangs", "waits"), "over-budget"
    )
    assert not done.document["cancelled"]
