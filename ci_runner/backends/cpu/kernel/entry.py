"""Finds a kernel's entry as the vendor's build does, and tells the model how to call it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from ci_runner.backends.cpu.kernel.plain_cpp import KEY_DECLARATION
from ci_runner.repo.parsers.lexer import Source, Token
from ci_runner.toolchain import syntax
from ci_runner.toolchain.edits import Edits

TEMPLATE_ENTRY = "kernel_template"

_PLAIN_ENTRY = "kernel_entry"
_ATTRIBUTES = ("LAUNCH_BOUND", "alignas")
_KEY_OWNER = re.compile(r"\s*\(\s*((?:::\s*)?\w+(?:\s*::\s*\w+)*)")
_LATER_REGISTRATION = re.compile(r"\s*(\()[^#{}]*?\bREGISTER_TILING_DEFAULT\s*\(([^()]+)\)")


class MissingEntry(Exception):
    """The message says what the kernel has in its place, and what to do."""

    def __init__(self, message: str, file: str | None = None, line: int = 1) -> None:
        super().__init__(message)
        self.file, self.line = file, line


@dataclass(frozen=True)
class _Entry:
    file: str
    name: Token
    headers: Sequence[Sequence[Token]]
    """Its `template <...>`, of which each `#if` branch may have its own."""
    named_by_macro: bool


def make_entry_callable(files: Mapping[str, Edits], function: str, own_folder: str) -> None:
    """The entry gets a name that cannot clash with the C library's, and `NPUCI_KERNEL` says how to call it.

    Raises `MissingEntry`.
    """
    sources = {name: edits.source for name, edits in files.items()}
    found = _entries(sources)
    entries = [entry for entry in found if entry.name.text == function or entry.named_by_macro]
    if not entries:
        raise _misnamed(found, sources)
    _check_is_visible(entries, sources, function)
    keyed = [
        _name_key(edits, index, name.startswith(f"{own_folder}/")) for index, (name, edits) in enumerate(files.items())
    ]
    for file in {entry.file for entry in found}:
        _use_later_registration(files[file])
    entries = [entry for entry in entries if not entry.named_by_macro] or entries
    for entry in entries:
        edits = files[entry.file]
        name = _rename(edits, entry, function)
        # Of a template and a plain overload, the template is the entry if a template key is declared.
        for header in entry.headers:
            call = name + _template_arguments(header[2:-1], list(sources.values()))
            _define(edits, header[0].start, "NPUCI_KERNEL", call, preferred=any(keyed))
        if not entry.headers or "#" in edits.source.code[entry.headers[0][-1].end : entry.name.start]:
            _define(edits, entry.name.start, "NPUCI_KERNEL", name, preferred=not (any(keyed) or entry.headers))
    for edits in files.values():
        for use in () if entries[0].named_by_macro else _using_declarations(edits.source, function):
            edits.replace(use, TEMPLATE_ENTRY if entries[0].headers else _PLAIN_ENTRY)


def _rename(edits: Edits, entry: _Entry, function: str) -> str:
    name = TEMPLATE_ENTRY if entry.headers else _PLAIN_ENTRY
    if not entry.named_by_macro:
        edits.replace(entry.name, name)
        return name
    # Only the compiler can tell its name. If that is wrong, the error about the missing function shows the right one.
    name = f"{function}_{name}"
    edits.add_directives(entry.name.start, f"#undef {function}", f"#define {function}(...) {name}(__VA_ARGS__)")
    return name


def _entries(sources: Mapping[str, Source]) -> list[_Entry]:
    """Each `__global__` function, in any `#if` branch."""
    qualifiers = syntax.spellings(sources.values(), "__global__")
    entries = {}
    for file, source in sources.items():
        for qualifier in source.find(*qualifiers):
            if name := _function_name(source, qualifier):
                by_macro = _is_made_by_macro(source, name, sources)
                entries[file, name] = _Entry(file, name, _template_headers(source, qualifier), by_macro)
    return list(entries.values())


def _function_name(source: Source, qualifier: Token) -> Token | None:
    previous = qualifier
    for token, depth in syntax.with_depths(syntax.until_statement_ends(source.after(qualifier.end))):
        is_attribute = previous.text.startswith("__") or previous.text in _ATTRIBUTES or previous == qualifier
        if token.text == "(" and depth == 1 and previous.is_name and not is_attribute:
            return previous
        previous = token
    return None


def _is_made_by_macro(source: Source, name: Token, sources: Mapping[str, Source]) -> bool:
    around = syntax.macro_at(source, name.start)
    if around and (name.text in (around.parameters or ()) or syntax.first_text(source.before(name.start)) == "##"):
        return True
    return any(it.name == name.text for it in syntax.macros_with(sources.values(), name.text))


def _template_headers(source: Source, qualifier: Token) -> list[list[Token]]:
    headers: list[list[Token]] = []
    for token in takewhile(lambda token: token.text not in (";", "__global__"), source.before(qualifier.start)):
        if token.text == "template" and (header := syntax.group(source.after(token.start), angles=True)):
            # One header may hold another, as a parameter.
            headers = [header, *(later for later in headers if later[0].start > header[-1].start)]
    return [header for header in headers if not _has_body(source, header[-1].end, qualifier.start)]


def _has_body(source: Source, start: int, end: int) -> bool:
    between = takewhile(lambda token: token.start < end, source.after(start))
    return any(token.text == "{" for token, depth in syntax.with_depths(between) if depth == 1)


def _template_arguments(parameters: Sequence[Token], sources: Sequence[Source]) -> str:
    kinds = ("TYPE" if _is_type(parameter) else "VALUE" for parameter in _expanded(parameters, sources, ()))
    return f"<{', '.join(f'NPUCI_KEY_{kind}({index})' for index, kind in enumerate(kinds))}>"


def _expanded(parameters: Sequence[Token], sources: Sequence[Source], active: tuple[str, ...]) -> Iterator[list[str]]:
    """A macro may stand for several parameters."""
    for item in syntax.split_list(parameters):
        words = [token.text for token in item if token.text != ","]
        macros = syntax.macros_with(sources, *words) if len(words) == 1 and words[0] not in active else ()
        if macro := next((macro for macro in macros if [macro.name] == words), None):
            yield from _expanded(macro.body, sources, (*active, macro.name))
        elif words:
            yield words


def _is_type(parameter: Sequence[str]) -> bool:
    declared = list(takewhile(lambda word: word != "=", parameter))
    return parameter[0] in ("typename", "class") and len(declared) <= 2


def _misnamed(found: Sequence[_Entry], sources: Mapping[str, Source]) -> MissingEntry:
    if not found:
        return MissingEntry("the kernel defines no `__global__` function. Define it")
    names = ", ".join(dict.fromkeys(f"`{entry.name.text}`" for entry in found))
    message = f"the kernel defines only {names}. Rename the function, or set `opInterface.value` in the definition"
    return MissingEntry(message, found[0].file, sources[found[0].file].line(found[0].name.start))


def _check_is_visible(entries: Sequence[_Entry], sources: Mapping[str, Source], function: str) -> None:
    """The vendor's build calls it from the global namespace. Where the text leaves a doubt, the compiler decides."""
    for entry in entries:
        source = sources[entry.file]
        scopes = syntax.namespaces_at(source, entry.name.start)
        if not scopes or source.directive_at(entry.name.start) or source.code.count("{") != source.code.count("}"):
            return
        using = re.compile(rf"\busing\s[\w\s:]*\b(?:{scopes[-1]}|{re.escape(function)})\s*;")
        if any(using.search(other.code) for other in sources.values()):
            return
    message = f"it is inside the namespace `{'::'.join(scopes)}`. Move it to the global namespace"
    raise MissingEntry(message, entry.file, source.line(entry.name.start))


def _using_declarations(source: Source, function: str) -> Iterator[Token]:
    """Each `function` of a `using space::function;`."""
    for use in source.find(function):
        if syntax.first_text(source.after(use.end)) == ";":
            head = [token.text for token in syntax.until_statement_ends(source.before(use.start))]
            if head[:1] == ["::"] and head[-1] == "using" and not {"namespace", "="} & set(head):
                yield use


def _use_later_registration(edits: Edits) -> None:
    """The vendor's build reads the registration from the text, so it may follow the use."""
    source = edits.source
    for use in source.find("GET_TILING_DATA"):
        if found := _LATER_REGISTRATION.match(source.code, use.end):
            edits.replace(use, "GET_TILING_DATA_WITH_STRUCT")
            edits.insert(found.end(1), f"{syntax.spelled(source.tokens(*found.span(2)))}, ")


def _name_key(edits: Edits, index: int, own: bool) -> bool:
    """Tells whether the file declares a template key. The operator's own counts before one that it includes."""
    source, label = edits.source, f"File{index}"
    uses = source.find(KEY_DECLARATION)
    for owner in filter(None, (_KEY_OWNER.match(source.code, use.end) for use in uses)):
        first, *rest = source.tokens(*owner.span(1))
        edits.replace(first, label)
        edits.remove(rest)
    if uses:
        fields = "::".join(("", *syntax.namespaces_at(source, uses[0].start), f"g_keyOf{label}"))
        _define(edits, 0, "NPUCI_KEY_FIELDS", fields, preferred=own)
    return bool(uses)


def _define(edits: Edits, offset: int, macro: str, value: str, *, preferred: bool) -> None:
    definition = f"#define {macro} {value}"
    lines = (f"#undef {macro}", definition) if preferred else (f"#ifndef {macro}", definition, "#endif")
    edits.add_directives(offset, *lines)
