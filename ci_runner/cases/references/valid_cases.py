"""The generated cases that a built-in reference knows to be valid."""

from dataclasses import replace

from ci_runner.cases.columns import leaves
from ci_runner.cases.references.table import Match
from ci_runner.cases.sizes import Size
from ci_runner.cases.variants import INTEGERS, Variant, fitted
from ci_runner.domain.case import Case, Guess, Slot

_FLOATS = (-4, 4, 0)


def reference_case(match: Match, rank: int, variant: Variant, name: str, size: Size, turn: int) -> Case:
    signature, reference, full = variant.signature, match.reference, size.shape(rank)
    shapes = {**dict.fromkeys(reference.scalars.split(), (1,)), **reference.shapes(full)}
    inputs: list[Slot] = [None] * len(signature.inputs)
    for position, (parameter, known) in enumerate(zip(signature.inputs, match.inputs, strict=False)):
        shape, dtype = shapes.get(known, full), variant.dtype(parameter)
        if isinstance(shape, list):
            size_of_rows = (len(shape[0]),) if isinstance(shape[0], list) else ()
            inputs[position] = variant.slot(parameter, (len(shape), *size_of_rows), values=tuple(leaves(shape)))
            continue
        data = reference.ranges.get(known, INTEGERS if "int" in dtype.kind else _FLOATS)
        data = data[turn % len(data)] if isinstance(data, list) else data
        inputs[position] = variant.slot(parameter, shape, data_range=fitted(data, dtype))
    attributes = {}
    for attribute in signature.attributes:
        known = match.attributes[attribute.name]
        usual = match.keywords[known] if attribute.default is None else attribute.default
        samples = reference.samples.get(known, (usual,))
        value = samples[turn % len(samples)]
        attributes[attribute.name] = value(full, variant.dtypes[-1]) if callable(value) else value
    output = reference.output(full, {match.attributes[name]: value for name, value in attributes.items()})
    outputs = output if isinstance(output, list) else [output] * len(signature.outputs)
    small = (f"input {p.name}" for p, known in zip(signature.inputs, match.inputs, strict=False) if known in shapes)
    # Some operators want a scalar broadcast to a row, or to the full size.
    guesses = tuple(Guess(f"the shape of {tensor}", "overrun", tensor) for tensor in small)
    return replace(variant.case(name, tuple(inputs), outputs, attributes), guesses=guesses)
