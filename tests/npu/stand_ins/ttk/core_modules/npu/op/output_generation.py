"""A case's outputs, by the file of this name."""

from ttk.tensors import Tensor


def __output_shape_needs_golden(unknown):
    if unknown:
        raise RuntimeError("beside an output of unknown shape, each output needs a golden")


def outputs_of(tensors, inplace, unknown):
    outputs = []
    for index, (shape, dtype) in enumerate(tensors):
        if index < len(inplace) and inplace[index] is not None:
            outputs.append(inplace[index])
        else:
            outputs.append(__output_shape_needs_golden(unknown) if shape is None else Tensor(shape, dtype))
    return outputs + [Tensor((9 * len(unknown),), "int64")] * bool(unknown)
