"""The sizes of generated cases: the smallest that reach each path of a usual tiling."""

from dataclasses import dataclass
from typing import Literal

from ci_runner.domain.case import Shape
from ci_runner.domain.chips import Chip

LIST_LENGTH = 2
"""The tensors in a generated tensor list."""

Form = Literal["rows", "volume", "square"]
"""How elements are spread over axes: in rows, in a batch of images with no short side, or evenly."""

BLOCK_BITS = 256
_BATCH, _SIDE = 2, 6
_ELEMENTS_PER_CORE = 1024


@dataclass(frozen=True)
class Size:
    name: str
    rows: int
    columns: int

    def shape(self, rank: int, form: Form = "rows") -> Shape:
        """The same elements at any rank. From rank 2 on, the last dimension is `columns`."""
        if rank == 1:
            return (self.rows * self.columns,)
        if form == "square":
            return (16 if rank > 3 else 32,) * rank
        if form == "volume" and rank > 2:
            channels = self.rows // (_BATCH * _SIDE ** (rank - 3))
            return (_BATCH, max(channels - channels % 2, 4), *(_SIDE,) * (rank - 3), self.columns)
        leading, rows = [], self.rows
        for factor in (3, 5, 1, 1, 1, 1)[: rank - 2]:
            leading.append(factor if rows % factor == 0 else 1)
            rows //= leading[-1]
        return (*leading, rows, self.columns)


TAIL = Size("tail", 3, 37)
ALIGNED = Size("aligned", 16, 256)


def sizes(
    chip: Chip, first_bits: int, bits_per_element: int, *, aligned: bool = False, form: Form = "rows"
) -> tuple[Size, ...]:
    """`bits_per_element` sums all full-size tensors, since one tile of each must fit in UB."""

    def size(name: str, elements: int, columns: int) -> Size:
        return Size(name, 15 * ((elements // columns // 15 + 1) | 1), columns)

    # Primes, so that no row ends on a block and no core's share on a row.
    narrow, wide = (512, 1024) if aligned else (467, 1021)
    large = (
        size("cores", chip.vector_cores * _ELEMENTS_PER_CORE, narrow),
        size("tiles", chip.vector_cores * chip.ub * 8 // bits_per_element, wide),
    )
    if form == "rows":
        return (Size("one", 1, 1), TAIL, Size("block", 1, max(BLOCK_BITS // first_bits, 1)), *large)
    if form == "square":
        return (ALIGNED,)
    return (ALIGNED if aligned else TAIL, *large)
