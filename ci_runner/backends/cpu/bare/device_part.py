"""The part of a bare kernel's sources that a device would run, without the host program around it.

Whatever is marked as device code stays. Any other function, class or variable stays only if something that stays names
it, so `main` goes, and all that only `main` needs. Lines keep their numbers.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ci_runner.repo import cpp

_HOST_INCLUDE = re.compile(
    r"""^[ \t]*\#[ \t]*include[ \t]*["<](?:
        (?:acl|aclnn|tiling|register|graph|platform|runtime|torch|torch_npu|ATen|c10|pybind11)/(?!template_arg)[^">\n]*
        |aclrtlaunch_\w+\.h|securec\.h|Python\.h|(?:[if]o?|s|f)stream|iomanip|random|filesystem|cassert|assert\.h
    )[">]""",
    re.MULTILINE | re.VERBOSE,
)
_DIRECTIVE = re.compile(r"^[ \t]*#(?:\\\r?\n|[^\n])*", re.MULTILINE)
_SCOPE = re.compile(r"\s*(?:(?:inline\s+)?namespace[\w\s:]*|extern\s*)\{|\s*\}")
_MACRO_CALL = re.compile(r"\s*[A-Z][A-Z_0-9]*[ \t]*(?:\([^(){};]*\)[ \t]*)?\r?\n(?!\s*[{;])")
_TEMPLATE = re.compile(r"\btemplate\s*<(?:[^<>]|<[^<>]*>)*>")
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
        """What must be mentioned for it to stay. None if it stays anyway."""
        plain = _ANNOTATION.sub(" ", _TEMPLATE.sub(" ", self.code))
        is_entry = "__global__" in plain
        if not is_entry and (_NOT_NAMED.match(plain) or _ALWAYS_STAYS.search(plain.partition("{")[0])):
            return None
        found = _CLASS.fullmatch(plain) or _DECLARATOR.match(plain)
        return next(filter(None, found.groups())) if found else None


def device_part(files: Mapping[str, str], main: str, launch: str) -> tuple[dict[str, str], list[Declaration]]:
    """The files without what the code `launch` does not need, and what stays in those that hold host code."""
    code = {file: cpp.masked(text) for file, text in files.items()}
    mixed = [file for file in files if file == main or "<<<" in code[file] or _HOST_INCLUDE.search(files[file])]
    pending = [launch, *(text for file, text in code.items() if file not in mixed)]
    pending += [directive for file in mixed for directive in _DIRECTIVE.findall(code[file]) if "define" in directive]
    unneeded: dict[str | None, list[Declaration]] = {}
    for file in mixed:
        for declaration in _declarations(file, _DIRECTIVE.sub(lambda found: cpp.blanked(found[0]), code[file])):
            unneeded.setdefault(declaration.name, []).append(declaration)
    kept = unneeded.pop(None, [])
    pending += [declaration.code for declaration in kept]
    for text in pending:
        for word in unneeded.keys() & re.findall(r"\w+", text):
            pending += [declaration.code for declaration in unneeded[word]]
            kept += unneeded.pop(word)
    result = dict(files)
    for gone in (declaration for group in unneeded.values() for declaration in group):
        text = result[gone.file]
        result[gone.file] = text[: gone.start] + _only_directives(text, code[gone.file], gone) + text[gone.end :]
    for file in mixed:
        result[file] = _HOST_INCLUDE.sub(lambda found: cpp.blanked(found[0]), result[file])
    return result, kept


def _only_directives(text: str, code: str, declaration: Declaration) -> str:
    """An `#if` inside a function may end outside it."""
    rest = list(cpp.blanked(text[declaration.start : declaration.end]))
    for found in _DIRECTIVE.finditer(code, declaration.start, declaration.end):
        rest[found.start() - declaration.start : found.end() - declaration.start] = found[0]
        if "include" in found[0] or "define" in found[0]:
            rest[found.start() - declaration.start : found.end() - declaration.start] = text[slice(*found.span())]
    return "".join(rest)


def _declarations(file: str, code: str) -> Iterator[Declaration]:
    """Those at namespace scope."""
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
