"""What of the host a container may see."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ci_runner.domain.errors import MachineError


@dataclass(frozen=True)
class Sandbox:
    """Each folder keeps its path, so a plan and its findings mean the same on both sides."""

    trees: tuple[Path, ...]
    """The code under test and its libraries. Each is in `readable`, or below a folder that is."""
    readable: tuple[Path, ...]
    writable: tuple[Path, ...]
    hidden: tuple[Path, ...]
    nodes: Mapping[Path, Path]
    """Device nodes, from the path inside to that on the host."""
    mounts: Mapping[Path, Path]
    """What a device needs besides, likewise. It is read-only."""


def sandbox(
    trees: Sequence[Path],
    caches: Sequence[Path],
    layer: Path,
    nodes: Mapping[Path, Path],
    mounts: Mapping[Path, Path],
    exchange: Path | None = None,
) -> Sandbox:
    """Trees without `.git`, where a checkout keeps its token, and caches that take writes only in one layer."""
    try:
        layer.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise MachineError(f"cannot make the build cache {layer}: {error}. Choose another --cache-dir.") from error
    folders = dict.fromkeys(folder for folder in (*trees, *caches) if folder.is_dir())
    # A mount of its own would uncover a "library" that the repository's settings name inside `.git`.
    readable = tuple(folder for folder in folders if folders.keys().isdisjoint(folder.parents))
    hidden = tuple(dict.fromkeys(entry for tree in trees for entry in _git_entries(tree)))
    writable = (layer, exchange) if exchange else (layer,)
    return Sandbox(tuple(filter(Path.is_dir, trees)), readable, writable, hidden, nodes, mounts)


def _git_entries(tree: Path) -> Iterator[Path]:
    for folder, folders, files in os.walk(tree):
        if ".git" in folders or ".git" in files:
            folders[:] = [name for name in folders if name != ".git"]
            # A mount follows a link, and one that leads out of the tree already leads nowhere in the container.
            entry = Path(os.path.realpath(Path(folder, ".git")))
            if entry != tree and entry.is_relative_to(tree) and entry.exists():
                yield entry
