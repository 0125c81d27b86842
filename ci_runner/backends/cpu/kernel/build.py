"""Builds the model's runtime, and each variant of a kernel as a module that the runtime loads."""

import platform
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path

from ci_runner.backends.cpu.builder import Builder, Dialect
from ci_runner.backends.cpu.host import Tiling
from ci_runner.backends.cpu.kernel.entry import TEMPLATE_ENTRY
from ci_runner.backends.cpu.kernel.source import MAIN, KernelSource
from ci_runner.backends.cpu.staging import TOOLKIT, Staged
from ci_runner.domain.case import Case
from ci_runner.domain.errors import OperatorFault
from ci_runner.domain.socs import Soc

_INCLUDE_DIRS = ("include/kernel", "include/shared", "protocol/types")
_CORE_NAMES = {"2201": "220", "3510": "310"}
CUBE_NAMES = rb"(Mmad|Matmul|MatmulImpl|LoadData|LoadDataWithTranspose|Fixpipe|InitConstValueParams)$"

_KERNEL_FLAGS = (
    *("-O1", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics", "-fvisibility=hidden", f"-idirafter{TOOLKIT}"),
    "-fsanitize-coverage=func,trace-loads,trace-stores",
    # Every call keeps its frame and its line.
    "-fno-optimize-sibling-calls",
    # What C++ leaves undefined gets the meaning that a device gives it, or a fixed one.
    *("-fwrapv", "-fno-strict-return", "-fno-finite-loops", "-fno-strict-float-cast-overflow"),
    *("-fno-delete-null-pointer-checks", "-ftrivial-auto-var-init=pattern", "-fno-math-errno"),
    # A loop that became memcpy would pass the hooks by.
    "-fno-builtin",
)


def dialect_of(soc: Soc, *, cube: bool) -> Dialect:
    assert soc.chip is not None
    core, side = _CORE_NAMES[soc.npu_arch], "CUBE" if cube else "VEC"
    macros = {
        "__NPU_ARCH__": soc.npu_arch,
        "__CCE_AICORE__": core,
        f"__DAV_C{core}__": 1,
        f"__DAV_C{core}_{side}__": 1,
        f"__DAV_{side}__": 1,
        "NPUCI_SIMT_OP_SUPPORT": int(soc.capabilities["SIMT_OP_SUPPORT"]),
        **{f"NPUCI_{name.upper()}_BYTES": getattr(soc.chip, name) for name in ("ub", "l1", "l0a", "l0b", "l0c")},
    }
    flags = (*_KERNEL_FLAGS, *(f"-D{name}={value}" for name, value in macros.items()))
    return Dialect(_INCLUDE_DIRS, "kernel_operator.h", flags, soc.npu_arch)


def _vector_extensions() -> tuple[str, ...]:
    """They change only the speed: the runtime rounds alike with and without them."""
    if platform.machine() != "x86_64":
        return ()
    features = set(Path("/proc/cpuinfo").read_text().partition("\n\n")[0].split())
    return ("-mavx2", "-mf16c") if {"avx2", "f16c"} <= features else ()


@cache
def launcher(builder: Builder) -> Path:
    flags = ("-O2", "-fwrapv", "-fno-math-errno", "-fno-exceptions", "-fno-optimize-sibling-calls", "-D__NPU_ARCH__=0")
    sources, includes = ("runtime", "frontends/launcher"), (*_INCLUDE_DIRS, "protocol/launch")
    return builder.linked_runtime(sources, includes, (*flags, *_vector_extensions()))


def prepare_kernels(builder: Builder, socs: Sequence[Soc]) -> None:
    launcher(builder)
    for soc in socs:
        for cube in (False, True):
            builder.precompile(dialect_of(soc, cube=cube))


def build_modules(builder: Builder, staged: Staged, soc: Soc, *, cube: bool) -> tuple[Path, ...]:
    """A kernel for vector cores and, with `cube`, for cube cores. Raises `CaseStopped`."""
    dialects = [dialect_of(soc, cube=side) for side in (False, True)[: 1 + cube]]
    return tuple(builder.link([builder.compile(each, staged, MAIN)], module=True) for each in dialects)


class KernelBuilds:
    def __init__(self, builder: Builder, source: KernelSource, soc: Soc) -> None:
        self._builder, self._source, self._soc = builder, source, soc
        self._built: dict[tuple[bytes, bool], tuple[Path, ...]] = {}

    @cached_property
    def uses_cube(self) -> bool:
        """Whether any variant might. Only its build can tell whether one does."""
        return self._source.mentions(CUBE_NAMES)

    def modules(self, case: Case, tiling: Tiling, *, cube: bool) -> tuple[Path, ...]:
        staged = self._source.variant(case, tiling)
        if (key := (staged.files[MAIN], cube)) not in self._built:
            try:
                self._built[key] = build_modules(self._builder, staged, self._soc, cube=cube)
            except OperatorFault as fault:
                if tiling.key_is_encoded or f"{TEMPLATE_ENTRY}<" not in fault.log:
                    raise
                reason = (
                    f"tiling sets the key {tiling.key} without GET_TPL_TILING_KEY, and the kernel does not compile for "
                    "the template arguments that it stands for. Make the key from values that ASCENDC_TPL_SEL lists"
                )
                raise OperatorFault(reason, fault.findings, fault.log) from None
        return self._built[key]
