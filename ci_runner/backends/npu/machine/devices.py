"""The devices of a run: which is free, and which has been put aside."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ci_runner.backends.npu.machine.detection import Device
from ci_runner.backends.npu.machine.health import Health
from ci_runner.backends.npu.machine.leases import POLL_SECONDS, Lease, try_lease, waiting_for
from ci_runner.backends.npu.shared_state import Site
from ci_runner.domain.errors import MachineError


class Devices:
    """A worker holds a device only while it uses one, so neither a build nor a golden keeps other jobs waiting."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._health = Health(site)

    @contextmanager
    def if_free(self) -> Iterator[Lease | None]:
        """A healthy device, unless all are taken. Raises `MachineError` if none is healthy."""
        site, foreign = self._site, []
        if obstacle := self._health.obstacle:
            site.note(f"the devices' health was not checked with the helpers, since {obstacle}")
        usable = [device for device in site.machine.devices if not self._mark(device).exists()]
        if not usable:
            causes = "; ".join(self._mark(device).read_text() for device in site.machine.devices)
            raise MachineError(f"no device is fit: {causes}. Reset it, and then run `npu-kernel-ci doctor`.")
        for device in usable:
            # The run's own lock tells its other workers from other jobs.
            with _held(try_lease(site.folder("leases"), device)) as turn:
                if turn is None:
                    continue
                with _held(try_lease(site.settings.lease_dir, device)) as lease:
                    if lease is None:
                        foreign.append(device)
                    elif self._is_fit(lease):
                        yield lease
                        return
        if foreign == usable:
            site.once(("waiting",), type(None), lambda: site.announce(waiting_for(foreign)))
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
        complaint = self._health.complaint(lease)
        return complaint and self.put_aside(lease, f"fails its health check: {complaint}")

    def put_aside(self, lease: Lease, why: str) -> str:
        text, mark = f"{lease.device} {why}", self._mark(lease.device)
        mark.with_suffix(".partial").write_text(text)
        mark.with_suffix(".partial").rename(mark)
        self._site.announce(text)
        self._site.note(f"{text}. The run went on without it")
        return text

    def _is_fit(self, lease: Lease) -> bool:
        self._site.once(("examined", str(lease.device)), bool, lambda: self.examine(lease) is None)
        return not self._mark(lease.device).exists()

    def _mark(self, device: Device) -> Path:
        return self._site.folder("unfit") / str(device.number)


@contextmanager
def _held(lease: Lease | None) -> Iterator[Lease | None]:
    try:
        yield lease
    finally:
        if lease:
            lease.release()
