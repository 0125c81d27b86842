"""Activation functions and their gradients."""

from collections.abc import Callable
from typing import Any

from ci_runner.cases.goldens.references.entry import Either, Reference, functional, torch

_SELU_ALPHA = 1.6732632423543772
_SELU_SCALE = 1.0507009873554805
# The forms of GELU: with erf, with tanh, and with a refitted cubic term that Ascend kernels use.
_GELU_FORMS: tuple[Callable[[Any], Any], ...] = (
    lambda x: functional.gelu(x),
    lambda x: functional.gelu(x, approximate="tanh"),
    lambda x: x * (1.595769122 * (x + 0.0455399241 * x**3)).sigmoid(),
)
_LAST_AXIS = {"dim": (lambda shape, _: len(shape) - 1,)}


def _gradient(function: Callable[[Any], Any], x: Any, grad: Any) -> Any:
    x = x.detach().requires_grad_()
    return torch.autograd.grad((function(x) * grad).sum(), x)[0]


def _kinked(function: Callable[[Any], Any], x: Any, grad: Any) -> Either:
    """Frameworks differ on which side's slope a kink takes."""
    step = 1e-12 * (1 + x.abs())
    return Either(*(_gradient(function, point, grad) for point in (x, x - step, x + step)))


def _gated(grad: Any, x: Any, threshold: float) -> Either:
    """`grad` where x is above the threshold. torch selects and TensorFlow multiplies, which differs at NaN and inf."""
    return Either(grad.masked_fill(x <= threshold, 0), grad * (x > threshold))


def _elu(x: Any, *, alpha: float = 1.0, scale: float = 1.0, input_scale: float = 1.0) -> Any:
    return torch.ops.aten.elu(x, alpha, scale, input_scale)


def _elu_grad(
    grad: Any, x: Any, *, alpha: float = 1.0, scale: float = 1.0, input_scale: float = 1.0, is_result: bool = False
) -> Any:
    return torch.ops.aten.elu_backward(grad, alpha, scale, input_scale, is_result, x)


def _selu_grad(grad: Any, result: Any) -> Either:
    below = grad * (result + _SELU_SCALE * _SELU_ALPHA)
    above = grad * _SELU_SCALE
    return Either(below.where(result <= 0, above), below.where(result < 0, above))


def _hardtanh_grad(result: Any, grad: Any, *, min_val: float = -1.0, max_val: float = 1.0) -> Either:
    """CANN calls the forward input `result`."""
    return _kinked(lambda x: functional.hardtanh(x, min_val, max_val), result, grad)


def _dim(dim: int | tuple[int, ...]) -> int:
    """One axis, which may come as a list. Several axes raise `ValueError`."""
    (only,) = dim if isinstance(dim, tuple) else (dim,)
    return only


def _swiglu_clamp(x: Any, *, limit: float = 7.0) -> Any:
    gate, up = x.chunk(2, -1)
    return functional.silu(gate).clamp(max=limit) * up.clamp(-limit, limit)


ACTIVATIONS = (
    Reference("relu", lambda x: x.relu(), integers=True),
    Reference("relu6", lambda x: x.clamp(0, 6), integers=True, ranges={"x": (-8, 8)}),
    Reference(
        "leaky_relu",
        lambda x, *, negative_slope: functional.leaky_relu(x, negative_slope),
        samples={"negative_slope": (0.125,)},
    ),
    Reference("elu", _elu),
    Reference("celu", lambda x, *, alpha=1.0: functional.celu(x, alpha), samples={"alpha": (1.0, 1.5)}),
    Reference("selu", lambda x: functional.selu(x)),
    Reference("gelu", lambda x: Either(*(form(x) for form in _GELU_FORMS))),
    Reference(
        "gelu",
        lambda x, *, approximate: functional.gelu(x, approximate=approximate),
        samples={"approximate": ("none", "tanh")},
    ),
    Reference("sigmoid", lambda x: x.sigmoid()),
    Reference("log_sigmoid", lambda x: functional.logsigmoid(x)),
    Reference("hard_sigmoid", lambda x, *, alpha=1 / 6, beta=0.5: (alpha * x + beta).clamp(0, 1)),
    Reference("hard_swish", lambda x: functional.hardswish(x)),
    Reference("hardtanh", lambda x, *, min_val=-1.0, max_val=1.0: x.clamp(min_val, max_val)),
    Reference("hard_shrink", lambda x, *, lambd=0.5: functional.hardshrink(x, lambd)),
    Reference("softshrink", lambda x, *, lambd=0.5: functional.softshrink(x, lambd)),
    Reference("softplus", lambda x, *, beta=1.0, threshold=20.0: functional.softplus(x, beta, threshold)),
    Reference("softsign", lambda x: functional.softsign(x)),
    Reference("mish", lambda x: functional.mish(x)),
    Reference("swish silu", lambda x, *, scale=1.0: x * (scale * x).sigmoid()),
    Reference("silu_mul", lambda x, other: functional.silu(x) * other),
    Reference("swiglu_clamp", _swiglu_clamp, ranks=(2,), shapes=lambda shape: {"x": (shape[0], 2 * shape[1])}),
    Reference("softmax", lambda x, *, dim=-1: x.softmax(_dim(dim)), samples=_LAST_AXIS, ranks=(2, 3, 4)),
    Reference("log_softmax", lambda x, *, dim=-1: x.log_softmax(_dim(dim)), samples=_LAST_AXIS, ranks=(2, 3, 4)),
    # In the first relu_grad, x may be a mask, which is 1 where the forward input was positive.
    Reference("relu_grad", lambda grad, x: _gated(grad, x, 0), integers=True, ranges={"x": (-1, 1, 0)}),
    Reference("relu_grad", lambda x, y: _gated(y, x, 0), integers=True),
    Reference("threshold_grad", lambda grad, x, *, threshold=1.0: _gated(grad, x, threshold), integers=True),
    Reference(
        "leaky_relu_grad",
        lambda grad, x, *, negative_slope: grad.where(x > 0, grad * negative_slope),
        samples={"negative_slope": (0.125,)},
    ),
    Reference("elu_grad", lambda grad, result: grad * (result.clamp(max=0) + 1), ranges={"result": (-1, 4)}),
    Reference("elu_grad", _elu_grad),
    Reference("selu_grad", _selu_grad, ranges={"result": (-1.75, 4)}),
    Reference("gelu_grad", lambda grad, x, result: Either(*(_gradient(form, x, grad) for form in _GELU_FORMS))),
    Reference(
        "gelu_grad",
        lambda grad, x, *, approximate="none": torch.ops.aten.gelu_backward(grad, x, approximate=approximate),
    ),
    Reference("sigmoid_grad", lambda result, grad: grad * result * (1 - result), ranges={"result": (0, 1)}),
    Reference("tanh_grad", lambda result, grad: grad * (1 - result * result), ranges={"result": (-1, 1)}),
    Reference("hard_sigmoid_grad", lambda grad, x: _kinked(functional.hardsigmoid, x, grad)),
    Reference("hard_swish_grad", lambda grad, x: _kinked(functional.hardswish, x, grad)),
    Reference("hardtanh_grad", _hardtanh_grad),
    Reference("hard_shrink_grad softshrink_grad", lambda grad, x, *, lambd=0.5: _gated(grad, x.abs(), lambd)),
    Reference(
        "softplus_grad",
        lambda grad, x, *, beta=1.0, threshold=20.0: torch.ops.aten.softplus_backward(grad, x, beta, threshold),
    ),
    Reference("softsign_grad", lambda grad, x: grad / (1 + x.abs()) ** 2),
    Reference("mish_grad", lambda grad, x: _gradient(functional.mish, x, grad)),
    Reference("silu_grad", lambda grad, x: _gradient(functional.silu, x, grad)),
    Reference(
        "softmax_grad",
        lambda result, grad: result * (grad - (grad * result).sum(-1, keepdim=True)),
        ranges={"result": (0, 0.0625)},
        ranks=(2,),
    ),
    Reference(
        "log_softmax_grad",
        lambda grad, x, *, dim=-1: grad - x.exp() * grad.sum(_dim(dim), keepdim=True),
        ranges={"x": (-8, -3)},
        ranks=(2, 3, 4),
    ),
)
