"""A repository's source libraries: its submodules, the git dependencies in its CMake, and those in its settings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from io import StringIO
from pathlib import Path

from ci_runner import SETTINGS_FILE
from ci_runner.domain.errors import UsageError
from ci_runner.repo import git
from ci_runner.repo.tree import Tree, basename
from ci_runner.repo.vendor_build.recipes import git_recipes, project_commands

_FLOATING = re.compile(r"master|main|dev|develop|trunk|HEAD|(origin|refs/heads)/.*")
_REVISION = re.compile(r"\w[\w./+-]*")


@dataclass(frozen=True)
class Dependency:
    address: str
    revision: str
    folder: str | None = None
    """A submodule's place in the repository."""

    @property
    def name(self) -> str:
        """The name by which an `#include` may refer to the library's folder."""
        return re.sub(r"^\W*$", "library", basename((self.folder or self.address).rstrip("/")).removesuffix(".git"))

    @property
    def is_pinned(self) -> bool:
        """False for a branch, which can move and so change the verdict."""
        known = self.address and "${" not in self.address and _REVISION.fullmatch(self.revision)
        return bool(known) and not _FLOATING.fullmatch(self.revision)

    def location(self, declarer: Path) -> str:
        """An address that starts with a dot is relative to where the declaring repository came from."""
        if not self.address.startswith(("./", "../")):
            return self.address
        location = git.origin(declarer).rstrip("/")
        for part in self.address.split("/"):
            if part == "..":
                location = re.sub(r"/?[^/:]*$", "", location, count=1)
            elif part != ".":
                location += part if location.endswith(":") else f"/{part}"
        return location


def submodules(tree: Tree, commit: str = "") -> Iterator[Dependency]:
    """`tree` shows the files of `commit`. If `commit` is empty, it shows the work tree."""
    entries = git.parse_config(tree.root, text) if (text := tree.read(".gitmodules")) else {}
    for key, folder in entries.items():
        if key.endswith(".path"):
            address = entries.get(f"{key.removesuffix('path')}url", "")
            yield Dependency(address, git.object_at(tree.root, commit, folder), folder)


def git_dependencies(tree: Tree, project: str) -> Iterator[Dependency]:
    for recipe in git_recipes(project_commands(tree, project, b"GIT_REPOSITORY")):
        yield Dependency(recipe.address, recipe.revision)


def named_in_settings(tree: Tree) -> list[Path]:
    """The folders under `library`, in their order. A broken file names none."""
    if b"library" not in tree.read(SETTINGS_FILE):
        return []
    from ci_runner.settings import Settings, stated_settings

    try:
        values = stated_settings(StringIO(tree.text(SETTINGS_FILE), newline=None).read(), tree.root)
        folders = Settings(library=values.get("library", ())).library
    except (UsageError, ValueError):
        return []
    return [tree.root / folder.relative_to(tree.root.resolve()) for folder in folders]
