"""How a change alters the tests themselves. Such an edit can make a run pass, so a reviewer must be told."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ci_runner import SETTINGS_FILE
from ci_runner.cases.rows.discovery import discovered_rows
from ci_runner.cases.rows.reader import Row
from ci_runner.domain.case import flatten
from ci_runner.domain.case_files import is_case_file
from ci_runner.domain.errors import UsageError
from ci_runner.domain.results import Notice, NoticeKind
from ci_runner.repo import roles
from ci_runner.repo.repository import Repository
from ci_runner.repo.selection.selector import Selection
from ci_runner.repo.tree import Tree, basename, below, join, parent, within
from ci_runner.reports.wording import some
from ci_runner.settings import parse_settings


def changed_tests(repository: Repository, selection: Selection) -> Iterator[Notice]:
    before, now = selection.base.tree, repository.tree

    def notice(message: str, operator: str | None = None) -> Notice:
        return Notice(kind=NoticeKind.TESTS_CHANGED, message=message, operator=operator)

    if SETTINGS_FILE in selection.changed and (keys := _changed_settings(before, now)):
        yield notice(f"{SETTINGS_FILE} changes {', '.join(keys)}")
    for entry in selection.unregistered:
        what = "is deleted or moved" if entry.deleted else f"no longer registers {', '.join(entry.socs)}"
        yield notice(f"{entry.path} {what}", entry.path)
    case_files = defaultdict(list)
    for file in selection.changed:
        folders = file.split("/")[:-1]
        owner = selection.base.layout.owner(file)
        is_unit_test = "ut" in folders and not roles.declares_tests(file, before, now)
        if "tests" not in folders or is_unit_test or (owner is not None and not repository.tree.is_dir(owner)):
            continue
        if is_case_file(file):
            case_files[tuple(folders[: folders.index("tests")])].append(file)
        elif (kind := _kind(file, before, now)) and (owner is not None or before.is_file(file)):
            verb = "is added" if not before.is_file(file) else "is changed" if now.is_file(file) else "is deleted"
            yield notice(f"the {kind} {file} {verb}")
    for files in case_files.values():
        yield from map(notice, _changed_rows(_rows(before, files), _rows(now, files)))


def new_rows(repository: Repository, selection: Selection) -> frozenset[tuple[str, int]]:
    """The file and line of each enabled row that the change adds or alters. A move within a folder does not count."""
    by_folder = defaultdict(list)
    # A case file may be a link to a changed file.
    links = repository.tree.links
    aliases = (join(link, below(it, to)) for it in selection.changed for link, to in links.items() if within(it, to))
    for file in filter(is_case_file, dict.fromkeys((*selection.changed, *aliases))):
        by_folder[parent(file)].append(file)
    found: set[tuple[str, int]] = set()
    for files in by_folder.values():
        known = set(map(_meaning, _rows(selection.base.tree, files)))
        found |= {
            (it.file, it.line) for it in _rows(repository.tree, files) if it.enabled and _meaning(it) not in known
        }
    return frozenset(found)


def _changed_settings(before: Tree, now: Tree) -> list[str]:
    new = parse_settings(now.text(SETTINGS_FILE), SETTINGS_FILE)
    try:
        old = parse_settings(before.text(SETTINGS_FILE), SETTINGS_FILE)
    except UsageError:
        old = {}  # The change fixes a broken file.
    return sorted(key for key in old.keys() | new.keys() if old.get(key) != new.get(key))


def _kind(file: str, before: Tree, now: Tree) -> str | None:
    """A data file may hold inputs or expected outputs."""
    if file.endswith(".py"):
        return "golden" if "/assets/" in file or roles.declares_tests(file, before, now) else None
    return "data file" if file.endswith((".npy", ".bin")) and before.is_file(file) else None


def _rows(tree: Tree, files: Sequence[str]) -> list[Row]:
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as scratch:
        for file in filter(tree.is_file, files):
            copy = Path(scratch, basename(file))
            copy.write_bytes(tree.read(file))
            rows += discovered_rows(copy, file)
    return rows


def _meaning(row: Row) -> str:
    """A row without its place and spelling. The result is text, because NaN does not equal itself."""
    attributes = dict(sorted(row.attributes.items()))
    return repr(replace(row, file="", line=0, sheet=None, attributes=attributes, socs=tuple(sorted(row.socs))))


def _changed_rows(before: Sequence[Row], now: Sequence[Row]) -> Iterator[str]:
    """Compares one operator's rows. A move is reported only between folders, since a folder may choose the SoCs."""
    kept = {(parent(row.file), _meaning(row)) for row in now}
    by_name = {(parent(row.file), row.name): row for row in now}
    by_file = {(row.file, row.name): row for row in now}
    known = {(parent(row.file), row.name) for row in before}
    arrived = {row.name: row for row in now if (parent(row.file), row.name) not in known}
    found = defaultdict(list)
    for old in before:
        if old.enabled and (parent(old.file), _meaning(old)) not in kept:
            new = by_file.get((old.file, old.name)) or by_name.get((parent(old.file), old.name))
            if new is None and (new := arrived.get(old.name)):
                found[old.file, f"rows moved to {parent(new.file)}"].append(old.name)
            if new is None or _meaning(new) != _meaning(old):
                found[old.file, _difference(old, new)].append(old.name)
    for (file, what), names in found.items():
        yield f"{file}: {what}: {some(names)}"


def _difference(old: Row, new: Row | None) -> str:
    if new is None:
        return "rows dropped"
    if not new.enabled:
        return "rows disabled"
    if _tolerances(old) != _tolerances(new):
        return "tolerances changed"
    return "rows given other SoCs" if set(old.socs) != set(new.socs) else "rows changed"


def _tolerances(row: Row) -> list[object]:
    return [tensor.tolerance for tensor in flatten(row.outputs or row.unshaped) if tensor.tolerance]
