"""Reads which SoCs and npuArchs a definition registers, without compiling it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ci_runner.domain.socs import Soc, SocTable, npu_arch_of
from ci_runner.repo import cpp

_OP_ADD = re.compile(r"\bOP_ADD\s*\(\s*(?:\w+\s*::\s*)*(\w+)")
_LITERAL = re.compile(r'"([^"\\]*)"')
_WRAPPED = re.compile(r"(?:[\w:]*(?:string|String)|static_cast<[^()]*>)\s*\((.*)\)|(.*)\.(?:c_str|data)\(\)", re.DOTALL)
_BODY = re.compile(r"\s*(?:const\s*|noexcept\s*|->\s*[\w:]+\s*)*\{")
_CALLABLE = re.compile(r"(#\s*define\s+)?\b(\w+)\s*(?:=\s*\[[^\[\]]*\]\s*)?\(")
_STATEMENTS = frozenset(("if", "for", "while", "switch", "catch"))
_MAX_HOPS = 8


@dataclass(frozen=True)
class Registration:
    target: str
    """A SoC's name or an npuArch as spelled; or, if not `readable`, the expression that stands for one."""
    by_arch: bool
    file: str
    line: int
    readable: bool = True

    def socs(self, table: SocTable) -> list[Soc]:
        if not self.readable:
            return []
        if self.by_arch:
            return [soc for soc in table.socs if soc.npu_arch == npu_arch_of(self.target)]
        return [soc for soc in table.socs if soc.is_called(self.target)]


def operator_types(code: str) -> list[str]:
    return _OP_ADD.findall(code)


def registrations(code: Mapping[str, str]) -> list[Registration]:
    """`code` holds the live code of a definition, and of the headers that may register SoCs for it."""
    reader = _Reader(code)
    found = []
    for file, position, arguments in reader.calls("AddConfig"):
        found += reader.evaluate(arguments[0] if arguments else "", False, file, position)
    for file, position, arguments in reader.calls("AddConfigByArch"):
        # As a free function it takes the AI Core definition first.
        is_method = code[file][:position].rstrip().endswith((".", "->")) and "AICore" not in "".join(arguments[:1])
        found += reader.evaluate("".join(arguments[:1] if is_method else arguments[1:2]), True, file, position)
    return sorted(set(found), key=lambda entry: (entry.file, entry.line, entry.target))


class _Reader:
    def __init__(self, code: Mapping[str, str]) -> None:
        self._code = code
        self._steps = 0

    def calls(self, name: str) -> Iterator[tuple[str, int, list[str]]]:
        for file, code in self._code.items():
            for found in re.finditer(rf"{name}\s*\(", code):
                arguments, end = cpp.arguments(code, found.end() - 1)
                before = code[max(found.start() - 80, 0) : found.start()]
                declared = re.search(r"(?:\w|\b(?:void|bool|define)\s+(?:\w+::)*|&\s*)$", before)
                if not declared and not _BODY.match(code, end):
                    yield file, found.start(), arguments

    def evaluate(self, expression: str, by_arch: bool, file: str, position: int, hops: int = 0) -> list[Registration]:
        line = cpp.line_at(self._code[file], position)
        if (wrapped := _WRAPPED.fullmatch(expression)) and hops < _MAX_HOPS:
            return self.evaluate((wrapped[1] or wrapped[2] or "").strip(), by_arch, file, position, hops + 1)
        literal = _LITERAL.fullmatch(expression)
        if literal or (by_arch and npu_arch_of(expression)):
            return [Registration(literal[1] if literal else expression, by_arch, file, line)]
        self._steps += 1
        if re.fullmatch(r"[\w:]+", expression) and hops < _MAX_HOPS and self._steps < 1000:
            origins = self._origins(expression.rpartition(":")[2], file, position)
            if origins is not None:
                return [entry for at, where, it in origins for entry in self.evaluate(it, by_arch, at, where, hops + 1)]
        return [Registration(" ".join(expression.split()), by_arch, file, line, readable=False)]

    def _origins(self, name: str, file: str, position: int) -> list[tuple[str, int, str]] | None:
        """The expressions that a name stands for: a loop's items, a helper's arguments, or a constant's value."""
        code = self._code[file]
        if loops := list(re.finditer(rf"\bfor\s*\([^;()]*\b{name}\s*:\s*(\{{|[\w:]+\s*\))", code[:position])):
            if loops[-1][1] == "{":
                return [(file, position, item) for item in cpp.arguments(code, loops[-1].end() - 1)[0]]
            return self._constant(re.findall(r"\w+", loops[-1][1])[-1])
        if helper := self._helper_with(name, code, position):
            function, index = helper
            return [(at, where, "".join(passed[index : index + 1])) for at, where, passed in self.calls(function)]
        return self._constant(name)

    def _constant(self, name: str) -> list[tuple[str, int, str]] | None:
        pattern = rf"\b{name}\s*(?:\[\w*\]\s*)?(?:=?\s*(\{{)|=(?!=)\s*([^;]+);)|#\s*define\s+{name}[ \t]+(.+)"
        found = []
        for file, code in self._code.items():
            if re.search(rf"\b{name}\s*(?:\+=|\.\s*(?:push_back|emplace_back|insert|append))", code):
                return None
            for value in re.finditer(pattern, code):
                items = cpp.arguments(code, value.end() - 1)[0] if value[1] else [(value[2] or value[3]).strip()]
                found += [(file, value.start(), item) for item in items]
        return found or None

    @staticmethod
    def _helper_with(parameter: str, code: str, position: int) -> tuple[str, int] | None:
        """The function, lambda or macro around `position` that has this parameter, and the parameter's index."""
        for head in reversed(list(_CALLABLE.finditer(code, 0, position))):
            parameters, end = cpp.arguments(code, head.end() - 1)
            names = ["".join(re.findall(r"\w+", entry.partition("=")[0])[-1:]) for entry in parameters]
            if parameter not in names or head[2] in _STATEMENTS:
                continue
            if head[1] and not re.search(r"(?<![\\\r])\r?\n", code[end:position]):
                return head[2], names.index(parameter)
            if (body := _BODY.match(code, end)) and cpp.arguments(code, body.end() - 1)[1] > position:
                return head[2], names.index(parameter)
        return None
