"""Letting a container at the devices that were leased for it, and at the driver.

The nodes and mounts are those of cann-container-image:README.md, with the two further nodes of a 950.
"""

import os
import shutil
import time
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

from ci_runner.backends.npu.machine.detection import Machine
from ci_runner.backends.npu.machine.leases import POLL_SECONDS, Lease, try_lease, use_lock, waiting_for
from ci_runner.backends.npu.machine.toolkit import DRIVER
from ci_runner.backends.npu.packages.downloads import Downloads
from ci_runner.backends.npu.packages.projects import project_of
from ci_runner.backends.protocol import Admission
from ci_runner.domain.errors import MachineError
from ci_runner.repo.repository import Repository
from ci_runner.settings import Settings

_SHARED_NODES = ("davinci_manager", "devmm_svm", "hisi_hdc", "ummu", "uburma")
_DRIVER_FILES = (f"{DRIVER}/lib64", f"{DRIVER}/version.info", "usr/local/dcmi", "etc/ascend_install.info")
_LEASES, _THIRD_PARTY = Path("/tmp"), Path("/run/third_party")


def admit(
    repository: Repository,
    operators: Sequence[str],
    settings: Settings,
    machine: Machine,
    announce: Callable[[str], None],
) -> Admission:
    root = settings.driver_root
    mounts = {Path("/", name): root / name for name in _DRIVER_FILES if (root / name).exists()}
    if smi := shutil.which("npu-smi"):
        mounts[Path("/usr/local/bin/npu-smi")] = Path(smi)
    downloads = _downloads(repository, operators, settings, announce)
    if missing := [device for device in machine.devices if not (root / f"dev/davinci{device.number}").exists()]:
        raise MachineError(f"{missing[0]} does not exist, so no container can use it. Is the driver loaded?")
    leases = _lease(settings, machine, announce)
    names = (*(f"davinci{lease.device.number}" for lease in leases), *_SHARED_NODES)
    nodes = {Path("/dev", name): root / "dev" / name for name in names if (root / "dev" / name).exists()}
    for lease in leases:
        os.close(lease.locks[1])  # The container takes this lock, and so keeps the device if this process is killed.
        mounts[use_lock(_LEASES, lease.device)] = use_lock(settings.lease_dir, lease.device)
    return Admission(
        nodes=nodes,
        mounts=mounts | downloads,
        settings={"devices": (), "lease_dir": _LEASES, "third_party": _THIRD_PARTY if downloads else None},
        locks=tuple(lease.locks[0] for lease in leases),
    )


def _downloads(
    repository: Repository, operators: Sequence[str], settings: Settings, announce: Callable[[str], None]
) -> dict[Path, Path]:
    if settings.third_party:
        return {_THIRD_PARTY: settings.third_party}
    downloads = Downloads(settings, announce)
    projects = (project_of(repository, repository.find(path)) for path in operators)
    for folder in sorted({project.folder for project in projects if project}):
        downloads.fetch(repository.tree, folder)
    return {_THIRD_PARTY / name: path for name, path in downloads.fetched.items()}


def _lease(settings: Settings, machine: Machine, announce: Callable[[str], None]) -> list[Lease]:
    """A container keeps its devices to its end. So it gets one, or else all that are free of those that were named."""
    most, told = len(settings.devices) or 1, False
    while True:
        attempts = (try_lease(settings.lease_dir, device) for device in machine.devices)
        if leases := list(islice(filter(None, attempts), most)):
            return leases
        if not told:
            announce(waiting_for(machine.devices))
        told = True
        time.sleep(POLL_SECONDS)
