"""Runs of the `npu` back end on a machine made of stand-ins."""

import csv
import io
import json
import shutil
import subprocess
from itertools import count

import pytest

from tests.npu.machine import STAND_INS, Machine
from tests.pipeline.conftest import Finished

SCALED_ADD = "math/scaled_add"
KERNEL = f"{SCALED_ADD}/op_kernel/scaled_add.h"


@pytest.fixture(scope="session")
def library(need, tmp_path_factory):
    file = tmp_path_factory.mktemp("stand-ins") / "library.so"
    compiler = need(shutil.which("cc"), "a C compiler on the PATH")
    subprocess.run([compiler, "-shared", "-fPIC", "-O1", STAND_INS / "libraries.c", "-o", file], check=True)
    return file


@pytest.fixture
def machine(library, tmp_path, monkeypatch):
    made = Machine(tmp_path / "machine", library)
    monkeypatch.delenv("ASCEND_RT_VISIBLE_DEVICES", raising=False)
    for name, value in made.env.items():
        monkeypatch.setenv(name, value)
    return made


def table(*rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def add_row(name, alpha=2.0):
    sides = {"input_shapes": ((100,), (100,)), "output_shapes": ((100,),)}
    dtypes = {"input_dtypes": ("float32",), "output_dtypes": ("float32",)}
    return {"testcase_name": name, **sides, **dtypes, "attributes": {"alpha": alpha}}


@pytest.fixture
def repo(examples):
    """The examples with a build.sh, and one small row for each operator."""
    shutil.copy(STAND_INS / "build.sh", examples.root)
    for file in examples.root.glob("math/*/tests/st/*/*.csv"):
        file.unlink()
    examples.write(f"{SCALED_ADD}/tests/st/cases.csv", table(add_row("fine")))
    row = {"testcase_name": "sums", "input_shapes": ((3, 8),), "input_dtypes": ("float32",), "output_dtypes": "float32"}
    examples.write("math/row_sum/tests/st/cases.csv", table(row))
    return examples


@pytest.fixture
def faults(machine, repo):
    """Gives `scaled_add` a row for each name, on which TTK shows the fault of that name, if there is one."""

    def plant(*names):
        alphas = {name: number + 0.5 for number, name in enumerate(names)}
        repo.write(f"{SCALED_ADD}/tests/st/cases.csv", table(*(add_row(*both) for both in alphas.items())))
        machine.set("faults", json.dumps({alpha: name for name, alpha in alphas.items()}))

    return plant


@pytest.fixture
def run(cli, machine, repo, tmp_path):
    """With one worker and no profiling, unless the test asks for more. The back end is left to `auto`."""
    numbers = count()

    def invoke(*arguments, env=None, root=repo):
        out = tmp_path / f"out{next(numbers)}"
        targets = () if {"--op", "--all", "--base"} & {*arguments} else ("--op", SCALED_ADD)
        options = ("--repo", root, "--out", out, "--jobs=1", "--profile-runs=0")
        done = cli("run", *options, *arguments, *targets, env=env)
        print(done.stdout, done.stderr)
        return Finished(done.exit_code, done.stdout + done.stderr, out)

    return invoke


def kinds(result):
    return [finding["kind"] for finding in result["findings"]]
