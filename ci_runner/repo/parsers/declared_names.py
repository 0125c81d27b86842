"""The names that C++ text declares, as far as that can be told without a compiler."""

import re
from collections.abc import Iterable, Iterator

from ci_runner.repo.parsers import cpp
from ci_runner.repo.parsers.lexer import Source
from ci_runner.repo.tree import Tree

_DECLARATION = re.compile(
    r"""\b(?:struct|class|union|enum(?:\s+class)?)\s+(\w+)\s*(?:final\s*)?[{:]
    | \busing\s+(\w+)\s*=
    | (?:^|[;{}])[ \t]*(?!(?:return|else|case|goto|new|delete|throw|do|using|typename)\b)
      (?:[\w:]+(?:[*&]+[ \t]+|[ \t]+[*&]*)){1,10}(\w+)\s*[(=;{\[]""",
    re.VERBOSE | re.MULTILINE,
)
_ARGUMENTS = re.compile(r"(?:(?<=\w)|(?<=template ))<[^<>;{}()\n]*>")
_DEEPEST_NESTING = 4
_MACRO = re.compile(r"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)")


def declared_names(text: str) -> set[str]:
    """The types, functions and variables that the text declares, in any scope."""
    code = re.sub(r"(?m)^[ \t]*#.*", "", Source(text).code)
    for _ in range(_DEEPEST_NESTING):
        code = _ARGUMENTS.sub("", code)
    return {"".join(found) for found in _DECLARATION.findall(code)}


def removed_names(earlier: Tree, now: Tree, changed: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Pairs a changed source with each name or macro that it no longer declares. A deleted file also gets `""`."""
    for file in changed:
        if file.endswith(cpp.SOURCE_SUFFIXES) and earlier.is_file(file):
            before, after = (
                declared_names(it) | set(_MACRO.findall(it)) for it in (earlier.text(file), now.text(file))
            )
            yield from ((file, name) for name in sorted(before - after))
            if not now.is_file(file):
                yield file, ""
