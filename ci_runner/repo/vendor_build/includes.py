"""Include resolution over a repository and its source libraries: the compiler's search path."""

import posixpath
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from ci_runner.domain.operator import Operator
from ci_runner.repo.layout import TEST_FOLDERS, shared_depth
from ci_runner.repo.parsers import cpp
from ci_runner.repo.repository import Repository
from ci_runner.repo.tree import Tree, basename, by_basename, ends_with, join, parent
from ci_runner.repo.vendor_build.search import downwards, is_kernel

_NOT_LIBRARY = TEST_FOLDERS | {"stub", "stubs", "examples", "docs", "third_party", "build"}


class IncludeResolver:
    """Takes every `#if` branch. Toolkit and standard headers resolve to nothing."""

    def __init__(self, repository: Repository, libraries: Sequence[Path] = (), built_in: Container[str] = ()) -> None:
        """`built_in` names headers that the caller supplies in a library's place."""
        self._repository, self._built_in = repository, built_in
        self._libraries = [_Library(library.absolute()) for library in libraries]
        self._files: dict[Path, tuple[_Library | None, str, Sequence[str]]] = {}
        self._resolved: dict[tuple[Path, str | None], Mapping[str, Path]] = {}

    def includes(self, file: Path, operator: Operator | None = None) -> Mapping[str, Path]:
        """Each name that a file includes, as spelled, with the file that it means in the build of `operator`."""
        key = (file, operator.folder if operator else None)
        if key not in self._resolved:
            self._resolved[key] = self._resolve(*key)
        return self._resolved[key]

    def closure(self, files: Iterable[Path], operator: Operator | None = None) -> Mapping[Path, Mapping[str, Path]]:
        found: dict[Path, Mapping[str, Path]] = {}
        pending = list(files)
        for file in pending:
            if file not in found:
                found[file] = self.includes(file, operator)
                pending += found[file].values()
        return found

    def unresolved(self, files: Iterable[Path], operator: Operator | None = None) -> set[str]:
        """The names in a closure that lead to no file, with their quotes or angle brackets."""
        closure = self.closure(files, operator).items()
        return {spelled for file, found in closure for spelled in self._read(file)[2] if spelled[1:-1] not in found}

    def _read(self, file: Path) -> tuple["_Library | None", str, Sequence[str]]:
        """The library that holds a file, its path there or in the repository, and the names that it includes."""
        if file not in self._files:
            home = next((library for library in self._libraries if file.is_relative_to(library.tree.root)), None)
            tree = home.tree if home else self._repository.tree
            if not file.is_relative_to(tree.root):
                return None, "", ()
            path = file.relative_to(tree.root).as_posix()
            self._files[file] = home, path, cpp.included_names(tree.read(path))
        return self._files[file]

    def _resolve(self, file: Path, built: str | None) -> dict[str, Path]:
        home, path, names = self._read(file)
        found = {}
        for spelled in names:
            target = self._from_library(home, path, spelled) if home else self._from_repository(path, spelled, built)
            if target:
                found[spelled[1:-1]] = target
        return found

    def _from_repository(self, file: str, spelled: str, built: str | None) -> Path | None:
        search = self._repository.search
        path = search.near(file, spelled, built)
        if not path and (shared := self._in_libraries(file, spelled)):
            return shared
        if not path and spelled[1:-1] not in self._built_in:
            path = search.far(file, spelled)
        return self._repository.root / path if path else None

    def _from_library(self, home: "_Library", file: str, spelled: str) -> Path | None:
        beside = posixpath.normpath(join(parent(file), spelled[1:-1]))
        if spelled[0] == '"' and home.tree.is_file(beside):
            return home.tree.root / beside
        return self._in_libraries(file, spelled, home)

    def _in_libraries(self, file: str, spelled: str, home: "_Library | None" = None) -> Path | None:
        name = downwards(spelled[1:-1])
        if spelled[0] == "<" and "/" not in name:
            return None
        # Kernel builds stage the libraries' headers under `common/`.
        names = dict.fromkeys((name, name.removeprefix("common/") if name.count("/") > 1 else name))
        libraries = sorted(self._libraries, key=lambda library: library is not home)
        found = (library.find(name, file, library is home) for name in names for library in libraries)
        return next(filter(None, found), None)


class _Library:
    def __init__(self, root: Path) -> None:
        self.tree = Tree(root)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return by_basename(self.tree.walk("", _NOT_LIBRARY))

    def find(self, name: str, includer: str, from_inside: bool) -> Path | None:
        """Finds a header by the end of its path, since projects put different library folders on their search path."""

        def is_public(path: str) -> bool:
            return not path.startswith("src/") or not any(map(self.tree.is_dir, ("include", "inc")))

        def is_visible(path: str) -> bool:
            if from_inside and not is_public(includer):
                return True
            # A bare name in a kernel is the toolkit's, unless the library has it for kernels or at its top.
            is_bare = is_kernel(includer) and "/" not in name
            return is_public(path) and (not is_bare or is_kernel(path) or path.count("/") < 2)

        def rank(path: str) -> tuple[bool, int, bool, int, str]:
            nearness = shared_depth(path, includer) if from_inside else 0
            return is_kernel(path) != is_kernel(includer), -nearness, not is_public(path), path.count("/"), path

        found = [path for path in self._by_name.get(basename(name), ()) if ends_with(path, name) and is_visible(path)]
        if found:
            return self.tree.root / min(found, key=rank)
        # A submodule's headers may be named by their path in the repository.
        inside = f"/{name}".partition(f"/{self.tree.root.name}/")[2]
        return self.tree.root / inside if self.tree.is_file(inside) else None
