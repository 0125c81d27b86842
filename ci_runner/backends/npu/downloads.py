"""What a repository's build.sh would download, fetched for a container, which has no network.

The build takes each from `third_party/` if it is there. Its CMake files are read as text: nothing of them runs here.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import requests

from ci_runner.cache.store import Store, digest
from ci_runner.domain.errors import MachineError
from ci_runner.repo import git
from ci_runner.repo.tree import Tree, basename, join
from ci_runner.settings import Settings

_URL = r"https?://[\w.:/+~-]+"
_ARCHIVE = rf"({_URL}\.(?:tar\.gz|tgz|zip))\b"
_FLOATING = ("master", "main")
_PACKAGER = "makeself-fetch"
"""Making a .run file needs it, though no repository asks for it (ops-nn:scripts/tools/third_lib_download.py)."""
_MOST_DOWNLOADS = 64
_LARGEST_BYTES = 2 << 30
_SILENT_SECONDS = 60


@dataclass(frozen=True)
class _Clone:
    name: str
    url: str
    revision: str


class Downloads:
    def __init__(self, settings: Settings, announce: Callable[[str], None]) -> None:
        self._store = Store(settings.cache_dir, *settings.shared_cache)
        self._sources = tuple(source.rstrip("/") + "/" for source in settings.download_from)
        self._announce = announce
        self.fetched: dict[str, Path] = {}
        """By its name in `third_party/`."""

    def fetch(self, tree: Tree, project: str) -> None:
        """Raises `MachineError`."""
        files = (*tree.files(join(project, "cmake")), *tree.files(join(project, "cmake/third_party")))
        texts = [_code(tree.text(file)) for file in (join(project, "CMakeLists.txt"), *files)]
        wanted = {_PACKAGER, *re.findall(r"add_cann_third_party\(\s*([\w-]+)", "".join(texts))}
        # Older repositories hold the recipes themselves, and look for an archive in pkg/ (vllm-ascend:csrc/cmake).
        for url in re.findall(_ARCHIVE, "".join(texts)):
            self._get(f"pkg/{basename(url)}", url, "", partial(_download, url))
        for clone in filter(None, map(_pinned_clone, texts)):
            if folder := self._get(clone.name, clone.url, clone.revision, partial(_clone, clone)):
                for url in _archives(Tree(folder), wanted):
                    self._get(basename(url), url, "", partial(_download, url))

    def _get(self, name: str, url: str, revision: str, fetch: Callable[[Path], None]) -> Path | None:
        """A change can name any address, so only those of the machine's own list are asked."""
        if not url.startswith(self._sources) or ".." in url or name in self.fetched:
            return None
        if len(self.fetched) >= _MOST_DOWNLOADS:
            raise MachineError(f"the build names over {_MOST_DOWNLOADS} downloads. Supply them with --third-party.")

        def fill(entry: Path) -> None:
            self._announce(f"downloading {url}")
            try:
                fetch(entry / basename(name))
            except (requests.RequestException, MachineError) as error:
                raise MachineError(f"cannot download {url}: {error}. Supply it with --third-party.") from error

        self.fetched[name] = self._store.get(digest("download", url, revision, name), fill) / basename(name)
        return self.fetched[name]


def _code(text: str) -> str:
    return re.sub(r"(?m)^\s*#.*", "", text)


def _pinned_clone(text: str) -> _Clone | None:
    url, tag = re.search(rf"({_URL}\.git)\b", text), re.search(r"GIT_TAG\s+\"?(?:\$\{(\w+)\}|(\w[\w.-]*))", text)
    name = re.search(r"\$\{CANN_3RD_LIB_PATH\}/([\w-]+)\"", text)
    value = tag and tag[1] and re.search(rf"set\(\s*{tag[1]}\s+\"?(\w[\w.-]*)", text)
    revision = value[1] if value else tag and tag[2]
    return _Clone(name[1], url[1], revision) if url and name and revision and revision not in _FLOATING else None


def _archives(recipes: Tree, wanted: set[str]) -> Iterator[str]:
    """CANN's shared CMake repository has a recipe for each library, which may include those of others."""
    names = sorted(wanted)
    for name in names:
        text = _code(recipes.text(f"third_party/{name}.cmake"))
        names += [it for it in dict.fromkeys(re.findall(r"include\(\S*/([\w-]+)\.cmake\)", text)) if it not in names]
        yield from re.findall(_ARCHIVE, text)


def _clone(clone: _Clone, folder: Path) -> None:
    git.clone_revision(clone.url, clone.revision, folder)


def _download(url: str, file: Path) -> None:
    with requests.get(url, stream=True, timeout=_SILENT_SECONDS) as response, file.open("wb") as stream:
        response.raise_for_status()
        for chunk in response.iter_content(1 << 20):
            if stream.tell() > _LARGEST_BYTES:
                raise MachineError("it is larger than 2 GiB")
            stream.write(chunk)
