"""Links host code's names with their sources. The build finds a name's source, and selection finds a source's users."""

import re
from dataclasses import dataclass

from ci_runner.repo.layout import TEST_FOLDERS
from ci_runner.repo.parsers import cpp
from ci_runner.repo.tree import Tree, ancestors, basename, join, parent

_NOT_HOST = TEST_FOLDERS | {"op_api", "op_kernel", "op_kernel_aicpu", "op_graph", "framework", "examples", "stub"}
_HEADER_FOLDERS = ("inc", "include", "pkg_inc")
_FUNCTION = re.compile(r"^([^;{}()=#\n]*)\([^;{}]{0,4000}(?:\{|=\s*default)", re.MULTILINE)
_VARIABLE = re.compile(r"^(\w[^;{}()=#\n]*)[=;]", re.MULTILINE)
_EXTERN = re.compile(r"\bextern\b[^;{}()]*?(\w+)\s*(?:\[[^\]]*\]\s*)*;")
_NOT_EXPORTED = frozenset(("static", "using", "return", "if", "for", "while", "switch", "catch"))
_BRACKETED = re.compile(r"<[^<>]*>|\[[^\]]*\]")


def sources_near(tree: Tree, file: str) -> set[str]:
    """The sources that may define what a file declares: those beside it, in its `op_host`, or in `src` for `inc`."""
    found = set(tree.files(parent(file)))
    for folder in ancestors(file):
        if basename(folder) in _HEADER_FOLDERS:
            found.update(tree.walk(join(parent(folder), "src"), _NOT_HOST))
        elif basename(folder) == "op_host":
            found.update(tree.walk(folder, _NOT_HOST))
    return {source for source in found if source.endswith(cpp.UNIT_SUFFIXES)}


def files_served(tree: Tree, source: str) -> set[str]:
    """The files that have this source among their `sources_near`."""
    found = set(tree.files(parent(source)))
    for folder in ancestors(source):
        if basename(folder) in _NOT_HOST:
            break
        if basename(folder) == "src":
            found.update(file for name in _HEADER_FOLDERS for file in tree.walk(join(parent(folder), name)))
        elif basename(folder) == "op_host":
            found.update(tree.walk(folder))
    return {file for file in found if file.endswith(cpp.SOURCE_SUFFIXES)} - {source}


@dataclass(frozen=True)
class Vocabulary:
    """The names that a file holds, any of which may be a call."""

    words: frozenset[str]
    externs: tuple[str, ...]

    @staticmethod
    def of(code: str) -> "Vocabulary":
        externs = _EXTERN.findall(code) if "extern" in code else ()
        return Vocabulary(frozenset(re.findall(r"\w+", code)), tuple(externs))


class Definitions:
    """The names that a source seems to define for other files. A false match only selects one more operator."""

    def __init__(self, code: str) -> None:
        self._code = code
        heads = (*_FUNCTION.findall(code), *(head for head in _VARIABLE.findall(code) if "::" in head))
        declarators = (re.findall(r"[\w:~]+", _BRACKETED.sub("", head)) for head in heads)
        names = (words[-1] for words in declarators if words and _NOT_EXPORTED.isdisjoint(words))
        # A name in capitals is a macro's.
        self._names = {frozenset(re.findall(r"\w+", name)[-2:]) for name in names if name != name.upper()}

    def are_named_in(self, file: Vocabulary) -> bool:
        return any(map(file.words.issuperset, self._names)) or any(it in self._code for it in file.externs)
