"""Launching the probes of a library. A probe that stops its process costs only itself."""

import json
import time
from collections.abc import Iterator
from pathlib import Path

from ci_runner.backends.npu.doctor.conformance.builder import Built
from ci_runner.backends.npu.doctor.conformance.comparison import ProbeOutcome
from ci_runner.backends.npu.doctor.conformance.probes import Probe
from ci_runner.backends.npu.machine.health import Health, failure_of
from ci_runner.backends.npu.machine.leases import Lease
from ci_runner.backends.npu.machine.toolkit import ACL_CALLS
from ci_runner.backends.npu.machine.tools import follow
from ci_runner.backends.npu.shared_state import SharedState
from ci_runner.domain.errors import MachineError
from ci_runner.process import child

_SILENT_SECONDS = 120
"""The runtime ends a kernel that hangs long before this. Only a runtime that hangs itself gets here."""


def launch(shared: SharedState, lease: Lease, built: Built, deadline: float) -> Iterator[tuple[Probe, ProbeOutcome]]:
    """Raises `MachineError` if a probe leaves the device unfit."""
    folder, chip = built.library.parent, shared.machine.chip
    assert chip is not None
    pending = []
    for probe, first, last in built.batch.numbered():
        # A block may land on any core, so every core must have run the kernel before.
        blocks = 1 if first == last else chip.cube_cores if probe.on_cube else chip.vector_cores
        pending.append((probe, first, {"first": first, "last": last, "blocks": blocks, "size": probe.output_bytes}))
        for name, array in zip("ab", probe.inputs, strict=True):
            array.tofile(folder / f"{first}.{name}")
    while pending and time.monotonic() < deadline:
        (folder / "order").write_text(json.dumps([order for *_, order in pending]))
        done = _follow(shared, lease, folder, deadline)
        while pending and (file := folder / f"{pending[0][1]}.y").exists():
            yield pending.pop(0)[0], ProbeOutcome("ended", output=file.read_bytes())
        if not pending or (done.timed_out and time.monotonic() >= deadline):
            return
        if (folder / f"{pending[0][1]}.began").exists():
            yield pending.pop(0)[0], ProbeOutcome("stopped", failure_of(done))
        else:
            yield from ((probe, ProbeOutcome("not-run", failure_of(done))) for probe, *_ in pending)
            pending = []
        if rejection := Health(shared).rejection(lease):
            raise MachineError(f"{lease.device} now fails its health check: {rejection}. Reset it.")


def _follow(shared: SharedState, lease: Lease, folder: Path, deadline: float) -> child.Finished:
    heard = time.monotonic()

    def hear(_line: str) -> None:
        nonlocal heard
        heard = time.monotonic()

    return follow(
        [*ACL_CALLS, "probe", str(lease.device.id), folder],
        cwd=folder,
        env=shared.toolkit.env,
        give_up=lambda: time.monotonic() > min(heard + _SILENT_SECONDS, deadline),
        on_line=hear,
        pass_fds=lease.locks,
    )
