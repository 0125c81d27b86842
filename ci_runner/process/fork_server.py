"""One clean Python process that does a worker's imports once, and forks each worker from itself.

It never sees a repository or a token, so every worker starts alike, and within milliseconds.
"""

import atexit
import json
import socket
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import TimeoutExpired

import ci_runner
from ci_runner.process import child

# The package is loaded from the parent's own files, since the folder above it may be a checkout that is under test.
# Imports make no garbage, and looking for it would take a tenth of their time.
_BOOTSTRAP = """
import gc, sys
gc.disable()
module, control, package, *sys.path[:] = sys.argv[1:]
from importlib import import_module, util
spec = util.spec_from_file_location("ci_runner", package)
sys.modules[spec.name] = util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[spec.name])
from ci_runner.process.supervisor import fork_on_request
worker = import_module(module)
worker.warm_up()
gc.freeze()
gc.enable()
fork_on_request(int(control), worker.serve)
"""

_THREAD_COUNTS = ("OMP", "OPENBLAS", "MKL", "NUMEXPR")
_ENVIRONMENT = {
    **{f"{library}_NUM_THREADS": "1" for library in _THREAD_COUNTS},
    **{f"TF_NUM_{kind}_THREADS": "1" for kind in ("INTRAOP", "INTEROP")},
    "TORCH_DEVICE_BACKEND_AUTOLOAD": "0",
    "PYDANTIC_DISABLE_PLUGINS": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONPATH": "",
    # Large arrays reuse freed memory, until `release_memory`. Fresh pages would take a third of a large case's time.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(1 << 30),
}


class ForkServer:
    """`module` has `warm_up()`, and `serve(*descriptors)` for a worker to run."""

    def __init__(self, module: str) -> None:
        self._module = module
        self._running: tuple[child.Process, socket.socket] | None = None
        self._has_forked = False
        atexit.register(self.close)

    def open(self) -> socket.socket:
        """Starts the server unless it is running, and does not wait for its imports."""
        if self._running is None or self._running[0].poll() is not None:
            self.close()
            ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            with theirs:
                arguments = (self._module, str(theirs.fileno()), str(ci_runner.__file__), *_search_path(()))
                argv = [sys.executable, "-u", "-Xutf8", "-c", _BOOTSTRAP, *arguments]
                self._running = child.start(argv, cwd=Path("/"), env=_ENVIRONMENT, pass_fds=[theirs.fileno()]), ours
        return self._running[1]

    def fork(self, descriptors: Sequence[int], scratch: Path, untrusted: Sequence[Path], memory_bytes: int) -> None:
        """The descriptors are those that `supervisor.fork_on_request` names. If no worker starts, they just close."""
        environment = child.environment({**_ENVIRONMENT, "TMPDIR": str(scratch)})
        request: Mapping[str, object] = {"env": environment, "path": _search_path(untrusted), "memory": memory_bytes}
        control = self.open()
        self._has_forked = True
        with suppress(ConnectionError):
            socket.send_fds(control, [json.dumps(request).encode()], descriptors)

    def close(self) -> str:
        """Stops the server. Gives what it has printed, which is nothing unless it failed."""
        if self._running is None:
            return ""
        (process, control), self._running = self._running, None
        control.close()
        printed = b""
        # The workers' CPU time counts as this process's, as `time` shows it, only if the server ends by itself.
        with suppress(TimeoutExpired):
            printed, _ = process.communicate(timeout=1 if self._has_forked else 0)
        child.stop(process)
        self._has_forked = False
        return printed.decode(errors="replace")


def _search_path(untrusted: Sequence[Path]) -> list[str]:
    barred = {Path.cwd(), *(folder.resolve() for folder in untrusted)}
    return [str(folder) for entry in sys.path if (folder := Path(entry).resolve()) not in barred]
