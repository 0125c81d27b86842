"""Which names and headers are the vendor toolkit's own."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import files

HOST = "host"
"""The build of host code. A kernel's build is named by its npuArch."""
GLOBAL = "::"


def _sections(file: str) -> Iterator[tuple[str, list[str]]]:
    text = (files(__package__) / file).read_text()
    return ((title, words.split()) for title, words in re.findall(r"(?m)^\[(.+)\]$([^[]*)", text))


@cache
def _names(build: str) -> Mapping[tuple[str, str], set[str]]:
    scopes: dict[tuple[str, str], set[str]] = {}
    for title, names in _sections("documented.txt"):
        kind, scope, _, *builds = title.split()
        if build in builds:
            scopes.setdefault((kind, scope), set()).update(names)
    return scopes


def namespaces_with(name: str, build: str) -> set[str]:
    """The namespaces in which the toolkit has this name, and the model does not."""
    return {scope for (kind, scope), names in _names(build).items() if kind == "namespace" and name in names}


def has_member(owner: str, name: str, build: str) -> bool:
    return name in _names(build).get(("class", owner), ())


@cache
def _headers() -> Mapping[str, list[str]]:
    return dict(_sections("toolkit_headers.txt"))


def headers_beside(path: str) -> list[str]:
    """The file names of the toolkit's headers in the folder of this include."""
    folders = path.split("/")[:-1] or ["."]
    return _headers()[folders[-1]] if all(folder in _headers() for folder in folders) else []


def is_toolkit_header(path: str) -> bool:
    return path.rpartition("/")[2] in headers_beside(path)
