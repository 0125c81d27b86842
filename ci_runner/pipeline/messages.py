"""What the main process and a worker say to each other. A task is pickled. A worker is not trusted, and writes JSON."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter
from pydantic_core import PydanticSerializationError

from ci_runner.domain.results import Record, encodable
from ci_runner.pipeline.protocol import Aborted, Announced, Ended, Entry, Plan, Planned, RawResult, Target, Unplanned


def as_json(record: Record, *, exclude_unset: bool = False) -> str:
    """JSON cannot hold a lone surrogate, which a plugin's text or a file's name may have. It is spelled out."""
    try:
        return record.model_dump_json(exclude_unset=exclude_unset)
    except PydanticSerializationError:
        return record.model_validate(_encodable(record.model_dump())).model_dump_json()


def _encodable(value: object) -> object:
    if isinstance(value, dict):
        return {_encodable(key): _encodable(item) for key, item in value.items()}
    return tuple(map(_encodable, value)) if isinstance(value, tuple | list) else encodable(value)


@dataclass(frozen=True)
class Task:
    """Plan a target, or with `entry` run one of its cases."""

    index: int
    target: Target
    entry: Entry | None = None
    plan: Plan | None = None
    """Comes with a worker's first task of each plan."""


@dataclass(frozen=True)
class StageStatus:
    """What a worker writes to its status file as a stage begins.

    It is all that is known if the worker dies or hangs.
    """

    raw: RawResult
    deadline: float = math.inf
    """By the monotonic clock. There is none in a stage whose limits the back end sets."""
    since: float = math.inf
    """When the operator's code or a plugin began to run, if one is running."""

    def line(self) -> str:
        return f"{self.deadline} {self.since} {as_json(self.raw, exclude_unset=True)}"

    @classmethod
    def parse(cls, line: bytes) -> "StageStatus":
        """Raises `ValueError`."""
        deadline, since, raw = line.split(b" ", 2)
        return cls(RawResult.model_validate_json(raw), float(deadline), float(since))


class PlannedCases(Record):
    """A target's plan, with the ends of those cases that will not run."""

    event: Literal["planned-cases"] = "planned-cases"
    planned: Planned
    ended: tuple[Ended, ...]


Message = PlannedCases | Announced | Unplanned | Ended | Aborted


@cache
def build_schemas() -> None:
    """Builds the schemas before their first use. Inner models come first, so that the others reuse them."""
    for model in (RawResult, Entry, Ended, Planned, PlannedCases):
        model.model_rebuild()


@cache
def message_reader() -> TypeAdapter[Message]:
    build_schemas()
    return TypeAdapter(Annotated[Message, Field(discriminator="event")])
