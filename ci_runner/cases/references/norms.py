"""Normalisations and their gradients."""

from typing import Any

from ci_runner.cases.references.entry import Reference


def _rms_norm(x: Any, gamma: Any, *, eps: float = 1e-6) -> Any:
    rstd = (x.square().mean(tuple(range(-gamma.dim(), 0)), keepdim=True) + eps).rsqrt()
    return x * rstd * gamma, rstd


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
        lambda sum_dy, sum_dy_dx_pad, mean, invert_std: (xmu := sum_dy_dx_pad - mean * sum_dy, xmu * invert_std),
        outputs=2,
        ranges={"mean": (-1, 1), "invert_std": (0.25, 1)},
    ),
)
