"""Whether a compile error shows a gap in the model: the code asks the toolkit for something that the toolkit has."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from ci_runner.domain.libraries import Libraries
from ci_runner.repo.parsers.declared_names import declared_names
from ci_runner.repo.parsers.lexer import Source
from ci_runner.repo.repository import Repository
from ci_runner.repo.tree import basename, ends_with, parent
from ci_runner.toolchain import gnu_arrays, toolkit
from ci_runner.toolchain.staging import Staged, repository_path

MISSING_HEADER = re.compile(r"'(.+)' file not found")

_DECLARED_GAP = re.compile(r'static.assert.*"?not modelled: ([^"]+)')
_UNKNOWN_NAME = re.compile(
    r"(?:use of undeclared identifier|unknown type name|no (?:member|template|type|struct|class) named"
    r"|explicit specialization of undeclared template \w+) '(?P<name>\w+)'"
    r"(?: in (?P<kind>namespace |the global namespace|)(?P<scope>[^;]*))?"
    r"(?:; did you mean (?:simply )?'(?P<meant>[^']*)')?"
)
_NO_NAMESPACE = "expected namespace name"
_OPENED = re.compile(r"\busing\s+namespace\s+([\w:]+)|\bnamespace\s+([\w:]+)\s*\{")
_BASES = re.compile(r"\b(?:class|struct)\s+(\w+)[^;{}():]*:([^;{}()]*)\{")
_OTHER_NAMES = {"MicroAPI": "Reg", "matmul": "AscendC"}
_LONGEST_TYPO = 2


@dataclass(frozen=True)
class CompileError:
    message: str
    file: str | None
    line: int | None
    """The first place in the repository that the error or one of its notes names."""
    code: str = ""
    """The text at the error's own place, up to the end of that line."""


class ModelGaps:
    """For one translation unit. `build` is an npuArch, or `toolkit.HOST`."""

    def __init__(self, build: str, staged: Staged, repository: Repository, libraries: Libraries) -> None:
        self._build, self._staged, self._repository, self.libraries = build, staged, repository, libraries

    def shown_by(self, error: CompileError) -> str | None:
        """What the model lacks, or None if the error is the author's."""
        message = error.message
        if message == gnu_arrays.ERROR:
            return "an initialiser other than zero for an array of variable length, which only g++ accepts"
        if message.startswith("conditional expression is ambiguous") and "bfloat16_t" in message:
            return (
                "a conditional expression between bfloat16_t and another type, since the model's bfloat16_t is a class"
            )
        if declared := _DECLARED_GAP.match(message):
            return declared[1]
        if header := MISSING_HEADER.search(message):
            return header[1] if toolkit.is_toolkit_header(header[1]) and not self._was_deleted(header[1]) else None
        if message == _NO_NAMESPACE and (word := re.match(r"\w+", error.code)):
            return word[0] if toolkit.namespaces_with(word[0], self._build) else None
        unknown = _UNKNOWN_NAME.search(message)
        return unknown["name"] if unknown and self._asks_toolkit(unknown) else None

    def is_typo(self, header: str, includer: str | None) -> bool:
        """Whether a missing header was the repository's, or is nearly the name of one that the build could find."""
        if self._was_deleted(header):
            return True
        if any(_nearly(basename(header), name) for name in toolkit.headers_beside(header)):
            return True
        search, depth = self._repository.search, header.count("/") + 1
        spellings = {"/".join(file.split("/")[-depth:]) for file in self._repository.tree.walk("")}
        similar = (f'"{spelling}"' for spelling in spellings if _nearly(header, spelling))
        return bool(includer and any(search.near(includer, it, None) or search.far(includer, it) for it in similar))

    def _was_deleted(self, header: str) -> bool:
        return any(not name and ends_with(file, header) for file, name in self.libraries.removed)

    def _asks_toolkit(self, unknown: re.Match[str]) -> bool:
        name, kind = unknown["name"], unknown["kind"]
        holders = toolkit.namespaces_with(name, self._build)
        if kind is None:
            return self._finds_unqualified(name, holders, unknown["meant"] or "")
        if kind == "":
            return any(self._class_has(owner, name) for owner in _classes_in(unknown["scope"]))
        asked = unknown["scope"].strip("'") or toolkit.GLOBAL
        if asked in holders or re.match(r"(AscendC|ge|gert|std)\b|::", asked):
            return asked in holders
        # Through a using-directive, an author's namespace has the toolkit's names too.
        directive = re.compile(rf"\b{re.escape(asked.rpartition('::')[2])}\s*\{{[^{{}}]*\busing\s+namespace\b")
        forwards = any(map(directive.search, self._texts))
        return forwards and self._finds_unqualified(name, holders - {toolkit.GLOBAL}, "")

    def _finds_unqualified(self, name: str, holders: set[str], meant: str) -> bool:
        """Whether the vendor's compiler would find the toolkit's name, and the author has none that could be meant."""
        inherited = any(self._class_has(base, name) for bases in self._bases.values() for base in bases)
        # A call with a tensor among its arguments finds `AscendC`'s functions by itself.
        visible = {toolkit.GLOBAL, "AscendC", *self._opened}
        in_reach = any(scope in visible or scope.rpartition("::")[2] in visible for scope in holders)
        if not (inherited or in_reach):
            return False
        if meant.endswith(f"::{name}") and not re.match(r"(::)?(AscendC|Reg|MicroAPI|Simt|Std|npuci|std)::", meant):
            return False
        folders = {parent(path) for file in self._staged.files if (path := repository_path(file))}
        if any(removed == name and parent(file) in folders for file, removed in self.libraries.removed):
            return False
        return not any(name in declared_names(text) for text in self._texts if name in text)

    def _class_has(self, owner: str, name: str, derived: tuple[str, ...] = ()) -> bool:
        """An author's class has what it inherits, even if the toolkit has a class of the same name."""
        if not any(re.search(rf"\b(class|struct)\s+{owner}\s*(final\s*)?[{{:]", text) for text in self._texts):
            return toolkit.has_member(owner, name, self._build)
        bases = self._bases.get(owner, set()) - {owner, *derived}
        return any(self._class_has(base, name, (*derived, owner)) for base in bases)

    @cached_property
    def _texts(self) -> list[str]:
        """The code of the staged files from the repository and its libraries."""
        return [Source(text).code for name, text in self._staged.files.items() if name.startswith("@")]

    @cached_property
    def _opened(self) -> set[str]:
        """The namespaces that the code enters or uses, each also by its last name."""
        opened = set()
        for found in (found for text in self._texts for found in _OPENED.findall(text)):
            parts = [_OTHER_NAMES.get(part, part) for part in "".join(found).split("::") if part]
            opened |= {"::".join(parts), *parts[-1:]}
        return opened

    @cached_property
    def _bases(self) -> dict[str, set[str]]:
        bases: dict[str, set[str]] = {}
        for owner, listed in (found for text in self._texts for found in _BASES.findall(text)):
            bases.setdefault(owner, set()).update(re.findall(r"\w+", _without_arguments(listed)))
        return bases


def _without_arguments(text: str) -> str:
    while (shorter := re.sub(r"<[^<>]*>", "", text)) != text:
        text = shorter
    return text


def _classes_in(scope: str) -> Iterator[str]:
    """The compiler names a class twice: as the code spells it, and with aliases resolved."""
    yield from re.findall(r"(\w+)'", _without_arguments(scope))


def _nearly(name: str, other: str) -> bool:
    if abs(len(name) - len(other)) > _LONGEST_TYPO or len(set(name) ^ set(other)) > 2 * _LONGEST_TYPO:
        return False
    shared = sum(block.size for block in SequenceMatcher(None, name, other).get_matching_blocks())
    return max(len(name), len(other)) - shared <= _LONGEST_TYPO
