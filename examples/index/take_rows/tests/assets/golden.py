import numpy as np

__golden__ = {"kernel": {"take_rows": "take_rows"}}


def take_rows(table, indices, **kwargs):
    y = np.take(table, indices, axis=0, mode="wrap")
    y[(indices < -len(table)) | (indices >= len(table))] = 0
    return y
