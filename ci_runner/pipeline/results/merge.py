"""Joining the results of shards into those of the whole run."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from ci_runner.domain.errors import UsageError
from ci_runner.domain.results import Results, Shard
from ci_runner.pipeline.gate.verdict import conclude, require_matches
from ci_runner.reports.reader import read_results

_MISSING_SHOWN = 10


def merge(folders: Sequence[Path], socs: Collection[str] = ()) -> Results:
    """The folders must hold exactly the shards of one run. Each SoC in `socs` must have its shards among them."""
    parts = [(folder, read_results(folder)) for folder in folders]
    (first_folder, first), *others = parts
    groups: defaultdict[tuple[str, ...], dict[int, tuple[Path, Shard]]] = defaultdict(dict)
    for folder, part in parts:
        if part.cancelled:
            raise UsageError(f"the run in {folder} was cancelled before its end. Run it again.")
        if part.shard is None:
            if others:
                raise UsageError(f"{folder} holds a whole run and no shard, so it cannot be merged with another.")
            return conclude(part)
        if first.shard is None or _run_of(part, part.shard) != _run_of(first, first.shard):
            raise UsageError(
                f"{folder} and {first_folder} come from different runs. "
                "All shards need the same commit, selection, settings and version of npu-kernel-ci."
            )
        group = groups[part.shard.socs]
        if part.shard.index in group:
            raise UsageError(f"{_name(part.shard)} is repeated: in {group[part.shard.index][0]} and in {folder}.")
        group[part.shard.index] = folder, part.shard
    _require_all(groups, socs)
    merged = conclude(_joined([part for _, part in parts]))
    unmatched = [set(shard.unmatched) for group in groups.values() for _, shard in group.values()]
    require_matches(merged, set.intersection(*unmatched))
    return merged


def _run_of(part: Results, shard: Shard) -> tuple[object, ...]:
    return shard.run, part.version, part.backend, part.seed, part.base


def _name(shard: Shard, index: int | None = None) -> str:
    return f"shard {index or shard.index}/{shard.count}" + (f" for {', '.join(shard.socs)}" if shard.socs else "")


def _require_all(groups: Mapping[tuple[str, ...], Mapping[int, tuple[Path, Shard]]], socs: Collection[str]) -> None:
    covered = [soc for asked in groups for soc in asked]
    if len(groups) > 1 and (() in groups or len(set(covered)) < len(covered)):
        raise UsageError("the shards come from different runs: their --soc options overlap.")
    if absent := sorted({soc.lower() for soc in socs} - set(covered)):
        raise UsageError(f"every shard for {', '.join(absent)} is missing. Name the folders of all shards.")
    for group in groups.values():
        (first_folder, first), *others = group.values()
        for folder, shard in others:
            if shard.count != first.count or shard.index > shard.count:
                raise UsageError(
                    f"{_name(shard)} in {folder} and {_name(first)} in {first_folder} come from different runs."
                )
        candidates = range(1, min(first.count, len(group) + _MISSING_SHOWN) + 1)
        if missing := [_name(first, index) for index in candidates if index not in group]:
            raise UsageError(f"missing: {', '.join(missing)}. Name the folders of all shards.")


def _joined(parts: Sequence[Results]) -> Results:
    return parts[0].model_copy(
        update={
            "shard": None,
            "seconds": max(part.seconds for part in parts),
            "socs": {soc: arch for part in parts for soc, arch in part.socs.items()},
            **{
                name: tuple(item for part in parts for item in getattr(part, name))
                for name in ("operators", "notices", "lint", "results")
            },
        }
    )
