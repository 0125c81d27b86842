"""The results of a run as they come in, with the files that go with them."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ci_runner.cases.case_list import row_names
from ci_runner.domain.results import CaseResult, Notice, NoticeKind
from ci_runner.pipeline.execution.plan_log import TargetLog
from ci_runner.pipeline.gate.acceptance import Acceptances
from ci_runner.pipeline.gate.baseline import Baseline
from ci_runner.pipeline.gate.grader import Files, Grader
from ci_runner.pipeline.gate.reproduce import Reproducer
from ci_runner.pipeline.patterns import matches, unmatched
from ci_runner.pipeline.plan.scope import OperatorJob, Request
from ci_runner.pipeline.protocol import WHOLE_OPERATOR, Ended, Entry, Target, Unplanned
from ci_runner.pipeline.results.folder import ResultsFolder

_ARRAY_BYTES = 128 << 20


class ResultCollector:
    def __init__(self, request: Request, folder: ResultsFolder, acceptances: Acceptances, cwd: Path) -> None:
        self._request, self._acceptances = request, acceptances
        self._folder = folder
        self._socs = request.settings.soc_table
        self._reproducer = Reproducer(request.root, request.settings, cwd)
        self._files: dict[tuple[str, str, str], Files] = {}
        self._room_for_arrays = _ARRAY_BYTES
        self.results: list[CaseResult] = []
        self.notices: list[Notice] = []
        self.unmatched = set(request.patterns)
        """The `--case` globs that no case so far matches."""
        self.may_read_rows: Callable[[], bool] = lambda: True
        """Whether there is time to name the rows of an operator that was never planned."""

    def file(self, target: Target, event: Unplanned | Ended) -> None:
        """Writes a case's files at once, since the `PlanLog` keeps neither logs nor arrays."""
        key = target.operator, target.soc, event.case if isinstance(event, Ended) else WHOLE_OPERATOR
        raw, folder = event.raw, self._folder
        if raw.profile:
            folder.write_profile(key, raw.profile)
        for stem, text in raw.tables.items():
            folder.write_table(key, stem, text)
        notices = (Notice(kind=NoticeKind.NOTE, message=note) for note in raw.notes)
        self.notices += [notice for notice in notices if notice not in self.notices]
        self._room_for_arrays -= sum(map(len, raw.arrays.values()))
        arrays = raw.arrays if self._room_for_arrays >= 0 else {}
        self._files[key] = Files(
            folder.write_log(key, raw.log) if raw.log else None,
            tuple(folder.write_array(key, stem, data) for stem, data in arrays.items()),
        )

    def collect(self, job: OperatorJob, head: TargetLog, base: Baseline | None) -> Sequence[CaseResult]:
        """Grades a target whose log is complete, and gives its results."""
        patterns = self._request.patterns
        grader = Grader(self._request.settings, self._acceptances, self._reproducer, head, job.edited, base)

        def files(name: str) -> Files:
            return self._files.pop((head.target.operator, head.target.soc, name), Files())

        if head.unplanned is None:
            graded = [grader.grade(it, head.raw_results[name], files(name)) for name, it in _worth_grading(head)]
            left_empty = not graded
            missing = head.planned.unmatched if head.planned else ()
            self.unmatched.intersection_update(unmatched(missing, list(head.entries)))
        else:
            readable = (job.obstacle is None or patterns) and self.may_read_rows()
            rows = row_names(self._request.root, job.operator, job.soc, self._socs) if readable else ()
            wanted = [name for name in rows if matches(name, patterns)]
            names = wanted[: self._request.settings.max_cases] or [WHOLE_OPERATOR]
            shared = files(WHOLE_OPERATOR)
            graded = [grader.grade(Entry(name=name), head.unplanned, shared) for name in names]
            left_empty = bool(rows) and not wanted
            # Without rows, the operator's cases are not known, and any pattern may have matched a case.
            self.unmatched.intersection_update(unmatched(patterns, rows) if rows else ())
        results = [it.result for it in graded if it.is_shown]
        self.results += results
        self.notices += grader.notices(graded, left_empty=left_empty)
        return results


def _worth_grading(head: TargetLog) -> Iterator[tuple[str, Entry]]:
    """Every entry, except a declared build whose compile errors a case already shows."""
    cases = (
        head.raw_results[name] for name, entry in head.entries.items() if entry.build is None and not entry.carried
    )
    shown = {error for raw in cases for error in raw.compile_errors}
    for name, entry in head.entries.items():
        errors = head.raw_results[name].compile_errors
        if entry.build is None or not errors or not errors <= shown:
            yield name, entry
