"""The one way in which the code under test is rewritten: a list of edits on the tokens of a file.

An edit replaces one token or inserts text between two tokens. So comments and line numbers stay the same.
"""

from collections.abc import Iterable
from typing import NamedTuple

from ci_runner.repo.parsers.lexer import LINE_BREAK, Source, Token

_ENDS_BRANCH = ("else", "elif", "elifdef", "elifndef", "endif")


class OverlappingEdits(Exception):
    """Two rewrites want the same token. That is a fault of ours."""


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


class Edits:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._edits: list[_Edit] = []
        self._directives: dict[int, list[str]] = {}

    def __bool__(self) -> bool:
        return bool(self._edits or self._directives)

    def replace(self, token: Token, text: str) -> None:
        self._edits.append(_Edit(token.start, token.end, text))

    def remove(self, tokens: Iterable[Token]) -> None:
        for token in tokens:
            self.replace(token, " " * (token.end - token.start))

    def insert(self, offset: int, text: str) -> None:
        """Inserts at the start or the end of a token. Texts for the same place keep their order."""
        self._edits.append(_Edit(offset, offset, text))

    def add_directives(self, offset: int, *lines: str) -> None:
        """Adds lines before a token, or before the directive that holds it. So the lines share its `#if` branch."""
        inside = self.source.directive_at(offset)
        self._directives.setdefault(inside.start if inside else offset, []).extend(lines)

    def applied(self) -> bytes:
        """Raises `OverlappingEdits`."""
        source = self.source
        pieces: list[str] = []
        done = 0
        if self._directives and source.written.startswith("\ufeff"):
            done = 1  # The compiler takes a byte order mark only at the very start.
        previous_end = 0
        for edit in sorted((*self._directive_edits(), *self._edits), key=lambda edit: edit[:2]):
            if edit.start < previous_end:
                raise OverlappingEdits(f"two rewrites change the same code in line {source.line(edit.start)}")
            start, end = source.written_span(edit.start, edit.end)
            pieces += source.written[done:start], edit.text
            pieces += ["\\\n"] * len(LINE_BREAK.findall(source.written, start, end))
            done, previous_end = max(done, end), edit.end
        return "".join((*pieces, source.written[done:])).encode(errors="surrogateescape")

    def _directive_edits(self) -> list[_Edit]:
        """A skipped branch skips its `#line` too, so the number is set again wherever a later branch ends."""
        if not self._directives:
            return []
        source, first = self.source, min(self._directives)
        ends = (it.end for it in source.directives if it.name in _ENDS_BRANCH and it.end > first)
        places: dict[int, list[str]] = {end: [] for end in ends if end < len(source.code)} | self._directives
        return [
            _Edit(offset, offset, "\n".join((" ", *lines, f"#line {source.line(offset)}", "")))
            for offset, lines in places.items()
        ]
