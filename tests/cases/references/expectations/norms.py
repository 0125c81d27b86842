"""Normalisations and their gradients."""

import torch
from torch.nn import functional

from tests.cases.references.expectation import backward, expect, noise

X, DY = noise(6, 3), noise(6, 3, seed=1)
EPSILON = 0.125


def rms_norm(x, gamma, epsilon=1e-6):
    """The second output is the factor by which each row is scaled."""
    factors = functional.rms_norm(x, gamma.shape, eps=epsilon) / x
    return functional.rms_norm(x, gamma.shape, gamma, epsilon), factors.reshape(-1, gamma.numel())[:, 0]


def batch_norm_sums(*_):
    """The second output is the gradient of batch normalisation's weight. The first is that before its scaling."""

    def normalise(weight):
        return functional.batch_norm(X, None, None, weight, training=True, eps=EPSILON)

    return (DY * (X - X.mean(0))).sum(0), backward(normalise, torch.ones_like(X[0]), DY)


EXPECTATIONS = [
    *expect(
        "rms_norm",
        rms_norm,
        [{"x": noise(2, 3, 4), "gamma": noise(4, seed=1)}, {"x": noise(2, 3, 4), "gamma": noise(3, 4, seed=1)}],
        {},
        {"epsilon": EPSILON},
    ),
    *expect(
        "sync_batch_norm_backward_reduce",
        batch_norm_sums,
        {
            "sum_dy": DY.sum(0),
            "sum_dy_dx_pad": (DY * X).sum(0),
            "mean": X.mean(0),
            "invert_std": (X.var(0, correction=0) + EPSILON).rsqrt(),
        },
    ),
]
