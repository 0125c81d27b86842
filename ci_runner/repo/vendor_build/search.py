"""Finds the file of a repository that an included name means to the repository's own build."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from ci_runner.repo.layout import TEST_FOLDERS, VENDORED, Layout, is_experimental, shared_depth
from ci_runner.repo.tree import ancestors, basename, below, by_basename, ends_with, join, parent

_UPWARDS = re.compile(r"^(?:\.\./)+")
_SHARED_ROOTS = ("common/inc", "common/include", "utils/inc")
_NOT_PRODUCT = TEST_FOLDERS | {"examples", "example", "stub", "docs"}
_TOOLKIT_PREFIX = "kernel_"
"""Ascend C's own headers have this prefix. A kernel finds a shared header of such a name only by a path."""


def is_kernel(path: str) -> bool:
    return "/op_kernel/" in f"/{path}"


def downwards(name: str) -> str:
    return _UPWARDS.sub("", posixpath.normpath(name.replace("\\", "/")))


class IncludeSearch:
    """`spelled` is an included name with its quotes or angle brackets. Source libraries rank between near and far."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._tree = layout.tree
        self._contents: dict[str, dict[str, list[str]]] = {}

    def find(self, file: str, spelled: str) -> str | None:
        return self.near(file, spelled) or self.far(file, spelled)

    def near(self, file: str, spelled: str, built: str | None = None) -> str | None:
        """A file that the name leads to. `built` is the folder of the operator that is being built."""
        return self._first(spelled, self._near(file, spelled[1:-1].replace("\\", "/"), spelled[0] == '"', built))

    def far(self, file: str, spelled: str) -> str | None:
        """A shared header that the name stands for."""
        return self._first(spelled, self._far(file, downwards(spelled[1:-1]), spelled[0] == '"'))

    def may_mean(self, file: str, spelled: str, path: str) -> bool:
        """Whether the name means this file, or would with a search path that only the build or the settings know."""
        if found := self.near(file, spelled):
            return found == path
        if (found := self.far(file, spelled)) == path:
            return True
        parts = path.split("/")
        return (
            ends_with(path, downwards(spelled[1:-1]))
            and (spelled[0] == '"' or "/" in spelled)
            and (self._layout.owner(path) is None or not VENDORED.isdisjoint(parts))
            and TEST_FOLDERS.isdisjoint(parts)
            and not (found and "common" in parts)
        )

    def _first(self, spelled: str, candidates: Iterable[str]) -> str | None:
        if spelled[1] == "/":
            return None
        return next((path for path in map(posixpath.normpath, candidates) if self._tree.is_file(path)), None)

    def _near(self, file: str, name: str, quoted: bool, built: str | None) -> Iterator[str]:
        rest = downwards(name)
        owners = [folder for folder in dict.fromkeys((self._layout.owner(file), built)) if folder is not None]
        if quoted:
            yield join(parent(file), name)
        if name.startswith("../"):
            yield from self._staged(file, rest, built)
        if quoted or "/" in name:
            part = "op_kernel" if is_kernel(file) else "op_host"
            yield from (join(folder, f"{part}/{name}") for folder in owners)
            yield from (join(root, rest) for root in self._roots)
        # No build searches an operator's root. So `op_host/x.h` is the shared header, even if the operator has one too.
        if quoted and (is_kernel(file) or not any(self._tree.is_file(join(root, rest)) for root in self._shared_roots)):
            yield from (path for folder in owners for path in self._by_suffix(folder, rest, file))

    def _far(self, file: str, name: str, quoted: bool) -> Iterator[str]:
        layout, has_folder = self._layout, "/" in name
        if is_kernel(file) and name.startswith(_TOOLKIT_PREFIX) and not has_folder:
            return
        yield from (join(root, name) for root in self._shared_roots)
        if not quoted and not has_folder:
            return
        yield from (join(inner, name) for root in self._shared_roots for inner in self._tree.folders(root))
        if is_kernel(file):
            yield from self._staged(file, f"common/{name}", None)
            if has_folder:
                yield from self._staged(file, name, None)
        elif has_folder:
            yield from (join(category, name) for category in layout.visible(layout.categories, file))
        if "/op_api/" in file or not TEST_FOLDERS.isdisjoint(file.split("/")):
            yield join(layout.base, f"common/stub/op_api/{name}")
        if not quoted:
            return
        for folder in ancestors(parent(file)):
            if has_folder:
                yield join(folder, name)
            yield from self._by_suffix(join(folder, "common"), name, file)
        if not is_kernel(file) and not has_folder:
            # Some builds put every operator's host folders on one search path, but never both sides of `experimental/`.
            others = self._host_headers.get(name, ())
            yield from layout.visible([it for it in others if is_experimental(it) == is_experimental(file)], file)

    def _staged(self, file: str, path: str, built: str | None) -> Iterator[str]:
        """Kernels build in a flat copy: each `op_kernel` lies under its operator's name, beside `inc` and `common`."""
        layout = self._layout
        head, _, rest = path.partition("/")
        if head == "inc":
            yield join(layout.base, f"common/inc/op_kernel/{rest}")
        elif head == "common":
            for folder in layout.visible(layout.commons, file):
                yield from (f"{folder}/op_kernel/{rest}", f"{folder}/{rest}")
        else:
            own = [built] if built and basename(built) == head else []
            yield from (f"{folder}/op_kernel/{rest}" for folder in (*own, *layout.called(head, file)))

    def _by_suffix(self, folder: str, name: str, file: str) -> list[str]:
        """Only a test may find a header among tests or stubs, and a kernel finds none among host code."""
        if folder not in self._contents:
            self._contents[folder] = by_basename(self._tree.walk(folder))
        alike = set(file.split("/"))
        found = [
            path
            for path in self._contents[folder].get(basename(name), ())
            if ends_with(path, name)
            and not (is_kernel(file) and {"op_host", "op_api"}.intersection(path.split("/")))
            and _NOT_PRODUCT.intersection(below(path, folder).split("/")) <= alike
        ]
        return sorted(found, key=lambda it: (-shared_depth(it, file), len(set(it.split("/")) - alike), it))

    @cached_property
    def _roots(self) -> list[str]:
        base = self._layout.base
        roots = [base, "", join(base, "include"), *(f"{it}/include" for it in sorted(self._layout.submodules))]
        return [root for root in dict.fromkeys(roots) if self._tree.is_dir(root)]

    @cached_property
    def _shared_roots(self) -> list[str]:
        return [path for root in _SHARED_ROOTS if self._tree.is_dir(path := join(self._layout.base, root))]

    @cached_property
    def _host_headers(self) -> dict[str, list[str]]:
        homes = (*self._layout.folders, *self._layout.commons)
        folders = (join(home, part) for home in homes for part in ("op_host", "op_host/op_api", "op_api"))
        return by_basename(file for folder in folders for file in self._tree.files(folder))
