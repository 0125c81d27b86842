"""As much of C++'s lexical rules as it takes to tell code from comments and strings."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from ci_runner.repo.tree import decode

HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp", ".tpp", ".cuh")
UNIT_SUFFIXES = (".cpp", ".cc", ".cxx", ".c", ".asc", ".cce")
SOURCE_SUFFIXES = HEADER_SUFFIXES + UNIT_SUFFIXES

_COMMENT = r"//[^\n]*(?:(?:(?<=\\)|(?<=\\\r))\n[^\n]*)*|/\*.*?(?:\*/|\Z)"
_STRING = r'"(?:(?<=R")(?P<fence>[^\s()\\"]{0,16})\(.*?(?:\)(?P=fence)"|\Z)|[^"\\\n]*(?:\\.[^"\\\n]*)*"?)'
_CHARACTER = r"'(?:\\.\w*|[^'\\\n])'"
_OPAQUE = re.compile(f"{_COMMENT}|{_STRING}|{_CHARACTER}", re.DOTALL)
_TOKEN = re.compile(
    rf"{_STRING}|{_CHARACTER}|\.?\d(?:[eEpP][-+]|[\w.])*|\w+|->\*?|<<=?|>>=?|\+\+|--|&&|\|\||::|##|[-+*/%&|^<>=!]=|\S",
    re.DOTALL,
)
_DIRECTIVE = re.compile(r"#[ \t]*(?:define[ \t]+\w+(\()|include[ \t]*(<.*>))?.*")
_SPLICE = re.compile(r"\\\r?\n")
_LONGEST_DIRECTIVE = 4096
_CONDITIONAL = re.compile(r"[ \t]*#[ \t]*(if|el|endif)(\s+0\s*$)?")
_NAME = r'("[^"\n]+"|<[^>\n]+>)'
_INCLUDE = re.compile(
    rf"#[ \t]*include(?:_next)?\s*{_NAME}|__has_include(?:_next)?\s*\(\s*{_NAME}"
    rf'|#[ \t]*define[ \t]+\w+\s+("[^"\n]+(?:{"|".join(map(re.escape, SOURCE_SUFFIXES))})")'
)
_MENTION = re.compile(
    rb'#[ \t]*(?:include[^\n"<#]*(?:\\\r?\n[ \t]*)?["<]|define[ \t]+\w+[\s\\]+"|'
    rb'(?:el)?if[^\n#]*__has_include[^\n"<]{0,80}["<])([^">\n]+)'
)


def _blank(text: str) -> str:
    return " " + "\n" * text.count("\n")


def _without_comments(text: str) -> str:
    return _OPAQUE.sub(lambda found: _blank(found[0]) if found[0][0] == "/" else found[0], text)


def live_code(text: str) -> str:
    """The text without comments, `#if 0` blocks, and strings that could pass for a call. Line numbers stay."""
    code = _OPAQUE.sub(lambda found: _blank(found[0]) if found[0][0] == "/" or "(" in found[0] else found[0], text)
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


def masked(text: str) -> str:
    """The text with spaces in place of its comments, strings and characters. Every offset stays."""
    return _OPAQUE.sub(lambda found: blanked(found[0]), text)


def blanked(text: str) -> str:
    """As many spaces, on the same lines. A backslash that joins two of them stays."""
    return re.sub(r"\\(?!\r?\n)|[^\\\r\n]", " ", text)


def mentioned_names(data: bytes) -> list[bytes]:
    """A quick superset of `included_names`, which does not tell code from comments."""
    return _MENTION.findall(data, 0, data.rfind(b"#") + _LONGEST_DIRECTIVE)


def included_names(data: bytes) -> list[str]:
    """What a file may include in any `#if` branch, each name with its quotes or angle brackets."""
    end = max((found.end() + 1 for found in _MENTION.finditer(data)), default=0)
    code = _SPLICE.sub("", _without_comments(decode(data[:end])))
    return list(dict.fromkeys("".join(groups) for groups in _INCLUDE.findall(code)))


def same_meaning(one: str, other: str) -> bool:
    """Whether two texts differ only in comments and layout."""
    return all(first == second for first, second in zip_longest(_tokens(one), _tokens(other)))


def _tokens(text: str) -> Iterator[str]:
    code = _OPAQUE.sub(lambda found: " " if found[0][0] == "/" else found[0], _SPLICE.sub("", text))
    directive_end = end = 0
    for token in _TOKEN.finditer(code):
        if directive_end and token.start() > directive_end:
            directive_end = 0
            yield "\n"
        if token[0] == "#" and not directive_end and (not end or "\n" in code[end : token.start()]):
            directive = _DIRECTIVE.match(code, token.start())
            assert directive
            directive_end = directive.end()
            # `#define F(x)` is not `#define F (x)`, and a space may be part of an included name.
            yield "".join(directive.groups(""))
        end = token.end()
        yield token[0]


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
