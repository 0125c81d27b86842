"""Optimiser steps."""

from typing import Any

from ci_runner.cases.goldens.references.entry import Reference

_ADAM_SCALARS = "beta1_power beta2_power lr beta1 beta2 eps"


def _adagrad(var: Any, accum: Any, lr: Any, grad: Any, *, update_slots: bool = True, use_locking: bool = False) -> Any:
    if update_slots:
        accum = accum + grad * grad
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
    """TensorFlow's form of Adam, which adds `eps` before it corrects the bias."""
    m = m.lerp(grad, 1 - beta1)
    v = v.lerp(grad * grad, 1 - beta2)
    step = m.lerp(grad, 1 - beta1) if use_nesterov else m
    rate = lr * (1 - beta2_power).sqrt() / (1 - beta1_power)
    return var - rate * step / (v.sqrt() + eps), m, v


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
    """An Adam step with no bias correction. The four `mul` inputs are beta1, 1 - beta1, beta2 and 1 - beta2."""
    grad, var, lr, eps = input0, input3, input4, add2_y
    v = input1 * mul2_x + grad * grad * mul3_x
    m = input2 * mul0_x + grad * mul1_x
    return v, m, var - m / (v.sqrt() + eps) * lr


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
