"""Faults that are tied to a place in the source, and the one table of their kinds."""

from dataclasses import dataclass
from enum import Flag, auto

from ci_runner.domain.status import Label


class Trait(Flag):
    """What is true of every finding of a kind."""

    NONE = 0
    MODEL = auto()
    """The model's runtime reports it, so the runtime's header lists it."""
    ANY_CASE = auto()
    """The finding is a fault with any input, so a badly guessed case cannot be its cause."""


class Kind(Label):
    traits: Trait

    def __new__(cls, value: str, traits: Trait = Trait.NONE) -> "Kind":
        kind = str.__new__(cls, value)
        kind._value_, kind.traits = value, traits
        return kind

    STALE_READ = "stale-read", Trait.MODEL
    UNWRITTEN_OUTPUT = "unwritten-output", Trait.MODEL
    INPUT_OVERWRITTEN = "input-overwritten", Trait.MODEL
    OUT_OF_BOUNDS = "out-of-bounds", Trait.MODEL
    BUFFER_CAPACITY = "buffer-capacity", Trait.MODEL
    MISALIGNED = "misaligned", Trait.MODEL
    UNSUPPORTED = "unsupported", Trait.MODEL | Trait.ANY_CASE
    INVALID_ARGUMENT = "invalid-argument", Trait.MODEL
    MISSING_SYNC = "missing-sync", Trait.MODEL | Trait.ANY_CASE
    UNPAIRED_FLAG = "unpaired-flag", Trait.MODEL | Trait.ANY_CASE
    DEADLOCK = "deadlock", Trait.MODEL
    QUEUE_MISUSE = "queue-misuse", Trait.MODEL | Trait.ANY_CASE
    CORE_RACE = "core-race", Trait.MODEL
    THREAD_RACE = "thread-race", Trait.MODEL
    DCACHE = "dcache", Trait.MODEL
    MODE_LEFT_ON = "mode-left-on", Trait.MODEL | Trait.ANY_CASE
    MISSING_KERNEL = "missing-kernel", Trait.MODEL
    ASSERTION = "assertion", Trait.MODEL
    CRASH = "crash", Trait.MODEL
    HANG = "hang", Trait.MODEL
    HF32 = "hf32", Trait.MODEL
    COMPILE_ERROR = "compile-error", Trait.MODEL | Trait.ANY_CASE

    # From the host code and from suites.
    DEFINITION = "definition", Trait.ANY_CASE
    REFUSED = "refused"
    INFERENCE = "inference"
    TEST_FAILURE = "test-failure"

    # From a device.
    DEVICE_TRAP = "device-trap"
    AI_CORE_EXCEPTION = "ai-core-exception"
    VECTOR_CORE_EXCEPTION = "vector-core-exception"
    DEVICE_TIMEOUT = "device-timeout"
    LOST_HEARTBEAT = "lost-heartbeat"
    CLEAR_HELPER = "clear-helper"
    DEVICE_ERROR = "device-error"

    # From comparing launches with each other, with the row, or with the base.
    NONDETERMINISTIC = "nondeterministic"
    ROW_SHAPE = "row-shape"
    GROWTH = "growth"
    DRIFT = "drift"
    OUTPUTS_MOVED = "outputs-moved"


class Severity(Label):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


@dataclass(frozen=True)
class Access:
    """One call's use of memory. A field is None where the check does not know it."""

    api: str | None = None
    writes: bool | None = None
    bytes: int | None = None
    core: str | None = None
    pipe: str | None = None
    file: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class Buffer:
    """A tensor in global memory, or a buffer in a core's own memory with the place that allocates it."""

    name: str
    role: str
    """`buffer` for a part of a core's memory, `local` for all of it, or what a tensor is to the kernel."""
    size: int | None = None
    tensor: str | None = None
    """The parameter that it belongs to, as `Guess.tensor` names it."""
    file: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class Finding:
    """A fault that a build or a launch shows. `file` is relative to the repository.

    `message` is for people. Code decides by the other fields.
    """

    kind: Kind
    severity: Severity
    message: str
    file: str | None = None
    line: int | None = None
    elements: int = 1
    """How often it happened, or how many elements it touched."""
    access: Access | None = None
    buffer: Buffer | None = None
    offset: int | None = None
    """In bytes, from the start of `buffer`."""
    other: Access | None = None
    """The earlier access or call that this one conflicts with."""
    caller: Access | None = None
    """Where `file` lies outside the operator's folder: the operator's own line that leads there."""

    @property
    def headline(self) -> str:
        """The part of the message that a case's reason quotes."""
        return self.message.partition("\n")[0]


@dataclass(frozen=True)
class LintFinding:
    """A fault in a repository's layout or registrations."""

    rule: str
    severity: Severity
    message: str
    file: str
    line: int
