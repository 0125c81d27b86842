"""The chips of each modelled SoC, from the toolkit's platform files. The first of a family stands for it."""

from dataclasses import dataclass

_KIB, _MIB = 1 << 10, 1 << 20


@dataclass(frozen=True)
class Chip:
    """One part of a SoC's family. Sizes are in bytes, and all but `l2` are for one core."""

    name: str
    cube_cores: int
    vector_cores: int
    ub: int
    l1: int
    l0a: int
    l0b: int
    l0c: int
    l2: int


def _family(prefix: str, ub_kib: int, l0c_kib: int, endings: dict[tuple[int, int], str]) -> tuple[Chip, ...]:
    """`endings` gives the ends of the chips' names, by their number of cube cores and their L2 in MiB."""
    ub, l1, l0a, l0b, l0c = (kib * _KIB for kib in (ub_kib, 512, 64, 64, l0c_kib))
    return tuple(
        Chip(prefix + ending, cores, 2 * cores, ub, l1, l0a, l0b, l0c, l2 * _MIB)
        for (cores, l2), names in endings.items()
        for ending in names.split()
    )


ASCEND910B = _family("Ascend910B", 192, 128, {(24, 192): "1 2 2C", (20, 192): "3", (20, 168): "4-1", (20, 96): "4"})
ASCEND910_93 = _family("Ascend910_93", 192, 128, {(24, 192): "91 81 82 92", (20, 192): "72", (20, 168): "62 63"})
ASCEND950 = _family(
    "Ascend950",
    248,
    256,
    {
        (36, 128): "PR_9599 DT_9591 DT_9592 DT_9595 DT_9596 DT_95A1 DT_95A2",
        (32, 128): "DT_9581 DT_9581x DT_9582 DT_9582x DT_9585 DT_9586 PR_9589",
        (32, 112): "DT_9583 DT_9584 DT_9587 DT_9588 PR_958b",
        (28, 128): "DT_9571 DT_9572 DT_9575 DT_9576 PR_9579",
        (28, 112): "DT_9573 DT_9574 DT_9577 DT_9578 PR_957b PR_957bx PR_957c",
        (28, 96): "PR_957d",
        (8, 32): "DT_950x DT_950y",
        (4, 16): "PR_950z",
    },
)
ASCEND350 = _family("Ascend350", 248, 256, {(16, 64): "_355e", (14, 56): "_354f"})
