"""What the benchmarks share: copies of repositories to edit, and the cost of a command."""

import copy
import csv
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any

from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import Soc
from ci_runner.repo.repository import Repository
from ci_runner.settings import Settings, load_settings

PROJECT = Path(__file__).resolve().parent.parent
EXAMPLES = PROJECT / "examples"
COMMAND = (sys.executable, "-m", "ci_runner")
ROWS = 8

_SAMPLE = 5
_WITH_A_VERDICT = (0, 1, 4)
# An installed package has its bytecode.
_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
# A child's peak memory starts at its parent's, so a small process stands in between.
_METER = """
import os, sys, time
began = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - began, usage.ru_maxrss / 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float
    """The peak of its largest process."""


def cost(command: Sequence[object], cwd: Path = PROJECT, exits: Sequence[int] = (0,)) -> Cost:
    argv = [sys.executable, "-S", "-c", _METER, *map(str, command)]
    done = subprocess.run(argv, cwd=cwd, env=_ENVIRONMENT, capture_output=True, text=True, errors="replace")
    if done.returncode not in exits:
        sys.exit(f"{' '.join(argv[4:])} failed:\n{done.stderr[-4000:]}")
    return Cost(*map(float, done.stdout.split()))


def commit(root: Path) -> None:
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid", "-c", "gc.auto=0"]
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Begin", "--no-gpg-sign"], ["status", "-s"]):
        cost(["git", *identity, *arguments], root)


class Workspace:
    def __init__(
        self, scratch: Path, repo: Path, operators: Sequence[str], libraries: Sequence[Path], *, tiny: bool
    ) -> None:
        self.scratch, self.tiny = scratch, tiny
        self.rounds = 1 if tiny else 3
        self._source, self._named, self._libraries = repo, operators, libraries

    def size(self, full: int) -> int:
        return max(full // 256, 1) if self.tiny else full

    def median(self, measure: Callable[[], float]) -> float:
        return statistics.median(measure() for _ in range(self.rounds))

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    @cached_property
    def repository(self) -> Repository:
        """A copy of the one that was named."""
        root = self._copy(self._source)
        return Repository(root, load_settings(root, {}).soc_table)

    @cached_property
    def settings(self) -> Settings:
        # With any library named, a run downloads none.
        libraries = self._libraries or load_settings(self.repository.root, {}).library or [self.folder()]
        return load_settings(self.repository.root, {"backend": "cpu", "library": libraries, "max_cases": ROWS})

    @cached_property
    def targets(self) -> list[tuple[Operator, Soc]]:
        """Its operators, each on the first modelled SoC that it registers."""
        repository = self.repository
        socs = [soc for soc in repository.socs.socs if soc.chip]
        operators = list(map(repository.find, self._named)) or repository.operators
        found = [(it, soc) for it in operators if (soc := next((soc for soc in socs if soc.name in it.socs), None))]
        if not found:
            sys.exit(f"no operator of {self._source} registers a modelled SoC. Name others with --repo or --op.")
        return found if self._named else Random(0).sample(found, min(len(found), _SAMPLE))

    def verdict(self, cache: Path, *arguments: object) -> float:
        """The seconds of a run on that copy."""
        libraries = [word for library in self.settings.library for word in ("--library", library)]
        command = self._run(self.repository.root, cache, "--max-cases", ROWS, *libraries, *arguments)
        return cost(command, exits=_WITH_A_VERDICT).seconds

    def example(self, operator: str, rows: Sequence[Mapping[str, object]], jobs: int = 1) -> tuple[Cost, list[Any]]:
        """Runs an example operator with these rows in place of its own. They must pass. Gives their results too."""
        shutil.rmtree(folder := self._examples / operator / "tests/st")
        folder.mkdir()
        with (folder / "cases.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, ["testcase_name", *rows[0]])
            writer.writeheader()
            writer.writerows({"testcase_name": f"case_{index}", **row} for index, row in enumerate(rows))
        soc = next(iter(Repository(self._examples, Settings().soc_table).find(operator).socs))
        spent = cost(self._run(self._examples, self.scratch / "cache", "--op", operator, "--soc", soc, "--jobs", jobs))
        document = json.loads((self.scratch / "out/results.json").read_bytes())
        if document["verdict"] != "passed":
            sys.exit(f"{operator} is {document['verdict']}: {document['results'][0]['reason']}")
        return spent, document["results"]

    def edited(self, edits: Mapping[str, Callable[[str], str]]) -> "Workspace":
        """A workspace with examples of its own, in which these files are changed."""
        other = copy.copy(self)
        other._examples = root = self._copy(EXAMPLES)
        for name, edit in edits.items():
            (root / name).write_text(edit((root / name).read_text()))
        return other

    @cached_property
    def _examples(self) -> Path:
        return self._copy(EXAMPLES)

    def _copy(self, root: Path) -> Path:
        if not root.is_dir():
            sys.exit(f"{root} is no folder. Name a repository with --repo.")
        left_out = shutil.ignore_patterns(".git", "npu-kernel-ci-results")
        return Path(shutil.copytree(root, self.folder() / root.resolve().name, symlinks=True, ignore=left_out))

    def _run(self, root: Path, cache: Path, *arguments: object) -> list[object]:
        places = ("--repo", root, "--cache-dir", cache, "--out", self.scratch / "out")
        return [*COMMAND, "run", "--backend", "cpu", *places, *arguments]


def row(arrays: Sequence[Any], output: tuple[int, ...], **attributes: object) -> dict[str, object]:
    """Of a case whose inputs are like these arrays, and span their values."""
    return {
        "input_shapes": tuple(array.shape for array in arrays),
        "input_dtypes": tuple(array.dtype.name for array in arrays),
        "input_data_ranges": tuple((array.min().item(), array.max().item()) for array in arrays),
        "output_shapes": (output,),
        "output_dtypes": (arrays[0].dtype.name,),
        "attributes": attributes,
    }
