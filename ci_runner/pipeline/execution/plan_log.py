"""The host's record of a plan's events, in which every planned case gets exactly one end."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ci_runner.pipeline.protocol import Attempt, Ended, Entry, Planned, Running, Step, Target


@dataclass
class Account:
    """What is known of one target."""

    target: Target
    planned: Planned | None = None
    unplanned: Attempt | None = None
    entries: dict[str, Entry] = field(default_factory=dict)
    attempts: dict[str, Attempt] = field(default_factory=dict)
    running: dict[str | None, Running] = field(default_factory=dict)
    """For a case without an end, or for the planning: the last news of a long run."""

    @property
    def complete(self) -> bool:
        return self.unplanned is not None or (self.planned is not None and len(self.attempts) == len(self.entries))

    def ends(self) -> Iterator[Attempt]:
        yield from self.attempts.values()
        if self.unplanned is not None:
            yield self.unplanned

    def close(self, attempt: Attempt) -> None:
        """Gives this end to whatever has none."""
        if self.planned is None:
            self.unplanned = self.unplanned or self._cut_off(None, attempt)
        for name in self.entries.keys() - self.attempts.keys():
            self.attempts[name] = self._cut_off(name, attempt)

    def _cut_off(self, name: str | None, attempt: Attempt) -> Attempt:
        news = self.running.pop(name, None)
        return attempt.having(stage=news.stage, running=news.seconds) if news else attempt


class Ledger:
    def __init__(self, targets: Sequence[Target]) -> None:
        self.accounts = [Account(target) for target in targets]
        self.done = 0
        self.total = len(targets)
        """Steps: the planning of each target, and each case."""

    def longest_run(self) -> float:
        """Among those that have not ended."""
        return max((it.seconds for account in self.accounts for it in account.running.values()), default=0.0)

    def record(self, event: Step | Running) -> Account | None:
        """Gives the account that has changed. Events come from untrusted code, so one out of turn changes none."""
        if not 0 <= event.target < len(self.accounts) or (account := self.accounts[event.target]).complete:
            return None
        if isinstance(event, Running):
            account.running[event.case] = event
            return None
        account.running.pop(event.case if isinstance(event, Ended) else None, None)
        if isinstance(event, Ended):
            if event.case not in account.entries or event.case in account.attempts:
                return None
            account.attempts[event.case] = _kept(event.attempt)
        elif account.planned is not None:
            return None
        elif isinstance(event, Planned):
            awaited = (entry for entry in event.entries if not (account.target.lists_only and entry.runnable))
            account.planned, account.entries = event, {entry.name: entry for entry in awaited}
            self.total += len(account.entries)
        else:
            account.unplanned = _kept(event.attempt)
        self.done += 1
        return account


def _kept(attempt: Attempt) -> Attempt:
    kept = attempt.having(log="", arrays={}, tables={})
    kept.shrink()
    return kept
