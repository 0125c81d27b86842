"""Elementwise mathematics, comparisons and their gradients."""

from functools import partial
from math import inf, nan

import numpy as np
import torch
from torch.nn import functional

from tests.cases.references.expectation import (
    INTEGERS,
    NUMBERS,
    SPECIAL,
    backward,
    expect,
    floats,
    integers,
    noise,
    pairs,
    whole,
)


def operands(left, right):
    return dict(zip(("x1", "x2"), pairs(left, right), strict=True))


def drawn(names, **scalars):
    """Inputs with different data each, as floats and as integers."""
    return [
        {
            **{name: draw(3, 4, seed=seed) for seed, name in enumerate(names.split())},
            **{name: one(value) for name, value in scalars.items()},
        }
        for draw, one in ((noise, floats), (whole, integers))
    ]


FLOAT, INTEGER = {"x": SPECIAL}, {"x": INTEGERS}
LARGE = {"x": integers(2**53 + 1, -(2**62) - 1, dtype=torch.int64)}
COMPLEX = {"x": torch.complex(noise(5), noise(5, seed=1))}
FLOATS, WHOLE = operands(SPECIAL, SPECIAL), operands(INTEGERS, INTEGERS)
TRUTHS = operands(torch.tensor([False, True]), torch.tensor([False, True]))
BYTES = integers(0, 1, 0x5A, 0x80, 0xFF, dtype=torch.uint8)
WORDS = torch.from_numpy(np.array([0, 5, 2**63 + 6, 2**64 - 1], np.uint64))
SMALL_WORDS = torch.from_numpy(np.array([5, 0, 2**63 - 1], np.uint64))
MASK = whole(3, 4, seed=7) > 0
# No quotient of these is near a whole number without being one.
DIVIDED = operands(floats(-7, -6, -0.5, 0, 1.25, 6, 9.5), floats(-4, -1.5, 0.75, 2, 3))
DIVIDED_WHOLE = operands(INTEGERS, INTEGERS[INTEGERS != 0])
# In float16, each of these quotients is within rounding error of 3 or -3, and on one side of it.
NEARLY_WHOLE = operands(floats(2.998, 3.002, -2.998, -3.002).half(), floats(1, -1).half())
# These are further from 3 than that, or are exactly 3.
NOT_NEARLY_WHOLE = operands(floats(2.996, 3, 3.004).half(), floats(1, -1).half())
X, DY = noise(12, low=0.125, high=0.875), noise(12, seed=1)
SIGNED = X * noise(12, seed=2).sign()


def power(x, base=np.e, scale=1.0, shift=0.0):
    return np.power(np.e if base == -1 else base, np.polyval([scale, shift], x.numpy()))


def logarithm(x, base=np.e, scale=1.0, shift=0.0):
    return np.emath.logn(np.e if base == -1 else base, np.polyval([scale, shift], x.numpy()))


def divide(x1, x2, mode):
    return torch.div(x1.double(), x2.double(), rounding_mode={0: None, 1: "trunc", 2: "floor"}[mode])


def from_both_sides(function):
    """`function` of a quotient that has been rounded to just below a whole number, and to just above it."""

    def nudged(step, x1, x2, **attributes):
        quotient = (x1.double() / x2).round() + step
        return function(quotient * x2, x2.double(), **attributes)

    return (partial(nudged, -0.25), partial(nudged, 0.25))


def quotients(operators, function):
    def wide(x1, x2):
        return function(x1.double(), x2.double())

    return [
        *expect(operators, function, [DIVIDED, DIVIDED_WHOLE]),
        *expect(operators, wide, NOT_NEARLY_WHOLE),
        *expect(operators, wide, NEARLY_WHOLE, also=from_both_sides(function)),
    ]


def remainders(operators, function, rounding):
    def wide(x1, x2):
        return function(x1.double(), x2.double())

    def left_over(quotient):
        return lambda x1, x2: x1 - x2 * quotient(x1, x2)

    sides = from_both_sides(partial(torch.div, rounding_mode=rounding))
    # 60000 / 7 has a rounding error of several units in float16. Only the next quotients are excused.
    far = {"x1": floats(60000).half(), "x2": floats(7).half()}
    return [
        *expect(operators, function, [DIVIDED, DIVIDED_WHOLE]),
        *expect(operators, function, operands(floats(-2.5, 2.5, inf, nan), floats(inf, -inf, 0))),
        *expect(operators, wide, NOT_NEARLY_WHOLE),
        *expect(operators, wide, NEARLY_WHOLE, also=tuple(map(left_over, sides))),
        *expect(operators, wide, far, also=(lambda *_: floats(3 - 7), lambda *_: floats(3 + 7))),
    ]


def from_input(operators, forward, name, x):
    """A gradient that takes the forward function's input."""
    return expect(operators, partial(backward, forward), {name: x, "dy": DY})


def from_output(operators, forward, x):
    """A gradient that takes the forward function's output."""
    return expect(operators, lambda y, dy: backward(forward, x, dy), {"y": forward(x), "dy": DY})


def same_name(names, inputs):
    """Operators that torch has under the same name."""
    return [found for name in names.split() for found in expect(name, getattr(torch, name), inputs)]


EXPECTATIONS = [
    *same_name("abs neg negative sign square ceil floor trunc", [FLOAT, INTEGER]),
    *same_name("ceil floor trunc", LARGE),
    *same_name("sqrt rsqrt reciprocal exp expm1 log log2 log10 log1p erf erfc erfinv lgamma", FLOAT),
    *same_name("sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh", FLOAT),
    *same_name("abs neg square exp real", COMPLEX),
    *expect("real", lambda x, **_: torch.real(x), COMPLEX, {"Tout": 1}),
    *expect("inv", torch.reciprocal, FLOAT),
    *expect("round rint", torch.round, [FLOAT, INTEGER, LARGE]),
    *expect("round", torch.round, FLOAT, {"decimals": 1}, {"decimals": -1}),
    *expect("round", lambda x, decimals: np.round(x.numpy(), decimals), INTEGER, {"decimals": 1}, {"decimals": -1}),
    *expect("exp", power, {"x": X}, {"base": 3.0, "scale": 0.5, "shift": 0.25}, {"base": -1.0, "scale": 2.0}),
    *expect("log", logarithm, {"x": X}, {"base": 3.0, "scale": 0.5, "shift": 0.25}, {"base": -1.0, "scale": 2.0}),
    *same_name("add sub subtract mul multiply maximum minimum", [FLOATS, WHOLE]),
    *same_name("add mul maximum minimum", TRUTHS),
    *same_name("add sub mul div", {"x1": noise(3, 1), "x2": noise(4, seed=1)}),
    *same_name("div pow atan2", FLOATS),
    *same_name("gcd", WHOLE),
    *expect("assign_add", torch.add, drawn("var value")),
    *expect("assign_sub", torch.sub, drawn("var value")),
    *expect("real_div", torch.true_divide, FLOATS),
    *expect("div", divide, [DIVIDED, NOT_NEARLY_WHOLE], {"mode": 0}, {"mode": 1}, {"mode": 2}),
    *expect("div", divide, NEARLY_WHOLE, {"mode": 1}, {"mode": 2}, also=from_both_sides(divide)),
    *quotients("floor_div", torch.floor_divide),
    *quotients("truncate_div", partial(torch.div, rounding_mode="trunc")),
    *remainders("floor_mod remainder", torch.remainder, "floor"),
    *remainders("mod fmod truncate_mod", torch.fmod, "trunc"),
    *expect("pow pow2", torch.pow, [FLOATS, operands(INTEGERS, integers(-1, 0, 1, 2, 5))]),
    *expect("pows", torch.pow, {"x1": SPECIAL, "x2": floats(3)}),
    *expect("squared_difference", partial(functional.mse_loss, reduction="none"), FLOATS),
    *expect(
        "squared_difference",
        lambda x1, x2: functional.mse_loss(x1.double(), x2.double(), reduction="none").int(),
        WHOLE,
    ),
    *expect("log_add_exp", torch.logaddexp, FLOATS),
    *expect("complex", torch.complex, drawn("real imag")[0]),
    *expect("polar", torch.polar, {"input": X, "angle": DY}),
    *expect("lerp", torch.lerp, drawn("start end weight")[0]),
    *expect("axpy", lambda x1, x2, alpha: torch.add(x1, x2, alpha=alpha.item()), drawn("x1 x2", alpha=3)),
    *expect("axpy", torch.add, drawn("x1 x2")[0], {"alpha": 0.75}),
    *expect("axpy", lambda x, y, a: torch.add(y, x, alpha=a), drawn("x y")[0], {"a": 0.75}),
    *expect("addcmul", lambda *x: torch.addcmul(*x[:3], value=x[3].item()), drawn("input_data x1 x2", value=3)),
    *expect("addcdiv", lambda *x: torch.addcdiv(*x[:3], value=x[3].item()), drawn("input_data x1 x2", value=3)[0]),
    *expect("fused_mul_add_n", lambda x1, x2, x3: torch.add(x2, x1, alpha=x3.item()), drawn("x1 x2", x3=3)),
    *expect(
        "masked_scale",
        torch.ops.aten.native_dropout_backward,
        {"self": noise(3, 4), "mask": MASK.byte()},
        {"scale": 1.25},
    ),
    *expect(
        "accumulate_n add_n",
        lambda x, **_: torch.stack(x).sum(0, dtype=x[0].dtype),
        [{"x": list(noise(3, 5))}, {"x": list(whole(3, 5))}],
        {},
        {"N": 3},
    ),
    *expect("clip_by_value clamp", torch.clamp, drawn("x clip_value_min clip_value_max")),
    *expect("clip_by_value", torch.clamp, {"x": SPECIAL, "min": floats(-1), "max": floats(2)}),
    *expect(
        "nan_to_num",
        torch.nan_to_num,
        FLOAT,
        {"posinf": 7.0, "neginf": -9.0},
        {"nan": 3.0, "posinf": 7.0, "neginf": -9.0},
    ),
    *expect("equal", torch.eq, [FLOATS, WHOLE, TRUTHS]),
    *same_name("not_equal greater greater_equal less less_equal", [FLOATS, WHOLE]),
    *same_name("greater", operands(LARGE["x"], LARGE["x"] - 1)),
    *expect("greater", lambda x1, x2: x1.numpy() > x2.numpy(), {"x1": SMALL_WORDS, "x2": SMALL_WORDS[:1]}),
    *expect(
        "is_close",
        torch.isclose,
        [FLOATS, WHOLE, operands(floats(0.9e-8, 1.1e-8, 1 + 0.9e-5, 1 + 1.1e-5), floats(0, 1))],
        {},
        {"rtol": 0.5, "atol": 0.125, "equal_nan": True},
    ),
    *expect("is_nan", torch.isnan, FLOAT),
    *expect("is_inf", torch.isinf, FLOAT),
    *expect("is_finite", torch.isfinite, FLOAT),
    *expect("is_pos_inf", torch.isposinf, FLOAT),
    *expect("is_neg_inf", torch.isneginf, FLOAT),
    *same_name("logical_not", [FLOAT, INTEGER, {"x": MASK}]),
    *same_name("logical_and logical_or", [FLOATS, WHOLE, TRUTHS]),
    *expect("bitwise_not invert", torch.bitwise_not, [INTEGER, {"x": BYTES}, {"x": MASK}]),
    *same_name("bitwise_and bitwise_or bitwise_xor", [WHOLE, TRUTHS, operands(BYTES, BYTES)]),
    *expect("bitwise_not", lambda x: np.invert(x.numpy()), {"x": WORDS}),
    *same_name("bitwise_and bitwise_or bitwise_xor", {"x1": WORDS, "x2": WORDS[2].expand(4)}),
    *expect(
        "right_shift",
        torch.bitwise_right_shift,
        [operands(INTEGERS, integers(0, 1, 3, 31)), operands(BYTES, integers(0, 1, 7, dtype=torch.uint8))],
    ),
    *expect("select where", torch.where, [{"condition": MASK, **branches} for branches in drawn("x1 x2")]),
    *expect(
        "masked_fill",
        lambda x, mask, value: torch.masked_fill(x, mask, value.item()),
        [
            {"x": noise(3, 4), "mask": MASK, "value": floats(-inf)},
            {"x": whole(3, 4), "mask": MASK, "value": integers(40)},
        ],
    ),
    *from_input("asin_grad", torch.asin, "y", SIGNED),
    *from_input("acos_grad", torch.acos, "y", SIGNED),
    *from_input("atan_grad", torch.atan, "x", NUMBERS[:12]),
    *from_output("acosh_grad", torch.acosh, 1 + X),
    *from_output("asinh_grad", torch.asinh, SIGNED),
    *from_output("sqrt_grad", torch.sqrt, X),
    *from_output("rsqrt_grad", torch.rsqrt, X),
    *from_output("reciprocal_grad inv_grad", torch.reciprocal, SIGNED),
]
