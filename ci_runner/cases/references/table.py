"""The table of references, and which entry, if any, is an operator."""

import inspect
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ci_runner.cases.references.activations import ACTIVATIONS
from ci_runner.cases.references.arithmetic import ARITHMETIC
from ci_runner.cases.references.entry import CONTEXT, SYNONYMS, Reference
from ci_runner.cases.references.lists import LISTS
from ci_runner.cases.references.losses import LOSSES
from ci_runner.cases.references.norms import NORMS
from ci_runner.cases.references.optimisers import OPTIMISERS
from ci_runner.cases.references.structure import STRUCTURE
from ci_runner.domain.operator import Operator
from ci_runner.domain.signature import Attribute, Signature
from ci_runner.domain.spelling import name_key

REFERENCES = (*ARITHMETIC, *ACTIVATIONS, *LOSSES, *NORMS, *OPTIMISERS, *STRUCTURE, *LISTS)

_VERSION = re.compile(r"(_?v\d+|_d|_custom|_with_agent)(?=_|$)")


@dataclass(frozen=True)
class Match:
    reference: Reference
    name: str
    inputs: tuple[str, ...]
    """The formula's name for each leading input. The signature's further inputs are optional, and not covered."""
    required: int
    """How many of them the formula cannot do without."""
    attributes: Mapping[str, str]
    """The formula's name for each declared attribute."""
    keywords: Mapping[str, Any]
    """The formula's keyword parameters, with its defaults, or None."""


def find_reference(operator: Operator, signature: Signature) -> Match | None:
    """The entry whose name, inputs, outputs and attributes are all the operator's."""
    key = name_key(_VERSION.sub("", operator.name.lower()))
    for reference in REFERENCES:
        for name in reference.names.split():
            if name_key(name) == key and (match := _match(reference, name, signature)):
                return match
    return None


def _is_called(parameter: str, declared: str) -> bool:
    return name_key(declared) in map(name_key, (parameter, *SYNONYMS.get(parameter, "").split()))


def _match(reference: Reference, name: str, signature: Signature) -> Match | None:
    parameters = inspect.signature(reference.formula).parameters.values()
    positional = [p for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
    inputs = tuple(p.name for p in positional[: len(signature.inputs)])
    required = sum(p.default is p.empty for p in positional)
    keywords = {p.name: None if p.default is p.empty else p.default for p in parameters if p.kind is p.KEYWORD_ONLY}
    needed = {p.name for p in parameters if p.kind is p.KEYWORD_ONLY and p.default is p.empty} - set(CONTEXT)
    attributes = {
        attribute.name: keyword
        for attribute in signature.attributes
        for keyword, default in keywords.items()
        if _is_called(keyword, attribute.name) and _same_kind(attribute, reference.samples.get(keyword, (default,))[0])
    }
    fits = (
        len(signature.outputs) == reference.outputs
        and required <= len(signature.inputs)
        and all(_is_called(wanted, given.name) for wanted, given in zip(inputs, signature.inputs, strict=False))
        and all(parameter.kind == "optional" for parameter in signature.inputs[len(inputs) :])
        and len(set(attributes.values())) == len(signature.attributes)
        and needed <= set(attributes.values())
    )
    return Match(reference, name, inputs, required, attributes, keywords) if fits else None


def _same_kind(attribute: Attribute, example: Any) -> bool:
    """A reduction given by number may count its modes in any order, so it is not one given by name."""
    return (attribute.type == "string") == isinstance(example, str)
