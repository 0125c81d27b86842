"""A case's inputs: drawn or read, and then prepared by the operator's input plugin."""

import math
import sys

import numpy as np

from ci_runner.cases import data
from ci_runner.cases.context import CaseContext
from ci_runner.cases.goldens import arguments
from ci_runner.cases.goldens.plugins import Hook, may_prepare_inputs
from ci_runner.domain.case import Array, ArraySlot, TensorSpec, flatten
from ci_runner.domain.errors import CaseFault


def make_inputs(context: CaseContext, *, prepared: bool = True) -> tuple[ArraySlot, ...]:
    """With `prepared=False`, the inputs are returned as drawn, and the input plugin is not called."""
    case = context.case
    tensors = list(flatten(case.inputs))
    arrays = [_unprepared(context, tensor, position) for position, tensor in enumerate(tensors)]
    if prepared and (hook := _input_hook(context)):
        keywords = {**context.keywords(), "input_ranges": arguments.input_ranges(case)}
        torch_was_seeded = "torch" in sys.modules
        answer = context.call(hook, arguments.nested(arrays, case.inputs), keywords)
        if not torch_was_seeded and "torch" in sys.modules:
            # The plugin has just imported torch, so torch's generator had no seed during this call.
            return make_inputs(context)
        # A plugin that returns nothing has edited the arrays in place.
        changed = arrays if answer is None else arguments.returned_arrays(answer, case.inputs, hook.source, "input")
        arrays = [_as_input(array, tensor, hook.source) for array, tensor in zip(changed, tensors, strict=True)]
    return arguments.nested(arrays, case.inputs)


def inputs_are_drawn(context: CaseContext) -> bool:
    """Whether the inputs follow from the seed alone."""
    from_files = any(tensor.data_file for tensor in flatten(context.case.inputs))
    return not from_files and not may_prepare_inputs(context.root, context.operator)


def _unprepared(context: CaseContext, tensor: TensorSpec, position: int) -> Array:
    if tensor.data_file:
        return _as_input(context.read_file(tensor), tensor, tensor.data_file)
    return data.make_input(tensor, context.generator(position))


def _input_hook(context: CaseContext) -> Hook | None:
    try:
        return context.plugin.customize_inputs
    except CaseFault:
        if may_prepare_inputs(context.root, context.operator):
            raise
        return None  # The golden's stage reports the fault, after the launch.


def _as_input(array: Array | None, tensor: TensorSpec, source: str) -> Array:
    """Kernels read flat memory, so any array with the right number of elements will do."""
    shape = data.array_shape(tensor)
    if array is None or array.size != math.prod(shape):
        found = "None" if array is None else f"shape {array.shape}"
        raise CaseFault(f"{source} gives {found} for an input of shape {shape}. Make it agree with the row")
    with np.errstate(all="ignore"):
        return np.array(array.reshape(shape), tensor.dtype.numpy, order="C")
