"""The values in a case file's cells: Python literals, plus bare words and non-finite numbers. Nothing is evaluated."""

import math
import re
import sys
import unicodedata
from contextlib import suppress
from typing import Any

MAX_CHARACTERS = 200_000
MAX_DEPTH = 16

_SHAPE = re.compile(r"\(((?:[0-9]{1,18}, ?){1,31}[0-9]{1,18}|[0-9]{1,18},)\)")
_SHAPES = re.compile(rf"\((?:{_SHAPE.pattern}, ?)+(?:{_SHAPE.pattern})?\)")
_TOKEN = re.compile(
    r"""\s*(?:
        (?P<number>[-+]?\s?(?:0[xX][0-9a-fA-F]+|(?:[0-9][0-9_]*\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?))
      | (?P<mark>[][(){},:])
      | (?P<text>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")
      | (?P<float>[-+]?float\(\s*['"]?[-+.\w]+['"]?\s*\))
      | (?P<word>[-+]?[A-Za-z_][\w.]*)
      | (?P<stray>\S)
    )""",
    re.VERBOSE,
)
# What word processors put in place of the ASCII marks. NFKC undoes the full-width forms of Chinese input methods.
_TYPOGRAPHY = str.maketrans("‘’“”−–", "''\"\"--")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_CONSTANTS = {"none": None, "null": None, "true": True, "false": False}
_NON_FINITE = re.compile(r"([-+]?)(?:(?:np|numpy|math|torch)\.)?(inf|infinity|nan)", re.IGNORECASE)
_END = ("end", "")


class CellError(ValueError):
    """A cell that cannot be read. The message gives the cause."""


def parse_cell(text: str, *, signed_zero: bool = False, lone_tuples: bool = False) -> Any:
    """The cell's value, or None for an empty cell.

    With `signed_zero`, `-0` is the float -0.0. With `lone_tuples`, `(8)` is `(8,)`, as people mean it.
    """
    if len(text) > MAX_CHARACTERS:
        raise CellError(f"the cell has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}")
    if not text.strip():
        return None
    if _SHAPES.fullmatch(text):
        # Most distinct cells are plain shapes, and this reads them several times as fast.
        return tuple([tuple(map(int, shape.rstrip(",").split(","))) for shape in _SHAPE.findall(text)])
    # The text is first parsed unchanged, since typographic marks inside ASCII quotes belong to the string.
    with suppress(CellError):
        return _Parser(text.strip(), signed_zero, lone_tuples).parenthesised("", 0)
    plain = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).strip()
    return _Parser(plain, signed_zero, lone_tuples).parenthesised("", 0)


def parse_printed(text: str) -> Any:
    """Parses the `repr` of a cell's value. `repr` adds spaces, so the length limit of a cell does not apply."""
    return _Parser(text, False, False).parenthesised("", 0)


class _Parser:
    def __init__(self, text: str, signed_zero: bool, lone_tuples: bool) -> None:
        self._tokens = ((str(match.lastgroup), match[str(match.lastgroup)]) for match in _TOKEN.finditer(text))
        self._signed_zero, self._lone_tuples = signed_zero, lone_tuples
        self._ahead = next(self._tokens, _END)

    def _take(self) -> tuple[str, str]:
        token, self._ahead = self._ahead, next(self._tokens, _END)
        return token

    def _expect(self, *marks: str) -> str:
        _, found = self._take()
        if found not in marks:
            raise CellError(f"expected {' or '.join(map(_spelled, marks))}, found {_spelled(found)}")
        return found

    def _items(self, closer: str, depth: int) -> tuple[list[Any], bool]:
        """The items up to the closing mark, and whether a comma came among them."""
        if depth > MAX_DEPTH:
            raise CellError(f"brackets nest more than {MAX_DEPTH} deep")
        items, comma = [], False
        while self._ahead[1] != closer:
            item = self._value(depth)
            if closer == "}":
                self._expect(":")
                item = (item, self._value(depth))
            items.append(item)
            if self._expect(",", closer) == closer:
                return items, comma
            comma = True
        self._take()
        return items, comma

    def parenthesised(self, closer: str, depth: int) -> Any:
        items, comma = self._items(closer, depth)
        if len(items) != 1 or comma or (self._lone_tuples and closer and isinstance(items[0], int | float)):
            return tuple(items)
        return items[0]

    def _value(self, depth: int) -> Any:
        kind, token = self._take()
        if kind == "number":
            return self._number(token)
        if token == "(":
            return self.parenthesised(")", depth + 1)
        if token in _CLOSERS:
            items, _ = self._items(_CLOSERS[token], depth + 1)
            return items if token == "[" else _mapping(items)
        if kind == "text":
            text = token[1:-1]
            while self._ahead[0] == "text":
                text += self._take()[1][1:-1]
            return re.sub(r"""\\([\\'"])""", r"\1", text) if "\\" in text else text
        if kind == "float":
            magnitude = _float(token[token.index("(") + 1 : -1].strip().strip("'\""))
            return -magnitude if token[0] == "-" else magnitude
        if kind == "word":
            return _word(token)
        raise CellError(f"expected a value, found {_spelled(token)}")

    def _number(self, token: str) -> int | float:
        token = "".join(token.split())
        if self._signed_zero and token == "-0":
            return -0.0
        try:
            value = int(token, 16 if "x" in token.lower() else 10) if len(token) < 400 else math.inf
        except ValueError:
            return _float(token)
        if abs(value) > sys.float_info.max:
            raise CellError(f"the number {_spelled(token)} is too large")
        return value


def _float(token: str) -> float:
    try:
        return float(token)
    except ValueError:
        raise CellError(f"{_spelled(token)} is not a number") from None


def _word(token: str) -> Any:
    if match := _NON_FINITE.fullmatch(token):
        return float(match[1] + match[2])
    if token[0] in "+-":
        return token if token[0] == "-" else token[1:]
    return _CONSTANTS.get(token.lower(), token)


def _mapping(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    if not all(isinstance(key, str | int) for key, _ in pairs):
        raise CellError("a key in braces must be a name or a whole number")
    return dict(pairs)


def _spelled(token: str) -> str:
    return repr(token[:40]) if token else "the end of the cell"
