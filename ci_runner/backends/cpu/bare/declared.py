"""Compiles a bare kernel for each variant of its declaration, with no case."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from ci_runner.backends.cpu.bare.source import BareSource
from ci_runner.backends.cpu.kernel.build import dialect_of
from ci_runner.backends.cpu.kernel.files import MAIN
from ci_runner.backends.cpu.kernel.variants import Form, variant_label
from ci_runner.domain.bare import PLACEHOLDER, BareKernel
from ci_runner.domain.case import Case, TensorSpec
from ci_runner.domain.errors import CaseFault
from ci_runner.domain.formula import names_in
from ci_runner.domain.socs import Soc
from ci_runner.toolchain.builder import Builder
from ci_runner.toolchain.staging import Staged

_ANY_SHAPE = (8, 8, 8, 8)
"""A launch's arguments are data, so the shape does not change the compiled code."""


class BareBuilds:
    def __init__(self, builder: Builder, kernel: BareKernel, soc: Soc, source: BareSource) -> None:
        self._builder, self._kernel, self._soc, self._source = builder, kernel, soc, source

    def labels(self) -> Sequence[str]:
        first = {unit.files[MAIN]: label for label, unit in reversed(self._units.items())}
        return [label for label in self._units if label in first.values()]

    def compile(self, label: str) -> None:
        if unit := self._units.get(label):
            cube_choices = (False, True) if self._source.may_use_cube else (False,)
            for cube in cube_choices:
                self._builder.check(dialect_of(self._soc, cube=cube), unit, MAIN)

    @cached_property
    def _units(self) -> dict[str, Staged]:
        """Empty if a template argument depends on a case: on a shape, or on an attribute that has no default."""
        signature, units = self._kernel.signature, {}
        required = {attribute.name: 1 for attribute in signature.attributes if attribute.required}
        for formula in PLACEHOLDER.findall(self._kernel.entry):
            if re.search(r"\.\s*(?!dtype)[a-z]", formula) or names_in(formula) & required.keys():
                return {}
        for dtypes in zip(*(parameter.dtypes for parameter in signature.parameters), strict=True):
            tensors = tuple(TensorSpec(_ANY_SHAPE, dtype) for dtype in dtypes if dtype)
            case = Case("", tensors[: len(signature.inputs)], tensors[len(signature.inputs) :], required)
            with suppress(CaseFault):
                unit = self._source.plan(case, None).unit()
                units[variant_label(tuple(map(Form, dtypes)))] = unit
        return units
