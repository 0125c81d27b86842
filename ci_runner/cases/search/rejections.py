"""What a refusal says: where it comes from, which parameters it names, and which sizes it asks for.

These are hints for the search, from the operator's own log text. No verdict depends on them.
"""

import re
from dataclasses import dataclass

from ci_runner.domain.errors import OperatorFault
from ci_runner.domain.spelling import snake_case

_LARGEST_SIZE = 1024
_NUMBER = r"(?<![\w.-])(\d{1,9})(?:-?D)?(?!\w|\.\d)"
_DEMAND = re.compile(r"\b(?:must|should|expect\w*|only|needs?|requires?|not)\b(.*?)(?=\b(?:but|got|get)\b|$)", re.I)
_AXIS = re.compile(r"\b(?:dim|dimension|shape) ?[\[(](\d)[\])]|\bdim(\d)\b|\bdimension (\d) of\b", re.I)
_ORDINALS = {"first": 0, "second": 1, "third": 2, "last": -1}


@dataclass(frozen=True)
class Rejection:
    reason: str
    tiling: bool
    """The refusal comes from tiling. Shape inference, which runs first, accepted the case."""
    file: str | None
    line: int
    missing_axis: int | None = None

    @staticmethod
    def of(fault: OperatorFault) -> "Rejection":
        file, line = next(((it.file, it.line) for it in fault.findings), (None, None))
        return Rejection(fault.reason, fault.in_tiling, file, line or 0, fault.missing_axis)

    @property
    def kind(self) -> tuple[str, int]:
        return re.sub(r"[\W\d]", "", self.reason), self.line

    def precedes(self, other: "Rejection") -> bool:
        if self.tiling != other.tiling:
            return other.tiling
        return self.file == other.file and self.line < other.line

    def names(self, name: str) -> bool:
        words = f"_{snake_case(re.sub(r'[^A-Za-z0-9]+', '_', self.reason))}_"
        return f"_{snake_case(name)}_" in words

    @property
    def demands(self) -> tuple[int, ...]:
        """The numbers that the refusal asks for, without those that it was given.

        Each is a size, a rank or a length.
        """
        ranks = () if self.missing_axis is None else (self.missing_axis + 1,)
        numbers = (*ranks, *map(int, re.findall(_NUMBER, self._demanded)))
        return tuple(dict.fromkeys(number for number in numbers if 0 < number <= _LARGEST_SIZE))

    @property
    def words(self) -> tuple[str, ...]:
        """The words that the refusal asks for, any of which may be the value of a string."""
        return tuple(dict.fromkeys(re.findall(r"\b(?!(?:be|or|and)\b)[A-Za-z]\w*", self._demanded)))

    @property
    def _demanded(self) -> str:
        return " ".join(_DEMAND.findall(_AXIS.sub("", self.reason)))

    @property
    def axes(self) -> tuple[int, ...]:
        """The axes that the refusal mentions. The last is -1."""
        numbered = (int("".join(digits)) for digits in _AXIS.findall(self.reason))
        return (*numbered, *(axis for word, axis in _ORDINALS.items() if self.names(word)))
