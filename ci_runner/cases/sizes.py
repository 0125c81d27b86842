"""The sizes of generated cases: the smallest that reach each path of a usual tiling."""

from dataclasses import dataclass

from ci_runner.domain.case import Shape
from ci_runner.domain.socs import Chip

_BLOCK_BITS = 256
# Primes, so that no row ends on a block and no share of a core on a row.
_COLUMNS = 467
_WIDE_COLUMNS = 1021
_ELEMENTS_PER_CORE = 1024


@dataclass(frozen=True)
class Size:
    name: str
    rows: int
    columns: int

    def shape(self, rank: int) -> Shape:
        """The same elements at any rank. From rank 2 on, the last dimension is `columns`."""
        if rank == 1:
            return (self.rows * self.columns,)
        leading, rows = [], self.rows
        for factor in (3, 5, 1, 1, 1, 1)[: rank - 2]:
            leading.append(factor if rows % factor == 0 else 1)
            rows //= leading[-1]
        return (*leading, rows, self.columns)


TAIL = Size("tail", 3, 37)


def sizes(chip: Chip, narrowest_bits: int, bits_per_element: int) -> tuple[Size, ...]:
    """`bits_per_element` sums all full-size tensors: one tile of each must fit in UB."""

    def rows(elements: int, columns: int) -> int:
        return 15 * ((elements // columns // 15 + 1) | 1)

    beyond_ub = chip.vector_cores * chip.ub * 8 // bits_per_element
    return (
        Size("one", 1, 1),
        TAIL,
        Size("block", 1, max(_BLOCK_BITS // narrowest_bits, 1)),
        Size("cores", rows(chip.vector_cores * _ELEMENTS_PER_CORE, _COLUMNS), _COLUMNS),
        Size("tiles", rows(beyond_ub, _WIDE_COLUMNS), _WIDE_COLUMNS),
    )
