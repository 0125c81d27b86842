"""What a run asks of the base commit: which cases, of which operators, over which files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ci_runner.domain.operator import Operator
from ci_runner.domain.status import SkipKind, Status
from ci_runner.pipeline.growth import cases_to_profile
from ci_runner.pipeline.ledger import Account
from ci_runner.pipeline.plan import Attempt, Plan, Rerun, Target
from ci_runner.pipeline.scope import Job
from ci_runner.repo import roles
from ci_runner.repo.git import export_tree
from ci_runner.repo.includes import IncludeResolver
from ci_runner.repo.repository import Repository
from ci_runner.repo.selection import Selection
from ci_runner.repo.tree import basename, join
from ci_runner.settings import Settings

_WITNESSES = 3


def in_doubt(attempt: Attempt) -> bool:
    """Whether the base decides if it fails the run."""
    return (attempt.broke and not attempt.interrupted) or bool(attempt.warnings)


def base_target(job: Job, head: Account, selection: Selection, settings: Settings) -> Target | None:
    """What has to run on the base before this account can be judged."""
    code_changed = any("tests" not in file.split("/") for file in selection.changed)
    rerun = _rerun_for(head, cases_to_profile(head, settings, edited=job.edited and code_changed))
    if rerun is None or (path := _earlier_path(job, selection)) is None:
        return None
    return Target(operator=path, soc=job.soc.name, urgent=any(map(in_doubt, head.ends())), rerun=rerun)


def _earlier_path(job: Job, selection: Selection) -> str | None:
    """Where the operator was at the base, if it registered this SoC there. The change may have moved it."""
    base, operator, soc = selection.base, job.operator, job.soc.name
    earlier = base.operators_in(operator.folder) if base.layout.is_operator(operator.folder) else ()
    if any(it.path == operator.path and it.may_register(soc) for it in (*earlier, *base.bare.values())):
        return operator.path
    gone = (it.path for it in selection.unregistered if it.deleted and soc in it.socs)
    return next((path for path in gone if basename(path) == basename(operator.path)), None)


def decides(head: Account, settings: Settings) -> bool:
    """Whether the base has a say in the verdict on this account, and does not merely serve a plot."""
    return _rerun_for(head, cases_to_profile(head, settings, edited=False)) is not None


def _rerun_for(head: Account, profiled: Sequence[str]) -> Rerun | None:
    names = tuple(
        name
        for name, attempt in head.attempts.items()
        if in_doubt(attempt) or attempt.status is Status.UNCOMPARED or attempt.skip is SkipKind.NOT_MODELLED
    )
    settled = _left_empty(head) or any(attempt.compared or attempt.interrupted for attempt in head.ends())
    witnesses = 0 if settled else _WITNESSES
    names = tuple(dict.fromkeys((*names, *profiled)))
    return Rerun(names=names, witnesses=witnesses) if names or witnesses else None


def on_base(plan: Plan, selection: Selection, root: Path, *, lean: bool) -> Plan:
    """Exports the base commit to `root`, and gives the same plan over that.

    A library inside the repository is taken from the base too, or a fault that the change brings into it would seem
    old. Only one that git does not export, such as an ignored one, stays where it is, unless the change touches it.
    """
    _export(plan, selection, root, lean=lean)

    def earlier(library: Path) -> Path:
        if not library.is_relative_to(plan.root):
            return library
        inside = library.relative_to(plan.root)
        touched = any(inside.is_relative_to(path) or Path(path).is_relative_to(inside) for path in selection.changed)
        if not touched and not any((root / inside).glob("*")):
            return library
        (root / inside).mkdir(parents=True, exist_ok=True)
        return root / inside

    # Its bare kernels are those that its own settings declare.
    settings = plan.settings.model_copy(update={"library": tuple(map(earlier, plan.settings.library)), "kernels": ()})
    return plan.model_copy(update={"root": root, "settings": settings})


def _export(plan: Plan, selection: Selection, root: Path, *, lean: bool) -> None:
    """Leaves out what no build or golden takes from another operator, which is most of a large repository.

    With `lean`, also the operators that these do not visibly use. That saves seconds, and may cost a plot, so it is not
    for a run on which the verdict depends.
    """
    operators = [selection.base.find(target.operator) for target in plan.targets]
    folders = {operator.folder for operator in operators}
    used = {folder for operator in operators for folder in _used_by(selection.base, operator)} if lean else None

    def wanted(path: str) -> bool:
        owner = selection.base.layout.owner(path)
        if owner is None or owner in folders:
            return True
        if used is not None and owner not in used:
            return False
        if path.endswith((".py", ".h")):
            return True
        return roles.is_shipped(path, owner) and not path.endswith((".md", ".png", ".json", ".ini"))

    export_tree(plan.root, selection.base_commit, root, wanted)


def _used_by(repository: Repository, operator: Operator) -> set[str | None]:
    """The folders of the operators that it declares as dependencies, or whose files it or those include."""
    folders = (operator.folder, *repository.dependencies(operator.folder))
    parts = (join(folder, part) for folder in folders for part in ("op_host", "op_kernel"))
    files = (repository.root / file for part in parts for file in repository.tree.walk(part, ("op_api",)))
    closure = IncludeResolver(repository).closure(files, operator)
    return {*folders, *(repository.layout.owner(file.relative_to(repository.root).as_posix()) for file in closure)}


def _left_empty(account: Account) -> bool:
    return account.planned is not None and not account.entries


def relocated(base: Account, path: str) -> Account:
    """The base's account, with its findings in the files that they are in now that the operator is at `path`."""
    old = f"{base.target.operator}/"

    def moved(attempt: Attempt) -> Attempt:
        findings = (
            replace(it, file=f"{path}/{it.file.removeprefix(old)}") if it.file and it.file.startswith(old) else it
            for it in attempt.findings
        )
        return attempt.having(findings=tuple(findings))

    attempts = {name: moved(attempt) for name, attempt in base.attempts.items()}
    return replace(base, attempts=attempts, unplanned=base.unplanned and moved(base.unplanned))
