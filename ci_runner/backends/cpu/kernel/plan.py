"""How a case is launched, as an operator's tiling or a bare kernel's declaration decides it."""

from collections.abc import Callable
from dataclasses import dataclass

from ci_runner.backends.cpu.device.tables import TaskType
from ci_runner.toolchain.staging import Staged
from ci_runner.toolchain.symbols import Place


@dataclass(frozen=True)
class LaunchPlan:
    unit: Callable[[], Staged]
    """Gives the sources to build. Raises `CaseStopped`."""
    blocks: int
    data: bytes
    """What the entry's last argument points to."""
    workspace_bytes: int
    """Includes the system's part of the workspace."""
    task_type: TaskType | None = None
    """None leaves it to the kernel."""
    key: int = 0
    key_is_encoded: bool = False
    declared_ub_bytes: int = 0
    log: str = ""
    blocks_set_at: Place = (None, None)

    @property
    def decisions(self) -> object:
        return self.key, self.blocks, self.data
