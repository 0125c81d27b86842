"""A bounded search for a draft that the operator accepts, steered by what its refusals say."""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count

from ci_runner.cases.search.choices import Choices
from ci_runner.cases.search.draft import Draft
from ci_runner.cases.search.fills import ANY_SHAPE, FULL, ONE, ROW
from ci_runner.cases.search.mutations import mutations
from ci_runner.cases.search.rejections import Rejection
from ci_runner.cases.search.sizes import ALIGNED, TAIL
from ci_runner.domain.errors import OperatorFault, Refused
from ci_runner.domain.findings import Kind
from ci_runner.domain.signature import Signature

# How many tries a line of search falls behind the others.
_KNOWN_REJECTION, _STEP_BACK = 12, 16
_ALL_AT_ONCE = len(ANY_SHAPE) + 4
"""A change to every input at once is tried after the likelier changes to a single input."""


def search(
    signature: Signature, choices: Choices, accept: Callable[[Draft], object], tries: int, *, mutating: bool = False
) -> Draft:
    """The first draft for which `accept` does not raise. Raises `Refused` after so many tries.

    The likeliest picks go first, at every rank. Each refusal of a new kind then opens a line of search, which changes
    one pick at a time, those that the refusal names first. The line that has had the fewest tries goes next.
    With `mutating`, a change may also set a size, rank or length that no choice has.
    """

    def key(draft: Draft) -> object:
        return draft.outline if mutating else (draft.rank, draft.form, draft.size, draft.picks)

    order = count()
    tried: set[object] = set()
    kinds: set[object] = set()
    lines: list[tuple[int, int, Iterator[Draft], Rejection | None]] = [(-tries, 0, _starts(choices), None)]
    furthest: Rejection | None = None
    while lines and len(tried) < tries:
        spent, _, drafts, parent = heapq.heappop(lines)
        draft = next((it for it in drafts if key(it) not in tried), None)
        if draft is None:
            continue
        tried.add(key(draft))
        heapq.heappush(lines, (spent + 1, next(order), drafts, parent))
        try:
            accept(draft)
        except OperatorFault as fault:
            rejection = Rejection.of(fault)
            if furthest is None or furthest.precedes(rejection):
                furthest = rejection
            if any(finding.kind is Kind.HANG for finding in fault.findings):
                break
        else:
            return draft
        kind = (rejection.kind, rejection.axes) if mutating else rejection.kind
        # A check in a helper function comes later than its line suggests, which a long chain of checks cannot afford.
        back = not mutating and parent is not None and rejection.precedes(parent)
        known = kind in kinds
        if parent is None or not known or parent.precedes(rejection):
            delay = (_KNOWN_REJECTION if known else 0) + (_STEP_BACK if back else 0)
            heapq.heappush(lines, (delay, next(order), _changes(signature, draft, rejection, mutating), rejection))
        kinds.add(kind)
    assert furthest is not None
    raise Refused(f"it rejects every guess: {furthest.reason.rstrip('.')}")


def _starts(choices: Choices) -> Iterator[Draft]:
    likeliest = (0,) * len(choices.options)
    for rank in choices.ranks:
        # Some operators accept only whole blocks.
        yield from (Draft(choices, rank, choices.form, size, likeliest) for size in (TAIL, ALIGNED))
    # Equal dimensions satisfy any relation between them, as that of a matrix product.
    yield from (Draft(choices, rank, "square", ALIGNED, likeliest) for rank in choices.ranks if rank > 1)


def _changes(signature: Signature, draft: Draft, rejection: Rejection, mutating: bool) -> Iterator[Draft]:
    choices = draft.choices
    names = signature.names
    outputs = range(len(choices.inputs), len(choices.inputs) + len(choices.outputs))
    ranked = []
    for slot, (name, options) in enumerate(zip(names, choices.options, strict=True)):
        if rejection.tiling or slot not in outputs:
            # A default is seldom wrong, and the first input is the measure of the others.
            unlikely = slot == 0 or (
                slot >= outputs.stop and signature.attributes[slot - outputs.stop].default is not None
            )
            penalty = 4 if unlikely or slot in outputs else 0
            delay = 0 if rejection.names(name) else len(options) + penalty
            if slot == 0:
                delay += 1
            ranked += [(delay + option, draft.picking(slot, option)) for option in range(len(options))]
    frames = [replace(draft, rank=it.rank, form=it.form, size=it.size) for it in _starts(choices)]
    ranked += [(2 if frame.rank == draft.rank else 8, frame) for frame in frames]
    ranked += [(_ALL_AT_ONCE, alike) for alike in _alike(draft)]
    if mutating:
        ranked = [*mutations(signature, draft, rejection), *ranked]
    return (changed for _, changed in sorted(ranked, key=lambda pair: pair[0]))


def _alike(draft: Draft) -> Iterator[Draft]:
    """Variations of the draft: with every optional input, and with one shape for all inputs after the first."""
    inputs = list(enumerate(draft.choices.inputs))
    present = draft
    for slot, _ in inputs:
        present = present.picking(slot, 1) if draft.inputs[slot] is None else present
    yield present
    for fill in (FULL, ONE, ROW):
        changed = draft
        for slot, options in inputs[1:]:
            if draft.inputs[slot] is not None and fill in options:
                changed = changed.picking(slot, options.index(fill))
        yield changed
