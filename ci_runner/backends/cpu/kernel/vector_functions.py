"""What the qualifiers of vector functions mean, where a macro cannot say it.

To clang, an array that SIMT threads are meant to share would be each thread's own, and a SIMD function that is called
directly would run on the scalar unit.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import takewhile

from ci_runner.repo.parsers.lexer import Source, Token
from ci_runner.toolchain.edits import Edits
from ci_runner.toolchain.syntax import group, spelled, spellings, split_list, until_statement_ends, with_depths

_OTHER_FUNCTIONS = ("__aicore__", "__global__", "__simd_callee__")
_MAY_BE_ARRAY = re.compile(r"__ubuf__\b(?=[^;(){}=]*(?:\([^;{}]*\)[^;(){}=]*)?\[[^;]*;)")
_BODY = re.compile(r"[^{;]*\)\s*(?:(?:const|noexcept)\s*)*\{")
_HEAD = re.compile(r"[^{;]*")
_ALIGNMENTS = ("__align__", "alignas", "__attribute__")
_STORAGE = ("extern", "static", "__ubuf__")


def spell_out_vector_functions(files: Sequence[Edits]) -> None:
    sources = [edits.source for edits in files]
    simd, simt = spellings(sources, "__simd_vf__"), spellings(sources, "__simt_vf__", "__simt_callee__")
    for edits in files:
        bodies = {_body(edits.source, qualifier) for qualifier in edits.source.find(*simd)}
        for start in filter(None, bodies):
            edits.insert(start, " const npuci::VectorScope npuciFunction;")
        _share_arrays(edits, simt, simd)


def _body(source: Source, qualifier: Token) -> int | None:
    """Where the statements of a function begin."""
    directive = source.directive_at(qualifier.start)
    found = _BODY.match(source.code, qualifier.end, directive.end if directive else len(source.code))
    return found.end() if found else None


def _share_arrays(edits: Edits, simt: Sequence[str], simd: Sequence[str]) -> None:
    source = edits.source
    candidates = [found.start() for found in _MAY_BE_ARRAY.finditer(source.code)]
    qualifiers = source.find(*simt, *simd, *_OTHER_FUNCTIONS) if candidates else []
    done = 0
    for start in candidates:
        earlier = qualifiers[: bisect_left(qualifiers, start, key=lambda token: token.start)]
        if start < done or not earlier:
            continue
        # A function may have several qualifiers, as in `__simt_vf__ __aicore__`.
        head = until_statement_ends(source.before(earlier[-1].start))
        in_simt = any(token.text in simt for token in (earlier[-1], *head))
        inside = source.code[earlier[-1].end : start]
        if inside.count("{") > inside.count("}"):
            done = _share_declared(edits, start, in_simt=in_simt)


def _share_declared(edits: Edits, qualifier: int, *, in_simt: bool) -> int:
    """Rewrites the arrays of the statement that holds this `__ubuf__`. Gives how far it has read."""
    source = edits.source
    before = until_statement_ends(source.before(qualifier))[::-1]
    if not all(token.is_name for token in _without_alignment(before)):
        return qualifier
    statement = [*before, *takewhile(lambda token: token.text != ";", source.after(qualifier))]
    items = split_list(statement)
    specifiers = items[0][: _start_of_declarator(items[0])]
    items[0] = items[0][len(specifiers) :]
    is_dynamic = any(token.text == "extern" for token in specifiers)
    is_type = any(token.text in ("using", "typedef") for token in specifiers)
    kind = spelled(token for token in _without_alignment(specifiers) if token.text not in _STORAGE)
    if is_type or not kind or not (in_simt or is_dynamic) or not all(items) or not any(map(_is_array, items)):
        return qualifier
    edits.remove(specifiers)
    for item in items:
        name = item[0]
        last = item[-2] if item[-1].text == "," and len(item) > 1 else item[-1]
        if _is_array(item):
            function, arguments = ("DynamicArray", "") if is_dynamic else ("StaticArray", "[] {}")
            edits.replace(name, f"auto& {name.text} = npuci::simt::{function}<{kind}")
            edits.insert(last.end, f">({arguments})")
        else:
            edits.insert(name.start, f"{spelled(specifiers)} ")
        if item[-1].text == ",":
            edits.replace(item[-1], ";")
    return statement[-1].end


def _without_alignment(tokens: Sequence[Token]) -> list[Token]:
    kept, position = [], 0
    while position < len(tokens):
        alignment = group(tokens[position:]) if tokens[position].text in _ALIGNMENTS else []
        kept += [] if alignment else [tokens[position]]
        position += len(alignment) or 1
    return kept


def _start_of_declarator(item: Sequence[Token]) -> int:
    """How many tokens of a declaration are common to all the names that it declares."""
    plain = _without_alignment(item)
    for position, (token, depth) in enumerate(with_depths(plain, angles=True)):
        if depth == 0 and token.text in ("*", "&"):
            return item.index(token)
        if position and (depth, token.text) in ((1, "["), (1, "("), (1, "{"), (0, "="), (0, ",")):
            return item.index(plain[position - 1])
    return 0


def _is_array(declarator: Sequence[Token]) -> bool:
    """A name and its extents, with no initialiser."""
    outside = [token.text for token, depth in with_depths(declarator[1:]) if depth == 0 and token.text != ","]
    return declarator[0].is_name and set(outside) == {"]"}
