"""Reads which SoCs and npuArchs a definition registers, without compiling it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ci_runner.domain.socs import Soc, SocTable, npu_arch_of
from ci_runner.repo.parsers import cpp

_OP_ADD = re.compile(r"\bOP_ADD\s*\(\s*(?:\w+\s*::\s*)*(\w+)")
_LITERAL = re.compile(r'"([^"\\]*)"')
_WRAPPED = re.compile(r"(?:[\w:]*(?:string|String)|static_cast<[^()]*>)\s*\((.*)\)|(.*)\.(?:c_str|data)\(\)", re.DOTALL)
_BODY = re.compile(r"\s*(?:const\s*|noexcept\s*|->\s*[\w:]+\s*|:\s*[\w:]+\([^()]*\)\s*)*\{")
_CALLABLE = re.compile(r"(#\s*define\s+)?\b(\w+)\s*(?:=\s*\[[^\[\]]*\]\s*)?\(")
_STATEMENTS = frozenset(("if", "for", "while", "switch", "catch"))
_MACRO = re.compile(r"#[ \t]*define[ \t]+(\w+)(?:[^\n]*\\\r?\n)*[^\n]*")
_HANDED_OVER = re.compile(r"\*?this|&?(?:this\s*->\s*)?AICore\(\)")
_MAX_HOPS = 8
_MAX_SCANNED = 20_000_000
"""Characters that one definition may have read, counting each pass. Past that it is reported as unreadable."""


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
    """`code` holds the live code of a definition, and after it of the headers that may register SoCs for it."""
    try:
        return _read(code)
    except (_TooInvolved, RecursionError):
        return [Registration("too many helpers to follow", False, next(iter(code)), 1, readable=False)]


class _TooInvolved(Exception):
    pass


def _read(code: Mapping[str, str]) -> list[Registration]:
    reader = _Reader(code)
    found = []
    for file, position, arguments in reader.calls("AddConfig"):
        found += reader.evaluate(arguments[0] if arguments else "", False, file, position)
    for file, position, arguments in reader.calls("AddConfigByArch"):
        # As a free function it takes the AI Core definition first.
        is_method = code[file][:position].rstrip().endswith((".", "->")) and "AICore" not in "".join(arguments[:1])
        found += reader.evaluate("".join(arguments[:1] if is_method else arguments[1:2]), True, file, position)
    found += reader.unseen_helpers()
    return sorted(set(found), key=lambda entry: (entry.file, entry.line, entry.target))


class _Reader:
    def __init__(self, code: Mapping[str, str]) -> None:
        self._code = code
        self._definition = next(iter(code))
        self._scanned = 0
        self._used: dict[str, bool] = {}

    def _count_pass(self) -> None:
        self._scanned += sum(map(len, self._code.values()))
        if self._scanned > _MAX_SCANNED:
            raise _TooInvolved

    def calls(self, name: str) -> Iterator[tuple[str, int, list[str]]]:
        for file, code in self._code.items():
            for found in re.finditer(rf"{name}\s*\(", code):
                self._count_pass()
                arguments, end = cpp.arguments(code, found.end() - 1)
                before = code[max(found.start() - 80, 0) : found.start()]
                declared = re.search(r"(?:\w|\b(?:void|bool|define)\s+(?:\w+::)*|&\s*)$", before)
                if not declared and not _BODY.match(code, end) and self._is_reached(file, found.start()):
                    yield file, found.start(), arguments

    def unseen_helpers(self) -> Iterator[Registration]:
        """Calls that hand the definition to a function whose body is not available, and which may register anything."""
        code = self._code[self._definition]
        if not re.search(r"[(,]\s*[*&]?(?:this|(?:this\s*->\s*)?AICore\(\))\s*[,)]", code):
            return
        for call in _CALLABLE.finditer(code):
            name = call[2]
            if name != "AddConfigByArch" and any(map(_HANDED_OVER.fullmatch, cpp.arguments(code, call.end() - 1)[0])):
                self._count_pass()
                heads = ((it, head) for it in self._code.values() for head in _CALLABLE.finditer(it) if head[2] == name)
                if not any(head[1] or _BODY.match(it, cpp.arguments(it, head.end() - 1)[1]) for it, head in heads):
                    line = cpp.line_at(code, call.start())
                    yield Registration(f"{name}(...)", False, self._definition, line, readable=False)

    def _is_reached(self, file: str, position: int) -> bool:
        """A macro, or a header's function, registers nothing unless the definition comes to use it."""
        self._count_pass()
        code = self._code[file]
        name = next((macro[1] for macro in _MACRO.finditer(code) if macro.start() < position < macro.end()), None)
        if name is None and file != self._definition:
            name = next((function for function, _, _ in _around(code, position)), None)
        if name is None:
            return file == self._definition
        if name not in self._used:
            self._used[name] = False
            uses = ((it, use) for it, text in self._code.items() for use in re.finditer(rf"\b{name}\b", text))
            self._used[name] = any(self._is_reached(it, use.start()) for it, use in uses)
        return self._used[name]

    def evaluate(self, expression: str, by_arch: bool, file: str, position: int, hops: int = 0) -> list[Registration]:
        line = cpp.line_at(self._code[file], position)
        if (wrapped := _WRAPPED.fullmatch(expression)) and hops < _MAX_HOPS:
            return self.evaluate((wrapped[1] or wrapped[2] or "").strip(), by_arch, file, position, hops + 1)
        literal = _LITERAL.fullmatch(expression)
        if literal or (by_arch and npu_arch_of(expression)):
            return [Registration(literal[1] if literal else expression, by_arch, file, line)]
        self._count_pass()
        if re.fullmatch(r"[\w:]+", expression) and hops < _MAX_HOPS:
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
        for function, parameters, body in _around(code, position):
            if name in parameters:
                return list(self._passed_as(name, function, parameters, body))
        return self._constant(name)

    def _passed_as(
        self, name: str, function: str, parameters: dict[str, str], body: str
    ) -> Iterator[tuple[str, int, str]]:
        # A parameter whose default the body tests for overrides the others when it is given, and is otherwise no SoC.
        overriding = [it for it, default in parameters.items() if _LITERAL.fullmatch(default) and default in body]
        overriding = [it for it in overriding if re.search(rf"AddConfig\s*\(\s*{it}\b", body)]
        for file, position, arguments in self.calls(function):
            passed = dict(zip(parameters, arguments, strict=False))
            given = [it for it in overriding if passed.get(it, parameters[it]) != parameters[it]]
            if (name in given) if given else (name not in overriding):
                yield file, position, passed.get(name, parameters[name])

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


def _around(code: str, position: int) -> Iterator[tuple[str, dict[str, str], str]]:
    """The functions, lambdas and macros around a position, innermost first: name, parameters with defaults, body."""
    for head in reversed(list(_CALLABLE.finditer(code, 0, position))):
        declared, end = cpp.arguments(code, head.end() - 1)
        if macro := head[1] and _MACRO.match(code, head.start()):
            last = macro.end()
        elif head[2] not in _STATEMENTS and (body := _BODY.match(code, end)):
            last = cpp.arguments(code, body.end() - 1)[1]
        else:
            continue
        if last > position:
            split = (parameter.partition("=") for parameter in declared)
            parameters = {"".join(re.findall(r"\w+", left)[-1:]): default.strip() for left, _, default in split}
            yield head[2], parameters, code[end:last]
