"""Splitting a selection by estimated cost, in the same way on every machine."""

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ci_runner import __version__
from ci_runner.cache.store import digest
from ci_runner.domain.case_files import CASE_SUFFIXES
from ci_runner.domain.operator import Operator
from ci_runner.pipeline.plan.scope import OperatorJob, Request, Scope
from ci_runner.repo.git import head_commit
from ci_runner.repo.repository import Repository
from ci_runner.repo.tree import join
from ci_runner.settings import CLEARS

# Rough figures for a hosted runner's core. Only their ratios decide which operator goes where.
_BUILD_SECONDS = 5
_SOURCE_BYTES_PER_SECOND = 20_000
_CASE_BYTES_PER_SECOND = 2_000

_SHARD_SECONDS = 300
_MOST_JOBS = 256
"""GitHub's limit for a matrix."""

_SHAPE_A_RUN = {
    "seed",
    "standard",
    "max_cases",
    "repeat",
    "fail_on",
    "strict",
    "max_growth",
    "allow_untested",
    "known_failures",
    "suites",
    *CLEARS,
}


def own_part(repository: Repository, scope: Scope, index: int, count: int) -> Scope:
    """What one shard runs. Notices that belong to no selected operator are in every part."""
    seconds = _estimated_seconds(repository, scope.jobs)
    loads = [(0, shard) for shard in range(1, min(count, len(scope.affected)) + 1)]
    own = set()
    # Each operator, the most expensive first, goes where there is least work so far.
    for path in sorted((it.operator.path for it in scope.affected), key=lambda path: (-seconds[path], path)):
        load, shard = loads[0]
        heapq.heapreplace(loads, (load + seconds[path], shard))
        if shard == index:
            own.add(path)
    elsewhere = {it.operator.path for it in scope.affected} - own
    return replace(
        scope,
        affected=tuple(it for it in scope.affected if it.operator.path in own),
        jobs=tuple(job for job in scope.jobs if job.operator.path in own),
        notices=tuple(notice for notice in scope.notices if notice.operator not in elsewhere),
    )


def job_matrix(repository: Repository, scope: Scope, most_shards: int) -> list[tuple[str, str]]:
    """Pairs of a SoC and a shard. The SoC is empty if none was asked for."""
    by_soc = {soc.name: [job for job in scope.jobs if job.soc == soc] for soc in scope.socs} or {"": list(scope.jobs)}
    if not (scope.jobs or scope.notices or (scope.selection and scope.selection.lint)):
        return []
    matrix = []
    for soc, jobs in by_soc.items():
        seconds = _estimated_seconds(repository, jobs)
        count = max(
            1, min(math.ceil(seconds.total() / _SHARD_SECONDS), len(seconds), most_shards, _MOST_JOBS // len(by_soc))
        )
        matrix += [(soc, f"{index}/{count}") for index in range(1, count + 1)]
    return matrix


def _estimated_seconds(repository: Repository, jobs: Iterable[OperatorJob]) -> Counter[str]:
    seconds: Counter[str] = Counter()
    for job in jobs:
        if job.obstacle is None:
            sizes = {file: (repository.root / file).stat().st_size for file in _files(repository, job.operator)}
            cases = sum(size for file, size in sizes.items() if file.endswith(CASE_SUFFIXES))
            sources = sum(sizes.values()) - cases
            seconds[job.operator.path] += (
                _BUILD_SECONDS + sources // _SOURCE_BYTES_PER_SECOND + cases // _CASE_BYTES_PER_SECOND
            )
    return seconds


def run_identity(repository: Repository, request: Request, scope: Scope, backend: str) -> str:
    """Equal for the shards of one run, whichever SoC each is for."""
    files = {file for affected in scope.affected for file in _files(repository, affected.operator)}
    return digest(
        __version__,
        backend,
        request.settings.model_dump_json(include=_SHAPE_A_RUN),
        repr((request.patterns, [(affected.operator.path, affected.edited) for affected in scope.affected])),
        head_commit(repository.root) or "",
        scope.selection.base_commit if scope.selection else "",
        *(digest(file, repository.tree.read(file)) for file in sorted(files)),
    )


def _files(repository: Repository, operator: Operator) -> Iterator[str]:
    for folder in ("op_host", "op_kernel", "tests"):
        for file in repository.tree.walk(join(operator.folder, folder), ("ut", "op_api")):
            if file.endswith((".cpp", ".h", ".py", *CASE_SUFFIXES)):
                yield file
