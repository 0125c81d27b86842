"""Reads the commands of a CMake file without running it. Every `if` branch is taken."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from ci_runner.repo.parsers.cmake_grammar import lex

_VARIABLE = re.compile(r"\$\{([^${}]*)\}")
_MAX_ITEMS, _MAX_CHARACTERS = 1000, 1 << 16
"""A longer variable is not expanded. Otherwise a file that doubles a variable on each line would take forever."""


@dataclass(frozen=True)
class Word:
    """An argument, with the place where its value was written."""

    text: str
    file: str
    line: int
    token: int = field(default=0, compare=False)
    """The word's index among the file's tokens."""

    @property
    def known(self) -> bool:
        return "${" not in self.text


@dataclass(frozen=True)
class Command:
    name: str
    words: tuple[Word, ...]
    file: str
    line: int

    def values(self, keyword: str, keywords: Collection[str]) -> tuple[Word, ...]:
        """The arguments from `keyword` up to the next of `keywords`."""
        found, current = [], ""
        for word in self.words:
            if word.text in keywords:
                current = word.text
            elif current == keyword:
                found.append(word)
        return tuple(found)


def is_cmake(path: str) -> bool:
    return f"/{path}".endswith(("/CMakeLists.txt", ".cmake"))


def tokens(text: str) -> list[str]:
    return [token.text for token in lex(text) if not token.is_layout]


def same_meaning(one: str, other: str) -> bool:
    """Whether two texts differ only in comments and layout."""
    return tokens(one) == tokens(other)


def commands(text: str, file: str, variables: dict[str, list[Word]]) -> Iterator[Command]:
    """The file's commands, with variables expanded and lists split. Adds what the file sets to `variables`."""
    for name, line, raw in _invocations(text, file):
        words = [expanded for word in raw for expanded in _expand(word, variables)]
        texts = [word.text for word in words]
        if name == "set" and words:
            variables[texts[0]] = assigned(words)
        elif name == "list" and len(words) > 1 and texts[0] == "APPEND":
            variables[texts[1]] = variables.get(texts[1], []) + words[2:]
        elif name == "file" and len(words) > 1 and texts[0] == "GLOB":
            variables[texts[1]] = words[2:]
        yield Command(name, tuple(words), file, line)


def assigned(words: Sequence[Word]) -> list[Word]:
    """The values among the arguments of a `set`."""
    return list(takewhile(lambda word: word.text not in ("CACHE", "PARENT_SCOPE"), words[1:]))


def _invocations(text: str, file: str) -> Iterator[tuple[str, int, list[Word]]]:
    name, first_line, depth = "", 0, 0
    words: list[Word] = []
    for index, lexed in enumerate(lex(text)):
        if lexed.is_layout:
            continue
        token, line = lexed.text, lexed.line
        if token == "(":
            depth += 1
        elif token == ")":
            if depth == 1 and name:
                yield name, first_line, words
                name = ""
            depth = max(depth - 1, 0)
        elif depth:
            words.append(Word(token[1:-1] if token[0] == '"' else token, file, line, index))
        else:
            name, first_line, words = token.lower(), line, []


def _expand(word: Word, variables: Mapping[str, list[Word]]) -> list[Word]:
    def value(found: re.Match[str]) -> str:
        if (items := variables.get(found[1])) is None or len(items) > _MAX_ITEMS:
            return found[0]
        joined = ";".join(item.text for item in items)
        return joined if len(joined) <= _MAX_CHARACTERS else found[0]

    if (whole := _VARIABLE.fullmatch(word.text)) and value(whole) != whole[0]:
        return variables[whole[1]]
    texts = _VARIABLE.sub(value, word.text).split(";")
    return [Word(text, word.file, word.line, word.token) for text in texts if text]
