"""Builds the model's runtime, and each variant of a kernel as a module that the runtime loads."""

import platform
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from ci_runner.backends.cpu.device.request import BuiltKernel
from ci_runner.backends.cpu.device.tables import TaskType
from ci_runner.backends.cpu.kernel.cores import choose_cores
from ci_runner.backends.cpu.kernel.entry import TEMPLATE_ENTRY
from ci_runner.backends.cpu.kernel.files import MAIN, KernelFiles
from ci_runner.backends.cpu.kernel.plan import LaunchPlan
from ci_runner.domain.errors import OperatorFault
from ci_runner.domain.socs import Soc
from ci_runner.toolchain.builder import Builder, Dialect
from ci_runner.toolchain.staging import TOOLKIT, Staged

_INCLUDE_DIRS = ("include/kernel", "include/shared", "protocol/types")
_CORE_NAMES = {"2201": "220", "3510": "310"}

_KERNEL_FLAGS = (
    *("-O1", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics", "-fvisibility=hidden", f"-idirafter{TOOLKIT}"),
    "-fsanitize-coverage=func,trace-loads,trace-stores",
    # Every call keeps its frame and its line.
    "-fno-optimize-sibling-calls",
    # What C++ leaves undefined gets the meaning that a device gives it, or a fixed one.
    *("-fwrapv", "-fno-strict-return", "-fno-finite-loops", "-fno-strict-float-cast-overflow"),
    *("-fno-delete-null-pointer-checks", "-ftrivial-auto-var-init=pattern", "-fno-math-errno"),
    # A loop that became memcpy would bypass the hooks.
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
    """These flags change only the speed: the runtime rounds alike with and without them."""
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


def build_kernel(
    builder: Builder, staged: Staged, soc: Soc, *, may_use_cube: bool, key: int = 0, task_type: TaskType | None = None
) -> BuiltKernel:
    """Raises `CaseStopped`."""

    def module(cube: bool) -> Path:
        return builder.link([builder.compile(dialect_of(soc, cube=cube), staged, MAIN)], module=True)

    return choose_cores(module(False), lambda: module(True), may_use_cube=may_use_cube, key=key, task_type=task_type)


class KernelBuilds:
    def __init__(self, builder: Builder, files: KernelFiles, soc: Soc) -> None:
        self._builder, self._files, self._soc = builder, files, soc
        self._built: dict[tuple[bytes, int, TaskType | None], BuiltKernel] = {}

    def kernel(self, plan: LaunchPlan) -> BuiltKernel:
        staged = plan.unit()
        variant = (staged.files[MAIN], plan.key, plan.task_type)
        if variant not in self._built:
            self._built[variant] = self._build(staged, plan)
        return self._built[variant]

    def _build(self, staged: Staged, plan: LaunchPlan) -> BuiltKernel:
        may_use_cube = self._files.may_use_cube
        try:
            return build_kernel(
                self._builder, staged, self._soc, may_use_cube=may_use_cube, key=plan.key, task_type=plan.task_type
            )
        except OperatorFault as fault:
            if plan.key_is_encoded or f"{TEMPLATE_ENTRY}<" not in fault.log:
                raise
            reason = (
                f"tiling sets the key {plan.key} without GET_TPL_TILING_KEY, and the kernel does not compile for "
                "the template arguments that it stands for. Make the key from values that ASCENDC_TPL_SEL lists"
            )
            raise OperatorFault(reason, fault.findings, fault.log) from None
