"""The formulas in a kernel's declaration. They have Python's syntax but are untrusted, so Python never runs them."""

import ast
import operator
from collections.abc import Callable, Mapping
from typing import Any

from ci_runner.domain.case import TensorSpec

_LONGEST_CHARACTERS = 400
_BINARY: Mapping[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_FUNCTIONS: Mapping[str, Callable[..., Any]] = {"min": min, "max": max, "ceil_div": lambda a, b: -(-a // b)}
_PROPERTIES: Mapping[str, Callable[[TensorSpec], Any]] = {
    "shape": lambda tensor: tensor.shape,
    "size": lambda tensor: tensor.elements,
    "nbytes": lambda tensor: tensor.device_bytes,
    "dtype": lambda tensor: tensor.dtype,
}


def names_in(formula: str) -> set[str]:
    """The variables that a formula reads. Raises `ValueError` if the formula does not parse."""
    nodes = list(ast.walk(_parse(formula)))
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    return {node.id for node in nodes if isinstance(node, ast.Name) and node not in called}


def evaluate(formula: str, variables: Mapping[str, Any]) -> Any:
    """Raises `ValueError`."""

    def value(node: ast.expr | None) -> Any:
        match node:
            case None:
                return None
            case ast.Constant(int() | float() as constant):
                return constant
            case ast.Name(name) if name in variables:
                return variables[name]
            case ast.Attribute(owner, name) if name in _PROPERTIES and isinstance(tensor := value(owner), TensorSpec):
                return _PROPERTIES[name](tensor)
            case ast.Tuple(items):
                return tuple(map(value, items))
            case ast.Subscript(shape, index):
                return value(shape)[value(index)]
            case ast.Slice(lower, upper, step):
                return slice(value(lower), value(upper), value(step))
            case ast.UnaryOp(ast.USub(), operand):
                return -value(operand)
            case ast.BinOp(left, sign, right) if type(sign) in _BINARY:
                operands = value(left), value(right)
                if isinstance(sign, ast.Add) or not any(isinstance(operand, tuple) for operand in operands):
                    return _BINARY[type(sign)](*operands)
            case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
                return _FUNCTIONS[name](*map(value, arguments))
        raise ValueError(
            f"{ast.unparse(node)!r} has no meaning here. A formula has numbers, attributes, + - * / // %, "
            f"{', '.join(_FUNCTIONS)}, and a tensor's {', '.join(_PROPERTIES)}"
        )

    try:
        return value(_parse(formula))
    except (ArithmeticError, LookupError, TypeError) as error:
        raise ValueError(str(error)) from None


def _parse(formula: str) -> ast.expr:
    if len(formula) > _LONGEST_CHARACTERS:
        raise ValueError(f"a formula has at most {_LONGEST_CHARACTERS} characters")
    try:
        return ast.parse(formula.strip(), mode="eval").body
    except SyntaxError as error:
        raise ValueError(f"{formula!r} is no formula: {error.msg}") from None
