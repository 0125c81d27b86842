"""From the runtime's records to findings with files and lines, and to a profile."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from ci_runner.backends.cpu.device.tables import Role
from ci_runner.backends.cpu.device.wording import VARIANTS, Facts, word
from ci_runner.domain.case import ABSENT
from ci_runner.domain.findings import Access, Buffer, Finding, Kind, Severity
from ci_runner.repo.tree import within
from ci_runner.toolchain.symbols import Place, calls_leading_to, locate

RuntimeRecord: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True)
class RecordReader:
    modules: Sequence[Path]
    parameters: Mapping[str, str]
    """For the name of each tensor, that of its parameter: they differ in a list."""
    home: str = ""
    """The operator's folder. A finding outside it also names the calling line inside it."""

    def finding(self, record: RuntimeRecord, *, elements: int = 1) -> Finding:
        file, line = self._place(record["stack"])
        facts = self._facts(record["facts"])
        values = dict(_values_in(facts))
        access = values.get("access")
        caller, message = self._caller(record["stack"], file), word(facts, file)
        return Finding(
            Kind(record["kind"]),
            Severity(record.get("severity", "error")),
            f"{message}\ncalled from {caller.file}:{caller.line}" if caller else message,
            file,
            line,
            max(elements, 1),
            access=access and replace(access, file=file, line=line),
            buffer=values.get("buffer"),
            offset=values.get("offset"),
            other=values.get("other"),
            caller=caller,
        )

    def reason(self, end: RuntimeRecord) -> str:
        return word(self._facts(end["facts"]))

    def _facts(self, sent: RuntimeRecord) -> Facts:
        names = VARIANTS[sent["variant"]].names
        return Facts(sent["variant"], dict(zip(names, map(self._value, sent["values"]), strict=True)))

    def _value(self, sent: Any) -> object:
        match sent:
            case {"variant": _}:
                return self._facts(sent)
            case {"access": use}:
                return self._access(**use)
            case {"buffer": None}:
                return Buffer(ABSENT, "absent", tensor=ABSENT)
            case {"buffer": {"name": name, "size": size, "stack": stack}}:
                return Buffer(name, "buffer", size, None, *self._place(stack))
            case {"buffer": {"name": name, "size": size, "role": role}}:
                return Buffer(name, Role(role).name.lower().replace("_", "-"), size, self.parameters.get(name))
            case list():
                return [self._value(item) for item in sent]
        return sent

    def _access(self, stack: Sequence[str], **known: Any) -> Access:
        file, line = self._place(stack)
        return Access(**known, file=file, line=line)

    def _place(self, stack: Sequence[str]) -> Place:
        return locate(*self._addresses(stack)) if stack else (None, None)

    def _caller(self, stack: Sequence[str], file: str | None) -> Access | None:
        if file is None or within(file, self.home):
            return None
        calls = calls_leading_to(*self._addresses(stack))
        return next((Access(file=file, line=line) for file, line in calls if file and within(file, self.home)), None)

    def _addresses(self, stack: Sequence[str]) -> tuple[Path, list[int]]:
        """The innermost frame's module, and each frame's address. A frame is `module:address`."""
        frames = [tuple(map(int, frame.split(":"))) for frame in stack]
        return self.modules[frames[0][0]], [address for _, address in frames]


def _values_in(facts: Facts) -> Iterator[tuple[str, Any]]:
    for name, value in facts.values.items():
        yield from _values_in(value) if isinstance(value, Facts) else [(name, value)]


def _simt_profile(cores: Sequence[RuntimeRecord]) -> dict[str, int]:
    return {
        "simt_threads": sum(core["simt_threads"] for core in cores),
        "dcache_bytes": min(core["dcache_bytes"] for core in cores),
    }


def profile_of(cores: Sequence[RuntimeRecord]) -> dict[str, Any]:
    def total(name: str) -> int:
        return sum(core[name] for core in cores)

    loads = [sum(core["bytes"].values()) for core in cores]
    pipes = cores[0]["bytes"] if cores else ()
    moved = {pipe: sum(core["bytes"][pipe] for core in cores) for pipe in pipes}
    simt = [core for core in cores if "dcache_bytes" in core]
    return {
        "bytes": {pipe: count for pipe, count in moved.items() if count},
        **{name: total(name) for name in ("instructions", "scalar_accesses", "vector_repeats", "cube_macs")},
        "hf32": total("hf32_macs") > 0,
        "lane_use": round(total("vector_lanes") / max(total("vector_lane_slots"), 1), 4),
        "ub_high_water": max((core["ub_high_water"] for core in cores), default=0),
        "balance": round(sum(loads) / max(len(loads) * max(loads, default=0), 1), 4),
        **(_simt_profile(simt) if simt else {}),
    }
