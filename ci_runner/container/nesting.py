"""A command that runs in a container itself, whose folders the daemon knows by other paths or not at all."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

_MOUNTS = Path("/proc/self/mountinfo")
_SOCKET = Path("/var/run/docker.sock")
_SAMPLE_BYTES = 1 << 20


def own_container() -> str | None:
    """None outside a container. Inside one its ID, or nothing where the runtime does not show that."""
    # Docker, Podman and Kubernetes all mount a file here, from a folder that is named after the container.
    for line in _MOUNTS.read_text(errors="replace").splitlines():
        source, target = line.split(" ")[3:5]
        if target == "/etc/hostname":
            return str(["", *re.findall("[0-9a-f]{64}", source)][-1])
    return None


def is_container_without_daemon() -> bool:
    return own_container() is not None and not os.environ.get("DOCKER_HOST") and not _SOCKET.exists()


def daemon_path(path: Path, mounts: Iterable[Mapping[str, Any]]) -> Path:
    """`mounts` are those of our own container. A path outside them, such as the driver's, is taken to be the same."""
    sources = {Path(mount["Destination"]): mount["Source"] for mount in mounts if mount.get("Source")}
    real = path.resolve()
    top = next((folder for folder in (real, *real.parents) if folder in sources), None)
    return path if top is None else Path(sources[top], real.relative_to(top))


def sample_file(tree: Path) -> Path | None:
    """A small file, by which to tell this tree from another that has its path."""
    for folder, folders, names in os.walk(tree):
        folders[:] = [name for name in folders if name != ".git"]
        for file in (Path(folder, name) for name in names if name != ".git"):
            if file.is_file() and not file.is_symlink() and file.stat().st_size <= _SAMPLE_BYTES:
                return file
    return None
