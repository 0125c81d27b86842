"""A spec's `pre_compare` and `compare`, which get every output and then every golden."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ci_runner.cases.goldens.arguments import nested, returned_arrays
from ci_runner.cases.rows.columns import leaves
from ci_runner.domain.case import Array, Case, each, flatten
from ci_runner.domain.comparison import Comparison
from ci_runner.domain.errors import CaseFault


def as_slots(arrays: Sequence[Array | None], case: Case) -> tuple[Any, ...]:
    """Copies of the outputs and their goldens, with tensor lists nested again."""
    return nested(each(arrays, np.copy), [slot for slot in case.outputs if slot is not None] * 2)


def pre_compared(answer: Any, given: Sequence[Any], case: Case, source: str) -> list[Array | None]:
    """A `pre_compare` that returns nothing has edited its arguments in place."""
    slots = [slot for slot in case.outputs if slot is not None] * 2
    arrays = returned_arrays(given if answer is None else answer, slots, source, "outputs and golden")
    if any(after is None and before is not None for after, before in zip(arrays, leaves(given), strict=True)):
        raise CaseFault(f"{source} returned None for an array. To leave an output out, return None from the golden")
    return arrays


def verdicts(answer: Any, case: Case, names: Sequence[str], source: str) -> tuple[Comparison, ...]:
    found = leaves(answer)
    if not found or not all(isinstance(v, dict) and isinstance(v.get("pass"), int | np.bool_) for v in found):
        raise CaseFault(f"{source} must return a dict with 'pass' and 'precision' for each output")
    subjects = [(name, tensor.elements) for name, tensor in zip(names, flatten(case.outputs), strict=True)]
    if len(found) != len(subjects):
        subjects = [(", ".join(names), sum(size for _, size in subjects))] * len(found)
    return tuple(
        Comparison(name, "custom", bool(verdict["pass"]), size, message=_message(verdict, source))
        for (name, size), verdict in zip(subjects, found, strict=True)
    )


def _message(verdict: dict[str, Any], source: str) -> str:
    detail = verdict.get("error_info") or f"precision {verdict.get('precision')}"
    return "" if verdict["pass"] else f"{source} rejects it: {str(detail)[:500]}"
