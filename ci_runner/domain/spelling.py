"""The ways in which one name is spelled as a type, a folder, a file and a parameter."""

import re


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def name_key(name: str) -> str:
    """The same for `conv2d_v2`, `conv2dv2` and `Conv2DV2`."""
    return name.replace("_", "").lower()
