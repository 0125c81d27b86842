"""Activation functions and their gradients."""

import math
from functools import partial
from math import inf, nan

import numpy as np
import torch
from torch.nn import functional

from tests.cases.references.expectation import (
    FINITE,
    INTEGERS,
    NUMBERS,
    SPECIAL,
    backward,
    expect,
    floats,
    noise,
    pairs,
    whole,
)

FLOAT, INTEGER, CUBE = {"x": SPECIAL}, {"x": INTEGERS}, noise(2, 3, 4)
DY = noise(len(NUMBERS), seed=1)
GRADIENT_AND_INPUT = {"dy": DY, "x": NUMBERS}
WHOLE_GRADIENT_AND_INPUT = {"dy": whole(len(INTEGERS)), "x": INTEGERS}
NON_FINITE = dict(zip(("dy", "x"), pairs(floats(1.5, inf, nan), floats(-4, 0, 4, inf, nan)), strict=True))
ELU_SETTINGS = {"alpha": 1.5, "scale": 0.75, "input_scale": 2.0}
STEP = 2.0**-26


def elu(x, alpha=1.0, scale=1.0, input_scale=1.0):
    return scale * torch.where(x > 0, x, functional.elu(x * input_scale, alpha))


def fitted_gelu(x):
    """The usual tanh form, with the cubic coefficient of the vendor's kernel in place of 0.044715."""
    return x / 2 * (1 + torch.tanh(math.sqrt(2 / math.pi) * (x + 0.0455399241 * x**3)))


OTHER_GELUS = (partial(functional.gelu, approximate="tanh"), fitted_gelu)


def ramp(x, alpha, beta):
    return np.interp(x, [-beta / alpha, (1 - beta) / alpha], [0, 1])


def threshold(x, threshold=1.0):
    return functional.threshold(x, threshold, 0)


def softmax(forward):
    return lambda x, axes=(-1,): forward(x, *axes)


def gradient(forward):
    """Of an operator that takes `dy`, then the forward input."""

    def function(dy, x, *_, **attributes):
        return backward(partial(forward, **attributes), x.double(), dy.double()).to(x.dtype)

    return function


def gradient_at(x, forward):
    """Of an operator that takes `dy`, then the forward output at `x`."""
    return lambda dy, y, **attributes: gradient(forward)(dy, x, **attributes)


def slopes(forward):
    """The gradients by the difference quotient to the left, and to the right."""

    def slope(step, dy, x, **attributes):
        return dy * (forward(x + step, **attributes) - forward(x, **attributes)) / step

    return (partial(slope, -STEP), partial(slope, STEP))


def swapped(function):
    return lambda x, dy, **attributes: function(dy, x, **attributes)


def gated(operators, forward):
    """A gradient that lets `dy` through or stops it. TensorFlow multiplies by the slope, and lets no NaN input pass."""

    def product(dy, x):
        return dy * gradient(forward)(torch.ones_like(dy), x.nan_to_num(0))

    return expect(operators, gradient(forward), NON_FINITE, also=(product,))


def selu_grad():
    x = torch.cat([FINITE, floats(0)])
    inputs = {"gradients": noise(len(x)), "outputs": functional.selu(x)}
    sides = tuple(lambda dy, y, slope=slope: slope(dy, x) for slope in slopes(functional.selu))
    return [
        *expect("selu_grad", gradient_at(x, functional.selu), inputs, also=sides, tolerance=1e-6),
        *expect("selu_grad", gradient_at(FINITE, functional.selu), {name: data[:-1] for name, data in inputs.items()}),
    ]


def silu(x):
    return x / (1 + math.exp(-x))


EXPECTATIONS = [
    *expect("relu", functional.relu, [FLOAT, INTEGER]),
    *expect("relu6", functional.relu6, [FLOAT, INTEGER]),
    *expect("leaky_relu", functional.leaky_relu, FLOAT, {"negative_slope": 0.25}),
    *expect("elu", functional.elu, FLOAT),
    *expect("elu", elu, FLOAT, ELU_SETTINGS),
    *expect("celu", functional.celu, FLOAT, {}, {"alpha": 2.5}),
    *expect("selu", functional.selu, FLOAT),
    *expect("gelu", functional.gelu, {"x": NUMBERS}, also=OTHER_GELUS, tolerance=1e-9),
    *expect("gelu", functional.gelu, FLOAT, {"approximate": "none"}, {"approximate": "tanh"}),
    *expect("sigmoid", torch.sigmoid, FLOAT),
    *expect("log_sigmoid", functional.logsigmoid, FLOAT),
    *expect("hard_sigmoid", functional.hardsigmoid, FLOAT),
    *expect("hard_sigmoid", ramp, FLOAT, {"alpha": 0.25, "beta": 0.375}),
    *expect("hard_swish", functional.hardswish, FLOAT),
    *expect("hardtanh", functional.hardtanh, FLOAT, {}, {"min_val": -2.0, "max_val": 0.5}),
    *expect("hard_shrink", functional.hardshrink, FLOAT, {}, {"lambd": 2.0}),
    # An attribute is a float32, so an input of the same float32 value is not above it.
    *expect("hard_shrink", functional.hardshrink, {"x": torch.tensor([0.3, -0.3, 0.31])}, {"lambd": 0.3}),
    *expect("softshrink", functional.softshrink, FLOAT, {}, {"lambd": 2.0}),
    *expect("softplus", functional.softplus, FLOAT, {}, {"beta": 2.0, "threshold": 3.0}),
    *expect("softsign", functional.softsign, FLOAT),
    *expect("mish", functional.mish, FLOAT),
    *expect("swish silu", functional.silu, FLOAT),
    *expect("swish", lambda x, scale: functional.silu(scale * x) / scale, FLOAT, {"scale": 1.75}),
    *expect("silu_mul", lambda x, y: functional.glu(torch.cat([x * y, x])), {"x": NUMBERS, "y": DY}),
    # The gates are the first half of a row. The limit cuts silu(gate) from above, and the second half from both sides.
    *expect(
        "swiglu_clamp",
        lambda x: floats([7 * 2, silu(1) * 7], [silu(-9) * -7, silu(3) * -0.5]),
        {"x": floats([9, 1, 2, 8], [-9, 3, -8, -0.5])},
    ),
    *expect(
        "swiglu_clamp",
        lambda x, limit: floats(0.125 * 0.125, silu(-1) * -0.125, 0),
        {"x": floats(1, -1, 0, 3, -3, 1)},
        {"limit": 0.125},
    ),
    *expect("softmax", softmax(torch.softmax), {"x": CUBE}, {}, {"axes": (1,)}),
    *expect("softmax", torch.softmax, {"x": CUBE * 1000}, {"dim": 0}),
    *expect("log_softmax", softmax(torch.log_softmax), {"x": CUBE}, {}, {"axes": (1,)}),
    *expect("relu_grad", gradient(functional.relu), [GRADIENT_AND_INPUT, WHOLE_GRADIENT_AND_INPUT]),
    *expect(
        "relu_grad",
        swapped(gradient(functional.relu)),
        [{"x": NUMBERS, "y": DY}, {"x": INTEGERS, "y": whole(len(INTEGERS))}],
    ),
    *expect(
        "threshold_grad", gradient(threshold), [GRADIENT_AND_INPUT, WHOLE_GRADIENT_AND_INPUT], {}, {"threshold": -2.0}
    ),
    *expect("hard_shrink_grad", gradient(functional.hardshrink), GRADIENT_AND_INPUT, {}, {"lambd": 2.0}),
    *expect("softshrink_grad", gradient(functional.softshrink), GRADIENT_AND_INPUT, {}, {"lambd": 2.0}),
    *gated("relu_grad", functional.relu),
    *gated("threshold_grad", threshold),
    *gated("hard_shrink_grad", functional.hardshrink),
    *expect("leaky_relu_grad", gradient(functional.leaky_relu), GRADIENT_AND_INPUT, {"negative_slope": 0.25}),
    *expect("elu_grad", gradient_at(NUMBERS, functional.elu), {"grads": DY, "activations": functional.elu(NUMBERS)}),
    *expect("elu_grad", gradient(elu), GRADIENT_AND_INPUT, {}, ELU_SETTINGS),
    *expect(
        "elu_grad",
        gradient_at(NUMBERS, lambda x, is_result, **settings: elu(x, **settings)),
        {"dy": DY, "x": elu(NUMBERS, **ELU_SETTINGS)},
        {**ELU_SETTINGS, "is_result": True},
    ),
    *selu_grad(),
    *expect(
        "gelu_grad",
        gradient(functional.gelu),
        {**GRADIENT_AND_INPUT, "y": functional.gelu(NUMBERS)},
        also=tuple(map(gradient, OTHER_GELUS)),
        tolerance=1e-9,
    ),
    *expect("gelu_grad", gradient(functional.gelu), GRADIENT_AND_INPUT, {}, {"approximate": "tanh"}),
    *expect("sigmoid_grad", swapped(gradient_at(NUMBERS, torch.sigmoid)), {"y": torch.sigmoid(NUMBERS), "dy": DY}),
    *expect("tanh_grad", swapped(gradient_at(NUMBERS, torch.tanh)), {"y": torch.tanh(NUMBERS), "dy": DY}),
    *expect(
        "hard_sigmoid_grad",
        gradient(functional.hardsigmoid),
        GRADIENT_AND_INPUT,
        also=slopes(functional.hardsigmoid),
        tolerance=1e-6,
    ),
    *expect(
        "hard_swish_grad",
        gradient(functional.hardswish),
        GRADIENT_AND_INPUT,
        also=slopes(functional.hardswish),
        tolerance=1e-6,
    ),
    # CANN calls the forward input of this one `result`.
    *expect(
        "hardtanh_grad",
        swapped(gradient(functional.hardtanh)),
        {"result": torch.cat([NUMBERS, floats(65536)]), "grad": noise(len(NUMBERS) + 1)},
        {},
        {"min_val": -2.0, "max_val": 0.5},
        {"max_val": 65536.0},
        also=tuple(map(swapped, slopes(functional.hardtanh))),
        tolerance=1e-6,
    ),
    *expect("softplus_grad", gradient(functional.softplus), GRADIENT_AND_INPUT, {}, {"beta": 2.0, "threshold": 3.0}),
    *expect("softsign_grad", gradient(functional.softsign), GRADIENT_AND_INPUT),
    *expect("mish_grad", gradient(functional.mish), GRADIENT_AND_INPUT),
    *expect("silu_grad", gradient(functional.silu), GRADIENT_AND_INPUT),
    *expect(
        "softmax_grad",
        swapped(gradient_at(CUBE, softmax(torch.softmax))),
        {"y": torch.softmax(CUBE, -1), "dy": noise(2, 3, 4, seed=1)},
    ),
    # CANN calls the forward output of this one `x`.
    *expect(
        "log_softmax_grad",
        gradient_at(CUBE, softmax(torch.log_softmax)),
        {"grad": noise(2, 3, 4, seed=1), "x": torch.log_softmax(CUBE, -1)},
    ),
    *expect(
        "log_softmax_grad",
        gradient_at(CUBE, softmax(torch.log_softmax)),
        {"grad": noise(2, 3, 4, seed=1), "x": torch.log_softmax(CUBE, 1)},
        {"axes": (1,)},
    ),
]
