"""Operators that fill, move, reduce or multiply tensors. Many of these references are torch's own, so numpy is used."""

from functools import partial
from math import inf, nan

import numpy as np
import torch
from torch.nn import functional

from tests.cases.references.expectation import expect, floats, integers, noise, whole

longs = partial(integers, dtype=torch.int64)


def both(*shape, **others):
    """`x` as floats and as integers, then the other inputs. A tuple among them is a shape to draw alike."""
    return [
        {
            "x": draw(*shape),
            **{name: draw(*value, seed=1) if isinstance(value, tuple) else value for name, value in others.items()},
        }
        for draw in (noise, whole)
    ]


def reduction(function):
    def reduce(x, axes, keep_dims=False):
        return function(x.numpy(), axes, keepdims=keep_dims).astype(x.numpy().dtype)

    return reduce


def with_value(position, value):
    def reduce(x, dimension, keep_dims=False):
        return position(x.numpy(), dimension), value(x.numpy(), dimension)

    return reduce


def cast(x, dtype, *others):
    """torch's conversion to `dtype`, and the other right answers."""
    also = tuple(lambda x, other=other, **_: integers(*other, dtype=dtype) for other in others)
    return expect("cast", lambda x, **_: x.to(dtype), {"x": x}, {}, {"dst_type": 3}, also=also)


def matmul(x1, x2, bias=0, transpose_x1=False, transpose_x2=False):
    left, right = "km" if transpose_x1 else "mk", "nk" if transpose_x2 else "kn"
    return torch.einsum(f"{left},{right}->mn", x1, x2).add(bias)


def bias_add(x, bias, data_format="NHWC"):
    shape = [-1 if axis == "C" else 1 for axis in data_format]
    return x + bias.reshape(shape)


def bits(x):
    return np.unpackbits(x.numpy(), bitorder="little").astype(np.float32)


AXES = ({"axes": 1}, {"axes": -1, "keep_dims": True}, {"axes": 0, "keep_dims": 1})
DIMENSIONS = ({"dimension": 0}, {"dimension": -1, "keep_dims": True})
TIES = {"x": integers([3, 1, 3, 1], [3, 0, 0, 5], [2, 0, 3, 5])}
MATRICES = {"x": floats([[2, 1], [0.5, 3]], [[1, 2], [3, 4]], [[1, 2], [2, 4]])}
MASK = whole(3, 4, seed=7) > 0

EXPECTATIONS = [
    *expect(
        "range arange",
        lambda start, end, step: np.arange(start.item(), end.item(), step.item(), dtype=start.numpy().dtype),
        [
            {"start": floats(0.1), "end": floats(2), "step": floats(0.3)},
            {"start": integers(9), "end": integers(-3), "step": integers(-4)},
        ],
    ),
    *expect(
        "lin_space",
        lambda start, end, num: np.linspace(start.item(), end.item(), num.item()),
        [
            {"start": floats(0.1), "end": floats(-2), "num": longs(7)},
            {"start": integers(2), "end": integers(9), "num": longs(4)},
        ],
    ),
    *expect("eye", lambda x, rows, cols: np.eye(rows, cols), both(3, 4), {"rows": 3, "cols": 4}),
    *expect(
        "addr",
        lambda x1, x2, x3, beta, alpha: torch.addmm(x1, x2[:, None], x3[None], beta=beta.item(), alpha=alpha.item()),
        {"x1": noise(3, 4), "x2": noise(3, seed=1), "x3": noise(4, seed=2), "beta": floats(0.3), "alpha": floats(3)},
    ),
    *expect(
        "ger",
        lambda x, y, matrix, **alpha: torch.addr(matrix, x, y, **alpha),
        {"x": noise(3), "y": noise(4, seed=1), "A": noise(3, 4, seed=2)},
        {},
        {"alpha": 0.75},
    ),
    *expect("logdet", lambda x: floats(np.log(5.5), nan, -inf), MATRICES),
    *expect("slogdet", lambda x: tuple(np.linalg.slogdet(x.numpy())), MATRICES),
    # The manuals of the vendor's two operators give -1 and 0 for a clear bit.
    *expect(
        "sign_bits_unpack",
        lambda x: np.where(bits(x), 1.0, -1.0),
        {"x": integers(0, 1, 0x35, 0x80, 0xFF, dtype=torch.uint8)},
        also=(bits,),
    ),
    *expect(
        "index_fill",
        lambda x, indices, value, dim: torch.index_fill(x, dim, indices, value.item()),
        both(3, 4, indices=longs(2, 0), value=(1,)),
        {"dim": 0},
        {"dim": -1},
    ),
    *expect("tensor_move identity", torch.clone, both(3, 4)),
    *expect("zeros_like", lambda x: np.zeros(x.shape), [*both(3, 4), {"x": floats(inf, nan)}]),
    *expect("ones_like", lambda x: np.ones(x.shape), both(3, 4)),
    *cast(floats(-2.75, -0.5, 0.5, 1.5, 2.75), torch.int32),
    *cast(floats(5000.5, 2.0**62, -(2.0**62)), torch.int64),
    *cast(floats(-2, 0, 0.25, nan), torch.bool),
    *cast(whole(6), torch.float32),
    *cast(MASK, torch.float32),
    *cast(integers(-300, -1, 7, 300), torch.uint8, (0, 0, 7, 255)),
    *cast(integers(-300, -1, 7, 300), torch.int8, (-128, -1, 7, 127)),
    *expect("cast", lambda x: x.real, {"x": torch.complex(noise(3), noise(3, seed=1))}),
    *expect("fill", lambda x, fill_value: torch.full_like(x, fill_value.item()), both(3, 4, fill_value=(1,))),
    *expect(
        "fill",
        lambda dims, value: np.full(dims.tolist(), value.item()),
        [{"dims": longs(2, 3), "value": floats(0.3)}, {"dims": longs(4), "value": longs(-7)}],
    ),
    *expect("tril", lambda x, diagonal=0: np.tril(x, diagonal), both(2, 3, 4), {}, {"diagonal": 1}, {"diagonal": -1}),
    *expect("triu", lambda x, diagonal=0: np.triu(x, diagonal), both(2, 3, 4), {}, {"diagonal": 1}, {"diagonal": -1}),
    *expect("diag_part", torch.diag, both(4, 4)),
    *expect("diag_part", partial(torch.einsum, "ijij->ij"), both(2, 3, 2, 3)),
    *expect("trace", lambda x: np.trace(x.numpy()), both(3, 4)),
    *expect("concat", lambda x, y, axis: np.concatenate([x, y], axis), both(3, 4, y=(3, 4)), {"axis": 0}, {"axis": -1}),
    *expect("pack stack", lambda x, y, axis: np.stack([x, y], axis), both(3, 4, y=(3, 4)), {"axis": 0}, {"axis": -1}),
    *expect(
        "transpose transposev",
        lambda x, perm: np.transpose(x.numpy(), perm.tolist()),
        both(2, 3, 4, perm=longs(1, 2, 0)),
    ),
    *expect("tile", lambda x, multiples: np.tile(x.numpy(), multiples.tolist()), both(3, 4, multiples=longs(2, 3))),
    *expect(
        "expand expandv broadcast_to",
        lambda x, shape: np.broadcast_to(x.numpy(), shape),
        both(3, 1),
        {"shape": (2, 3, 4)},
    ),
    *expect(
        "roll",
        lambda x, shifts, dims=None: np.roll(x, shifts, dims or None),
        both(3, 4),
        {"shifts": (5,)},
        {"shifts": (5,), "dims": ()},
        {"shifts": (1, -1), "dims": (1, 0)},
    ),
    # A size of -1 reaches to the end.
    *expect("slice", lambda x, *_: x[1:3, 2:, 0:1], both(4, 5, 3, begin=longs(1, 2, 0), size=longs(2, -1, 1))),
    *expect("slice", lambda x, *_: x[1:1], both(4, begin=longs(1), size=longs(0))),
    *expect(
        "reflection_pad1d",
        lambda x, _: np.pad(x, [(0, 0), (0, 0), (3, 1)], "reflect"),
        [{"x": noise(2, 3, 5), "paddings": longs(3, 1)}, {"x": noise(2, 3, 5), "paddings": longs(0, 0, 0, 0, 3, 1)}],
    ),
    *expect("one_hot", lambda x, depth: np.eye(depth)[x], {"x": integers([0, 3], [2, 2])}, {"depth": 5}),
    *expect(
        "gather_elements",
        lambda x, index, dim=0: torch.take_along_dim(x, index, dim),
        both(3, 3, index=longs([2, 0, 1], [1, 1, 0], [0, 2, 2])),
        {},
        {"dim": 1},
    ),
    *expect("masked_scatter", torch.masked_scatter, both(3, 4, mask=MASK, updates=(12,))),
    *expect("reduce_sum", reduction(np.sum), both(2, 3, 4), *AXES, {"axes": (0, 2)}),
    *expect("reduce_mean", reduction(np.mean), {"x": noise(2, 3, 4)}, *AXES, {"axes": (0, 2)}),
    *expect("reduce_prod", reduction(np.prod), both(2, 3, 4), *AXES),
    *expect("reduce_max", reduction(np.max), [*both(2, 3, 4), {"x": floats([1, nan], [-inf, 2])}], *AXES),
    *expect("reduce_min", reduction(np.min), [*both(2, 3, 4), {"x": floats([1, nan], [-inf, 2])}], *AXES),
    *expect("arg_max_with_value", with_value(np.argmax, np.max), [{"x": noise(3, 4)}, TIES], *DIMENSIONS),
    *expect("arg_min_with_value", with_value(np.argmin, np.min), [{"x": noise(3, 4)}, TIES], *DIMENSIONS),
    *expect("dot", lambda x1, x2: np.dot(x1.numpy(), x2.numpy()), {"x1": noise(5), "x2": noise(5, seed=1)}),
    *expect("cross", partial(torch.linalg.cross, dim=1), both(2, 3, 3, y=(2, 3, 3)), {}, {"dim": -1}),
    *expect("bias_add", bias_add, both(2, 3, 3, 3, bias=(3,)), {}, {"data_format": "NCHW"}, {"data_format": "NHWC"}),
    *expect("bias_add", bias_add, both(2, 3, 3, 3, 3, bias=(3,)), {"data_format": "NCDHW"}, {"data_format": "NDHWC"}),
    *expect(
        "matmul matmul_fp32",
        matmul,
        [{"x1": noise(3, 3), "x2": noise(3, 3, seed=1), **bias} for bias in ({}, {"bias": noise(3, seed=2)})],
        {},
        {"transpose_x1": True, "transpose_x2": False},
        {"transpose_x1": False, "transpose_x2": True},
    ),
    *expect("pdist", functional.pdist, {"x": noise(4, 5)}, {}, {"p": 1.0}, {"p": inf}),
]
