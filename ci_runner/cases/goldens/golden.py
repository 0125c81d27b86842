"""A case's golden: from the row's files, else from the operator's plugin, else from a built-in reference."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ci_runner.cases import data
from ci_runner.cases.context import CaseContext
from ci_runner.cases.goldens import arguments
from ci_runner.cases.goldens.criteria import PROMOTING
from ci_runner.cases.goldens.plugin_scope import PluginRaised
from ci_runner.cases.goldens.plugins import Hook
from ci_runner.cases.goldens.references.evaluation import NotCovered, evaluate
from ci_runner.cases.goldens.references.table import find_reference
from ci_runner.cases.tensors import to_torch
from ci_runner.domain.case import Array, ArraySlot, TensorSpec, each
from ci_runner.domain.errors import CaseFault
from ci_runner.domain.socs import HF32_MANTISSA_BITS
from ci_runner.precision.hf32 import to_hf32


@dataclass(frozen=True)
class Golden:
    source: str
    """The plugin, the data files or the built-in reference."""
    outputs: tuple[Array | None, ...]
    """One for each output tensor of the case, with lists flattened. None where the golden skips it."""
    inputs: tuple[ArraySlot, ...] = ()
    third_party: tuple[Array | None, ...] | None = None
    alternatives: tuple[tuple[Array, ...], ...] | None = None
    """For each output, all the answers that a built-in reference takes as right."""

    @property
    def complete(self) -> bool:
        return all(array is not None for array in self.outputs)

    def has_the_sizes_of(self, tensors: Sequence[TensorSpec]) -> bool:
        pairs = zip(self.outputs, tensors, strict=True)
        return all(array is not None and _fits(array, tensor) for array, tensor in pairs)


@dataclass(frozen=True)
class NoGolden:
    reason: str


def compute_golden(context: CaseContext, inputs: Sequence[ArraySlot]) -> Golden | NoGolden:
    """Does not change `inputs`. Raises `CaseStopped`."""
    if files := [tensor.data_file for tensor in context.outputs if tensor.data_file]:
        arrays = tuple(context.read_file(tensor) if tensor.data_file else None for tensor in context.outputs)
        return Golden(", ".join(files), arrays, tuple(inputs))
    if (hook := context.plugin.golden) is None:
        return _from_reference(context, inputs) or NoGolden(_how_to_add_one(context))
    outputs = _returned(context, _call_in_either_precision(context, hook, inputs), hook.source)
    if all(array is None for array in outputs):
        return _from_reference(context, inputs) or NoGolden(f"{hook.source} returns None for every output")
    _require_sizes(context, outputs, hook.source)
    return Golden(hook.source, tuple(outputs), tuple(inputs), _third_party(context, inputs))


def _how_to_add_one(context: CaseContext) -> str:
    operator = context.operator
    usual = f"{operator.folder}/tests/assets/golden.py"
    if (context.root / usual).is_file():
        line = f'__golden__ = {{"kernel": {{"{operator.name}": "FUNCTION"}}}}'
        return f"no golden: {usual} registers none for this kernel. Add `{line}`"
    return f"no golden. `npu-kernel-ci init {operator.path}` writes one to start from"


def _call_in_either_precision(context: CaseContext, hook: Hook, inputs: Sequence[ArraySlot]) -> Any:
    """Some goldens accept only the operator's own dtypes, and others only the dtypes that torch takes from numpy."""
    operands = _operands(context, inputs)
    preferred = any(criterion.standard in PROMOTING for criterion in context.criteria)
    failures = {}
    for promote in (preferred, not preferred):
        given = arguments.promoted_inputs(operands, context.case.inputs) if promote else each(operands, np.copy)
        keywords = {**context.keywords(promote=promote), "golden_mode": "Promote" if promote else "Enable"}
        try:
            return context.call(hook, given, keywords)
        except PluginRaised as failure:
            failures[promote] = failure
    raise failures[False]


def _operands(context: CaseContext, inputs: Sequence[ArraySlot]) -> Sequence[ArraySlot]:
    """Under `hf32`, the matmul's operands as this npuArch rounds them."""
    if all(criterion.standard != "hf32" for criterion in context.criteria):
        return inputs
    bits = HF32_MANTISSA_BITS.get(context.soc.npu_arch, 10)
    rounded = each(inputs[:2], lambda array: to_hf32(array, bits) if array.dtype == np.float32 else array)
    return (*rounded, *inputs[2:])


def _returned(context: CaseContext, answer: Any, source: str) -> list[Array | None]:
    try:
        return arguments.returned_arrays(answer, context.case.outputs, source, "output")
    except CaseFault as fault:
        if context.case.file is None and not context.signature.outputs:
            raise PluginRaised(f"no row says which inputs are updated, and {fault.reason}") from None
        raise


def _require_sizes(context: CaseContext, outputs: Sequence[Array | None], source: str) -> None:
    """A row and a golden that disagree on a shape are the test's fault, whatever the kernel does."""
    case, plugin = context.case, context.plugin
    if case.file is None or case.unknown_shapes or plugin.pre_compare or plugin.compare:
        return
    for name, array, tensor in zip(context.output_names, outputs, context.outputs, strict=True):
        if array is not None and not _fits(array, tensor):
            disagreement = f"output {name} has shape {tensor.shape}, but {source} gives {array.shape}"
            raise context.row_fault(f"{disagreement}. Correct one of them")


def _fits(array: Array, tensor: TensorSpec) -> bool:
    return array.size in (tensor.elements, math.prod(data.array_shape(tensor)))


def _third_party(context: CaseContext, inputs: Sequence[ArraySlot]) -> tuple[Array | None, ...] | None:
    hook = context.plugin.third_party
    if hook is None or all(criterion.standard != "cross_check" for criterion in context.criteria):
        return None
    try:
        with hook.scope.running(hook.source):
            tensors = each(inputs, lambda array: to_torch(array.copy()))
        answer = context.call(hook, tensors, context.keywords())
        return tuple(arguments.returned_arrays(answer, context.case.outputs, hook.source, "output"))
    except CaseFault:
        # A third-party reference is often written for a GPU. If it cannot run here, the standard is `mixed`.
        if context.standard == "cross_check":
            raise
        return None


def _from_reference(context: CaseContext, inputs: Sequence[ArraySlot]) -> Golden | NoGolden | None:
    """None if no built-in reference matches this operator."""
    match = find_reference(context.operator, context.signature)
    if match is None:
        return None
    source = f"built-in reference {match.name}"
    try:
        answers = evaluate(match, context.signature, context.case, _operands(context, inputs))
    except NotCovered as why:
        return NoGolden(f"no golden, and the {source} {why}")
    return Golden(source, tuple(first for first, *_ in answers), tuple(inputs), alternatives=tuple(answers))
