"""Optimiser steps, from the functions behind the classes of `torch.optim`. The classes import torch's compiler."""

import math

import torch
from torch.optim.adagrad import adagrad
from torch.optim.adam import adam
from torch.optim.sgd import sgd

from tests.cases.references.expectation import expect, floats, noise

WEIGHTS, GRADIENT, MEAN, SQUARES = noise(8), noise(8, seed=1), noise(8, seed=2), noise(8, seed=3, low=4, high=6)
RATE, BETA1, BETA2, EPSILON, STEP = 0.3, 0.8, 0.95, 0.125, 3
PLAIN = {"lr": RATE, "weight_decay": 0, "maximize": False, "foreach": False}


def sgd_step(*_):
    weights = WEIGHTS.clone()
    sgd([weights], [GRADIENT], [None], momentum=0, dampening=0, nesterov=False, **PLAIN)
    return weights


def adagrad_step(*_, update_slots=True, use_locking=False):
    """torch always adds to the sum. To leave it as it is, the step starts from that much less."""
    weights = WEIGHTS.clone()
    squares = SQUARES.clone() if update_slots else SQUARES - GRADIENT.square()
    adagrad([weights], [GRADIENT], [squares], [torch.tensor(0.0)], lr_decay=0, eps=0, **PLAIN)
    return weights, squares


def torch_adam(mean, step, epsilon):
    weights, mean, squares = WEIGHTS.clone(), mean.clone(), SQUARES.clone()
    steps = [torch.tensor(step - 1.0)]
    adam(
        [weights],
        [GRADIENT],
        [mean],
        [squares],
        [],
        steps,
        amsgrad=False,
        beta1=BETA1,
        beta2=BETA2,
        eps=epsilon,
        **PLAIN,
    )
    return weights, mean, squares


def adam_step(*_, use_nesterov=False, use_locking=False):
    # The operator adds epsilon before it corrects the bias, as TensorFlow does. torch adds it afterwards.
    epsilon = EPSILON / math.sqrt(1 - BETA2**STEP)
    weights, mean, squares = torch_adam(MEAN, STEP, epsilon)
    if use_nesterov:
        # The weights move by the mean as it would be after one more update with the same gradient.
        weights, _, _ = torch_adam(mean, STEP, epsilon)
    return weights, mean, squares


def uncorrected_adam_step(*_):
    """After a million steps, no bias is left to correct."""
    weights, mean, squares = torch_adam(MEAN, 10**6, EPSILON)
    return squares, mean, weights


EXPECTATIONS = [
    *expect("apply_gradient_descent", sgd_step, {"var": WEIGHTS, "alpha": floats(RATE), "delta": GRADIENT}),
    *expect(
        "apply_adagrad",
        adagrad_step,
        {"var": WEIGHTS, "accum": SQUARES, "lr": floats(RATE), "grad": GRADIENT},
        {},
        {"update_slots": False, "use_locking": True},
    ),
    *expect(
        "apply_adam",
        adam_step,
        {
            "var": WEIGHTS,
            "m": MEAN,
            "v": SQUARES,
            "beta1_power": floats(BETA1**STEP),
            "beta2_power": floats(BETA2**STEP),
            "lr": floats(RATE),
            "beta1": floats(BETA1),
            "beta2": floats(BETA2),
            "epsilon": floats(EPSILON),
            "grad": GRADIENT,
        },
        {},
        {"use_locking": True, "use_nesterov": True},
    ),
    *expect(
        "adam_apply_one",
        uncorrected_adam_step,
        {
            "input0": GRADIENT,
            "input1": SQUARES,
            "input2": MEAN,
            "input3": WEIGHTS,
            "input4": floats(RATE),
            "mul0_x": floats(BETA1),
            "mul1_x": floats(1 - BETA1),
            "mul2_x": floats(BETA2),
            "mul3_x": floats(1 - BETA2),
            "add2_y": floats(EPSILON),
        },
    ),
]
