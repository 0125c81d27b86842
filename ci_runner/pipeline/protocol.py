"""The interface between the main process and whatever runs the code under test: a plan goes in, and events come back.

Both are plain JSON, so that an executor can work in this process or inside a container. It reads one tree, and never
sees git or the results folder. A run with a base executes two plans, the second over an export of the base commit.
Where the base shows that more has to be known, a third one replays some cases on the changed tree.
"""

from collections.abc import Callable, Generator
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Protocol

from pydantic import ConfigDict, Field, TypeAdapter

from ci_runner.domain.case import Guess, Origin
from ci_runner.domain.comparison import Comparison
from ci_runner.domain.errors import FatalError, MachineError, UsageError
from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.domain.libraries import NO_LIBRARIES, Libraries
from ci_runner.domain.results import Record
from ci_runner.domain.status import Ending, Label
from ci_runner.settings import Settings

WHOLE_OPERATOR = "(all cases)"
"""The name of the one result of an operator whose cases are not known."""
_BYTES_AS_BASE64 = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class Stage(Label):
    BUILD = "build"
    PLAN = "plan"
    INPUTS = "inputs"
    INFERENCE = "inference"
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
    """The pickled `Case`, which only workers may read. None for a row that cannot run, and in events without a base."""
    suite: tuple[str, str] | None = None
    """In place of a `Case`: the name of a suite, and one of its items."""
    build: str | None = None
    """In place of a `Case`: a declared variant, which is only compiled."""
    guesses: tuple[Guess, ...] = ()
    new: bool = False
    """The change adds or alters the case's row."""
    carried: bool = False
    """This is the base's case, with its inputs and its standards. The changed tree lacks it, or has altered those."""
    without_golden: bool = False
    """The case runs only to be compared with the base's outputs."""

    @property
    def runnable(self) -> bool:
        return self.case is not None or self.suite is not None or self.build is not None


class RawResult(Record):
    """What happened to a case on one tree, before the gate grades it."""

    model_config = _BYTES_AS_BASE64

    ending: Ending
    stage: Stage
    """The last stage that the case entered."""
    reason: str = ""
    """What ended the case early, or why an output has no golden."""
    launches: int = 0
    """How many launches ran to their end."""
    unsteady: bool = False
    """The outputs differ between launches."""
    adds_atomically: bool | None = None
    """As in `Execution`."""
    strays: tuple[Comparison, ...] = ()
    """Outputs without a golden that differ from the first launch's by more than their standard allows."""
    doubt: str | None = None
    """Why the golden may not apply to this case, which is generated or borrowed."""
    unprepared: str | None = None
    """Why the input plugin did not run. The kernel then got the inputs as they were drawn."""
    undeclared: str | None = None
    """How the case's dtypes or formats differ from each variant of the definition."""
    inferred: tuple[str, ...] = ()
    """What the operator's inference gave, such as `the shape of y`."""
    inference: tuple[Finding, ...] = ()
    """The faults in the operator's inference."""
    findings: tuple[Finding, ...] = ()
    golden: str | None = None
    comparisons: tuple[Comparison, ...] = ()
    profile: dict[str, Any] = Field(default_factory=dict)
    tables: dict[str, str] = Field(default_factory=dict)
    """A profiler's CSV files, by their stems."""
    provenance: dict[str, str] = Field(default_factory=dict)
    notes: tuple[str, ...] = ()
    """Notes about the run as a whole."""
    seconds: dict[str, float] = Field(default_factory=dict)
    elapsed: float = 0.0
    """The total time for which the case kept a worker busy."""
    running: float = 0.0
    """The longest single run of the operator's own code: an inference, a tiling or a launch.

    For a case that was cut off, how long that code or its plugin had been running.
    """
    inputs_digest: str | None = None
    outputs: dict[str, str] = Field(default_factory=dict)
    """With a base: a digest of each output."""
    comparison_rules: str = ""
    """With a base: equal on two trees if the outputs are compared in the same way."""
    against_base: tuple[Comparison, ...] = ()
    """Each output, compared with the base's."""
    log: str = ""
    arrays: dict[str, bytes] = Field(default_factory=dict)
    """Wrong outputs and their goldens, as the content of `.npy` files by their stems."""

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity is Severity.ERROR)

    @property
    def wrong(self) -> tuple[Comparison, ...]:
        return tuple(comparison for comparison in self.comparisons if not comparison.passed)

    @property
    def interrupted(self) -> bool:
        """The run ended before the case did."""
        return self.ending in (Ending.NO_TIME, Ending.CANCELLED)

    @property
    def warnings(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity is Severity.WARNING)

    @property
    def compile_errors(self) -> set[tuple[str | None, str]]:
        return {(finding.file, finding.message) for finding in self.errors if finding.kind is Kind.COMPILE_ERROR}

    def having(self, **changes: object) -> "RawResult":
        return self.model_copy(update=changes)


class Rerun(Record):
    """What to run on the base, in place of all cases."""

    names: tuple[str, ...] = ()
    """The cases to run, as far as the base has them."""
    known: frozenset[str] | None = None
    """The fingerprints of the changed tree's cases. Each case of the base that is not among them runs too."""
    samples: int = 0
    """How many small cases to add, to learn whether the operator ran at all."""
    outputs: dict[str, dict[str, str]] = Field(default_factory=dict)
    """By fingerprint, the digests of the outputs that have no golden on the changed tree."""
    inputs: dict[str, str | None] = Field(default_factory=dict)
    """By fingerprint, the digest of the inputs there."""
    known_as: str | None = None
    """The operator's path on the changed tree."""

    def asks_for(self, entry: Entry) -> bool:
        return entry.name in self.names or (self.known is not None and entry.fingerprint not in self.known)


class Target(Record):
    """One operator on one SoC."""

    operator: str
    soc: str
    urgent: bool = False
    """An urgent target goes first. Under a time budget, it is finished before any other is begun."""
    new_rows: frozenset[tuple[str, int]] = frozenset()
    """The file and line of each row that the change adds or alters."""
    compiles_all: bool = False
    """Each variant that the operator declares is compiled, whether or not a case reaches it."""
    lists_only: bool = False
    """The cases are planned and not run. A later plan may replay them."""
    rerun: Rerun | None = None
    replay: tuple[Entry, ...] = ()
    """Cases of an earlier plan, to run in place of all cases."""
    libraries: Libraries = NO_LIBRARIES


class Plan(Record):
    root: Path
    backend: str
    settings: Settings
    targets: tuple[Target, ...]
    patterns: tuple[str, ...] = ()
    """Only cases that one of these globs matches."""
    digests: bool = False
    """Whether raw results will be compared with those on another tree."""
    exchange: Path | None = None
    """A folder through which the base's inputs, outputs and standards reach the replay. Only workers read it."""


class Announced(Record):
    """Something slow has begun, such as the machine's one-time set-up."""

    event: Literal["announced"] = "announced"
    text: str


class Planned(Record):
    """A target's cases. An `Ended` follows for each, unless it is only listed and can run."""

    event: Literal["planned"] = "planned"
    target: int
    """The target's position in the plan, from 0."""
    entries: tuple[Entry, ...]
    unmatched: tuple[str, ...] = ()
    """The patterns that match none of the target's cases."""
    left_out: int = 0
    """Cases beyond `max_cases`."""
    elapsed: float = 0.0


class Unplanned(Record):
    """A target that got no further than its build or its planning."""

    event: Literal["unplanned"] = "unplanned"
    target: int
    raw: RawResult


class Ended(Record):
    event: Literal["ended"] = "ended"
    target: int
    case: str
    raw: RawResult


class Running(Record):
    """One run of the operator's code or of a plugin has lasted this long so far. The planning has no case."""

    event: Literal["running"] = "running"
    target: int
    case: str | None
    stage: Stage
    seconds: float


class Aborted(Record):
    """The last event of a plan that cannot go on."""

    event: Literal["aborted"] = "aborted"
    exit_code: Literal[2, 3]
    message: str

    @property
    def error(self) -> FatalError:
        kind = UsageError if self.exit_code == UsageError.exit_code else MachineError
        return kind(self.message)


Step = Planned | Unplanned | Ended
Event = Announced | Running | Step | Aborted


@cache
def _events() -> TypeAdapter[Event]:
    return TypeAdapter(Annotated[Event, Field(discriminator="event")])


def parse_event(line: str | bytes) -> Event:
    """Reads what `event.model_dump_json()` wrote. Raises `ValueError`."""
    return _events().validate_json(line)


class Executor(Protocol):
    def execute(self, plan: Plan, stop: Callable[[], bool]) -> Generator[Event, None, None]:
        """Runs a plan. It asks `stop` several times a second, and leaves no process behind however it ends.

        The events may break off anywhere: the main process then gives an end to each case that has none.
        """
