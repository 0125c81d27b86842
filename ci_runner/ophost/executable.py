"""Building an operator's host sources, and whatever they call, into one executable."""

import re
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from ci_runner.domain.errors import CaseStopped, NotModelled, OperatorFault
from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import Soc
from ci_runner.ophost.limits import with_own_limits
from ci_runner.ophost.linkage import linkage, source_name
from ci_runner.ophost.providers import Providers
from ci_runner.repo.parsers import cpp
from ci_runner.repo.vendor_build.sources import OperatorSources, is_left_out_by_name
from ci_runner.settings import Settings
from ci_runner.toolchain.builder import Builder, Dialect
from ci_runner.toolchain.diagnostics import LibraryMissing
from ci_runner.toolchain.staging import TOOLKIT, Staged, repository_path, unstage
from ci_runner.toolchain.toolkit import HOST, is_toolkit_header

_Failure = CaseStopped | LibraryMissing

_INCLUDE = "include/host"
# The vendor's builds search these inner folders too, so operators spell one header in several ways.
_INNER = ("exe_graph", "tiling", "op_common", "op_common/op_host")
_DIALECT = Dialect(
    (_INCLUDE, "include/shared", "protocol/types", *(f"{_INCLUDE}/{folder}" for folder in _INNER)),
    "prelude.h",
    (
        "-O0",
        # What the vendor's compiler, g++, lets through.
        *("-fno-strict-return", "-Wno-non-pod-varargs", "-Wno-register", "-Wno-dynamic-exception-spec"),
        # A variable that is never set has the same value in every run. Zero would hide the fault.
        "-ftrivial-auto-var-init=pattern",
        f"-idirafter{TOOLKIT}",
    ),
    HOST,
)

_TILING_API = b'#include "tiling/tiling_api.h"\n'
_PART_OF_TILING_API = re.compile(
    r"(adv_api|lib|tiling)/(activation|broadcast|filter|index|math|matmul|normalization|pad|quantization|reduce|select"
    r"|sort|transpose)/\w+_tiling(_base|_intf|data)?\.h"
)

_ABSENT_ADDRESSES = range(1 << 20, 2 << 20, 256)
"""Unmapped addresses below the executable. Each undefined symbol gets one, so a fault's address names the symbol."""
_TOOLKIT_NAMESPACES = (
    "ge",
    "gert",
    "fe",
    "AscendC",
    "matmul_tiling",
    "platform_ascendc",
    "npuci",
    "RuntimeKb",
    "tuningtiling",
    "error_message",
)
_ESSENTIAL = re.compile(rb"\b(OP_ADD|IMPL_OP|IMPL_OP_OPTILING|REGISTER_\w*TILING\w*)\s*\(")


def prepare_host(builder: Builder) -> None:
    """This machine's one-time set-up: the precompiled header and the runtime."""
    builder.precompile(_DIALECT)
    _runtime(builder)


@cache
def _runtime(builder: Builder) -> tuple[Path, ...]:
    return builder.runtime(["frontends/tiling"], (_INCLUDE, "include/shared", "protocol/types"), ("-O1",))


class Executable:
    """Host code calls much that a case never reaches, such as another SoC's tiling. So a symbol may stay undefined."""

    def __init__(
        self, builder: Builder, operator: Operator, sources: OperatorSources, soc: Soc, settings: Settings
    ) -> None:
        self._builder, self._operator, self._jobs = builder, operator, settings.jobs
        self._own = sources.host
        self._providers = Providers(builder, operator, sources, soc)
        self._objects: dict[Path, Path] = {}
        self._runtime = _runtime(builder)
        self._failures: dict[str, _Failure] = {}
        self._searched: set[str] = set()
        self.broken_inference: list[CaseStopped] = []
        """Why sources that serve only shape inference were left out."""
        self._add(self._providers.roots())
        self._link()

    def absent_at(self, address: int) -> str | None:
        return self._absent.get(address - address % _ABSENT_ADDRESSES.step)

    def mentions(self, pattern: re.Pattern[bytes]) -> bool:
        """Whether the pattern matches the code of any file in the executable."""
        return any(
            cpp.is_in_code(pattern, file.read_bytes())
            for file in self._builder.resolver.closure(self._objects, self._operator)
        )

    def lack_of_tiling(self) -> CaseStopped:
        """Only an operator that has no tiling source of its own can mean the toolkit's tiling."""
        op_type = self._operator.op_type
        for source in self._own:
            before, registers, _ = source.read_bytes().partition(b"IMPL_OP_OPTILING")
            if registers or "tiling" in source.name:
                message = f"no tiling is registered for {op_type}. Add IMPL_OP_OPTILING({op_type}).Tiling(...)"
                file = repository_path(self._builder.stager.name(source))
                line = before.count(b"\n") + 1 if registers else 1
                return OperatorFault(message, [Finding(Kind.COMPILE_ERROR, Severity.ERROR, message, file, line)])
        return NotModelled(f"the toolkit's own tiling, since the repository registers none for {op_type}")

    def link_in(self, symbol: str) -> None:
        """Links in the definition of a symbol that a request has reached. Raises `CaseStopped` if there is none."""
        if not self._find(symbol, any_arch=True):
            raise self._failures.get(symbol) or self._absence(symbol)
        self._link()

    def _absence(self, symbol: str) -> CaseStopped:
        """What the repository declares and nothing defines would stop the vendor's host library from loading."""
        name = source_name(symbol)
        is_toolkits = name.parts[0] in _TOOLKIT_NAMESPACES
        place = None if is_toolkits else self._providers.declaration(name, self._users(symbol))
        if not place:
            return NotModelled(str(name))
        message = f"{name} is declared and used, and no source defines it with these parameters"
        return OperatorFault(
            f"does not link: {message}", [Finding(Kind.COMPILE_ERROR, Severity.ERROR, message, *place)]
        )

    def _users(self, symbol: str) -> list[Path]:
        return [source for source, built in self._objects.items() if symbol in linkage(built).needs]

    def _add(self, sources: Iterable[Path]) -> None:
        for source, built in self._compile(list(dict.fromkeys(sources))).items():
            if isinstance(built, Path):
                self._objects[source] = built
            elif re.search("infer|proto", source.name) and not cpp.is_in_code(_ESSENTIAL, source.read_bytes()):
                if isinstance(built, CaseStopped):
                    self.broken_inference.append(built)
            else:
                raise built

    def _compile(self, sources: Sequence[Path]) -> Mapping[Path, Path | _Failure]:
        def attempt(staged: Staged, name: str) -> Path | _Failure:
            try:
                return self._builder.compile(_DIALECT, staged, name)
            except (CaseStopped, LibraryMissing) as failure:
                return failure

        copies, names = [self._stage(source) for source in sources], map(self._builder.stager.name, sources)
        with ThreadPoolExecutor(self._jobs) as pool:
            return dict(zip(sources, pool.map(attempt, copies, names), strict=True))

    def _stage(self, source: Path) -> Staged:
        """The toolkit has a header for each high-level API's tiling, and the model one for them all."""
        included = (spelled[1:-1] for spelled in self._builder.resolver.unresolved([source], self._operator))
        names = filter(is_toolkit_header, filter(_PART_OF_TILING_API.fullmatch, included))
        parts = {f"{TOOLKIT}/{name}": _TILING_API for name in names}
        return Staged({**with_own_limits(self._builder.stager.stage([source], self._operator).files), **parts})

    def _undefined(self) -> list[str]:
        linkages = [linkage(built) for built in self._objects.values()]
        needed = set().union(*(each.needs for each in linkages))
        return sorted(needed.difference(*(each.defines for each in (*linkages, *map(linkage, self._runtime)))))

    def _link(self) -> None:
        while symbol := next((symbol for symbol in self._undefined() if symbol not in self._searched), None):
            self._searched.add(symbol)
            if source_name(symbol).parts[0] not in _TOOLKIT_NAMESPACES:
                self._find(symbol, any_arch=False)
        self._absent = dict(zip(_ABSENT_ADDRESSES, self._undefined(), strict=False))
        addresses = {symbol: address for address, symbol in self._absent.items()}
        self.path = self._builder.link([*self._objects.values(), *self._runtime], addresses=addresses)

    def _blame(self, source: Path, failure: _Failure) -> _Failure:
        """A library's source is not the author's, and the toolkit ships it compiled."""
        if repository_path(self._builder.stager.name(source)) or isinstance(failure, NotModelled | LibraryMissing):
            return failure
        return NotModelled(f"{unstage(self._builder.stager.name(source))}, which {failure.reason}", failure.log)

    def _find(self, symbol: str, *, any_arch: bool) -> bool:
        for source in self._providers.defining(source_name(symbol), self._users(symbol), any_arch=any_arch):
            if source not in self._objects:
                built = self._compile([source])[source]
                if not isinstance(built, Path):
                    self._failures.setdefault(symbol, self._blame(source, built))
                elif symbol in linkage(built).defines:
                    if fault := self._left_out(source, symbol):
                        self._failures.setdefault(symbol, fault)
                        continue
                    self._objects[source] = built
                    return True
        return False

    def _left_out(self, source: Path, symbol: str) -> OperatorFault | None:
        file = repository_path(self._builder.stager.name(source))
        if not file or not is_left_out_by_name(self._builder.repository, file):
            return None
        message = (
            f"{source_name(symbol)} is defined in {file}, which the vendor's CMake does not compile: it takes only "
            "*_tiling*.cpp and *_infershape*.cpp. Rename the file"
        )
        return OperatorFault(
            f"does not link: {message}", [Finding(Kind.COMPILE_ERROR, Severity.ERROR, message, file, 1)]
        )
