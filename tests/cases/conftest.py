"""An operator made of a signature and files alone, with Python standing in for its inference and tiling."""

import csv
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import dedent

import pytest

from ci_runner.cases.case_list import plan_cases
from ci_runner.cases.context import CaseContext
from ci_runner.cases.goldens.comparer import OutputComparer
from ci_runner.cases.goldens.golden import Golden, compute_golden
from ci_runner.cases.inputs import make_inputs
from ci_runner.domain.case import flatten
from ci_runner.domain.dtypes import find_dtype
from ci_runner.domain.operator import Operator
from ci_runner.domain.signature import Parameter, Signature
from ci_runner.domain.socs import SocTable

SOCS = SocTable()
SOC = SOCS.require("ascend910b")
DEFAULT_ROW = {
    "input_shapes": "((40,), (40,))",
    "input_dtypes": "float32",
    "output_shapes": "((40,),)",
    "output_dtypes": "float32",
}


def _parameter(text, dtypes):
    """`x`, an optional `x?`, a list `x*`, a value-dependent `x$`; then `:dtype` for one that never varies."""
    name, _, fixed = text.partition(":")
    kind = {"?": "optional", "*": "dynamic"}.get(name[-1], "required")
    types = tuple(find_dtype(fixed or dtype) for dtype in dtypes)
    return Parameter(name.rstrip("?*$"), kind, types, ("ND",) * len(types), value_dependent=name.endswith("$"))


@dataclass
class CaseSteps:
    """The steps that a worker takes for one case, without the launch."""

    context: CaseContext

    def inputs(self):
        return make_inputs(self.context)

    def golden(self, inputs):
        golden = compute_golden(self.context, inputs)
        return golden if isinstance(golden, Golden) else None

    @property
    def why_uncompared(self):
        return compute_golden(self.context, self.inputs()).reason

    def comparer(self, outputs, golden):
        return OutputComparer(self.context, outputs, golden)

    def compare(self, outputs, golden):
        return self.comparer(outputs, golden).comparisons


@dataclass
class Sketch:
    root: Path
    operator: Operator
    signature: Signature
    infer: object = field(default=lambda case: (next(flatten(case.inputs)).shape,) * len(case.outputs))
    probe: object = field(default=lambda case: None)

    def write(self, path, text):
        file = self.root / self.operator.path / "tests" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(dedent(text), encoding="utf-8")
        return file

    def rows(self, *rows, path="st/cases.csv"):
        rows = [{"testcase_name": f"case{number}", **DEFAULT_ROW, **row} for number, row in enumerate(rows)]
        with self.write(path, "").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list({name: None for row in rows for name in row}))
            writer.writeheader()
            writer.writerows(rows)
        return self

    def golden(self, text):
        """`text` defines a function called `golden`."""
        self.write(
            "assets/golden.py",
            f"import numpy as np\n__golden__ = {{'kernel': {{'{self.operator.name}': 'golden'}}}}\n{dedent(text)}",
        )
        return self

    def plan(self, socs=SOCS):
        return plan_cases(self.root, self.operator, SOC, socs, self.signature, self.infer, self.probe)

    def case(self, **row):
        (case,) = self.rows(row).plan()
        return case

    def steps(self, case=None, *, seed=0, standard=None, **row):
        case = case or self.case(**row)
        return CaseSteps(CaseContext(self.root, self.operator, SOC, self.signature, case, seed, standard))


@pytest.fixture
def sketch(tmp_path):
    def make(name="blend", inputs="x1 x2", outputs="y", attributes=(), dtypes=("float32", "float16"), **more):
        sides = (tuple(_parameter(text, dtypes) for text in side.split()) for side in (inputs, outputs))
        op_type = name.title().replace("_", "")
        operator = Operator(f"math/{name}", name, (SOC.name,), op_type)
        return Sketch(tmp_path, operator, Signature(op_type, *sides, tuple(attributes)), **more)

    return make
