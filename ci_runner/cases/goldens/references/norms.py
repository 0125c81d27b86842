"""Normalisations and their gradients."""

from typing import Any

from ci_runner.cases.goldens.references.entry import Reference


def _rms_norm(x: Any, gamma: Any, *, eps: float = 1e-6) -> Any:
    last_axes = tuple(range(-gamma.dim(), 0))
    rstd = (x.square().mean(last_axes, keepdim=True) + eps).rsqrt()
    return x * rstd * gamma, rstd


def _batch_norm_sums(sum_dy: Any, sum_dy_dx_pad: Any, mean: Any, invert_std: Any) -> Any:
    centred = sum_dy_dx_pad - mean * sum_dy
    return centred, centred * invert_std


NORMS = (
    Reference(
        "rms_norm",
        _rms_norm,
        outputs=2,
        ranks=(2,),
        shapes=lambda shape: {"gamma": shape[-1:]},
        output=lambda shape, _: [shape, (*shape[:-1], 1)],
    ),
    Reference(
        "sync_batch_norm_backward_reduce",
        _batch_norm_sums,
        outputs=2,
        ranges={"mean": (-1, 1), "invert_std": (0.25, 1)},
    ),
)
