"""What the pipeline asks of a back end. Only a back end with a device overrides the methods that have a body here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from ci_runner.domain.case import ArraySlot, Case, Shape
from ci_runner.domain.comparison import Comparison
from ci_runner.domain.dtypes import DType
from ci_runner.domain.findings import Finding
from ci_runner.domain.libraries import NO_LIBRARIES, Libraries
from ci_runner.domain.operator import Operator
from ci_runner.domain.signature import Signature
from ci_runner.domain.socs import Soc
from ci_runner.domain.status import Ending
from ci_runner.settings import Suite


@dataclass(frozen=True)
class Execution:
    """A launch that ran to its end. `outputs` has the case's shapes, or those that the kernel reported."""

    outputs: tuple[ArraySlot, ...]
    findings: tuple[Finding, ...] = ()
    profile: Mapping[str, Any] = field(default_factory=dict)
    seconds: Mapping[str, float] = field(default_factory=dict)
    """Time by stage: `tiling`, `build`, `launch`."""
    log: str = ""
    provenance: Mapping[str, str] = field(default_factory=dict)
    """What ran, and on what."""
    adds_atomically: bool | None = None
    """Whether the kernel has atomic adds, which a device orders anew in each launch. None on the model."""


@dataclass(frozen=True)
class Measurement:
    profile: Mapping[str, Any]
    tables: Mapping[str, str]
    """The profiler's own CSV files, by their stems."""


@dataclass(frozen=True)
class SuiteOutcome:
    ending: Ending
    reason: str = ""
    findings: tuple[Finding, ...] = ()
    comparisons: tuple[Comparison, ...] = ()
    log: str = ""
    seconds: float = 0.0
    provenance: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class WorkerContext:
    """What a worker knows of the plan that it works on."""

    operators: Sequence[str]
    """The paths of all operators that any worker will load."""
    scratch: Path
    """A folder that all workers share, and that is removed after the run."""
    announce: Callable[[str], None]
    libraries: Sequence[Path] = ()
    """The libraries that were downloaded for any of the operators."""


@dataclass(frozen=True)
class Admission:
    """What a container needs from the machine. The mappings lead from a path inside to one outside."""

    nodes: Mapping[Path, Path] = field(default_factory=dict)
    mounts: Mapping[Path, Path] = field(default_factory=dict)
    """Read-only."""
    settings: Mapping[str, object] = field(default_factory=dict)
    """The settings that differ inside the container."""
    locks: Sequence[int] = ()
    """Descriptors to close once the container is gone."""


class Inference(Protocol):
    """An operator's own inference. Each answer has an item for each output tensor: None where it gives nothing.

    The methods raise `CaseStopped`.
    """

    def output_shapes(self, case: Case, inputs: Sequence[ArraySlot] | None) -> tuple[Shape | None, ...]:
        """A negative size is unknown, and the shape `(-2,)` has an unknown rank."""

    def output_dtypes(self, case: Case) -> tuple[DType | None, ...]: ...


class Program(Protocol):
    """One operator, built for one SoC. Its methods raise `CaseStopped`, and enforce their own deadlines."""

    signature: Signature
    inference: Inference | None = None
    measures: bool = False
    """Whether `measure` is worth a call."""

    def infer(self, case: Case) -> tuple[Shape | None, ...]:
        """The operator's own shape inference: a shape for each output slot, or None where it gives none."""

    def probe(self, case: Case) -> object:
        """Runs the tiling alone, without input data. Raises `Refused` if the case does not suit the operator.

        The answers for two cases are equal if they are tiled alike.
        """

    def launch(self, case: Case, inputs: Sequence[ArraySlot]) -> Execution:
        """Builds the variant that the case reaches, and runs it. `inputs` is left as it was."""

    def declared_builds(self) -> Sequence[str]:
        """A label for each build of the kernel that the operator declares, and that `load` has not compiled."""
        return ()

    def compile(self, label: str) -> None:
        """Compiles one of `declared_builds`, with all its tiling keys. It needs no case, and runs nothing."""
        return

    def measure(self, case: Case, inputs: Sequence[ArraySlot]) -> Measurement:
        """Times a case that has run clean. The timing uses separate launches."""
        return Measurement({}, {})


class Backend(Protocol):
    """`begin` and the methods below it run in a worker process."""

    name: str
    needs_toolkit_image: bool = False
    """Whether its container needs an image with the CANN toolkit. Otherwise the runner image is enough."""
    builds_whole_repository: bool = False
    """The back end's build reads every operator's files, and not only the files that the selected operators include."""

    def supports(self, soc: Soc) -> bool: ...

    def socs_for(self, asked: Sequence[Soc]) -> Sequence[Soc]:
        """The SoCs of a run on this machine, or none to leave the choice to each operator. Raises `FatalError`."""
        return asked

    def admit(self, operators: Sequence[str], announce: Callable[[str], None]) -> Admission:
        """Prepares the machine for a container that runs these operators. It may wait for long."""
        return Admission()

    def prepare(self, socs: Sequence[Soc], announce: Callable[[str], None]) -> None:
        """Does this machine's one-time set-up, if it is still to do. Raises `MachineError`."""

    def begin(self, context: WorkerContext) -> None:
        return

    def load(self, operator: Operator, soc: Soc, libraries: Libraries = NO_LIBRARIES) -> Program:
        """Builds what does not depend on the case. Raises `CaseStopped`. Cheap when asked again."""

    def run_suite(self, suite: Suite, item: str) -> SuiteOutcome:
        return SuiteOutcome(Ending.OTHER_LEVEL, f"suites run on a device, and this is the {self.name} back end")

    def notes(self) -> Sequence[str]:
        """What the report has to say about the run as a whole, so far."""
        return ()
