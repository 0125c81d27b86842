"""An item for each row of an operator. Collecting builds nothing, and runs none of the repository's code."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import pytest

from ci_runner.cases.rows.discovery import is_for, operator_rows, uniquely_named
from ci_runner.domain.case_files import CASE_SUFFIXES
from ci_runner.domain.errors import FatalError
from ci_runner.domain.operator import Operator
from ci_runner.domain.status import Status
from ci_runner.pipeline.on_demand import Answer, OnDemand, broken
from ci_runner.pipeline.plan.scope import OperatorJob
from ci_runner.pipeline.protocol import WHOLE_OPERATOR
from ci_runner.pytest_plugin.reporting import ITEM_RESULT, ItemResult
from ci_runner.repo.parsers.cpp import SOURCE_SUFFIXES
from ci_runner.repo.root import root_of
from ci_runner.repo.tree import within
from ci_runner.reports.escaping import inert, one_line
from ci_runner.reports.outcome import tally
from ci_runner.settings import load_settings

_WORST_FIRST = (Status.FAILED, Status.ERROR, Status.UNCOMPARED, Status.PASSED, Status.SKIPPED)
_NODE_ID_SYNTAX = str.maketrans("[]:", "()_")
"""pytest parses these characters in a node id, so `--lf` would not find an item whose name has them."""
_MAY_SKIP = ("skip", "skipif", "xfail")
_UPCOMING = pytest.StashKey[Sequence[str]]()


@dataclass(frozen=True)
class _Wanted:
    session: OnDemand
    job: OperatorJob
    case: str
    line: int


class Collection:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._sessions = ExitStack()
        self._session = cache(self._open)
        self._root = cache(lambda folder: root_of(folder, config.rootpath.resolve()))
        self._wanted = cache(_wanted_by_file)
        config.add_cleanup(self._sessions.close)

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        if not file_path.name.lower().endswith((*CASE_SUFFIXES, *SOURCE_SUFFIXES)):
            return None
        folder = file_path.parent.resolve()
        root = self._root(folder)
        file = (folder / file_path.name).relative_to(root).as_posix()
        try:
            session = self._session(root)
            wanted = [it for op in _operators(session, file) for it in self._wanted(session, op).get(file, ())]
        except FatalError as error:
            raise pytest.UsageError(f"npu-kernel-ci: {error}") from None
        return CaseFile.from_parent(parent, path=file_path, wanted=wanted) if wanted else None

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """Lets an operator's items run in parallel, unless xdist distributes them or `--maxfail` is set."""
        if hasattr(self._config, "workerinput") or self._config.getoption("maxfail"):
            return
        for job, group in groupby(session.items, lambda item: item.wanted.job if isinstance(item, CaseItem) else None):
            items = [item for item in group if job and not any(map(item.get_closest_marker, _MAY_SKIP))]
            if items:
                items[0].stash[_UPCOMING] = [item.wanted.case for item in items if isinstance(item, CaseItem)]

    def _open(self, root: Path) -> OnDemand:
        session = OnDemand(root, load_settings(root, {}), self._config.invocation_params.dir)
        return self._sessions.enter_context(session)


def _operators(session: OnDemand, file: str) -> Iterator[Operator]:
    repository = session.repository
    if (folder := repository.layout.owner(file)) is not None:
        yield from (operator for operator in repository.operators_in(folder) if operator.path not in repository.bare)
    yield from (it for it in repository.bare.values() if within(file, it.folder) or file == _anchor(it))


def _anchor(operator: Operator) -> str | None:
    return operator.bare.source if operator.bare else operator.definition


def _wanted_by_file(session: OnDemand, operator: Operator) -> dict[str | None, list[_Wanted]]:
    """An operator without rows is one item, since only a build tells which cases it borrows or generates."""
    found: dict[str | None, list[_Wanted]] = defaultdict(list)
    rows = operator_rows(session.repository.root, operator)
    for job in session.jobs(operator):
        own = uniquely_named([row for row in rows if is_for(row, job.soc, session.repository.socs)])
        if any(row.level == "kernel" for row in own):
            for row in own:
                found[row.file].append(_Wanted(session, job, row.name, row.line))
        else:
            found[_anchor(operator)].append(_Wanted(session, job, WHOLE_OPERATOR, 1))
    return found


class CaseFile(pytest.File):
    def __init__(self, *, wanted: Sequence[_Wanted], **arguments: Any) -> None:
        super().__init__(**arguments)
        self._wanted = wanted

    def collect(self) -> Iterator[pytest.Item]:
        for wanted in self._wanted:
            case = "all_cases" if wanted.case == WHOLE_OPERATOR else inert(one_line(wanted.case))
            name = f"{wanted.job.operator.name}-{wanted.job.soc.name}-{case}".translate(_NODE_ID_SYNTAX)
            yield CaseItem.from_parent(self, name=name, wanted=wanted)


class CaseItem(pytest.Item):
    def __init__(self, *, wanted: _Wanted, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.wanted = wanted
        self._failure = ""

    def setup(self) -> None:
        """The case runs during setup, since that is how pytest can report an error as well as a failure."""
        wanted = self.wanted
        try:
            answers = list(wanted.session.answers(wanted.job, wanted.case, self.stash.get(_UPCOMING, ())))
        except FatalError as error:
            self.session.shouldfail = f"npu-kernel-ci: {error}"
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        item_result = self.stash[ITEM_RESULT] = _item_result(wanted, answers)
        self.user_properties += [("backend", wanted.session.backend.name), ("status", item_result.status)]
        self._failure = broken(answers)
        if log := "".join(answer.log for answer in answers):
            self.add_report_section("setup", "log", inert(log))
        if item_result.status == Status.ERROR:
            pytest.fail(self._failure, pytrace=False)
        if item_result.status == Status.SKIPPED:
            pytest.skip(item_result.reason)

    def runtest(self) -> None:
        if self._failure:
            pytest.fail(self._failure, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.wanted.line - 1, self.name


def _item_result(wanted: _Wanted, answers: Sequence[Answer]) -> ItemResult:
    target, backend = f"{wanted.job.operator.path} on {wanted.job.soc.name}", wanted.session.backend.name
    if not answers:
        return ItemResult(target, backend, Status.SKIPPED.value, "the settings leave it out", tested=False)
    worst = min((answer.result for answer in answers), key=lambda result: _WORST_FIRST.index(result.status))
    counts = tally(answer.result for answer in answers) if len(answers) > 1 else ""
    reason = inert(one_line(": ".join(filter(None, (counts, worst.reason)))))
    return ItemResult(target, backend, worst.status.value, reason, any(answer.tested for answer in answers))
