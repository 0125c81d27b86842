"""Rewrites what is Ascend C, and cannot be a macro of the model, into plain C++."""

import re
from collections.abc import Mapping

from ci_runner.backends.cpu.kernel.vector_functions import spell_out_vector_functions
from ci_runner.repo.parsers.lexer import Source, Token
from ci_runner.toolchain.edits import Edits
from ci_runner.toolchain.syntax import first_text, group, spelled, with_depths

KEY_DECLARATION = "ASCENDC_TPL_ARGS_DECL"

_END_OF_CAST = re.compile(r"&\s*\)")
_TENSOR_CAST = re.compile(r"\s*<[\w\s:]*Tensor\b")
_TENSOR_REFERENCE = re.compile(
    r"\s*(?:const\s+)?(?P<type>(?:::\s*)?(?:AscendC\s*::\s*)?(?:Local|Global)Tensor\s*<[^(){};,]*>)\s*(?:const\s*)?&\s*"
)
_ARGUMENT_START = ("(", ",")
_KEYWORDS_BEFORE_CALLS = ("return", "else", "do")


def as_plain_cpp(sources: Mapping[str, Source]) -> dict[str, Edits]:
    files = {name: Edits(source) for name, source in sources.items()}
    for edits in files.values():
        _ignore_launches(edits)
        _rename_key_conditions(edits)
        _retype_arguments(edits)
        if edits.source.find(KEY_DECLARATION):  # The vendor's macro is empty in a kernel, so a guard may be missing.
            edits.add_directives(0, "#pragma once")
    spell_out_vector_functions(list(files.values()))
    return files


def _ignore_launches(edits: Edits) -> None:
    """A `<<<>>>` launch is host code, which the model never runs."""
    source, done = edits.source, 0
    for opening in re.finditer("<<<", source.code):
        callee, configuration = _callee(source, opening.start()), _configuration(source, opening.end())
        if callee and configuration and callee[0].start >= done:
            edits.replace(callee[0], "npuci::IgnoreLaunch")
            edits.remove((*callee[1:], Token("<<<", *opening.span()), *configuration))
            done = configuration[-1].end


def _callee(source: Source, end: int) -> list[Token]:
    """The name before a launch's `<<<`, with its namespaces and template arguments."""
    found: list[Token] = []
    parentheses = angles = 0
    wants_name = True
    for token in source.before(end):
        if token.text in (";", "operator"):
            break
        if angles or (wants_name and token.text in (">", ">>")):
            parentheses += (token.text == ")") - (token.text == "(")
            angles += 0 if parentheses else {">": 1, ">>": 2, "<": -1}.get(token.text, 0)
        elif wants_name and token.is_name and token.text not in _KEYWORDS_BEFORE_CALLS:
            wants_name = False
        elif not wants_name and token.text in ("::", "##"):
            wants_name = True
        else:
            break
        found.append(token)
    return [] if angles else found[::-1]


def _configuration(source: Source, start: int) -> list[Token]:
    """What follows a launch's `<<<`, up to its `>>>`. An earlier `>>>` in the statement closes template arguments."""
    found: list[Token] = []
    length = 0
    for token, depth in with_depths(source.after(start)):
        if depth < 0 or token.text == ";" or source.code.startswith("<<<", token.start):
            break
        found.append(token)
        if depth == 0 and source.code.endswith(">>>", start, token.end):
            length = len(found)
    return found[:length]


def _rename_key_conditions(edits: Edits) -> None:
    """The model's `TILING_KEY_IS` is for C++ alone."""
    for use in edits.source.find("TILING_KEY_IS"):
        directive = edits.source.directive_at(use.start)
        if directive and directive.name in ("if", "elif"):
            edits.replace(use, "NPUCI_KEY_IS")


def _retype_arguments(edits: Edits) -> None:
    """The model's tensors carry their type, which a cast of a reference would not change."""
    source = edits.source
    for end in _END_OF_CAST.finditer(source.code):
        start = source.code.rfind("(", 0, end.start())
        if target := _tensor_type(source, start + 1, end.end() - 1):
            operand = next(source.after(end.end()), None)
            is_cast = operand and (operand.is_name or operand.text in ("(", "*", "::"))
            if is_cast and first_text(source.before(start)) in _ARGUMENT_START:
                edits.insert(end.end(), f"(::npuci::Retyped<{target}>)")
    for cast in source.find("reinterpret_cast"):
        if _TENSOR_CAST.match(source.code, cast.end) and first_text(source.before(cast.start)) in _ARGUMENT_START:
            _retype_named_cast(edits, cast)


def _retype_named_cast(edits: Edits, cast: Token) -> None:
    source = edits.source
    head = group(source.after(cast.start), angles=True)
    if head and (target := _tensor_type(source, head[1].end, head[-1].start)):
        operand = group(source.after(head[-1].end))
        if operand and operand[0].text == "(":
            edits.replace(cast, "static_cast")
            edits.insert(operand[0].start, f"(::npuci::Retyped<{target}>")
            edits.insert(operand[-1].end, ")")


def _tensor_type(source: Source, start: int, end: int) -> str | None:
    """The tensor's type, if this range is a reference to one."""
    found = _TENSOR_REFERENCE.fullmatch(source.code, start, end)
    return spelled(source.tokens(*found.span("type"))) if found else None
