"""The little of C++'s grammar that rewrites need: brackets, lists, namespaces and macros."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from ci_runner.repo.parsers.lexer import Source, Token

OPENING, CLOSING = ("(", "[", "{"), (")", "]", "}")
STATEMENT_ENDS = (";", "{", "}")

_BRACE = re.compile(r"(?:\b(?P<inline>inline\s+)?namespace\s+(?P<name>[\w:\s]+))?\{|\}")


class Macro(NamedTuple):
    name: str
    parameters: tuple[str, ...] | None
    body: tuple[Token, ...]


def spelled(tokens: Iterable[Token]) -> str:
    """The tokens as text, on one line."""
    return " ".join(token.text for token in tokens)


def first_text(tokens: Iterator[Token]) -> str:
    return next((token.text for token in tokens), "")


def until_statement_ends(tokens: Iterable[Token]) -> list[Token]:
    return list(takewhile(lambda token: token.text not in STATEMENT_ENDS, tokens))


def with_depths(tokens: Iterable[Token], *, angles: bool = False) -> Iterator[tuple[Token, int]]:
    """Each token, with the number of brackets that are open after it.

    With `angles`, a `<` after a name is a bracket too, unless it is inside another kind. `>>` then comes as two tokens.
    """
    depth = angle_depth = 0
    after_name = False
    for token in tokens:
        depth += (token.text in OPENING) - (token.text in CLOSING)
        if angles and depth == 0 and token.text in (">", ">>"):
            for start in range(token.start, token.end):
                angle_depth -= 1
                yield Token(">", start, start + 1), angle_depth
        else:
            if angles and depth == 0 and after_name and token.text == "<":
                angle_depth += 1
            yield token, depth + angle_depth
        after_name = token.is_name


def group(tokens: Iterable[Token], *, angles: bool = False) -> list[Token]:
    """The tokens up to the one that closes the first bracket. Empty if there is none."""
    found, opened = [], False
    for token, depth in with_depths(tokens, angles=angles):
        found.append(token)
        if depth <= 0 and opened:
            return found
        if depth < 0 or (token.text == ";" and (angles or not opened)):
            break
        opened = depth > 0
    return []


def split_list(tokens: Sequence[Token]) -> list[list[Token]]:
    """Each item of a list of declarations, with its comma."""
    items: list[list[Token]] = [[]]
    for token, depth in with_depths(tokens, angles=True):
        items[-1].append(token)
        if token.text == "," and depth == 0:
            items.append([])
    return items


def namespaces_at(source: Source, offset: int) -> list[str]:
    """The namespaces that a name at this place must be qualified with."""
    scopes: list[str] = []
    for brace in _BRACE.finditer(source.code, 0, offset):
        name = "" if brace["inline"] else "".join((brace["name"] or "").split())
        scopes = scopes[:-1] if brace[0] == "}" else [*scopes, name]
    return [name for scope in scopes if scope for name in scope.split("::")]


def macro_at(source: Source, offset: int) -> Macro | None:
    """The macro whose definition holds this place."""
    directive = source.directive_at(offset)
    if not directive or directive.name != "define":
        return None
    tokens = list(source.tokens(directive.start, directive.end))[2:]
    if not tokens:
        return None
    name, *rest = tokens
    parameters = group(rest) if source.code.startswith("(", name.end) else []
    names = tuple(token.text for token in parameters if token.is_name) if parameters else None
    return Macro(name.text, names, tuple(rest[len(parameters) :]))


def macros_with(sources: Iterable[Source], *names: str) -> Iterator[Macro]:
    """The macros that have one of these names, or use one."""
    return filter(None, (macro_at(source, use.start) for source in sources for use in source.find(*names)))


def spellings(sources: Iterable[Source], *qualifiers: str) -> list[str]:
    """Qualifiers of functions, and the macros that stand for one."""
    macros = macros_with(sources, *qualifiers)
    aliases = (it.name for it in macros if it.parameters is None and tuple(until_statement_ends(it.body)) == it.body)
    return list(dict.fromkeys((*qualifiers, *aliases)))
