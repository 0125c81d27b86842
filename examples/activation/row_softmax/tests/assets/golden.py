import numpy as np

__golden__ = {"kernel": {"row_softmax": "row_softmax"}}


def row_softmax(x, **kwargs):
    wide = x.astype(np.float64)
    powers = np.exp(wide - wide.max(axis=-1, keepdims=True))
    return (powers / powers.sum(axis=-1, keepdims=True)).astype(x.dtype)
