"""CMake's grammar, as cmake-language(7) gives it: tokens, command invocations, and the blocks that they form."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_PLAIN = r'(?:[^ \0\t\r\n()#\\"\[=]|\\[^\0\n])'
_MAKE_VARIABLE = r"\$\([A-Za-z0-9_]*\)"
# An unquoted argument may hold `$(NAME)` and quoted parts, as in -Da="b c".
_PIECE = rf'(?:{_MAKE_VARIABLE}|{_PLAIN}|"(?:{_MAKE_VARIABLE}|{_PLAIN}|[ \t\[=])*")'
_TOKEN = re.compile(
    rf"""(?P<space>[ \t\r]+) | (?P<newline>\n)
    | (?P<bracket_comment>\#\[(?P<comment_fence>=*)\[.*?\](?P=comment_fence)\])
    | (?P<bracket>\[(?P<fence>=*)\[.*?\](?P=fence)\]) | (?P<unclosed_bracket>\#?\[=*\[.*)
    | (?P<comment>\#[^\0\n]*) | (?P<open>\() | (?P<close>\))
    | (?P<quoted>"(?:\\.|[^"\\])*") | (?P<unclosed_quote>".*)
    | (?P<unquoted>(?:{_MAKE_VARIABLE}|{_PLAIN}|=|\[=*{_PIECE})(?:{_PIECE}|[\[=])*|\[) | (?P<stray>.)""",
    re.DOTALL | re.VERBOSE,
)
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_ESCAPE_OR_REFERENCE = re.compile(r"\\.|\$(?:ENV|CACHE)?\{|\}", re.DOTALL)
_ARGUMENTS = ("unquoted", "quoted", "bracket")
_BLOCKS = ("if", "foreach", "while", "function", "macro", "block")
_BAD_TOKENS = {
    "unclosed_bracket": "a bracket argument or comment is not closed. Close it",
    "unclosed_quote": "a quoted argument is not closed. Add the missing quote",
    "stray": "a backslash or a zero byte stands alone. Remove it",
}


class CMakeSyntaxError(ValueError):
    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class CMakeToken:
    kind: str
    text: str
    line: int

    @property
    def is_layout(self) -> bool:
        return self.kind in ("space", "newline", "comment", "bracket_comment")


def lex(text: str) -> Iterator[CMakeToken]:
    """Every character is in some token."""
    line = 1
    for found in _TOKEN.finditer(text.replace("\r\n", "\n")):
        yield CMakeToken(str(found.lastgroup), found[0], line)
        line += found[0].count("\n")


def check_syntax(text: str) -> None:
    """Raises `CMakeSyntaxError` for the first fault."""
    blocks: list[tuple[str, int]] = []
    for name, line in _invocations(lex(text)):
        inner = blocks[-1][0] if blocks else None
        if name in _BLOCKS:
            blocks.append((name, line))
        elif name in ("elseif", "else"):
            if inner != "if":
                raise CMakeSyntaxError(f"{name}() follows no if() or elseif(). Check the nesting", line)
            blocks[-1] = ("else" if name == "else" else "if", blocks[-1][1])
        elif name.startswith("end") and name[3:] in _BLOCKS:
            if name[3:] != ("if" if inner == "else" else inner):
                raise CMakeSyntaxError(f"{name}() closes no {name[3:]}(). Check the nesting", line)
            blocks.pop()
    if blocks:
        name = blocks[-1][0].replace("else", "if")
        raise CMakeSyntaxError(f"{name}() is not closed. Add end{name}()", blocks[-1][1])


def _invocations(tokens: Iterator[CMakeToken]) -> Iterator[tuple[str, int]]:
    starts_line = True
    for token in tokens:
        _reject_bad(token)
        if token.is_layout:
            starts_line = token.kind == "newline" or (starts_line and token.kind != "bracket_comment")
            continue
        if not _NAME.fullmatch(token.text):
            raise CMakeSyntaxError(f"{token.text[:40]!r} stands where a command should. Remove it", token.line)
        if not starts_line:
            raise CMakeSyntaxError(f"the command {token.text} does not start its line. Break the line", token.line)
        if next((it.kind for it in tokens if it.kind != "space"), None) != "open":
            raise CMakeSyntaxError(f"the command {token.text} is not followed by '('. Add it", token.line)
        _check_arguments(token, tokens)
        starts_line = False
        yield token.text.lower(), token.line


def _check_arguments(command: CMakeToken, tokens: Iterator[CMakeToken]) -> None:
    depth, previous = 1, "open"
    for token in tokens:
        _reject_bad(token)
        if token.kind in _ARGUMENTS:
            touches = previous not in ("space", "newline", "open")
            if touches and (token.kind == "bracket" or previous in ("bracket", "bracket_comment")):
                raise CMakeSyntaxError("a bracket argument or comment touches an argument. Add a space", token.line)
            if token.kind != "bracket":
                _check_references(token)
        if token.kind == "open":
            depth += 1
        elif token.kind == "close":
            depth -= 1
        if not depth:
            return
        previous = token.kind
    raise CMakeSyntaxError(f"the arguments of {command.text} are not closed. Add the missing ')'", command.line)


def _check_references(argument: CMakeToken) -> None:
    """CMake finds these faults only when it reaches the command."""
    depth = 0
    for mark in _ESCAPE_OR_REFERENCE.findall(argument.text):
        if mark[0] != "\\":
            depth = max(depth - 1, 0) if mark == "}" else depth + 1
        elif mark[1].isascii() and mark[1].isalnum() and mark[1] not in "trn":
            raise CMakeSyntaxError(f"{mark} is no escape sequence. Double the backslash", argument.line)
    if depth:
        raise CMakeSyntaxError("a variable reference is not closed. Add the missing '}'", argument.line)


def _reject_bad(token: CMakeToken) -> None:
    if token.kind in _BAD_TOKENS:
        raise CMakeSyntaxError(_BAD_TOKENS[token.kind], token.line)
