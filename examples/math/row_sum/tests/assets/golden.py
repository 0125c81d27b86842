import numpy as np

__golden__ = {"kernel": {"row_sum": "row_sum"}}


def row_sum(x, **kwargs):
    return x.astype(np.float64).sum(axis=-1, keepdims=True).astype(x.dtype)
