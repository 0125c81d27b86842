from typing import Any

__golden__ = {"kernel": {"doctor_add": "doctor_add"}}


def doctor_add(x1: Any, x2: Any, **_: Any) -> Any:
    return x1 + x2
