"""The bytes that outputs hold before a launch, and the elements that a kernel leaves as they were.

A kernel can write any value, so one fill proves nothing. An element is unwritten if it keeps each of two fills.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ci_runner.domain.case import Array, ArraySlot, Case, TensorSpec, members
from ci_runner.domain.findings import Buffer, Finding, Kind, Severity
from ci_runner.domain.signature import Signature


@dataclass(frozen=True)
class OutputFill:
    floats: int
    others: int
    workspace: int | None = None
    """None leaves TTK's random bytes."""

    def byte_of(self, tensor: TensorSpec) -> int:
        """In numpy, a 4-bit element has a byte of its own."""
        byte = self.floats if tensor.dtype.kind in ("float", "complex") else self.others
        return byte & 15 if tensor.dtype.bits == 4 else byte

    def kept_in(self, array: Array, tensor: TensorSpec) -> Array:
        width = max(tensor.dtype.bits // 8, 1)
        elements = np.ascontiguousarray(array).reshape(-1).view(np.uint8).reshape(-1, width)
        return np.asarray((elements == self.byte_of(tensor)).all(axis=1))


POISON = OutputFill(0xFF, 0xAA)
"""NaN in float types, as on the model, and an integer that is rarer than -1."""
SECOND_POISON = OutputFill(0x55, 0x55)
ZEROS = OutputFill(0, 0, 0)


def may_be_unwritten(signature: Signature, case: Case, outputs: Sequence[ArraySlot]) -> bool:
    """For a launch under `POISON`."""
    return any(POISON.kept_in(array, tensor).any() for _, _, tensor, array in _filled(signature, case, outputs))


def unwritten(
    signature: Signature, case: Case, first: Sequence[ArraySlot], second: Sequence[ArraySlot]
) -> Iterator[Finding]:
    """From a launch under each poison. As on the model, one untouched output of several is only a warning."""
    outputs = list(_filled(signature, case, first))
    for (name, parameter, tensor, array), (*_, again) in zip(outputs, _filled(signature, case, second), strict=True):
        if array.shape != again.shape:
            continue
        kept = POISON.kept_in(array, tensor) & SECOND_POISON.kept_in(again, tensor)
        if count := int(kept.sum()):
            index = int(kept.argmax())
            yield Finding(
                Kind.UNWRITTEN_OUTPUT,
                Severity.WARNING if kept.all() and len(case.outputs) > 1 else Severity.ERROR,
                f"{count} of the {kept.size} elements of {name} are never written, the first at index {index}",
                elements=count,
                buffer=Buffer(name, "output", tensor.device_bytes, parameter),
                offset=index * tensor.dtype.bits // 8 if tensor.dtype.bits > 1 else index,
            )


def _filled(
    signature: Signature, case: Case, outputs: Sequence[ArraySlot]
) -> Iterator[tuple[str, str, TensorSpec, Array]]:
    """Each output tensor that is no input, with its own name and its parameter's."""
    for index, (parameter, slot) in enumerate(zip(signature.results(case.inplace), case.outputs, strict=True)):
        whole = f"output {parameter.name}"
        for member, (tensor, array) in enumerate(zip(members(slot), members(outputs[index]), strict=True)):
            if index not in case.inplace:
                yield f"{whole}[{member}]" if isinstance(slot, tuple) else whole, whole, tensor, array
