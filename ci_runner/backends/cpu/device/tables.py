"""The names and numbers that Python and the model's C++ share. `protocol.py` writes the C++ headers from them."""

from enum import Enum, IntEnum

SYSTEM_WORKSPACE_BYTES = 16 << 20
"""The start of a workspace, which belongs to the toolkit."""
CUBE_TAG, COPY_TAG = "npuci_cube", "npuci_copy"
"""The compiler puts these into the symbols of the cube instructions and the copies that a kernel calls."""
TASK_SECTION = "npuci_tasks"
"""The section of a module that holds each `KERNEL_TASK_TYPE`."""
MEMORIES = ("GM", "UB", "L1", "L0A", "L0B", "L0C", "BIAS", "FIXBUF")
"""The values of `AscendC::Hardware`, in order."""


class Role(IntEnum):
    """What a memory is to a launch. The last two are for the runtime's own memories."""

    INPUT = 0
    OUTPUT = 1
    IN_OUT = 2
    WORKSPACE = 3
    CONSTANT = 4
    MODULE = 5
    LOCAL = 6


class Order(IntEnum):
    """The order of what takes turns here, and runs at the same time on a device."""

    USUAL = 0
    CORES_REVERSED = 1
    CORES_IN_STEP = 2
    """A core waits before each write to global memory, until all cores have come to one."""
    THREADS_REVERSED = 3
    THREADS_IN_STEP = 4
    """A SIMT thread waits before each store, until all threads have come to one."""


class LaunchEnding(IntEnum):
    """How the runtime ends a launch."""

    FINISHED = 0
    FAULT = 1
    REFUSED = 2
    NOT_MODELLED = 3
    OVER_BUDGET = 4
    MACHINE = 5
    OUT_OF_TIME = 6


class TaskType(Enum):
    """The cores that run one block. `KERNEL_TYPE_<name>` is its index here, and `ASCENDC_TPL_<name>` its number."""

    AIV_ONLY = 0, 0, 1, "__vector__"
    AIC_ONLY = 1, 1, 0, "__cube__"
    MIX_AIV_1_0 = 4, 0, 1, "__mix__(0,1)"
    MIX_AIC_1_0 = 5, 1, 0, "__mix__(1,0)"
    MIX_AIC_1_1 = 6, 1, 1, "__mix__(1,1)"
    MIX_AIC_1_2 = 7, 1, 2, "__mix__(1,2)"
    AICORE = 8, 0, 1, None
    VECTORCORE = 9, 0, 1, None
    MIX_AICORE = 10, 0, 1, None
    MIX_VECTOR_CORE = 11, 0, 1, None

    def __init__(self, number: int, cube_cores: int, vector_cores: int, qualifier: str | None) -> None:
        self.number = number
        self.cube_cores = cube_cores
        self.vector_cores = vector_cores
        self.qualifier = qualifier
        """What a kernel's entry is marked with. None for a type that only older SoCs have."""


MODELLED_TASK_TYPES = {task_type.number: task_type for task_type in TaskType if task_type.qualifier}
"""By their numbers in a template key."""
