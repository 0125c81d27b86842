"""A repository of operators, and the registration scan."""

import os
import re
from collections.abc import Sequence
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from ci_runner.domain.bare import BareKernel
from ci_runner.domain.errors import UsageError
from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import SocTable
from ci_runner.domain.spelling import snake_case
from ci_runner.repo.bare import as_operator, declared_kernels
from ci_runner.repo.layout import Layout
from ci_runner.repo.parsers import cpp
from ci_runner.repo.registration import Registration, operator_types, registrations
from ci_runner.repo.tree import Tree, basename, join, parent, within
from ci_runner.repo.vendor_build.convention import Convention
from ci_runner.repo.vendor_build.declarations import Declarations
from ci_runner.repo.vendor_build.programs import listed_programs
from ci_runner.repo.vendor_build.search import IncludeSearch

_BUILT_IN_SOCS = SocTable()
_REGISTERS = re.compile(rb'AddConfig|DAV_\d|"(?:[Aa]scend|kirin|mc)\w+"')
_NOT_DEFINITIONS = frozenset(("op_api", "config", "tests"))


class Repository:
    """Reads a file only when it is needed, and once."""

    def __init__(
        self, root: Path, socs: SocTable = _BUILT_IN_SOCS, tree: Tree | None = None, kernels: Sequence[BareKernel] = ()
    ) -> None:
        """`kernels` replaces the kernels that the repository's settings declare."""
        self._kernels = kernels
        self.root = root.absolute()
        self.socs = socs
        self.tree = tree or Tree(self.root)
        self.layout = Layout(self.tree)
        self.search = IncludeSearch(self.layout)
        self.convention = Convention(self.layout)
        self._programs: dict[str, dict[str, list[Registration]]] = {}
        self._operators: dict[str, tuple[Operator, ...]] = {}
        self._registrations: dict[str, list[Registration]] = {}
        self._declarations: dict[str, Declarations] = {}

    @cached_property
    def operators(self) -> tuple[Operator, ...]:
        scanned = (operator for folder in self.layout.folders for operator in self.operators_in(folder))
        return (*(operator for operator in scanned if operator.path not in self.bare), *self.bare.values())

    @cached_property
    def bare(self) -> dict[str, Operator]:
        """The declared kernels, by path."""
        return {kernel.path: as_operator(kernel, self.socs) for kernel in self._kernels or declared_kernels(self.tree)}

    def require_operators(self) -> None:
        if not self.bare and not self.layout.folders:
            raise UsageError(
                f"no operators found in {self.root}. An operator is a folder that holds op_host/ or op_kernel/. "
                "Name the repository's root with --repo, or declare a `<<<>>>` kernel as docs/kernels.md shows."
            )

    def find(self, op: str) -> Operator:
        """The operator with this path, or the only one with this name."""
        path = os.path.relpath(self.root / op, self.root)
        if path in self.bare:
            return self.bare[path]
        if (folder := self.layout.owner(f"{path}/-")) is not None:
            for operator in self.operators_in(folder):
                if operator.path == path:
                    return operator
        self.require_operators()
        named = [operator for folder in self.layout.called(op, "") for operator in self.operators_in(folder)]
        named += [operator for operator in self.bare.values() if named and operator.name == op]
        named = named or [operator for operator in self.operators if op in (operator.name, operator.op_type)]
        if len(named) == 1:
            return named[0]
        if named:
            paths = ", ".join(operator.path for operator in named)
            raise UsageError(f"several operators are called {op!r}: {paths}. Name one by its path.")
        names = get_close_matches(basename(path), {operator.name for operator in self.operators})
        close = [operator.path for name in names for operator in self.operators if operator.name == name]
        hint = f"Did you mean {' or '.join(close)}?" if close else "`npu-kernel-ci list` shows them all."
        raise UsageError(f"no operator {op!r} in {self.root}. {hint}")

    def operators_in(self, folder: str) -> tuple[Operator, ...]:
        """One operator, except in a standalone project whose `op_host/` serves several."""
        if folder not in self._operators:
            self._operators[folder] = self._scan(folder)
        return self._operators[folder]

    def named_after(self, file: str, folder: str) -> Operator | None:
        """Which of the operators in a shared folder a file belongs to: the longest name that starts the file's name."""
        named = [
            operator
            for operator in self.operators_in(folder)
            if file == operator.definition or within(file, operator.path) or basename(file).startswith(operator.name)
        ]
        return max(named, key=lambda operator: (file == operator.definition, len(operator.name)), default=None)

    def registrations(self, operator: Operator) -> list[Registration]:
        self.operators_in(operator.folder)
        return self._registrations.get(operator.path, [])

    def declarations(self, folder: str) -> Declarations:
        if folder not in self._declarations:
            self._declarations[folder] = Declarations.read(self.tree, folder)
        return self._declarations[folder]

    def dependencies(self, folder: str) -> list[str]:
        """The folders that a folder's CMake files declare as dependencies: operators, and shared code."""
        found = (self.layout.dependency(word.text, folder) for word in self.declarations(folder).dependencies)
        return [other for other in dict.fromkeys(found) if other is not None and other != folder]

    def _scan(self, folder: str) -> tuple[Operator, ...]:
        name = basename(folder) or self.root.resolve().name
        if self.layout.is_program(folder):
            return (self._operator(folder, name, self._program_archs(folder)),)
        sources = sorted(
            file
            for file in self.tree.walk(join(folder, "op_host"), _NOT_DEFINITIONS)
            if file.endswith(cpp.UNIT_SUFFIXES) and "_aicpu" not in basename(file).removeprefix(name)
        )
        conventional = sorted((it for it in sources if "_def" in basename(it)), key=lambda it: _rank(it, name))
        definitions = self._definitions(conventional) or self._definitions(sources)
        if not definitions:
            return (self._operator(folder, name, []),)
        file, op_type = definitions[0]
        if (folder and file in conventional and len(definitions) == 1) or self.declarations(folder).modules:
            return (self._operator(folder, name, self._registered_by(file), file, op_type),)
        operators = []
        for file, op_type in definitions:
            name = _standalone_name(file, op_type)
            path, shared = (join(folder, name), folder) if len(definitions) > 1 else (folder, None)
            operators.append(self._operator(path, name, self._registered_by(file), file, op_type, shared))
        return tuple(operators)

    def _definitions(self, files: list[str]) -> list[tuple[str, str]]:
        candidates = (file for file in files if b"OP_ADD" in self.tree.read(file))
        return [(file, types[0]) for file in candidates if (types := operator_types(self._code(file)))]

    def _code(self, file: str) -> str:
        return cpp.live_code(self.tree.text(file))

    def _registered_by(self, definition: str) -> list[Registration]:
        files = [definition]
        for file in files:
            found = (self.search.find(file, name) for name in cpp.included_names(self.tree.read(file)))
            files += [header for header in dict.fromkeys(found) if header and header not in files]
        relevant = (file for file in files if file == definition or _REGISTERS.search(self.tree.read(file)))
        code = {file: self._code(file) for file in relevant}
        if found_here := registrations(code):
            return found_here
        if re.search(r"\b(AICPU|HostCPU)\s*\(", code[definition]):
            return []
        line = cpp.line_at(code[definition], code[definition].index("OP_ADD"))
        return [Registration("no AddConfig call", False, definition, line, readable=False)]

    def _program_archs(self, folder: str) -> list[Registration]:
        examples = parent(folder)
        if examples not in self._programs:
            self._programs[examples] = listed_programs(self.tree, examples)
        if listed := self._programs[examples]:
            return listed.get(folder, [])
        return [Registration("no list by npuArch", True, join(folder, "CMakeLists.txt"), 1, readable=False)]

    def _operator(
        self,
        path: str,
        name: str,
        found: list[Registration],
        definition: str | None = None,
        op_type: str | None = None,
        shared_folder: str | None = None,
    ) -> Operator:
        path = path or "."
        self._registrations[path] = found
        registered = {soc for entry in found for soc in entry.socs(self.socs)}
        socs = tuple(soc.name for soc in self.socs.socs if soc in registered)
        unread = tuple(f"{entry.file}:{entry.line}: {entry.target}" for entry in found if not entry.readable)
        return Operator(path, name, socs, op_type, definition, unread, shared_folder)


def _standalone_name(definition: str, op_type: str) -> str:
    """The type in snake case. The file's name decides where the underscores go, if it spells the type."""
    stem = Path(definition).stem.removesuffix("_def")
    return stem if stem.replace("_", "") == op_type.lower() else snake_case(op_type)


def _rank(definition: str, name: str) -> tuple[bool, int, str]:
    return Path(definition).stem != f"{name}_def", definition.count("/"), definition
