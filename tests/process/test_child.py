import subprocess
import sys
from pathlib import Path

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


def test_a_child_does_not_outlive_a_parent_that_is_killed():
    code = """
import os
from ci_runner.process import child
for _ in range(3):
    child.run(["true"], timeout=60)
child.start(["sleep", "1000"], pass_fds=[os.dup(1)])
os.kill(os.getpid(), 9)
"""
    # The output ends only when the child, which holds it open, has gone.
    done = subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2], capture_output=True, timeout=60)
    assert done.returncode == -9
