"""The dependency graph read backwards: who includes, imports, links to or declares a path."""

import os
import re
from functools import cache, cached_property
from pathlib import Path, PurePosixPath

from ci_runner.domain.case_files import CASE_SUFFIXES, is_case_file, searchable
from ci_runner.repo import git, roles
from ci_runner.repo.change import Change
from ci_runner.repo.layout import TEST_FOLDERS, shared_depth
from ci_runner.repo.parsers import cpp
from ci_runner.repo.parsers.cmake import is_cmake
from ci_runner.repo.tree import Tree, basename, below, decode, join, parent, within
from ci_runner.repo.vendor_build.declarations import declaring_text
from ci_runner.repo.vendor_build.definitions import Definitions, Vocabulary, files_served
from ci_runner.repo.vendor_build.includes import IncludeResolver
from ci_runner.repo.vendor_build.search import is_kernel

_RARELY_INCLUDED = (*CASE_SUFFIXES, ".py", ".json", ".cmake", ".sh", ".ini", ".yaml", "CMakeLists.txt")
_IMPORT = re.compile(
    r"""^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*\)|(?:\\\r?\n|[^\n#])+)"""
    r"""|(\w+)\.py["']|(?:import_module|__import__)\(\s*["']([\w.]+)""",
    re.MULTILINE,
)


class Users:
    """One pass over the sources indexes what they mention by base name. Only the mentions asked for are resolved."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self._now = change.now
        self._tree = change.now.tree
        # The walks from different changed files overlap, so each answer is cached.
        self.of, self.callers, self.dependents = cache(self._of), cache(self._callers), cache(self._dependents)
        self._included_by = cache(self._read_includes)
        self._included_in = cache(self._names_included_in)
        self._test_content = cache(lambda file: searchable(self._tree.read_plain(file)))
        self._vocabulary = cache(lambda file: Vocabulary.of(self._tree.text(file)))
        self._imported_by = cache(lambda file: _imported_names(self._python_files[file]))

    def of_library(self, library: Path) -> list[str]:
        """The files with an include that can lead into a source library."""
        resolver = IncludeResolver(self._now, [library])
        names = set(map(basename, Tree(library).walk("")))
        return [
            file
            for file in sorted({file for name in names for file in self._mentions.get(name, ())})
            if any(header.is_relative_to(library) for header in resolver.includes(self._now.root / file).values())
        ]

    def _of(self, path: str) -> list[str]:
        """The files whose meaning depends directly on this one."""
        if roles.is_inert(path) and not path.endswith(cpp.SOURCE_SUFFIXES):
            return sorted({*self._includers(path), *self._readers(path)})
        found = self._importers(path) if path.endswith(".py") else self._includers(path)
        return sorted({*found, *self._readers(path), *self._aliases(path)} - {path})

    def _callers(self, unit: str) -> list[str]:
        """The host files that use what a source file defines, and so are linked with it."""
        if not unit.endswith(cpp.UNIT_SUFFIXES) or is_kernel(unit):
            return []
        if not roles.is_host_unit(unit):
            # Such a file is linked only where host code includes a header beside it.
            return [file for file in self._callers_by_name(unit) if roles.is_host_code(file)]
        return [file for file in (*self._callers_by_header(unit), *self._callers_by_name(unit)) if not is_kernel(file)]

    def _callers_by_name(self, unit: str) -> list[str]:
        served = sorted(files_served(self._tree, unit))
        if not self._may_have_callers(unit, served):
            return []
        trees = (self._tree, self._change.earlier.tree) if unit in self._change.files else (self._tree,)
        definitions = Definitions("\n".join(tree.text(unit) for tree in trees))
        naming = [file for file in served if definitions.are_named_in(self._vocabulary(file))]
        return [it for file in naming for it in ([file] if file.endswith(cpp.UNIT_SUFFIXES) else self.of(file))]

    def _may_have_callers(self, unit: str, served: list[str]) -> bool:
        """A cheap first test, since most sources are used only by their own operator."""
        mentioning = (file for header in served for file in self._mentions.get(basename(header), ()))
        if not roles.is_host_unit(unit):
            return any(map(roles.is_host_code, mentioning))
        owner = self._now.layout.owner(unit)
        if owner is None or len(self._now.operators_in(owner)) != 1:
            return True
        return any(not within(file, owner) for file in mentioning)

    def _callers_by_header(self, unit: str) -> list[str]:
        """The files that include the source's header of the same name.

        If the source itself changed, every header of its operator that it includes counts.
        """
        repository = self._now if self._tree.is_file(unit) else self._change.earlier
        owner, stem = repository.layout.owner(unit), PurePosixPath(unit).stem
        names = [
            it for it in self._included_by(unit) if unit in self._change.files or PurePosixPath(it[1:-1]).stem == stem
        ]
        headers = filter(None, (repository.search.find(unit, name) for name in names))
        own = (header for header in headers if repository.layout.owner(header) == owner and not is_kernel(header))
        return [file for header in own for file in self.of(header)]

    def _dependents(self, folder: str) -> list[str]:
        """The folders that declare this one as a dependency, or did until it was deleted."""
        repository = self._now if self._tree.is_dir(folder) else self._change.earlier
        name = os.fsencode(basename(folder))
        candidates = (other for other, text in self._declaring.items() if name in text)
        return [other for other in candidates if folder in repository.dependencies(other)]

    def _includers(self, path: str) -> list[str]:
        if not self._may_be_included(path):
            return []
        name = basename(path)
        # An unchanged file spells the same includes at the base, where a deleted file can still be found.
        repository = self._now if self._tree.is_file(path) else self._change.earlier
        return [
            file
            for file in self._mentions.get(name, ())
            if any(name in it and repository.search.may_mean(file, it, path) for it in self._included_by(file))
        ]

    def _may_be_included(self, path: str) -> bool:
        """Documents and data are seldom included, so only those in kernel or shared code start a full search."""
        if path.endswith(cpp.SOURCE_SUFFIXES) or not (path.endswith(_RARELY_INCLUDED) or roles.is_inert(path)):
            return True
        if is_cmake(path) or path.endswith((".md", ".py")):
            return False
        if (owner := self._now.layout.owner(path)) is None or is_kernel(path):
            return "common" in path.split("/") or is_kernel(path)
        return basename(path) in self._included_in(owner)

    def _names_included_in(self, folder: str) -> set[str]:
        sources = (file for file in self._tree.walk(folder, roles.NOT_SHIPPED) if file.endswith(cpp.SOURCE_SUFFIXES))
        return {_last_component(name) for file in sources for name in cpp.mentioned_names(self._tree.read(file))}

    def _read_includes(self, file: str) -> list[str]:
        tree = self._tree if self._tree.is_file(file) else self._change.earlier.tree
        return cpp.included_names(tree.read(file))

    def _aliases(self, path: str) -> list[str]:
        return [join(link, below(path, target)) for link, target in self._links.items() if within(path, target)]

    def _importers(self, path: str) -> list[str]:
        module = _module_name(path)
        rivals = [other for other in self._python_files if _module_name(other) == module and other != path]
        return [
            file
            for file, text in self._python_files.items()
            if module in text and module in self._imported_by(file) and self._may_import(file, text, path, rivals)
        ]

    def _readers(self, path: str) -> list[str]:
        """The Python modules and case files that name a data file."""
        if path.endswith((*cpp.SOURCE_SUFFIXES, ".py")) or is_cmake(path):
            return []
        if roles.is_inert(path) and ("/tests/" not in f"/{path}" or basename(path).startswith("README")):
            return []
        owner, name = self._now.layout.owner(path), os.fsencode(basename(path))
        named = re.compile(rb"""["'/,;\t(>]%b(?:["',;\t)<&\r\n]|$)""" % re.escape(name))
        home = join(owner or "", "tests")
        # Test data may serve another operator too, which then has to name its owner.
        is_shared = owner is None or (within(path, home) and not roles.declares_tests(path, self._tree))
        place = os.fsencode(basename(owner or ""))
        return [
            file
            for file in (self._files if is_shared else self._tree.walk(home))
            if (is_case_file(file) or file.endswith(".py"))
            and name in (data := self._test_content(file))
            and named.search(data)
            and (owner is None or within(file, owner) or re.search(rb"""["'/]%b["'/]""" % re.escape(place), data))
        ]

    def _may_import(self, file: str, text: str, path: str, rivals: list[str]) -> bool:
        """Goldens may extend `sys.path`. So the nearest module of a name counts, and any in a folder that is named."""
        owner = self._now.layout.owner(path)
        place = basename(owner) if owner else basename(parent(path))
        if owner != self._now.layout.owner(file) and re.search(rf"""["'/. ]{re.escape(place)}["'/. ]""", text):
            return True
        if owner is None:
            return not any(parent(rival) == parent(file) and rival != file for rival in rivals)
        return all(shared_depth(rival, file) <= shared_depth(path, file) for rival in rivals)

    @cached_property
    def _index(self) -> git.Index:
        return git.index(self._now.root)

    @cached_property
    def _files(self) -> list[str]:
        """The changed files, and the unchanged tracked files, which git knows to be plain files."""
        changed, submodules = self._change.files, self._now.layout.submodules
        return [
            *(path for path in self._index.files if path not in changed),
            *filter(self._tree.is_file, changed),
            *(path for link in self._links for path in (link, *self._tree.walk(link)) if self._tree.is_file(path)),
            *(path for submodule in submodules for path in self._tree.walk(submodule, TEST_FOLDERS)),
        ]

    @cached_property
    def _links(self) -> dict[str, str]:
        candidates = (*self._index.links, *self._change.files)
        return {
            path: self._tree.links[path]
            for path in candidates
            if basename(path) in self._tree.entries(parent(path)) and path in self._tree.links
        }

    @cached_property
    def _mentions(self) -> dict[str, list[str]]:
        by_spelling: dict[bytes, list[str]] = {}
        sources = [file for file in self._files if file.endswith(cpp.SOURCE_SUFFIXES)]
        others = {basename(file) for file in self._files if not file.endswith(cpp.SOURCE_SUFFIXES)}
        while sources:
            for file in sources:
                for spelling in cpp.mentioned_names(self._tree.read_plain(file)):
                    by_spelling.setdefault(spelling, []).append(file)
            # An included file may have any suffix, and includes of its own.
            included = others.intersection(_last_component(spelling) for spelling in by_spelling)
            sources = [file for file in self._files if basename(file) in included] if included else []
            others -= included
        found: dict[str, list[str]] = {}
        for spelling, files in by_spelling.items():
            found.setdefault(_last_component(spelling), []).extend(files)
        return found

    @cached_property
    def _python_files(self) -> dict[str, str]:
        return {file: decode(self._tree.read_plain(file)) for file in self._files if file.endswith(".py")}

    @cached_property
    def _declaring(self) -> dict[str, bytes]:
        """The CMake text of each folder that may declare dependencies, so that the others need no parsing."""
        folders = (*self._now.layout.folders, *self._now.layout.commons)
        return {folder: text for folder in folders if (text := declaring_text(self._tree, folder))}


def _last_component(spelling: bytes) -> str:
    return basename(spelling.decode(errors="surrogateescape").replace("\\", "/"))


def _module_name(path: str) -> str:
    return basename(path.removesuffix(".py").removesuffix("/__init__"))


def _imported_names(text: str) -> set[str]:
    return {name for groups in _IMPORT.findall(text) for name in re.findall(r"\w+", " ".join(groups))}
