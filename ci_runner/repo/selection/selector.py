"""Which operators a change affects, and why."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from ci_runner.domain.errors import UsageError
from ci_runner.domain.findings import LintFinding
from ci_runner.domain.operator import Affected, Operator, SelectionRules
from ci_runner.repo.change import Change
from ci_runner.repo.lint.linter import introduced
from ci_runner.repo.parsers import cpp
from ci_runner.repo.repository import Repository
from ci_runner.repo.selection.gaps import Dismantled, Gaps
from ci_runner.repo.selection.impact import Hit, Impact
from ci_runner.repo.selection.users import Users
from ci_runner.repo.tree import within

_REASONS_KEPT = 10
_NO_RULES = SelectionRules()


@dataclass(frozen=True)
class Unregistered:
    """An operator that registered these SoCs at the base commit, and no longer does."""

    path: str
    socs: tuple[str, ...]
    deleted: bool


@dataclass(frozen=True)
class Selection:
    affected: tuple[Affected, ...]
    base_commit: str
    changed: tuple[str, ...]
    base: Repository
    """The repository as it was at the base commit. Its files are read through its `tree`, never from disk."""
    orphans: tuple[str, ...] = ()
    """Changed kernel sources that no build on this back end includes."""
    unread: tuple[str, ...] = ()
    """Changed files that the vendor's build reads, and whose change this back end does not follow."""
    unregistered: tuple[Unregistered, ...] = ()
    dismantled: tuple[Dismantled, ...] = ()
    excluded: tuple[str, ...] = ()
    """Affected operators that the settings' `never` leaves out."""
    ignored: tuple[str, ...] = ()
    """Changed files that the settings' `ignore` leaves out."""
    notes: tuple[str, ...] = ()
    """What limits the answer, as sentences: an unreadable registration, a link that is not followed."""
    lint: tuple[LintFinding, ...] = ()
    """The findings that the change introduces."""


def select(
    repository: Repository,
    base: str,
    backend: str | None = None,
    rules: SelectionRules = _NO_RULES,
    left_out: Sequence[Path] = (),
    with_lint: bool = True,
) -> Selection:
    """What the work tree affects since its merge base with `base`. `left_out` names folders that a run writes."""
    change = Change(repository, base, left_out)
    users = Users(change)
    impact, gaps = Impact(change, users), Gaps(change, users, on_cpu=backend in ("cpu", None))
    ignored = tuple(path for path in change.files if _matches(path, rules.ignore))
    hits: dict[Operator, dict[str, list[Hit]]] = {}
    orphans, unread = [], []
    for path in sorted(change.files.keys() - ignored):
        found, by_rule = impact.of(path), list(_by_path_rules(repository, rules, path))
        for hit in (*found, *by_rule):
            hits.setdefault(hit.operator, {}).setdefault(path, []).append(hit)
        never_selected = all(_is_named(hit.operator, rules.never) for hit in found)
        if never_selected and (found or by_rule):
            continue  # The settings say what this file is for.
        if gaps.is_orphan(path, found):
            orphans.append(path)
        elif gaps.is_unread(path, found):
            unread.append(path)
    for operator in _named(repository, rules.always, "always"):
        hits.setdefault(operator, {})[""] = [Hit(operator, "the settings always select it", True)]
    excluded = {operator for operator in hits if _is_named(operator, rules.never)}
    unregistered = tuple(_unregistered(change))
    kept = sorted(hits.keys() - excluded, key=lambda operator: operator.path)
    return Selection(
        affected=tuple(_affected(it, list(hits[it].values()), backend, unregistered) for it in kept),
        base_commit=change.base_commit,
        changed=tuple(change.files),
        base=change.earlier,
        orphans=tuple(orphans),
        unread=tuple(unread),
        unregistered=unregistered,
        dismantled=tuple(it for it in gaps.dismantled() if not _matches(it.path, rules.never)),
        excluded=tuple(sorted(operator.path for operator in excluded)),
        ignored=ignored,
        notes=tuple(_notes(change, kept)),
        lint=introduced(change, ignored) if with_lint else (),
    )


def _affected(
    operator: Operator, by_file: list[list[Hit]], backend: str | None, unregistered: Sequence[Unregistered]
) -> Affected:
    # An operator that has lost its definition still counts as edited, so that the loss does not look harmless.
    is_built = operator.can_run or any(entry.path == operator.path for entry in unregistered)

    def counts(hit: Hit) -> bool:
        return backend != "cpu" or (hit.read_by_cpu and is_built)

    best = [min(hits, key=lambda hit: not counts(hit)) for hits in by_file]
    best.sort(key=lambda hit: (not counts(hit), not hit.own))
    reasons = [hit.reason for hit in best[:_REASONS_KEPT]]
    if len(best) > _REASONS_KEPT:
        reasons.append(f"and {len(best) - _REASONS_KEPT} more changed files")
    edited = any(hit.own and counts(hit) for hit in best)
    return Affected(operator, tuple(reasons), edited, exercised=any(map(counts, best)))


def _unregistered(change: Change) -> Iterator[Unregistered]:
    sources = [path for path in change.files if path.endswith((*cpp.SOURCE_SUFFIXES, "CMakeLists.txt"))]
    if not sources:
        return
    earlier = change.earlier
    folders = {folder for path in sources if (folder := earlier.layout.owner(path)) is not None}
    # A shared header may register SoCs for its includers, and a list of examples for those on it.
    trees = (earlier.tree, change.now.tree)
    if any(
        b"AddConfig" in tree.read(path)
        if path.endswith(cpp.HEADER_SUFFIXES)
        else path.endswith("examples/CMakeLists.txt")
        for path in sources
        for tree in trees
    ):
        folders = set(earlier.layout.folders)
    for folder in sorted(folders):
        remaining = change.now.operators_in(folder) if change.now.layout.is_operator(folder) else ()
        for before in earlier.operators_in(folder):
            after = next((it for it in remaining if it.path == before.path or it.name == before.name), None)
            if lost := tuple(soc for soc in before.socs if not (after and after.may_register(soc))):
                yield Unregistered(before.path, lost, deleted=after is None)


def _notes(change: Change, operators: list[Operator]) -> Iterator[str]:
    for operator in operators:
        for place in operator.unread:
            yield f"cannot tell which SoCs {operator.path} registers ({place}), so it counts for every SoC."
    for path in (path for path, file in change.files.items() if file.is_ignored):
        yield f"git ignores {path}, so it counts here but will be missing from a commit."
    for link in sorted(change.now.tree.refused):
        if link in change.files or any(within(link, operator.folder) for operator in operators):
            yield f"the symbolic link {link} leads out of the repository or nowhere, and is not followed."


def _by_path_rules(repository: Repository, rules: SelectionRules, path: str) -> Iterator[Hit]:
    for rule in rules.paths:
        if _matches(path, rule.files):
            for operator in _named(repository, rule.operators, "paths"):
                yield Hit(operator, f"{path} (a path rule in the settings)", True)


def _named(repository: Repository, patterns: Sequence[str], key: str) -> Iterator[Operator]:
    for pattern in patterns:
        if not (found := [operator for operator in repository.operators if _is_named(operator, [pattern])]):
            raise UsageError(
                f"the settings' selection.{key} names {pattern!r}, which matches no operator. "
                "`npu-kernel-ci list` shows their paths."
            )
        yield from found


def _is_named(operator: Operator, patterns: Sequence[str]) -> bool:
    return _matches(operator.path, patterns) or _matches(operator.name, patterns)


def _matches(path: str, patterns: Sequence[str]) -> bool:
    """A pattern that matches a folder matches everything in it."""
    cleaned = (pattern.removeprefix("./").rstrip("/") for pattern in patterns)
    return any(fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*") for pattern in cleaned)
