"""Taking a device for oneself. A lease is a lock on a file, so the kernel frees it however its holder ends."""

import fcntl
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ci_runner.backends.npu.machine.detection import Device
from ci_runner.domain.errors import MachineError

POLL_SECONDS = 0.05
_SHARED_FOLDER, _SHARED_FILE = 0o1777, 0o444


@dataclass(frozen=True)
class Lease:
    """Two locks. A job holds the first while the device is its own, and whatever uses the device holds the second.

    A child or a container outlives a killed job by a moment, and the second lock covers that moment.
    """

    device: Device
    locks: tuple[int, ...]

    def release(self) -> None:
        for lock in self.locks:
            os.close(lock)


def use_lock(folder: Path, device: Device) -> Path:
    return folder / f"davinci{device.number}.use"


def try_lease(folder: Path, device: Device) -> Lease | None:
    try:
        with suppress(FileExistsError):
            folder.mkdir(parents=True)
            folder.chmod(_SHARED_FOLDER)
        if (own := try_lock(folder / f"davinci{device.number}.own")) is None:
            return None
        if (use := try_lock(use_lock(folder, device))) is None:
            os.close(own)
            return None
    except OSError as error:
        raise MachineError(f"cannot lock {device} in {folder}: {error}. Choose another --lease-dir.") from error
    return Lease(device, (own, use))


def try_lock(file: Path) -> int | None:
    """A descriptor that holds the lock until its last copy is closed. Any user who can read the file can take it."""
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    try:
        # In a shared folder, Linux refuses O_CREAT without O_EXCL on another user's file.
        descriptor = os.open(file, flags | os.O_CREAT | os.O_EXCL)
        os.fchmod(descriptor, _SHARED_FILE)
    except FileExistsError:
        descriptor = os.open(file, flags)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


def waiting_for(devices: Sequence[Device]) -> str:
    return f"waiting for a device: other jobs hold {', '.join(map(str, devices))}"
