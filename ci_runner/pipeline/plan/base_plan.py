"""What a run asks of the base commit: which cases, of which operators, over which files."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from ci_runner import SETTINGS_FILE
from ci_runner.domain.case import Origin
from ci_runner.domain.case_files import is_case_file
from ci_runner.domain.comparison import may_have_drifted
from ci_runner.domain.findings import Finding
from ci_runner.domain.operator import Operator
from ci_runner.domain.status import Ending
from ci_runner.pipeline.execution.plan_log import TargetLog
from ci_runner.pipeline.gate import evidence
from ci_runner.pipeline.gate.growth import cases_to_profile
from ci_runner.pipeline.gate.settings_change import SettingsChange
from ci_runner.pipeline.plan.scope import OperatorJob
from ci_runner.pipeline.protocol import Plan, RawResult, Rerun, Target
from ci_runner.repo import roles
from ci_runner.repo.git import export_tree
from ci_runner.repo.parsers import cpp
from ci_runner.repo.parsers.cmake import is_cmake
from ci_runner.repo.repository import Repository
from ci_runner.repo.selection.selector import Selection
from ci_runner.repo.tree import join, within
from ci_runner.repo.vendor_build.includes import IncludeResolver
from ci_runner.settings import CLEARS

_SAMPLES = 3
_NO_TEST_DATA = (".md", ".png", "CMakeLists.txt", ".cmake")
_NEVER_RUN = (Ending.DISABLED, Ending.OTHER_LEVEL, Ending.NO_CASES)


@dataclass(frozen=True)
class BaseRequest:
    """What has to run on the base before a target can be graded."""

    target: Target
    decides: bool
    """The base's results affect the verdict, and are not only for a plot."""


def _in_doubt(raw: RawResult) -> bool:
    """Whether the case is red if the base gives no answer."""
    if evidence.is_silent(raw):
        return raw.ending is Ending.NO_TIME and evidence.ran_far_longer(raw, None)
    clean = raw.ending in (Ending.COMPARED, Ending.UNCOMPARED, Ending.BUILT) and not evidence.is_faulty(raw)
    return bool(raw.warnings or raw.inference or raw.unsteady) or not (clean or raw.ending in _NEVER_RUN)


def needs_twin(raw: RawResult) -> bool:
    return (
        _in_doubt(raw)
        or raw.ending is Ending.UNCOMPARED
        or raw.undeclared is not None
        or any(map(may_have_drifted, raw.comparisons))
    )


def base_request_for(
    job: OperatorJob, head: TargetLog, selection: Selection, change: SettingsChange
) -> BaseRequest | None:
    earlier, settings = job.earlier, change.settings
    if earlier is None or not earlier.may_register(job.soc.name):
        return None
    names = [name for name in head.entries if needs_twin(head.raw_results[name])]
    code_changed = any("tests" not in file.split("/") for file in selection.changed)
    retested = code_changed and _may_be_tested_otherwise(selection, change)
    for name, entry in head.entries.items():
        if (entry.new and (code_changed or not entry.runnable)) or (retested and head.raw_results[name].launches):
            names.append(name)
    names += cases_to_profile(head, settings, edited=False)
    if _may_drop_inference(selection.base, selection.changed):
        # Only the base can tell whether a shape or a dtype was inferred.
        names += [name for name, it in head.raw_results.items() if len(it.inferred) < 2 * len(it.outputs)][:1]
    answered = not head.entries or not all(map(evidence.is_silent, head.ends()))
    may_differ = head.planned is not None and answered and _plans_may_differ(job, head, selection)
    samples = _SAMPLES if head.unplanned and (_in_doubt(head.unplanned) or head.unplanned.ending in _NEVER_RUN) else 0
    decides = bool(names or samples or may_differ)
    names += cases_to_profile(head, settings, edited=job.edited and code_changed)
    if not names and not decides:
        return None
    uncompared = (
        (it.fingerprint, evidence.without_golden(head.raw_results[name])) for name, it in head.entries.items()
    )
    rerun = Rerun(
        names=tuple(dict.fromkeys(names)),
        known=frozenset(entry.fingerprint for entry in head.entries.values()) if head.planned else None,
        samples=samples,
        outputs={fingerprint: digests for fingerprint, digests in uncompared if digests},
        inputs={entry.fingerprint: head.raw_results[name].inputs_digest for name, entry in head.entries.items()},
        known_as=job.operator.path,
    )
    target = Target(
        operator=earlier.path,
        soc=job.soc.name,
        urgent=any(map(_in_doubt, head.ends())),
        compiles_all=any(head.entries[name].build is not None for name in names),
        rerun=rerun,
    )
    return BaseRequest(target, decides)


def _may_be_tested_otherwise(selection: Selection, change: SettingsChange) -> bool:
    """Whether the change may give unchanged rows other inputs or another standard. Plugins import from anywhere."""
    others = (file for file in selection.changed if file != SETTINGS_FILE and not is_case_file(file))
    is_plugin_or_data = any(not file.endswith((*cpp.SOURCE_SUFFIXES, *_NO_TEST_DATA)) for file in others)
    return is_plugin_or_data or change.alters("standard", *CLEARS)


@lru_cache(maxsize=1)
def _may_drop_inference(base: Repository, changed: tuple[str, ...]) -> bool:
    return any(is_cmake(file) or b"Infer" in base.tree.read(file) for file in changed)


def _plans_may_differ(job: OperatorJob, head: TargetLog, selection: Selection) -> bool:
    """Whether the base may have cases that the changed tree lacks."""

    def shapes_the_plan(file: str) -> bool:
        own_test = within(file, job.operator.folder) and "tests" in file.split("/")
        # Another operator's case file may be this one's too, through a link.
        return own_test or is_case_file(file) or file == SETTINGS_FILE

    derived = any(entry.origin is not Origin.OWN for entry in head.entries.values())
    return derived or not head.entries or any(map(shapes_the_plan, selection.changed))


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

    # The base's bare kernels come from the base's own settings.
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
    """The folders of the operator's declared dependencies, and of operators whose files any of them includes."""
    folders = (operator.folder, *repository.dependencies(operator.folder))
    parts = (join(folder, part) for folder in folders for part in ("op_host", "op_kernel"))
    files = (repository.root / file for part in parts for file in repository.tree.walk(part, ("op_api",)))
    closure = IncludeResolver(repository).closure(files, operator)
    return {*folders, *(repository.layout.owner(file.relative_to(repository.root).as_posix()) for file in closure)}


def relocated(base: TargetLog, head: TargetLog, is_added: Callable[[str], bool]) -> TargetLog:
    """The base's log, with its findings in the files where the change has put their code."""
    old, path = f"{base.target.operator}/", head.target.operator
    places = {evidence.place_of(it) for raw in head.ends() for it in (*raw.findings, *raw.inference)}
    in_new_files = {kind: file for kind, file in sorted(places, key=str) if file and is_added(file)}

    def file_now(finding: Finding) -> str | None:
        file = finding.file
        if file and file.startswith(old):
            file = f"{path}/{file.removeprefix(old)}"
        return file if (finding.kind, file) in places else in_new_files.get(finding.kind, file)

    def in_place(findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
        return tuple(replace(finding, file=file_now(finding)) for finding in findings)

    def moved(raw: RawResult) -> RawResult:
        return raw.having(findings=in_place(raw.findings), inference=in_place(raw.inference))

    raw_results = {name: moved(raw) for name, raw in base.raw_results.items()}
    return replace(base, raw_results=raw_results, unplanned=base.unplanned and moved(base.unplanned))
