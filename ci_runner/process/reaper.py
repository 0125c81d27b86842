"""Makes sure that no child outlives this process, even when it is killed with SIGKILL."""

import atexit
import os
import subprocess
import threading
from contextlib import suppress

# The shell sleeps until our end of its pipe closes. Then it kills the process groups that the file it was given lists.
_SCRIPT = 'read -r _; read -r groups <&1; [ -z "$groups" ] || kill -KILL $groups'


class Reaper:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._groups: set[int] = set()
        self._list: int | None = None

    def watch(self, group: int) -> None:
        with self._lock:
            self._groups.add(group)
            self._publish()

    def forget(self, group: int) -> None:
        with self._lock:
            self._groups.discard(group)
            self._publish()

    def _publish(self) -> None:
        if self._list is None:
            self._list = os.memfd_create("groups")
            self._shell = subprocess.Popen(
                ["/bin/sh", "-c", _SCRIPT],
                stdin=subprocess.PIPE,
                stdout=self._list,
                stderr=subprocess.DEVNULL,
                env={},
                start_new_session=True,
            )
        os.pwrite(self._list, " ".join(f"-{group}" for group in self._groups).encode() + b"\n", 0)

    def dismiss(self) -> None:
        """Ends the shell, so that Python does not warn of a leak. The wait is short: a fork may hold the pipe open."""
        if self._list is not None:
            with suppress(subprocess.TimeoutExpired):
                self._shell.communicate(timeout=1)


REAPER = Reaper()
atexit.register(REAPER.dismiss)
