"""The seam between the host and whatever runs the code under test: a plan goes in, and events come back.

Both are plain JSON, so that an executor can work in this process or inside a container. It reads one tree, and never
sees git or the results folder. A run with a base executes two plans, the second over an export of the base commit.
"""

from collections.abc import Callable, Generator
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Protocol

from pydantic import ConfigDict, Field, TypeAdapter

from ci_runner.domain.case import Origin
from ci_runner.domain.comparison import Comparison
from ci_runner.domain.errors import FatalError, MachineError, UsageError
from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.domain.libraries import NO_LIBRARIES, Libraries
from ci_runner.domain.results import Record
from ci_runner.domain.status import Label, SkipKind, Status
from ci_runner.settings import Settings

_BYTES_AS_BASE64 = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class Stage(Label):
    BUILD = "build"
    PLAN = "plan"
    INPUTS = "inputs"
    LAUNCH = "launch"
    GOLDEN = "golden"
    COMPARE = "compare"


TEST_STAGES = {Stage.INPUTS: "making the inputs", Stage.GOLDEN: "the golden", Stage.COMPARE: "the comparison"}
"""The stages that run a test's own Python, in words. The back end sets the limits of the others."""


class Entry(Record):
    """A planned case, as far as a scheduler needs to know it."""

    model_config = _BYTES_AS_BASE64

    name: str
    origin: Origin = Origin.OWN
    fingerprint: str = ""
    """Equal on two trees if the case is unchanged, wherever its row has moved."""
    memory: int = 0
    variant: str = ""
    """Equal for cases that are likely to share a build."""
    case: bytes | None = None
    """The pickled `Case`, which only workers may read. None for a row that cannot run, and in events."""
    suite: tuple[str, str] | None = None
    """In place of a `Case`: the name of a suite, and one of its items."""


class Attempt(Record):
    """What became of a case on one tree, before the gate has a say."""

    model_config = _BYTES_AS_BASE64

    status: Status
    stage: Stage
    """The last one that it entered."""
    reason: str = ""
    skip: SkipKind | None = None
    interrupted: bool = False
    """The run ended before the case did, so it says nothing about the operator."""
    doubt: str | None = None
    """Why its failure may be the fault of the case, which is generated or borrowed."""
    findings: tuple[Finding, ...] = ()
    golden: str | None = None
    comparisons: tuple[Comparison, ...] = ()
    profile: dict[str, Any] = Field(default_factory=dict)
    tables: dict[str, str] = Field(default_factory=dict)
    """A profiler's CSV files, by their stems."""
    provenance: dict[str, str] = Field(default_factory=dict)
    notes: tuple[str, ...] = ()
    """About the run as a whole."""
    seconds: dict[str, float] = Field(default_factory=dict)
    elapsed: float = 0.0
    """All the time that it kept a worker busy."""
    inputs_digest: str | None = None
    outputs_digest: str | None = None
    log: str = ""
    arrays: dict[str, bytes] = Field(default_factory=dict)
    """Wrong outputs and their goldens, as the content of `.npy` files by their stems."""

    @property
    def broke(self) -> bool:
        return self.status in (Status.FAILED, Status.ERROR)

    @property
    def held(self) -> bool:
        return self.status in (Status.PASSED, Status.UNCOMPARED)

    @property
    def ran(self) -> bool:
        """Whether its kernel was started, on a case that is known to suit it or that held."""
        launched = self.stage in (Stage.LAUNCH, Stage.GOLDEN, Stage.COMPARE) and self.status is not Status.SKIPPED
        return launched and not self.compile_errors and not self.doubt

    @property
    def compared(self) -> bool:
        return bool(self.comparisons) and self.status is not Status.UNCOMPARED

    @property
    def warnings(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity is Severity.WARNING)

    @property
    def compile_errors(self) -> set[tuple[str | None, str]]:
        """Those that kept it from running. One in a source that it can do without is a warning."""
        errors = (finding for finding in self.findings if finding.severity is Severity.ERROR)
        return {(finding.file, finding.message) for finding in errors if finding.kind is Kind.COMPILE_ERROR}

    def having(self, **changes: object) -> "Attempt":
        return self.model_copy(update=changes)

    def stopped(self, status: Status, reason: str, skip: SkipKind | None = None) -> "Attempt":
        """Ends it early. What is already known against the operator stands, whatever then befalls the test."""
        if self.status is Status.FAILED:
            return self.having(log=f"{self.log}\n{reason}\n".lstrip())
        return self.having(status=status, reason=reason, skip=skip)


class Rerun(Record):
    """What to run on the base, in place of all cases."""

    names: tuple[str, ...] = ()
    """Those of these cases that the base has."""
    witnesses: int = 0
    """How many small cases to add, to learn whether the operator was compared at all."""


class Target(Record):
    """One operator on one SoC."""

    operator: str
    soc: str
    urgent: bool = False
    """It goes first, and under a time budget it is finished before any other is begun."""
    rerun: Rerun | None = None
    libraries: Libraries = NO_LIBRARIES


class Plan(Record):
    root: Path
    backend: str
    settings: Settings
    targets: tuple[Target, ...]
    patterns: tuple[str, ...] = ()
    """Only cases that one of these globs matches."""
    digests: bool = False
    """Whether attempts will be held against those on another tree."""


class Announced(Record):
    """Something slow has begun, such as the machine's one-time set-up."""

    event: Literal["announced"] = "announced"
    text: str


class Planned(Record):
    """A target's cases. An `Ended` follows for each. Targets are counted in the plan's order, from 0."""

    event: Literal["planned"] = "planned"
    target: int
    entries: tuple[Entry, ...]
    unmatched: tuple[str, ...] = ()
    """The patterns that match none of its cases."""
    left_out: int = 0
    """Cases beyond `max_cases`."""
    elapsed: float = 0.0


class Unplanned(Record):
    """A target that got no further than its build or its planning."""

    event: Literal["unplanned"] = "unplanned"
    target: int
    attempt: Attempt


class Ended(Record):
    event: Literal["ended"] = "ended"
    target: int
    case: str
    attempt: Attempt


class Aborted(Record):
    """The last event of a plan that cannot go on."""

    event: Literal["aborted"] = "aborted"
    exit_code: Literal[2, 3]
    message: str

    @property
    def error(self) -> FatalError:
        return (UsageError if self.exit_code == UsageError.exit_code else MachineError)(self.message)


Step = Planned | Unplanned | Ended
Event = Announced | Step | Aborted


@cache
def _events() -> TypeAdapter[Event]:
    return TypeAdapter(Annotated[Event, Field(discriminator="event")])


def parse_event(line: str | bytes) -> Event:
    """Reads what `event.model_dump_json()` wrote. Raises `ValueError`."""
    return _events().validate_json(line)


class Executor(Protocol):
    def execute(self, plan: Plan, stop: Callable[[], bool]) -> Generator[Event, None, None]:
        """Runs a plan. It asks `stop` several times a second, and leaves no process behind however it ends.

        The events may break off anywhere: the host accounts for the cases that are then left without an end.
        """
