"""The translation unit of one variant of a kernel: what the vendor's build would define, then the operator's file."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path

from ci_runner.backends.cpu.device.tables import MODELLED_TASK_TYPES
from ci_runner.backends.cpu.kernel.entry import MissingEntry, make_entry_callable
from ci_runner.backends.cpu.kernel.files import MAIN, KernelFiles
from ci_runner.backends.cpu.kernel.plain_cpp import as_plain_cpp
from ci_runner.backends.cpu.kernel.plan import LaunchPlan
from ci_runner.backends.cpu.kernel.variants import VariantForms, variant_reached
from ci_runner.domain.case import ArraySlot, Case
from ci_runner.domain.errors import NotModelled
from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import Soc
from ci_runner.domain.spelling import snake_case
from ci_runner.ophost import HostProgram, Tiling
from ci_runner.repo.parsers import cpp
from ci_runner.repo.parsers.lexer import Source
from ci_runner.repo.vendor_build.sources import OperatorSources
from ci_runner.toolchain.builder import Builder
from ci_runner.toolchain.staging import Staged, repository_path

_STRUCT = re.compile(r"\b(?:struct|class)\s+(?:alignas\(\w+\)\s+)?(\w+)\s*[{:]")
_KEY_BY_HAND = re.compile(r"TILING_KEY_VAR\s+==\s+\(")


class KernelSource(KernelFiles):
    def __init__(self, builder: Builder, operator: Operator, sources: OperatorSources, host: HostProgram) -> None:
        super().__init__(builder, operator)
        self._sources, self._host = sources, host

    @cached_property
    def _entry_file(self) -> Path:
        """The file that CMake names, or else `opFile.value`, or else the one named after the operator's type."""
        root, named = self._builder.repository.root, self._sources.kernel_entry
        candidates = [named] if named else [self._sources.kernel_dir / f"{stem}.cpp" for stem in self._stems()]
        for file in candidates:
            if self._builder.repository.tree.is_file(str(file.relative_to(root))):
                return file
        if not named and not any(it.name.endswith(cpp.SOURCE_SUFFIXES) for it in self._sources.kernel_dir.glob("*")):
            raise NotModelled("a kernel that the toolkit supplies, since op_kernel/ holds none for this SoC")
        raise self._fault(f"its kernel file {candidates[0].relative_to(root)} does not exist")

    def _stems(self) -> Iterator[str]:
        yield self._host.kernel_file or snake_case(self._host.signature.op_type)
        # In some repositories, this command means the folder's name if it names no file.
        if self._builder.repository.declarations(self._operator.folder).named("add_kernel_sources"):
            yield self._operator.name

    @cached_property
    def _entry_name(self) -> str:
        return self._builder.stager.name(self._entry_file)

    @cached_property
    def _lexed(self) -> dict[str, Source]:
        staged = self._builder.stager.stage([self._entry_file], self._operator)
        return {name: Source(text) for name, text in staged.files.items()}

    @cached_property
    def _closure(self) -> dict[str, bytes]:
        """The vendor's build calls the function that `opInterface.value` names, or the one named after the type."""
        function = self._host.kernel_function or snake_case(self._host.signature.op_type)
        files = as_plain_cpp(self._lexed)
        try:
            make_entry_callable(files, function, self._builder.stager.name(self._sources.kernel_dir))
        except MissingEntry as missing:
            origin = "`opInterface.value`" if self._host.kernel_function else "the operator's type"
            message = f"the vendor's build calls the entry `{function}`, after {origin}, but {missing}"
            file = repository_path(missing.file or self._entry_name)
            raise self._fault(message, file, missing.line if file else 1) from None
        return {name: edits.applied() for name, edits in files.items()}

    def plan(self, case: Case, inputs: Sequence[ArraySlot] | None, soc: Soc | None = None) -> LaunchPlan:
        """Runs tiling, for the chip of `soc` if that is given."""
        tiling = self._host.tile(case, inputs, soc)
        return LaunchPlan(
            unit=partial(self._variant, case, tiling),
            blocks=tiling.block_dim,
            data=tiling.data,
            workspace_bytes=tiling.workspace_bytes,
            task_type=None if tiling.kernel_type is None else MODELLED_TASK_TYPES.get(tiling.kernel_type),
            key=tiling.key,
            key_is_encoded=tiling.key_is_encoded,
            declared_ub_bytes=tiling.local_memory_bytes,
            log=tiling.log,
            blocks_set_at=tiling.block_dim_set_at,
        )

    def _variant(self, case: Case, tiling: Tiling) -> Staged:
        macros = self.variant_macros(variant_reached(case, self._host.signature))
        opening = [f"#define {name} {value}" for name, value in macros]
        if self._reads_key:
            opening.append(f"#define TILING_KEY_VAR {tiling.key}UL")
        opening += self.tiling_types(tiling.declarations, tiling.data_type)
        ending = ["NPUCI_ENTRY(NPUCI_KERNEL);"]
        if not self._names_keys_by_hand:
            ending.append(f"NPUCI_KNOWN_KEYS({'TILING_KEY_VAR' if self._reads_key else 0}, NPUCI_KERNEL);")
        return self.unit(opening, ending)

    def unit(self, opening: Iterable[str], ending: Iterable[str] = ()) -> Staged:
        """The kernel's file between these lines, after the macros that all its builds have."""
        mode = "HIGH_PRECISION" if self._sources.high_precision else "HIGH_PERFORMANCE"
        defines = (it.partition("=") for it in (mode, "DETERMINISTIC_MODE=0", *self._sources.kernel_defines))
        macros = (f"#define {name} {value or 1}" for name, _, value in defines)
        lines = (*macros, *opening, f'#include "{self._entry_name}"', *ending, "")
        return Staged(self._files | {MAIN: "\n".join(lines).encode(errors="surrogateescape")})

    @property
    def _reads_key(self) -> bool:
        return self.mentions(rb"TILING_KEY_(IS|VAR|LIST)$|ASCENDC_TPL_ARGS_DECL$")

    @cached_property
    def _names_keys_by_hand(self) -> bool:
        """The vendor's build looks for what `TILING_KEY_IS` expands to, so it finds these too."""
        return any(_KEY_BY_HAND.search(source.code) for source in self._lexed.values())

    def tiling_types(self, declarations: str, data_type: str | None) -> Iterator[str]:
        """A kernel that registers a struct of its own gets none generated, but it may do so for other SoCs only."""
        if not self.mentions(rb"REGISTER_(TILING_DEFAULT|NONE_TILING)$"):
            yield declarations
            if data_type:
                yield f"#define NpuciTiling {data_type}"
            return
        generated = set(_STRUCT.findall(declarations))
        if generated.isdisjoint(self._structs):
            yield declarations
            if data_type and data_type in generated:
                yield f"using NpuciTiling = {data_type};"

    @cached_property
    def _structs(self) -> frozenset[str]:
        return frozenset(name for source in self._lexed.values() for name in _STRUCT.findall(source.code))

    def variant_macros(self, variant: VariantForms) -> Iterator[tuple[str, str]]:
        """Only the macros that the sources can see, so that variants which differ in others share a build."""
        signature, defines = self._host.signature, " ".join(self._sources.kernel_defines)
        inputs = {parameter.name.upper() for parameter in signature.inputs}
        for position, (parameter, form) in enumerate(zip(signature.parameters, variant, strict=False)):
            if form is None:
                continue
            name = parameter.name.upper()
            if position >= len(signature.inputs) and name in inputs:
                name += "_REF"
            types = {"DTYPE_": form.dtype.cpp, "ORIG_DTYPE_": form.dtype.ge_name} if form.dtype else {}
            for prefix, value in {**types, "FORMAT_": f"FORMAT_{form.format}"}.items():
                macro = prefix + name
                # `##` can make the name from any start of it.
                starts = (macro[:end].encode() for end in range(len(prefix) - 1, len(macro) + 1))
                if macro in defines or not self._words.isdisjoint(starts):
                    yield macro, value
