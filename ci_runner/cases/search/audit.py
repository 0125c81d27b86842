"""Which parts of an accepted draft the operator has validated, and which remain guesses."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ci_runner.cases.search.draft import Draft, with_size
from ci_runner.cases.search.fills import ELEMENTWISE, FULL, OUTPUT_TYPE, Unsure
from ci_runner.cases.search.names import DERIVED
from ci_runner.cases.search.oracle import Accepted, Oracle
from ci_runner.cases.search.variants import Variant
from ci_runner.domain.case import Guess, Slot, flatten, members
from ci_runner.domain.errors import OperatorFault
from ci_runner.domain.spelling import snake_case

_TRIES_PER_OPTIONAL_INPUT = 3
_PAST_ANY_ROUNDING = 65


def guesses(draft: Draft, variant: Variant, oracle: Oracle, accepted: Accepted) -> tuple[Guess, ...]:
    return (
        *_values(draft, variant),
        *_mutated(draft, variant),
        *_ignored(draft, variant, oracle, accepted),
        *_shapes(draft, variant, oracle, accepted),
    )


def with_optional_inputs(draft: Draft, variant: Variant, oracle: Oracle) -> Draft:
    """Adds each optional input of plain data that the operator accepts, if it checks the shape or the name gives it."""
    for slot, options in enumerate(draft.choices.inputs):
        for pick, fill in enumerate(options[: 1 + _TRIES_PER_OPTIONAL_INPUT]):
            if draft.inputs[slot] is None and fill and not fill.values:
                richer = draft.picking(slot, pick)
                try:
                    accepted = oracle.accept(variant, richer.case(variant, "", draft.size))
                except OperatorFault:
                    continue
                resized = _resized(variant, oracle, accepted, slot)
                if resized is None or (pick == 1 and fill is not FULL and resized.tiling == accepted.tiling):
                    draft = richer
    return draft


def _values(draft: Draft, variant: Variant) -> Iterator[Guess]:
    signature = variant.signature
    for parameter, fill in zip(signature.inputs, draft.inputs, strict=True):
        if fill and (not fill.sure or (not fill.values and re.search(DERIVED, snake_case(parameter.name)))):
            yield Guess(f"the values of input {parameter.name}", "anything")
    for attribute, option in zip(signature.attributes, draft.attributes, strict=True):
        if isinstance(option, Unsure):
            yield Guess(f"the attribute {attribute.name}", "anything")
        elif attribute.type == "string" and attribute.default not in (None, option):
            # Tiling takes this mode or layout, but a golden may know only the default.
            yield Guess(f"the attribute {attribute.name}", "result")
    if not signature.outputs:
        yield Guess("which inputs it updates", "result")


def _mutated(draft: Draft, variant: Variant) -> Iterator[Guess]:
    """Shapes that a mutation has set stay guesses. The operator refuses any other size there, which proves nothing."""
    signature = variant.signature
    tensors = [f"input {it.name}" for it in signature.inputs] + [f"output {it.name}" for it in signature.outputs]
    slots = {slot for slot, _ in draft.given} | ({0} if draft.fixed else set())
    yield from (Guess(f"the shape of {tensor}", "anything") for slot, tensor in enumerate(tensors) if slot in slots)


def _ignored(draft: Draft, variant: Variant, oracle: Oracle, accepted: Accepted) -> Iterator[Guess]:
    """An operator whose tiling ignores a required axis or count supports one value, and relies on its callers."""
    case = accepted.case
    for attribute, option in zip(variant.signature.attributes, draft.attributes, strict=True):
        value = case.attributes.get(attribute.name)
        if (
            attribute.required
            and attribute.type == "int"
            and option is not OUTPUT_TYPE
            and not isinstance(option, Unsure)
        ):
            other = replace(case, attributes={**case.attributes, attribute.name: int(not value)})
            with suppress(OperatorFault):
                if oracle.accept(variant, other).tiling == accepted.tiling:
                    yield Guess(f"the attribute {attribute.name}", "anything")


def _shapes(draft: Draft, variant: Variant, oracle: Oracle, accepted: Accepted) -> Iterator[Guess]:
    """A shape is validated if the operator refuses another shape.

    If tiling ignores the shape, a wrong guess can only make the kernel misread that tensor.
    """
    signature, case = variant.signature, accepted.case
    tensors = {
        slot: f"input {parameter.name}"
        for slot, (parameter, fill) in enumerate(zip(signature.inputs, draft.inputs, strict=True))
        if fill and not (parameter.value_dependent or parameter.scalar)
    }
    flat = draft.choices.elementwise and all(fill in (None, *ELEMENTWISE) for fill in draft.inputs)
    lone = len(tensors) == 1
    flat = flat and (draft.rank == 1 or lone)
    tensors |= {len(case.inputs) + slot: f"output {signature.outputs[slot].name}" for slot in accepted.uninferred}
    if any(tensor.ori_shape for tensor in flatten(case.inputs)):
        # Inference uses the shapes before blocking, which say little about an output in a plain format.
        yield from (Guess(f"the shape of output {it.name}", "overrun", f"output {it.name}") for it in signature.outputs)
    fills, measure = (*draft.inputs, *draft.outputs), None
    for slot, tensor in tensors.items():
        given, what = slot < len(case.inputs), f"the shape of {tensor}"
        if flat or fills[slot] in ELEMENTWISE[1:]:
            if not given or fills[slot] is not FULL:
                yield Guess(what, "overrun", tensor)
        elif (lone and given) or (resized := _resized(variant, oracle, accepted, slot)) is None:
            continue
        elif resized.tiling == accepted.tiling:
            yield Guess(what, "result", tensor)
        elif measure is None and given:
            # Tiling takes its sizes from this input, so any shape is valid, unless tiling ignores an axis.
            measure = slot
            if _ignores_an_axis(variant, oracle, accepted, slot):
                # The outputs' shapes follow from this input's shape.
                yield from (Guess(what, "overrun", f"output {it.name}") for it in variant.signature.outputs)
                yield Guess(what, "result", tensor)
        else:
            yield Guess(what, "anything")


def _ignores_an_axis(variant: Variant, oracle: Oracle, accepted: Accepted, slot: int) -> bool:
    tensor = members(accepted.case.inputs[slot])[0]
    grown = (_resized(variant, oracle, accepted, slot, axis) for axis in range(len(tensor.plain_shape)))
    return any(it is not None and it.tiling == accepted.tiling for it in grown)


def _resized(
    variant: Variant, oracle: Oracle, accepted: Accepted, slot: int, axis: int | None = None
) -> Accepted | None:
    """The operator's answer for the case with one tensor grown along one axis, or all. None if it refuses."""
    case = accepted.case
    slots: list[Slot] = [*case.inputs, *case.outputs]
    parameter = variant.signature.parameters[slot]
    tensor = members(slots[slot])[0]
    # Whole blocks stay whole, so that only a relation to another tensor can be the cause of a refusal.
    old = tensor.plain_shape
    shape = tuple(size + (size if size % 16 == 0 else 2) for size in old)
    if axis is not None:
        shape = with_size(old, axis, _PAST_ANY_ROUNDING * old[axis])
    slots[slot] = variant.slot(parameter, shape, values=tensor.values)
    try:
        return oracle.accept(
            variant, replace(case, inputs=tuple(slots[: len(case.inputs)]), outputs=tuple(slots[len(case.inputs) :]))
        )
    except OperatorFault:
        return None
