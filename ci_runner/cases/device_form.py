"""Converts a numpy array to its bytes on a device, and back. The two differ for 4-bit types, which a device packs."""

import numpy as np

from ci_runner.domain.case import Array, TensorSpec
from ci_runner.domain.errors import OperatorFault

SHAPE_WORDS = 9
"""A kernel reports a data-dependent shape as its rank and up to eight dimensions."""


def to_device(array: Array, tensor: TensorSpec) -> Array:
    data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    if tensor.dtype.bits != 4:
        return data
    pairs = np.pad(data & 15, (0, data.size % 2)).reshape(-1, 2)
    packed: Array = pairs[:, 0] | pairs[:, 1] << 4
    return packed


def from_device(data: Array, tensor: TensorSpec) -> Array:
    dtype = tensor.dtype
    if dtype.bits == 1:
        return data[: tensor.device_bytes]
    if dtype.bits == 4:
        data = np.stack([data & 15, data >> 4], axis=1).reshape(-1)[: tensor.elements]
    else:
        data = data[: tensor.device_bytes]
    return data.view(dtype.numpy).reshape((*tensor.shape, 2) if dtype.name == "complex32" else tensor.shape)


def cut_to_reported(array: Array, words: Array) -> Array:
    rank = int(words[0]) & 0x7FFFFFFF  # The bit above says that the dimensions have 64 bits.
    if not words.any():
        return array
    shape = tuple(map(int, words[1 : 1 + rank]))
    count = int(np.prod(shape, dtype=object))
    if rank >= SHAPE_WORDS or count > array.size:
        raise OperatorFault(
            f"the kernel reports an output of rank {rank} and shape {shape}, which {array.shape} cannot hold"
        )
    return array.reshape(-1)[:count].reshape(shape)
