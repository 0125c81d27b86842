"""From the runtime's records to findings with files and lines, and to a profile."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from ci_runner.backends.cpu.host import Tiling
from ci_runner.backends.cpu.symbols import Place, locate
from ci_runner.domain.findings import Finding, Kind, Severity

Record: TypeAlias = Mapping[str, Any]

_MENTION = re.compile(r"\{(\d+:\d+)?\}")


def _place(stack: Sequence[str], modules: Sequence[Path]) -> Place:
    """A frame is `module:address`."""
    frames = [tuple(map(int, frame.split(":"))) for frame in stack]
    return locate(modules[frames[0][0]], (address for _, address in frames)) if frames else (None, None)


def finding_of(record: Record, modules: Sequence[Path], *, elements: int) -> Finding:
    file, line = _place(record["stack"], modules)

    def spell(mention: re.Match[str]) -> str:
        other, other_line = _place([mention[1]] if mention[1] else [], modules)
        return (
            "a library's line" if other is None else f"line {other_line}" if other == file else f"{other}:{other_line}"
        )

    severity = Severity(record.get("severity", "error"))
    return Finding(Kind(record["kind"]), severity, _MENTION.sub(spell, record["message"]), file, line, max(elements, 1))


def _simt_profile(cores: Sequence[Record]) -> dict[str, int]:
    return {
        "simt_threads": sum(core["simt_threads"] for core in cores),
        "dcache_bytes": min(core["dcache_bytes"] for core in cores),
    }


def profile_of(cores: Sequence[Record], tiling: Tiling) -> dict[str, Any]:
    def total(name: str) -> int:
        return sum(core[name] for core in cores)

    loads = [sum(core["bytes"].values()) for core in cores]
    pipes = cores[0]["bytes"] if cores else ()
    simt = [core for core in cores if "dcache_bytes" in core]
    return {
        "block_dim": tiling.block_dim,
        "tiling_key": tiling.key,
        "workspace_bytes": tiling.workspace_bytes,
        "bytes": {pipe: moved for pipe in pipes if (moved := sum(core["bytes"][pipe] for core in cores))},
        **{name: total(name) for name in ("instructions", "scalar_accesses", "vector_repeats", "cube_macs")},
        "hf32": total("hf32_macs") > 0,
        "lane_use": round(total("vector_lanes") / max(total("vector_lane_slots"), 1), 4),
        "ub_high_water": max((core["ub_high_water"] for core in cores), default=0),
        "balance": round(sum(loads) / max(len(loads) * max(loads, default=0), 1), 4),
        **(_simt_profile(simt) if simt else {}),
    }
