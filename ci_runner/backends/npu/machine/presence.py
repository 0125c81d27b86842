"""Whether this machine has an Ascend device. Every run asks, so this imports little."""

import shutil
from pathlib import Path


def device_numbers(root: Path) -> list[int]:
    """The N of each `dev/davinciN`."""
    suffixes = (node.name.removeprefix("davinci") for node in (root / "dev").glob("davinci[0-9]*"))
    return sorted(int(suffix) for suffix in suffixes if suffix.isdigit())


def sign_of_device(root: Path) -> str | None:
    """The device node or the tool that shows a device to be present, usable or not."""
    numbers = device_numbers(root)
    return f"/dev/davinci{numbers[0]}" if numbers else shutil.which("npu-smi")
