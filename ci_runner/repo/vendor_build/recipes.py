"""What a project's CMake files download: git repositories and single files. They are read as text, and never run."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from ci_runner.repo.parsers import cmake
from ci_runner.repo.parsers.cmake import Command, Word
from ci_runner.repo.tree import Tree, basename, join

_NAME = re.compile(r"\w[\w.+-]*")
_ADDRESS = re.compile(rf"https?://[\w.:/+~%-]+/{_NAME.pattern}")
_ARCHIVE_SUFFIXES = (".tar.gz", ".tgz", ".tar.xz", ".tar.bz2", ".zip", ".patch")


@dataclass(frozen=True)
class GitRecipe:
    address: str
    revision: str
    name: str
    """The folder that the build gives the checkout, or empty if that is unknown."""


@dataclass(frozen=True)
class FileRecipe:
    address: Word
    sha256: str = ""

    @property
    def name(self) -> str:
        return basename(self.address.text)


def project_commands(tree: Tree, project: str, *marks: bytes) -> Iterator[Command]:
    """The commands of the top CMakeLists.txt, and of the files below cmake/ that contain one of `marks`.

    A variable has the last value that the same file or the top one gives it.
    """
    main = join(project, "CMakeLists.txt")
    files = [main, *sorted(file for file in tree.walk(join(project, "cmake")) if file.endswith((".cmake", ".txt")))]
    marked = [file for file in files if any(map(tree.read(file).__contains__, marks))]
    inherited: dict[str, list[Word]] = {}
    for file in dict.fromkeys((main, *marked) if marked else ()):
        yield from cmake.commands(tree.text(file), file, inherited if file == main else dict(inherited))


def shared_commands(checkout: Tree, users: Collection[Command]) -> Iterator[Command]:
    """The commands of the recipes in CANN's shared CMake repository that `users` ask for, directly or not."""
    # That repository's own packaging functions ask for makeself (cmake:function/prepare.cmake).
    names = list(dict.fromkeys(("makeself-fetch", *_recipes_named(users))))
    for name in names:
        file = f"third_party/{name}.cmake"
        found = list(cmake.commands(checkout.text(file), file, {}))
        names += [it for it in dict.fromkeys(_recipes_named(found)) if it not in names]
        yield from found


def _recipes_named(commands: Iterable[Command]) -> Iterator[str]:
    for command in commands:
        if command.name in ("add_cann_third_party", "include") and command.words:
            yield basename(command.words[0].text).removesuffix(".cmake")


def git_recipes(commands: Iterable[Command]) -> Iterator[GitRecipe]:
    for command in commands:
        following = dict(pairwise(word.text for word in command.words))
        if "GIT_REPOSITORY" in following:
            name = basename(following.get("SOURCE_DIR", command.words[0].text).rstrip("/"))
            name = name if _NAME.fullmatch(name) else ""
            yield GitRecipe(following["GIT_REPOSITORY"], following.get("GIT_TAG", ""), name)


def file_recipes(commands: Iterable[Command]) -> Iterator[FileRecipe]:
    """An archive's address counts wherever it is set, since a later branch may give the variable another value."""
    for command in commands:
        hashes = (re.fullmatch(r"SHA256=([0-9a-fA-F]{64})", word.text) for word in command.words)
        sha256 = next((found[1].lower() for found in hashes if found), "")
        for before, word in pairwise(command.words):
            if not _ADDRESS.fullmatch(word.text):
                continue
            if command.name != "set" and before.text in ("URL", "DOWNLOAD"):
                yield FileRecipe(word, sha256)
            elif command.name == "set" and word.text.endswith(_ARCHIVE_SUFFIXES):
                yield FileRecipe(word)
