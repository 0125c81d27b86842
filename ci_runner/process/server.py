"""Runs the model's programs, each request in a fresh fork of one start. The other end is `fork_server.h`."""

import atexit
import os
import select
import signal
import socket
import struct
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from subprocess import TimeoutExpired

from ci_runner.domain.errors import MachineError
from ci_runner.process import child

_SERVERS_KEPT = 4
_GRACE_SECONDS = 2
_DESCRIPTORS_IN_ONE_MESSAGE = 253
_END = struct.Struct("3i")
_PIPE_BYTES = 1 << 16


class _Server:
    def __init__(self, program: Path) -> None:
        self.program = program
        self._control, theirs = socket.socketpair()
        try:
            with theirs:
                self._process = child.start([program, str(theirs.fileno())], pass_fds=[theirs.fileno()])
        except OSError as error:
            self._control.close()
            raise MachineError(f"{program} does not start: {error.strerror}. Run `npu-kernel-ci doctor`.") from error
        assert self._process.stdout is not None
        self._output = self._process.stdout
        os.set_blocking(self._output.fileno(), False)
        self._poller = select.poll()
        for stream in (self._control, self._output):
            self._poller.register(stream, select.POLLIN)
        self.clean = True
        """Whether all that it has forked for requests is gone."""

    def is_waiting(self) -> bool:
        return not self._poller.poll(0) and self._process.poll() is None

    def run(self, request: bytes, descriptors: Sequence[int], timeout: float) -> child.Finished:
        self.clean, capture = False, child.Capture()
        self._send(request, descriptors)
        if self._follow(capture, timeout):
            return child.Finished(self._exit_status(), capture.text())
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGALRM)
        self._follow(capture, _GRACE_SECONDS)
        return child.Finished(-signal.SIGKILL, capture.text(), timed_out=True)

    def stop(self) -> None:
        """A clean one ends by itself, so that it collects its last fork, for which no one else may be waiting."""
        with self._control, suppress(OSError, TimeoutExpired):
            self._control.shutdown(socket.SHUT_RDWR)
            self._process.wait(1 if self.clean else 0)
        child.stop(self._process)

    def _send(self, request: bytes, descriptors: Sequence[int]) -> None:
        """Descriptors travel only with data, so each batch but the last takes one byte of the request with it."""
        with suppress(ConnectionError):  # `_exit_status` then tells how it ended.
            while descriptors:
                batch, descriptors = (
                    descriptors[:_DESCRIPTORS_IN_ONE_MESSAGE],
                    descriptors[_DESCRIPTORS_IN_ONE_MESSAGE:],
                )
                request = request[socket.send_fds(self._control, [request[:1] if descriptors else request], batch) :]
            if request:
                self._control.sendall(request)

    def _follow(self, capture: child.Capture, seconds: float) -> bool:
        """Collects the output until the fork has ended. False if the time ran out first."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            ready = dict(self._poller.poll(min(left, 3600) * 1000))
            capture.add(self._output.read(_PIPE_BYTES) or b"")
            if self._control.fileno() in ready:
                return True
        return False

    def _exit_status(self) -> int:
        try:
            error, status, left_processes = _END.unpack(self._control.recv(_END.size))
        except (ConnectionError, struct.error):
            return self._process.wait()
        if error:
            raise MachineError(
                f"the model cannot start a process: {os.strerror(error)}. Lower --jobs, or raise `ulimit -u`."
            )
        self.clean = not left_processes
        return os.waitstatus_to_exitcode(status)


_idle: deque[_Server] = deque()
watch: Callable[[], AbstractContextManager[object]] = nullcontext
"""Surrounds each request. A worker replaces it, to tell the time that the code under test runs from that of builds."""


def run(
    program: Path, words: Iterable[object], *, pass_fds: Sequence[int], memory_bytes: int, timeout: float
) -> child.Finished:
    """As `child.run`. One that overruns gets SIGALRM, and a moment to say where it was."""
    texts = list(map(str, words))
    text = os.fsencode("\0".join((*texts, "")))
    request = struct.pack(f"4Q{len(pass_fds)}i", memory_bytes, len(pass_fds), len(texts), len(text), *pass_fds) + text
    server = _take(program) or _Server(program)
    try:
        with watch():
            return server.run(request, pass_fds, timeout)
    finally:
        if server.clean:
            _idle.append(server)
            stop_idle(keep=_SERVERS_KEPT)
        else:
            server.stop()


def _take(program: Path) -> _Server | None:
    for server in tuple(_idle):
        if server.program == program:
            with suppress(ValueError):  # Another thread was quicker.
                _idle.remove(server)
                if server.is_waiting():
                    return server
                server.stop()
    return None


def stop_idle(keep: int = 0) -> None:
    with suppress(IndexError):
        while len(_idle) > keep:
            _idle.popleft().stop()


atexit.register(stop_idle)
os.register_at_fork(after_in_child=_idle.clear)
