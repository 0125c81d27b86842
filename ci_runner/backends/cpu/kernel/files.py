"""The files of a kernel as the compiler gets them: its entry's file, and all that this includes."""

import re
from abc import ABC, abstractmethod
from functools import cached_property

from ci_runner.domain.errors import OperatorFault
from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.domain.operator import Operator
from ci_runner.repo.parsers import cpp
from ci_runner.repo.parsers.lexer import Source
from ci_runner.toolchain.builder import Builder
from ci_runner.toolchain.headers import is_merged_header
from ci_runner.toolchain.staging import TOOLKIT

MAIN = "variant.cpp"

_CUBE_NAMES = (
    rb"([ABC][12]|CO[12]|C2PIPE2\w+|TSCM|L1|L0[ABC]|__(cbuf|fbuf|c[abc])__|Mmad|LoadData\w*|Fixpipe|Matmul(Impl)?)$"
)
"""Cube work needs the cube's own memories. A kernel names those by position, type or qualifier, or uses a Matmul."""


class KernelFiles(ABC):
    def __init__(self, builder: Builder, operator: Operator) -> None:
        self._builder, self._operator = builder, operator
        self._mentioned: dict[bytes, bool] = {}

    @property
    @abstractmethod
    def _lexed(self) -> dict[str, Source]: ...

    @property
    @abstractmethod
    def _closure(self) -> dict[str, bytes]:
        """The files after their edits."""

    @property
    def may_use_cube(self) -> bool:
        """Whether a build for cube cores is worth its time. Only that build tells whether the kernel uses the cube."""
        return self.mentions(_CUBE_NAMES)

    @cached_property
    def _words(self) -> frozenset[bytes]:
        return frozenset().union(*(source.words for source in self._lexed.values()))

    def mentions(self, pattern: bytes) -> bool:
        if pattern not in self._mentioned:
            self._mentioned[pattern] = any(map(re.compile(pattern).match, self._words))
        return self._mentioned[pattern]

    @cached_property
    def _files(self) -> dict[str, bytes]:
        """`kernel_operator.h` has all that the toolkit's other headers declare, so those can be empty."""
        included = {include.spelled[1:-1] for source in self._lexed.values() for include in cpp.includes_in(source)}
        parts = filter(is_merged_header, included)
        return self._closure | {f"{TOOLKIT}/{name}": b"" for name in parts}

    def _fault(self, message: str, file: str | None = None, line: int = 1) -> OperatorFault:
        finding = Finding(Kind.COMPILE_ERROR, Severity.ERROR, message, file or self._operator.definition, line)
        return OperatorFault(message, [finding])
