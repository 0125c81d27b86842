"""A whole conformance run, within a time limit."""

import shutil
import time
from collections.abc import Iterator, Sequence
from typing import Any

from ci_runner.backends.npu.doctor.conformance.builder import build
from ci_runner.backends.npu.doctor.conformance.comparison import Outcome, compared
from ci_runner.backends.npu.doctor.conformance.device import launch
from ci_runner.backends.npu.doctor.conformance.model import ModelBench
from ci_runner.backends.npu.doctor.conformance.probes import Batch, batches
from ci_runner.backends.npu.machine.leases import Lease
from ci_runner.backends.npu.shared_state import Site
from ci_runner.cache.store import digest
from ci_runner.domain.case import flatten
from ci_runner.domain.errors import CaseStopped, MachineError, OperatorFault, UsageError
from ci_runner.domain.findings import Kind

_SHARE_OF_THE_RISKY = 0.2


def obstacle(site: Site) -> str | None:
    if not site.machine.soc.is_modelled:
        return f"the model has no {site.machine.soc.name}"
    if site.machine.chip is None:
        return f"the toolkit has no platform file for {site.machine.chip_name}"
    return None if shutil.which("bisheng", path=site.toolkit.env.get("PATH")) else "the toolkit has no bisheng"


def compare_all(site: Site, lease: Lease, patterns: Sequence[str], seconds: float) -> Iterator[dict[str, Any]]:
    """Gives a record for every row. After the last, raises `MachineError` if the device became unfit."""
    if not (chosen := list(batches(site.machine.soc, patterns))):
        raise UsageError(f"no row matches {' or '.join(patterns)}. A row is named like vector/Add-float32.")
    end, unfit = time.monotonic() + seconds, None
    spared = seconds * _SHARE_OF_THE_RISKY * chosen[-1].like.risky
    for number, batch in enumerate(chosen, 1):
        on_device: dict[str, Outcome] = {}
        deadline = end if batch.like.risky else end - spared
        if unfit is None and time.monotonic() < deadline:
            site.announce(f"conformance: batch {number} of {len(chosen)}, from the table {batch.like.table}")
            try:
                for built in build(site, batch, deadline, on_device):
                    on_device.update((probe.id, outcome) for probe, outcome in launch(site, lease, built, deadline))
            except MachineError as error:
                unfit = error
        missed = Outcome("not-run", "the device became unfit" if unfit else "the time ran out")
        on_model = (
            on_the_model(site, batch) if any(it.output or it.kind == "stopped" for it in on_device.values()) else {}
        )
        for probe in batch.probes:
            yield compared(probe, on_model.get(probe.id, missed), on_device.get(probe.id, missed))
    if unfit:
        raise unfit


def on_the_model(site: Site, batch: Batch) -> dict[str, Outcome]:
    source, outcomes = batch.source, {}
    try:
        bench = ModelBench(site.folder("model", digest(source)), source, site.machine.soc, site.settings)
    except CaseStopped as stop:
        return {probe.id: Outcome("not-run", f"on the model: {stop.reason}") for probe in batch.probes}
    for probe, first, last in batch.numbered():
        try:
            [output] = flatten(bench.launch(first, last, probe.inputs, probe.output_bytes).outputs)
            outcomes[probe.id] = Outcome("ended", output=output.tobytes())
        except CaseStopped as stop:
            ran = isinstance(stop, OperatorFault) and all(it.kind is not Kind.COMPILE_ERROR for it in stop.findings)
            outcomes[probe.id] = (
                Outcome("stopped", stop.reason) if ran else Outcome("not-run", f"on the model: {stop.reason}")
            )
    return outcomes
