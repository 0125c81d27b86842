"""The classes of device error, and how TTK and the runtime spell them.

From ttk:core_modules/runtime/rts_interface.py and runtime:include/external/acl/error_codes/rt_error_codes.h.
"""

import re

from ci_runner.domain.status import Label


class Fault(Label):
    """The values are kinds of finding."""

    TRAP = "device-trap"
    AI_CORE = "ai-core-exception"
    VECTOR_CORE = "vector-core-exception"
    TIMEOUT = "device-timeout"
    HEARTBEAT = "lost-heartbeat"
    HELPER = "clear-helper"
    OTHER = "device-error"

    @property
    def meaning(self) -> str:
        return _MEANINGS[self]


_MEANINGS = {
    Fault.TRAP: "the kernel reached a trap, as a failed assertion does",
    Fault.AI_CORE: "an AI core raised an exception",
    Fault.VECTOR_CORE: "a vector core raised an exception",
    Fault.TIMEOUT: "the kernel did not end in time. --timeout sets the limit",
    Fault.HEARTBEAT: "the device lost its heartbeat",
    Fault.HELPER: "a helper of TTK failed, so the buffers were not cleared before the launch",
    Fault.OTHER: "the launch failed in the runtime",
}

_STATUSES = {
    "TRAP": Fault.TRAP,
    "AIC_ERROR": Fault.AI_CORE,
    "VEC_ERROR": Fault.VECTOR_CORE,
    "TIMEOUT": Fault.TIMEOUT,
    "UNKNOWN_RTS_ERROR": Fault.OTHER,
    "LAUNCH_FAILED": Fault.OTHER,
    "PROFILE_CRASH": Fault.OTHER,
    "FAILURE": Fault.OTHER,
}

_CODES = {
    507010: Fault.HEARTBEAT,
    507014: Fault.TIMEOUT,
    507015: Fault.AI_CORE,
    507016: Fault.TRAP,
    507034: Fault.TIMEOUT,
    507035: Fault.VECTOR_CORE,
    507036: Fault.TRAP,
    507046: Fault.TIMEOUT,
}

_LINES = {
    Fault.HEARTBEAT: re.compile(r"device heartbeat lost"),
    Fault.HELPER: re.compile(r"synchronize_with_stream \[\w+\] failed|launch kernel \w+ failed"),
    Fault.TRAP: re.compile(r"Reached AICORE Trap|Failed: \w*VECTOR_CORE_TRAP"),
    Fault.AI_CORE: re.compile(r"AIC_ERROR encountered"),
    Fault.VECTOR_CORE: re.compile(r"VEC_ERROR encountered"),
    Fault.TIMEOUT: re.compile(r"AIC Task TIMEOUT|Failed: \w*VECTOR_CORE_TIMEOUT"),
    Fault.OTHER: re.compile(r"encountered an unknown rts error"),
}


_HELD_ELSEWHERE = (-8020, -8005, 507008)
"""What `npu-smi` and the runtime answer in a second container, as users of the vendor's images report."""


def explanation(code: int) -> str:
    """A sentence to follow the error, or nothing."""
    if code not in _HELD_ELSEWHERE:
        return ""
    return (
        ". That usually means that another container holds the device, and only one can at a time. "
        "Stop that container, or give this one another device"
    )


def fault_of_status(cell: str) -> Fault | None:
    """The cell holds a status for each repeat."""
    return next((_STATUSES[status] for status in cell.split(",") if status in _STATUSES), None)


def fault_of_code(code: int) -> Fault:
    return _CODES.get(code, Fault.OTHER)


def fault_in_line(line: str) -> Fault | None:
    return next((fault for fault, pattern in _LINES.items() if pattern.search(line)), None)
