"""What the names of parameters and attributes mean in any operator."""

import math

from ci_runner.cases.search.fills import (
    BATCH,
    BATCH_ROW,
    CHANNEL,
    EACH,
    FULL,
    KEPT,
    LEAD,
    ONE,
    OUTPUT_TYPE,
    PICKS,
    ROW,
    TOKENS,
    TOP,
    Fill,
    NameRule,
    Unsure,
    constant,
    indexing,
    listed,
    picks,
    rows,
    strides,
    top,
)
from ci_runner.cases.search.sizes import LIST_LENGTH
from ci_runner.domain.case import Range, Shape

_POSITIVE, _FRACTION = (0.5, 2), (0.1, 0.9)

RANGES: dict[str, Range] = {
    r"lr|learning_rate|beta\d(_power)?|momentum|rho|weight_decay|l[12](_shrinkage)?": _FRACTION,
    r"(top_|min_)?ps?|(keep_)?probs?": _FRACTION,
    # A kernel loops over a region's extent, which must not be negative. With fractions, a batch index becomes 0.
    r"rois": _FRACTION,
    r"eps(ilon)?": (0.001, 0.01),
    r"lr_power": (-0.5, -0.5),
    r"step": (1, 4),
    r"v|ms|accum(_update)?|max_grad_norm|\w*(_var|variance|rstd|invstd|invert_std|stdev|square_sum|count)": _POSITIVE,
    r"(\w+_)?scales?\d?|absmax\w*|total_weight": _POSITIVE,
}
"""The data of inputs that are valid only in a part of the usual range."""

INDEX_LIKE = (
    r"ind(ex|ice)|idx|(^|_)ids?$|ax[ie]s|dims?$|shape|size|perm|offset|stride|len|count|cnt|num|pad|label|target|seq"
    r"|pos|slot|table|group|handle|argmax|list|times|key"
)
"""Integer inputs for which not every value is valid."""

DERIVED = r"argmax|cache|workspace|sorted|log_alpha|^rois$"
"""Inputs that another operator has computed, and that a kernel may rely on."""

READ_ONLY = r"grads?|ind(ex|ices)\w*|bounds"
"""Inputs that an operator without outputs does not update."""


def _last_two_swapped(s: Shape) -> Shape:
    axes = tuple(range(len(s)))
    return (*axes[:-2], *axes[:-3:-1])


def _first_two_swapped(s: Shape) -> Shape:
    axes = tuple(range(len(s)))
    return (*axes[1::-1], *axes[2:])


def _last_axis(s: Shape) -> int:
    return len(s) - 1


GENERAL = NameRule(
    inputs={
        r"scalars": (EACH,),
        r"lr(_power)?|learning_rate|alpha|beta\d?(_power)?|eps(ilon)?|momentum|scalar|l[12](_shrinkage)?|rho": (ONE,),
        r"weight_decay|(\w+_)?m(in|ax)|step|found_inf|inv_scale|total_weight|keep_prob|\w+_(tracker|num)": (ONE,),
        r"gamma|bias(es)?|weights?|(\w+_)?scales?\d?|offset|zero_points?\d?": (ROW, ONE, CHANNEL),
        r"(save_)?(mean|rstd|invstd|invert_std|variance)": (KEPT, LEAD, CHANNEL),
        r"top_p|min_ps?|p|\w*count": (BATCH,),
        r"shift": (ROW, BATCH_ROW),
    },
    integers={
        r"axis|axes|(\w+_)?dim(s|ension)?": (listed(lambda s: (_last_axis(s),)), constant(0)),
        r"perm": (listed(_last_two_swapped), listed(_first_two_swapped)),
        r"max_\w+_size": (constant(2),),
        r"(\w+_)?(shape|sizes?)|end": (listed(lambda s: s), listed(lambda s: (math.prod(s),), sure=False)),
        r"(\w+_)?stride": (listed(strides),),
        r"strides|multiples|repeats": (listed(lambda s: (1,) * len(s)),),
        r"begin": (listed(lambda s: (0,) * len(s)),),
        r"\w*storage_offset": (constant(0),),
        r"offsets?": (constant(0, sure=False), listed(lambda s: (0,) * len(s), sure=False)),
        r"seed|key": (constant(7),),
        r"counter": (constant(0, 0),),
        r"k|top_k": (listed(lambda s: (top(s),)), Fill(BATCH.shape, lambda s: (top(s),))),
        r"num_segments|nbins|depth": (listed(lambda s: (picks(s),)),),
        r"group_(index|list)|\w+_(cnt|len)": (listed(lambda s: (rows(s),), sure=False),),
        r"\w+_(lengths|times)": (Fill(BATCH.shape, lambda s: (1,), sure=False),),
        r"(\w+_)?(ind(ex|ices?)|idx\d?|ids?)(_list)?|pos|permute": (PICKS, indexing(FULL), indexing(LEAD)),
        r"(\w+_)?(targets?|labels?)": (indexing(TOKENS), indexing(LEAD)),
    },
    outputs={
        r"(\w+_)?(mean|rstd|invstd)(_out)?": (KEPT, LEAD),
        r"(\w+_)?scales?\d?|offset": (LEAD, KEPT),
        r"values|indices": (FULL, TOP),
    },
    attributes={
        r"axis|axes|(\w+_)?dim(s|ension)?": (_last_axis, 0),
        r"keep_?dims?": (1, 0),
        r"(dst|y|out|output)_d?type|dtype": (OUTPUT_TYPE,),
        r"perm(_\w+)?": (lambda s: tuple(range(len(s))), _first_two_swapped, _last_two_swapped),
        r"n": (Unsure(LIST_LENGTH), Unsure(lambda s: s[-1])),
        r"num_(split|chunks)": (LIST_LENGTH,),
        r"(num_)?(groups|heads)": (1,),
        r"k": (top,),
        r"(start|begin)\d?|shifts?": (0,),
        r"(end|stop)\d?": (Unsure(picks),),
        r"steps": (math.prod,),
        r"(step|stride|dilation|rate)s?\d?": (1,),
        r"slice_size": (Unsure(lambda s: math.prod(s[1:])),),
        r"(output|out)_\w*size": (Unsure(lambda s: s[0]),),
        r"\w*start_index": (0,),
        r"\w*end_index": (Unsure(picks),),
        r"eps(ilon)?": (1e-5,),
        r"momentum|lr|rho|beta\d\w*|backoff\w*|keep_prob": (0.5,),
        r"base|p|growth_\w+": (2,),
        r"alpha\d?|beta|scale|lambd|threshold|value|bias|\w*radius": (1.0,),
        r"reduction": ("mean", "none"),
        r"data_format": ("NCHW", "NCDHW", "NHWC", "NDHWC"),
        r"quant_mode": ("dynamic", "static"),
    },
)

FALLBACKS = {
    "bool": (False, True),
    "int": (Unsure(1), Unsure(2), Unsure(0), Unsure(lambda s: s[-1]), Unsure(lambda s: s[0])),
    "float": (Unsure(1.0), Unsure(0.5)),
    "string": (Unsure(""),),
    "list_int": (Unsure((1,)), Unsure(lambda s: (1,) * len(s)), Unsure(lambda s: s)),
}
"""By type, the values to try for an attribute whose name says nothing."""
