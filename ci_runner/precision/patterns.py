"""Whether misses lie in a pattern. Rounding and cancellation scatter them, and a wrong index or count does not."""

import math
from dataclasses import dataclass, field

import numpy as np

from ci_runner.domain.case import Array

_KEPT = 1 << 16
_RUN_LENGTHS = (3, 4, 6, 8, 16, 32)
# Some elements of a wrong stretch match by chance. Fewer good elements than this do not end it.
GAP = 8
# The accepted chance that scattered misses look like a pattern.
# The limit for the tail is looser: an output has only one tail, and bugs are often there.
_UNLIKELY = 1e-6
_UNLIKELY_TAIL = 1e-3


@dataclass
class Misses:
    """The places of the last misses in a flat output."""

    size: int
    count: int = 0
    places: Array = field(default_factory=lambda: np.empty(0, np.intp))

    def add(self, places: Array) -> None:
        self.count += places.size
        self.places = np.concatenate((self.places, places))[-_KEPT:]

    def pattern(self) -> str | None:
        if not self.count:
            return None
        return self._tail() or self._run() or self._period()

    def _tail(self) -> str | None:
        found = None
        for hits, place in enumerate(self.places[::-1][: _RUN_LENGTHS[-1]].tolist(), 1):
            length = self.size - place
            if 2 * hits >= length and _is_rare(hits, length, self.count / self.size, _UNLIKELY_TAIL):
                found = f"{hits} of the last {length}" if length > 1 else "the last one"
        return found

    def _run(self) -> str | None:
        for hits in (hits for hits in reversed(_RUN_LENGTHS) if hits <= self.places.size):
            lengths = self.places[hits - 1 :] - self.places[: self.places.size - hits + 1] + 1
            length, start = int(lengths.min()), int(self.places[lengths.argmin()])
            if 2 * hits >= length and _is_rare(hits - 1, length - 1, self.count / self.size, _UNLIKELY / self.count):
                return f"{hits} of the {length} from element {start:,}"
        return None

    def _period(self) -> str | None:
        starts = self.places[np.diff(self.places, prepend=-GAP - 1) > GAP]
        distances, counts = np.unique(np.diff(starts), return_counts=True)
        repeats = int(counts.max(initial=0))
        if repeats < 2 or 3 * repeats < starts.size:
            return None
        share = starts.size / (self.size if self.count <= _KEPT else self.size - int(starts[0]))
        if not _is_rare(repeats - 1, starts.size - 2, share, _UNLIKELY / starts.size):
            return None
        return f"they repeat every {int(distances[counts.argmax()]):,} elements"


@dataclass
class RowMisses:
    """The row with the most misses. Places must come in rising order."""

    size: int
    width: int
    count: int = 0
    worst: tuple[int, int] = (0, 0)
    """The count of misses, and the row. `_last` has the same form, for the row that may go on in the next chunk."""
    _last: tuple[int, int] = (0, -1)

    def add(self, places: Array) -> None:
        if not places.size:
            return
        rows = places // self.width
        first = int(rows[0])
        counts = np.bincount(rows - first)
        counts[0] += self._last[0] if self._last[1] == first else 0
        self.count += places.size
        self.worst = max(self.worst, (int(counts.max()), first + int(counts.argmax())))
        self._last = (int(counts[-1]), int(rows[-1]))

    def stands_out(self, candidates: int) -> bool:
        """Whether most of the `candidates` in the worst row that could miss do so, and the other rows are unlike it."""
        hits, others = self.worst[0], self.size - self.width
        share = (self.count - hits + 1) / (others + 1) * self.width / max(candidates, 1)
        return 2 * hits > candidates and _is_rare(hits, candidates, share, _UNLIKELY * self.width / self.size)


def _is_rare(hits: int, tries: int, share: float, limit: float) -> bool:
    """Whether an upper bound on the chance of at least `hits` in `tries` is within `limit`."""
    ways = math.lgamma(tries + 1) - math.lgamma(hits + 1) - math.lgamma(tries - hits + 1)
    return ways + hits * math.log(share) <= math.log(limit)
