"""Optimiser steps."""

from typing import Any

from ci_runner.cases.references.entry import Reference

_ADAM_SCALARS = "beta1_power beta2_power lr beta1 beta2 eps"


def _adagrad(var: Any, accum: Any, lr: Any, grad: Any, *, update_slots: bool = True, use_locking: bool = False) -> Any:
    accum = accum + grad * grad * update_slots
    return var - lr * grad / accum.sqrt(), accum


def _adam(
    var: Any,
    m: Any,
    v: Any,
    beta1_power: Any,
    beta2_power: Any,
    lr: Any,
    beta1: Any,
    beta2: Any,
    eps: Any,
    grad: Any,
    *,
    use_locking: bool = False,
    use_nesterov: bool = False,
) -> Any:
    m, v = m.lerp(grad, 1 - beta1), v.lerp(grad * grad, 1 - beta2)
    step = m.lerp(grad, 1 - beta1) if use_nesterov else m
    return var - lr * (1 - beta2_power).sqrt() / (1 - beta1_power) * step / (v.sqrt() + eps), m, v


def _adam_apply_one(
    input0: Any,
    input1: Any,
    input2: Any,
    input3: Any,
    input4: Any,
    mul0_x: Any,
    mul1_x: Any,
    mul2_x: Any,
    mul3_x: Any,
    add2_y: Any,
) -> Any:
    v, m = input0 * input0 * mul3_x + input1 * mul2_x, input2 * mul0_x + input0 * mul1_x
    return v, m, input3 - m / (v.sqrt() + add2_y) * input4


OPTIMISERS = (
    Reference(
        "adam_apply_one",
        _adam_apply_one,
        outputs=3,
        ranges=dict.fromkeys(("input1", "input4", "mul0_x", "mul1_x", "mul2_x", "mul3_x", "add2_y"), (0.25, 1)),
    ),
    Reference(
        "apply_gradient_descent",
        lambda var, alpha, delta: var - alpha * delta,
        scalars="alpha",
        ranges={"alpha": (0.25, 1)},
    ),
    Reference("apply_adagrad", _adagrad, outputs=2, scalars="lr", ranges={"accum": (0.5, 4), "lr": (0.25, 1)}),
    Reference(
        "apply_adam",
        _adam,
        outputs=3,
        scalars=_ADAM_SCALARS,
        ranges={"v": (0.5, 4), **dict.fromkeys(_ADAM_SCALARS.split(), (0.25, 0.75))},
    ),
)
