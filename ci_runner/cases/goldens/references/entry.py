"""One entry of the table of references, and the names that its formula gives to inputs and attributes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from ci_runner.domain.case import Range, Shape

SYNONYMS = {
    "x": "x1 self input input_x input_data a features input_feature predict predictions src var",
    "other": "x2 y b exponent",
    "grad": "grads dy dout gradient gradients grad_output grad_out input_gradient input_dy input_grad",
    "result": "y out output outputs activations",
    "target": "targets label labels y",
    "scalar": "value alpha x3 fill_value",
    "low": "min clip_value_min",
    "high": "max clip_value_max",
    "dim": "axis axes dimension d",
    "keepdim": "keepdims",
    "lambd": "lambda",
    "negative_slope": "slope",
    "eps": "epsilon",
}
"""The other names that a definition may give to a formula's parameter. Letter case and underscores do not count."""

CONTEXT = ("unit",)
"""Keyword parameters that are not attributes. `unit` is the relative spacing of the first input's dtype."""


@dataclass(frozen=True)
class Reference:
    names: str
    """The operators that the entry stands for, separated by spaces, without a version suffix."""
    formula: Callable[..., Any]
    """A function of the inputs, as float64 or int64 tensors, and of the attributes, by keyword.

    A keyword's default is the value for an operator that lacks the attribute. Values to try belong in `samples`.
    """
    integers: bool = False
    """The formula is right for integer inputs too."""
    bitwise: bool = False
    """The result is a pattern of bits, so it never saturates."""
    outputs: int = 1

    # The remaining fields describe the generated cases.
    ranges: Mapping[str, Range | list[Range]] = field(default_factory=dict)
    """The valid data of each input. From a list, each case takes the next range."""
    scalars: str = ""
    """The inputs with one element."""
    samples: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    """The values of each attribute, used in turn. A function gets the case's shape and its last output's dtype."""
    ranks: tuple[int, ...] = (1, 2, 3, 4, 5)
    shapes: Callable[[Shape], Mapping[str, Shape | list[Any]]] = lambda shape: {}
    """The inputs that do not have the case's shape: another shape, or exact values in a list or a list of lists."""
    output: Callable[[Shape, Mapping[str, Any]], Shape | list[Shape]] = lambda shape, attributes: shape
    """The shape of all outputs, or a list with the shape of each."""
    largest: str = "tiles"
    """The last size to generate, where a larger one would overflow or take long."""


class Either:
    """Answers that are all right, element by element: the two sides of a kink, or two usual approximations."""

    def __init__(self, *answers: Any) -> None:
        self.answers = answers


class _LazyModule:
    """A module that is imported on first use. Planning reads the table, and must not wait for torch to load."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return getattr(import_module(self._module), name)


torch = _LazyModule("torch")
functional = _LazyModule("torch.nn.functional")
