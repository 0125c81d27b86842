"""The table of references, and the lookup of an operator's entry."""

import inspect
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ci_runner.cases.goldens.references.activations import ACTIVATIONS
from ci_runner.cases.goldens.references.arithmetic import ARITHMETIC
from ci_runner.cases.goldens.references.entry import CONTEXT, SYNONYMS, Reference
from ci_runner.cases.goldens.references.lists import LISTS
from ci_runner.cases.goldens.references.losses import LOSSES
from ci_runner.cases.goldens.references.norms import NORMS
from ci_runner.cases.goldens.references.optimisers import OPTIMISERS
from ci_runner.cases.goldens.references.structure import STRUCTURE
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
    """The number of inputs that the formula requires."""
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
    names = (parameter, *SYNONYMS.get(parameter, "").split())
    return name_key(declared) in map(name_key, names)


def _match(reference: Reference, name: str, signature: Signature) -> Match | None:
    positional, keywords, needed = [], {}, set()
    for parameter in inspect.signature(reference.formula).parameters.values():
        has_default = parameter.default is not parameter.empty
        if parameter.kind is parameter.KEYWORD_ONLY:
            keywords[parameter.name] = parameter.default if has_default else None
            if not has_default and parameter.name not in CONTEXT:
                needed.add(parameter.name)
        else:
            positional.append(parameter)
    inputs = tuple(parameter.name for parameter in positional[: len(signature.inputs)])
    required = sum(parameter.default is parameter.empty for parameter in positional)
    attributes = _attribute_names(reference, keywords, signature)
    matched = set(attributes.values())
    fits = (
        len(signature.outputs) == reference.outputs
        and _inputs_fit(inputs, required, signature)
        and len(matched) == len(signature.attributes)
        and needed <= matched
    )
    return Match(reference, name, inputs, required, attributes, keywords) if fits else None


def _inputs_fit(inputs: tuple[str, ...], required: int, signature: Signature) -> bool:
    leading, further = signature.inputs[: len(inputs)], signature.inputs[len(inputs) :]
    return (
        required <= len(leading)
        and all(_is_called(wanted, given.name) for wanted, given in zip(inputs, leading, strict=True))
        and all(parameter.kind == "optional" for parameter in further)
    )


def _attribute_names(reference: Reference, keywords: Mapping[str, Any], signature: Signature) -> dict[str, str]:
    """The formula's name for each declared attribute that it has."""
    names = {}
    for attribute in signature.attributes:
        for keyword, default in keywords.items():
            example = reference.samples.get(keyword, (default,))[0]
            if _is_called(keyword, attribute.name) and _same_kind(attribute, example):
                names[attribute.name] = keyword
    return names


def _same_kind(attribute: Attribute, example: Any) -> bool:
    """Both are strings, or neither is: an operator that numbers its reductions may number them in any order."""
    return (attribute.type == "string") == isinstance(example, str)
