"""Globs over the names of cases and operators."""

import glob
from collections.abc import Sequence
from fnmatch import fnmatchcase

CARRIED_MARK = "@base"
"""The suffix for the name of a case of the base, where the change gives that name to another case."""


def fits(name: str, pattern: str) -> bool:
    """A pattern that equals the name fits too, even if the name contains brackets."""
    return name == pattern or fnmatchcase(name, pattern)


def covers(pattern: str, path: str) -> bool:
    """Whether a glob in the settings names an operator or a file: by its path, its name or a folder above it."""
    pattern = pattern.removeprefix("./").rstrip("/")
    return fits(path, pattern) or fits(path.rpartition("/")[2], pattern) or fits(path, f"{pattern}/*")


def _selects(pattern: str, name: str) -> bool:
    return fits(name, pattern) or fits(name, pattern.removesuffix(CARRIED_MARK))


def matches(name: str, patterns: Sequence[str]) -> bool:
    """No patterns at all match every name."""
    return not patterns or any(_selects(pattern, name) for pattern in patterns)


def unmatched(patterns: Sequence[str], names: Sequence[str]) -> tuple[str, ...]:
    return tuple(pattern for pattern in patterns if not any(_selects(pattern, name) for name in names))


def pattern_for(name: str) -> str:
    """A glob for this name that survives being printed, in a CI log too, and pasted."""
    escaped = glob.escape(name).replace("##", "#[#]")
    return "".join(character if character.isprintable() else "?" for character in escaped)
