"""What a repository's build would download, fetched for a container, which has no network.

The result has the layout that `--third-party` takes, and `third_party.py` gives it to the build.
"""

import hashlib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import requests

from ci_runner.backends.npu.packages.third_party import FOLDER, build_commands, places_of
from ci_runner.cache.store import Store, digest
from ci_runner.domain.errors import MachineError
from ci_runner.repo import git
from ci_runner.repo.tree import Tree, basename, join
from ci_runner.repo.vendor_build.libraries import Dependency, submodules
from ci_runner.repo.vendor_build.recipes import FileRecipe, file_recipes, git_recipes, shared_commands
from ci_runner.settings import Settings

_MOST_DOWNLOADS = 64
_LARGEST_BYTES = 2 << 30
_SILENT_SECONDS = 60


class Downloads:
    def __init__(self, settings: Settings, announce: Callable[[str], None]) -> None:
        self._store = Store(settings.cache_dir, *settings.shared_cache)
        self._sources = tuple(source.rstrip("/") + "/" for source in settings.download_from)
        self._announce = announce
        self._addresses: set[str] = set()
        self._count = 0
        self.fetched: dict[str, Path] = {}
        """By its name in `third_party/`."""

    def fetch(self, tree: Tree, project: str) -> None:
        """Raises `MachineError`."""
        own = build_commands(tree, project)
        files = list(file_recipes(own))
        for recipe in git_recipes(own):
            folder, dependency = join(project, f"{FOLDER}/{recipe.name}"), Dependency(recipe.address, recipe.revision)
            if not recipe.name or not dependency.is_pinned:
                continue
            if tree.entries(folder) and folder not in tree.checkouts:
                checkout = tree.root / folder  # The repository has a copy of its own, which its build prefers.
            elif self._allows(recipe.address):
                key = ("checkout", recipe.address, recipe.revision)
                checkout = self._get(recipe.name, key, partial(self._clone, recipe.address, recipe.revision))
            else:
                continue
            files += file_recipes(shared_commands(Tree(checkout), own))
        self._fetch_files(files)

    def _fetch_files(self, recipes: Iterable[FileRecipe]) -> None:
        for recipe in sorted(recipes, key=lambda it: not it.sha256):
            address = recipe.address.text
            if self._allows(address) and address not in self._addresses:
                self._addresses.add(address)
                unique, usual, _ = places_of(recipe)
                name = unique if usual in self.fetched else usual
                self._get(name, ("file", address, recipe.sha256), partial(self._download, recipe))

    def _allows(self, address: str) -> bool:
        """A change can name any address, so only those below the machine's own list are asked."""
        return address.startswith(self._sources) and ".." not in address and "%2e" not in address.lower()

    def _get(self, name: str, key: tuple[str, str, str], fetch: Callable[[Path], None]) -> Path:
        def fill(entry: Path) -> None:
            try:
                fetch(entry / basename(name))
            except (requests.RequestException, MachineError) as error:
                raise MachineError(f"cannot download {key[1]}: {error}. Supply it with --third-party.") from error

        if name not in self.fetched:
            self.fetched[name] = self._store.get(digest(*key, basename(name)), fill) / basename(name)
        return self.fetched[name]

    def _begin(self, address: str) -> None:
        self._count += 1
        if self._count > _MOST_DOWNLOADS:
            raise MachineError(f"the build names over {_MOST_DOWNLOADS} downloads")
        self._announce(f"downloading {address}")

    def _clone(self, address: str, revision: str, folder: Path) -> None:
        """With its submodules, as CMake clones it."""
        self._begin(address)
        git.clone_revision(address, revision, folder)
        for submodule in submodules(Tree(folder)):
            place, location = folder / str(submodule.folder), submodule.location(folder)
            if not submodule.is_pinned or place.is_symlink() or not place.is_dir() or any(place.iterdir()):
                continue  # .gitmodules names it, and the commit has no submodule there.
            if not self._allows(location):
                raise MachineError(f"its submodule {location} is not below an address in download_from")
            self._clone(location, submodule.revision, place)

    def _download(self, recipe: FileRecipe, file: Path) -> None:
        address, hasher = recipe.address.text, hashlib.sha256()
        self._begin(address)
        with requests.get(address, stream=True, timeout=_SILENT_SECONDS) as response, file.open("wb") as stream:
            response.raise_for_status()
            for chunk in response.iter_content(1 << 20):
                if stream.tell() > _LARGEST_BYTES:
                    raise MachineError("it is larger than 2 GiB")
                stream.write(chunk)
                hasher.update(chunk)
        # CMake would reject it too, but only after the cache had kept it for every later run.
        if recipe.sha256 not in ("", hasher.hexdigest()):
            raise MachineError(
                f"its SHA-256 is {hasher.hexdigest()}, and {recipe.address.file} expects {recipe.sha256}"
            )
