import sys

from ci_runner.process import child


def python(code, **limits):
    return child.run([sys.executable, "-S", "-c", code], **{"timeout": 60, **limits})


def test_a_child_inherits_no_token(monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "dummy-token")
    done = python("import os; print(os.environ)")
    assert done.ok
    assert "dummy-token" not in done.output


def test_both_ends_of_a_flood_are_kept():
    done = python("print('first', 'x' * 10_000_000, 'last')")
    assert done.output.startswith("first")
    assert done.output.endswith("last\n")
    assert len(done.output) < 3 * child.KEPT_OUTPUT_BYTES


def test_a_child_that_overruns_is_killed():
    done = python("import time; time.sleep(1000)", timeout=0.2)
    assert done.timed_out
    assert not done.ok


def test_a_child_cannot_allocate_past_its_limit():
    assert "MemoryError" in python("import time; time.sleep(0.2); bytearray(1 << 30)", memory_bytes=1 << 28).output


def test_what_a_child_leaves_behind_does_not_hold_up_its_end():
    assert child.run(["sh", "-c", "sleep 1000 & exit 7"], timeout=60) == child.Finished(7, "")
