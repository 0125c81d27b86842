"""The one C++ lexer. It splits a file as clang does with `-std=gnu++17`, and expands no macro.

Making an object of each token would take seconds for a large operator. So a file is first reduced to its `code`.
A plain search in that finds nothing but code, and tokens are made only around what a search finds.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

LINE_BREAK = re.compile(r"\r\n?|\n")
HASH = r"(?:#(?!#)|%:(?!%:))"

_SPLICE = re.compile(r"(\\[ \t\f\v]*(?:\r\n?|\n\r?))")
_LETTER = r"[^\0-#%-/:-@\[-^`{-\x7f]"
"""A character of a name: `\\w`, `$`, or any beyond ASCII."""
_QUOTED = r""""[^"\\\n]*(?:\\.?[^"\\\n]*)*"?|'[^'\\\n]*(?:\\.?[^'\\\n]*)*'?"""
_DIGITS = rf"'\w|\.|(?!\$){_LETTER}"
_NUMBER = rf"0[xX](?:[eEpP][-+]|{_DIGITS})*|\.?\d(?:[eE][-+]|{_DIGITS})*"
_PUNCTUATOR = r"->\*?|<<=?|>>=?|\+\+|--|&&|\|\||::|##|\.\.\.|\.\*|[-+*/%&|^<>=!]=|%:%:|<:(?!:(?![:>]))|:>|<%|%[>:]"
_PREFIX = r'(?:u8|[uUL])?(?:R(?="))?'
_SUFFIX = rf"""(?:(?!\d|{_PREFIX}["']){_LETTER}+)?"""
TOKEN = re.compile(rf"{_PREFIX}(?:{_QUOTED}){_SUFFIX}|{_NUMBER}|{_LETTER}+|{_PUNCTUATOR}|\S", re.ASCII)
_NUMBER_OR_NAME = re.compile(rf"{_NUMBER}|{_LETTER}+|\.\.\.", re.ASCII)
_OPAQUE = re.compile(
    rf"""//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)|{_QUOTED}|<(?=(?:[^<>\n/'"]*/(?![/*]))*[^<>\n/'"]*(?:/[/*]|['"])[^>\n]*>)"""
)
"""Comments, literals, and the `<` of what may be a header's name with the start of one of those in it."""
_RAW_PREFIXES = ("R", "u8R", "uR", "UR", "LR")
_RAW_FENCE = re.compile(r"""([\w{}\[\]#<>%:;.?*+\-/^&|~!=,"'$@`]{0,16})\(""", re.ASCII)
_CLOSED = re.compile(r"""(["'])(?:\\.|(?!\1)[^\\])*\1""")
_BEFORE_HEADER = re.compile(rf"^\s*{HASH}\s*(?:include|include_next|import)\s*$|\b__has_include(?:_next)?\s*\(\s*$")
_DIRECTIVE = re.compile(rf"[ \t\f\v]*{HASH}[ \t\f\v]*(\w*).*")
_LINE_MARK = re.compile(rf"{HASH}[ \t]*line[ \t]+(\d{{1,10}})\b.*")
_TRIGRAPH = re.compile(r"\?\?[=/'()!<>-]")
_MESSAGE = re.compile(rf"{HASH}\s*(?:error|warning|pragma\s+mark)\b.*")
_NOT_IN_WORDS = bytes(byte if chr(byte).isalnum() or byte in b"_$" or byte > 127 else 32 for byte in range(256))


class Token(NamedTuple):
    text: str
    start: int
    end: int

    @property
    def is_name(self) -> bool:
        return self.text.replace("$", "_").isidentifier()


class Directive(NamedTuple):
    name: str
    start: int
    end: int


class Source:
    """Each offset is one into `code` and `joined`, which are equally long."""

    def __init__(self, written: str | bytes) -> None:
        self.written = written if isinstance(written, str) else written.decode(errors="surrogateescape")
        parts = _SPLICE.split(self.written)
        self._splices = list(accumulate(map(len, parts[:-1:2])))
        self._removed = [0, *accumulate(map(len, parts[1::2]))]
        joined = "".join(parts[::2]).replace("\r", "\n")
        self.joined = f" {joined[1:]}" if self.written.startswith("\ufeff") else joined
        """The text with each line that ends in a backslash joined to the next, and `\\n` for each CR."""
        self.opaque: list[tuple[int, int]] = []
        """Where the comments and the literals are."""
        self._malformed = False
        self.code = self._blank()
        """`joined` with spaces for comments and for what is between quotes. So each directive is one line."""

    def _blank(self) -> str:
        text, pieces, done, position = self.joined, list[str](), 0, 0
        while found := _OPAQUE.search(text, position):
            start, end = found.span()
            first = text[start]
            if first == "/":
                self._malformed |= end == len(text) and text[start + 1] == "*" and not found[0][2:].endswith("*/")
                blank = " " * (end - start)
            elif first == "<":
                if not _BEFORE_HEADER.search(_last_line(pieces, text[done:start])):
                    position = end
                    continue
                self._malformed = True  # In a skipped `#if` branch, the same text is not a header's name.
                end = text.index(">", start) + 1
                blank = f"<{'_' * (end - start - 2)}>"
            else:
                before = self._word_touching(position, start)
                if before and before.end() > start:  # A digit separator.
                    position = before.end()
                    continue
                if before and first == '"' and before[0] in _RAW_PREFIXES:
                    end = self._end_of_raw_string(start)
                elif "\\" in found[0] or end - start < 2 or text[end - 1] != first:
                    self._malformed |= not _CLOSED.fullmatch(found[0])
                blank = (first + " " * (end - start - 2) + first)[: end - start]
            pieces += text[done:start], blank
            self.opaque.append((start, end))
            done = position = end
        return "".join((*pieces, text[done:]))

    def _word_touching(self, earliest: int, quote: int) -> re.Match[str] | None:
        """The name or number that ends at a quote, or goes on through it."""
        text = self.joined
        if text[quote - 1 : quote] in " (":
            return None
        start = max(earliest, text.rfind(" ", earliest, quote), text.rfind("\n", earliest, quote))
        word = next((word for word in _NUMBER_OR_NAME.finditer(text, start) if word.end() >= quote), None)
        return word if word and word.start() < quote else None

    def _end_of_raw_string(self, quote: int) -> int:
        """Inside a raw string, a backslash does not join lines."""
        opening = self.written_offset(quote) + 1
        fence = _RAW_FENCE.match(self.written, opening)
        closing = f'){fence[1]}"' if fence else '"'
        found = self.written.find(closing, fence.end() if fence else opening)
        self._malformed |= found < 0 or not fence
        if found < 0:
            return len(self.joined)
        return bisect_left(range(len(self.joined)), found + len(closing) - 1, key=self.written_offset) + 1

    @property
    def is_doubtful(self) -> bool:
        """Whether something is not closed, or another compiler or `#if` branch could split the text otherwise."""
        if self._malformed or _TRIGRAPH.search(self.written) or not self.code.isascii():
            return True
        # A message ends with its line, even inside what looks like a comment or a raw string.
        messages = (self.joined[slice(*found.span())] for found in _MESSAGE.finditer(self.code))
        return "\\" in self.code or "\0" in self.code or any("\n" in message for message in messages)

    @cached_property
    def words(self) -> frozenset[bytes]:
        return frozenset(self.code.encode(errors="surrogateescape").translate(_NOT_IN_WORDS).split())

    def written_offset(self, offset: int) -> int:
        """Where a character of `code` is in `written`."""
        return offset + self._removed[bisect_right(self._splices, offset)]

    def written_span(self, start: int, end: int) -> tuple[int, int]:
        first = self.written_offset(start)
        return first, self.written_offset(end - 1) + 1 if end > start else first

    def line(self, offset: int) -> int:
        """The line's number as the compiler reports it."""
        number, start = 1, 0
        for mark in self._line_marks:
            if mark.end() < offset:
                number, start = int(mark[1]) - 1, self.written_offset(mark.end())
        return number + bisect_right(self._breaks, self.written_offset(offset)) - bisect_right(self._breaks, start)

    @cached_property
    def _breaks(self) -> list[int]:
        return [found.end() for found in LINE_BREAK.finditer(self.written)]

    @cached_property
    def _line_marks(self) -> list[re.Match[str]]:
        return [mark for mark in _LINE_MARK.finditer(self.code) if self.directive_at(mark.start())]

    def directive_at(self, offset: int) -> Directive | None:
        found = _DIRECTIVE.match(self.code, self.code.rfind("\n", 0, offset) + 1)
        return Directive(found[1], *found.span()) if found else None

    @cached_property
    def directives(self) -> list[Directive]:
        found = (self.directive_at(mark.start()) for mark in re.finditer(f"{HASH}.*", self.code))
        return list(filter(None, found))

    def find(self, *names: str) -> list[Token]:
        """Each use of these names, in order."""
        found = []
        for name in names:
            start = -1
            while (start := self.code.find(name, start + 1)) >= 0:
                end = start + len(name)
                if not _is_letter(self.code[start - 1 : start]) and not _is_letter(self.code[end : end + 1]):
                    found.append(Token(name, start, end))
        return sorted(found, key=lambda token: token.start)

    def tokens(self, start: int = 0, end: int | None = None) -> Iterator[Token]:
        for found in TOKEN.finditer(self.code, start, len(self.code) if end is None else end):
            text, span = found[0], found.span()
            yield Token(self._literal(*span) if '"' in text or "'" in text else text, *span)

    def _literal(self, start: int, end: int) -> str:
        prefix, quote, _ = self.code[start:end].partition('"')
        if not quote or prefix not in _RAW_PREFIXES:
            return self.joined[start:end]
        closed = self.code.rindex('"', start, end) + 1
        return prefix + self.written[slice(*self.written_span(start + len(prefix), closed))] + self.joined[closed:end]

    def after(self, offset: int) -> Iterator[Token]:
        """The tokens from here to the end of this directive. Outside a directive, all later tokens that are in none."""
        inside = self.directive_at(offset)
        while offset < (inside.end if inside else len(self.code)):
            end = self.code.find("\n", offset)
            if end < 0:
                end = len(self.code)
            if inside or not self.directive_at(offset):
                yield from self.tokens(offset, end)
            offset = end + 1

    def before(self, offset: int) -> Iterator[Token]:
        """As `after`, backwards."""
        inside = self.directive_at(offset)
        while offset > (inside.start if inside else 0):
            start = self.code.rfind("\n", 0, offset) + 1
            if inside or not self.directive_at(offset):
                yield from reversed([*self.tokens(start, offset)])
            offset = start - 1


def _is_letter(character: str) -> bool:
    return character.isalnum() or character in ("_", "$")


def _last_line(pieces: list[str], last: str) -> str:
    """The end of the last line, which is enough to tell a directive."""
    return "".join((*pieces[-8:], last)).rpartition("\n")[2]
