"""Which files of a results folder npu-kernel-ci wrote. No other file there is ever deleted or replaced."""

import re
from contextlib import suppress
from pathlib import Path

from ci_runner.cache.store import digest
from ci_runner.domain.errors import UsageError

CASE_FOLDERS = ("logs", "profile")
REPORTS = {
    "results.json": re.compile(rb'\s*\{\s*"schema":\s*\d+,\s*"version":'),
    "junit.xml": re.compile(rb'<\?xml [^>]*>\s*<testsuites name="npu-kernel-ci"'),
    "summary.md": re.compile(rb"## \S+ npu-kernel-ci: "),
    "report.html": re.compile(rb"<!doctype html>.*<title>npu-kernel-ci: ", re.DOTALL),
}
"""How each report starts."""

_START_BYTES = 1024
_PART_CHARACTERS = 55
_CASE_FILE = re.compile(r"(logs|profile)/[\w-]*-[0-9a-f]{8}\.(log|npy|json|csv)", re.ASCII)


def file_name(key: tuple[str, ...]) -> str:
    """A readable name that is safe on every file system, and distinct for any two cases."""
    readable = "-".join(re.sub(r"[^A-Za-z0-9_]+", "-", part).strip("-")[:_PART_CHARACTERS] for part in key)
    return f"{readable.lstrip('-')}-{digest(*key)[:8]}"


def is_case_name(name: str) -> bool:
    """Whether a path has the form of our logs and profiles, and so cannot lead out of the folder."""
    return bool(_CASE_FILE.fullmatch(name))


def is_foreign_report(file: Path) -> bool:
    """A link or an empty file in a report's place holds nothing that could be lost."""
    if file.is_symlink() or not file.exists():
        return False
    if not file.is_file():
        return True
    with file.open("rb") as stream:
        start = stream.read(_START_BYTES)
    if not start or REPORTS[file.name].match(start):
        return False
    # A tool may have written the results again in another layout.
    return file.name != "results.json" or named_by_results(file.parent) is None


def case_files(folder: Path) -> set[str]:
    """Every file in the folders for logs and profiles, including files that other tools wrote."""
    parents = (folder / name for name in CASE_FOLDERS)
    return {f"{it.name}/{file.name}" for it in parents if it.is_dir() and not it.is_symlink() for file in it.iterdir()}


def named_by_results(folder: Path) -> set[str] | None:
    """The logs and profiles that belong to the cases in `results.json`, or None if that cannot be read."""
    from ci_runner.pipeline.protocol import WHOLE_OPERATOR
    from ci_runner.reports.reader import read_results

    with suppress(UsageError):
        results = read_results(folder).results
        named = {name for result in results for name in (result.log, *result.arrays) if name}
        keys = {(it.operator, it.soc, case) for it in results for case in (it.case, WHOLE_OPERATOR)}
        stems = set(map(file_name, keys))
        named |= {name for stem in stems for name in (f"logs/{stem}.log", f"profile/{stem}.json")}
        tables = tuple(f"profile/{stem.rpartition('-')[0]}-" for stem in stems)
        found = filter(is_case_name, case_files(folder))
        return {name for name in found if name in named or (name.endswith(".csv") and name.startswith(tables))}
    return None
