"""One case of one operator, with what its inputs, its golden and its comparison all need.

The plugin is the operator's own Python, so only a worker may use a context. A context's methods raise `CaseStopped`.
"""

import random
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ci_runner.cases import data
from ci_runner.cases.goldens import arguments
from ci_runner.cases.goldens.criteria import ComparisonRules, Criterion, criterion
from ci_runner.cases.goldens.plugins import Hook, Plugin, find_plugin
from ci_runner.domain.case import Array, Case, TensorSpec, each, flatten, members
from ci_runner.domain.errors import CaseFault
from ci_runner.domain.operator import Operator
from ci_runner.domain.signature import Signature
from ci_runner.domain.socs import Soc
from ci_runner.precision.tolerances import UnfitStandard


@dataclass(frozen=True)
class CaseContext:
    root: Path
    operator: Operator
    soc: Soc
    signature: Signature
    case: Case
    seed: int = 0
    standard: str | None = None
    known_as: str | None = None
    """The operator's new path, if the change moves it. The inputs are seeded with this path."""
    earlier: ComparisonRules | None = None
    """The base's rules of comparison, if this case must use them in place of its own."""
    find_plugin: Callable[[Path, Operator, str | None], Plugin] = find_plugin

    @cached_property
    def plugin(self) -> Plugin:
        return self.find_plugin(self.root, self.operator, self.case.op_name)

    @cached_property
    def outputs(self) -> tuple[TensorSpec, ...]:
        return tuple(flatten(self.case.outputs))

    @cached_property
    def output_names(self) -> list[str]:
        return [
            f"{parameter.name}[{member}]" if isinstance(slot, tuple) else parameter.name
            for slot, parameter in zip(self.case.outputs, self.signature.results(self.case.inplace), strict=True)
            for member in range(len(members(slot)))
        ]

    @cached_property
    def criteria(self) -> tuple[Criterion, ...]:
        return self._criteria_under(self.plugin.tolerance)

    @cached_property
    def comparison_rules(self) -> ComparisonRules:
        """If the plugin does not load, the default rules apply."""
        try:
            return ComparisonRules(self.criteria, bool(self.plugin.pre_compare or self.plugin.compare))
        except CaseFault:
            return ComparisonRules(self._criteria_under({}), False)

    def _criteria_under(self, tolerance: Mapping[str, Any]) -> tuple[Criterion, ...]:
        try:
            chosen = tuple(criterion(self.case, tensor, self.standard, tolerance) for tensor in self.outputs)
        except UnfitStandard as error:
            raise CaseFault(f"the tolerance in the golden's spec: {error}") from None
        if self.earlier is None:
            return chosen
        # A user names a standard to ask for the vendor's formula. So a newly named standard applies at once.
        pairs = zip(self.earlier.criteria, chosen, strict=True)
        return tuple(replace(old, named=old.named or new.named) for old, new in pairs)

    def row_fault(self, reason: str) -> CaseFault:
        return CaseFault(f"{self.case.file}, row {self.case.row}: {reason}" if self.case.file else reason)

    def generator(self, purpose: object) -> np.random.Generator:
        return data.generator(self.seed, self.known_as or self.operator.path, self.case.name, purpose)

    def read_file(self, tensor: TensorSpec) -> Array:
        path = (self.root / (self.case.file or "")).parent / (tensor.data_file or "")
        try:
            return data.read_data(path, tensor)
        except CaseFault as fault:
            raise self.row_fault(fault.reason) from None

    def keywords(self, *, promote: bool = False) -> dict[str, Any]:
        return arguments.keywords(self.case, self.signature, self.soc, promote=promote)

    def call(self, hook: Hook, slots: Sequence[Any], keywords: dict[str, Any]) -> Any:
        """Calls a function of the plugin, with every generator of random numbers seeded for this case."""
        seed = int(self.generator("plugin").integers(1 << 32))
        random.seed(seed)
        np.random.seed(seed)
        if torch := sys.modules.get("torch"):
            torch.default_generator.manual_seed(seed)
        defaults = {it.name: it.default for it in self.signature.attributes if it.default is not None}
        return hook(arguments.as_arguments(each(slots, arguments.as_ttk_passes)), keywords, defaults)
