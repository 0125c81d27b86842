"""How the base's outputs reach the worker that compares the changed tree's with them. Runs in workers."""

import pickle
from collections.abc import Mapping, Sequence
from pathlib import Path

from ci_runner.cache.store import digest
from ci_runner.domain.case import Array, ArraySlot, flatten
from ci_runner.pipeline.plan import Entry, Target


class Exchange:
    """For one case."""

    def __init__(self, folder: Path, target: Target, entry: Entry) -> None:
        self._rerun, self._fingerprint = target.rerun, entry.fingerprint
        operator = (target.rerun and target.rerun.known_as) or target.operator
        self._file = folder / digest(operator, target.soc, entry.fingerprint)

    def offer(self, outputs: Sequence[ArraySlot], digests: Mapping[str, str]) -> None:
        """On the base. It keeps only outputs that the changed tree has not shown to be the same."""
        if self._rerun is None:
            return
        gone = self._rerun.known is not None and self._fingerprint not in self._rerun.known
        if gone or not self._rerun.outputs.get(self._fingerprint, {}).items() <= digests.items():
            with self._file.open("wb") as stream:
                pickle.dump(tuple(flatten(outputs)), stream, pickle.HIGHEST_PROTOCOL)

    def withdraw(self) -> None:
        """A case that the changed tree lacks has no use for them if it has a golden."""
        if self._rerun is not None and self._fingerprint not in self._rerun.outputs:
            self._file.unlink(missing_ok=True)

    def earlier(self) -> tuple[Array, ...] | None:
        """On the changed tree."""
        if self._rerun is not None or not self._file.is_file():
            return None
        with self._file.open("rb") as stream:
            outputs: tuple[Array, ...] = pickle.load(stream)
        return outputs
