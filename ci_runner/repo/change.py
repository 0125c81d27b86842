"""What the work tree changes since its merge base, and the repository as it was there."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from ci_runner.repo import cmake, cpp, git
from ci_runner.repo.repository import Repository
from ci_runner.repo.tree import EarlierTree, basename, decode, within


def is_cmake(path: str) -> bool:
    return basename(path) == "CMakeLists.txt" or path.endswith(".cmake")


class Change:
    def __init__(self, repository: Repository, base: str, left_out: Sequence[Path] = ()) -> None:
        """`left_out` names folders that a run itself writes."""
        self.now = repository
        self.base_commit = git.merge_base(repository.root, base)
        own = [path for folder in left_out if (path := os.path.relpath(folder.resolve(), repository.root.resolve()))]
        self.files = {
            file.path: file
            for file in git.changed_files(repository.root, self.base_commit)
            if file.earlier_blob or not any(within(file.path, folder) for folder in own)
        }

    @cached_property
    def earlier(self) -> Repository:
        existed = {path: bool(file.earlier_blob) for path, file in self.files.items() if not self._is_opaque(file)}
        return Repository(self.now.root, self.now.socs, EarlierTree(self.now.tree, existed, self._earlier_content))

    def alters_meaning(self, path: str) -> bool:
        """False for an edit to the comments or the layout of C++ or CMake alone."""
        file = self.files[path]
        if self._is_opaque(file) or not file.earlier_blob or not self.now.tree.is_file(path):
            return True
        if not (is_cmake(path) or path.endswith(cpp.SOURCE_SUFFIXES)):
            return True
        same = cmake.same_meaning if is_cmake(path) else cpp.same_meaning
        return not same(decode(self._earlier_content(path)), self.now.tree.text(path))

    def _is_opaque(self, file: git.ChangedFile) -> bool:
        return file.is_link or file.is_submodule or (not file.earlier_blob and self.now.tree.is_dir(file.path))

    def _earlier_content(self, path: str) -> bytes:
        if path in self._earlier_sources:
            return self._earlier_sources[path]
        return next(git.read_blobs(self.now.root, [self.files[path].earlier_blob or ""]))

    @cached_property
    def _earlier_sources(self) -> dict[str, bytes]:
        """Code comes from git in one call. Data files may be large, and are rarely asked for."""
        blobs = {
            path: file.earlier_blob
            for path, file in self.files.items()
            if file.earlier_blob and (is_cmake(path) or path.endswith(cpp.SOURCE_SUFFIXES))
        }
        return dict(zip(blobs, git.read_blobs(self.now.root, blobs.values()), strict=True))
