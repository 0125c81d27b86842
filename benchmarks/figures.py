"""A measurement, its baseline and its target, as one line of a table."""

import math
from dataclasses import dataclass

_LINE = "{:44} {:>10} {:>10}  {:30} {:>7}  {}"
HEADING = _LINE.format("Figure", "Measured", "Baseline", "which is", "Ratio", "Target")


@dataclass(frozen=True)
class Figure:
    name: str
    unit: str
    measured: float
    baseline: float
    baseline_is: str
    at_most: float | None = None
    """A target in the unit."""
    times: float | None = None
    """A target as the largest multiple of the baseline."""
    speed_up: float | None = None
    """A target as the least factor by which to beat the baseline."""

    @property
    def ratio(self) -> float:
        above, below = (self.baseline, self.measured) if self.speed_up else (self.measured, self.baseline)
        return above / below if below > 0 else math.inf

    @property
    def met(self) -> bool:
        within = self.measured <= (self.at_most or math.inf) and self.ratio <= (self.times or math.inf)
        return within and (not self.speed_up or self.ratio >= self.speed_up)

    def __str__(self) -> str:
        targets = {f"at most {{}} {self.unit}": self.at_most, "at most {}x": self.times, "{}x as fast": self.speed_up}
        target = ", ".join(words.format(value) for words, value in targets.items() if value)
        figures = (f"{value:.{2 if value < 100 else 0}f} {self.unit}" for value in (self.measured, self.baseline))
        verdict = f"{target}: {'met' if self.met else 'MISSED'}" if target else ""
        return _LINE.format(self.name, *figures, self.baseline_is, f"{self.ratio:.2f}", verdict).rstrip()
