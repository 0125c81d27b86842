"""Which headers come with the model, the toolkit or the compiler, and which an operator still lacks."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import Soc
from ci_runner.repo.repository import Repository
from ci_runner.repo.vendor_build.sources import operator_sources
from ci_runner.toolchain.builder import MODEL, include_resolver
from ci_runner.toolchain.toolkit import is_toolkit_header

_SYSTEM = re.compile(
    r"[^.]*|(sys|bits|linux)/.*|(std\w+|assert|ctype|errno|fenv|float|inttypes|limits|math|strings?|time|unistd)\.h"
)


@cache
def _merged_headers() -> frozenset[str]:
    lines = (MODEL / "include/kernel/headers.txt").read_text().splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())


def is_merged_header(path: str) -> bool:
    """Whether this is a kernel header of the toolkit whose content the model keeps in `kernel_operator.h`."""
    return path.rpartition("/")[2] in _merged_headers() and is_toolkit_header(path)


@cache
def _model_headers() -> frozenset[str]:
    """The model's public headers. Each is listed under every suffix of its path."""
    paths = (path.relative_to(MODEL).parts for path in (MODEL / "include").rglob("*.h*"))
    public = (parts for parts in paths if "npuci" not in parts)
    return frozenset("/".join(parts[start:]) for parts in public for start in range(len(parts)))


def _is_supplied(spelled: str) -> bool:
    name = spelled[1:-1]
    if _SYSTEM.fullmatch(name) or (spelled[0] == "<" and "/" not in name):
        return True
    return name in _model_headers() or is_toolkit_header(name)


class MissingHeaders:
    """The search takes every `#if` branch, so a build may not need all the headers that it reports."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._resolver = cache(lambda libraries: include_resolver(repository, libraries))

    def of(self, operator: Operator, soc: Soc, libraries: Sequence[Path]) -> set[str]:
        sources = operator_sources(self._repository, operator, soc)
        borrowed = (file for it in sources.dependencies for file in operator_sources(self._repository, it, soc).host)
        kernels = [sources.kernel_entry] if sources.kernel_entry else sources.kernel_dir.glob("*.cpp")
        unresolved = self._resolver(tuple(libraries)).unresolved((*sources.host, *borrowed, *kernels), operator)
        return {spelled for spelled in unresolved if not _is_supplied(spelled)}
