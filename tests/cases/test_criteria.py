"""Who gets the stricter default, and who keeps the vendor's formula."""

import numpy as np
import pytest

from ci_runner.domain.signature import Attribute

SMALL = {"input_data_ranges": "((-1e-6, 1e-6), (-1e-6, 1e-6))"}


def compare_zeros(op, tolerance="{}", golden="x1 + x2", **row):
    op.write(
        "assets/spec.py",
        f"class BlendTestSpec:\n    tolerance = {tolerance}\n    def golden(x1, x2): return {golden}\n",
    )
    steps = op.steps(**row)
    inputs = steps.inputs()
    (comparison,) = steps.compare([np.zeros_like(inputs[0])], steps.golden(inputs))
    return comparison.standard, comparison.passed


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ({}, ("mixed", False)),
        ({"standard": "mixed"}, ("mixed", True)),
        ({"tolerance": "{'float32': {'standard': 'mixed'}}"}, ("mixed", True)),
        ({"tolerance": "{'float32': {'atol': 1e-5}}"}, ("mixed", True)),
        ({"tolerance": "{'float32': {'rtol': 1e-2}}"}, ("mixed", False)),
        ({"tolerance": "{'float16': {'standard': 'mixed'}}"}, ("mixed", False)),
        ({"tolerance": "{'float32': {'standard': 'cross_check'}}"}, ("mixed", False)),
        ({"absolute_precision": "1e-5"}, ("close", True)),
        ({"attributes": "{'enable_hf32': True}"}, ("hf32", False)),
        ({"attributes": "{'enable_hf32': True}", "standard": "hf32"}, ("hf32", True)),
    ],
)
def test_zeros_for_small_values_pass_only_a_standard_that_somebody_chose(sketch, choice, expected):
    op = sketch(attributes=[Attribute("enable_hf32", "bool", False, False)])
    assert compare_zeros(op, **SMALL, **choice) == expected


def test_what_is_left_of_large_inputs_after_cancellation_is_not_measured_by_its_own_size(sketch):
    assert compare_zeros(sketch(), golden="(x1 + x2) * 1e-7") == ("mixed", True)
    assert compare_zeros(sketch(), golden="(x1 + x2) * 1e-6") == ("mixed", False)
