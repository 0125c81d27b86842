"""What the main process and a worker say to each other, as one line of JSON each."""

from functools import cache
from typing import Annotated, Literal

from pydantic import Field

from ci_runner.domain.results import Record
from ci_runner.pipeline.plan import Aborted, Announced, Attempt, Ended, Entry, Plan, Planned, Target, Unplanned
from ci_runner.settings import Settings


class Task(Record):
    """Plan a target, or with `entry` run one of its cases."""

    index: int
    target: Target
    entry: Entry | None = None
    plan: Plan | None = None
    """Comes with a worker's first task."""


class Progress(Record):
    """What a worker writes on its slate as a stage begins. If it dies or overruns there, this is what is known."""

    attempt: Attempt
    deadline: float | None
    """By the monotonic clock. None in a stage whose limits the back end sets."""


class Sorted(Record):
    """A target's plan, with the ends of those cases that will not run."""

    event: Literal["sorted"] = "sorted"
    planned: Planned
    ended: tuple[Ended, ...]


Message = Sorted | Announced | Unplanned | Ended | Aborted


class Reply(Record):
    message: Annotated[Message, Field(discriminator="event")]


@cache
def build_schemas() -> None:
    """Ahead of their first use. The inner ones come first, so that the others reuse them."""
    for model in (Attempt, Entry, Ended, Planned, Sorted, Progress, Reply, Settings, Task):
        model.model_rebuild()
