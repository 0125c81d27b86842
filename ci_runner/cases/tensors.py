"""Conversion between numpy and torch, including the dtypes that torch cannot convert by itself."""

from typing import Any

import ml_dtypes
import numpy as np

from ci_runner.domain.case import Array

_BY_BITS = {"bfloat16": "int16", "float8_e4m3fn": "uint8", "float8_e5m2": "uint8", "float8_e8m0fnu": "uint8"}


def to_torch(array: Array) -> Any:
    import torch

    array, name = np.require(array, requirements=("C", "W")), array.dtype.name
    if name in _BY_BITS:
        return torch.from_numpy(array.view(_BY_BITS[name])).view(getattr(torch, name))
    return torch.from_numpy(array.astype(np.int8) if name == "int4" else array)


def to_numpy(value: Any) -> Array:
    """A torch tensor, or anything that numpy takes for an array."""
    if not hasattr(value, "detach"):
        return np.asarray(value)
    import torch

    tensor = value.detach().cpu().resolve_conj().resolve_neg()
    name = str(tensor.dtype).removeprefix("torch.")
    if name in _BY_BITS:
        return np.asarray(
            tensor.contiguous().view(getattr(torch, _BY_BITS[name])).numpy().view(getattr(ml_dtypes, name))
        )
    return np.asarray((torch.view_as_real(tensor) if name == "complex32" else tensor).numpy())
