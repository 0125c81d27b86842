"""The translation unit of one variant of a kernel: what the vendor's build would define, then the operator's file."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from ci_runner.backends.cpu.bare.host import BareHost
from ci_runner.backends.cpu.builder import Builder
from ci_runner.backends.cpu.headers import toolkit_kernel_headers
from ci_runner.backends.cpu.host import HostProgram, Tiling
from ci_runner.backends.cpu.kernel.entry import with_callable_entry, without_comments
from ci_runner.backends.cpu.kernel.variants import Variant, variant_reached
from ci_runner.backends.cpu.staging import TOOLKIT, Staged
from ci_runner.domain.case import Case
from ci_runner.domain.errors import NotModelled, OperatorFault
from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.domain.operator import Operator
from ci_runner.domain.spelling import snake_case
from ci_runner.repo.sources import OperatorSources

MAIN = "variant.cpp"

_STRUCT = re.compile(rb"\b(?:struct|class)\s+(?:alignas\(\w+\)\s+)?(\w+)\s*[{:]")
_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*["<]([\w/.]+)[">]')


class KernelSource:
    def __init__(
        self, builder: Builder, operator: Operator, sources: OperatorSources, host: HostProgram | BareHost
    ) -> None:
        self._builder, self._operator, self._sources, self._host = builder, operator, sources, host
        self._mentioned: dict[bytes, bool] = {}

    @cached_property
    def _entry_file(self) -> Path:
        if self._sources.kernel_entry:
            return self._sources.kernel_entry
        root = self._builder.repository.root
        stems = (self._host.kernel_file, snake_case(self._host.signature.op_type), self._operator.name)
        candidates = [self._sources.kernel_dir / f"{stem}.cpp" for stem in stems if stem]
        for file in candidates:
            if self._builder.repository.tree.is_file(str(file.relative_to(root))):
                return file
        if not any(self._sources.kernel_dir.glob("*.cpp")):
            raise NotModelled("a kernel that the toolkit supplies, since op_kernel/ holds none for this SoC")
        raise self._fault(f"its kernel file {candidates[0].relative_to(root)} does not exist")

    @cached_property
    def _entry_name(self) -> str:
        return self._builder.stager.name(self._entry_file)

    @cached_property
    def _closure(self) -> dict[str, bytes]:
        staged = self._builder.stager.stage([self._entry_file], self._operator)
        wanted = (self._host.kernel_function, snake_case(self._host.signature.op_type), self._entry_file.stem)
        files = with_callable_entry(staged.files, wanted, self._builder.stager.name(self._sources.kernel_dir))
        if files is None:
            raise self._fault(f"{self._entry_file.name} defines no `__global__` function")
        return files

    @cached_property
    def _words(self) -> frozenset[bytes]:
        return frozenset(re.findall(rb"\w+", without_comments(b"\n".join(self._closure.values()))))

    def mentions(self, pattern: bytes) -> bool:
        if pattern not in self._mentioned:
            self._mentioned[pattern] = any(map(re.compile(pattern).match, self._words))
        return self._mentioned[pattern]

    @cached_property
    def _files(self) -> dict[str, bytes]:
        """`kernel_operator.h` has all that the toolkit's other headers declare, so those can be empty."""
        included = {name.decode() for text in self._closure.values() for name in _INCLUDE.findall(text)}
        parts = (name for name in included if ".." not in name and name.rpartition("/")[2] in toolkit_kernel_headers())
        return self._closure | {f"{TOOLKIT}/{name.lstrip('/')}": b"" for name in parts}

    def variant(self, case: Case, tiling: Tiling) -> Staged:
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
        return self.mentions(rb"(TILING|NPUCI)_KEY_(IS|VAR|LIST)$|ASCENDC_TPL_ARGS_DECL$")

    @cached_property
    def _names_keys_by_hand(self) -> bool:
        """The vendor's build looks for what `TILING_KEY_IS` expands to, so it finds these too."""
        return any(b"TILING_KEY_VAR == (" in text for text in self._closure.values())

    def tiling_types(self, declarations: str, data_type: str | None) -> Iterator[str]:
        """A kernel that registers a struct of its own gets none generated, but it may do so for other SoCs only."""
        if not self.mentions(rb"REGISTER_(TILING_DEFAULT|NONE_TILING)$"):
            yield declarations
            if data_type:
                yield f"#define NpuciTiling {data_type}"
        elif not (generated := set(_STRUCT.findall(declarations.encode()))) & self._structs:
            yield declarations
            if data_type and data_type.encode() in generated:
                yield f"using NpuciTiling = {data_type};"

    @cached_property
    def _structs(self) -> frozenset[bytes]:
        return frozenset(name for text in self._closure.values() for name in _STRUCT.findall(text))

    def variant_macros(self, variant: Variant) -> Iterator[tuple[str, str]]:
        """Only those that the sources can see, so that variants which differ in the others share a build."""
        signature, defines = self._host.signature, " ".join(self._sources.kernel_defines)
        inputs = {parameter.name.upper() for parameter in signature.inputs}
        for position, (parameter, form) in enumerate(zip(signature.parameters, variant, strict=False)):
            if form is None:
                continue
            name = parameter.name.upper()
            name += "_REF" if position >= len(signature.inputs) and name in inputs else ""
            types = {"DTYPE_": form.dtype.cpp, "ORIG_DTYPE_": form.dtype.ge_name} if form.dtype else {}
            for prefix, value in {**types, "FORMAT_": f"FORMAT_{form.format}"}.items():
                macro = prefix + name
                # `##` can make the name from any start of it.
                starts = (macro[:end].encode() for end in range(len(prefix) - 1, len(macro) + 1))
                if macro in defines or not self._words.isdisjoint(starts):
                    yield macro, value

    def _fault(self, message: str) -> OperatorFault:
        return OperatorFault(
            message, [Finding(Kind.COMPILE_ERROR, Severity.ERROR, message, self._operator.definition, 1)]
        )
