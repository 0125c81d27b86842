"""Which operator of the base commit an operator is. The change may have moved or renamed it."""

from difflib import SequenceMatcher

from ci_runner import SETTINGS_FILE
from ci_runner.domain.operator import Operator
from ci_runner.domain.spelling import name_key
from ci_runner.repo.repository import Repository
from ci_runner.repo.selection.selector import Selection
from ci_runner.repo.tree import join

_ALIKE = 0.8
"""The share of its kernel's lines that a renamed operator keeps, at least."""


def at_base(operator: Operator, now: Repository, selection: Selection) -> Operator | None:
    base = selection.base
    earlier = base.operators_in(operator.folder) if base.layout.is_operator(operator.folder) else ()
    if same := next((it for it in (*earlier, *base.bare.values()) if it.path == operator.path), None):
        return same
    gone = [base.find(it.path) for it in selection.unregistered if it.deleted]
    if SETTINGS_FILE in selection.changed:
        gone += [it for path, it in base.bare.items() if path not in now.bare]
    if namesake := next((it for it in gone if not _names(it).isdisjoint(_names(operator))), None):
        return namesake
    lines = _kernel_lines(operator, now) if gone else []
    likeness = {it: SequenceMatcher(None, _kernel_lines(it, base), lines, autojunk=False).quick_ratio() for it in gone}
    return max((it for it in gone if lines and likeness[it] >= _ALIKE), key=likeness.__getitem__, default=None)


def _names(operator: Operator) -> set[str]:
    return {name_key(name) for name in (operator.name, operator.op_type) if name}


def _kernel_lines(operator: Operator, repository: Repository) -> list[str]:
    """The kernel's lines, without the operator's name in any spelling."""
    files = [operator.bare.source] if operator.bare else repository.tree.walk(join(operator.folder, "op_kernel"))
    text = name_key("\n".join(map(repository.tree.text, files)))
    for name in _names(operator):
        text = text.replace(name, "")
    return [line for line in map(str.strip, text.splitlines()) if line]
