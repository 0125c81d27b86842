"""Keeping a run within its limits: which cases to take if there are too many, and how much memory a case needs."""

from collections import defaultdict
from collections.abc import Sequence

from ci_runner.domain.case import Case, TensorSpec

_CHUNK_BUFFERS = 16 << 20


def spread(cases: Sequence[Case], limit: int) -> tuple[Case, ...]:
    """At most `limit` cases in their order: each combination of dtypes in turn, over the range of its sizes."""
    groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for position in sorted(range(len(cases)), key=lambda position: _elements(cases[position])):
        groups[tuple(dict.fromkeys(tensor.dtype.name for tensor in cases[position].tensors))].append(position)
    turns = [
        (turn, number, position)
        for number, group in enumerate(groups.values())
        for turn, position in enumerate(_coarse_to_fine(group))
    ]
    chosen = sorted(position for *_, position in sorted(turns)[:limit])
    return tuple(cases[position] for position in chosen)


def _coarse_to_fine(items: list[int]) -> list[int]:
    """The middle item, both ends, then the middles of what lies between."""
    middle, last = (len(items) - 1) // 2, len(items) - 1
    order, gaps = [middle, last, 0], [(0, middle), (middle, last)]
    for low, high in gaps:
        if high - low > 1:
            order.append((low + high) // 2)
            gaps += [(low, order[-1]), (order[-1], high)]
    return [items[position] for position in dict.fromkeys(order)]


def _elements(case: Case) -> int:
    return sum(tensor.elements for tensor in case.tensors)


def memory_needed(case: Case) -> int:
    """The peak in bytes: inputs, their copy for the launch, outputs, the promoted golden and its temporaries."""

    def size(tensor: TensorSpec) -> int:
        return tensor.elements * max(tensor.dtype.bits // 8, 1)

    def promoted(tensor: TensorSpec) -> int:
        return max(2 * size(tensor), 4 * tensor.elements)

    tensors = case.tensors
    temporaries = 2 * max(map(promoted, tensors), default=0)
    return sum(2 * size(tensor) + promoted(tensor) for tensor in tensors) + temporaries + _CHUNK_BUFFERS
