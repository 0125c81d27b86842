"""One row of the table of references, and the words in which its formula names inputs and attributes."""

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
"""What else a definition may call a formula's parameter. Letter case and underscores do not count."""

CONTEXT = ("unit",)
"""Keyword parameters that are no attributes. `unit` is the relative spacing of the first input's dtype."""


@dataclass(frozen=True)
class Reference:
    names: str
    """The operators that it stands for, without a version suffix."""
    formula: Callable[..., Any]
    """Takes the inputs as float64 or int64 tensors and, by keyword, the attributes."""
    integers: bool = False
    """It holds for integer inputs too."""
    bitwise: bool = False
    """The result is a pattern of bits, so it never saturates."""
    outputs: int = 1

    # The rest shapes generated cases.
    ranges: Mapping[str, Range | list[Range]] = field(default_factory=dict)
    """Valid data, by input. The cases take turns over a list."""
    scalars: str = ""
    """The inputs with one element."""
    samples: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    """Attribute values to take turns over. A function gets the case's shape and its last output's dtype."""
    ranks: tuple[int, ...] = (1, 2, 3, 4, 5)
    shapes: Callable[[Shape], Mapping[str, Shape | list[Any]]] = lambda shape: {}
    """The inputs that do not have the case's shape: another shape, or exact values in a list or a list of lists."""
    output: Callable[[Shape, Mapping[str, Any]], Shape | list[Shape]] = lambda shape, attributes: shape
    largest: str = "tiles"
    """The last size to generate, where a larger one would overflow or take long."""


class Either:
    """Answers that are all right, element by element: the two sides of a kink, or two usual approximations."""

    def __init__(self, *answers: Any) -> None:
        self.answers = answers


class _Lazy:
    """Planning reads the table, and must not pay for torch."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return getattr(import_module(self._module), name)


torch = _Lazy("torch")
functional = _Lazy("torch.nn.functional")
