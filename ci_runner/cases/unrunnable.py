"""A planned case that ends before anything is launched."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ci_runner.domain.case import Origin
from ci_runner.domain.status import Ending

if TYPE_CHECKING:
    from ci_runner.cases.rows.reader import Row


@dataclass(frozen=True)
class Unrunnable:
    name: str
    ending: Ending
    reason: str
    origin: Origin = Origin.OWN
    row: Row | None = None
