"""A planned case that ends before anything is launched."""

from __future__ import annotations

from dataclasses import dataclass

from ci_runner.domain.case import Origin
from ci_runner.domain.errors import CaseStopped, Refused
from ci_runner.domain.status import SkipKind, Status


@dataclass(frozen=True)
class Unrunnable:
    name: str
    status: Status
    reason: str
    skip: SkipKind | None = None
    origin: Origin = Origin.OWN

    @staticmethod
    def stopped(name: str, stop: CaseStopped, origin: Origin) -> Unrunnable:
        if isinstance(stop, Refused) and origin is not Origin.OWN:
            return Unrunnable(name, Status.SKIPPED, stop.reason, SkipKind.REFUSED, origin)
        return Unrunnable(name, stop.status, stop.reason, stop.skip, origin)
