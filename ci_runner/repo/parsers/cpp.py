"""What the scan reads from C++ files: their live code, the names that they include, and the arguments of calls."""

import re
from functools import lru_cache
from typing import NamedTuple

from ci_runner.repo.parsers.lexer import TOKEN, Source

HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp", ".tpp", ".cuh")
UNIT_SUFFIXES = (".cpp", ".cc", ".cxx", ".c", ".asc", ".cce")
SOURCE_SUFFIXES = HEADER_SUFFIXES + UNIT_SUFFIXES

_LONGEST_DIRECTIVE = 4096
_CONDITIONAL = re.compile(r"[ \t]*#[ \t]*(if|el|endif)(\s+0\s*$)?")
_NAME = r'[^\S\n]*("[^"\n]+"|<[^>\n]+>)'
_INCLUDE = re.compile(rf"#[^\S\n]*(?:include(?:_next)?|import|(?P<macro>define)[^\S\n]+\w+[^\S\n]){_NAME}")
_HAS_INCLUDE = re.compile(rf"__has_include(?:_next)?\s*\({_NAME}")
_MENTION = re.compile(
    rb'#[ \t]*(?:(?:(?:include(?:_next)?|import)[ \t]*["<]|define[ \t]+\w+[\s\\]+")([^">\n\\]+)[">]'
    rb"|include|import|[/\\\f\v]|[id]\w*\\|define[ \t]+\w*[ \t]*/\*|(?:el)?if[^\n#]*__has_include)"
)
"""A plainly written name of a header, or else, with no name, a directive that only the lexer can read."""


class Include(NamedTuple):
    spelled: str
    """With its quotes or angle brackets."""
    start: int
    in_macro: bool
    """The name is a macro's value, which an `#include` may use."""


def live_code(text: str) -> str:
    """The text without comments, `#if 0` blocks, and strings that look like a call. Line numbers stay."""
    source, pieces, done = Source(text), list[str](), 0
    for span in source.opaque:
        start, end = source.written_span(*span)
        if text[start] == "/" or "(" in text[start:end]:
            pieces += text[done:start], " " + "\n" * text.count("\n", start, end)
            done = end
    code = "".join((*pieces, text[done:]))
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


def is_in_code(pattern: re.Pattern[bytes], data: bytes) -> bool:
    """Whether a file matches outside its comments and strings."""
    return bool(pattern.search(data) and pattern.search(Source(data).code.encode(errors="surrogateescape")))


def mentioned_names(data: bytes) -> list[bytes]:
    """A quick superset of `included_names`, which mostly does not tell code from comments."""
    names = _MENTION.findall(data, 0, data.rfind(b"#") + _LONGEST_DIRECTIVE)
    return names if all(names) else [name[1:-1].encode(errors="surrogateescape") for name in included_names(data)]


def included_names(data: bytes) -> list[str]:
    """What a file may include in any `#if` branch, each name with its quotes or angle brackets."""
    return list(dict.fromkeys(include.spelled for include in includes_in(split_after_includes(data)[0])))


def split_after_includes(data: bytes) -> tuple[Source, bytes]:
    """As much of a file as must be lexed to find all that it includes, and the rest."""
    mentions = list(_MENTION.finditer(data))
    if b"__has_include" in data or not all(found[1] for found in mentions):
        return Source(data), b""
    end = mentions[-1].end() if mentions else 0
    return _lexed(data[:end]), data[end:]


_lexed = lru_cache(maxsize=1024)(Source)
"""Each of an operator's sources is staged with much the same headers."""


def includes_in(source: Source) -> list[Include]:
    found = []
    for match in (*_INCLUDE.finditer(source.code), *_HAS_INCLUDE.finditer(source.code)):
        start, end = match.span(match.re.groups)
        spelled, in_macro = source.joined[start:end], bool(match.groupdict().get("macro"))
        names_file = not in_macro or (spelled[0] == '"' and spelled[:-1].endswith(SOURCE_SUFFIXES))
        if names_file and source.directive_at(start):
            found.append(Include(spelled, start, in_macro))
    return sorted(found, key=lambda include: include.start)


def arguments(code: str, opening: int) -> tuple[list[str], int]:
    """The arguments between the bracket at `opening` and its partner, and the position after that."""
    found, depth, start = [], 0, opening + 1
    for token in TOKEN.finditer(code, opening):
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        if depth == 0 or (depth == 1 and token[0] == ","):
            found.append(code[start : token.start()].strip())
            start = token.end()
        if depth == 0:
            break
    return [argument for argument in found if argument], start


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
