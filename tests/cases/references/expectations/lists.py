"""The `foreach` operators, against torch's own."""

import torch

from tests.cases.references.expectation import INTEGERS, SPECIAL, expect, floats, integers, noise, whole

FLOATS = ([noise(2, 3, low=0.25), noise(5, seed=1, low=0.25)], [noise(2, 3, seed=2), noise(5, seed=3)], floats(3, 2))
WHOLE = ([whole(2, 3), whole(5, seed=1)], [whole(2, 3, seed=2).abs(), whole(5, seed=3).abs()], integers(3, 2))


def foreach(name):
    return getattr(torch, f"_foreach_{name}")


def unary(name):
    inputs = [{"x": [SPECIAL, noise(2, 3)]}]
    if name in ("abs", "neg", "sign"):
        inputs.append({"x": [INTEGERS, whole(2, 3)]})
    return expect(f"foreach_{name}", lambda x: list(foreach(name)(x)), inputs)


def binary(name, x1, x2, scalars):
    function = foreach(name)
    yield from expect(f"foreach_{name}_list", lambda x1, x2: list(function(x1, x2)), {"x1": x1, "x2": x2})
    yield from expect(
        f"foreach_{name}_scalar", lambda x, scalar: list(function(x, scalar.item())), {"x": x1, "scalar": scalars[:1]}
    )
    yield from expect(
        f"foreach_{name}_scalar_list",
        lambda x, scalars: list(function(x, scalars.tolist())),
        {"x": x1, "scalars": scalars},
    )
    if name in ("add", "sub"):
        yield from expect(
            f"foreach_{name}_list",
            lambda x1, x2, alpha: list(function(x1, x2, alpha=alpha.item())),
            {"x1": x1, "x2": x2, "alpha": scalars[:1]},
        )


EXPECTATIONS = []
for name in ("abs", "neg", "sign", "sqrt", "reciprocal", "sigmoid", "erf", "erfc", "exp", "expm1", "log", "log1p"):
    EXPECTATIONS += unary(name)
for name in ("log2", "log10", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"):
    EXPECTATIONS += unary(name)
for name in ("add", "sub", "mul", "maximum", "minimum", "pow"):
    EXPECTATIONS += [*binary(name, *FLOATS), *binary(name, *WHOLE)]
EXPECTATIONS += binary("div", *FLOATS)
