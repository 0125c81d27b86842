"""Changes to a draft that no name suggests: the fixed sizes, ranks, lengths and words that a refusal asks for."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ci_runner.cases.search.draft import Draft, with_size
from ci_runner.cases.search.fills import FULL, Fill, Unsure, constant
from ci_runner.cases.search.rejections import Rejection
from ci_runner.domain.case import Shape
from ci_runner.domain.signature import Signature

_USUAL_SIZES = (4, 2, 3, 5)
_USUAL_AXES = (-1, 1, 0, 2)
_MOST_AXES, _LONGEST_LIST = 5, 16

# How many tries a change falls behind the others.
_UNSTATED, _UNNAMED = 10, 8


def mutations(signature: Signature, draft: Draft, rejection: Rejection) -> Iterator[tuple[int, Draft]]:
    """Each mutation with its delay. A mutation that the refusal suggests comes first."""
    names = signature.names
    named = [slot for slot, name in enumerate(names) if rejection.names(name)]
    axes, stated = tuple(dict.fromkeys((*rejection.axes, *_USUAL_AXES))), rejection.demands
    for slot, attribute in enumerate(signature.attributes, len(names) - len(signature.attributes)):
        if attribute.type == "string" and slot in named:
            yield from enumerate(draft.giving(slot, Unsure(word)) for word in rejection.words)
    for place, size in enumerate(dict.fromkeys((*stated, *_USUAL_SIZES))):
        delay = place + (_UNSTATED if stated and size not in stated else 0)
        if size in stated and size <= _MOST_AXES:
            yield delay + 1, replace(draft, rank=size)
        for turn, axis in enumerate(axes):
            if axis < draft.rank:
                yield delay + 2 * turn + (2 if named and 0 not in named else 0), draft.fixing(axis, size)
        options = [_options(signature, draft, slot, size, axes) for slot in range(len(names))]
        unnamed_delay = _UNNAMED if named else 2
        for slot, candidates in enumerate(options):
            behind = delay if slot in named else delay + unnamed_delay
            yield from ((behind + turn, draft.giving(slot, option)) for turn, option in enumerate(candidates))
        # One check may cover several parameters, and the inputs after the first may have to agree.
        yield from _together(draft, {slot: options[slot] for slot in named}, delay)
        yield from _together(draft, {slot: options[slot] for slot in range(1, len(signature.inputs))}, delay + 1)


def _together(draft: Draft, options: dict[int, list[object]], delay: int) -> Iterator[tuple[int, Draft]]:
    slots = [slot for slot in options if options[slot]]
    for turn, picked in enumerate(zip(*(options[slot] for slot in slots), strict=False)):
        yield delay + turn, replace(draft, given=(*draft.given, *zip(slots, picked, strict=True)))


def _options(signature: Signature, draft: Draft, slot: int, size: int, axes: tuple[int, ...]) -> list[object]:
    tensors = signature.parameters
    # The last list suits the two corners of a box.
    lists = [(2,) * size, (1,) * size, tuple(2 * at // size for at in range(size))] if size <= _LONGEST_LIST else []
    if slot >= len(tensors):
        kind = signature.attributes[slot - len(tensors)].type
        if kind in ("list_int", "list_float"):
            return [Unsure(value) for value in lists]
        return [Unsure(size)] if kind == "int" else []
    fill = (*draft.inputs, *draft.outputs)[slot]
    if fill is None or tensors[slot].scalar:
        return []
    if tensors[slot].value_dependent:
        return [constant(*values, sure=False) for values in lists]
    return list(_reshaped(fill if isinstance(fill, Fill) else FULL, size, axes))


def _reshaped(fill: Fill, size: int, axes: tuple[int, ...]) -> Iterator[Fill]:
    def along(axis: int, s: Shape) -> Shape:
        return with_size(fill.shape(s), axis, size)

    def ending(rank: int, s: Shape) -> Shape:
        return (*_at_rank(s, rank - 1), size)

    def ranked(s: Shape) -> Shape:
        return _at_rank(fill.shape(s), size)

    shapes = (
        partial(along, axes[0]),
        *((ranked,) if size <= _MOST_AXES else ()),
        *(partial(ending, rank) for rank in (2, 1, 3)),
        lambda s: (size, s[-1]),
        *(partial(along, axis) for axis in axes[1:]),
    )
    return (replace(fill, shape=shape) for shape in shapes)


def _at_rank(shape: Shape, rank: int) -> Shape:
    return (*shape, *(1,) * rank)[:rank]
