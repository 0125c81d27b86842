"""What a probe gave on each back end, and whether the two agree."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ci_runner.backends.npu.doctor.conformance.probes import Probe
from ci_runner.domain.case import Array
from ci_runner.domain.dtypes import dtype_of

_SHOWN = 8


@dataclass(frozen=True)
class ProbeOutcome:
    kind: Literal["ended", "stopped", "not-built", "not-run"]
    detail: str = ""
    output: bytes = b""


def compared(probe: Probe, model: ProbeOutcome, device: ProbeOutcome) -> dict[str, Any]:
    """Its `status` is `agrees`, `differs`, `not-built` or `not-run`. Two kernels that both stop agree."""
    record: dict[str, Any] = {"row": probe.id}
    if missing := next((it for it in (device, model) if it.kind in ("not-built", "not-run")), None):
        return record | {"status": missing.kind, "reason": missing.detail}
    differences = {}
    if model.kind == device.kind == "ended":
        differences = _differences(_values(probe, model), _values(probe, device))
    within = not differences or differences.get("ulps", np.inf) <= probe.ulps
    record["status"] = "agrees" if model.kind == device.kind and within else "differs"
    if probe.claim:
        record["claim"] = probe.claim
    if probe.claim or record["status"] == "differs":
        record |= {"model": _in_words(probe, model), "device": _in_words(probe, device)}
    if record["status"] == "differs":
        record |= {"code": list(probe.snippets), "dtype": probe.dtype.name, **differences}
    return record


def _values(probe: Probe, outcome: ProbeOutcome) -> Array:
    return np.frombuffer(outcome.output, probe.dtype, probe.count)


def _in_words(probe: Probe, outcome: ProbeOutcome) -> str:
    if outcome.kind == "stopped":
        return f"stops: {outcome.detail}"
    return probe.reading(_values(probe, outcome)) if probe.reading else "ends"


def _differences(model: Array, device: Array) -> dict[str, Any]:
    """Any NaN equals any other."""
    ours, theirs = (values.view(f"u{values.itemsize}") for values in (model, device))
    unequal = ours != theirs
    is_float = (dtype := dtype_of(model.dtype)) is not None and dtype.kind == "float"
    with np.errstate(invalid="ignore"):
        nans = (model != model, device != device)
    places = np.flatnonzero(unequal & ~(nans[0] & nans[1]))
    if not places.size:
        return {}

    def shown(values: Array, bits: Array, index: int) -> str:
        return f"{values[index]} ({int(bits[index]):#0{2 + 2 * values.itemsize}x})"

    found: dict[str, Any] = {
        "elements": places.size,
        "first": [
            {"index": int(index), "model": shown(model, ours, index), "device": shown(device, theirs, index)}
            for index in places[:_SHOWN]
        ],
    }
    if is_float and not (nans[0] | nans[1])[places].any():
        sign = 1 << 8 * model.itemsize - 1
        ranks = ([sign - it if it >= sign else it for it in bits[places].tolist()] for bits in (ours, theirs))
        # The two zeros have one rank, and are one step apart here.
        found["ulps"] = max(1, *(abs(left - right) for left, right in zip(*ranks, strict=True)))
    return found
