"""What names mean in the usual families of operators. Where several apply, the earlier one is tried first."""

import math
from collections.abc import Callable
from itertools import product

from ci_runner.cases.search.fills import (
    BATCH,
    BATCH_ROW,
    CHANNEL,
    DOUBLE,
    FULL,
    HALF,
    KEPT,
    ONE,
    PICKED,
    ROW,
    TOKENS,
    TOP,
    Fill,
    NameRule,
    Unsure,
    constant,
    listed,
    strides,
    widened,
)
from ci_runner.cases.search.sizes import LIST_LENGTH
from ci_runner.domain.case import Shape

_GRADIENT = r"dy|dout|grads?|\w+_grad|grad_(y|out|output)"
_WINDOW, _GROUPS = 2, 2
_WIDTH = 48
"""The width of a matrix product."""


def _pooled(s: Shape) -> Shape:
    return (*s[:2], *(size // _WINDOW for size in s[2:]))


def _enlarged(s: Shape) -> Shape:
    return (*s[:2], *(size * _WINDOW for size in s[2:]))


def _window_corners(s: Shape) -> list[int]:
    """The flat place in its plane at which each window starts."""
    steps = zip(_pooled(s)[2:], strides(s[2:]), strict=True)
    return [sum(parts) for parts in product(*(range(0, count * _WINDOW * by, _WINDOW * by) for count, by in steps))]


def _per_axis(spatial: int, other: int) -> tuple[object, ...]:
    """A list with an entry for each spatial axis, or for every axis, or one for all."""
    return (
        lambda s: (spatial,) * (len(s) - 2),
        Unsure(lambda s: (other, other, *(spatial,) * (len(s) - 2))),
        Unsure(lambda s: (other, *(spatial,) * (len(s) - 2), other)),
        spatial,
    )


def _margins(s: Shape) -> Shape:
    """Images have a batch and a channel axis, which stay as they are."""
    return tuple(int(axis >= min(2, len(s) - 1)) for axis in range(len(s)))


def _padded(sign: int) -> Fill:
    return Fill(lambda s: tuple(size + 2 * sign * margin for size, margin in zip(s, _margins(s), strict=True)))


def _gated(shape: Callable[[int, int], Shape]) -> tuple[Fill, ...]:
    """For the four gates of an LSTM and the three of a GRU. The hidden size is the input's."""
    return Fill(lambda s: shape(s[-1], 4 * s[-1])), Fill(lambda s: shape(s[-1], 3 * s[-1]))


_POOLED = Fill(_pooled)
_POOLED_CHANNELS_LAST = Fill(lambda s: (s[0], *(size // _WINDOW for size in s[1:-1]), s[-1]))
_SLID = Fill(lambda s: (*s[:2], *(size - _WINDOW + 1 for size in s[2:])))
_PADDINGS = listed(lambda s: [margin for margin in _margins(s) for _ in range(2)])
_PER_GROUP = Fill(lambda s: (s[0], _GROUPS))
_PRODUCT, _PER_COLUMN = Fill(lambda s: (*s[:-1], _WIDTH)), Fill(lambda s: (_WIDTH,))
_RIGHT_OPERANDS = (
    Fill(lambda s: (*s[:-2], s[-1], _WIDTH)),
    Fill(lambda s: (*s[:-2], _WIDTH, s[-1])),
    Fill(lambda s: (s[-1], _WIDTH)),
)
_STATES = (Fill(lambda s: (1, *s[1:])), Fill(lambda s: s[1:]))
_STATISTICS = r"\w*(mean|rstd|invstd|invert_std|var|variance|sum)\w*"

_ENLARGED = Fill(_enlarged)
_REGIONS = Fill(lambda s: (s[0], 5))
"""Each region has a batch index and two corners."""
_PER_REGION = Fill(lambda s: (*s[:2], _WINDOW, _WINDOW))
_GRID = Fill(lambda s: (s[0], *s[2:], max(len(s) - 2, 1)))

FAMILIES = (
    NameRule(r"\bupsample\b.*3 ?d\b", ranks=(5,), form="volume"),
    NameRule(
        r"\bupsample\b.*\binput_size\b",
        inputs={_GRADIENT: (_ENLARGED,)},
        outputs={r".*": (FULL,)},
        attributes={r"input_size": (Unsure(lambda s: s),)},
    ),
    NameRule(
        r"\bupsample\b",
        ranks=(4, 3, 5),
        form="volume",
        outputs={r".*": (_ENLARGED,)},
        attributes={r"output_size": (Unsure(lambda s: _enlarged(s)[2:]), Unsure(_enlarged))},
    ),
    # Kernels of the gradient differ on where the channels are, and their tiling does not tell.
    NameRule(r"\bgrid sample\w*3 ?d\b(?! grad)", ranks=(5,), form="volume"),
    NameRule(r"\bgrid sample(?!.*\bgrad\b)", ranks=(4, 5), form="volume", inputs={r"grid": (_GRID,)}),
    NameRule(
        r"\brois\b.*\bpooled_",
        ranks=(4,),
        form="volume",
        inputs={r"rois": (_REGIONS,), rf"{_GRADIENT}|y_?diff": (_PER_REGION,)},
        integers={r"argmax": (Fill(_PER_REGION.shape, lambda s: (0,)),)},
        attributes={
            r"\w*channels?": (lambda s: math.prod(s[1:2]),),
            r"pooled_\w+": (_WINDOW,),
            r"spatial_scale\w*": (1.0,),
            r"\w+_shape": (Unsure(lambda s: s),),
        },
    ),
    NameRule(
        # The work grows with the filter's size times the image's.
        r"\bfilter\b.*\brates\b",
        ranks=(4,),
        form="volume",
        inputs={r"filter": (Fill(lambda s: (_WINDOW, _WINDOW, s[-1])), Fill(lambda s: (*s[1:2], _WINDOW, _WINDOW)))},
        attributes={r"strides|rates": (Unsure(lambda s: (1,) * len(s)),)},
    ),
    NameRule(r"pool\w*3 ?d\b", ranks=(5, 4), form="volume"),
    NameRule(r"pool.*\bgrad\b", outputs={r".*": (FULL,)}),
    NameRule(
        r"\b(\w*pool\w*|ksizes?|kernel_size|kernel_h)\b",
        ranks=(4, 5),
        form="volume",
        inputs={_GRADIENT: (_POOLED, _POOLED_CHANNELS_LAST, _SLID)},
        integers={r"argmax|indices": (Fill(_pooled, _window_corners),)},
        outputs={r"y|out(put)?|argmax|indices": (_POOLED, _POOLED_CHANNELS_LAST, FULL)},
        attributes={
            r"ksizes?|kernel_size|strides?": _per_axis(_WINDOW, 1),
            r"dilations?|rates": _per_axis(1, 1),
            r"pads|padding": ("VALID", *_per_axis(0, 0)[:2], lambda s: (0,) * 2 * (len(s) - 2)),
            r"output_size": (lambda s: _pooled(s)[2:],),
        },
    ),
    NameRule(r"(?=.*\bgrad\b).*\bpaddings\b", outputs={r".*": (_padded(-1),)}),
    NameRule(
        r"\bpaddings\b",
        ranks=(4, 5, 3, 2),
        form="volume",
        integers={r"paddings": (_PADDINGS, Fill(lambda s: (len(s), 2), _PADDINGS.values))},
        outputs={r".*": (_padded(1),)},
    ),
    NameRule(
        r"\b(group norm\w*|num_groups)\b",
        ranks=(4, 3),
        form="volume",
        inputs={r"gamma|beta|weight|bias": (CHANNEL,), _STATISTICS: (_PER_GROUP,), r"\w*scale": (ONE, CHANNEL)},
        outputs={_STATISTICS: (_PER_GROUP,)},
        attributes={r"num_groups": (_GROUPS,)},
    ),
    NameRule(
        r"\b(batch norm\w*|bn|instance norm)\b",
        ranks=(4, 2, 3, 5),
        form="volume",
        inputs={
            r"(in|out)put_\w+": (ONE,),
            r"total_\w+": (Fill(lambda s: s[:2]),),
            rf"gamma|beta|weight|bias|scale|offset|{_STATISTICS}": (CHANNEL, ROW),
        },
        outputs={rf"\w*(weight|bias|scale|offset)|{_STATISTICS}": (CHANNEL, ROW)},
    ),
    NameRule(
        r"\bada\b.*\bnorm\b|\bscale shift\b",
        ranks=(3, 2, 4),
        inputs={r"scale|shift": (BATCH_ROW, Fill(lambda s: (*s[:-2], 1, s[-1])))},
    ),
    NameRule(r"\bgamma\b", inputs={r"beta": (ROW,)}),
    NameRule(
        r"\b(rnn\w*|lstm|gru)\b(?! cell)",
        ranks=(3,),
        inputs={
            r"w": _gated(lambda size, gates: (2 * size, gates)) + _gated(lambda size, gates: (gates, 2 * size)),
            r"w[ih]|weight_\w+": _gated(lambda size, gates: (size, gates)) + _gated(lambda size, gates: (gates, size)),
            r"b[ih]?|bias": _gated(lambda size, gates: (gates,)),
            r"init_[hc]|d[hc]": _STATES,
        },
    ),
    NameRule(
        r"\b(lstm|gru) cell\b",
        ranks=(2,),
        inputs={r"\w*gates|storage": (widened(4), widened(3)), r"\w*bias": _gated(lambda size, gates: (gates,))},
        outputs={r"\w*gates|storage": (widened(4), widened(3)), r"db": _gated(lambda size, gates: (gates,))},
    ),
    NameRule(
        r"\b(mat ?mul|gemm|linear\b.*\bweight|transpose_[ab]|transpose_x\d?|adj_x1)\b",
        ranks=(2, 3),
        inputs={
            r"b|x2|w|\w*weights?": _RIGHT_OPERANDS,
            r"c|x3": (_PRODUCT,),
            r"(x1?|pertoken)_scale": (TOKENS, KEPT, ONE),
            r"bias|(\w+_)?(scale|offset)": (_PER_COLUMN, ONE, Fill(lambda s: (1, _WIDTH))),
        },
        outputs={r"y|c|out(put)?": (_PRODUCT,), r"\w*(max|sum|target)\w*": (TOKENS,)},
    ),
    NameRule(
        r"(?=.*\bgrad\b).*\b\w*glu\b",
        ranks=(2, 3),
        inputs={r"x": (DOUBLE,)},
        outputs={r".*": (DOUBLE,)},
    ),
    NameRule(r"\b\w*glu\b", outputs={r"y|out(put)?": (HALF,)}),
    NameRule(
        r"\b(scatter\w*|index (add|put|copy)|updates)\b",
        ranks=(2, 1, 3, 4),
        inputs={r"updates|values?|src|source": (PICKED,)},
        attributes={r"axis|dim": (0,)},
    ),
    NameRule(r"\b(sort|sorted_values?)\b", integers={r"\w*ind(ex|ices)": (Fill(FULL.shape, lambda s: range(s[-1])),)}),
    NameRule(
        r"\btop k\b",
        outputs={r"values|indices": (TOP,), r"\w*idx": (BATCH,)},
    ),
    NameRule(
        r"\b(nll|(?<!binary )cross entropy)\b",
        inputs={_GRADIENT: (ONE, TOKENS), r"weight": (ROW,)},
    ),
    NameRule(r"\b(loss|entropy)\b", inputs={r"(pos_)?weight": (FULL,)}),
    NameRule(r"\bqkv\b", ranks=(3,), inputs={r"qkv": (widened(3),), r"\w*bias": (Fill(lambda s: (3 * s[-1],)),)}),
    NameRule(
        r"\bstart end step\b",
        integers={
            r"start": (constant(0),),
            r"end": (listed(lambda s: (min(math.prod(s), 100),)),),
            r"step": (constant(1),),
        },
    ),
    NameRule(r"\bconcat\w*", outputs={r".*": (DOUBLE,)}),
    NameRule(
        r"\bsplit\b",
        ranks=(2,),
        inputs={r"x": (DOUBLE,)},
        integers={r"size_splits": (listed(lambda s: (s[-1],) * LIST_LENGTH),)},
    ),
)
