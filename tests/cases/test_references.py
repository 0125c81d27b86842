"""The built-in references."""

import inspect
from importlib.util import find_spec

import numpy as np
import pytest

from ci_runner.cases.references.entry import CONTEXT
from ci_runner.cases.references.table import REFERENCES
from ci_runner.domain.case import flatten
from ci_runner.domain.signature import Attribute

TYPES = {bool: "bool", int: "int", float: "float", str: "string", tuple: "list_int"}


@pytest.fixture(autouse=True)
def _torch(need):
    need(find_spec("torch"), "torch")


def verdicts(op, kernel):
    found = []
    for case in op.plan()[:4]:
        trial = op.trial(case)
        inputs = trial.inputs()
        found += [comparison.passed for comparison in trial.compare([kernel(*inputs)], trial.golden(inputs))]
    return found


def declared(reference):
    """A definition that the entry stands for."""
    inputs, attributes = [], []
    listed = reference.names.startswith(("accumulate", "foreach"))
    outputs = ["out*" if reference.names.startswith("foreach") else "out", "second", "third"][: reference.outputs]
    classes = reference.names in ("nll_loss", "cross_entropy_grad")
    for name, parameter in inspect.signature(reference.formula).parameters.items():
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            index = name in ("index", "indices", "num", "dims", "paddings") or (name == "target" and classes)
            inputs.append(f"{name}:int64" if index else name + "*" * (name in ("x", "other") and listed))
        elif name not in CONTEXT:
            sample = reference.samples.get(name, (parameter.default,))[0]
            kind = ("list_int" if name == "shape" else "int") if callable(sample) else TYPES.get(type(sample))
            attributes += [Attribute(name, kind, False)] if kind else []
    return {
        "inputs": " ".join(inputs),
        "outputs": " ".join(outputs),
        "attributes": attributes,
    }


@pytest.mark.parametrize("reference", REFERENCES, ids=lambda reference: reference.names.split()[0])
def test_each_entry_gives_finite_outputs_for_its_own_generated_cases(sketch, reference):
    dtype = "int32" if reference.integers else "float32"
    op = sketch(
        reference.names.split()[0],
        **declared(reference),
        dtypes=[dtype],
        infer=lambda case: (None,) * len(case.outputs),
    )
    for case in op.plan()[:3]:
        trial = op.trial(case)
        golden = trial.golden(trial.inputs())
        assert golden, trial.why_uncompared
        assert [array.size for array in golden.outputs] == [tensor.elements for tensor in flatten(case.outputs)]
        assert all(np.isfinite(array).all() for array in golden.outputs)


def test_a_reference_passes_a_right_kernel_fails_a_wrong_one_and_is_named(sketch):
    op = sketch("sub_v2")
    assert all(verdicts(op, np.subtract))
    assert not any(verdicts(op, lambda x1, x2: x2 - x1)[1:])
    trial = op.trial(op.plan()[0])
    assert trial.golden(trial.inputs()).source == "built-in reference sub"


@pytest.mark.parametrize(
    "parts",
    [
        {"name": "sub_and_more"},
        {"inputs": "y x"},
        {"inputs": "x1 x2 x3"},
        {"outputs": "y carry"},
        {"attributes": [Attribute("alpha", "float", False, 1.0)]},
    ],
)
def test_it_applies_only_where_name_inputs_outputs_and_attributes_all_match(sketch, parts):
    op = sketch(**{"name": "sub", **parts})
    trial = op.trial(op.plan()[1])
    assert trial.golden(trial.inputs()) is None


def test_the_operators_own_golden_comes_first(sketch):
    assert all(verdicts(sketch("sub").golden("def golden(x1, x2): return x1 * x2"), np.multiply))


def test_an_integer_variant_of_a_float_function_is_left_uncompared(sketch):
    op = sketch("sqrt", inputs="x", dtypes=["int32"])
    trial = op.trial(op.plan()[1])
    assert trial.golden(trial.inputs()) is None
    assert "does not say what the operator does with int32" in trial.why_uncompared


@pytest.mark.parametrize(("inside", "passed"), [(np.less, True), (np.less_equal, True), (np.greater, False)])
def test_either_side_of_a_kink_is_right(sketch, inside, passed):
    op = sketch("hardtanh_grad", inputs="result grad", dtypes=["bfloat16"])
    assert all(verdicts(op, lambda x, grad: grad * inside(abs(x), 1))) is passed


def test_an_integer_overflow_may_wrap_or_saturate(sketch):
    op = sketch("sub", dtypes=["uint8"])
    assert all(verdicts(op, np.subtract))
    assert all(verdicts(op, lambda x1, x2: x1 - np.minimum(x1, x2)))
    assert not all(verdicts(op, lambda x1, x2: np.maximum(x1, x2) - np.minimum(x1, x2)))
