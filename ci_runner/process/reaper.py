"""Makes sure that no child outlives this process, even when it is killed with SIGKILL."""

import atexit
import subprocess
import threading
from contextlib import suppress

# The shell keeps the latest list of process groups, and kills them when our end of its pipe closes.
_SCRIPT = 'while read -r line; do groups=$line; done; [ -z "$groups" ] || kill -KILL $groups'


class Reaper:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._groups: set[int] = set()
        self._shell: subprocess.Popen[bytes] | None = None

    def watch(self, group: int) -> None:
        with self._lock:
            self._groups.add(group)
            self._publish()

    def forget(self, group: int) -> None:
        with self._lock:
            self._groups.discard(group)
            self._publish()

    def _publish(self) -> None:
        if self._shell is None:
            self._shell = subprocess.Popen(
                ["/bin/sh", "-c", _SCRIPT],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                env={},
                start_new_session=True,
            )
            atexit.register(_dismiss, self._shell)
        assert self._shell.stdin is not None
        self._shell.stdin.write(" ".join(f"-{group}" for group in self._groups).encode() + b"\n")


def _dismiss(shell: subprocess.Popen[bytes]) -> None:
    """Or a program that calls operators from Python would be warned of a leak. A fork of it may hold the pipe open."""
    with suppress(subprocess.TimeoutExpired):
        shell.communicate(timeout=1)


REAPER = Reaper()
