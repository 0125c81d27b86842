from typing import Any

import numpy as np

__golden__ = {"kernel": {"doctor_add": "doctor_add", "doctor_join": "doctor_join"}}


def doctor_add(x1: Any, x2: Any, **_: Any) -> Any:
    return x1 + x2


def doctor_join(xs: Any, **_: Any) -> Any:
    return np.stack(xs)
