"""Faults in a repository's layout and registrations: all of them, or those that a change introduces."""

from collections import Counter
from collections.abc import Container, Iterable

from ci_runner.domain.findings import LintFinding
from ci_runner.repo import roles
from ci_runner.repo.change import Change
from ci_runner.repo.layout import VENDORED
from ci_runner.repo.lint.duplicates import duplicate_functions, duplicate_types
from ci_runner.repo.lint.ignored_headers import ignored_headers
from ci_runner.repo.lint.rules import check_folder, check_tables
from ci_runner.repo.lint.syntax import check_files
from ci_runner.repo.repository import Repository
from ci_runner.repo.tree import ancestors


def lint(repository: Repository, base: str | None = None) -> tuple[LintFinding, ...]:
    if base is not None:
        return introduced(Change(repository, base))
    return _findings(repository, _folders(repository), repository.tree.walk("", VENDORED), with_tables=True)


def introduced(change: Change, ignored: Container[str] = ()) -> tuple[LintFinding, ...]:
    """The findings that the base does not have. A finding that only moves, by lines or with its folder, is not new."""
    paths = [path for path in change.files if not roles.is_inert(path)]
    if not paths:
        return ()
    parsed = [path for path in paths if path not in ignored]
    now, earlier = change.now, change.earlier
    touched = {folder for path in paths for folder in ancestors(path)}
    build_changed = any(roles.concerns_everything(now.layout, path) for path in paths)
    vanished = any(earlier.layout.is_operator(folder) and not now.layout.is_operator(folder) for folder in touched)

    def findings(repository: Repository) -> tuple[LintFinding, ...]:
        folders = (folder for folder in _folders(repository) if build_changed or vanished or folder in touched)
        return _findings(repository, folders, parsed, with_tables=build_changed)

    def place(finding: LintFinding) -> str | None:
        """None stands for any file that only one side has, since a rename is a deletion and an addition."""
        exists = [it.tree.is_file(finding.file) or it.tree.is_dir(finding.file) for it in (now, earlier)]
        return finding.file if all(exists) else None

    new = [*ignored_headers(change), *duplicate_types(change), *duplicate_functions(change)]
    if not (current := findings(now)):
        return tuple(new)
    known = Counter((finding.rule, finding.message, place(finding)) for finding in findings(earlier))
    for finding in current:
        key = (finding.rule, finding.message, place(finding))
        known[key] -= 1
        if known[key] < 0:
            new.append(finding)
    return tuple(new)


def _folders(repository: Repository) -> tuple[str, ...]:
    return (*repository.layout.folders, *repository.layout.commons)


def _findings(
    repository: Repository, folders: Iterable[str], files: Iterable[str], *, with_tables: bool
) -> tuple[LintFinding, ...]:
    found = {finding for folder in folders for finding in check_folder(repository, folder)}
    found.update(check_files(repository.layout, files))
    found.update(check_tables(repository) if with_tables else ())
    return tuple(sorted(found, key=lambda finding: (finding.file, finding.line, finding.rule, finding.message)))
