"""The judgement of one output against its golden."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Mismatch:
    index: tuple[int, ...]
    actual: str
    expected: str


@dataclass(frozen=True)
class Comparison:
    output: str
    standard: str
    passed: bool
    elements: int
    bad: int = 0
    message: str = ""
    """For a failure, the rule that was broken, with the figures."""
    max_error: float = 0.0
    """The largest absolute error over the finite pairs."""
    worst: tuple[Mismatch, ...] = ()
    pattern: str | None = None
    bad_map: tuple[int, ...] = ()
    """For a failure, the count of bad elements in each of up to 256 equal slices of the flat output."""
    error_decades: tuple[tuple[int, int], ...] = ()
    """For a failure, pairs of d and the count of elements whose absolute error lies in [10^d, 10^(d+1))."""
