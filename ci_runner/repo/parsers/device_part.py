"""The part of a bare kernel's sources that a device would run, without the host program around it.

Whatever is marked as device code stays. Any other function, class or variable stays only if something that stays names
it, so `main` goes, and all that only `main` needs. Lines keep their numbers.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile

from ci_runner.repo.parsers.lexer import Directive, Source, Token

_HOST_INCLUDE = re.compile(
    r"""["<](?:
        (?:acl|aclnn|tiling|register|graph|platform|runtime|torch|torch_npu|ATen|c10|pybind11)/(?!template_arg)[^">\n]*
        |aclrtlaunch_\w+\.h|securec\.h|Python\.h|(?:[if]o?|s|f)stream|iomanip|random|filesystem|cassert|assert\.h
    )[">]""",
    re.VERBOSE,
)
_OPENING = re.compile('["<]')
_SCOPE = re.compile(r'\s*(?:(?:inline\s+)?namespace[\w\s:]*|extern\s*" +"\s*)\{|\s*\}')
_MACRO_CALL = re.compile(r"\s*[A-Z][A-Z_0-9]*[ \t]*(?:\([^(){};]*\)[ \t]*)?\n(?!\s*[({;])")
_TEMPLATE = re.compile(r"\btemplate\s*<(?:[^<>()]|\((?:[^()]|\([^()]*\))*\)|<(?:[^<>]|<[^<>]*>)*>)*>")
_ANNOTATION = re.compile(r"\[\[.*?\]\]|\b(?:__\w+__|alignas)\s*\((?:[^()]|\([^()]*\))*\)")
_CLASS = re.compile(r"\s*(?:class|struct|union)\s+(\w+)[^(;=]*\{.*\}\s*;", re.DOTALL)
_DECLARATOR = re.compile(r"[^(=\[{;]*?(?:\b(\w+)(?:<[^<>(]*>)?::~?)?\b(\w+)\s*(?:<[^<>(]*>\s*)?[(=\[{;]")
_ALWAYS_STAYS = re.compile(r"\b(?:__aicore__|__host_aicore__|__simd_\w+|__simt_\w+|constexpr)\b")
_NOT_NAMED = re.compile(r"\s*(?:using|typedef|enum|static_assert|namespace)\b|[^{]*\boperator\b")


@dataclass(frozen=True)
class Declaration:
    file: str
    start: int
    end: int
    code: str

    @property
    def name(self) -> str | None:
        """The name that other code must mention for the declaration to stay. None if it always stays."""
        plain = _ANNOTATION.sub(" ", _TEMPLATE.sub(" ", self.code))
        is_entry = "__global__" in plain
        if not is_entry and (_NOT_NAMED.match(plain) or _ALWAYS_STAYS.search(plain.partition("{")[0])):
            return None
        found = _CLASS.fullmatch(plain) or _DECLARATOR.match(plain)
        return next(filter(None, found.groups())) if found else None


def device_part(
    files: Mapping[str, Source], main: str, launch: str
) -> tuple[dict[str, list[Token]], list[Declaration]]:
    """Each file's tokens that the code `launch` does not need, and what stays in the files that hold host code."""
    cut: dict[str, list[Token]] = {file: [] for file in files}
    pending = [launch]
    unneeded: dict[str | None, list[Declaration]] = {}
    for file, source in files.items():
        host_includes = _host_includes(source)
        if file != main and "<<<" not in source.code and not host_includes:
            pending.append(source.code)
            continue
        cut[file] += (token for include in host_includes for token in source.tokens(include.start, include.end))
        pending += [source.code[it.start : it.end] for it in source.directives if it.name == "define"]
        for declaration in _declarations(file, _without_directives(source)):
            unneeded.setdefault(declaration.name, []).append(declaration)
    kept = unneeded.pop(None, [])
    pending += [declaration.code for declaration in kept]
    for text in pending:
        for word in unneeded.keys() & re.findall(r"\w+", text):
            pending += [declaration.code for declaration in unneeded[word]]
            kept += unneeded.pop(word)
    for gone in (declaration for group in unneeded.values() for declaration in group):
        # Directives stay: an `#if` inside a function may end outside it.
        cut[gone.file] += _tokens(files[gone.file], gone)
    return cut, kept


def _tokens(source: Source, declaration: Declaration) -> Iterator[Token]:
    return takewhile(lambda token: token.start < declaration.end, source.after(declaration.start))


def _host_includes(source: Source) -> list[Directive]:
    includes = (directive for directive in source.directives if directive.name == "include")
    names = ((it, _OPENING.search(source.code, it.start, it.end)) for it in includes)
    return [include for include, name in names if name and _HOST_INCLUDE.match(source.joined, name.start())]


def _without_directives(source: Source) -> str:
    code = list(source.code)
    for _, start, end in source.directives:
        code[start:end] = " " * (end - start)
    return "".join(code)


def _declarations(file: str, code: str) -> Iterator[Declaration]:
    """The declarations at namespace scope."""
    start = 0
    while start < len(code):
        if skipped := _SCOPE.match(code, start):
            start = skipped.end()
            continue
        macro = _MACRO_CALL.match(code, start)
        start = len(code) - len(code[start:].lstrip())
        end = macro.end() if macro else _end_of_declaration(code, start)
        yield Declaration(file, start, end, code[start:end])
        start = end


def _end_of_declaration(code: str, start: int) -> int:
    depth = 0
    for token in re.compile(r"[(){};]").finditer(code, start):
        depth += (token[0] in "({") - (token[0] in ")}")
        if depth <= 0 and token[0] == ";":
            return token.end()
        if depth <= 0 and token[0] == "}":
            head = _ANNOTATION.sub("", _TEMPLATE.sub("", code[start : code.find("{", start)]))
            is_function = "(" in head and not re.match(r"[^(]*(?<!operator)(?<![=!<>+*/-])=(?!=)", head)
            if is_function and not re.compile(r"\s*[,{]|\s*catch\b").match(code, token.end()):
                return token.end()
    return len(code)
