"""Downloads the source libraries that a repository declares, for the operators whose includes need them.

This runs in the main process, before any worker or container starts on a plan.
"""

from collections.abc import Callable, Generator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ci_runner.cache.store import Store, digest
from ci_runner.domain.errors import MachineError
from ci_runner.domain.libraries import NO_LIBRARIES, Libraries
from ci_runner.domain.operator import Operator
from ci_runner.domain.results import Notice, NoticeKind
from ci_runner.domain.socs import Soc
from ci_runner.pipeline.execution.background import unless_stopped
from ci_runner.pipeline.protocol import Event, Executor, Plan
from ci_runner.repo import git
from ci_runner.repo.parsers.declared_names import removed_names
from ci_runner.repo.repository import Repository
from ci_runner.repo.selection.selector import Selection
from ci_runner.repo.tree import Tree
from ci_runner.repo.vendor_build.libraries import Dependency, git_dependencies, submodules
from ci_runner.settings import Settings

if TYPE_CHECKING:
    from ci_runner.toolchain.headers import MissingHeaders

_MOST_LIBRARIES = 64

Announce = Callable[[str], None]


def _declared(repository: Repository, commit: str = "") -> list[Dependency]:
    tree = repository.tree
    return list(dict.fromkeys((*submodules(tree, commit), *git_dependencies(tree, repository.layout.base))))


class LibraryDownloader:
    """With a base, only the base's declarations are followed, so that a change cannot choose what is downloaded."""

    def __init__(self, repository: Repository, settings: Settings, selection: Selection | None = None) -> None:
        self._repository, self._settings, self._selection = repository, settings, selection
        self._checkouts: dict[Dependency, Path | MachineError] = {}
        self._trees = {repository.root: repository}
        self._missing: dict[Repository, MissingHeaders] = {}
        self.notices: list[Notice] = []

    @cached_property
    def _current(self) -> list[Dependency]:
        return _declared(self._repository)

    @cached_property
    def _trusted(self) -> list[Dependency]:
        if self._selection is None or self._settings.library:
            return self._current
        return _declared(self._selection.base, self._selection.base_commit)

    @cached_property
    def _removed(self) -> tuple[tuple[str, str], ...]:
        change = self._selection
        return tuple(removed_names(change.base.tree, self._repository.tree, change.changed)) if change else ()

    def execute(self, executor: Executor, plan: Plan, stop: Callable[[], bool]) -> Generator[Event, None, None]:
        """Executes the plan, with libraries for each of its targets."""
        ready: Plan | None = plan
        if self._current or self._trusted or self._removed:
            ready = yield from unless_stopped(lambda announce: self._completed(plan, announce), stop)
        if ready is not None:
            yield from executor.execute(ready, stop)

    def _completed(self, plan: Plan, announce: Announce) -> Plan:
        if plan.root not in self._trees:
            self._trees[plan.root] = Repository(plan.root, plan.settings.soc_table, kernels=plan.settings.kernels)
        repository = self._trees[plan.root]
        targets = []
        for target in plan.targets:
            operator, soc = repository.find(target.operator), repository.socs.require(target.soc)
            libraries = replace(self.libraries(repository, operator, soc, announce), removed=self._removed)
            targets.append(target.model_copy(update={"libraries": libraries}))
        return plan.model_copy(update={"targets": tuple(targets)})

    def libraries(self, repository: Repository, operator: Operator, soc: Soc, announce: Announce) -> Libraries:
        """An operator gets only the libraries that it needs, so its build does not depend on the rest of the run."""

        def absent(dependencies: list[Dependency]) -> list[Dependency]:
            return [it for it in dependencies if it.folder is None or not repository.tree.entries(it.folder)]

        if self._settings.library:
            return Libraries(incomplete=len(absent(self._current)) > len(self._settings.library))
        if not absent(self._current + self._trusted):
            return NO_LIBRARIES
        offered = [(it, self._repository.root) for it in absent(self._trusted)]
        offered = [pair for pair in offered if self._may_follow(*pair)]
        incomplete = not set(absent(self._current)) <= {dependency for dependency, _ in offered}
        used: list[Path] = []
        tried: set[Dependency] = set()
        failures: dict[Dependency, MachineError] = {}
        missing = self._missing_headers(repository).of(operator, soc, used)
        while missing and (untried := [pair for pair in offered[:_MOST_LIBRARIES] if pair[0] not in tried]):
            dependency, declarer = untried[0]
            tried.add(dependency)
            checkout = self._checkout(dependency, declarer, announce)
            if isinstance(checkout, MachineError):
                failures[dependency] = checkout
                continue
            left = self._missing_headers(repository).of(operator, soc, [*used, checkout])
            if missing - left:
                self._note_if_moved(dependency, declarer)
                used.append(checkout)
                # Its own headers may need its submodules, or a library that was of no use so far.
                offered = [pair for pair in offered if pair[0] != dependency]
                offered += [(it, checkout) for it in submodules(Tree(checkout)) if self._may_follow(it, checkout)]
                missing, tried = left, set()
        return Libraries(tuple(used), " ".join(map(str, failures.values())), incomplete)

    def _missing_headers(self, repository: Repository) -> "MissingHeaders":
        from ci_runner.toolchain.headers import MissingHeaders

        return self._missing.setdefault(repository, MissingHeaders(repository))

    def _may_follow(self, dependency: Dependency, declarer: Path) -> bool:
        """Without a base, code that needs a container must not reach the machine's own repositories or its ssh keys."""
        if not dependency.is_pinned:
            return False
        if self._selection is not None or self._settings.image is None:
            return True
        location = dependency.location(declarer)
        allowed = ("https://", *(source.rstrip("/") + "/" for source in self._settings.download_from))
        return location.startswith(allowed) and ".." not in location

    def _checkout(self, dependency: Dependency, declarer: Path, announce: Announce) -> Path | MachineError:
        location, described = dependency.location(declarer), f"{dependency.address} at {dependency.revision}"

        def fill(entry: Path) -> None:
            announce(f"downloading the library {described}")
            git.clone_revision(location, dependency.revision, entry / dependency.name)

        if dependency not in self._checkouts:
            store = Store(self._settings.cache_dir.resolve(), *map(Path.resolve, self._settings.shared_cache))
            try:
                entry = store.get(digest("library", location, dependency.revision, dependency.name), fill)
                self._checkouts[dependency] = entry / dependency.name
            except MachineError as error:
                failure = f"The library {described} cannot be downloaded: {error}"
                self._checkouts[dependency] = MachineError(failure)
                self.notices.append(Notice(kind=NoticeKind.NOTE, message=failure))
        return self._checkouts[dependency]

    def _note_if_moved(self, dependency: Dependency, declarer: Path) -> None:
        message = (
            f"the change moves the library {dependency.name} from {dependency.revision}, but the run keeps the base's. "
            "To test with the new one, name a checkout of it with --library"
        )
        notice = Notice(kind=NoticeKind.NOT_EXERCISED, message=message)
        if declarer == self._repository.root and dependency not in self._current and notice not in self.notices:
            self.notices.append(notice)
