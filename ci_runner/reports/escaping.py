"""Keeps names and output of the code under test as text, in terminals, CI logs, XML and Markdown."""

import re
from itertools import groupby

# Controls but tab and newline, line separators, direction overrides, and what XML cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# CI runners obey `::name::` at the start of a line, and `##[name]` or `##tool[name]` anywhere in it.
_LEADING_COMMAND = re.compile(r"^([^\S\n]*:)(?=:)", re.MULTILINE)
_INLINE_COMMAND = re.compile(r"##(?=\w*\[)")
_BACKTICKS = re.compile("`+")
_PLAIN_WORD = re.compile(r"\(?(?:[^\W_]+(?:['-][^\W\d_]+)*|\d[\d.,]*%?)\)?[,.;:]?")
_WORD = re.compile(r"`[^`]+`[,.;:]?(?!\S)|\S+")
"""What the sentence itself puts in backticks is one word."""
_WORD_PARTS = re.compile(r"`([^`]+)`([,.;:]?)|(.+?)([,.;:]?)")


def printable(text: str) -> str:
    """Spells out each character that a terminal would act on, or that XML cannot hold."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def inert(text: str) -> str:
    """Text that neither a terminal nor a CI runner takes for a command."""
    return _INLINE_COMMAND.sub("## ", _LEADING_COMMAND.sub(r"\1 ", printable(text)))


def clipped(text: str, limit: int) -> str:
    """At most about `limit` characters, from both ends: a traceback's cause is last and a compiler's is first."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]} [{len(text) - limit} characters cut] {text[-(limit // 2) :]}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in _BACKTICKS.findall(text))])


def code_span(text: str) -> str:
    text = one_line(text) or " "
    fence = _fence(text, 1)
    return f"{fence}{text}{fence}" if fence == "`" else f"{fence} {text} {fence}"


def code_block(text: str) -> str:
    text = printable(text)
    fence = _fence(text, 3)
    return f"{fence}text\n{text}\n{fence}"


def prose(text: str) -> str:
    """A sentence for Markdown, with all but its plain words in code spans.

    A backslash would not do: GitHub finds mentions, references and emoji in the text that escapes leave behind.
    """
    pieces = []
    for kind, words in groupby(_WORD.findall(" ".join(text.split())), key=_kind_of_word):
        run = " ".join(words)
        if kind != "plain" and (parts := _WORD_PARTS.fullmatch(run)):
            run = code_span(parts[1] or parts[3]) + (parts[2] or parts[4] or "")
        pieces.append(run)
    return " ".join(pieces)


def _kind_of_word(word: str) -> str:
    """Neighbours of one kind share a code span. A word in backticks gets its own."""
    if _PLAIN_WORD.fullmatch(word):
        return "plain"
    return word if word[0] == "`" else "code"


def table_row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
