"""The device's blocked layouts, made from row-major data. Padding is zero, as kernels rely on."""

import math

import numpy as np

from ci_runner.domain.case import Array, Shape


def to_format(array: Array, source: str, target: str, shape: Shape) -> Array | None:
    """Converts `array` from the format `source` to `target` with `shape`. None if no such conversion is known."""
    if target.startswith("FRACTAL_NZ") and array.ndim >= 2 and len(shape) >= 4:
        blocked = _split(_split(array, -1, shape[-1]), -3, shape[-2])
        converted = np.moveaxis(blocked, -2, -4)
    elif len(source) != array.ndim or not {"N", "C"} <= set(source) or len(shape) < 4:
        return None
    else:
        spatial = [source.index(axis) for axis in "DHW" if axis in source]
        ordered = array.transpose(source.index("N"), *spatial, source.index("C"))
        # C1 stands before the height, and after the depth where there is one.
        c1_axis = 2 if "D" in source else 1
        converted = np.moveaxis(_split(ordered, -1, shape[-1]), -2, c1_axis)
        if target in ("FRACTAL_Z", "FRACTAL_Z_3D"):
            converted = _split(np.moveaxis(converted, 0, -2), -2, shape[-2])
        elif target not in ("NC1HWC0", "NDC1HWC0"):
            return None
    return np.ascontiguousarray(converted).reshape(shape) if converted.size == math.prod(shape) else None


def _split(array: Array, axis: int, block: int) -> Array:
    """Pads an axis to whole blocks, and makes it two: the block, and the place in it."""
    axis, block = axis % array.ndim, max(block, 1)
    before, size, after = array.shape[:axis], array.shape[axis], array.shape[axis + 1 :]
    blocks = -(-size // block)
    padded = np.zeros((*before, blocks * block, *after), array.dtype)
    padded[(slice(None),) * axis + (slice(size),)] = array
    return padded.reshape(*before, blocks, block, *after)
