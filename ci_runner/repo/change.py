"""What the work tree changes since its merge base, and the repository as it was there."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ci_runner.repo import git, roles
from ci_runner.repo.parsers import cmake, cpp
from ci_runner.repo.parsers.cmake import is_cmake
from ci_runner.repo.parsers.meaning import same_meaning
from ci_runner.repo.repository import Repository
from ci_runner.repo.tree import TOOL_MARKS, EarlierTree, ancestors, basename, below, decode


class Change:
    def __init__(self, repository: Repository, base: str, left_out: Sequence[Path] = ()) -> None:
        """`left_out` names folders that a run itself writes."""
        self.now = repository
        self.base_commit = git.merge_base(repository.root, base)
        self._left_out = [os.path.relpath(folder.resolve(), repository.root.resolve()) for folder in left_out]
        with ThreadPoolExecutor(1) as pool:
            ignored = pool.submit(git.ignored_paths, repository.root)
            changed = git.changed_files(repository.root, self.base_commit)
        files = {file.path: file for file in changed}
        self._ignored = frozenset(ignored.result())
        for path in self._read_by_runs(ignored.result()):
            files[path] = replace(files.get(path, git.ChangedFile(path)), is_tracked=False, is_ignored=True)
        self.files = {path: files[path] for path in sorted(files) if not self._is_stray(files[path])}

    def is_ignored(self, path: str) -> bool:
        """Whether git ignores a file, so that a commit will lack it."""
        return not self._ignored.isdisjoint((path, *ancestors(path)))

    def _read_by_runs(self, ignored: Sequence[str]) -> Iterator[str]:
        """A run finds an operator's sources, goldens and rows on disk, whether git ignores them or not."""
        layout, tree = self.now.layout, self.now.tree
        for path in ignored:
            if tree.is_foreign(path) or layout.owner(f"{path}/-") is None:
                continue
            for file in tree.walk(path) if tree.is_dir(path) else [path]:
                part = below(file, layout.owner(file) or "").partition("/")[0]
                is_source = part in ("op_host", "op_kernel") and file.endswith(cpp.SOURCE_SUFFIXES)
                if not roles.is_inert(file) and (is_source or (part == "tests" and roles.declares_tests(file, tree))):
                    yield file

    def _is_stray(self, file: git.ChangedFile) -> bool:
        """Whether this is a new file that a tool, or a second checkout, has put into the work tree."""
        # A commit that adds a tool's mark to a folder hides the operators in it.
        if file.earlier_blob or file.is_submodule or (file.is_tracked and basename(file.path) in TOOL_MARKS):
            return False
        folders = filter(None, (file.path, *ancestors(file.path)))
        return any(folder in self._left_out or self.now.tree.is_foreign(folder) for folder in folders)

    @cached_property
    def earlier(self) -> Repository:
        """The repository at the base. Submodules, and links to folders that still exist, appear as they are now."""
        existed = {
            path: bool(file.earlier_blob)
            for path, file in self.files.items()
            if not file.is_submodule and not (file.is_link and file.earlier_blob and self.now.tree.is_dir(path))
        }
        return Repository(self.now.root, self.now.socs, EarlierTree(self.now.tree, existed, self._earlier_content))

    def alters_meaning(self, path: str) -> bool:
        """False for an edit to the comments or the layout of C++ or CMake alone."""
        file = self.files[path]
        if file.is_link or not file.earlier_blob or not self.now.tree.is_file(path) or not _is_code(path):
            return True
        if is_cmake(path):
            return not cmake.same_meaning(decode(self._earlier_content(path)), self.now.tree.text(path))
        return not same_meaning(self._earlier_content(path), self.now.tree.read(path))

    def _earlier_content(self, path: str) -> bytes:
        if path in self._earlier_sources:
            return self._earlier_sources[path]
        return next(git.read_blobs(self.now.root, [self.files[path].earlier_blob or ""]))

    @cached_property
    def _earlier_sources(self) -> dict[str, bytes]:
        """Code comes from git in one call. Data files may be large, and are rarely asked for."""
        blobs = {path: file.earlier_blob for path, file in self.files.items() if file.earlier_blob and _is_code(path)}
        return dict(zip(blobs, git.read_blobs(self.now.root, blobs.values()), strict=True))


def _is_code(path: str) -> bool:
    return is_cmake(path) or path.endswith(cpp.SOURCE_SUFFIXES)
