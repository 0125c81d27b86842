import numpy as np

__golden__ = {"kernel": {"scaled_add": "scaled_add"}}


def scaled_add(x1, x2, alpha=1.0, **kwargs):
    y = x1.astype(np.float64) + alpha * x2.astype(np.float64)
    return y.astype(x1.dtype)
