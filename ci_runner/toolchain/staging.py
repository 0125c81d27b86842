"""The copy of an operator's sources that the compiler sees.

It holds the include closure and nothing else, with each include pointing at the file that the resolver chose. So the
content of the copy is a complete cache key: the compiler can neither read nor look for any other file of the
repository, and an edit during the build cannot get in.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ci_runner.cache.store import digest
from ci_runner.domain.operator import Operator
from ci_runner.repo.parsers import cpp
from ci_runner.repo.parsers.lexer import Token
from ci_runner.repo.vendor_build.includes import IncludeResolver
from ci_runner.toolchain.edits import Edits

TOOLKIT = "@toolkit"
"""The folder for headers that stand for the toolkit's."""

_REPOSITORY = "@repo"


@dataclass(frozen=True)
class Staged:
    files: Mapping[str, bytes]
    """Content by the name that the compiler sees."""

    @cached_property
    def digest(self) -> str:
        return digest(*(part for item in sorted(self.files.items()) for part in item))

    def write(self, folder: Path) -> None:
        for name, content in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)


class Stager:
    def __init__(self, root: Path, libraries: Sequence[Path], resolver: IncludeResolver) -> None:
        self._resolver = resolver
        # Libraries first, since one may lie inside the repository.
        self._roots = {f"@library{index}": library.resolve() for index, library in enumerate(libraries)}
        self._roots[_REPOSITORY] = root.resolve()

    def name(self, file: Path) -> str:
        """What the compiler calls a file of the repository or of a library."""
        return next(
            f"{prefix}/{file.relative_to(root)}" for prefix, root in self._roots.items() if file.is_relative_to(root)
        )

    def stage(self, sources: Iterable[Path], operator: Operator | None) -> Staged:
        closure = self._resolver.closure(sources, operator)
        return Staged({self.name(file): self._redirect(file, includes) for file, includes in closure.items()})

    def _redirect(self, file: Path, includes: Mapping[str, Path]) -> bytes:
        source, rest = cpp.split_after_includes(file.read_bytes())
        edits = Edits(source)
        for spelled, start, in_macro in cpp.includes_in(source):
            if (name := spelled[1:-1]) in includes:
                target = self.name(includes[name])
            elif not in_macro and (name.startswith("/") or ".." in name.split("/")):
                target = f"@missing/{name}"
            else:
                continue
            edits.replace(Token(spelled, start, start + len(spelled)), f'"{target}"')
        return edits.applied() + rest


def repository_path(name: str) -> str | None:
    """The path in the repository of a file that the compiler, `__FILE__` or a line table names."""
    _, found, path = name.partition(f"{_REPOSITORY}/")
    return path if found else None


def unstage(text: str) -> str:
    """Gives the files in a compiler's or an operator's message the names that the user knows."""
    return re.sub(r"(\./)?@(repo|missing)/", "", text)
