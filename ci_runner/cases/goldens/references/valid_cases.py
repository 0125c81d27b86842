"""The generated cases that a built-in reference knows to be valid."""

from dataclasses import replace
from typing import Any

from ci_runner.cases.goldens.references.table import Match
from ci_runner.cases.rows.columns import leaves
from ci_runner.cases.search.sizes import Size
from ci_runner.cases.search.variants import INTEGERS, Variant, fitted
from ci_runner.domain.case import Case, Guess, Range, Shape, Slot
from ci_runner.domain.signature import Parameter

_FLOATS = (-4, 4, 0)


def reference_case(match: Match, rank: int, variant: Variant, name: str, size: Size, turn: int) -> Case:
    """`turn` chooses among the entry's ranges and attribute values."""
    signature, reference = variant.signature, match.reference
    shape = size.shape(rank)
    other_shapes = {**dict.fromkeys(reference.scalars.split(), (1,)), **reference.shapes(shape)}
    inputs: list[Slot] = [None] * len(signature.inputs)
    guesses = []
    for position, formula_name in enumerate(match.inputs):
        parameter = signature.inputs[position]
        shape_or_values = other_shapes.get(formula_name, shape)
        if isinstance(shape_or_values, list):
            inputs[position] = _exact_input(variant, parameter, shape_or_values)
        else:
            data_range = _data_range(reference.ranges.get(formula_name), variant, parameter, turn)
            inputs[position] = variant.slot(parameter, shape_or_values, data_range=data_range)
        if formula_name in other_shapes:
            # Some operators want a scalar broadcast to a row, or to the full size.
            tensor = f"input {parameter.name}"
            guesses.append(Guess(f"the shape of {tensor}", "overrun", tensor))
    attributes = _attributes(match, variant, shape, turn)
    by_formula_name = {match.attributes[declared]: value for declared, value in attributes.items()}
    output = reference.output(shape, by_formula_name)
    outputs = output if isinstance(output, list) else [output] * len(signature.outputs)
    return replace(variant.case(name, tuple(inputs), outputs, attributes), guesses=tuple(guesses))


def _exact_input(variant: Variant, parameter: Parameter, values: list[Any]) -> Slot:
    """A vector from a list, or a matrix from a list of lists."""
    shape = (len(values), len(values[0])) if isinstance(values[0], list) else (len(values),)
    return variant.slot(parameter, shape, values=tuple(leaves(values)))


def _data_range(valid: Range | list[Range] | None, variant: Variant, parameter: Parameter, turn: int) -> Range:
    dtype = variant.dtype(parameter)
    if valid is None:
        valid = INTEGERS if "int" in dtype.kind else _FLOATS
    elif isinstance(valid, list):
        valid = valid[turn % len(valid)]
    return fitted(valid, dtype)


def _attributes(match: Match, variant: Variant, shape: Shape, turn: int) -> dict[str, Any]:
    attributes = {}
    for attribute in variant.signature.attributes:
        formula_name = match.attributes[attribute.name]
        default = match.keywords[formula_name] if attribute.default is None else attribute.default
        samples = match.reference.samples.get(formula_name, (default,))
        sample = samples[turn % len(samples)]
        attributes[attribute.name] = sample(shape, variant.dtypes[-1]) if callable(sample) else sample
    return attributes
