"""Losses and their gradients."""

from functools import partial
from math import inf

import torch
from torch.nn import functional

from tests.cases.references.expectation import backward, expect, floats, integers, noise

# The last row is on the kinks: no error, an error of 1, and a margin of 1.
X = torch.cat([noise(3, 4), floats([0.5, 1, -1, 1.5])])
TARGET = torch.cat([noise(3, 4, seed=1), floats([0.5, 2, -2, 1.5])])
SIGNS = TARGET.sign()
# The formulas hold for any label, and only labels other than -1 and 1 tell a product from a quotient.
SCORES = {"predict": X[:3], "label": TARGET[:3]}
PROBABILITIES = noise(4, 4, seed=2, low=0.0625, high=0.9375)
LABELS = torch.cat([noise(3, 4, seed=3, low=0, high=1), floats([0, 1, 0, 1])])
DY = noise(4, 4, seed=4)
CLASSES = integers(2, 0, 3, 2, dtype=torch.int64)
REDUCTIONS = ({"reduction": "none"}, {"reduction": "mean"}, {"reduction": "sum"})
REGRESSION, MARGIN = {"predict": X, "label": TARGET}, {"predict": X, "label": SIGNS}


def unreduced(loss):
    """An operator without the attribute reduces nothing, where torch takes the mean."""
    return partial(loss, reduction="none")


def smooth_l1(x, target, sigma=1.0, reduction="none"):
    return functional.smooth_l1_loss(x, target, beta=sigma, reduction=reduction)


def hinge(x, target, reduction="none"):
    return functional.margin_ranking_loss(x, torch.zeros_like(x), target, margin=1, reduction=reduction)


def kl_div(x, target, reduction, log_target=False):
    """torch warns of its own `mean`, which divides by the number of elements. `batchmean` of a flat tensor does too."""
    reduction = "batchmean" if reduction == "mean" else reduction
    return functional.kl_div(x.flatten(), target.flatten(), reduction=reduction, log_target=log_target)


def soft_margin(x, target, reduction=1):
    return torch.ops.aten.soft_margin_loss(x, target, reduction)


def nll(x, target, reduction, ignore_index=-100):
    loss = functional.nll_loss(x, target, reduction=reduction, ignore_index=ignore_index)
    return loss, functional.nll_loss(-torch.ones_like(x), target, reduction="sum", ignore_index=ignore_index)


def gradients(operators, loss, order, target, **attributes):
    """For each reduction. `order` names the inputs, and `dout` has the shape of the loss."""

    def function(*inputs, **attributes):
        named = dict(zip(order.split(), inputs, strict=True))
        return backward(lambda x: loss(x, named["label"], **attributes), named["predict"], named["dout"])

    found = []
    for setting in REDUCTIONS:
        data = {"predict": X, "label": target, "dout": DY if setting["reduction"] == "none" else floats(1.75)}
        found += expect(operators, function, {name: data[name] for name in order.split()}, {**setting, **attributes})
    return found


def elementwise_gradient(loss):
    return lambda x, target, dy: backward(lambda x: loss(x, target, reduction="none"), x, dy)


EXPECTATIONS = [
    *expect("mse_loss", functional.mse_loss, REGRESSION, *REDUCTIONS),
    *expect("l1_loss lp_loss", functional.l1_loss, REGRESSION, *REDUCTIONS),
    *expect("lp_loss", lambda *x, p, reduction: functional.mse_loss(*x), REGRESSION, {"p": 2, "reduction": "mean"}),
    *expect("smooth_l1_loss", smooth_l1, REGRESSION, {}, {"sigma": 0.5}, {"sigma": 0.0}, *REDUCTIONS),
    *expect("huber_loss", unreduced(functional.huber_loss), REGRESSION, {}, {"delta": 0.5}, *REDUCTIONS),
    *expect("hinge_loss", hinge, [MARGIN, SCORES]),
    *expect(
        "hinge_embedding_loss",
        functional.hinge_embedding_loss,
        MARGIN,
        *REDUCTIONS,
        {"margin": 0.5, "reduction": "none"},
    ),
    *expect("kl_div", kl_div, {"x": X, "target": LABELS}, *REDUCTIONS, {"reduction": "sum", "log_target": True}),
    *expect(
        "gaussian_nll_loss",
        functional.gaussian_nll_loss,
        {"input": X, "target": TARGET, "var": LABELS},
        *REDUCTIONS,
        {"full": True, "eps": 0.25, "reduction": "none"},
    ),
    *expect(
        "binary_cross_entropy",
        unreduced(functional.binary_cross_entropy),
        [{"x": PROBABILITIES, "y": LABELS}, {"x": LABELS, "y": PROBABILITIES}],
        {},
        *REDUCTIONS,
    ),
    *expect(
        "sigmoid_cross_entropy_with_logits",
        unreduced(functional.binary_cross_entropy_with_logits),
        {"predict": X, "target": LABELS},
        {},
        *REDUCTIONS,
    ),
    *expect(
        "soft_margin_loss", soft_margin, [MARGIN, SCORES], {}, {"reduction": 0}, {"reduction": 1}, {"reduction": 2}
    ),
    *expect("l2_loss", lambda x: functional.huber_loss(x, torch.zeros_like(x), "sum", delta=100), {"x": X}),
    *expect(
        "nll_loss",
        nll,
        {"x": X, "target": integers(2, -100, 3, 0, dtype=torch.int64)},
        *REDUCTIONS,
    ),
    *expect("nll_loss", nll, {"x": X, "target": CLASSES}, {"reduction": "mean", "ignore_index": 3}),
    *gradients("mse_loss_grad", functional.mse_loss, "predict label dout", TARGET),
    *gradients("l1_loss_grad", functional.l1_loss, "dout predict label", TARGET),
    *gradients("smooth_l1_loss_grad", smooth_l1, "predict label dout", TARGET),
    *gradients("smooth_l1_loss_grad", smooth_l1, "predict label dout", TARGET, sigma=0.5),
    *gradients("smooth_l1_loss_grad", smooth_l1, "predict label dout", TARGET, sigma=0.0),
    *gradients("soft_margin_loss_grad", functional.soft_margin_loss, "predict label dout", SIGNS),
    *gradients("kl_div_loss_grad", kl_div, "dout predict label", LABELS),
    *gradients("kl_div_loss_grad", kl_div, "dout predict label", TARGET, log_target=True),
    *gradients(
        "sigmoid_cross_entropy_with_logits_grad",
        functional.binary_cross_entropy_with_logits,
        "predict label dout",
        LABELS,
    ),
    *expect(
        "sigmoid_cross_entropy_with_logits_grad",
        elementwise_gradient(functional.binary_cross_entropy_with_logits),
        {"predict": X, "target": LABELS, "dout": DY},
    ),
    *expect(
        "huber_loss_grad",
        lambda x, target, **delta: elementwise_gradient(partial(functional.huber_loss, **delta))(
            x, target, torch.ones_like(x)
        ),
        REGRESSION,
        {},
        {"delta": 0.5},
    ),
    *expect("hinge_loss_grad", elementwise_gradient(hinge), {**SCORES, "dout": DY[:3]}),
    # The operator's manual gives 0 from a margin of exactly 1 on, whatever the gradient that arrives.
    *expect(
        "hinge_loss_grad",
        lambda *_: floats(0, 0, 0),
        {"predict": floats(1, -1, 2), "target": floats(1, -1, 1), "dout": floats(3, 3, inf)},
    ),
    *expect(
        "cross_entropy_grad",
        lambda x, target: backward(lambda x: functional.cross_entropy(x, target, reduction="sum"), x, floats(1)),
        [{"logits": noise(4, 5), "target": CLASSES}, {"logits": noise(5), "target": CLASSES[0]}],
    ),
]
