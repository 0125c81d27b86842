"""A whole conformance run, within a time limit."""

import shutil
import time
from collections.abc import Iterator, Sequence
from typing import Any

from ci_runner.backends.npu.doctor.conformance.builder import build
from ci_runner.backends.npu.doctor.conformance.comparison import ProbeOutcome, compared
from ci_runner.backends.npu.doctor.conformance.device import launch
from ci_runner.backends.npu.doctor.conformance.model import ModelBench
from ci_runner.backends.npu.doctor.conformance.probes import Batch, batches
from ci_runner.backends.npu.machine.leases import Lease
from ci_runner.backends.npu.shared_state import SharedState
from ci_runner.cache.store import digest
from ci_runner.domain.case import flatten
from ci_runner.domain.errors import CaseStopped, MachineError, OperatorFault, UsageError
from ci_runner.domain.findings import Kind

_SHARE_OF_THE_RISKY = 0.2


def obstacle(shared: SharedState) -> str | None:
    if not shared.machine.soc.is_modelled:
        return f"the model has no {shared.machine.soc.name}"
    if shared.machine.chip is None:
        return f"the toolkit has no platform file for {shared.machine.chip_name}"
    return None if shutil.which("bisheng", path=shared.toolkit.env.get("PATH")) else "the toolkit has no bisheng"


def compare_all(shared: SharedState, lease: Lease, patterns: Sequence[str], seconds: float) -> Iterator[dict[str, Any]]:
    """Gives a record for every row. After the last, raises `MachineError` if the device became unfit."""
    if not (chosen := list(batches(shared.machine.soc, patterns))):
        raise UsageError(f"no row matches {' or '.join(patterns)}. A row is named like vector/Add-float32.")
    end, unfit = time.monotonic() + seconds, None
    spared = seconds * _SHARE_OF_THE_RISKY * chosen[-1].like.risky
    for number, batch in enumerate(chosen, 1):
        on_device: dict[str, ProbeOutcome] = {}
        deadline = end if batch.like.risky else end - spared
        if unfit is None and time.monotonic() < deadline:
            shared.announce(f"conformance: batch {number} of {len(chosen)}, from the table {batch.like.table}")
            try:
                for built in build(shared, batch, deadline, on_device):
                    on_device.update((probe.id, outcome) for probe, outcome in launch(shared, lease, built, deadline))
            except MachineError as error:
                unfit = error
        missed = ProbeOutcome("not-run", "the device became unfit" if unfit else "the time ran out")
        on_model = (
            on_the_model(shared, batch) if any(it.output or it.kind == "stopped" for it in on_device.values()) else {}
        )
        for probe in batch.probes:
            yield compared(probe, on_model.get(probe.id, missed), on_device.get(probe.id, missed))
    if unfit:
        raise unfit


def on_the_model(shared: SharedState, batch: Batch) -> dict[str, ProbeOutcome]:
    source, outcomes = batch.source, {}
    try:
        bench = ModelBench(shared.folder("model", digest(source)), source, shared.machine.soc, shared.settings)
    except CaseStopped as stop:
        return {probe.id: ProbeOutcome("not-run", f"on the model: {stop.reason}") for probe in batch.probes}
    for probe, first, last in batch.numbered():
        try:
            [output] = flatten(bench.launch(first, last, probe.inputs, probe.output_bytes).outputs)
            outcomes[probe.id] = ProbeOutcome("ended", output=output.tobytes())
        except CaseStopped as stop:
            ran = isinstance(stop, OperatorFault) and all(it.kind is not Kind.COMPILE_ERROR for it in stop.findings)
            outcomes[probe.id] = (
                ProbeOutcome("stopped", stop.reason) if ran else ProbeOutcome("not-run", f"on the model: {stop.reason}")
            )
    return outcomes
