"""Runs the model's programs. Each starts once, and forks for each request. The other end is `fork_server.h`."""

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
        self.clean = True
        """Whether every fork that the server made for a request has ended."""

    def is_waiting(self) -> bool:
        return not self._poller().poll(0) and self._process.poll() is None

    def run(
        self, request: bytes, descriptors: Sequence[int], timeout: float, channel: socket.socket | None = None
    ) -> child.Finished | str:
        """Gives the output alone if the fork says on `channel` that it is done, and waits for another request."""
        receiver = self._control if self.clean or channel is None else channel
        self.clean, capture = False, child.Capture()
        _send(receiver, request, descriptors)
        if answered := self._follow(capture, timeout, channel):
            return capture.text() if answered is channel else child.Finished(self._exit_status(), capture.text())
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGALRM)
        self._follow(capture, _GRACE_SECONDS, channel)
        return child.Finished(-signal.SIGKILL, capture.text(), timed_out=True)

    def await_end(self) -> None:
        if self._follow(child.Capture(), _GRACE_SECONDS, None):
            self._exit_status()

    def stop(self) -> None:
        """A clean server gets time to end by itself and collect its last fork, which nobody else may wait for."""
        with self._control, suppress(OSError, TimeoutExpired):
            self._control.shutdown(socket.SHUT_RDWR)
            self._process.wait(1 if self.clean else 0)
        child.stop(self._process)

    def _follow(self, capture: child.Capture, seconds: float, channel: socket.socket | None) -> socket.socket | None:
        """Collects the output until the fork ends or answers. Gives the socket that said so, or None after the time."""
        deadline = time.monotonic() + seconds
        poller = self._poller(channel)
        while (left := deadline - time.monotonic()) > 0:
            ready = dict(poller.poll(min(left, 3600) * 1000))
            capture.add(self._output.read(_PIPE_BYTES) or b"")
            if self._control.fileno() in ready:
                return self._control
            if channel is not None and channel.fileno() in ready:
                with suppress(ConnectionError):
                    if channel.recv(1):
                        return channel
                poller.unregister(channel)  # The fork is ending, and the server will say how.
        return None

    def _poller(self, channel: socket.socket | None = None) -> "select.poll":
        poller = select.poll()
        for stream in (self._control, self._output, channel):
            if stream is not None:
                poller.register(stream, select.POLLIN)
        return poller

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


def _send(receiver: socket.socket, request: bytes, descriptors: Sequence[int]) -> None:
    """Descriptors travel only with data, so each batch but the last takes one byte of the request with it."""
    with suppress(ConnectionError):  # The exit status then tells how the fork ended.
        while descriptors:
            batch, descriptors = descriptors[:_DESCRIPTORS_IN_ONE_MESSAGE], descriptors[_DESCRIPTORS_IN_ONE_MESSAGE:]
            request = request[socket.send_fds(receiver, [request[:1] if descriptors else request], batch) :]
        if request:
            receiver.sendall(request)


_idle: deque[_Server] = deque()
watch: Callable[[], AbstractContextManager[object]] = nullcontext
"""Surrounds each request. A worker replaces it, to tell the time that the code under test runs from that of builds."""


def run(
    program: Path, words: Iterable[object], *, pass_fds: Sequence[int], memory_bytes: int, timeout: float
) -> child.Finished:
    """Like `child.run`. A program that overruns gets SIGALRM, and a moment to say where it was."""
    request = _encode(words, pass_fds, memory_bytes)
    server = _take(program) or _Server(program)
    try:
        with watch():
            done = server.run(request, pass_fds, timeout)
        assert isinstance(done, child.Finished)
        return done
    finally:
        _give_back(server)


class Session:
    """One fork that takes request after request. The first word of each is the descriptor of its channel."""

    def __init__(self, program: Path) -> None:
        self._server = _take(program) or _Server(program)
        self._channel, self._theirs = socket.socketpair()
        self._waiting = False
        self.is_open = True

    def run(
        self, words: Iterable[object], *, pass_fds: Sequence[int], memory_bytes: int, timeout: float
    ) -> child.Finished:
        """As the function `run`. The status is 0 if the fork is still there. If it is not, the session is closed."""
        first, number = not self._waiting, self._theirs.fileno()
        descriptors = (number, *pass_fds) if first else pass_fds
        request = _encode((number, *words), descriptors, memory_bytes)
        self._waiting = False
        try:
            with watch():
                done = self._server.run(request, descriptors, timeout, self._channel)
            if isinstance(done, child.Finished):
                return done
            # This closes our copy of the fork's end, and keeps its number from any file that a later request passes.
            os.dup2(self._channel.fileno(), number, inheritable=False)
            self._waiting = True
            return child.Finished(0, done)
        finally:
            if not self._waiting:
                self.close()

    def close(self) -> None:
        if not self.is_open:
            return
        self.is_open = False
        try:
            with self._channel, self._theirs:
                if self._waiting:
                    self._channel.shutdown(socket.SHUT_RDWR)
                    self._server.await_end()
        finally:
            _give_back(self._server)


def _encode(words: Iterable[object], descriptors: Sequence[int], memory_bytes: int) -> bytes:
    texts = list(map(str, words))
    text = os.fsencode("\0".join((*texts, "")))
    sizes = (memory_bytes, len(descriptors), len(texts), len(text))
    return struct.pack(f"4Q{len(descriptors)}i", *sizes, *descriptors) + text


def _give_back(server: _Server) -> None:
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
