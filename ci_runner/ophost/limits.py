"""The macros of `<climits>`. Our standard library always defines them, and the vendor's only after an include."""

import re
from collections.abc import Mapping
from itertools import takewhile

from ci_runner.repo.parsers import cpp
from ci_runner.repo.parsers.lexer import Source
from ci_runner.toolchain.edits import Edits

_MAY_DECLARE = re.compile(rb"_M(?:AX|IN)\s*[={/\\]")
_INITIALISED = re.compile(r"\b((?:[SU]?CHAR|U?SHRT|U?INT|U?L?LONG)_M(?:AX|IN))\s*(?:=(?!=)|\{)")
_HEADERS = ("climits", "limits.h")


def with_own_limits(files: Mapping[str, bytes]) -> Mapping[str, bytes]:
    """Sources that do not include the header may declare a constant such as `INT_MAX`."""
    changed = {name: new for name, text in files.items() if _MAY_DECLARE.search(text) and (new := _freed(text)) != text}
    included = (name[1:-1] for text in files.values() for name in cpp.included_names(text))
    return {**files, **changed} if changed and not any(name in _HEADERS for name in included) else files


def _freed(text: bytes) -> bytes:
    source = Source(text)
    edits = Edits(source)
    for found in _INITIALISED.finditer(source.code):
        head = takewhile(lambda token: token.is_name or token.text == "::", source.before(found.start()))
        if any(token.text in ("const", "constexpr") for token in head) and not source.directive_at(found.start()):
            edits.add_directives(found.start(), f"#undef {found[1]}")
    return edits.applied()
