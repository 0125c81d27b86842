"""Each built-in reference gives the values of a source other than its own formula."""

import inspect
from collections import defaultdict
from dataclasses import replace
from math import inf

import numpy as np
import pytest

pytest.importorskip("torch")

import torch

from ci_runner.cases.goldens.references.entry import CONTEXT
from ci_runner.cases.goldens.references.evaluation import NotCovered
from ci_runner.cases.goldens.references.table import REFERENCES
from ci_runner.domain.case import flatten
from ci_runner.domain.dtypes import find_dtype
from tests.cases.references.expectation import Expectation, floats, integers, noise
from tests.cases.references.expectations import activations, arithmetic, lists, losses, norms, optimisers, structure

EXPECTATIONS = [
    expectation
    for module in (activations, arithmetic, lists, losses, norms, optimisers, structure)
    for expectation in module.EXPECTATIONS
]

each_entry = pytest.mark.parametrize("reference", REFERENCES, ids=lambda reference: reference.names.split()[0])


@pytest.fixture(scope="module")
def expectations_of():
    found = defaultdict(list)
    for expectation in EXPECTATIONS:
        if match := expectation.match():
            found[id(match.reference)].append(expectation)
    return lambda reference: found[id(reference)]


@pytest.mark.parametrize("expectation", EXPECTATIONS, ids=str)
def test_a_reference_gives_the_right_answers_and_no_others(expectation):
    assert expectation.match(), "no entry stands for this operator"
    expectation.check()


def gaps(reference, expectations):
    """What the expectations of an entry leave unchecked."""
    for name in set(reference.names.split()) - {expectation.operator for expectation in expectations}:
        yield f"the name {name}"
    if reference.integers and not any(next(flatten(each.arrays)).dtype.kind in "biu" for each in expectations):
        yield "integer inputs"
    settings = [
        {each.match().attributes[name]: value for name, value in each.attributes.items()} for each in expectations
    ]
    for name, parameter in inspect.signature(reference.formula).parameters.items():
        if parameter.kind is not parameter.KEYWORD_ONLY or name in CONTEXT:
            continue
        if all(setting.get(name, parameter.default) == parameter.default for setting in settings):
            yield f"a value of {name} other than the default"
        if parameter.default is not parameter.empty and all(name in setting for setting in settings):
            yield f"an operator without {name}"


def test_each_entry_has_expectations_for_each_name_each_attribute_and_integers(expectations_of):
    missing = [(entry.names, gap) for entry in REFERENCES for gap in gaps(entry, expectations_of(entry))]
    assert not missing, "add them in tests/cases/references/expectations/"


def in_float32(parameter):
    return replace(parameter, dtypes=(find_dtype("float32"),)) if parameter.dtypes[0].name == "float64" else parameter


@each_entry
def test_an_entry_gives_finite_outputs_for_its_own_generated_cases(sketch, expectations_of, reference):
    fullest = max(expectations_of(reference), key=lambda expectation: len(expectation.attributes))
    signature = fullest.signature()
    op = sketch(fullest.operator, infer=lambda case: (None,) * len(case.outputs))
    op.signature = replace(
        signature, inputs=tuple(map(in_float32, signature.inputs)), outputs=tuple(map(in_float32, signature.outputs))
    )
    for case in op.plan()[:3]:
        steps = op.steps(case)
        golden = steps.golden(steps.inputs())
        assert golden, steps.why_uncompared
        assert [array.size for array in golden.outputs] == [tensor.elements for tensor in flatten(case.outputs)]
        assert all(np.isfinite(array).all() for array in golden.outputs)


def answers(operator, output, inputs, **attributes):
    (found,) = Expectation(operator, lambda *_, **__: output, inputs, attributes).answers()
    return found


def test_each_form_of_gelu_is_close_to_the_exact_one():
    x = torch.linspace(-8, 8, 1601, dtype=torch.float64)
    for form in answers("gelu", x, {"x": x}):
        np.testing.assert_allclose(form, torch.nn.functional.gelu(x), rtol=0, atol=1e-3)


@pytest.mark.parametrize("dtype", [torch.int8, torch.uint8, torch.int32, torch.int64], ids=str)
def test_a_float_beyond_every_integer_may_saturate_on_its_own_side(dtype):
    x, limits = floats(inf, 1e30, 2.0**63, -1e30, -inf), torch.iinfo(dtype)
    found = answers("cast", torch.zeros(5, dtype=dtype), {"x": x})
    assert found[-1].tolist() == [limits.max] * 3 + [limits.min] * 2


@pytest.mark.parametrize(
    ("operator", "output", "inputs", "attributes"),
    [
        ("greater", torch.zeros(4, dtype=torch.bool), {"x1": arithmetic.WORDS, "x2": arithmetic.WORDS}, {}),
        ("div", noise(2), {"x1": noise(2), "x2": noise(2)}, {"mode": -1}),
        ("soft_margin_loss", noise(1), {"x": noise(2), "y": noise(2)}, {"reduction": -1}),
        ("mse_loss", noise(1), {"x": noise(2), "y": noise(2)}, {"reduction": "median"}),
        ("softmax", noise(2, 2), {"x": noise(2, 2)}, {"axes": (0, 1)}),
        ("diag_part", noise(3), {"x": noise(4, 3)}, {}),
        ("floor_div", integers(0), {"x1": integers(1), "x2": integers(0)}, {}),
        ("reduce_mean", integers(0), {"x": integers(1, 2)}, {"axes": 0}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_reference_gives_no_answer_where_it_knows_none(operator, output, inputs, attributes):
    with pytest.raises(NotCovered):
        answers(operator, output, inputs, **attributes)


@pytest.mark.parametrize(
    ("operator", "inputs"), [("axpy", "x1 x2"), ("axpy", "x y"), ("masked_scale", "x mask"), ("nan_to_num", "x")]
)
def test_no_value_is_made_up_for_an_attribute_that_the_operator_lacks(operator, inputs):
    assert not Expectation(operator, lambda x, *_: x, dict.fromkeys(inputs.split(), noise(2)), {}).match()
