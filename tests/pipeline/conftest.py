"""Runs on copies of the examples: for real, or with a script in place of the code under test."""

import csv
import io
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pytest

import ci_runner
from ci_runner.domain.case import Origin
from ci_runner.pipeline.patterns import matches, unmatched
from ci_runner.pipeline.protocol import Ended, Entry, Planned, RawResult, Unplanned

COLUMNS = (
    "testcase_name",
    "input_shapes",
    "input_dtypes",
    "output_shapes",
    "output_dtypes",
    "attributes",
    "is_enabled",
)


@dataclass(frozen=True)
class Finished:
    exit_code: int
    printed: str
    out: Path

    @property
    def document(self):
        return json.loads((self.out / "results.json").read_text(encoding="utf-8"))

    @property
    def verdict(self):
        return self.document["verdict"], self.exit_code

    @property
    def cases(self):
        results = self.document["results"]
        assert len({(it["operator"], it["soc"], it["case"]) for it in results}) == len(results)
        return {result["case"]: result for result in results}

    @property
    def statuses(self):
        return {name: result["status"] for name, result in self.cases.items()}

    def notices(self, kind):
        return [notice["message"] for notice in self.document["notices"] if notice["kind"] == kind]


@pytest.fixture
def run(cli, examples, tmp_path):
    numbers = count()

    def invoke(*arguments, out=None, env=None):
        out = out or tmp_path / f"out{next(numbers)}"
        done = cli("run", "--repo", examples, "--backend", "cpu", "--out", out, *arguments, env=env)
        return Finished(done.exit_code, done.stdout + done.stderr, out)

    return invoke


@pytest.fixture
def spawn(examples, tmp_path):
    """Starts a run as a process of its own. Gives the process, and a function that waits for its end."""
    started = []

    def start(*arguments, through=(), cwd=None):
        out = tmp_path / "spawned"
        command = [*through, sys.executable, "-m", "ci_runner", "run", "--repo", examples, "--backend", "cpu"]
        process = subprocess.Popen(
            [*command, "--out", out, *arguments],
            cwd=cwd,
            env={**os.environ, "PYTHONPATH": str(Path(ci_runner.__file__).parent.parent)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        started.append(process)

        def wait():
            printed, _ = process.communicate(timeout=600)
            return Finished(process.returncode, printed, out)

        return process, wait

    yield start
    for process in started:
        process.kill()
        process.communicate()


class ScaledAdd:
    """The example `scaled_add`, to plant faults in. Its rows are float32 and scaled, so that all share one build."""

    path = "math/scaled_add"
    kernel = f"{path}/op_kernel/scaled_add.h"
    tiling = f"{path}/op_host/scaled_add_tiling.cpp"
    definition = f"{path}/op_host/scaled_add_def.cpp"
    golden = f"{path}/tests/assets/golden.py"
    case_file = f"{path}/tests/st/arch22/ttk_kernel_scaled_add_st.csv"

    def __init__(self, checkout):
        self._checkout = checkout

    def rows(self, *names, **special):
        """Plain rows, then rows whose `alpha`, `shape` or `enabled` is given as a dict."""
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(COLUMNS)
        for name, given in {**{name: {} for name in names}, **special}.items():
            shape, alpha = given.get("shape", "(100,)"), {"alpha": given.get("alpha", 2.0)}
            dtype = "('float32',)"
            writer.writerow((name, f"({shape}, {shape})", dtype, f"({shape},)", dtype, alpha, given.get("enabled", 1)))
        self._checkout.write(self.case_file, text.getvalue())

    def in_kernel(self, code):
        self._checkout.replace(self.kernel, "void Process() {\n", f"void Process() {{\n{code}\n")

    def in_golden(self, **statements):
        """Lets the golden execute a statement first, in the case of that name."""
        planted = "".join(
            f"    if kwargs['testcase_name'] == {name!r}:\n        {statement}\n"
            for name, statement in statements.items()
        )
        self._checkout.replace(self.golden, "**kwargs):\n", f"**kwargs):\n    import os, signal, sys, time\n{planted}")


@pytest.fixture
def scaled_add(examples):
    return ScaledAdd(examples)


class Script:
    """An executor that runs nothing, for the fine points of the gate.

    `head` and `base` give, by operator, a raw result for each case name, or one raw result for an operator that does
    not build. An operator that they leave out has the one case `fine`, which passes.
    """

    def __init__(self, root, passed):
        self.head, self.base, self.origin, self.edited_rows = {}, {}, Origin.OWN, set()
        self.plans, self.files, self.replayed = [], set(), {}
        self._root, self._passed = root, passed

    def __enter__(self):
        return self

    def __exit__(self, *error):
        pass

    def execute(self, plan, stop):
        self.plans.append(plan)
        self.files = {path.relative_to(plan.root).as_posix() for path in plan.root.rglob("*.*")}
        is_head = plan.root == self._root
        for index, target in enumerate(plan.targets):
            cases = (self.head if is_head else self.base).get(target.operator, {"fine": self._passed})
            if isinstance(cases, RawResult):
                yield Unplanned(target=index, raw=cases)
                continue
            entries = target.replay or [self._entry(name, cases[name], is_head) for name in cases]
            entries = [entry for entry in entries if target.replay or matches(entry.name, plan.patterns)]
            if rerun := target.rerun:
                entries = [it for i, it in enumerate(entries) if rerun.asks_for(it) or i < rerun.samples]
            yield Planned(target=index, entries=entries, unmatched=unmatched(plan.patterns, list(cases)))
            for entry in entries:
                # A case that only the base has still passes, unless `replayed` says otherwise.
                raw = self.replayed.get(entry.name, self._passed) if target.replay else cases[entry.name]
                yield from [Ended(target=index, case=entry.name, raw=raw)] if raw else []

    def _entry(self, name, raw, is_head):
        edited = is_head and name in self.edited_rows
        runs = raw is None or raw.stage != "plan"
        fingerprint = f"{name} {edited} {runs}"
        return Entry(name=name, origin=self.origin, fingerprint=fingerprint, new=edited, case=b"" if runs else None)


@pytest.fixture
def script(monkeypatch, examples):
    comparison = {"output": "y", "standard": "mixed", "passed": True, "elements": 100}
    scripted = Script(
        examples.root, RawResult(ending="compared", stage="compare", launches=1, comparisons=[comparison])
    )
    monkeypatch.setattr("ci_runner.pipeline.execution.local.LocalExecutor", lambda root, settings: scripted)
    return scripted
