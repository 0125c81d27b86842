"""Ctrl-C and SIGTERM as a request to stop, so that a cancelled run still writes its reports."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def cancellation() -> Iterator[Callable[[], bool]]:
    """Gives a function that tells whether a signal has come."""
    caught: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(number, lambda number, _frame: caught.append(number)) for number in numbers]
    try:
        yield lambda: bool(caught)
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)
