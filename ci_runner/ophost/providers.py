"""Finding the sources that an operator's host code needs beyond its own: in its repository, and in libraries."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import chain
from pathlib import Path

from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import Soc
from ci_runner.ophost.linkage import SourceName
from ci_runner.repo.layout import TEST_FOLDERS
from ci_runner.repo.parsers.declared_names import declared_names
from ci_runner.repo.parsers.lexer import Source
from ci_runner.repo.roles import is_host_unit
from ci_runner.repo.tree import Tree
from ci_runner.repo.vendor_build.definitions import sources_near
from ci_runner.repo.vendor_build.sources import OperatorSources, operator_sources
from ci_runner.toolchain.builder import Builder
from ci_runner.toolchain.staging import repository_path

_ARCH = re.compile(r"(?<![a-z])arch\d+")
_REGISTERS = re.compile(r"^[A-Z][A-Z_0-9]+\s*\(|\b(IMPL_OP|OP_ADD|REGISTER_)", re.MULTILINE)


class Providers:
    def __init__(self, builder: Builder, operator: Operator, sources: OperatorSources, soc: Soc) -> None:
        self._builder, self._operator, self._sources, self._soc = builder, operator, sources, soc
        self._trees = [*(Tree(library.absolute()) for library in builder.libraries), builder.repository.tree]
        self._texts: dict[Path, str] = {}
        self._near = cache(self._sources_near)

    def roots(self) -> list[Path]:
        """What is always built: the operator's sources, and those in declared dependencies that register for it.

        Another arch's tiling can take a minute to compile. Unless it registers something, it waits until it is called.
        """
        own = (s for s in self._sources.host if not self._for_another_arch(s) or _REGISTERS.search(self._text(s)))
        registration = re.compile(rf'^[ \t]*[A-Z][A-Z_0-9]+\(\s*"?{re.escape(self._operator.op_type or "")}\b', re.M)
        return [*own, *(source for source in self._declared if registration.search(self._text(source)))]

    def defining(self, name: SourceName, users: Iterable[Path], *, any_arch: bool) -> Iterator[Path]:
        """The sources that seem to define a name, near the headers through which `users` know it."""
        closure = self._builder.resolver.closure(users, self._operator)
        declaring = [file for file in closure if name.parts[-1] in self._text(file)]
        near = (source for file in declaring for source in self._near(file))
        candidates = dict.fromkeys((*self._sources.host, *near, *self._declared))
        spellings = [name, *_through_aliases(name, map(self._text, declaring))]
        for source in chain(candidates, self._anywhere()) if any_arch else candidates:
            if any_arch or not self._for_another_arch(source):
                text = self._text(source)
                if any(
                    all(part in text for part in it.parts[-2:]) and _definition(it).search(text) for it in spellings
                ):
                    yield source

    def declaration(self, name: SourceName, users: Iterable[Path]) -> tuple[str, int] | None:
        """Where the repository declares a name, unless a library does so too."""
        places = []
        for file in self._builder.resolver.closure(users, self._operator):
            text = self._text(file)
            if all(part in text for part in name.parts[-2:]) and name.parts[-1] in declared_names(text):
                source = Source(text)
                line = source.line(source.find(name.parts[-1])[0].start)
                places.append((repository_path(self._builder.stager.name(file)), line))
        own = [(path, line) for path, line in places if path]
        return own[0] if own and len(own) == len(places) else None

    def _anywhere(self) -> Iterator[Path]:
        """The repository's build links the host code of all its operators into one library."""
        tree = self._builder.repository.tree
        yield from (tree.root / file for file in sorted(tree.walk("", TEST_FOLDERS)) if is_host_unit(file))

    def _for_another_arch(self, source: Path) -> bool:
        named = set(_ARCH.findall(self._builder.stager.name(source)))
        return bool(named) and named.isdisjoint(self._soc.arch_dirs)

    @cached_property
    def _declared(self) -> list[Path]:
        found = dict.fromkeys(self._sources.shared_host)
        needed = list(self._sources.dependencies)
        for other in needed:
            sources = operator_sources(self._builder.repository, other, self._soc)
            found.update(dict.fromkeys((*sources.host, *sources.shared_host)))
            needed += [further for further in sources.dependencies if further not in needed]
        return list(found)

    def _sources_near(self, file: Path) -> list[Path]:
        tree = next(tree for tree in self._trees if file.is_relative_to(tree.root))
        sources = (tree.root / source for source in sources_near(tree, file.relative_to(tree.root).as_posix()))
        return sorted(sources, key=lambda source: (source.stem != file.stem, source.parent != file.parent, source))

    def _text(self, file: Path) -> str:
        if file not in self._texts:
            self._texts[file] = file.read_text(errors="replace")
        return self._texts[file]


def _through_aliases(name: SourceName, headers: Iterable[str]) -> Iterator[SourceName]:
    """A class's members may be defined under another name for it."""
    if name.whole and len(name.parts) < 2:
        return
    position = len(name.parts) - (2 if name.whole else 1)
    owner = re.escape(name.parts[position])
    alias = re.compile(
        rf"\busing\s+(\w+)\s*=\s*(?:struct\s+)?{owner}\s*;|\btypedef\s+(?:struct\s+)?{owner}\s+(\w+)\s*;"
    )
    for found in (found for text in headers for found in alias.findall(text)):
        yield SourceName((*name.parts[:position], "".join(found), *name.parts[position + 1 :]), name.whole)


def _definition(name: SourceName) -> re.Pattern[str]:
    """A false match costs only a compile, since the object file shows whether the name is defined."""
    last = re.escape(name.parts[-1])
    declarator = last if name.whole else rf"{last}(<[^;{{}}()]*>)?::[^;{{}}()]*"
    function, variable = r"\([^;{}]*(\{|=\s*default)", r"(\[[^\]]*\])?\s*[={]"
    return re.compile(
        rf'(?:^|[{{}};])[ \t]*(?!return\b|if\b|\s)[\w:<>,*&" \t]*\b{declarator}\s*({function}|{variable})'
        rf"|^\w[\w:<>,*& ]*::{last};",
        re.MULTILINE,
    )
