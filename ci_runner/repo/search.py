"""Finds the file of a repository that an included name means to the repository's own build."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from ci_runner.repo.layout import TEST_FOLDERS, Layout, shared_depth
from ci_runner.repo.tree import ancestors, basename, below, join, parent, within

_UPWARDS = re.compile(r"^(?:\.\./)+")
_HEADER_ROOTS = ("common/inc", "common/include", "utils/inc", "include")
_STAGED_AS_INC = "common/inc/op_kernel"
_NOT_PRODUCT = TEST_FOLDERS | {"examples", "stub", "docs"}


def is_kernel(path: str) -> bool:
    return "/op_kernel/" in f"/{path}"


def downwards(name: str) -> str:
    return _UPWARDS.sub("", posixpath.normpath(name))


class IncludeSearch:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._tree = layout.tree
        self._contents: dict[str, dict[str, list[str]]] = {}

    def find(self, file: str, spelled: str, built: str | None = None) -> str | None:
        """`spelled` has its quotes or brackets. `built` is the folder of the operator that is being built."""
        name = spelled[1:-1].replace("\\", "/")
        if name.startswith("/"):
            return None
        return self._first(self._candidates(file, name, spelled[0] == '"', built))

    def guess(self, file: str, spelled: str) -> str | None:
        """The last resort for host code. Some builds put all operators' folders on one search path."""
        name = downwards(spelled[1:-1])
        if spelled[0] != '"' or is_kernel(file):
            return None
        found = [path for path in self._host_headers.get(basename(name), ()) if path.endswith(f"/{name}")]
        return next(iter(self._layout.visible(found, file)), None)

    def _first(self, candidates: Iterable[str]) -> str | None:
        return next((path for path in map(posixpath.normpath, candidates) if self._tree.is_file(path)), None)

    def _candidates(self, file: str, name: str, quoted: bool, built: str | None) -> Iterator[str]:
        if quoted:
            yield join(parent(file), name)
        owners = [folder for folder in dict.fromkeys((self._layout.owner(file), built)) if folder is not None]
        rest = downwards(name)
        if name.startswith("../"):
            yield from self._staged(file, rest, built)
            for folder in owners:
                yield from (join(join(folder, part), name) for part in ("op_host", "op_kernel"))
        elif is_kernel(file):
            yield from (join(folder, f"op_kernel/{name}") for folder in owners if quoted)
        if quoted or "/" in name:
            if is_kernel(file):
                yield from self._staged(file, f"common/{rest}", built)
                if "/" in rest:
                    yield from self._staged(file, rest, built)
            else:
                yield from (join(folder, f"op_host/{name}") for folder in owners)
        yield from (join(root, rest) for root in self._roots(file, quoted or "/" in name))
        if quoted:
            for folder in owners:
                yield from self._by_suffix(folder, rest, file)
            yield from (join(folder, rest) for folder in ancestors(parent(file)) if "/" in rest)
            yield from (join(folder, f"common/{rest}") for folder in ancestors(parent(file)))

    def _staged(self, file: str, path: str, built: str | None) -> Iterator[str]:
        """Kernels are compiled in a flat copy: each `op_kernel` under its operator's name, by `inc` and `common`."""
        head, _, rest = path.partition("/")
        if head == "inc":
            yield join(self._layout.base, f"{_STAGED_AS_INC}/{rest}")
        elif head == "common":
            for folder in (*self._layout.visible(self._layout.commons, file), join(self._layout.base, "common")):
                yield from (f"{folder}/op_kernel/{rest}", f"{folder}/{rest}")
        else:
            own = [built] if built and basename(built) == head else []
            yield from (f"{folder}/op_kernel/{rest}" for folder in (*own, *self._layout.called(head, file)))

    def _roots(self, file: str, is_project_header: bool) -> Iterator[str]:
        yield from self._header_roots
        if is_project_header:
            yield from self._inner_roots
            if not is_kernel(file):
                yield from self._layout.visible(self._layout.categories, file)
            if "/op_api/" in file or not TEST_FOLDERS.isdisjoint(file.split("/")):
                yield join(self._layout.base, "common/stub/op_api")

    def _by_suffix(self, folder: str, name: str, file: str) -> list[str]:
        if folder not in self._contents:
            self._contents[folder] = _by_basename(self._tree.walk(folder))
        found = [
            path
            for path in self._contents[folder].get(basename(name), ())
            if f"/{path}".endswith(f"/{name}")
            and (is_kernel(path) or not is_kernel(file))
            and _NOT_PRODUCT.intersection(below(path, folder).split("/")) <= set(file.split("/"))
        ]
        alike = set(file.split("/"))
        return sorted(found, key=lambda it: (-shared_depth(it, file), len(set(it.split("/")) - alike), it))

    @cached_property
    def _header_roots(self) -> list[str]:
        base = self._layout.base
        roots = [base, "", *(join(base, root) for root in _HEADER_ROOTS)]
        roots += [f"{submodule}/include" for submodule in sorted(self._layout.submodules)]
        return [root for root in dict.fromkeys(roots) if self._tree.is_dir(root)]

    @cached_property
    def _inner_roots(self) -> list[str]:
        """The kernels' shared headers are reached as `../inc/` alone: a bare name there means the toolkit's."""
        tops = [join(self._layout.base, root) for root in _HEADER_ROOTS if root != "include"]
        return [folder for top in tops for folder in self._tree.folders(top) if not folder.endswith(_STAGED_AS_INC)]

    @cached_property
    def _host_headers(self) -> dict[str, list[str]]:
        homes = [*self._layout.folders, *self._layout.commons]
        folders = [join(home, part) for home in homes for part in ("op_host", "op_host/op_api", "op_api")]
        files = [file for folder in folders for file in self._tree.files(folder) if within(file, self._layout.base)]
        return _by_basename(files)


def _by_basename(paths: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in paths:
        found.setdefault(basename(path), []).append(path)
    return found
