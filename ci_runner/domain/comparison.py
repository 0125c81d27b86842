"""The comparison of one output with its golden, and with the same output at the base."""

import math
from dataclasses import dataclass, replace

_MIN_SAMPLES = 16
_FLOAT32_NOISE = 256
"""Another order of summation moves a float32 by up to this many steps. Half precision moves it by thousands."""


@dataclass(frozen=True)
class Mismatch:
    index: tuple[int, ...]
    actual: str
    expected: str


@dataclass(frozen=True)
class Accuracy:
    """Statistics of a sample of an output's errors. A step is the distance between neighbours in the output's dtype."""

    samples: int
    """How many different golden values the sample has. Each of them counts once."""
    narrow: bool
    """The output has 16 bits or fewer, so the rounding errors of float32 arithmetic do not show in it."""
    typical_error: float = 0.0
    """In steps. Correct rounding gives at most 0.25."""
    rough_share: float = 0.0
    """The share of elements that are more than two steps off."""
    rounded: int = 0
    """How many of the samples can show the direction of rounding. The biases are shares of these."""
    upward_bias: float = 0.0
    """The share of elements above the correctly rounded value, less the share below. Rounding down gives -0.5."""
    outward_bias: float = 0.0
    """The same, for further from zero and nearer to zero. Truncation gives -0.5."""
    one_sided: bool = False
    """Nearly all of those elements lie on the same side of the golden itself."""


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
    accuracy: Accuracy | None = None
    """Only for a float output that passed a default standard."""


def may_have_drifted(now: Comparison) -> bool:
    """False if the output is so close to a correctly rounded one that no base can be much better."""
    if now.accuracy is None:
        return False
    perfect = Accuracy(now.accuracy.samples, now.accuracy.narrow)
    return drift(now, replace(now, accuracy=perfect)) is not None


def drift(now: Comparison, before: Comparison) -> str | None:
    """Says how the error or the bias has grown well past the base's on the same inputs. None if it has not."""
    new, old = now.accuracy, before.accuracy
    if new is None or old is None or new.narrow != old.narrow or new.samples < _MIN_SAMPLES:
        return None
    return _grown_error(new, old) or (_grown_bias(new, old) if new.narrow and new.rounded >= _MIN_SAMPLES else None)


def _grown_error(new: Accuracy, old: Accuracy) -> str | None:
    # Errors that nearly all have one direction, as from a dropped epsilon, need not be as large to count.
    noise = _FLOAT32_NOISE / 8 if abs(new.outward_bias) > 0.9 else _FLOAT32_NOISE
    least, factor = (1, 4) if new.narrow else (noise, 16)
    if new.typical_error > max(least, factor * old.typical_error):
        return (
            f"the typical error is {new.typical_error:,.2f} units in the last place, "
            f"and was {old.typical_error:,.2f} at the base"
        )
    # One more rounding, as in a product with a reciprocal, stays within two steps.
    if new.narrow and new.rough_share > max(0.01, 8 / new.samples, 5 * old.rough_share):
        return (
            f"{new.rough_share:.1%} of the elements are off by more than 2 units in the last place, "
            f"and {old.rough_share:.1%} were at the base"
        )
    return None


def _grown_bias(new: Accuracy, old: Accuracy) -> str | None:
    # A rounded constant factor, or ties that round away from zero, move positive and negative values in opposite
    # directions. They explain a small bias, but not one that moves both in the same direction.
    explained = 0.2 if new.one_sided else 0.42
    chance = (1.5 if new.one_sided else 2.5) / math.sqrt(max(new.rounded, 1))
    for value, earlier, least, sides in (
        (new.upward_bias, old.upward_bias, min(explained, abs(new.outward_bias) + 0.1), ("too low", "too high")),
        (new.outward_bias, old.outward_bias, explained, ("too near to zero", "too far from zero")),
    ):
        if abs(value) > max(least, chance, 3 * abs(earlier)):
            same_side = max(earlier if value > 0 else -earlier, 0.0)
            side = sides[1] if value > 0 else sides[0]
            return (
                f"the errors are one-sided: a net {abs(value):.0%} of the rounded elements are {side}, "
                f"and {abs(same_side):.0%} were at the base"
            )
    return None
