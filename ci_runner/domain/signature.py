"""What an operator's compiled definition says, for one SoC."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ci_runner.domain.dtypes import DType


@dataclass(frozen=True)
class Parameter:
    """An input or an output. `dtypes` and `formats` run parallel over all parameters: position i is one variant."""

    name: str
    kind: Literal["required", "optional", "dynamic"]
    dtypes: tuple[DType | None, ...]
    """None stands for a type that no array can hold, such as a string."""
    formats: tuple[str, ...]
    value_dependent: bool = False
    """Tiling or shape inference reads its values."""
    scalar: bool = False
    """The definition declares it a scalar, or a list of scalars."""
    initial_value: float | None = None
    """What the framework fills an output with before the launch."""
    shape_depends_on_data: bool = False
    """The kernel reports this output's shape: `OutputShapeDependOnCompute`."""


AttributeType = Literal["bool", "int", "float", "string", "list_bool", "list_int", "list_float", "list_list_int"]


@dataclass(frozen=True)
class Attribute:
    name: str
    type: AttributeType
    required: bool
    default: Any = None


@dataclass(frozen=True)
class Signature:
    op_type: str
    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    attributes: tuple[Attribute, ...] = ()

    def results(self, inplace: Mapping[int, int]) -> tuple[Parameter, ...]:
        """The parameter behind each of a case's outputs. An operator that declares no output updates its inputs."""
        return self.outputs or tuple(self.inputs[source] for _, source in sorted(inplace.items()))

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return (*self.inputs, *self.outputs)

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the parameters, and then of the attributes."""
        return (*(it.name for it in self.parameters), *(it.name for it in self.attributes))

    @property
    def variants(self) -> int:
        return min((len(parameter.dtypes) for parameter in self.parameters), default=0)
