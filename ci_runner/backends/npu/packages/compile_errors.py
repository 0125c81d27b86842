"""From the output of a package build to findings at the repository's lines."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.domain.operator import Operator
from ci_runner.repo.repository import Repository
from ci_runner.repo.tree import join

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_DIAGNOSTIC = re.compile(r"(?:^|\s)(\S+?):(\d+):(?:\d+:)? (?:fatal )?(error|note): (.*)")
_CMAKE = re.compile(r"CMake Error at (\S+?):(\d+) \((\w+)\)")
_UNDEFINED = re.compile(r"undefined (?:symbol: |reference to [`'])([^']+)")
_LONGEST_LINE = 2000
_MOST_FINDINGS = 50


class CompileErrors:
    """Reads a build's output line by line. `copy` is where the repository was copied to."""

    def __init__(self, repository: Repository, copy: Path, project: str, operators: Sequence[Operator]) -> None:
        self._repository, self._copy, self._project, self._operators = repository, copy, project, operators
        self._findings: list[Finding] = []

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(dict.fromkeys(self._findings))

    def read(self, line: str) -> None:
        line = _COLOUR.sub("", line[:_LONGEST_LINE])
        if len(self._findings) >= _MOST_FINDINGS:
            return
        if found := _DIAGNOSTIC.search(line):
            file = self._source(found[1])
            number = int(found[2]) if file else None
            if found[3] == "error":
                self._add(found[4], file, number)
            elif self._findings and self._findings[-1].file is None:
                self._findings[-1] = replace(self._findings[-1], file=file, line=number)
        elif found := _CMAKE.search(line):
            # Outside an operator, the cause is as likely a download or a missing tool.
            if (file := self._source(found[1])) and self._repository.layout.owner(file):
                self._add(f"CMake's {found[3]} fails", file, int(found[2]))
        elif found := _UNDEFINED.search(line):
            self._add(f"nothing defines {found[1].strip()}", None, None)

    def _add(self, message: str, file: str | None, line: int | None) -> None:
        self._findings.append(Finding(Kind.COMPILE_ERROR, Severity.ERROR, message.strip(), file, line))

    def _source(self, name: str) -> str | None:
        path = (self._copy / self._project / name).resolve()
        if not path.is_relative_to(self._copy):
            return None
        relative = path.relative_to(self._copy).as_posix()
        candidates = [relative]
        for operator in self._operators:
            # Kernels are compiled from a copy of op_kernel/, in a folder with the operator's name
            # (ops-math:cmake/gen_ops_info.cmake) or, for a whole project, in some folder of the build.
            _, found, inside = relative.rpartition(f"/{operator.name}/")
            if found or operator.folder == self._project:
                candidates.append(join(operator.folder, f"op_kernel/{inside if found else path.name}"))
        # That copy has the repository's shared kernel headers in inc/.
        _, found, inside = relative.rpartition("/ascendc/inc/")
        if found:
            candidates.append(join(self._project, f"common/inc/op_kernel/{inside}"))
        built = relative.startswith((join(self._project, "build/"), join(self._project, "build_out/")))
        return next((file for file in candidates[built:] if self._repository.tree.is_file(file)), None)
