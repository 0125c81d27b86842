"""A case of the base commit, for the definition that the operator has now."""

from collections.abc import Sequence
from dataclasses import replace

from ci_runner.domain.case import AttributeValue, Case, Origin, Slot
from ci_runner.domain.errors import CaseFault
from ci_runner.domain.signature import Parameter, Signature


def carried_over(case: Case, before: Signature, now: Signature) -> Case:
    """The case as an unchanged caller would pass it now. Raises `CaseFault` if no such call is possible."""
    inputs = _places(before.inputs, now.inputs, case.inputs)
    outputs = _places(before.outputs, now.outputs, case.outputs) if now.outputs else list(range(len(case.outputs)))
    if bool(before.outputs) != bool(now.outputs):
        raise CaseFault("the operator's outputs have changed")
    return replace(
        case,
        inputs=tuple(None if place is None else case.inputs[place] for place in inputs),
        outputs=tuple(None if place is None else case.outputs[place] for place in outputs),
        inplace={outputs.index(output): inputs.index(source) for output, source in case.inplace.items()},
        unknown_shapes=frozenset(outputs.index(output) for output in case.unknown_shapes if output in outputs),
        attributes=_attributes(case, before, now),
    )


def _places(before: Sequence[Parameter], now: Sequence[Parameter], slots: Sequence[Slot]) -> list[int | None]:
    """For each parameter, where the case has its tensor. If the count is unchanged, parameters pair by position."""
    earlier = {parameter.name: place for place, parameter in enumerate(before)}
    places = [place if len(before) == len(now) else earlier.get(it.name) for place, it in enumerate(now)]
    for parameter, place in zip(now, places, strict=True):
        if parameter.kind == "required" and (place is None or slots[place] is None):
            raise CaseFault(f"the operator now requires {parameter.name}")
    for name, place in earlier.items():
        if place not in places and slots[place] is not None:
            raise CaseFault(f"the operator no longer has {name}")
    return places


def _attributes(case: Case, before: Signature, now: Signature) -> dict[str, AttributeValue]:
    """A generated case spells out each default, where a caller would leave it to the definition."""
    defaults = {it.name: it.default for it in before.attributes if not it.required}
    names = {it.name for it in now.attributes}
    pairs = zip(before.attributes, now.attributes, strict=False)
    renamed = {old.name: new.name for old, new in pairs if old.name not in names and old.type == new.type}
    return {
        renamed.get(name, name): value
        for name, value in case.attributes.items()
        if case.origin is not Origin.GENERATED or name not in defaults or defaults[name] != value
    }
