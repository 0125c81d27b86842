"""The switches that numpy, torch and TensorFlow keep for a whole process, kept apart for each operator's plugins."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

Switch = Callable[[], object]


class LibraryModes:
    """A mode that an operator's plugins set applies to their later calls, and to no other code."""

    def __init__(self) -> None:
        self._switches: list[Switch] = []

    @contextmanager
    def applied(self) -> Iterator[None]:
        with np.errstate():
            for switch in self._switches:
                switch()
            try:
                yield
            finally:
                self._switches = [partial(np.seterr, **np.geterr()), *_reset_torch(), *_reset_tensorflow()]


def _reset_torch() -> list[Switch]:
    """Restores torch's defaults, and returns the calls that set the plugin's modes again."""
    torch = sys.modules.get("torch")
    if torch is None or (torch.get_default_dtype() is torch.float32 and torch.is_grad_enabled()):
        return []
    dtype, grad = torch.get_default_dtype(), torch.is_grad_enabled()
    torch.set_default_dtype(torch.float32)
    torch.set_grad_enabled(True)
    return [partial(torch.set_default_dtype, dtype), partial(torch.set_grad_enabled, grad)]


def _reset_tensorflow() -> list[Switch]:
    v1 = getattr(getattr(sys.modules.get("tensorflow"), "compat", None), "v1", None)
    if v1 is None or v1.executing_eagerly():
        return []
    switch = v1.disable_eager_execution if v1.resource_variables_enabled() else v1.disable_v2_behavior
    v1.reset_default_graph()
    v1.enable_v2_behavior()
    return [switch]
