"""Launches one case, each time on a new device."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ci_runner.backends.cpu.device.device import ModelDevice
from ci_runner.backends.cpu.device.records import profile_of
from ci_runner.backends.cpu.device.request import BuiltKernel, LaunchRequest, Poison
from ci_runner.backends.cpu.device.result import LaunchResult
from ci_runner.backends.cpu.device.tables import Order
from ci_runner.backends.cpu.kernel.plan import LaunchPlan
from ci_runner.backends.cpu.kernel.tensors import CaseBuffers
from ci_runner.domain.case import ArraySlot, Case, flatten
from ci_runner.domain.errors import CaseStopped, OperatorFault, OverBudget
from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.domain.signature import Signature
from ci_runner.repo.vendor_build.sources import OperatorSources
from ci_runner.settings import GIB

_MOST_BLOCKS = 65535
_LARGEST_WORKSPACE_GIB = 64
_LEAST_WORKSPACE_BUDGET_GIB = 8


def check_workspace(plan: LaunchPlan, memory_gib: float) -> None:
    """The model only spends memory on what the kernel touches, but a device must allocate the whole workspace."""
    asked = plan.workspace_bytes / GIB
    if asked > _LARGEST_WORKSPACE_GIB:
        raise OperatorFault(f"tiling asks for a workspace of {plan.workspace_bytes} bytes, more than a device has")
    budget = max(memory_gib, _LEAST_WORKSPACE_BUDGET_GIB)
    if asked > budget:
        reason = f"tiling asks for a workspace of {asked:.3g} GiB, where {budget:g} are allowed. Raise --memory"
        raise OverBudget(reason, log=plan.log)


@dataclass(frozen=True)
class CaseOutcome:
    outputs: tuple[ArraySlot, ...]
    result: LaunchResult


class CaseLaunch:
    def __init__(
        self,
        new_device: Callable[[Poison], ModelDevice],
        signature: Signature,
        case: Case,
        inputs: Sequence[ArraySlot],
        plan: LaunchPlan,
        *,
        sources: OperatorSources,
        zeroed: bool,
    ) -> None:
        if plan.blocks == 0 and any(tensor.elements for tensor in flatten(case.outputs)):
            raise OperatorFault("tiling sets a block dim of 0, so no core would run", log=plan.log)
        if plan.blocks > _MOST_BLOCKS:
            reason = f"the launch has {plan.blocks:,} blocks, and a device takes at most {_MOST_BLOCKS:,}"
            file, line = plan.blocks_set_at
            raise OperatorFault(reason, [Finding(Kind.INVALID_ARGUMENT, Severity.ERROR, reason, file, line)], plan.log)
        self.case = case
        self.layout = CaseBuffers(signature, case, inputs, plan, zeroed=zeroed)
        self._new_device, self._plan, self._sources = new_device, plan, sources

    def run(self, kernel: BuiltKernel, poison: Poison, order: Order = Order.USUAL) -> CaseOutcome:
        """Raises `CaseStopped` unless every core reaches its end."""
        layout, plan = self.layout, self._plan
        with self._new_device(poison) as device:
            buffers = layout.place(device)
            request = LaunchRequest(
                kernel,
                [None if region is None else buffers[region] for region in layout.arguments],
                plan.blocks,
                roles={buffer: region.role for buffer, region in zip(buffers, layout.regions, strict=True)},
                optional_argument=layout.optional_argument,
                key=plan.key,
                declared_ub_bytes=plan.declared_ub_bytes,
                auto_sync=self._sources.auto_sync,
                order=order,
            )
            try:
                result = device.launch(request)
            except CaseStopped as stopped:
                stopped.log = plan.log + stopped.log
                raise
            return CaseOutcome(layout.outputs(device, buffers), result)

    def profile(self, outcome: CaseOutcome) -> Mapping[str, Any]:
        plan = self._plan
        decisions = {"block_dim": plan.blocks, "tiling_key": plan.key, "workspace_bytes": plan.workspace_bytes}
        return decisions | profile_of(outcome.result.work)
