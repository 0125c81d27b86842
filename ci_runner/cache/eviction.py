"""Keeps a store within its size limit, by removing the entries that were used longest ago."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ci_runner.cache import usage
from ci_runner.cache.manifest import MARK
from ci_runner.cache.store import ENTRY_NAME, LAYERS

_KEPT_SHARE = 0.8
"""The share of the limit that is kept, so that many builds fit before the store has to be measured again."""


def trim(store: Path, limit: float, spare_since: float) -> None:
    """Keeps entries that are in use, or were used since `spare_since`. A read-only store stays as it is."""
    with suppress(OSError):
        if usage.counted(store) + sum(map(usage.counted, _named(store / LAYERS))) > limit:
            _evict(store, limit * _KEPT_SHARE, spare_since)


def _evict(store: Path, room: float, spare_since: float) -> None:
    # An entry that another run builds during this scan may be counted twice, but is never missed.
    usage.count(store, 0, afresh=True)
    sizes = {entry: usage.disk_bytes(entry) for entry in _ours(store)}
    excess = sum(sizes.values()) - room
    for used, entry in sorted((_last_use(entry), entry) for entry in sizes):
        if excess <= 0 or used >= spare_since:
            break
        with suppress(OSError), usage.claimed(store, entry.stem):
            _remove(entry)
            excess -= sizes.pop(entry)
    # A layer keeps its own count.
    usage.count(store, sum(size for entry, size in sizes.items() if entry.parent == store))


def _ours(store: Path) -> Iterator[Path]:
    """What may be evicted: entries, the remains of killed builds, the locks of failed builds, and whole layers."""
    for path in _named(store):
        if path.suffix == ".lock":
            with suppress(FileNotFoundError):
                if path.stat().st_size == 0 and not path.with_suffix("").exists():
                    yield path
        elif (path / MARK).exists():
            yield path
    yield from (layer for layer in _named(store / LAYERS) if os.path.lexists(layer / usage.FILE_NAME))


def _named(folder: Path) -> list[Path]:
    return [path for path in folder.glob("*") if ENTRY_NAME.fullmatch(path.name) and not path.is_symlink()]


def _last_use(entry: Path) -> float:
    try:
        return entry.stat().st_mtime
    except FileNotFoundError:
        return 0


def _remove(entry: Path) -> None:
    """Removes an entry as a whole, so that no other run sees a part of it."""
    partial = entry.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    if not entry.suffix:
        shutil.rmtree(entry.rename(partial))
    entry.with_suffix(".lock").unlink(missing_ok=True)
