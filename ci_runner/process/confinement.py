"""The limits that a worker sets on itself before it runs Python code that is under test."""

import ctypes
import gc
import os
import resource
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType


def _data_bytes() -> int:
    return _used_bytes(5)


def _used_bytes(column: int) -> int:
    return int(os.pread(_statistics(os.getpid()), 256, 0).split()[column]) * resource.getpagesize()


def budget_comes_first() -> bool:
    """Whether this process, as it grows, reaches our memory limit before it reaches the machine's limit."""
    budget, hard = resource.getrlimit(resource.RLIMIT_DATA)
    addresses, _ = resource.getrlimit(resource.RLIMIT_AS)
    return budget != hard and (
        addresses == resource.RLIM_INFINITY or budget - _data_bytes() < addresses - _used_bytes(0)
    )


@cache
def _statistics(_pid: int) -> int:
    return os.open("/proc/self/statm", os.O_RDONLY)


def _limit_data(limit: int, ceiling: int) -> None:
    _, hard = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(
        resource.RLIMIT_DATA, (limit if ceiling == resource.RLIM_INFINITY else min(limit, ceiling), hard)
    )


@contextmanager
def growth_limit(extra_bytes: int) -> Iterator[None]:
    """Lets this process allocate `extra_bytes` more. Past that limit, Python raises `MemoryError`."""
    before = resource.getrlimit(resource.RLIMIT_DATA)
    _limit_data(_data_bytes() + extra_bytes, ceiling=before[0])
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)


@contextmanager
def unmetered() -> Iterator[None]:
    """What is allocated in here does not count against the `growth_limit` around it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    room = soft - _data_bytes()
    resource.setrlimit(resource.RLIMIT_DATA, (hard, hard))
    try:
        yield
    finally:
        _limit_data(soft if soft == resource.RLIM_INFINITY else _data_bytes() + room, ceiling=hard)


@contextmanager
def uncollected() -> Iterator[None]:
    """Keeps the garbage collector away from the objects that a large import creates, since they are never freed."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if enabled:
            gc.enable()


def release_memory() -> None:
    """Returns the memory that this process has freed to the operating system."""
    ctypes.CDLL(None).malloc_trim(0)


class ImportWatch:
    """Puts the first import of some installed packages inside a context manager."""

    def __init__(self, packages: Sequence[str], around: Callable[[], AbstractContextManager[None]]) -> None:
        self._packages = packages
        self._around = around
        self._installed = list(sys.path)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, self._installed) if name in self._packages else None
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def watched(module: ModuleType) -> None:
            with self._around():
                execute(module)

        spec.loader.exec_module = watched  # type: ignore[method-assign]
        return spec
