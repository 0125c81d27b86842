"""The order of the work.

A worker stays with its operator, since loading one takes time. Workers that share an operator take different variants,
so that they compile side by side instead of waiting for one build.
"""

from collections import deque
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field

from ci_runner.pipeline.messages import Task
from ci_runner.pipeline.protocol import Entry, Target


@dataclass
class _Tier:
    unplanned: deque[int] = field(default_factory=deque)
    cases: dict[int, dict[str, deque[Entry]]] = field(default_factory=dict)
    """By target and variant, smallest first."""


class Schedule:
    """With `breadth_first`, for a run that may be cut short, the order is strict: the smallest case of each urgent
    target, their other cases, the smallest case of each other target, the rest."""

    def __init__(self, targets: Sequence[Target], *, breadth_first: bool) -> None:
        self._targets = targets
        self._breadth_first = breadth_first
        self._tiers = [_Tier() for _ in range(4)]
        self._last: dict[Hashable, tuple[int, str | None]] = {}
        self._begun: set[tuple[int, str]] = set()
        self.waiting = len(targets)
        for index in sorted(range(len(targets)), key=lambda index: not targets[index].urgent):
            self._tier(index, first=True).unplanned.append(index)

    def add(self, index: int, entries: Iterable[Entry]) -> None:
        for position, entry in enumerate(sorted(entries, key=lambda entry: (entry.build is not None, entry.memory))):
            variants = self._tier(index, first=position == 0).cases.setdefault(index, {})
            variants.setdefault(entry.variant, deque()).append(entry)
            self.waiting += 1

    def take(self, worker: Hashable, memory: float) -> Task | None:
        """The next task for a worker. None if there is none, or if it has to wait until more memory is free."""
        tier = next((tier for tier in self._tiers if tier.unplanned or tier.cases), None)
        if tier is None:
            return None
        index, variant = self._last.get(worker, (-1, None))
        if index not in tier.cases:
            if tier.unplanned:
                return self._hand_out(worker, tier.unplanned.popleft(), None)
            taken = {other for other, _ in self._last.values()}
            index, variant = next((other for other in tier.cases if other not in taken), next(iter(tier.cases))), None
        variants = tier.cases[index]
        fitting = [name for name, entries in variants.items() if entries[0].memory <= memory]
        if not fitting:
            return None

        def rank(name: str) -> tuple[int, ...]:
            """The largest case is not to be left for the end, when the other workers would have nothing to do."""
            largest = 0 if self._breadth_first else variants[name][-1].memory
            return name == variant, (index, name) not in self._begun, largest, len(variants[name])

        name = max(fitting, key=rank)
        entry = variants[name].popleft()
        if not variants[name]:
            del variants[name]
        if not variants:
            del tier.cases[index]
        self._begun.add((index, name))
        return self._hand_out(worker, index, entry)

    def _hand_out(self, worker: Hashable, index: int, entry: Entry | None) -> Task:
        self._last[worker] = (index, entry.variant if entry else None)
        self.waiting -= 1
        return Task(index=index, target=self._targets[index], entry=entry)

    def _tier(self, index: int, *, first: bool) -> _Tier:
        if not self._breadth_first:
            return self._tiers[0]
        smallest, others = self._tiers[:2] if self._targets[index].urgent else self._tiers[2:]
        return smallest if first else others
