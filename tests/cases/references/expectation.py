"""What a built-in reference must give for one operator and one set of inputs, from a source other than its formula."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from math import inf, nan

import numpy as np
import torch

from ci_runner.cases.goldens.references.evaluation import evaluate
from ci_runner.cases.goldens.references.table import find_reference
from ci_runner.cases.tensors import to_numpy
from ci_runner.domain.case import Case, TensorSpec, each, flatten
from ci_runner.domain.dtypes import dtype_of
from ci_runner.domain.operator import Operator
from ci_runner.domain.signature import Attribute, Parameter, Signature

_TYPES = {bool: "bool", int: "int", float: "float", str: "string", tuple: "list_int"}


@dataclass(frozen=True)
class Expectation:
    operator: str
    function: Callable
    """Takes the inputs in order and the attributes by name. Several outputs are a tuple; a tensor list is a list."""
    inputs: dict
    attributes: dict
    also: tuple[Callable, ...] = ()
    """Functions for the other right answers. The reference must give each of them, and no further one."""
    tolerance: float = 1e-12

    def __str__(self):
        first = next(flatten(self.arrays))
        settings = [f"{name}={value}" for name, value in self.attributes.items()]
        return "-".join([self.operator, *self.inputs, first.dtype.name, *settings])

    @property
    def arrays(self):
        return _as_arrays(self.inputs.values())

    def outputs(self, function=None):
        result = (function or self.function)(*self.inputs.values(), **self.attributes)
        return _as_arrays(result if isinstance(result, tuple) else (result,))

    def signature(self):
        inputs = tuple(map(_parameter, self.inputs, self.arrays))
        outputs = tuple(_parameter(f"out{number}", slot) for number, slot in enumerate(self.outputs()))
        attributes = tuple(Attribute(name, _TYPES[type(value)], False) for name, value in self.attributes.items())
        return Signature(self.operator, inputs, outputs, attributes)

    def match(self):
        operator = Operator(f"math/{self.operator}", self.operator, (), self.operator)
        return find_reference(operator, self.signature())

    def answers(self):
        """The reference's answers for each output tensor."""
        case = Case("case", each(self.arrays, _spec), each(self.outputs(), _spec), self.attributes)
        return evaluate(self.match(), self.signature(), case, self.arrays)

    def check(self):
        right = [flatten(self.outputs(function)) for function in (self.function, *self.also)]
        for answers, *expected in zip(self.answers(), *right, strict=True):
            answers = np.stack([answer.ravel() for answer in answers])
            expected = np.stack([array.ravel() for array in expected])
            if expected.dtype.kind in "fc":
                close = np.isclose(answers[:, None], expected, self.tolerance, self.tolerance, equal_nan=True)
            else:
                close = answers[:, None] == expected
            assert close[0, 0].all(), f"the first answer is {answers[0]}, not {expected[0]}"
            assert close.any(axis=1).all(), f"it accepts {answers}, but only {expected} are right"
            assert close.any(axis=0).all(), f"it accepts only {answers}, but {expected} are right"


def _as_arrays(values):
    return tuple(tuple(map(to_numpy, value)) if isinstance(value, list) else to_numpy(value) for value in values)


def _spec(array):
    return TensorSpec(array.shape, dtype_of(array.dtype))


def _parameter(name, slot):
    kind = "dynamic" if isinstance(slot, tuple) else "required"
    return Parameter(name, kind, (dtype_of(next(flatten([slot])).dtype),), ("ND",))


def expect(operators, function, inputs, *settings, **options):
    """One expectation for each operator, each dict of inputs, and each dict of attributes in `settings`."""
    inputs = inputs if isinstance(inputs, list) else [inputs]
    combinations = product(operators.split(), inputs, settings or [{}])
    return [Expectation(name, function, given, attributes, **options) for name, given, attributes in combinations]


def floats(*values):
    return torch.tensor(values, dtype=torch.float64)


def integers(*values, dtype=torch.int32):
    return torch.tensor(values, dtype=dtype)


def noise(*shape, seed=0, low=-2.0, high=2.0):
    return torch.from_numpy(np.random.default_rng(seed).uniform(low, high, shape))


def whole(*shape, seed=0):
    return noise(*shape, seed=seed, low=-9, high=9).int()


def pairs(left, right):
    """Each element of `left` with each of `right`, as two tensors."""
    return torch.cartesian_prod(left, right).unbind(1)


def backward(forward, x, dy):
    """The gradient of `forward` at `x`, by autograd."""
    x = x.clone().requires_grad_()
    y = forward(x)
    return torch.autograd.grad(y, x, dy.reshape(y.shape))[0]


FINITE = floats(-25, -7.5, -3.25, -2.5, -1.5, -0.7, -0.3, 0.2, 0.45, 0.55, 0.9, 1.1, 1.3, 2.5, 3.5, 6.5, 19.5, 20.5)
"""On both sides of each usual threshold, and on none."""
KINKS = floats(-3, -2, -1, -0.5, -0.0, 0, 0.5, 1, 2, 3, 6)
NUMBERS = torch.cat([FINITE, KINKS])
SPECIAL = torch.cat([NUMBERS, floats(inf, -inf, nan)])
INTEGERS = integers(-12, -7, -2, -1, 0, 1, 2, 3, 6, 7, 12)
