"""Persistent Python children that take tasks and answer in lines of text. None is trusted to end or to behave."""

import os
import select
import socket
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import TimeoutExpired

import ci_runner
from ci_runner.process import child

_LONGEST_LINE_BYTES = 256 << 20
_READ_BYTES = 1 << 20
_SEND_SECONDS = 60

# The package is loaded from the parent's own files, since the folder above it may be a checkout that is under test.
# Imports make no garbage, and looking for it would take a tenth of their time.
_BOOTSTRAP = """
import gc, sys
gc.disable()
module, channel, package, *sys.path[:] = sys.argv[1:]
from importlib import import_module, util
spec = util.spec_from_file_location("ci_runner", package)
sys.modules[spec.name] = util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[spec.name])
serve = import_module(module).serve
gc.freeze()
gc.enable()
serve(int(channel))
"""

_THREAD_COUNTS = ("OMP", "OPENBLAS", "MKL", "NUMEXPR")
_ENVIRONMENT = {
    **{f"{library}_NUM_THREADS": "1" for library in _THREAD_COUNTS},
    **{f"TF_NUM_{kind}_THREADS": "1" for kind in ("INTRAOP", "INTEROP")},
    "TORCH_DEVICE_BACKEND_AUTOLOAD": "0",
    "PYTHONHASHSEED": "0",
    "PYTHONPATH": "",
}


@dataclass(frozen=True)
class Exit:
    returncode: int


class Worker:
    """Runs `module.serve(channel)`, where `channel` is the descriptor of a socket to this process."""

    def __init__(self, module: str, scratch: Path, untrusted: Sequence[Path], memory_bytes: int) -> None:
        barred = {Path.cwd(), *(folder.resolve() for folder in untrusted)}
        path = [folder for entry in sys.path if (folder := Path(entry).resolve()) not in barred]
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(_SEND_SECONDS)
        with theirs:
            arguments = (module, str(theirs.fileno()), ci_runner.__file__, *path)
            self._process = child.start(
                [sys.executable, "-u", "-Xutf8", "-c", _BOOTSTRAP, *map(str, arguments)],
                cwd=scratch,
                env={**_ENVIRONMENT, "TMPDIR": str(scratch)},
                pass_fds=[theirs.fileno()],
                memory_bytes=memory_bytes,
            )
        assert self._process.stdout is not None
        self._output = self._process.stdout.fileno()
        os.set_blocking(self._output, False)
        self._printed = child.Capture()
        self._received = bytearray()
        self.descriptors = [self._socket.fileno(), self._output]
        """Those that may still bring something."""

    def send(self, line: str) -> None:
        try:
            self._socket.sendall(line.encode() + b"\n")
        except OSError:
            self._process.kill()  # `receive` then reports its end.

    def receive(self, ready: set[int]) -> Iterator[bytes | Exit]:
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
                yield from map(bytes, lines)
            if not data or len(self._received) > _LONGEST_LINE_BYTES:
                yield Exit(self.stop(grace=1))
        elif self._process.poll() is not None and not select.select([self._socket], [], [], 0)[0]:
            yield Exit(self.stop())  # Something that it started still holds the socket.

    def take_output(self) -> str:
        """What it has printed since the last call."""
        self._read_output()
        printed, self._printed = self._printed, child.Capture()
        return printed.text()

    def stop(self, grace: float = 0) -> int:
        """Kills it, after `grace` seconds in which it may end with an exit status of its own."""
        if self.descriptors:
            with suppress(TimeoutExpired):
                self._process.wait(grace)
            self._read_output()
            self.descriptors = []
            self._socket.close()
            child.stop(self._process)
        return self._process.wait()

    def _read_output(self) -> None:
        if self._output in self.descriptors:
            with suppress(BlockingIOError):
                if data := os.read(self._output, _READ_BYTES):
                    self._printed.add(data)
                else:
                    self.descriptors.remove(self._output)


def wait_for_any(workers: Sequence[Worker], seconds: float) -> set[int]:
    """The descriptors that have something to read."""
    poller = select.poll()
    for worker in workers:
        for descriptor in worker.descriptors:
            poller.register(descriptor, select.POLLIN)
    return {descriptor for descriptor, _ in poller.poll(seconds * 1000)}
