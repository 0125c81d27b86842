"""The code inside the fork server. Each worker's parent is a supervisor, which kills the worker and reports its end."""

import json
import os
import signal
import socket
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NoReturn

from ci_runner.process.child import limit_memory

_REQUEST_BYTES = 1 << 20
_MOST_DESCRIPTORS = 8


def fork_on_request(descriptor: int, serve: Callable[..., None]) -> NoReturn:
    """A request comes with a control socket, a pipe for the worker's output, and the descriptors that `serve` takes."""
    control = socket.socket(fileno=descriptor)
    while (received := socket.recv_fds(control, _REQUEST_BYTES, _MOST_DESCRIPTORS))[0]:
        request, descriptors, *_ = received
        if os.fork() == 0:
            control.close()
            _supervise(json.loads(request), descriptors, serve)
        for passed in descriptors:
            os.close(passed)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    os._exit(0)


def _supervise(request: dict[str, Any], descriptors: Sequence[int], serve: Callable[..., None]) -> NoReturn:
    """Kills the worker when the control socket closes, as it does at any end of the run. Sends the exit status."""
    control_socket, output, *served = descriptors

    def kill_when_closed() -> None:
        with suppress(OSError):
            os.read(control_socket, 1)
        os.kill(worker, signal.SIGKILL)

    os.setsid()
    try:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(output, stream.fileno())
        os.close(output)
        if (worker := os.fork()) == 0:
            os.close(control_socket)
            _work(request, served, serve)
        for passed in served:
            os.close(passed)
        threading.Thread(target=kill_when_closed).start()
        os.write(control_socket, b"%d" % os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1]))
    finally:
        os.killpg(0, signal.SIGKILL)  # This also kills any process that the worker has left behind.
        os._exit(1)


def _work(request: dict[str, Any], served: Sequence[int], serve: Callable[..., None]) -> NoReturn:
    try:
        os.environ.clear()
        os.environ.update(request["env"])
        sys.path[:] = request["path"]
        tempfile.tempdir = os.environ["TMPDIR"]
        os.chdir(tempfile.tempdir)
        limit_memory(os.getpid(), request["memory"])
        for descriptor in served:
            os.set_inheritable(descriptor, False)
        serve(*served)
    except BaseException:
        traceback.print_exc()
    os._exit(1)
