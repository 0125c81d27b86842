"""The devices of a run: which is free, and which has been put aside."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ci_runner.backends.npu.machine.detection import Device
from ci_runner.backends.npu.machine.health import Health
from ci_runner.backends.npu.machine.leases import POLL_SECONDS, Lease, try_lease, waiting_for
from ci_runner.backends.npu.shared_state import SharedState
from ci_runner.domain.errors import MachineError


class Devices:
    """A worker holds a device only while it uses one, so neither a build nor a golden keeps other jobs waiting."""

    def __init__(self, shared: SharedState) -> None:
        self._shared = shared
        self._health = Health(shared)

    @contextmanager
    def if_free(self) -> Iterator[Lease | None]:
        """A healthy device, unless all are taken. Raises `MachineError` if none is healthy."""
        shared, foreign = self._shared, []
        if obstacle := self._health.obstacle:
            shared.note(f"the devices' health was not checked with the helpers, since {obstacle}")
        usable = [device for device in shared.machine.devices if not self._mark(device).exists()]
        if not usable:
            causes = "; ".join(self._mark(device).read_text() for device in shared.machine.devices)
            raise MachineError(f"no device is fit: {causes}. Reset it, and then run `npu-kernel-ci doctor`.")
        for device in usable:
            # The run's own lock tells its other workers from other jobs.
            with _held(try_lease(shared.folder("leases"), device)) as turn:
                if turn is None:
                    continue
                with _held(try_lease(shared.settings.lease_dir, device)) as lease:
                    if lease is None:
                        foreign.append(device)
                    elif self._is_fit(lease):
                        yield lease
                        return
        if foreign == usable:
            shared.once(("waiting",), type(None), lambda: shared.announce(waiting_for(foreign)))
        yield None

    @contextmanager
    def next_free(self) -> Iterator[Lease]:
        while True:
            with self.if_free() as lease:
                if lease:
                    yield lease
                    return
            time.sleep(POLL_SECONDS)

    def examine(self, lease: Lease) -> str | None:
        """Checks a device. If something is wrong with it, puts it aside and says what."""
        rejection = self._health.rejection(lease)
        return rejection and self.put_aside(lease, f"fails its health check: {rejection}")

    def put_aside(self, lease: Lease, why: str) -> str:
        text, mark = f"{lease.device} {why}", self._mark(lease.device)
        mark.with_suffix(".partial").write_text(text)
        mark.with_suffix(".partial").rename(mark)
        self._shared.announce(text)
        self._shared.note(f"{text}. The run went on without it")
        return text

    def _is_fit(self, lease: Lease) -> bool:
        self._shared.once(("examined", str(lease.device)), bool, lambda: self.examine(lease) is None)
        return not self._mark(lease.device).exists()

    def _mark(self, device: Device) -> Path:
        return self._shared.folder("unfit") / str(device.number)


@contextmanager
def _held(lease: Lease | None) -> Iterator[Lease | None]:
    try:
        yield lease
    finally:
        if lease:
            lease.release()
