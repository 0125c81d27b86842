"""Rewrites a kernel's files into plain C++, with what the vendor's build reads from their text in its place."""

import codecs
import re
from collections.abc import Mapping, Sequence

from ci_runner.backends.cpu.kernel.vector_functions import with_vector_functions_spelled_out

Files = Mapping[str, bytes]

TEMPLATE_ENTRY = "kernel_template"

_COMMENT = re.compile(rb'"(?:\\.|[^"\\\n])*"|(//[^\n]*|/\*.*?\*/)', re.DOTALL)
_ENTRY = re.compile(
    rb"""(?:\btemplate\s*<(?P<parameters>(?:[^;{}<>]|<[^;{}<>]*>)*)>\s*(?:[A-Z_]+\s+)?)?
    (?:extern\s*"C"\s*|inline\s+|static\s+|__aicore__\s+)*
    __global__\b[^;{}]*?\bvoid\s+(?:__\w+\s+)*(?P<name>\w+)\s*\(""",
    re.VERBOSE,
)
_ENTRY_MACRO = re.compile(rb'(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)[ \t]+([\w" \t]*\b__global__\b[\w \t]*)(?=$|[\r/])')
_HOST_LAUNCH = re.compile(rb"\b\w+\s*(<[^;<>]*>)?\s*<<<[^;]*?>>>")
_CONDITION = re.compile(rb"(?m)^[ \t]*#[ \t]*(?:el)?if\b(?:.*\\\r?\n)*.*")
_RETYPED_ARGUMENT = re.compile(
    rb"[(,]\s*\((?:const )?((?:AscendC::)?(?:Local|Global)Tensor<[^()\n,]*>) ?&\)(?=[ \t]*[\w(*])"
)
_LONE_WORD = re.compile(rb"(?:^|(?<=,))\s*(\w+)\s*(?=,|$)")
_KEY_DECLARATION = b"ASCENDC_TPL_ARGS_DECL"
_KEY_OWNER = re.compile(rb"(%s\s*\((?:[\s\\]|//[^\n]*|/\*.*?\*/)*)[\w:]+" % _KEY_DECLARATION, re.DOTALL)
_BRACE = re.compile(rb"(?:\bnamespace\s+([\w:]+)\s*)?\{|\}")
_USE_THEN_REGISTRATION = re.compile(rb"\bGET_TILING_DATA\s*\((?=[^#{}]*?\bREGISTER_TILING_DEFAULT\s*\(([^()]+)\))")


def with_callable_entry(staged: Files, wanted: Sequence[str | None], own_folder: str) -> dict[str, bytes] | None:
    """The entry gets a name that cannot clash with the C library's, and `NPUCI_KERNEL` says how to call it.

    It is the first of `wanted` that is defined, or else any. Without one, gives None.
    """
    plain = _with_entry_macros_expanded({name: as_plain_cpp(text) for name, text in staged.items()})
    files = {
        name: _with_key_named(text, b"File%d" % index, name.startswith(f"{own_folder}/"))
        for index, (name, text) in enumerate(plain.items())
    }
    entries = {}
    for name in (name for name, text in plain.items() if b"__global__" in text):
        files[name] = _USE_THEN_REGISTRATION.sub(rb"GET_TILING_DATA_WITH_STRUCT(\1, ", files[name])
        entries[name] = list(_ENTRY.finditer(without_comments(files[name]).replace(b"\\", b" ")))
    names = [entry["name"].decode() for found in entries.values() for entry in found]
    function = next((name for name in (*wanted, *names) if name in names), None)
    keyed = any(_KEY_DECLARATION in text for text in files.values())
    for name, found in entries.items():
        for entry in reversed([entry for entry in found if entry["name"].decode() == function]):
            files[name] = _rename(files[name], entry, keyed, plain)
    return None if function is None else files


def without_comments(text: bytes) -> bytes:
    """Blanks them, so that offsets and lines stay."""
    return _COMMENT.sub(lambda match: re.sub(rb"[^\n]", b" ", match[0]) if match[1] else match[0], text)


def as_plain_cpp(text: bytes) -> bytes:
    if b"<<<" in text:  # A launch is for the host.
        text = _HOST_LAUNCH.sub(lambda launch: b"npuci::IgnoreLaunch" + b"\n" * launch[0].count(b"\n"), text)
    if _KEY_DECLARATION in text:  # The vendor's macro is empty in a kernel, so such headers may lack a guard.
        text = b"#pragma once\n#line 1\n" + text.removeprefix(codecs.BOM_UTF8)
    if b"TILING_KEY_IS" in text:  # The model's macro is for C++ alone.
        text = _CONDITION.sub(lambda line: line[0].replace(b"TILING_KEY_IS", b"NPUCI_KEY_IS"), text)
    if b"&)" in text:  # The model's tensors carry their type, which a cast of a reference would not change.
        text = _RETYPED_ARGUMENT.sub(rb"\g<0>(::npuci::Retyped<\1>)", text)
    return with_vector_functions_spelled_out(text)


def _with_entry_macros_expanded(files: Files) -> Files:
    """A macro may stand for an entry's qualifiers."""
    macros = dict(found for text in files.values() if b"__global__" in text for found in _ENTRY_MACRO.findall(text))
    if not macros:
        return files
    use = re.compile(rb"(?m)^[ \t]*#.*|\b(%s)\b" % b"|".join(macros))
    return {name: use.sub(lambda found: macros.get(found[1], found[0]), text) for name, text in files.items()}


def _template_arguments(parameters: bytes, files: Files) -> bytes:
    def expanded(word: re.Match[bytes]) -> bytes:
        definition = re.compile(rb"#[ \t]*define[ \t]+%s\s((?:\\\r?\n|[^\n])*)" % word[1])
        found = next(filter(None, (definition.search(text) for text in files.values() if word[1] in text)), None)
        return _LONE_WORD.sub(expanded, without_comments(found[1]).replace(b"\\", b"")) if found else word[0]

    parameters = _LONE_WORD.sub(expanded, parameters)
    kinds = (
        b"TYPE" if re.match(rb"\s*(typename|class)\s+\w+\s*(=|$)", parameter) else b"VALUE"
        for parameter in re.sub(rb"<[^<>]*>", b"", parameters).split(b",")
    )
    return b"<%s>" % b", ".join(b"NPUCI_KEY_%s(%d)" % (kind, index) for index, kind in enumerate(kinds))


def _with_key_named(text: bytes, label: bytes, own: bool) -> bytes:
    """A template key may be declared in a namespace. The operator's own counts before one that it includes."""
    if _KEY_DECLARATION not in text:
        return text
    before, declared, _ = without_comments(text).partition(_KEY_DECLARATION)
    if not declared:
        return text
    scopes: list[bytes | None] = []
    for brace in _BRACE.finditer(before):
        scopes = scopes[:-1] if brace[0] == b"}" else [*scopes, brace[1]]
    name = b"#define NPUCI_KEY_FIELDS " + b"::".join([b"", *filter(None, scopes), b"g_keyOf" + label])
    return _inserted(_KEY_OWNER.sub(rb"\1" + label, text), 0, name, preferred=own)


def _inserted(text: bytes, at: int, definition: bytes, *, preferred: bool) -> bytes:
    """Defines a macro in whichever `#if` branch holds this place. The lines keep their numbers."""
    macro = definition.split()[1]
    if in_macro := re.search(rb"(?m)^[ \t]*#[ \t]*define\b(?:.*\\\r?\n)*.*\Z", text[:at]):
        at = in_macro.start()
    block = b"#undef %s\n%s" % (macro, definition) if preferred else b"#ifndef %s\n%s\n#endif" % (macro, definition)
    marks = list(re.finditer(rb"(?m)^#line (\d+)\n", text[:at]))
    first, start = (int(marks[-1][1]), marks[-1].end()) if marks else (1, 0)
    return b"%s\n%s\n#line %d\n%s" % (text[:at], block, first + text.count(b"\n", start, at), text[at:])


def _rename(text: bytes, entry: re.Match[bytes], keyed: bool, files: Files) -> bytes:
    """Of a template and a plain overload, the template is the entry if a template key is declared."""
    parameters = entry["parameters"]
    name = b"kernel_entry" if parameters is None else TEMPLATE_ENTRY.encode()
    call = b"#define NPUCI_KERNEL " + name + (b"" if parameters is None else _template_arguments(parameters, files))
    renamed = text[: entry.start("name")] + name + text[entry.end("name") :]
    return _inserted(renamed, entry.start(), call, preferred=keyed == (parameters is not None))
