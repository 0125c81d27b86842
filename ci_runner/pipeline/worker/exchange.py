"""How a case's run on the base reaches the worker that replays it on the changed tree. Runs in workers."""

import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ci_runner.cache.store import digest
from ci_runner.cases.goldens.criteria import ComparisonRules
from ci_runner.domain.case import Array
from ci_runner.domain.signature import Signature
from ci_runner.pipeline.protocol import Entry, Target


@dataclass(frozen=True)
class BaseRecord:
    signature: Signature
    comparison_rules: ComparisonRules
    drawn: bool
    """The case's inputs follow from the seed alone."""
    inputs: Sequence[Array] | None
    outputs: Sequence[Array] | None
    """Both are None where the changed tree has no use for them."""


class Exchange:
    """The file that carries one case's `BaseRecord`."""

    def __init__(self, folder: Path, target: Target, entry: Entry) -> None:
        self._rerun, self._fingerprint = target.rerun, entry.fingerprint
        known_as = target.rerun.known_as if target.rerun else None
        operator = known_as or target.operator
        self._file = folder / digest(operator, target.soc, entry.fingerprint)

    def offer(self, earlier: BaseRecord, inputs: str | None, outputs: Mapping[str, str], *, compared: bool) -> None:
        """Called on the base, with the digests of the arrays. Saves only the arrays that the changed tree may need."""
        if (rerun := self._rerun) is None:
            return
        if earlier.drawn:
            earlier = replace(earlier, inputs=None)
        gone = rerun.known is not None and self._fingerprint not in rerun.known
        if not gone and rerun.inputs.get(self._fingerprint) == inputs:
            same = rerun.outputs.get(self._fingerprint, {}).items() <= outputs.items()
            earlier = replace(earlier, inputs=None, outputs=None if same else earlier.outputs)
        elif compared and self._fingerprint not in rerun.outputs:
            earlier = replace(earlier, outputs=None)
        with self._file.open("wb") as stream:
            pickle.dump(earlier, stream, pickle.HIGHEST_PROTOCOL)

    def earlier(self) -> BaseRecord | None:
        """Called on the changed tree. Loads what the base has saved."""
        if self._rerun is not None or not self._file.is_file():
            return None
        with self._file.open("rb") as stream:
            earlier: BaseRecord = pickle.load(stream)
        return earlier
