"""Asserting on two arrays, by the standards that a run uses."""

from typing import Any

from ci_runner.cases.tensors import to_numpy
from ci_runner.domain.comparison import Comparison
from ci_runner.precision.comparator import compare_arrays
from ci_runner.reports.text import comparison_lines


class _Figures(dict[str, Any]):
    """Records which figures a standard reads."""

    def __init__(self, figures: dict[str, Any]) -> None:
        super().__init__(figures)
        self.read: set[str] = set()

    def get(self, name: str, default: Any = None) -> Any:
        self.read.add(name)
        return super().get(name, default)


def assert_matches(
    actual: Any, expected: Any, standard: str | None = None, *, third_party: Any = None, **figures: Any
) -> Comparison:
    """Raises `AssertionError` unless `actual` meets the standard, by default that of its dtype with the stricter rules.

    `figures`, such as `rtol` or `k`, override the standard's own. A tolerance that accepts any output raises
    `ValueError`.
    """
    __tracebackhide__ = True
    options = _Figures(figures)
    third = None if third_party is None else to_numpy(third_party)
    comparison = compare_arrays(
        to_numpy(actual), to_numpy(expected), standard, output="actual", options=options, third_party=third
    )
    if not comparison.passed:
        raise AssertionError("\n".join(comparison_lines(comparison)))
    if comparison.elements and (unread := figures.keys() - options.read):
        raise TypeError(f"{comparison.standard} has no figure {min(unread)!r}. docs/precision.md lists its figures")
    return comparison
