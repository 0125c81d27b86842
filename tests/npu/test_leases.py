import fcntl
import json
import os
import subprocess
import sys
import time

from tests.conftest import PROJECT
from tests.npu.conftest import SCALED_ADD


def await_(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def start(repo, out):
    """`out` also names the log."""
    command = [sys.executable, "-m", "ci_runner", "run", "--repo", repo, "--op", SCALED_ADD, "--out", out]
    with out.with_suffix(".log").open("w") as log:
        env = {**os.environ, "PYTHONPATH": str(PROJECT)}
        return subprocess.Popen([*command, "--jobs=1", "--profile-runs=0"], env=env, stdout=log, stderr=log)


def test_eight_runs_never_share_a_device_even_when_its_holders_are_killed(machine, repo, faults, tmp_path):
    machine.add_device(3)
    faults("hangs")
    doomed = [start(repo, tmp_path / f"doomed{number}") for number in range(2)]
    waiting = []
    try:
        await_(lambda: len(machine.sessions) == 2)
        assert {session["device"] for session in machine.sessions} == {2, 3}
        faults("slow")
        outs = [tmp_path / f"waiting{number}" for number in range(6)]
        waiting = [start(repo, out) for out in outs]
        await_(lambda: all("waiting for a device" in out.with_suffix(".log").read_text() for out in outs))
        assert len(machine.sessions) == 2
        for process in (*doomed, waiting[0]):
            process.kill()
        assert [process.wait(300) for process in waiting[1:]] == [0] * 5
    finally:
        for process in (*doomed, *waiting):
            process.kill()
            process.wait()
    results = [json.loads((out / "results.json").read_text())["results"][0] for out in outs[1:]]
    assert {result["provenance"]["device"] for result in results} == {"/dev/davinci2", "/dev/davinci3"}
    assert not (machine.state / "clash").exists()


def test_a_device_stays_taken_while_anything_still_uses_it(run, machine):
    machine.add_device(3)
    (machine.root / "leases").mkdir()
    with (machine.root / "leases/davinci2.use").open("w") as straggler:
        fcntl.flock(straggler, fcntl.LOCK_EX)
        assert run().cases["fine"]["provenance"]["device"] == "/dev/davinci3"
