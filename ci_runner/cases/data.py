"""A tensor's data: drawn from its range, given by the row, or read from a file."""

import hashlib
import math
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

from ci_runner.cases.formats import to_format
from ci_runner.cases.narrow_floats import narrowed
from ci_runner.cases.rows.columns import DEFAULT_RANGE
from ci_runner.domain.case import Array, Number, Range, Shape, TensorSpec
from ci_runner.domain.errors import CaseFault
from ci_runner.process.shared_arrays import shareable

_PIECE = 1 << 15
"""Elements that stay in the processor's cache."""
_BLOCK = 8 * _PIECE
_WIDEST_BYTES, _NPY_HEADER_BYTES = 16, 1 << 16
_PLANTED_SHARE = 0.25
_MAX_PLANTED_ELEMENTS = 10_000_000


def generator(seed: int, *names: object) -> np.random.Generator:
    digest = hashlib.sha256(repr((seed, *names)).encode()).digest()
    return np.random.Generator(np.random.PCG64(np.frombuffer(digest, "<u4")))


def array_shape(tensor: TensorSpec) -> Shape:
    """The shape in numpy, which lacks complex32 and single bits."""
    if tensor.dtype.name == "uint1":
        return (tensor.device_bytes,)
    return (*tensor.shape, 2) if tensor.dtype.name == "complex32" else tensor.shape


def make_input(tensor: TensorSpec, random: np.random.Generator) -> Array:
    dtype, shape = tensor.dtype.numpy, array_shape(tensor)
    with np.errstate(all="ignore"):
        if tensor.values is not None:
            return _repeated(_cast(tensor.values, dtype), math.prod(shape)).reshape(shape)
        values = tensor.data_range or DEFAULT_RANGE
        if tensor.dtype.name == "uint1":
            return np.packbits(_draw(tensor.elements, np.dtype(bool), values, random))
        if tensor.ori_shape is not None and tensor.dtype.name != "complex32":
            plain = _draw(math.prod(tensor.ori_shape), dtype, values, random).reshape(tensor.ori_shape)
            converted = to_format(plain, tensor.ori_format or "ND", tensor.format, shape)
            if converted is not None:
                return converted
        return _draw(math.prod(shape), dtype, values, random).reshape(shape)


def read_data(path: Path, tensor: TensorSpec) -> Array:
    """A `.npy` file, or raw elements in the tensor's dtype."""
    dtype, shape = tensor.dtype.numpy, array_shape(tensor)
    if not path.is_file():
        raise CaseFault(f"there is no data file {tensor.data_file}. Give its path from the case file's folder")
    try:
        if path.stat().st_size > _WIDEST_BYTES * math.prod(shape) + _NPY_HEADER_BYTES:
            raise ValueError("it is too large")
        with path.open("rb") as file:
            is_npy = path.suffix.lower() == ".npy"
            array: Array = np.lib.format.read_array(file) if is_npy else np.fromfile(file, np.uint8).view(dtype)
        if array.dtype.kind in "SUMm":
            raise ValueError("it holds no numbers")
        return (array.view(dtype) if array.dtype.kind == "V" else array).reshape(shape)
    except (OSError, ValueError, MemoryError) as error:
        raise CaseFault(
            f"the data file {tensor.data_file} is no {tensor.dtype} tensor of shape {shape}: {error}. "
            "Save the tensor with numpy.save, or correct the row"
        ) from None


@cache
def _limits(dtype: np.dtype[Any]) -> tuple[Number, Number]:
    if dtype.kind in "iu" or dtype == ml_dtypes.int4:
        return int(ml_dtypes.iinfo(dtype).min), int(ml_dtypes.iinfo(dtype).max)
    if dtype.itemsize == 1:
        values = np.arange(16 if "float4" in dtype.name else 256, dtype=np.uint8).view(dtype).astype(np.float32)
        return float(values[np.isfinite(values)].min()), float(values[np.isfinite(values)].max())
    # Half of float64's range, so that the distance between the two is finite.
    largest = min(float(ml_dtypes.finfo(dtype).max), float(np.finfo(np.float64).max) / 2)
    return -largest, largest


def _within(value: Number, limits: tuple[Number, Number]) -> Number:
    return min(max(0 if value != value else value, limits[0]), limits[1])


def _cast(values: tuple[Number, ...], dtype: np.dtype[Any]) -> Array:
    if dtype.kind in "iu" or dtype == ml_dtypes.int4:
        limits = _limits(dtype)
        return np.array([int(_within(value, limits)) for value in values], dtype)
    return np.array(values, np.float64).astype(dtype)


def _repeated(values: Array, count: int) -> Array:
    return np.tile(values, -(-count // values.size))[:count] if count else values[:0]


def _draw(count: int, dtype: np.dtype[Any], values: Range, random: np.random.Generator) -> Array:
    if dtype.kind == "c":
        return _draw(2 * count, np.dtype(f"f{dtype.itemsize // 2}"), values, random).view(dtype)
    low, high = values[:2]
    if dtype == ml_dtypes.float8_e8m0fnu:
        # This dtype holds positive powers of two, and nothing else.
        low = low if 0 < low < math.inf else 2.0**-3
        high = high if low <= high < math.inf else 2.0**7
        values = (low, high)
    if low == high or (low != low and high != high):
        array = np.full(count, _cast((low,), dtype)[0], dtype)
    elif dtype.kind == "b":
        array = random.integers(0 if min(low, high) <= 0 <= max(low, high) else 1, 2, count, np.uint8).view(bool)
    else:
        array = _uniform(count, dtype, low, high, random)
    if count <= _MAX_PLANTED_ELEMENTS and dtype.kind != "b":
        _plant(array, _cast(values, dtype), random)
    return array


def _uniform(count: int, dtype: np.dtype[Any], low: Number, high: Number, random: np.random.Generator) -> Array:
    limits = _limits(dtype)
    low, high = sorted((_within(low, limits), _within(high, limits)))
    if isinstance(limits[0], int):
        drawn = random.integers(
            int(low), int(high), count, np.int8 if dtype == ml_dtypes.int4 else dtype, endpoint=True
        )
        return np.asarray(drawn).astype(dtype, copy=False)
    # Uniform values over a dtype's whole range would all be huge, so the exponents are uniform there.
    by_exponent = low < 0 < high and max(-low, high) >= 0.99 * limits[1] and dtype.itemsize > 1
    array = shareable(count, dtype)
    pieces = _by_exponent(count, dtype, low, high, random) if by_exponent else _evenly(count, low, high, random)
    for start, piece in zip(range(0, count, _PIECE), pieces, strict=True):
        array[start : start + _PIECE] = piece if dtype.itemsize >= 4 else narrowed(piece.astype(np.float32), dtype)
    return array


def _evenly(count: int, low: Number, high: Number, random: np.random.Generator) -> Iterator[Array]:
    """The same values as `uniform` gives, in half the time. Each piece is valid until the next piece is made."""
    buffer = np.empty(min(count, _PIECE))
    for start in range(0, count, _PIECE):
        piece = random.random(out=buffer[: count - start])
        piece *= high - low
        piece += low
        yield piece


def _by_exponent(
    count: int, dtype: np.dtype[Any], low: Number, high: Number, random: np.random.Generator
) -> Iterator[Array]:
    info = ml_dtypes.finfo(dtype)
    for start in range(0, count, _BLOCK):
        size = min(_BLOCK, count - start)
        block = random.uniform(-1, 1, size)
        np.ldexp(block, random.integers(info.minexp, info.maxexp, size, np.int32), out=block).clip(low, high, out=block)
        yield from np.split(block, range(_PIECE, size, _PIECE))


def _plant(array: Array, values: Array, random: np.random.Generator) -> None:
    """Puts the bounds and the further values of a range in about a quarter of the places."""
    if array.size <= values.size:
        array[:] = random.permutation(np.concatenate((array, values)))[: array.size]
        return
    places = random.integers(0, array.size, int(_PLANTED_SHARE * array.size))
    np.put(array, places, values)  # `np.put` repeats the values as needed.
    array[random.choice(array.size, values.size, replace=False)] = values
