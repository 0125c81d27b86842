"""What the host code around a `<<<>>>` would work out, from the kernel's declaration."""

import re
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ci_runner.domain.bare import PLACEHOLDER, STRUCT, WORKSPACE, Argument, BareKernel, Formula
from ci_runner.domain.case import Case, Shape
from ci_runner.domain.dtypes import DType
from ci_runner.domain.errors import CaseFault
from ci_runner.domain.formula import evaluate

ENTRY = "npuci_launch"

_STRUCT_BYTES = 4096
_MOST_BLOCKS = 65535


@dataclass(frozen=True)
class DeclaredCall:
    code: str
    """The C++ of `ENTRY`, which calls the kernel."""
    data: bytes
    """The numbers that the code reads, so that cases of every size share a build."""
    blocks: int
    workspace_bytes: int


class BareHost:
    def __init__(self, kernel: BareKernel) -> None:
        self._kernel = kernel
        self.signature = kernel.signature

    def infer(self, case: Case) -> tuple[Shape | None, ...]:
        kernel, formulas = self._kernel, _Formulas(self._kernel, case)
        in_place = {name: f"{name}.shape" for name in kernel.inputs}
        shapes = ({**in_place, **kernel.shapes}.get(name) for name in kernel.outputs)
        return tuple(None if shape is None else formulas.shape(shape) for shape in shapes)

    def call(self, case: Case) -> DeclaredCall:
        kernel, formulas = self._kernel, _Formulas(self._kernel, case)
        names = (*kernel.inputs, *kernel.outputs, WORKSPACE)
        call = _Call({name: position for position, name in enumerate(names)}, formulas)
        arguments = "".join(f", {call.argument(argument)}" for argument in kernel.arguments)
        entry = PLACEHOLDER.sub(lambda found: formulas.template_argument(found[1]), kernel.entry)
        parameters = "".join(f"GM_ADDR npuci_{position}, " for position in range(len(names)))
        lines = (
            f"static void {ENTRY}({parameters}GM_ADDR npuci_data) {{",
            *call.statements,
            f"npuci::bare::Launch(&{entry}{arguments});",
            "}",
        )
        blocks, workspace = formulas.count(kernel.block_dim, _MOST_BLOCKS), formulas.count(kernel.workspace, 1 << 62)
        return DeclaredCall("\n".join(lines), bytes(call.data), blocks, workspace)


class _Formulas:
    """The declaration's formulas, for one case. Each method raises `CaseFault`."""

    def __init__(self, kernel: BareKernel, case: Case) -> None:
        self._name = kernel.name
        self._variables = {
            **kernel.attributes,
            **case.attributes,
            **dict(zip(kernel.outputs, case.outputs, strict=False)),
            **dict(zip(kernel.inputs, case.inputs, strict=True)),
        }

    def number(self, formula: Formula) -> int | float:
        value = self._value(formula)
        if isinstance(value, float) or (isinstance(value, int) and -(1 << 63) <= value < 1 << 64):
            return value
        raise self._fault(formula, f"it gives {value}, and not a number of at most 64 bits")

    def count(self, formula: Formula, most: int) -> int:
        value = self._value(formula)
        if isinstance(value, int) and 0 <= value <= most:
            return value
        raise self._fault(formula, f"it gives {value}, and not an integer from 0 to {most}")

    def shape(self, formula: str) -> Shape:
        value = self._value(formula)
        shape = value if isinstance(value, tuple) else (value,)
        if all(isinstance(size, int) and size >= 0 for size in shape):
            return shape
        raise self._fault(formula, f"it gives {value}, and not a shape")

    def template_argument(self, formula: str) -> str:
        value = self._value(formula)
        return value.cpp if isinstance(value, DType) else str(self.number(formula)).lower()

    def _value(self, formula: Formula) -> Any:
        try:
            return evaluate(formula, self._variables) if isinstance(formula, str) else formula
        except ValueError as error:
            raise self._fault(formula, str(error)) from None

    def _fault(self, formula: Formula, cause: str) -> CaseFault:
        return CaseFault(f"{formula!r} in the declaration of {self._name}: {cause}")


class _Call:
    def __init__(self, pointers: Mapping[str, int], formulas: _Formulas) -> None:
        self._pointers, self._formulas = pointers, formulas
        self.data = bytearray()
        self.statements: list[str] = []

    def argument(self, argument: Argument) -> str:
        if isinstance(argument, Mapping):
            return self._struct(argument)
        if isinstance(argument, str) and argument.strip() in self._pointers:
            return f"npuci::bare::Address{{npuci_{self._pointers[argument.strip()]}}}"
        number = self._formulas.number(argument)
        integer_code = "q" if number < 0 else "Q"
        kind, code = ("double", "d") if isinstance(number, float) else ("int64_t", integer_code)
        return f"npuci::bare::Number<{kind}>{{{self._place(struct.pack(code, number))}}}"

    def _struct(self, fields: Mapping[str, Formula]) -> str:
        """The struct starts as zeros, and each core writes the same values into it."""
        kind, place = re.sub(r"\s+", " ", str(fields[STRUCT])), self._place(bytes(_STRUCT_BYTES))
        pointer = f"reinterpret_cast<{kind}*>({place})"
        limit = f"a struct argument has at most {_STRUCT_BYTES} bytes"
        self.statements.append(f'static_assert(sizeof({kind}) <= {_STRUCT_BYTES}, "{limit}");')
        for name, formula in fields.items():
            if name != STRUCT:
                self.statements.append(f"npuci::bare::Assign({pointer}->{name}, {self.argument(formula)});")
        return f"npuci::bare::Struct<{kind}>{{{pointer}}}"

    def _place(self, content: bytes) -> str:
        """Appends the content at a 32-byte boundary, from which a kernel may copy. Gives its address in C++."""
        offset = len(self.data)
        self.data += content + bytes(-len(content) % 32)
        return f"npuci_data + {offset}"
