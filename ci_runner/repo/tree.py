"""The files of a checkout, by relative POSIX path. Nothing outside the checkout can be reached through it."""

import os
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from pathlib import Path

from ci_runner.domain.errors import UsageError

MAX_FILE_BYTES = 64 << 20
TOOL_MARKS = frozenset(("CMakeCache.txt", "CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"))


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def basename(path: str) -> str:
    return path.rpartition("/")[2]


def ancestors(path: str) -> Iterator[str]:
    """The folders above a path, from the nearest to the root, which is the empty path."""
    while path:
        path = parent(path)
        yield path


def within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def below(path: str, folder: str) -> str:
    """A path relative to a folder that holds it."""
    return path[len(folder) :].lstrip("/")


def ends_with(path: str, suffix: str) -> bool:
    return f"/{path}".endswith(f"/{suffix}")


def by_basename(paths: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in paths:
        found.setdefault(basename(path), []).append(path)
    return found


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8, such as GBK comments, stay distinct, and match file names as Python spells them."""
    return data.decode("utf-8-sig", "surrogateescape")


class Tree:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.links: dict[str, str] = {}
        """The symbolic links seen so far that stay inside, with their targets."""
        self.refused: set[str] = set()
        """The symbolic links seen so far that lead outside, or nowhere."""
        self.checkouts: set[str] = set()
        """The folders seen so far that have a `.git` of their own."""
        self._real_root = os.path.realpath(root)
        self._entries: dict[str, Mapping[str, bool]] = {}

    def entries(self, folder: str) -> Mapping[str, bool]:
        """The names in a folder, each with whether it is a folder. Empty if there is no such folder."""
        if (found := self._entries.get(folder)) is None:
            found = self._entries[folder] = self._list(folder) if self.is_dir(folder) else {}
        return found

    def is_dir(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return not path or self.entries(folder).get(name) is True

    def is_file(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return self.entries(folder).get(name) is False

    def is_foreign(self, folder: str) -> bool:
        """Whether a folder is another checkout, or was filled by a tool: a build tree, a cache, an environment."""
        names = self.entries(folder)
        return folder in self.checkouts or (not TOOL_MARKS.isdisjoint(names) and "CMakeLists.txt" not in names)

    def files(self, folder: str) -> list[str]:
        return sorted(join(folder, name) for name, is_dir in self.entries(folder).items() if not is_dir)

    def folders(self, folder: str) -> list[str]:
        return sorted(join(folder, name) for name, is_dir in self.entries(folder).items() if is_dir)

    def walk(self, folder: str, skip: Container[str] = ()) -> Iterator[str]:
        """The files under a folder. Hidden folders, foreign folders and the folders named in `skip` are left out."""
        pending = [folder]
        while pending:
            current = pending.pop()
            prefix = f"{current}/" if current else ""
            for name, is_dir in self.entries(current).items():
                if not is_dir:
                    yield prefix + name
                elif name not in skip and name[0] != "." and not self.is_foreign(prefix + name):
                    pending.append(prefix + name)

    def read(self, path: str) -> bytes:
        """A file's content, which is empty if there is no such file."""
        return self.read_plain(path) if self.is_file(path) else b""

    def text(self, path: str) -> str:
        return decode(self.read(path))

    def read_plain(self, path: str) -> bytes:
        """Reads a path that is known to be a file of the checkout, without listing the folders above it."""
        try:
            # A selection reads every source file, and file objects would double the time that takes.
            descriptor = os.open(f"{self._real_root}/{path}", os.O_RDONLY)
            try:
                if (size := os.fstat(descriptor).st_size) > MAX_FILE_BYTES:
                    raise UsageError(
                        f"{path} is larger than {MAX_FILE_BYTES >> 20} MiB, the limit for a source file. Split it."
                    )
                return os.read(descriptor, size)
            finally:
                os.close(descriptor)
        except FileNotFoundError:
            return b""  # A sparse checkout lacks files that git lists.
        except OSError as error:
            raise UsageError(f"cannot read {self.root / path}: {error.strerror}.") from error

    def _list(self, folder: str) -> dict[str, bool]:
        found = {}
        try:
            with os.scandir(f"{self._real_root}/{folder}") as entries:
                for entry in entries:
                    if entry.is_file(follow_symlinks=False):
                        found[entry.name] = False
                    elif entry.is_dir(follow_symlinks=False) or (entry.is_symlink() and self._follows(folder, entry)):
                        found[entry.name] = entry.is_dir()
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except OSError as error:
            raise UsageError(f"cannot read {self.root / folder}: {error.strerror}.") from error
        if found.pop(".git", None) is not None:
            self.checkouts.add(folder)
        return found

    def _follows(self, folder: str, link: os.DirEntry[str]) -> bool:
        path, real = join(folder, link.name), Path(os.path.realpath(link.path))
        if not real.is_relative_to(self._real_root) or ".git" in real.parts or not (real.is_file() or real.is_dir()):
            self.refused.add(path)
            return False
        target = below(str(real), self._real_root)
        # A link to a folder is not followed upwards, or from inside another linked folder. So every walk ends.
        if real.is_dir() and (within(folder, target) or any(above in self.links for above in ancestors(path))):
            return False
        self.links[path] = target
        return True


class EarlierTree(Tree):
    """A checkout as it was before a change: only the changed files have to come from git."""

    def __init__(self, now: Tree, existed: Mapping[str, bool], read_earlier: Callable[[str], bytes]) -> None:
        super().__init__(now.root)
        self._now, self._existed, self._read_earlier = now, existed, read_earlier
        self.checkouts = now.checkouts
        self._touched: dict[str, dict[str, bool]] = {}
        for path in existed:
            self._touched.setdefault(parent(path), {})[basename(path)] = False
            for folder in filter(None, ancestors(path)):
                self._touched.setdefault(parent(folder), {})[basename(folder)] = True

    def _list(self, folder: str) -> dict[str, bool]:
        found = dict(self._now.entries(folder))
        self.refused |= self._now.refused - self._existed.keys()
        for name, is_dir in self._touched.get(folder, {}).items():
            path = join(folder, name)
            if self._existed.get(path):
                found[name] = False
            elif is_dir and self._list(path):
                found[name] = True
            else:
                found.pop(name, None)
        return found

    def read_plain(self, path: str) -> bytes:
        if path not in self._existed and self._now.is_file(path):
            # An unchanged link may lead to a changed file.
            link = next((it for it in (path, *ancestors(path)) if it in self._now.links), None)
            path = path if link is None else join(self._now.links[link], below(path, link))
        if path not in self._existed:
            return self._now.read(path)
        return self._read_earlier(path) if self._existed[path] else b""
