"""What the back end assumes of this machine, checked one by one for `doctor`."""

import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from ci_runner.backends.npu.machine.detection import Device, detect
from ci_runner.backends.npu.machine.devices import Devices
from ci_runner.backends.npu.machine.health import Health
from ci_runner.backends.npu.machine.leases import try_lease
from ci_runner.backends.npu.machine.presence import device_numbers
from ci_runner.backends.npu.machine.toolkit import DRIVER, find_toolkit, version_in
from ci_runner.backends.npu.shared_state import SharedState
from ci_runner.backends.npu.ttk.process import Ttk
from ci_runner.domain.dtypes import DTYPES
from ci_runner.domain.errors import FatalError, MachineError
from ci_runner.settings import Settings

CONFORMANCE = "conformance"


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["ok", "failed", "skipped", "differs"]
    """Only the conformance run `differs`. That is news of the model, and no fault of the machine."""
    detail: str
    """For a failure, also how to mend it."""


@dataclass(frozen=True)
class Conformance:
    """What a conformance run is asked for."""

    minutes: float
    rows: tuple[str, ...]
    """Globs. With none, all."""


class NotMade(Exception):
    """A check that cannot be made now."""


def attempt(name: str, check: Callable[[], str], *needed: Check) -> Check:
    if obstacle := next((it for it in needed if it.status != "ok"), None):
        return Check(name, "skipped", f"it needs the check of {obstacle.name}")
    try:
        return Check(name, "ok", check())
    except NotMade as reason:
        return Check(name, "skipped", str(reason))
    except (FatalError, OSError) as error:
        return Check(name, "failed", str(error))


def check_machine(settings: Settings, scratch: Path, *, contained: bool) -> Iterator[Check]:
    """With `contained`, the toolkit and TTK are the image's, and only a run can try them."""
    shared = SharedState(settings, scratch, lambda text: None)
    yield attempt("driver", partial(_driver, settings))
    yield (detection := attempt("detection", partial(_detection, settings)))
    if contained:
        return
    yield (toolkit := attempt("toolkit", partial(_toolkit, shared)))
    yield attempt("TTK", partial(_ttk, shared), toolkit, detection)
    for device in shared.machine.devices if detection.status == toolkit.status == "ok" else ():
        yield (access := attempt(f"access to {device}", partial(_device, shared, device, with_helpers=False)))
        yield attempt(f"helpers on {device}", partial(_device, shared, device, with_helpers=True), access)


def check_conformance(
    settings: Settings,
    scratch: Path,
    asked: Conformance,
    *,
    announce: Callable[[str], None],
    keep: Callable[[dict[str, Any]], None],
) -> Check:
    """`keep` gets each row's record as soon as it is known."""
    from ci_runner.backends.npu.doctor.conformance.run import compare_all, obstacle  # It builds all the tables.

    shared, counts = SharedState(settings, scratch, announce), Counter[str]()

    def run() -> str:
        if why := obstacle(shared):
            raise NotMade(why)
        with Devices(shared).if_free() as lease:
            if lease is None:
                raise NotMade("other jobs hold every device")
            reasons = []
            for record in compare_all(shared, lease, asked.rows, asked.minutes * 60):
                counts[record["status"]] += 1
                reasons.append(record.get("reason"))
                keep(record)
        if not counts["agrees"] + counts["differs"]:
            raise NotMade(f"no row ran on both back ends. The first: {reasons[0]}")
        return (
            f"of {counts.total()} rows, {counts['agrees']} agree with the model, {counts['differs']} differ, "
            f"{counts['not-built']} do not build and {counts['not-run']} did not run"
        )

    check = attempt(CONFORMANCE, run)
    return replace(check, status="differs") if check.status == "ok" and counts["differs"] else check


def _driver(settings: Settings) -> str:
    root = settings.driver_root
    nodes = [root / f"dev/davinci{number}" for number in device_numbers(root)]
    if not nodes:
        raise MachineError("there is no /dev/davinciN. Load the driver or, in a container, pass the nodes.")
    if barred := next((node for node in nodes if not os.access(node, os.R_OK | os.W_OK)), None):
        raise MachineError(f"this user may not open {barred}. Add it to the group {barred.stat().st_gid}.")
    return f"version {version_in(root / DRIVER / 'version.info')}, with {', '.join(node.name for node in nodes)}"


def _detection(settings: Settings) -> str:
    machine = detect(settings, find_toolkit(settings))
    cores = f", with {it.cube_cores} cube and {it.vector_cores} vector cores" if (it := machine.chip) else ""
    return f"{machine.chip_name} is an {machine.soc.name}, of npuArch {machine.soc.npu_arch}{cores}"


def _toolkit(shared: SharedState) -> str:
    toolkit = shared.toolkit
    for tool in ("cmake", "python3"):
        if not shutil.which(tool, path=toolkit.env.get("PATH")):
            raise MachineError(f"{tool} is not on the PATH, and both package builds and TTK need it. Install it.")
    return f"CANN {toolkit.version} in {toolkit.home}"


def _ttk(shared: SharedState) -> str:
    Ttk(shared).check()
    Ttk(shared).require(it for it in DTYPES if it.bits > 8 or shared.machine.soc.npu_arch == "3510")
    return f"{shared.settings.ttk} starts, and has the flags and the modules that a run needs"


def _device(shared: SharedState, device: Device, *, with_helpers: bool) -> str:
    health = Health(shared)
    if with_helpers and health.obstacle:
        raise NotMade(health.obstacle)
    if (lease := try_lease(shared.settings.lease_dir, device)) is None:
        raise NotMade("another job holds it")
    try:
        rejection = health.rejection(lease, with_helpers=with_helpers)
    finally:
        lease.release()
    if rejection:
        advice = "If the device passes the vendor's own tests, --skip-helpers runs without this check."
        raise MachineError(f"{rejection}. {advice if with_helpers else 'See `npu-smi info`, and reset the device.'}")
    return "every core reads back UB, L1 and L0 as they were cleared" if with_helpers else "the runtime opens it"
