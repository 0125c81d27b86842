"""The translation unit of one variant of a kernel: what the vendor's build would define, then the operator's file."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from ci_runner.backends.cpu.bare.host import BareHost
from ci_runner.backends.cpu.builder import Builder
from ci_runner.backends.cpu.headers import toolkit_kernel_headers
from ci_runner.backends.cpu.host import HostProgram, Tiling
from ci_runner.backends.cpu.kernel.entry import with_callable_entry, without_comments
from ci_runner.backends.cpu.staging import TOOLKIT, Staged
from ci_runner.cases.binding import variant_of
from ci_runner.domain.case import Case, members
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
        lines = [f"#define {name} {value}" for name, value in self._macros(case, tiling)]
        lines += self._tiling_types(tiling)
        lines += [f'#include "{self._entry_name}"', "NPUCI_ENTRY(NPUCI_KERNEL);\n"]
        if not self._names_keys_by_hand:
            lines.append(f"NPUCI_KNOWN_KEYS({'TILING_KEY_VAR' if self._reads_key else 0}, NPUCI_KERNEL);\n")
        return Staged(self._files | {MAIN: "\n".join(lines).encode(errors="surrogateescape")})

    @property
    def _reads_key(self) -> bool:
        return self.mentions(rb"(TILING|NPUCI)_KEY_(IS|VAR|LIST)$|ASCENDC_TPL_ARGS_DECL$")

    @cached_property
    def _names_keys_by_hand(self) -> bool:
        """The vendor's build looks for what `TILING_KEY_IS` expands to, so it finds these too."""
        return any(b"TILING_KEY_VAR == (" in text for text in self._closure.values())

    def _tiling_types(self, tiling: Tiling) -> Iterator[str]:
        """A kernel that registers a struct of its own gets none generated, but it may do so for other SoCs only."""
        if not self.mentions(rb"REGISTER_(TILING_DEFAULT|NONE_TILING)$"):
            yield tiling.declarations
            if tiling.data_type:
                yield f"#define NpuciTiling {tiling.data_type}"
        elif not (generated := set(_STRUCT.findall(tiling.declarations.encode()))) & self._structs:
            yield tiling.declarations
            if tiling.data_type and tiling.data_type.encode() in generated:
                yield f"using NpuciTiling = {tiling.data_type};"

    @cached_property
    def _structs(self) -> frozenset[bytes]:
        return frozenset(name for text in self._closure.values() for name in _STRUCT.findall(text))

    def _macros(self, case: Case, tiling: Tiling) -> Iterator[tuple[str, object]]:
        """Only those that the sources can see, so that cases which differ in the others share a build."""
        yield "HIGH_PRECISION" if self._sources.high_precision else "HIGH_PERFORMANCE", 1
        yield "DETERMINISTIC_MODE", 0
        for define in self._sources.kernel_defines:
            name, _, value = define.partition("=")
            yield name, value or 1
        if self._reads_key:
            yield "TILING_KEY_VAR", f"{tiling.key}UL"
        signature = self._host.signature
        parameters, slots = signature.parameters, (*case.inputs, *case.outputs)
        variant = variant_of(case.inputs, case.outputs, signature) or 0
        for parameter, slot in zip(parameters, slots, strict=False):
            tensor = next(iter(members(slot)), None)
            dtype = tensor.dtype if tensor else parameter.dtypes[variant]
            layout = parameter.formats[variant] if parameter.formats else "ND"
            name = parameter.name.upper()
            if dtype and self.mentions(rb"(ORIG_)?DTYPE_"):
                yield f"DTYPE_{name}", dtype.cpp
                yield f"ORIG_DTYPE_{name}", dtype.ge_name
            if self.mentions(rb"FORMAT_"):
                yield f"FORMAT_{name}", f"FORMAT_{layout}"

    def _fault(self, message: str) -> OperatorFault:
        return OperatorFault(
            message, [Finding(Kind.COMPILE_ERROR, Severity.ERROR, message, self._operator.definition, 1)]
        )
