"""Persistent Python children that take tasks and answer in lines of text. None is trusted to end or to behave."""

import os
import select
import signal
import socket
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ci_runner.process import child
from ci_runner.process.fork_server import ForkServer
from ci_runner.process.memory_files import content

_LONGEST_LINE_BYTES = 256 << 20
_READ_BYTES = 1 << 16
_PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class Exit:
    returncode: int


class StatusFile:
    """A worker's latest progress. Unlike a message, it wakes no process, and it outlasts the worker."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor

    def write(self, line: str) -> None:
        os.pwrite(self.descriptor, line.encode() + b"\n", 0)

    def read(self) -> bytes:
        return content(self.descriptor, _LONGEST_LINE_BYTES).partition(b"\n")[0]


class Worker:
    """Runs the fork server's `serve`, which gets a socket to this process and a `StatusFile`."""

    def __init__(self, fork_server: ForkServer, scratch: Path, untrusted: Sequence[Path], memory_bytes: int) -> None:
        self._socket, channel = socket.socketpair()
        self._control_socket, kept = socket.socketpair()
        self._output, printed = os.pipe()
        self._status_file = StatusFile(os.memfd_create("status"))
        with channel, kept, os.fdopen(printed, "wb"):
            theirs = (kept.fileno(), printed, channel.fileno(), self._status_file.descriptor)
            fork_server.fork(theirs, scratch, untrusted, memory_bytes)
        for connection in (self._socket, self._control_socket):
            connection.settimeout(_PATIENCE_SECONDS)
        os.set_blocking(self._output, False)
        self._printed = child.Capture()
        self._received = bytearray()
        self._last_progress = b""
        self._returncode = -signal.SIGKILL.value
        self.descriptors = [self._socket.fileno(), self._control_socket.fileno(), self._output]
        """The descriptors that may still have data to read."""

    def send(self, task: bytes) -> None:
        """Begins a task, with an empty status file."""
        self._status_file.write("")
        try:
            self._socket.sendall(task)
        except OSError:
            self._control_socket.shutdown(socket.SHUT_WR)  # `receive` then reports its end.

    def release(self) -> None:
        """Tells the worker that no task will follow."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)

    def progress(self) -> bytes:
        """The content of the worker's status file."""
        return self._status_file.read() if self.descriptors else self._last_progress

    def receive(self, ready: set[int]) -> Iterator[bytearray | Exit]:
        """What has arrived on the descriptors in `ready`. After an `Exit`, the worker is stopped."""
        if self._output in ready:
            self._read_output()
        if self._socket.fileno() in ready:
            data = b""
            with suppress(OSError):
                data = self._socket.recv(_READ_BYTES)
            self._received += data
            if b"\n" in data:
                *lines, self._received = self._received.split(b"\n")
                yield from lines
            if not data or len(self._received) > _LONGEST_LINE_BYTES:
                yield Exit(self.stop(grace=1))
        elif self._control_socket.fileno() in ready and not _readable([self._socket.fileno()], 0):
            yield Exit(self.stop())  # A process that the worker started still holds the socket.

    def take_output(self) -> str:
        """What the worker has printed since the last call."""
        self._read_output()
        printed, self._printed = self._printed, child.Capture()
        return printed.text()

    def stop(self, grace: float = 0) -> int:
        """Kills the worker, after `grace` seconds in which it may end with an exit status of its own."""
        if self.descriptors:
            _readable([self._control_socket.fileno()], grace)
            with self._socket, self._control_socket, suppress(OSError, ValueError):
                self._control_socket.shutdown(socket.SHUT_WR)
                self._returncode = int(self._control_socket.recv(_READ_BYTES))
            self._read_output()
            self._last_progress, self.descriptors = self._status_file.read(), []
            os.close(self._output)
            os.close(self._status_file.descriptor)
        return self._returncode

    def _read_output(self) -> None:
        if self._output in self.descriptors:
            with suppress(BlockingIOError):
                if data := os.read(self._output, _READ_BYTES):
                    self._printed.add(data)
                else:
                    self.descriptors.remove(self._output)


def wait_for_any(workers: Sequence[Worker], seconds: float) -> set[int]:
    """The descriptors that have something to read."""
    return _readable([descriptor for worker in workers for descriptor in worker.descriptors], seconds)


def _readable(descriptors: Sequence[int], seconds: float) -> set[int]:
    poller = select.poll()
    for descriptor in descriptors:
        poller.register(descriptor, select.POLLIN)
    return {descriptor for descriptor, _ in poller.poll(seconds * 1000)}
