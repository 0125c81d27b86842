"""Whether two versions of a C++ file differ only in comments and layout. In doubt, they differ."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from ci_runner.repo.parsers.lexer import HASH, Source

_LINE_NAMES = ("__LINE__", "__builtin_LINE", "__builtin_COLUMN", "source_location")
_MAKES_STRING = re.compile(rf"(?<!#){HASH}")
_HEADER = re.compile(r"(?:\b(?:include|include_next|import)|\b__has_include(?:_next)?\s*\()\s*<([^>]*)")
_FUNCTION_MACRO = re.compile(rf"\s*{HASH}\s*define\s+[\w$]+\(")
_EXPRESSIONS = ("define", "if", "elif")
"""In other directives, such as `#pragma`, a space may count."""
_JOINED_ELSEWHERE = (("<<", "<"), (">>", ">"), ("<=", ">"))
"""A launch's brackets and C++20's `<=>` are two tokens each to the lexer."""


def same_meaning(one: bytes, other: bytes) -> bool:
    if one == other:
        return True
    first, second = Source(one), Source(other)
    if first.is_doubtful or second.is_doubtful:
        return False
    return all(ours == theirs for ours, theirs in zip_longest(_meaning(first), _meaning(second)))


def _meaning(source: Source) -> Iterator[object]:
    """The tokens, with as much of their layout as the file can observe."""
    lines_count = bool(source.find(*_LINE_NAMES))
    spaces_count = any(_makes_string(source.code[it.start : it.end]) for it in source.directives if it.name == "define")
    position = 0
    for directive in source.directives:
        yield from _tokens(source, position, directive.start, lines=lines_count, spaces=spaces_count)
        start, position = directive.start, directive.end
        yield "#", directive.name, bool(_FUNCTION_MACRO.match(source.code, start, position))
        yield [source.joined[slice(*header.span(1))] for header in _HEADER.finditer(source.code, start, position)]
        rest = source.code.index(directive.name, start) + len(directive.name)
        spaces = spaces_count or directive.name not in _EXPRESSIONS
        yield from _tokens(source, rest, position, lines=lines_count, spaces=spaces)
        yield "end", source.line(position) if lines_count and directive.name in ("line", "") else None
    yield from _tokens(source, position, len(source.code), lines=lines_count, spaces=spaces_count)


def _makes_string(definition: str) -> bool:
    return _MAKES_STRING.search(definition.partition("define")[2]) is not None


def _tokens(source: Source, start: int, end: int, *, lines: bool, spaces: bool) -> Iterator[object]:
    previous, previous_end = "", -1
    for token in source.tokens(start, end):
        touches = token.start == previous_end and (spaces or (previous, token.text[0]) in _JOINED_ELSEWHERE)
        place = None
        if lines:
            # Clang counts a token that follows a joined line's end to the line of the backslash.
            place = source.line(token.start), source.line(token.start - 1) if token.start else 1
        yield token.text, touches, place
        previous, previous_end = token.text, token.end
