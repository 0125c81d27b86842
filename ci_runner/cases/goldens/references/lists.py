"""The `foreach` operators: an elementwise reference, applied to each tensor of a list."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ci_runner.cases.goldens.references.activations import ACTIVATIONS
from ci_runner.cases.goldens.references.arithmetic import ARITHMETIC
from ci_runner.cases.goldens.references.entry import Reference
from ci_runner.cases.search.sizes import LIST_LENGTH

_UNARY = (
    "abs acos asin atan cos cosh erf erfc exp expm1 log log10 log1p log2 neg reciprocal sigmoid sign sin sinh sqrt "
    "tan tanh"
)
_BINARY = "add sub mul div maximum minimum pow"


def _elementwise(name: str) -> Reference:
    return next(reference for reference in (*ARITHMETIC, *ACTIVATIONS) if name in reference.names.split())


def _unary(name: str) -> Reference:
    base = _elementwise(name)
    return replace(base, names=f"foreach_{name}", formula=lambda x: [base.formula(tensor) for tensor in x])


def _binary(name: str) -> Iterator[Reference]:
    def pairwise(left: Any, right: Any) -> list[Any]:
        return [base.formula(*pair) for pair in zip(left, right, strict=True)]

    base = _elementwise(name)
    if "other" in base.ranges:
        # A scalar takes the place of the second operand, and has its range.
        second = base.ranges["other"]
        base = replace(base, ranges={**base.ranges, "scalar": second, "scalars": second})
    yield replace(base, names=f"foreach_{name}_list", formula=lambda x, other: pairwise(x, other))
    if name in ("add", "sub"):
        yield replace(
            base,
            names=f"foreach_{name}_list",
            formula=lambda x, other, alpha: pairwise(x, [alpha * tensor for tensor in other]),
            scalars="alpha",
        )
    yield replace(
        base, names=f"foreach_{name}_scalar", formula=lambda x, scalar: pairwise(x, [scalar] * len(x)), scalars="scalar"
    )
    yield replace(
        base,
        names=f"foreach_{name}_scalar_list",
        formula=lambda x, scalars: pairwise(x, scalars),
        shapes=lambda _: {"scalars": (LIST_LENGTH,)},
    )


LISTS = (*map(_unary, _UNARY.split()), *(reference for name in _BINARY.split() for reference in _binary(name)))
