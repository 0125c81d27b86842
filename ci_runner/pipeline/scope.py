"""What a run covers: which operators, on which SoCs, and what it has to leave out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ci_runner.backends.protocol import Backend
from ci_runner.domain.errors import UsageError
from ci_runner.domain.operator import Affected, Operator
from ci_runner.domain.results import Notice, NoticeKind
from ci_runner.domain.socs import Soc
from ci_runner.domain.status import SkipKind, Status
from ci_runner.pipeline.changed_tests import changed_tests
from ci_runner.pipeline.plan import Attempt, Stage, Target
from ci_runner.pipeline.verdict import untested
from ci_runner.precision.tolerances import UnfitStandard, standard_named
from ci_runner.repo.repository import Repository
from ci_runner.repo.selection import Selection, select
from ci_runner.repo.tree import within
from ci_runner.settings import Settings


@dataclass(frozen=True)
class Request:
    """With neither a base nor operators, it asks for all of them."""

    root: Path
    settings: Settings
    base: str | None = None
    operators: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    shard: tuple[int, int] | None = None
    """Its index, from 1, and their count."""


@dataclass(frozen=True)
class Job:
    operator: Operator
    soc: Soc
    edited: bool
    obstacle: Attempt | None = None
    """Why it cannot even be tried."""

    @property
    def target(self) -> Target:
        return Target(operator=self.operator.path, soc=self.soc.name, urgent=self.edited)


@dataclass(frozen=True)
class Scope:
    affected: tuple[Affected, ...]
    socs: tuple[Soc, ...]
    """Those that were asked for."""
    jobs: tuple[Job, ...]
    notices: tuple[Notice, ...]
    selection: Selection | None


def survey_here(request: Request, repository: Repository, backend: Backend) -> Scope:
    """For a run on this machine, whose device may settle the SoC."""
    socs = backend.socs_for([repository.socs.require(name) for name in request.settings.soc])
    settings = request.settings.model_copy(update={"soc": tuple(soc.name for soc in socs)})
    return survey(replace(request, settings=settings), repository, backend)


def survey(request: Request, repository: Repository, backend: Backend) -> Scope:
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
        written = (settings.out, settings.cache_dir, settings.toolchain_dir, *settings.shared_cache)
        selection = select(repository, request.base, backend.name, settings.selection, written)
        affected = selection.affected
    else:
        named = dict.fromkeys(map(repository.find, request.operators)) or repository.operators
        reason = "named with --op" if request.operators else "named with --all"
        affected = tuple(Affected(operator, (reason,), edited=True) for operator in named)
    placement = _Placement(repository, backend, settings, socs, selection)
    found = [item for each in affected for item in placement.place(each)]
    notices = [item for item in found if isinstance(item, Notice)]
    if selection is not None:
        notices += [*_left_aside(selection, settings), *changed_tests(repository, selection)]
    return Scope(affected, socs, tuple(item for item in found if isinstance(item, Job)), tuple(notices), selection)


@dataclass(frozen=True)
class _Placement:
    repository: Repository
    backend: Backend
    settings: Settings
    asked: tuple[Soc, ...]
    selection: Selection | None

    def place(self, affected: Affected) -> Iterator[Job | Notice]:
        operator, path = affected.operator, affected.operator.path
        registered = [soc for soc in self.asked or self.repository.socs.socs if operator.may_register(soc.name)]
        if not affected.exercised and (registered or not operator.socs):
            message = f"{path}: no case of it on {self.backend.name} depends on {affected.reasons[0]}"
            yield Notice(kind=NoticeKind.NOT_EXERCISED, operator=path, message=message)
            return
        chosen = registered if self.asked else self._one_for_each_arch(operator, registered) or registered[:1]
        for soc in chosen:
            gap = f"not modelled: {soc.name} (npuArch {soc.npu_arch})"
            obstacle = None if self.backend.supports(soc) else _skip(gap, SkipKind.NOT_MODELLED)
            yield Job(operator, soc, affected.edited, obstacle)
        if not any(map(self.backend.supports, chosen)):
            for soc in self._given_up(operator)[:1]:
                yield Job(operator, soc, False, _skip(f"the change unregisters {soc.name}", SkipKind.DISABLED))
        elif self.selection and not self.asked:
            yield from self._for_other_socs(operator, registered, chosen, self.selection.changed)
        if not registered:
            message = f"{path} registers {', '.join(operator.socs) or 'no SoC'}"
            if self.asked:
                message += f", and not {' or '.join(soc.name for soc in self.asked)}"
            if affected.edited and not self.asked:
                yield untested(self.settings, path, f"{message}, so nothing of it can run")
            else:
                yield Notice(kind=NoticeKind.NOT_REGISTERED, operator=path, message=message)

    def _one_for_each_arch(self, operator: Operator, registered: Sequence[Soc]) -> list[Soc]:
        chosen: dict[str, Soc] = {}
        for soc in sorted(filter(self.backend.supports, registered), key=lambda soc: soc.name not in operator.socs):
            chosen.setdefault(soc.npu_arch, soc)
        return list(chosen.values())

    def _given_up(self, operator: Operator) -> list[Soc]:
        """The SoCs on which it could have run at the base, and that it no longer registers."""
        entries = self.selection.unregistered if self.selection else ()
        names = {name for entry in entries if entry.path == operator.path for name in entry.socs}
        socs = self.asked or self.repository.socs.socs
        return [soc for soc in socs if soc.name in names and self.backend.supports(soc)]

    def _for_other_socs(
        self, operator: Operator, registered: Sequence[Soc], chosen: Sequence[Soc], changed: Sequence[str]
    ) -> Iterator[Notice]:
        """A green run on one npuArch must not pass for a test of the files that were changed for another."""
        served = {folder for soc in chosen for folder in soc.arch_dirs}
        others = {folder: soc for soc in reversed(registered) for folder in soc.arch_dirs if folder not in served}
        for file in changed:
            folders = file.split("/")[:-1]
            own = within(file, operator.folder) and not {"op_host", "op_kernel"}.isdisjoint(folders)
            if own and (soc := next((others[folder] for folder in folders if folder in others), None)):
                message = f"{file} lies in a folder for {soc.name}, which is not modelled"
                yield Notice(kind=NoticeKind.NOT_EXERCISED, operator=operator.path, message=message)
                return


def _skip(reason: str, kind: SkipKind) -> Attempt:
    return Attempt(status=Status.SKIPPED, stage=Stage.BUILD, reason=reason, skip=kind)


def _left_aside(selection: Selection, settings: Settings) -> Iterator[Notice]:
    for file in selection.orphans:
        message = f"{file} is a changed kernel source that no operator's build on this back end includes"
        yield untested(settings, file, message, is_operator=False)
    for entry in selection.dismantled:
        yield untested(settings, entry.path, f"{entry.path} {entry.cause}")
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
