"""Losses and their gradients."""

from collections.abc import Mapping
from typing import Any

from ci_runner.cases.goldens.references.entry import Reference, functional
from ci_runner.domain.case import Shape

_SIGNS = (-1, -1, 1)
_PROBABILITY = (0.0625, 0.9375)
_REDUCTIONS = {"reduction": ("none", "mean", "sum", "none", "mean")}


def _reduced(loss: Any, reduction: str) -> Any:
    if reduction == "none":
        return loss
    reduce = {"mean": loss.mean, "sum": loss.sum}[reduction]
    return reduce()


def _scaled(gradient: Any, reduction: str) -> Any:
    """The gradient of a reduced loss, from the gradient of its elements."""
    divisors = {"none": 1, "sum": 1, "mean": gradient.numel()}
    return gradient / divisors[reduction]


def _loss_shape(shape: Shape, attributes: Mapping[str, Any]) -> Shape:
    return shape if attributes.get("reduction", "none") == "none" else (1,)


def _loss(names: str, formula: Any, **ranges: tuple[float, ...]) -> Reference:
    return Reference(names, formula, ranges=ranges, samples=_REDUCTIONS, output=_loss_shape)


def _loss_grad(names: str, formula: Any, **ranges: tuple[float, ...]) -> Reference:
    return Reference(names, formula, ranges=ranges, samples=_REDUCTIONS)


def _kl_div(x: Any, target: Any, *, reduction: str, log_target: bool = False) -> Any:
    return _reduced(functional.kl_div(x, target, reduction="none", log_target=log_target), reduction)


def _kl_div_grad(grad: Any, x: Any, target: Any, *, reduction: str, log_target: bool = False) -> Any:
    probability = target.exp() if log_target else target
    return _scaled(-grad * probability, reduction)


def _nll(x: Any, target: Any, *, reduction: str, ignore_index: int = -100) -> Any:
    loss = functional.nll_loss(x, target, ignore_index=ignore_index, reduction=reduction)
    total_weight = (target != ignore_index).sum()
    return loss, total_weight


def _gaussian_nll(x: Any, target: Any, var: Any, *, reduction: str, full: bool = False, eps: float = 1e-6) -> Any:
    return functional.gaussian_nll_loss(x, target, var, full=full, eps=eps, reduction=reduction)


def _soft_margin(x: Any, target: Any, *, reduction: int = 1) -> Any:
    names = {0: "none", 1: "mean", 2: "sum"}
    return _reduced(functional.softplus(-x * target), names[reduction])


def _smooth_l1_grad(x: Any, target: Any, grad: Any, *, reduction: str, sigma: float = 1.0) -> Any:
    error = x - target
    slope = (error / sigma).clamp(-1, 1) if sigma else error.sign()
    return _scaled(grad * slope, reduction)


LOSSES = (
    _loss("mse_loss", lambda x, target, *, reduction: _reduced((x - target) ** 2, reduction)),
    _loss("l1_loss lp_loss", lambda x, target, *, reduction, p=1: _reduced((x - target).abs() ** p, reduction)),
    _loss(
        "smooth_l1_loss",
        lambda x, target, *, reduction="none", sigma=1.0: functional.smooth_l1_loss(
            x, target, reduction=reduction, beta=sigma
        ),
    ),
    _loss(
        "huber_loss",
        lambda x, target, *, reduction="none", delta=1.0: functional.huber_loss(x, target, reduction, delta),
    ),
    _loss("hinge_loss", lambda x, target: (1 - x * target).relu(), target=_SIGNS),
    _loss(
        "hinge_embedding_loss",
        lambda x, target, *, reduction, margin=1.0: functional.hinge_embedding_loss(
            x, target, margin, reduction=reduction
        ),
        target=_SIGNS,
    ),
    _loss("kl_div", _kl_div, x=(-3, -1), target=_PROBABILITY),
    _loss("gaussian_nll_loss", _gaussian_nll, var=(1, 4)),
    _loss(
        "binary_cross_entropy",
        lambda x, target, *, reduction="none": functional.binary_cross_entropy(x, target, reduction=reduction),
        x=_PROBABILITY,
        target=(0, 1),
    ),
    _loss(
        "sigmoid_cross_entropy_with_logits",
        lambda x, target, *, reduction="none": functional.binary_cross_entropy_with_logits(
            x, target, reduction=reduction
        ),
        target=(0, 1),
    ),
    Reference(
        "soft_margin_loss",
        _soft_margin,
        ranges={"target": _SIGNS},
        samples={"reduction": (0, 1, 2, 0, 1)},
        output=lambda shape, attributes: (1,) if attributes.get("reduction", 1) else shape,
    ),
    Reference(
        "l2_loss", lambda x: x.square().sum() / 2, ranges={"x": (-0.03125, 0.03125)}, output=lambda shape, _: (1,)
    ),
    _loss_grad("mse_loss_grad", lambda x, target, grad, *, reduction: _scaled(2 * grad * (x - target), reduction)),
    _loss_grad("l1_loss_grad", lambda grad, x, target, *, reduction: _scaled(grad * (x - target).sign(), reduction)),
    _loss_grad("huber_loss_grad", lambda x, target, *, delta=1.0: (x - target).clamp(-delta, delta)),
    Reference("smooth_l1_loss_grad", _smooth_l1_grad, samples={"reduction": ("none",), "sigma": (1.0, 0.5)}),
    _loss_grad("hinge_loss_grad", lambda x, target, grad: (-target * grad).where(x * target < 1, 0), target=_SIGNS),
    _loss_grad(
        "soft_margin_loss_grad",
        lambda x, target, grad, *, reduction: _scaled(-target * grad * (-target * x).sigmoid(), reduction),
        target=_SIGNS,
    ),
    _loss_grad("kl_div_loss_grad", _kl_div_grad, target=_PROBABILITY),
    _loss_grad(
        "sigmoid_cross_entropy_with_logits_grad",
        lambda x, target, grad, *, reduction="none": _scaled(grad * (x.sigmoid() - target), reduction),
        target=(0, 1),
    ),
    Reference(
        "cross_entropy_grad",
        lambda logits, target: logits.softmax(-1) - functional.one_hot(target, logits.shape[-1]),
        ranges={"target": (0, 7)},
        ranks=(2,),
        shapes=lambda shape: {"logits": (shape[0], shape[1] + 7), "target": shape[:1]},
        output=lambda shape, _: (shape[0], shape[1] + 7),
    ),
    Reference(
        "nll_loss",
        _nll,
        outputs=2,
        ranges={"x": (-4, 0), "target": (0, 7)},
        samples={"reduction": ("mean",)},
        ranks=(2,),
        shapes=lambda shape: {"x": (shape[0], shape[1] + 7), "target": shape[:1]},
        output=lambda *_: (1,),
        largest="cores",
    ),
)
