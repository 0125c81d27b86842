"""Whether this machine has an Ascend device."""

import shutil
from pathlib import Path


def device_nodes() -> tuple[str, ...]:
    return tuple(sorted(str(node) for node in Path("/dev").glob("davinci[0-9]*")))


def sign_of_device() -> str | None:
    """The device node or the tool that shows a device to be present, usable or not."""
    return next(iter(device_nodes()), None) or shutil.which("npu-smi")
