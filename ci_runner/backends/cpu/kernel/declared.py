"""Compiles every variant and tiling key of a kernel that the vendor's build would, with no case and no tiling."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, partial

from ci_runner.backends.cpu.kernel.build import dialect_of
from ci_runner.backends.cpu.kernel.files import MAIN
from ci_runner.backends.cpu.kernel.keys import MARKED, MARKING, Key, Keys
from ci_runner.backends.cpu.kernel.source import KernelSource
from ci_runner.backends.cpu.kernel.variants import VariantForms, declared_variants, variant_label
from ci_runner.domain.errors import CaseStopped, NotModelled, OperatorFault
from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import Soc
from ci_runner.ophost import HostProgram
from ci_runner.toolchain.builder import Builder
from ci_runner.toolchain.staging import Staged

ALL = "all dtypes"
"""The only label of a kernel whose text is the same for each variant."""

_KEYS_IN_A_UNIT = 96
_MOST_GAPS = 6
"""After so many keys that need what the model lacks, the other keys of their unit are likely to need it too."""
_SEES_KEYS = rb"(TILING|NPUCI)_KEY_|ASCENDC_TPL_ARGS_DECL$"
_SEES_SIDE = rb"ASCEND_IS_|g_coreType$|__DAV_\w*(CUBE|VEC)"
_UNKNOWN_KEY = "NpuciUnknownKey()"
"""This is not a constant, so a unit that uses it compiles only if its code is the same for every key."""


class DeclaredBuilds:
    def __init__(
        self, builder: Builder, operator: Operator, soc: Soc, source: KernelSource, host: HostProgram, jobs: int
    ) -> None:
        self._builder, self._operator, self._soc, self._source, self._host = builder, operator, soc, source, host
        self._jobs = jobs

    def labels(self) -> Sequence[str]:
        try:
            return tuple(self._groups)
        except CaseStopped:
            return (ALL,)  # `compile` raises it again.

    def compile(self, label: str) -> None:
        """Also accepts the label of a variant that `labels` leaves out, since another revision may list that one."""
        groups = self._groups
        named = [group for group in groups.values() if label in (ALL, *map(variant_label, group))]
        steps = [step for group in named for step in self._steps(group)]
        with ThreadPoolExecutor(self._jobs) as pool:
            failures = [failure for failure in pool.map(_failure_of, steps) if failure]
        if failures:
            raise min(failures, key=lambda failure: isinstance(failure, NotModelled))

    @cached_property
    def _groups(self) -> dict[str, list[VariantForms]]:
        """The variants, by label. The variants in a group have the same translation unit."""
        groups: dict[object, list[VariantForms]] = {}
        signature = self._host.signature
        for variant in declared_variants(self._builder.repository.tree, self._operator, self._soc, signature):
            groups.setdefault(tuple(self._source.variant_macros(variant)), []).append(variant)
        alike = len(groups) == 1 and not any(groups)
        return {ALL if alike else variant_label(group[0]): group for group in groups.values()}

    def _steps(self, group: Sequence[VariantForms]) -> Iterator[partial[None]]:
        survey, inputs = self._survey(group[0]), len(self._host.signature.inputs)
        keys = dict.fromkeys(key for variant in group for key in survey.of(variant, inputs))
        for cube in (False, True):
            side = [key for key in keys if cube in self._sides(key)]
            for start in range(0, len(side), _KEYS_IN_A_UNIT):
                yield partial(self._compile_keys, group[0], side[start : start + _KEYS_IN_A_UNIT], cube)

    def _sides(self, key: Key) -> tuple[bool, ...]:
        """A kernel that names no type of core is built for the types whose instructions it has."""
        uses_cube = self._source.may_use_cube
        if len(key.sides) == 1:
            return key.sides
        return (False, True) if uses_cube or (key.sides and self._source.mentions(_SEES_SIDE)) else (False,)

    def _survey(self, variant: VariantForms) -> Keys:
        if not (self._source.may_use_cube or self._source.mentions(_SEES_KEYS) or self._source.mentions(_SEES_SIDE)):
            return Keys("")
        # The preprocessor can only ask whether a type's macro is defined, so most variants share this text.
        macros = self._source.variant_macros(variant)
        opening = (f"#define {name} {'T' if name.startswith('DTYPE_') else value}" for name, value in macros)
        unit = self._source.unit((*opening, *MARKING))
        sides = (True, False) if self._source.mentions(rb"__DAV_\w*(CUBE|VEC)") else (False,)
        return Keys("".join(self._builder.extract(dialect_of(self._soc, cube=it), unit, MAIN, MARKED) for it in sides))

    def _compile_keys(self, variant: VariantForms, keys: Sequence[Key], cube: bool) -> None:
        """All in one unit if that compiles. Otherwise each by itself, as the vendor's build does."""
        dialect = dialect_of(self._soc, cube=cube)
        if len(keys) > 1:
            try:
                self._builder.check(dialect, self._unit(variant, keys, _UNKNOWN_KEY), MAIN)
                return
            except CaseStopped as failure:
                suspects = set(map(int, re.findall(r"\bkey-(\d+):", failure.log)))
                keys = sorted(keys, key=lambda key: key.number not in suspects)
        gaps: list[NotModelled] = []
        for key in keys:
            try:
                with self._naming(key, cube):
                    self._builder.check(dialect, self._unit(variant, [key], f"{key.number}UL"), MAIN)
            except NotModelled as gap:
                gaps.append(gap)
                if len(gaps) == _MOST_GAPS:
                    break
        if gaps:
            raise gaps[0]

    @contextmanager
    def _naming(self, key: Key, cube: bool) -> Iterator[None]:
        try:
            yield
        except OperatorFault as fault:
            facts = [f"the {key}"] if key.number or key.arguments else []
            if cube:
                facts.append("cube cores")
            where = f"for {' and '.join(facts)}: " if facts else ""
            raise OperatorFault(where + fault.reason, fault.findings, fault.log) from None

    def _unit(self, variant: VariantForms, keys: Sequence[Key], tiling_key: str) -> Staged:
        macros = (*self._source.variant_macros(variant), ("TILING_KEY_VAR", tiling_key))
        opening = [f"uint64_t {_UNKNOWN_KEY};", *(f"#define {name} {value}" for name, value in macros)]
        opening += self._source.tiling_types(self._host.declarations, self._host.data_type)
        ending: list[str] = []
        for key in keys if keys[0].arguments else keys[:1]:
            values = "".join(f"{value}UL, " for _, value in key.arguments)
            ending += (
                f"constexpr uint64_t npuciKey{key.number}[64] = {{{values}}};",
                f"#undef NPUCI_KEY_FIELD\n#define NPUCI_KEY_FIELD(index) npuciKey{key.number}[index]",
                f'#line 1 "key-{key.number}"\nauto* npuciKernel{key.number} = &NPUCI_KERNEL;',
            )
        return self._source.unit(opening, ending)


def _failure_of(step: partial[None]) -> CaseStopped | None:
    try:
        step()
    except CaseStopped as failure:
        return failure
    return None
