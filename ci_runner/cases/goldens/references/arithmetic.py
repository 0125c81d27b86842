"""Elementwise mathematics, comparisons and their gradients."""

from collections.abc import Callable
from math import inf, log, nan
from typing import Any

from ci_runner.cases.goldens.references.entry import Either, Reference, torch
from ci_runner.domain.case import Range

POSITIVE = (0.125, 8)
UNIT = (-0.9375, 0.9375)
DIVISOR: list[Range] = [(1, 4), (-4, -1)]
NON_FINITE = (-4, 4, inf, -inf, nan)
BITS = (-128, 127)


def _quotients(x: Any, other: Any, unit: float, rounding: str) -> list[Any]:
    """A quotient within rounding error of a whole number may fall on either side of it."""
    exact = x.div(other, rounding_mode=rounding)
    if not x.is_floating_point():
        return [exact]
    quotient = x / other
    to_whole = getattr(torch, rounding)
    near = [to_whole(quotient * (1 - unit)), to_whole(quotient * (1 + unit))]
    return [exact, *(torch.where(quotient == exact, exact, whole) for whole in near)]


def _division(rounding: str) -> Callable[..., Either]:
    return lambda x, other, *, unit: Either(*_quotients(x, other, unit, rounding))


def _remainder(rounding: str) -> Callable[..., Either]:
    def formula(x: Any, other: Any, *, unit: float) -> Either:
        exact = x.remainder(other) if rounding == "floor" else x.fmod(other)
        quotient, *near = _quotients(x, other, unit, rounding)
        # Another quotient moves the remainder by one divisor. An infinite divisor leaves no such choice.
        divisor = other.nan_to_num(posinf=0, neginf=0)
        return Either(exact, *(exact + (quotient - whole).sign() * divisor for whole in near))

    return formula


def _divide_by_mode(x: Any, other: Any, *, mode: int, unit: float) -> Any:
    if mode == 0:
        return x / other
    return Either(*_quotients(x, other, unit, {1: "trunc", 2: "floor"}[mode]))


def _round(x: Any, *, decimals: int = 0) -> Any:
    if decimals >= 0 and not x.is_floating_point():
        return x
    return x.double().round(decimals=decimals)


def _bitwise(names: str, formula: Callable[..., Any]) -> Reference:
    return Reference(names, formula, integers=True, bitwise=True, ranges={"x": BITS, "other": BITS})


def _natural_log(base: float) -> float:
    """A base of -1 stands for e."""
    return 1 if base == -1 else log(base)


def _exp(x: Any, *, base: float = -1.0, scale: float = 1.0, shift: float = 0.0) -> Any:
    return ((x * scale + shift) * _natural_log(base)).exp()


def _log(x: Any, *, base: float = -1.0, scale: float = 1.0, shift: float = 0.0) -> Any:
    return (x * scale + shift).log() / _natural_log(base)


def _is_close(x: Any, other: Any, *, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Any:
    return x.isclose(other, rtol, atol, equal_nan)


ARITHMETIC = (
    Reference("abs", lambda x: x.abs(), integers=True),
    Reference("neg negative", lambda x: -x, integers=True),
    Reference("sign", lambda x: x.sign(), integers=True),
    Reference("square", lambda x: x * x, integers=True),
    Reference("ceil", lambda x: x.ceil(), integers=True),
    Reference("floor", lambda x: x.floor(), integers=True),
    Reference("trunc", lambda x: x.trunc(), integers=True),
    Reference("round rint", _round, integers=True),
    Reference("sqrt", lambda x: x.sqrt(), ranges={"x": POSITIVE}),
    Reference("rsqrt", lambda x: x.rsqrt(), ranges={"x": POSITIVE}),
    Reference("reciprocal inv", lambda x: 1 / x, ranges={"x": [(0.25, 4), (-4, -0.25)]}),
    Reference("exp", _exp),
    Reference("expm1", lambda x: x.expm1()),
    Reference("log", _log, ranges={"x": POSITIVE}),
    Reference("log2", lambda x: x.log2(), ranges={"x": POSITIVE}),
    Reference("log10", lambda x: x.log10(), ranges={"x": POSITIVE}),
    Reference("log1p", lambda x: x.log1p(), ranges={"x": (-0.875, 8)}),
    Reference("sin", lambda x: x.sin()),
    Reference("cos", lambda x: x.cos()),
    Reference("tan", lambda x: x.tan(), ranges={"x": (-1.25, 1.25)}),
    Reference("asin", lambda x: x.asin(), ranges={"x": UNIT}),
    Reference("acos", lambda x: x.acos(), ranges={"x": UNIT}),
    Reference("atan", lambda x: x.atan()),
    Reference("sinh", lambda x: x.sinh()),
    Reference("cosh", lambda x: x.cosh()),
    Reference("tanh", lambda x: x.tanh()),
    Reference("asinh", lambda x: x.asinh()),
    Reference("acosh", lambda x: x.acosh(), ranges={"x": (1.125, 8)}),
    Reference("atanh", lambda x: x.atanh(), ranges={"x": UNIT}),
    Reference("erf", lambda x: x.erf()),
    Reference("erfc", lambda x: x.erfc()),
    Reference("erfinv", lambda x: x.erfinv(), ranges={"x": UNIT}),
    Reference("lgamma", lambda x: x.lgamma(), ranges={"x": POSITIVE}),
    Reference("real", lambda x, *, tout=0: x.real),
    Reference("add", lambda x, other: x + other, integers=True),
    Reference("sub subtract", lambda x, other: x - other, integers=True),
    Reference("assign_add", lambda x, value: x + value, integers=True),
    Reference("assign_sub", lambda x, value: x - value, integers=True),
    Reference("mul multiply", lambda x, other: x * other, integers=True),
    Reference("div real_div", lambda x, other: x / other, ranges={"other": DIVISOR}),
    Reference("div", _divide_by_mode, ranges={"other": DIVISOR}, samples={"mode": (0, 1, 2)}),
    Reference("floor_div", _division("floor"), integers=True, ranges={"other": DIVISOR}),
    Reference("truncate_div", _division("trunc"), integers=True, ranges={"other": DIVISOR}),
    Reference("floor_mod remainder", _remainder("floor"), integers=True, ranges={"other": DIVISOR}),
    Reference("mod fmod truncate_mod", _remainder("trunc"), integers=True, ranges={"other": DIVISOR}),
    Reference("pow pow2", lambda x, other: x**other, integers=True, ranges={"x": (0.25, 3), "other": (0, 3)}),
    Reference("pows", lambda x, other: x**other, shapes=lambda _: {"other": [2]}),
    Reference("gcd", lambda x, other: x.gcd(other), integers=True, ranges={"x": (-100, 100), "other": (-100, 100)}),
    Reference("maximum", lambda x, other: x.maximum(other), integers=True),
    Reference("minimum", lambda x, other: x.minimum(other), integers=True),
    Reference("squared_difference", lambda x, other: (x - other) ** 2, integers=True),
    Reference("atan2", lambda x1, x2: x1.atan2(x2), ranges={"x2": DIVISOR}),
    Reference("log_add_exp", lambda x, other: x.logaddexp(other)),
    Reference("complex", lambda real, imag: torch.complex(real, imag)),
    Reference("polar", lambda x, angle: torch.polar(x, angle), ranges={"x": POSITIVE}),
    Reference("lerp", lambda start, end, weight: start.lerp(end, weight), ranges={"weight": (0, 1)}),
    Reference("axpy", lambda x1, x2, scalar: x1 + scalar * x2, integers=True, scalars="scalar"),
    Reference("axpy", lambda x1, x2, *, alpha: x1 + alpha * x2, samples={"alpha": (1.5,)}),
    Reference("axpy", lambda x, y, *, a: a * x + y, samples={"a": (1.5,)}),
    Reference("addcmul", lambda x, x1, x2, scalar: x + scalar * x1 * x2, integers=True, scalars="scalar"),
    Reference("addcdiv", lambda x, x1, x2, scalar: x + scalar * x1 / x2, scalars="scalar", ranges={"x2": DIVISOR}),
    Reference("fused_mul_add_n", lambda x1, x2, scalar: x1 * scalar + x2, integers=True, scalars="scalar"),
    Reference(
        "masked_scale",
        lambda x, mask, *, scale: x * mask * scale,
        ranges={"mask": (0, 0, 1)},
        samples={"scale": (1.5,)},
    ),
    Reference("accumulate_n add_n", lambda x, *, n=2: sum(x), integers=True, samples={"n": (2,)}),
    Reference(
        "clip_by_value clamp",
        lambda x, low, high: x.maximum(low).minimum(high),
        integers=True,
        scalars="low high",
        ranges={"low": (-3, -1), "high": (1, 3)},
    ),
    Reference(
        "nan_to_num",
        lambda x, *, nan=0.0, posinf, neginf: x.nan_to_num(nan, posinf, neginf),
        ranges={"x": NON_FINITE},
        samples={"nan": (0.5,), "posinf": (100.0,), "neginf": (-100.0,)},
    ),
    Reference("equal", lambda x, other: x == other, integers=True),
    Reference("not_equal", lambda x, other: x != other, integers=True),
    Reference("greater", lambda x, other: x > other, integers=True),
    Reference("greater_equal", lambda x, other: x >= other, integers=True),
    Reference("less", lambda x, other: x < other, integers=True),
    Reference("less_equal", lambda x, other: x <= other, integers=True),
    Reference("is_close", _is_close, integers=True),
    Reference("is_nan", lambda x: x.isnan(), ranges={"x": NON_FINITE}),
    Reference("is_inf", lambda x: x.isinf(), ranges={"x": NON_FINITE}),
    Reference("is_finite", lambda x: x.isfinite(), ranges={"x": NON_FINITE}),
    Reference("is_pos_inf", lambda x: x.isposinf(), ranges={"x": NON_FINITE}),
    Reference("is_neg_inf", lambda x: x.isneginf(), ranges={"x": NON_FINITE}),
    Reference("logical_not", lambda x: x.logical_not(), integers=True),
    Reference("logical_and", lambda x, other: x.logical_and(other), integers=True),
    Reference("logical_or", lambda x, other: x.logical_or(other), integers=True),
    _bitwise("bitwise_not invert", lambda x: ~x),
    _bitwise("bitwise_and", lambda x, other: x & other),
    _bitwise("bitwise_or", lambda x, other: x | other),
    _bitwise("bitwise_xor", lambda x, other: x ^ other),
    Reference("right_shift", lambda x, other: x >> other, integers=True, ranges={"x": BITS, "other": (0, 7)}),
    Reference("select where", lambda condition, x, other: x.where(condition != 0, other), integers=True),
    Reference("masked_fill", lambda x, mask, scalar: x.where(mask == 0, scalar), integers=True, scalars="scalar"),
    # CANN calls the forward input of asin_grad and acos_grad `y`.
    Reference("asin_grad", lambda y, grad: grad / (1 - y * y).sqrt(), ranges={"y": (-0.75, 0.75)}),
    Reference("acos_grad", lambda y, grad: -grad / (1 - y * y).sqrt(), ranges={"y": (-0.75, 0.75)}),
    Reference("atan_grad", lambda x, grad: grad / (1 + x * x)),
    Reference("acosh_grad", lambda result, grad: grad / result.sinh(), ranges={"result": (0.5, 3)}),
    Reference("asinh_grad", lambda result, grad: grad / result.cosh()),
    Reference("sqrt_grad", lambda result, grad: 0.5 * grad / result, ranges={"result": (0.25, 4)}),
    Reference("rsqrt_grad", lambda result, grad: -0.5 * grad * result**3, ranges={"result": (0.25, 2)}),
    Reference("reciprocal_grad inv_grad", lambda result, grad: -grad * result * result),
)
