"""As much of C++'s lexical rules as it takes to tell code from comments and strings."""

import re

from ci_runner.repo.tree import decode

HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp", ".tpp", ".cuh")
UNIT_SUFFIXES = (".cpp", ".cc", ".cxx", ".c", ".asc", ".cce")
SOURCE_SUFFIXES = HEADER_SUFFIXES + UNIT_SUFFIXES

_COMMENT = r"//[^\n]*(?:(?:(?<=\\)|(?<=\\\r))\n[^\n]*)*|/\*.*?(?:\*/|\Z)"
_STRING = r'"(?:(?<=R")(?P<fence>[^\s()\\"]{0,16})\(.*?\)(?P=fence)"|[^"\\\n]*(?:\\.[^"\\\n]*)*")'
_CHARACTER = r"'(?:\\.\w*|[^'\\\n])'"
_OPAQUE = re.compile(f"{_COMMENT}|{_STRING}|{_CHARACTER}", re.DOTALL)
_TOKEN = re.compile(
    rf"{_STRING}|{_CHARACTER}|\.?\d(?:[eEpP][-+]|[\w.])*|\w+|->\*?|<<=?|>>=?|\+\+|--|&&|\|\||::|##|[-+*/%&|^<>=!]=|\S"
)
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(.*)", re.MULTILINE)
_CONDITIONAL = re.compile(r"[ \t]*#[ \t]*(if|el|endif)(\s+0\s*$)?")
_NAME = r'("[^"\n]+"|<[^>\n]+>)'
_INCLUDE = re.compile(
    rf"#[ \t]*include(?:_next)?\s*{_NAME}|__has_include(?:_next)?\s*\(\s*{_NAME}"
    rf'|#[ \t]*define[ \t]+\w+\s+("[^"\n]+(?:{"|".join(map(re.escape, SOURCE_SUFFIXES))})")'
)


def without_comments(text: str) -> str:
    """The text with each comment blanked. Line numbers stay."""
    return _OPAQUE.sub(lambda found: " " + "\n" * found[0].count("\n") if found[0][0] == "/" else found[0], text)


def live_code(text: str) -> str:
    """The text without comments and `#if 0` blocks. Line numbers stay."""
    code = without_comments(text)
    if not re.search(r"#\s*if\s+0", code):
        return code
    lines, depth = [], 0
    for line in code.split("\n"):
        if found := _CONDITIONAL.match(line):
            if found[1] == "if" and (depth or found[2]):
                depth += 1
            elif depth and (found[1] == "endif" or (found[1] == "el" and depth == 1)):
                depth -= 1
        lines.append("" if depth else line)
    return "\n".join(lines)


def included_names(data: bytes) -> list[str]:
    """What a file may include in any `#if` branch, each name with its quotes or angle brackets."""
    last = max(data.rfind(b"include"), data.rfind(b"define"))
    if last < 0:
        return []
    code = without_comments(decode(data[: last + 1024])).replace("\\\n", " ").replace("\\\r\n", " ")
    return list(dict.fromkeys("".join(groups) for groups in _INCLUDE.findall(code)))


def meaning(text: str) -> list[str]:
    """A value that is equal for two texts that differ only in comments and layout."""
    spliced = re.sub(r"\\\r?\n", "", text)
    code = _OPAQUE.sub(lambda found: " " if found[0][0] == "/" else found[0], spliced)
    tokens: list[str] = []
    for index, part in enumerate(_DIRECTIVE.split(code)):
        words = [found[0] for found in re.finditer(_TOKEN.pattern, part, re.DOTALL)]
        if index % 2:
            # A directive ends with its line, and `#define F(x)` is not `#define F (x)`.
            words = ["#(" if re.match(r"define\s+\w+\(", part) else "#", *words, "\n"]
        tokens += words
    return tokens


def arguments(code: str, opening: int) -> tuple[list[str], int]:
    """The arguments between the bracket at `opening` and its partner, and the position after that."""
    found, depth, start = [], 0, opening + 1
    for token in _TOKEN.finditer(code, opening):
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        if depth == 0 or (depth == 1 and token[0] == ","):
            found.append(code[start : token.start()].strip())
            start = token.end()
        if depth == 0:
            break
    return [argument for argument in found if argument], start


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
