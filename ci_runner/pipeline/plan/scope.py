"""What a run covers: which operators, on which SoCs, and what it has to leave out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ci_runner.backends.protocol import Backend
from ci_runner.cases.rows.discovery import is_for, operator_rows
from ci_runner.domain.errors import UsageError
from ci_runner.domain.operator import Affected, Operator, SelectionRules
from ci_runner.domain.results import Notice, NoticeKind
from ci_runner.domain.socs import Soc
from ci_runner.domain.status import Ending
from ci_runner.pipeline.gate.settings_change import SettingsChange
from ci_runner.pipeline.plan.changed_tests import changed_tests, new_rows
from ci_runner.pipeline.plan.siblings import tells_apart
from ci_runner.pipeline.protocol import RawResult, Stage, Target
from ci_runner.precision.tolerances import UnfitStandard, standard_named
from ci_runner.repo.repository import Repository
from ci_runner.repo.selection.lineage import at_base
from ci_runner.repo.selection.selector import Selection, select
from ci_runner.repo.tree import within
from ci_runner.reports.wording import some
from ci_runner.settings import Settings


@dataclass(frozen=True)
class Request:
    """With neither a base nor operators, the request is for all operators."""

    root: Path
    settings: Settings
    base: str | None = None
    operators: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    shard: tuple[int, int] | None = None
    """The shard's index, from 1, and the number of shards."""


@dataclass(frozen=True)
class OperatorJob:
    operator: Operator
    soc: Soc
    edited: bool
    obstacle: RawResult | None = None
    """Why the operator cannot run on this SoC at all."""
    new_rows: frozenset[tuple[str, int]] = frozenset()
    compiles_all: bool = False
    earlier: Operator | None = None
    """The same operator at the base commit."""

    @property
    def target(self) -> Target:
        return Target(
            operator=self.operator.path,
            soc=self.soc.name,
            urgent=self.edited,
            new_rows=self.new_rows,
            compiles_all=self.compiles_all,
        )


@dataclass(frozen=True)
class Scope:
    affected: tuple[Affected, ...]
    socs: tuple[Soc, ...]
    """The SoCs that were asked for."""
    jobs: tuple[OperatorJob, ...]
    notices: tuple[Notice, ...]
    selection: Selection | None
    change: SettingsChange


def find_local_scope(request: Request, repository: Repository, backend: Backend) -> Scope:
    """For a run on this machine, whose device may decide the SoC."""
    socs = backend.socs_for([repository.socs.require(name) for name in request.settings.soc])
    settings = request.settings.model_copy(update={"soc": tuple(soc.name for soc in socs)})
    return find_scope(replace(request, settings=settings), repository, backend)


def find_scope(request: Request, repository: Repository, backend: Backend) -> Scope:
    settings = request.settings
    socs = tuple(dict.fromkeys(map(repository.socs.require, settings.soc)))
    if settings.standard is not None:
        try:
            standard_named(settings.standard)
        except UnfitStandard as error:
            raise UsageError(f"{error}.") from error
    for library in settings.library:
        if not library.is_dir():
            raise UsageError(f"the library {library} is not a folder. Name a checkout of it.")
    repository.require_operators()
    selection = None
    if request.base is not None:
        selection = _select(repository, request.base, backend, settings, settings.selection)
        affected = selection.affected
    else:
        named = dict.fromkeys(map(repository.find, request.operators)) or repository.operators
        reason = "named with --op" if request.operators else "named with --all"
        affected = tuple(Affected(operator, (reason,), edited=True) for operator in named)
    change = SettingsChange.of(repository, settings, selection)
    rows = new_rows(repository, selection) if selection else frozenset()
    placement = _Placement(repository, backend, change, socs, selection, rows)
    found = [item for each in affected for item in placement.place(each)]
    notices = [item for item in found if isinstance(item, Notice)]
    if selection is not None:
        notices += [*_left_aside(selection, change), *changed_tests(repository, selection)]
        notices += _deselected(repository, backend, selection, change)
    jobs = tuple(item for item in found if isinstance(item, OperatorJob))
    return Scope(affected, socs, jobs, tuple(notices), selection, change)


def _select(
    repository: Repository, base: str, backend: Backend, settings: Settings, rules: SelectionRules
) -> Selection:
    written = (settings.out, settings.cache_dir, settings.toolchain_dir, *settings.shared_cache)
    return select(repository, base, backend.name, rules, written)


def _deselected(
    repository: Repository, backend: Backend, selection: Selection, change: SettingsChange
) -> Iterator[Notice]:
    """What the change affects, and leaves out by rules that it adds to the settings itself."""
    if change.before is None:
        return
    now, before = change.settings.selection, change.before.selection
    older = replace(
        now,
        never=tuple(glob for glob in now.never if glob in before.never),
        ignore=tuple(glob for glob in now.ignore if glob in before.ignore),
    )
    if older == now:
        return
    wider = _select(repository, selection.base_commit, backend, change.settings, older)
    kept = {it.operator.path: it for it in selection.affected if it.exercised}
    for it in (it for it in wider.affected if it.exercised):
        path = it.operator.path
        if path not in kept or (it.edited and not kept[path].edited):
            yield from change.acceptances.dropped(path, "", f"{path} is affected, but new selection rules hide that")
    for file in sorted({*wider.orphans} - {*selection.orphans}):
        message = f"{file} is a changed kernel source, but a new selection rule ignores it"
        yield from change.acceptances.dropped(file, "", message, is_operator=False)


@dataclass(frozen=True)
class _Placement:
    repository: Repository
    backend: Backend
    change: SettingsChange
    asked: tuple[Soc, ...]
    selection: Selection | None
    new_rows: frozenset[tuple[str, int]]

    def place(self, affected: Affected) -> Iterator[OperatorJob | Notice]:
        operator, path = affected.operator, affected.operator.path
        registered = self._registered(operator, self.asked)
        if not affected.exercised and (registered or not operator.socs):
            message = f"{path}: no case of it on {self.backend.name} depends on {affected.reasons[0]}"
            yield Notice(kind=NoticeKind.NOT_EXERCISED, operator=path, message=message)
            return
        chosen = self._chosen(operator, self.asked) or registered[:1]
        earlier = at_base(operator, self.repository, self.selection) if self.selection else None
        if self.selection and not self.asked:
            chosen += [soc for soc in registered if self._is_unlike(operator, soc, chosen)]
        rows = frozenset(row for row in self.new_rows if affected.edited or within(row[0], operator.folder))
        for soc in chosen:
            gap = f"not modelled: {soc.name} (npuArch {soc.npu_arch})"
            obstacle = RawResult(ending=Ending.NOT_MODELLED, stage=Stage.BUILD, reason=gap)
            job = OperatorJob(operator, soc, affected.edited, None, rows, self.selection is not None, earlier)
            yield job if self.backend.supports(soc) else replace(job, obstacle=obstacle)
        yield from self._dropped_socs(operator, earlier)
        yield from self._misplaced_rows(operator, rows)
        if self.selection and not self.asked and any(map(self.backend.supports, chosen)):
            yield from self._for_other_socs(operator, registered, chosen, self.selection.changed)
        if not registered:
            message = f"{path} registers {', '.join(operator.socs) or 'no SoC'}"
            if self.asked:
                message += f", and not {' or '.join(soc.name for soc in self.asked)}"
            if affected.edited and not self.asked:
                yield self.change.acceptances.untested(path, f"{message}, so nothing of it can run")
            else:
                yield Notice(kind=NoticeKind.NOT_REGISTERED, operator=path, message=message)

    def _registered(self, operator: Operator, asked: Sequence[Soc]) -> list[Soc]:
        return [soc for soc in asked or self.repository.socs.socs if operator.may_register(soc.name)]

    def _chosen(self, operator: Operator, asked: Sequence[Soc]) -> list[Soc]:
        """The SoCs that were asked for, or else one for each npuArch."""
        registered = self._registered(operator, asked)
        chosen: dict[str, Soc] = {}
        for soc in sorted(filter(self.backend.supports, registered), key=lambda soc: soc.name not in operator.socs):
            chosen.setdefault(soc.npu_arch, soc)
        return registered if asked else list(chosen.values())

    def _is_unlike(self, operator: Operator, soc: Soc, chosen: Sequence[Soc]) -> bool:
        """Whether the SoC that stands for its npuArch would leave something of this one untested."""
        siblings = [it for it in chosen if it.npu_arch == soc.npu_arch]
        if soc in chosen or not siblings or soc.name not in operator.socs or not self.backend.supports(soc):
            return False
        return tells_apart(self.repository, operator, siblings[0], soc)

    def _dropped_socs(self, operator: Operator, earlier: Operator | None) -> Iterator[Notice]:
        """The SoCs on which the operator could run at the base, and that its definition or the settings now omit."""

        def in_file(settings: Settings) -> list[Soc]:
            named = settings.soc_table.named(settings.soc)
            socs = [soc for soc in self.repository.socs.socs if soc.name in named]
            return self._chosen(operator, socs)

        change, path, causes = self.change, operator.path, {}
        if change.before and change.stated:
            kept = (*in_file(change.stated), *self.asked)
            causes = {soc: "the settings no longer name" for soc in in_file(change.before) if soc not in kept}
        if earlier is not None:
            registered = (soc for soc in self._registered(earlier, self.asked) if soc.name in earlier.socs)
            lost = (soc for soc in registered if not operator.may_register(soc.name))
            causes |= dict.fromkeys(lost, "it no longer registers")
        for soc in filter(self.backend.supports, causes):
            message = f"{path}: coverage is lost: {causes[soc]} {soc.name}"
            yield from change.acceptances.dropped(path, soc.name, message)

    def _misplaced_rows(self, operator: Operator, new: frozenset[tuple[str, int]]) -> Iterator[Notice]:
        """New rows for no SoC that the operator registers. They would only be borrowed if it had no others."""
        socs, registered = self.repository.socs, self._registered(operator, ())
        rows = operator_rows(self.repository.root, operator) if new else ()
        foreign = [row for row in rows if not any(is_for(row, soc, socs) for soc in registered)]
        if len(foreign) < len(rows) and (names := [row.name for row in foreign if (row.file, row.line) in new]):
            message = (
                f"{operator.path}: new rows are for no SoC that it registers, by folder or soc_series: {some(names)}"
            )
            yield Notice(kind=NoticeKind.NOT_EXERCISED, operator=operator.path, message=message)

    def _for_other_socs(
        self, operator: Operator, registered: Sequence[Soc], chosen: Sequence[Soc], changed: Sequence[str]
    ) -> Iterator[Notice]:
        """A green run on one npuArch must not count as a test of the files that were changed for another."""
        served = {folder for soc in chosen for folder in soc.arch_dirs}
        others = {folder: soc for soc in reversed(registered) for folder in soc.arch_dirs if folder not in served}
        for file in changed:
            folders = file.split("/")[:-1]
            own = within(file, operator.folder) and not {"op_host", "op_kernel"}.isdisjoint(folders)
            if own and (soc := next((others[folder] for folder in folders if folder in others), None)):
                message = f"{file} lies in a folder for {soc.name}, which is not modelled"
                yield Notice(kind=NoticeKind.NOT_EXERCISED, operator=operator.path, message=message)
                return


def _left_aside(selection: Selection, change: SettingsChange) -> Iterator[Notice]:
    for file in selection.orphans:
        message = f"{file} is a changed kernel source that no operator's build on this back end includes"
        yield change.acceptances.untested(file, message, is_operator=False)
    for entry in selection.dismantled:
        yield from change.acceptances.dropped(entry.path, "", f"{entry.path} {entry.cause}")
    for file in selection.unread:
        message = f"{file} changes the vendor's build in a way that this run does not follow"
        yield Notice(kind=NoticeKind.NOT_EXERCISED, message=message)
    for path in selection.excluded:
        message = f"{path} is affected, but the settings never select it"
        yield Notice(kind=NoticeKind.NOT_EXERCISED, operator=path, message=message)
    for file in selection.ignored:
        yield Notice(kind=NoticeKind.NOTE, message=f"{file} changed, but the settings ignore it")
    for note in selection.notes:
        yield Notice(kind=NoticeKind.NOTE, message=note)
