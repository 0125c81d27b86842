"""What the pipeline asks of a back end. Every method but `Backend.prepare` runs in a worker process."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from ci_runner.domain.case import ArraySlot, Case, Shape
from ci_runner.domain.findings import Finding
from ci_runner.domain.operator import Operator
from ci_runner.domain.signature import Signature
from ci_runner.domain.socs import Soc


@dataclass(frozen=True)
class Execution:
    """A launch that ran to its end. `outputs` has the case's shapes, or those that the kernel reported."""

    outputs: tuple[ArraySlot, ...]
    findings: tuple[Finding, ...] = ()
    profile: Mapping[str, Any] = field(default_factory=dict)
    seconds: Mapping[str, float] = field(default_factory=dict)
    """Time by stage: `tiling`, `build`, `launch`."""
    log: str = ""


class Program(Protocol):
    """One operator, built for one SoC. Its methods raise `CaseStopped`, and enforce their own deadlines."""

    @property
    def signature(self) -> Signature: ...

    def infer(self, case: Case) -> tuple[Shape | None, ...]:
        """The operator's own shape inference: a shape for each output slot, or None where it gives none."""

    def probe(self, case: Case) -> None:
        """Runs the tiling alone, without input data. Raises `Refused` if the case does not suit the operator."""

    def launch(self, case: Case, inputs: Sequence[ArraySlot]) -> Execution:
        """Builds the variant that the case reaches, and runs it. `inputs` is left as it was."""


class Backend(Protocol):
    name: str

    def supports(self, soc: Soc) -> bool: ...

    def prepare(self, socs: Sequence[Soc], announce: Callable[[str], None]) -> None:
        """Does this machine's one-time set-up, if it is still to do. Raises `MachineError`."""

    def load(self, operator: Operator, soc: Soc) -> Program:
        """Builds what does not depend on the case. Raises `CaseStopped`. Cheap when asked again."""
