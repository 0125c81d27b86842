"""Where a repository keeps its operators and the code that they share, found from names alone."""

import posixpath
import re
from collections.abc import Sequence
from functools import cached_property

from ci_runner.repo.tree import Tree, ancestors, basename, below, by_basename, join, parent, within

PARTS = frozenset(("op_host", "op_kernel", "op_api", "op_graph", "op_kernel_aicpu", "framework"))
TEST_FOLDERS = frozenset(("tests", "test"))
VENDORED = frozenset(("third_party", "3rdparty"))

_NO_OPERATORS = TEST_FOLDERS | VENDORED | {"common", "include", "scripts", "docs", "cmake", "node_modules", "build_out"}
_BUILD_ROOTS = ({"build.sh"}, {"CMakePresets.json"}, {"cmake", "CMakeLists.txt"})
_PROGRAM = re.compile(rb"^\s*\w+_add_executable\s*\(", re.MULTILINE)
_NUMBERED = re.compile(r"\d+_")
_EXPERIMENTAL = "experimental"


def is_experimental(path: str) -> bool:
    return _EXPERIMENTAL in path.split("/")


class Layout:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._owners: dict[str, str | None] = {}

    @cached_property
    def folders(self) -> tuple[str, ...]:
        """The operators' folders. The repository's root is the empty path."""
        found, pending = [], [""]
        while pending:
            folder = pending.pop()
            if self.is_operator(folder):
                found.append(folder)
            names = self.tree.entries(folder)
            pending += [join(folder, name) for name, is_dir in names.items() if is_dir and self._enters(folder, name)]
        return tuple(sorted(found))

    def is_operator(self, folder: str) -> bool:
        names = self.tree.entries(folder)
        parts = [name for name in PARTS.intersection(names) if names[name]]
        if parts == ["framework"]:
            return any("_plugin" in name for name in self.tree.entries(join(folder, "framework")))
        return bool(parts) or self.is_program(folder)

    def is_program(self, folder: str) -> bool:
        """Whether this is an example of a template library: one program that holds its kernel, and no definition."""
        return (
            basename(parent(folder)) == "examples"
            and self.tree.is_dir(join(parent(parent(folder)), "include"))
            and PARTS.isdisjoint(self.tree.entries(folder))
            and bool(_NUMBERED.match(basename(folder)) or _PROGRAM.search(self.tree.read(f"{folder}/CMakeLists.txt")))
        )

    def _enters(self, folder: str, name: str) -> bool:
        if name in _NO_OPERATORS or name in PARTS or name[0] == ".":
            return False
        if name == "examples" and self.is_operator(folder):
            return False
        path = join(folder, name)
        return path not in self.submodules and not self.tree.is_foreign(path)

    def owner(self, path: str) -> str | None:
        """The folder of the operator that a file belongs to. The file need not exist."""
        folder = parent(path)
        if folder not in self._owners:
            owner = "" if self.is_operator("") else None
            current = ""
            for name in filter(None, folder.split("/")):
                if not self._enters(current, name):
                    break
                current = join(current, name)
                if self.is_operator(current):
                    owner = current
            self._owners[folder] = owner
        return self._owners[folder]

    @cached_property
    def base(self) -> str:
        """The operators' own root: the nearest folder above them all that holds the build's shared parts."""
        top = posixpath.commonpath(self.folders) if self.folders else ""
        above = (top, *ancestors(top))
        for folder in above:
            if basename(folder) == "csrc" or any(marks <= self.tree.entries(folder).keys() for marks in _BUILD_ROOTS):
                return folder
        return next((folder for folder in reversed(above) if self.tree.is_dir(join(folder, "common/inc"))), "")

    @cached_property
    def categories(self) -> tuple[str, ...]:
        return tuple(sorted({parent(folder) for folder in self.folders if within(parent(folder), self.base)}))

    @cached_property
    def commons(self) -> tuple[str, ...]:
        """The folders of code that one category shares."""
        return tuple(path for it in self.categories if it != self.base and self.tree.is_dir(path := f"{it}/common"))

    @cached_property
    def submodules(self) -> frozenset[str]:
        return frozenset(re.findall(r'^\s*path\s*=\s*"?(.*?)"?\s*$', self.tree.text(".gitmodules"), re.MULTILINE))

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return by_basename(self.folders)

    def called(self, name: str, seen_from: str) -> Sequence[str]:
        """The operators of that name, in the order in which the build of `seen_from` would take them."""
        return self.visible(self._by_name.get(name, []), seen_from)

    def visible(self, paths: Sequence[str], seen_from: str) -> Sequence[str]:
        """Sorts paths in search order: only an experimental build puts `experimental/` first. Then the nearest wins."""
        side = is_experimental(seen_from)
        if len(paths) < 2:
            return paths
        return sorted(paths, key=lambda path: (is_experimental(path) != side, -shared_depth(path, seen_from), path))

    def dependency(self, name: str, seen_from: str) -> str | None:
        """The folder that a declared dependency names: `add`, `matmul.common` or `attention/common`."""
        if found := self.called(name, seen_from):
            return found[0]
        path = name.replace(".", "/").strip("/")
        if "/" in path:
            paths = [join(top, path) for top in (self.base, join(self.base, _EXPERIMENTAL))]
        else:
            paths = [join(category, path) for category in self.categories if path]
        return next(iter(self.visible([path for path in paths if self.tree.is_dir(path)], seen_from)), None)

    def from_base(self, path: str) -> list[str] | None:
        """The components of a path below the operators' root, or None if it lies outside."""
        return below(path, self.base).split("/") if within(path, self.base) else None


def shared_depth(first: str, second: str) -> int:
    pairs = list(zip(first.split("/"), second.split("/"), strict=False))
    return next((depth for depth, (one, other) in enumerate(pairs) if one != other), len(pairs))
