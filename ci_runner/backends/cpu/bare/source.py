"""The translation unit of a bare kernel: the device's part of its file, then the declared launch."""

import re
from collections.abc import Sequence
from functools import cached_property, partial

from ci_runner.backends.cpu.bare.host import ENTRY, BareHost
from ci_runner.backends.cpu.device.tables import SYSTEM_WORKSPACE_BYTES, TaskType
from ci_runner.backends.cpu.kernel.files import MAIN, KernelFiles
from ci_runner.backends.cpu.kernel.plain_cpp import as_plain_cpp
from ci_runner.backends.cpu.kernel.plan import LaunchPlan
from ci_runner.domain.bare import BareKernel
from ci_runner.domain.case import ArraySlot, Case
from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import Soc
from ci_runner.repo.parsers.device_part import device_part
from ci_runner.repo.parsers.lexer import Source, Token
from ci_runner.toolchain.builder import MODEL, Builder
from ci_runner.toolchain.edits import Edits
from ci_runner.toolchain.staging import Staged

_HELPER = "npuci_launch.h"


class BareSource(KernelFiles):
    """Raises `CaseStopped` if there is no such entry."""

    def __init__(self, builder: Builder, operator: Operator, kernel: BareKernel) -> None:
        self.host = BareHost(kernel)
        super().__init__(builder, operator)
        self._kernel = kernel
        if not builder.repository.tree.is_file(kernel.source):
            raise self._fault(f"its file {kernel.source} does not exist. Correct the declaration of {kernel.name}")
        entry_file = builder.repository.root / kernel.source
        self._entry_name = builder.stager.name(entry_file)
        staged = builder.stager.stage([entry_file], operator)
        files = {name: Source(text) for name, text in staged.files.items()}
        cut, kept = device_part(files, self._entry_name, kernel.launch_code)
        self._device_part = {name: Edits(source) for name, source in files.items()}
        for name, tokens in cut.items():
            self._device_part[name].remove(tokens)
        self._entries = [it for it in kept if it.name == kernel.function and "__global__" in it.code]
        heads = "".join("".join(entry.code.partition("{")[0].split()) for entry in self._entries)
        # If the `#if` branches differ, the kernel's own `KERNEL_TASK_TYPE` decides the task type.
        types = [it for it in TaskType if it.qualifier and it.qualifier in heads]
        self._task_type = types[0] if len(types) == 1 else None

    @cached_property
    def _lexed(self) -> dict[str, Source]:
        """Renames the entry, since the C library may have its name, as for `abs`. An entry from a macro is left."""
        for entry in self._entries:
            found = re.search(rf"\b{self._kernel.function}(?=\s*[(<])", entry.code)
            assert found
            name = Token(found[0], entry.start + found.start(), entry.start + found.end())
            self._device_part[entry.file].replace(name, f"{name.text}_")
        return {name: Source(edits.applied()) if edits else edits.source for name, edits in self._device_part.items()}

    @cached_property
    def _closure(self) -> dict[str, bytes]:
        return {name: edits.applied() for name, edits in as_plain_cpp(self._lexed).items()}

    def plan(self, case: Case, inputs: Sequence[ArraySlot] | None, soc: Soc | None = None) -> LaunchPlan:
        """A declaration is the same on every chip."""
        call = self.host.call(case)
        workspace = SYSTEM_WORKSPACE_BYTES + call.workspace_bytes
        return LaunchPlan(partial(self._unit, call.code), call.blocks, call.data, workspace, self._task_type)

    def _unit(self, launch: str) -> Staged:
        if self._entries:
            launch = re.sub(rf"(?<=Launch\(&)[\w\s:]*?\b{self._kernel.function}\b(?!::)", r"\g<0>_", launch)
        lines = (
            *(f"#define {name} {value}" for name, value in self._kernel.defines.items()),
            f'#include "{_HELPER}"',
            f'#include "{self._entry_name}"',
            launch,
            f"NPUCI_ENTRY({ENTRY});\n",
        )
        own = {MAIN: "\n".join(lines).encode(), _HELPER: (MODEL / "include/bare" / _HELPER).read_bytes()}
        return Staged(self._files | own)
