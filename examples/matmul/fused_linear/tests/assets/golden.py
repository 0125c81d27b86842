import numpy as np

__golden__ = {"kernel": {"fused_linear": "fused_linear"}}


def fused_linear(x, weight, bias, slope=0.0, **kwargs):
    """In a case that asks for HF32, `x` and `weight` arrive rounded to it."""
    y = x.astype(np.float64) @ weight.astype(np.float64).T + bias
    return np.where(y < 0, slope * y, y).astype(x.dtype)
