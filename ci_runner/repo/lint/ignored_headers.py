"""Headers that a change needs and git ignores. The build works here, and fails on a clean checkout."""

from collections.abc import Iterator

from ci_runner.domain.findings import LintFinding
from ci_runner.repo import roles
from ci_runner.repo.change import Change
from ci_runner.repo.lint.rules import RULES
from ci_runner.repo.parsers import cpp
from ci_runner.repo.tree import ancestors

_RULE = "ignored-header"


def ignored_headers(change: Change) -> Iterator[LintFinding]:
    now = change.now
    files = set(change.files)
    # If the change takes a file out of git, unchanged files may still include it.
    untracked = {path for path, file in change.files.items() if file.is_ignored and file.earlier_blob}
    for owner in set(map(now.layout.owner, untracked)):
        files.update(() if owner is None else now.tree.walk(owner))
    for file in sorted(files):
        if not file.endswith(cpp.SOURCE_SUFFIXES) or not _is_own(change, file) or change.is_ignored(file):
            continue
        for spelled in cpp.included_names(now.tree.read(file)):
            header = now.search.find(file, spelled)
            if not header or not change.is_ignored(header) or not _is_own(change, header):
                continue
            # If the base already included a header that was not in git, the build generates that header.
            if header in untracked or spelled not in cpp.included_names(change.earlier.tree.read(file)):
                line = now.tree.text(file).partition(spelled)[0].count("\n") + 1
                message = f"git ignores {header}, so a clean checkout cannot include it. Add it with `git add -f`."
                yield LintFinding(_RULE, RULES[_RULE], message, file, line)


def _is_own(change: Change, path: str) -> bool:
    """False for what a build downloads or writes outside the operators and their shared code."""
    layout = change.now.layout
    is_placed = layout.owner(path) is not None or "common" in path.split("/")
    is_foreign = any(map(layout.tree.is_foreign, filter(None, ancestors(path))))
    return is_placed and roles.is_product(layout, path) and not is_foreign
