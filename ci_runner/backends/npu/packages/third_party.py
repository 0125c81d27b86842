"""Gives the copy that a build runs in the code that the repository does not hold, so that the build needs no network.

Recipes look for a local file in many places, and some in none (ops-transformer:cmake/third_party/makeself-fetch.cmake).
So the build is left to download as it always does, and each address is redirected to the supplied file or checkout.
"""

import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ci_runner.backends.npu.packages.checkout import copy_checkout, make_writable
from ci_runner.cache.store import digest
from ci_runner.repo import git
from ci_runner.repo.parsers.cmake import Command
from ci_runner.repo.parsers.cmake_grammar import lex
from ci_runner.repo.tree import Tree, basename, join
from ci_runner.repo.vendor_build.libraries import submodules
from ci_runner.repo.vendor_build.recipes import FileRecipe, file_recipes, git_recipes, project_commands, shared_commands

FOLDER = "third_party"
"""In a project: the default of build.sh's --cann_3rd_lib_path."""


def build_commands(tree: Tree, project: str) -> list[Command]:
    return list(project_commands(tree, project, b"://", b"GIT_REPOSITORY", b"third_party"))


def places_of(recipe: FileRecipe) -> tuple[str, str, str]:
    """Where a supplied folder may hold a file. The first place is for one whose name another address has too.

    A recipe that unpacks a file by itself expects it in pkg/ (vllm-ascend:csrc/cmake/third_party/json.cmake).
    """
    return f"pkg/{digest(recipe.address.text)}/{recipe.name}", f"pkg/{recipe.name}", recipe.name


def fill_submodules(copy: Path, folders: Iterable[str], libraries: Sequence[Path]) -> None:
    """A submodule that is not checked out gets the library of the same name."""
    by_name = {library.name: library for library in reversed(libraries)}
    for folder in folders:
        place, library = copy / folder, by_name.get(basename(folder))
        if library and place.resolve().is_relative_to(copy) and not place.is_file() and not any(place.glob("*")):
            copy_checkout(library, place)


def restore_history(root: Path, copy: Path, project: str) -> None:
    """Of checkouts that an earlier build left: recipes run git in them (ops-nn:cmake/third_party/opbase.cmake)."""
    for recipe in git_recipes(build_commands(Tree(copy), project)):
        folder = join(project, f"{FOLDER}/{recipe.name}")
        place = copy / folder
        if recipe.name and (root / folder / ".git").is_dir() and place.resolve().is_relative_to(copy):
            _copy_over(root / folder, place)


def downloader(supplied: Path, copy: Path, project: str) -> dict[str, str]:
    """Copies a folder into the project's own, and returns the variables with which git finds the checkouts in it."""
    own = build_commands(Tree(copy), project)
    folder = _own_folder(copy / project / FOLDER)
    # CMake copies no local file to a recipe's DOWNLOAD_DIR, where the recipe may then read it.
    for file in filter(Path.is_file, supplied.iterdir()):
        _copy_over(file, _own_folder(folder / "pkg") / file.name)
    for entry in supplied.iterdir():
        _copy_over(entry, folder / entry.name)
    _redirect_files(copy, own, supplied)
    config = [("protocol.file.allow", "always")]
    for recipe in git_recipes(own):
        if recipe.name and (folder / recipe.name).resolve().is_relative_to(copy):
            _redirect_files(folder / recipe.name, shared_commands(Tree(folder / recipe.name), own), supplied)
            config += _redirected_clones(recipe.address, recipe.revision, supplied / recipe.name)
    return git.config_variables(config)


def _own_folder(place: Path) -> Path:
    """A link in the repository may lead out of the copy."""
    if place.is_symlink() or place.is_file():
        place.unlink()
    place.mkdir(exist_ok=True)
    return place


def _copy_over(source: Path, place: Path) -> None:
    """Plain folders are merged. A checkout replaces what is there, and nothing is written through a link."""
    if place.is_symlink() or place.is_file():
        place.unlink()
    elif place.is_dir() and (source / ".git").exists():
        shutil.rmtree(place)
    if not source.is_dir():
        shutil.copy(source, place, follow_symlinks=source.exists())
    elif place.is_dir():
        for entry in source.iterdir():
            _copy_over(entry, place / entry.name)
    else:
        shutil.copytree(source, place, symlinks=True)
        make_writable(place)


def _redirected_clones(address: str, revision: str, checkout: Path) -> Iterator[tuple[str, str]]:
    if (checkout / ".git").exists() and git.is_commit(checkout, revision):
        yield f"url.{checkout}.insteadOf", address
        for it in submodules(Tree(checkout)):
            if checkout.resolve() in (place := checkout / str(it.folder)).resolve().parents:
                yield from _redirected_clones(it.location(checkout), it.revision, place)


def _redirect_files(root: Path, commands: Iterable[Command], supplied: Path) -> None:
    """Rewrites each address where it is written. Every line keeps its number."""
    found: dict[str, dict[int, Path]] = {}
    for recipe in file_recipes(commands):
        if file := next((supplied / it for it in places_of(recipe) if (supplied / it).is_file()), None):
            found.setdefault(recipe.address.file, {})[recipe.address.token] = file
    for name, files in found.items():
        tokens = enumerate(token.text for token in lex(Tree(root).text(name)))
        text = "".join(_local(token, files[index]) if index in files else token for index, token in tokens)
        (root / name).unlink()  # It may be a link to a file that is read under another name too.
        (root / name).write_text(text, encoding="utf-8", errors="surrogateescape")


def _local(token: str, file: Path) -> str:
    """The file's name stays as it is written: a variable in it may have another value when CMake runs."""
    _, slash, name = token.strip('"').rpartition("/")
    folder = re.sub(r'[\\"$]', r"\\\g<0>", str(file.parent))
    return f'"file://{folder}/{name if slash else file.name}"'
