"""What the main process and a worker say to each other, as one line of JSON each."""

from typing import Annotated, Literal

from pydantic import Field

from ci_runner.domain.results import Record
from ci_runner.pipeline.plan import Aborted, Announced, Attempt, Ended, Entry, Plan, Planned, Target, Unplanned


class Task(Record):
    """Plan a target, or with `entry` run one of its cases."""

    index: int
    target: Target
    entry: Entry | None = None
    plan: Plan | None = None
    """Comes with a worker's first task."""


class Entered(Record):
    """A stage begins. If the worker dies or overruns in it, this is what is known of the case."""

    event: Literal["entered"] = "entered"
    attempt: Attempt


class Importing(Record):
    """A large library is being imported, which no case is charged for, or that is over."""

    event: Literal["importing"] = "importing"
    over: bool


class Sorted(Record):
    """A target's plan, with the ends of those cases that will not run."""

    event: Literal["sorted"] = "sorted"
    planned: Planned
    ended: tuple[Ended, ...]


Message = Entered | Importing | Sorted | Announced | Unplanned | Ended | Aborted


class Reply(Record):
    message: Annotated[Message, Field(discriminator="event")]
