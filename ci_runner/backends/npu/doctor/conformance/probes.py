"""The rows of all tables in one form, and the batches in which they are built."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import groupby
from typing import Any

import numpy as np

from ci_runner.backends.npu.doctor.conformance.model import kernel_source, padded
from ci_runner.domain.case import Array
from ci_runner.domain.socs import Soc
from ci_runner.kernels.conformance import assumptions, benches, cube, intrinsics, reg, tables, vector, vector_3510

ASSUMPTIONS = "assumptions"
_LARGEST_BATCH = 256


@dataclass(frozen=True)
class Probe:
    table: str
    name: str
    bench: str
    snippets: tuple[str, ...]
    """On a device, each is a kernel of its own."""
    values: tuple[object, object]
    dtype: np.dtype[Any]
    count: int
    """The elements of the output that are compared."""
    ulps: int = 0
    claim: str = ""
    risky: bool = False
    reading: Callable[[Array], str] | None = None

    @property
    def id(self) -> str:
        return f"{self.table}/{self.name}"

    @property
    def on_cube(self) -> bool:
        return self.bench in (benches.CUBE, benches.BARE_CUBE)

    @property
    def size(self) -> int:
        """Of each input, in bytes."""
        return benches.CUBE_BYTES if self.on_cube else tables.BYTES

    @property
    def inputs(self) -> list[Array]:
        return [padded(values, self.size) for values in self.values]

    @property
    def output_bytes(self) -> int:
        return tables.BYTES if self.bench == benches.VECTOR else self.count * self.dtype.itemsize


@dataclass(frozen=True)
class Batch:
    """Probes of one bench, which share a build."""

    like: Probe
    probes: tuple[Probe, ...]

    @property
    def source(self) -> str:
        bench = self.like.bench.replace("ENTER", "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);")
        return kernel_source(bench, self.like.size, [code for probe in self.probes for code in probe.snippets])

    def numbered(self) -> Iterator[tuple[Probe, int, int]]:
        """Each probe, with the numbers of its first and its last snippet."""
        first = 0
        for probe in self.probes:
            yield probe, first, first + len(probe.snippets) - 1
            first += len(probe.snippets)


def batches(soc: Soc, patterns: Sequence[str]) -> Iterator[Batch]:
    """The assumptions come first, since the time may run out, and the risky ones last, since the device may."""
    chosen = [it for it in _probes(soc) if not patterns or any(fnmatchcase(it.id, glob) for glob in patterns)]
    ranks = {table: rank for rank, table in enumerate(dict.fromkeys(probe.table for probe in chosen))}

    def key(probe: Probe) -> tuple[bool, int, bool, str]:
        return probe.risky, ranks[probe.table], len(probe.snippets) > 1, probe.bench

    for _, group in groupby(sorted(chosen, key=key), key):
        probes = tuple(group)
        for start in range(0, len(probes), _LARGEST_BATCH):
            yield Batch(probes[0], probes[start : start + _LARGEST_BATCH])


def _probes(soc: Soc) -> Iterator[Probe]:
    it: Any
    for it in assumptions.ASSUMPTIONS:
        snippets = tuple(filter(None, (it.before, it.code)))
        yield Probe(
            ASSUMPTIONS,
            it.name,
            it.bench,
            snippets,
            (it.a, it.b),
            it.dtype,
            it.count,
            0,
            it.claim,
            it.risky,
            it.reading,
        )
    on_cube: Any = cube.ON_ARCH[soc.npu_arch]
    for name, (code, a, b, expected) in on_cube.items():
        yield Probe("cube", name, benches.CUBE, (code,), (a, b), expected.dtype, expected.size)
    of_both = {name: row for name, row in vector.ROWS.items() if not name.startswith(vector.ONLY_2201)}
    on_vectors: dict[str, dict[str, Any]] = {
        "2201": {"vector": vector.ROWS, "intrinsics": intrinsics.ROWS},
        "3510": {"vector": of_both, "vector_3510": vector_3510.ROWS, "reg": reg.ROWS},
    }
    for table, rows in on_vectors[soc.npu_arch].items():
        for name, it in rows.items():
            count = tables.BYTES // it.compared.itemsize
            yield Probe(table, name, benches.VECTOR, (it.code,), it.inputs(), it.compared, count, it.ulps)
