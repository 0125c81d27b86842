"""Operators that fill, move, reduce or multiply tensors."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from ci_runner.cases.goldens.references.entry import Either, Reference, functional, torch
from ci_runner.domain.case import Shape

_FIRST_AND_LAST = {"dim": (lambda shape, _: len(shape) - 1, 0), "keepdim": (1,)}
_SMALL = (-0.25, 0.25)


def _reduced_shape(shape: Shape, attributes: Mapping[str, Any]) -> Shape:
    dim = attributes["dim"]
    axis = (dim[0] if isinstance(dim, tuple) else dim) % len(shape)
    kept = (1,) if attributes.get("keepdim") else ()
    return shape[:axis] + kept + shape[axis + 1 :]


def _concatenated_shape(shape: Shape, attributes: Mapping[str, Any]) -> Shape:
    return tuple(2 * size if axis == attributes["dim"] else size for axis, size in enumerate(shape))


def _stacked_shape(shape: Shape, attributes: Mapping[str, Any]) -> Shape:
    axis = attributes["dim"]
    return (*shape[:axis], 2, *shape[axis:])


def _reduction(
    name: str, reduce: Callable[..., Any], data: tuple[float, float] = (-4, 4), outputs: int = 1
) -> Reference:
    return Reference(
        name,
        lambda x, *, dim, keepdim=False: reduce(x, dim),
        integers=name != "reduce_mean",
        outputs=outputs,
        ranges={"x": data},
        samples=_FIRST_AND_LAST,
        ranks=(2, 3),
        output=_reduced_shape,
    )


def _square(shape: Shape) -> Shape:
    return (shape[-1], shape[-1])


def _matmul(x: Any, other: Any, bias: Any = None, *, transpose_x1: bool = False, transpose_x2: bool = False) -> Any:
    left = x.mT if transpose_x1 else x
    right = other.mT if transpose_x2 else other
    product = left @ right
    return product if bias is None else product + bias


def _invertible(shape: Shape) -> dict[str, Shape | list[Any]]:
    """A matrix with a heavy diagonal. Random matrices are ill-conditioned too often."""

    def element(row: int, column: int) -> float:
        small = math.sin(7 * row + column**2) / 16
        return 4 + small if row == column else small

    indices = range(min(shape[-1], 41))
    return {"x": [[element(row, column) for column in indices] for row in indices]}


def _length(shape: Shape) -> int:
    """The length of a sequence of whole numbers that every dtype holds exactly."""
    return min(shape[0], 120)


def _diag_part(x: Any) -> Any:
    """The first half of the axes index the rows of a square matrix, and the second half its columns."""
    side = math.isqrt(x.numel())
    return x.reshape(side, side).diagonal()


def _slice(x: Any, begin: Any, size: Any) -> Any:
    """A negative size reaches to the end of its axis."""
    ends = [None if length < 0 else start + length for start, length in zip(begin, size, strict=True)]
    return x[tuple(map(slice, begin, ends))]


def _bias_add(x: Any, bias: Any, *, data_format: str = "NHWC") -> Any:
    if data_format[1] != "C":
        return x + bias
    channels_last = x.movedim(1, -1)
    return (channels_last + bias).movedim(-1, 1)


def _unpacked(x: Any) -> Either:
    """The bits of each byte, lowest first. The vendor's operators give -1 or 0 for a clear bit."""
    bits = (x.reshape(-1, 1) >> torch.arange(8)) & 1
    return Either(2 * bits - 1, bits)


STRUCTURE = (
    Reference(
        "range arange",
        lambda start, end, step: torch.arange(start.item(), end.item(), step.item(), dtype=start.dtype),
        integers=True,
        ranks=(1,),
        shapes=lambda shape: {"start": [3], "end": [3 + _length(shape)], "step": [1]},
        output=lambda shape, _: (_length(shape),),
        largest="block",
    ),
    Reference(
        "lin_space",
        lambda start, end, num: torch.linspace(start.item(), end.item(), num.item(), dtype=torch.float64),
        integers=True,
        ranks=(1,),
        shapes=lambda shape: {"start": [1], "end": [9], "num": list(shape)},
    ),
    Reference(
        "eye",
        lambda x, *, rows, cols: torch.eye(rows, cols),
        integers=True,
        ranks=(2,),
        samples={"rows": (lambda shape, _: shape[0],), "cols": (lambda shape, _: shape[1],)},
        largest="cores",
    ),
    Reference(
        "addr",
        lambda x, x2, x3, beta, alpha: x.addr(x2, x3, beta=beta.item(), alpha=alpha.item()),
        ranges={"x2": (-2, 2), "x3": (-1, 1)},
        ranks=(2,),
        shapes=lambda shape: {"x2": shape[:1], "x3": shape[1:], "beta": [1], "alpha": [1]},
    ),
    Reference(
        "ger",
        lambda x, y, a, *, alpha=1.0: a + alpha * x.outer(y),
        ranges={"x": (-2, 2), "y": (-1, 1)},
        ranks=(2,),
        shapes=lambda shape: {"x": shape[:1], "y": shape[1:]},
    ),
    Reference("logdet", lambda x: x.logdet(), ranks=(2,), shapes=_invertible, output=lambda *_: (1,), largest="cores"),
    Reference(
        "slogdet",
        lambda x: x.slogdet(),
        outputs=2,
        ranks=(2,),
        shapes=_invertible,
        output=lambda *_: (1,),
        largest="cores",
    ),
    Reference(
        "sign_bits_unpack",
        _unpacked,
        integers=True,
        ranges={"x": (0, 255)},
        ranks=(1,),
        output=lambda shape, _: (8 * shape[0],),
        largest="cores",
    ),
    Reference(
        "index_fill",
        lambda x, indices, value, *, dim: x.index_fill(dim, indices, value.reshape(())),
        integers=True,
        scalars="value",
        ranks=(2,),
        shapes=lambda shape: {"indices": sorted({0, shape[0] // 2})},
        samples={"dim": (0,)},
    ),
    Reference("tensor_move identity", lambda x: x, integers=True),
    Reference("zeros_like", lambda x: torch.zeros_like(x), integers=True),
    Reference("ones_like", lambda x: torch.ones_like(x), integers=True),
    Reference(
        "cast", lambda x, *, dst_type=0: x, integers=True, samples={"dst_type": (lambda _, dtype: dtype.ge_code,)}
    ),
    Reference("fill", lambda x, scalar: scalar.expand_as(x), integers=True, scalars="scalar"),
    Reference(
        "fill",
        lambda dims, scalar: scalar.reshape(()).expand(dims.tolist()),
        integers=True,
        scalars="scalar",
        shapes=lambda shape: {"dims": list(shape)},
    ),
    Reference(
        "tril", lambda x, *, diagonal=0: x.tril(diagonal), integers=True, ranks=(2,), samples={"diagonal": (0, 1, -1)}
    ),
    Reference(
        "triu", lambda x, *, diagonal=0: x.triu(diagonal), integers=True, ranks=(2,), samples={"diagonal": (0, 1, -1)}
    ),
    Reference(
        "diag_part",
        _diag_part,
        integers=True,
        ranks=(2,),
        shapes=lambda shape: {"x": _square(shape)},
        output=lambda shape, _: shape[-1:],
    ),
    Reference(
        "trace",
        lambda x: x.trace(),
        integers=True,
        ranges={"x": _SMALL},
        ranks=(2,),
        shapes=lambda shape: {"x": _square(shape)},
        output=lambda shape, _: (1,),
    ),
    Reference(
        "concat",
        lambda x, other, *, dim: torch.cat((x, other), dim),
        integers=True,
        ranks=(2,),
        samples={"dim": (0, 1)},
        output=_concatenated_shape,
    ),
    Reference(
        "pack stack",
        lambda x, other, *, dim: torch.stack((x, other), dim),
        integers=True,
        ranks=(2,),
        samples={"dim": (0, 1)},
        output=_stacked_shape,
    ),
    Reference(
        "transpose transposev",
        lambda x, perm: x.permute(perm.tolist()),
        integers=True,
        ranks=(2,),
        shapes=lambda shape: {"perm": [1, 0]},
        output=lambda shape, _: shape[::-1],
        largest="cores",
    ),
    Reference(
        "tile",
        lambda x, multiples: x.tile(multiples.tolist()),
        integers=True,
        ranks=(2,),
        shapes=lambda shape: {"multiples": [2, 3]},
        output=lambda shape, _: (2 * shape[0], 3 * shape[1]),
        largest="cores",
    ),
    Reference(
        "expand expandv broadcast_to",
        lambda x, *, shape: x.expand(shape),
        integers=True,
        ranks=(2,),
        shapes=lambda shape: {"x": (1, shape[1])},
        samples={"shape": (lambda shape, _: shape,)},
    ),
    Reference(
        "roll",
        lambda x, *, shifts, dims=(): x.roll(shifts, dims),
        integers=True,
        ranks=(2,),
        samples={"shifts": ((5,), (-2,)), "dims": ((1,), (0,), (1,))},
    ),
    Reference(
        "slice",
        _slice,
        integers=True,
        ranks=(2,),
        shapes=lambda shape: {"x": (shape[0] + 1, shape[1] + 3), "begin": [1, 2], "size": list(shape)},
    ),
    Reference(
        "reflection_pad1d",
        lambda x, paddings: functional.pad(x, paddings.tolist()[-2:], "reflect"),
        ranks=(3,),
        shapes=lambda shape: {"x": (*shape[:2], shape[2] + 2), "paddings": [2, 1]},
        output=lambda shape, _: (*shape[:2], shape[2] + 5),
    ),
    Reference(
        "one_hot",
        lambda x, *, depth: functional.one_hot(x, depth),
        integers=True,
        ranges={"x": (0, 7)},
        samples={"depth": (8,)},
        output=lambda shape, _: (*shape, 8),
        largest="cores",
    ),
    Reference(
        "gather_elements",
        lambda x, index, *, dim=0: x.gather(dim, index),
        integers=True,
        ranges={"index": (0, 4)},
        samples={"dim": (0,)},
        ranks=(2,),
        shapes=lambda shape: {"x": (5, shape[1])},
        largest="cores",
    ),
    Reference(
        "masked_scatter",
        lambda x, mask, updates: x.masked_scatter(mask != 0, updates),
        integers=True,
        largest="cores",
    ),
    _reduction("reduce_sum", lambda x, dim: x.sum(dim), _SMALL),
    _reduction("reduce_mean", lambda x, dim: x.mean(dim)),
    _reduction("reduce_prod", lambda x, dim: x.prod(dim), (0.984375, 1.015625)),
    _reduction("reduce_max", lambda x, dim: x.amax(dim)),
    _reduction("reduce_min", lambda x, dim: x.amin(dim)),
    # arg_max_with_value and arg_min_with_value give the index first, where torch gives the value first.
    _reduction("arg_max_with_value", lambda x, dim: x.max(dim)[::-1], outputs=2),
    _reduction("arg_min_with_value", lambda x, dim: x.min(dim)[::-1], outputs=2),
    Reference(
        "dot",
        lambda x, other: x.dot(other),
        ranges={"x": _SMALL, "other": _SMALL},
        ranks=(1,),
        output=lambda shape, _: (1,),
    ),
    Reference(
        "cross",
        lambda x, other, *, dim=None: x.cross(other, x.shape.index(3) if dim is None else dim),
        integers=True,
        ranges={"x": (-2, 2), "other": (-2, 2)},
        samples={"dim": (-1,)},
        ranks=(1,),
        shapes=lambda shape: dict.fromkeys(("x", "other"), (shape[0] + 3, 3)),
        output=lambda shape, _: (shape[0] + 3, 3),
        largest="cores",
    ),
    Reference(
        "bias_add",
        _bias_add,
        integers=True,
        ranks=(2, 4),
        shapes=lambda shape: {"bias": shape[-1:]},
    ),
    Reference(
        "matmul matmul_fp32",
        _matmul,
        ranges={"x": _SMALL, "other": (-1, 1)},
        ranks=(2,),
        shapes=lambda shape: {"x": (shape[0], 72), "other": (72, shape[1]), "bias": shape[1:]},
        largest="cores",
    ),
    Reference(
        "pdist",
        lambda x, *, p=2.0: functional.pdist(x, p),
        ranges={"x": (-1, 1)},
        ranks=(2,),
        shapes=lambda shape: {"x": (shape[0] + 1, shape[1])},
        output=lambda shape, _: (shape[0] * (shape[0] + 1) // 2,),
        largest="cores",
    ),
)
