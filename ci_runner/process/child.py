"""Starting and running untrusted children: no token in reach, and limits on time, memory and output."""

import os
import resource
import select
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TypeAlias

from ci_runner.process.reaper import REAPER

Process: TypeAlias = subprocess.Popen[bytes]

KEPT_OUTPUT_BYTES = 64 * 1024
"""How much is kept of the start of a child's output, and of the end."""

_INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "TMPDIR", "LD_LIBRARY_PATH", "PYTHONPATH", "PYTHONHOME")


class Capture:
    """The start and the end of a stream of any length."""

    def __init__(self) -> None:
        self._head = b""
        self._tail = b""
        self._size = 0

    def add(self, data: bytes) -> None:
        room = KEPT_OUTPUT_BYTES - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-KEPT_OUTPUT_BYTES:]
        self._size += len(data)

    def text(self) -> str:
        cut = self._size - len(self._head) - len(self._tail)
        gap = f"\n[{cut} bytes of output cut]\n".encode() if cut else b""
        return (self._head + gap + self._tail).decode(errors="replace")


@dataclass(frozen=True)
class Finished:
    returncode: int
    output: str
    timed_out: bool = False

    @property
    def ok(self) -> bool:
        return self.returncode == 0 and not self.timed_out


def describe_exit(returncode: int) -> str:
    if returncode >= 0:
        return f"exited with status {returncode}"
    return f"was killed by signal {-returncode} ({signal.strsignal(-returncode)})"


def start(
    argv: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: IO[bytes] | int = subprocess.DEVNULL,
    pass_fds: Sequence[int] = (),
    memory_bytes: int | None = None,
) -> Process:
    """Starts a child in a process group of its own, with both output streams on one pipe. End it with `stop`."""
    child = subprocess.Popen(
        argv,
        cwd=cwd,
        env=environment(env or {}),
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
        pass_fds=pass_fds,
        start_new_session=True,
    )
    REAPER.watch(child.pid)
    with suppress(OSError):  # When memory runs out, Linux must kill a child, so that the run can report the failure.
        score = os.open(f"/proc/{child.pid}/oom_score_adj", os.O_WRONLY)
        with os.fdopen(score, "wb", buffering=0) as file:
            file.write(b"1000")
    with suppress(ProcessLookupError):
        resource.prlimit(child.pid, resource.RLIMIT_CORE, (0, 0))
        if memory_bytes is not None:
            limit_memory(child.pid, memory_bytes)
    return child


def environment(own: Mapping[str, str]) -> dict[str, str]:
    return {**{name: os.environ[name] for name in _INHERITED if name in os.environ}, **own}


def limit_memory(pid: int, limit: int) -> None:
    """Unlike the address space, the data segment leaves out reservations and shared tensors."""
    _, hard = resource.getrlimit(resource.RLIMIT_DATA)
    resource.prlimit(pid, resource.RLIMIT_DATA, (limit if hard == resource.RLIM_INFINITY else min(limit, hard), hard))


def stop(child: Process) -> int:
    """Kills whatever is left of a child's process group, and gives its exit status."""
    with suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)
    REAPER.forget(child.pid)
    assert child.stdout is not None
    child.stdout.close()
    return child.wait()


def run(
    argv: Sequence[str | Path],
    *,
    timeout: float,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    memory_bytes: int | None = None,
) -> Finished:
    """Runs a child to its end."""
    child = start(argv, cwd=cwd, env=env, memory_bytes=memory_bytes)
    capture = Capture()
    try:
        ended = _follow(child, capture, timeout)
    finally:
        returncode = stop(child)
    return Finished(returncode, capture.text(), timed_out=not ended)


def _follow(child: Process, capture: Capture, seconds: float) -> bool:
    """Collects a child's output until it exits. False if the time ran out first."""
    assert child.stdout is not None
    deadline = time.monotonic() + seconds
    poller = select.poll()
    poller.register(child.stdout, select.POLLIN)
    while (left := deadline - time.monotonic()) > 0:
        if not poller.poll(min(left, 0.5) * 1000):
            if child.poll() is not None:  # The child has exited, but a process that it started still holds the pipe.
                return True
        elif data := child.stdout.read(1 << 16):
            capture.add(data)
        else:
            with suppress(subprocess.TimeoutExpired):
                child.wait(left)
            return child.returncode is not None
    return False
