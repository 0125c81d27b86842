"""The choices that the conventions leave for each parameter and attribute of one signature."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from ci_runner.cases.rows.binding import typed_attribute
from ci_runner.cases.rows.columns import RowError
from ci_runner.cases.search.families import FAMILIES
from ci_runner.cases.search.fills import (
    ANY_SHAPE,
    ELEMENTWISE,
    FULL,
    ONE,
    OUTPUT_TYPE,
    ROW,
    Fill,
    NameRule,
    Unsure,
    constant,
    indexing,
)
from ci_runner.cases.search.names import FALLBACKS, GENERAL, INDEX_LIKE
from ci_runner.cases.search.sizes import Form
from ci_runner.domain.case import Shape
from ci_runner.domain.dtypes import DType
from ci_runner.domain.signature import Attribute, Parameter, Signature
from ci_runner.domain.spelling import snake_case

T = TypeVar("T")

_RANKS = (1, 2, 3, 4, 5)
_INDEX_BITS = 32
_ANY_VALUES = (constant(1, sure=False), constant(2, sure=False), constant(0, sure=False), constant(1, 2, sure=False))
_AFFIXES = re.compile(r"^(grad_|pd_|d_?|new_|updated_|output_)|_(grad|out|backprop)(_out)?$")


@dataclass(frozen=True)
class Choices:
    """Each tuple of options has the likeliest first. None leaves a tensor or an attribute out."""

    inputs: tuple[tuple[Fill | None, ...], ...]
    outputs: tuple[tuple[Fill | int, ...], ...]
    """A number stands for the shape of that input."""
    attributes: tuple[tuple[Any, ...], ...]
    ranks: tuple[int, ...]
    form: Form
    elementwise: bool
    """No name suggests that the axes mean anything."""

    @property
    def options(self) -> tuple[Sequence[Any], ...]:
        return (*self.inputs, *self.outputs, *self.attributes)


def choices(signature: Signature) -> Choices:
    names = [it.name for it in signature.inputs] + [it.name for it in signature.attributes]
    signs = " ".join((snake_case(signature.op_type).replace("_", " "), *map(snake_case, names)))
    conventions = [*(family for family in FAMILIES if re.search(family.signs, signs)), GENERAL]
    inputs = tuple(_input(parameter, position, conventions) for position, parameter in enumerate(signature.inputs))
    attributes = tuple(_attribute(attribute, conventions) for attribute in signature.attributes)
    leader = next((convention for convention in conventions if convention.ranks), GENERAL)
    elementwise = (
        leader is GENERAL
        and all(options[0] in (None, *ELEMENTWISE) for options in inputs)
        and not any(_needs_value(attribute) and "int" in attribute.type for attribute in signature.attributes)
    )
    ranks = _RANKS if elementwise else _distinct((*leader.ranks, *_RANKS[1:], *_RANKS[:1]))
    outputs = tuple(_output(parameter, signature, conventions) for parameter in signature.outputs)
    return Choices(inputs, outputs, attributes, ranks, leader.form, elementwise)


def _needs_value(attribute: Attribute) -> bool:
    # A required count, axis or shape has a default only because the definition's syntax wants one.
    return attribute.required and (attribute.default is None or "int" in attribute.type)


def _is_index_like(parameter: Parameter) -> bool:
    wide = all(dtype and dtype.bits >= _INDEX_BITS for dtype in parameter.dtypes)
    return wide and _is_integral(parameter) and re.search(INDEX_LIKE, snake_case(parameter.name)) is not None


def value_of(option: Any, shape: Shape, output: DType) -> Any:
    value = option.value if isinstance(option, Unsure) else option
    if value is OUTPUT_TYPE:
        return output.ge_code
    return value(shape) if callable(value) else value


def _named(tables: Iterable[Mapping[str, Sequence[T]]], name: str) -> Iterator[T]:
    for table in tables:
        for pattern, options in table.items():
            if re.fullmatch(pattern, snake_case(name)):
                yield from options


def _is_integral(parameter: Parameter) -> bool:
    return all(dtype and "int" in dtype.kind for dtype in parameter.dtypes)


def _distinct(options: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(options))


def _input(parameter: Parameter, position: int, conventions: Sequence[NameRule]) -> tuple[Fill | None, ...]:
    shapes = tuple(_named((convention.inputs for convention in conventions), parameter.name))
    values = tuple(_named((convention.integers for convention in conventions), parameter.name))
    if parameter.value_dependent:
        options = (*values, *_ANY_VALUES)
    elif _is_index_like(parameter):
        options = (*values, *(indexing(fill) for fill in (*shapes, *ANY_SHAPE)))
    elif parameter.scalar:
        options = (*(fill for fill in shapes if fill in ELEMENTWISE[1:]), ONE)
    elif parameter.kind == "dynamic" and ROW in shapes:
        # The tensors of two lists go in pairs, element by element.
        options = ANY_SHAPE
    else:
        # The first input is the main one, whatever a name such as `scale` means in a later place.
        general = set(_named((GENERAL.inputs,), parameter.name)) if position == 0 else set()
        likely = (*shapes, *(values if _is_integral(parameter) and position else ()))
        options = (*(fill for fill in likely if fill not in general), *ANY_SHAPE)
    return _distinct((None, *options) if parameter.kind == "optional" and position else options)


def _output(parameter: Parameter, signature: Signature, conventions: Sequence[NameRule]) -> tuple[Fill | int, ...]:
    """An output that is named after an input, as `grad_x` is, has that input's shape."""
    name = snake_case(parameter.name)
    stems = (name, _AFFIXES.sub("", name))
    sources = (position for position, it in enumerate(signature.inputs) if snake_case(it.name) in stems)
    return _distinct((*sources, *_named((convention.outputs for convention in conventions), name), FULL, *ANY_SHAPE))


def _attribute(attribute: Attribute, conventions: Sequence[NameRule]) -> tuple[Any, ...]:
    usual = [it for it in _named((it.attributes for it in conventions), attribute.name) if _suits(it, attribute)]
    others, default = FALLBACKS.get(attribute.type, (Unsure(()),)), attribute.default
    if default is None:
        options = (*usual, *(() if attribute.required else (None,)), *others)
    elif _needs_value(attribute):
        options = (*usual, Unsure(default), *others)
    elif OUTPUT_TYPE in usual and attribute.name != "dtype":
        # The default suits one variant at most.
        options = (*usual, default)
    else:
        options = (default, *usual, *(it if isinstance(it, Unsure) else Unsure(it) for it in others))
    return _distinct(options)


def _suits(option: Any, attribute: Attribute) -> bool:
    value = option.value if isinstance(option, Unsure) else option
    if value is OUTPUT_TYPE:
        return attribute.type == "int"
    try:
        typed_attribute(value((8,) * 4) if callable(value) else value, attribute)
    except RowError:
        return False
    return True
