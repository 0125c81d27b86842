"""Memory that the machine refuses, which is never the fault of an operator or of its tests."""

import re
import resource
from pathlib import Path

from ci_runner.domain.errors import MachineError
from ci_runner.process.confinement import budget_comes_first

_LIMITS = {"ulimit -v": resource.RLIMIT_AS, "ulimit -d": resource.RLIMIT_DATA}
_SIGNS = re.compile(
    r"out of memory|OutOfMemory|allocate memory|allocation (of \d+ bytes )?failed|bad_alloc|MemoryError"
    r"|failed to map segment|cannot map zero-fill pages|can't start new thread",
    re.IGNORECASE,
)
"""How the C library, the loader, LLVM, zig, Rust, numpy and torch say that they were refused memory."""
_LEAST_BYTES = 512 << 20
"""Below this, Python and the compiler fail in ways that cannot be told from other faults."""
_TIGHT_BYTES = 2 << 30
"""Below this, libraries alone can fill a worker, and some then crash without a message."""
_NEAR_BYTES = 16 << 20


def limits() -> dict[str, int]:
    """The limits that the run was started under, in bytes. The soft limit on data is our own budget."""
    found = {}
    for name, limit in _LIMITS.items():
        soft, hard = resource.getrlimit(limit)
        found[name] = hard if limit == resource.RLIMIT_DATA else soft
    return {name: size for name, size in found.items() if size != resource.RLIM_INFINITY}


def shortage(what: str) -> MachineError:
    if named := [f"`{name} {size >> 10}`" for name, size in limits().items()]:
        return MachineError(f"{what}, under the limit {' and '.join(named)}. Raise the limit, or lower --memory.")
    return MachineError(f"{what}. Check the free memory, `vm.overcommit_memory` and `vm.max_map_count`.")


def is_limited_below(size: int) -> bool:
    return any(limit < size for limit in limits().values())


def require_room() -> None:
    if is_limited_below(_LEAST_BYTES):
        raise shortage(f"a run needs at least {_LEAST_BYTES >> 20} MiB for each process")


def shows_shortage(output: str) -> bool:
    """Whether another program failed for lack of memory, under a limit that is not ours."""
    return bool(limits() and _SIGNS.search(output))


def explains_death(output: str) -> bool:
    """Whether a worker that ended by itself may have done so for lack of memory."""
    return shows_shortage(output) or is_limited_below(_TIGHT_BYTES)


def _has_reached_limit() -> bool:
    """An extension that is refused memory can raise anything at all."""
    peak = re.search(r"VmPeak:\s*(\d+)", Path("/proc/self/status").read_text())
    limit = limits().get("ulimit -v")
    return bool(peak and limit and int(peak[1]) * 1024 + _NEAR_BYTES > limit)


def check_error(error: BaseException, who: str) -> None:
    """Raises `MachineError` if `error` was caused by memory that the machine refused."""
    if not limits():
        return
    refused = isinstance(error, MemoryError) or _SIGNS.search(str(error))
    # Our budget leaves out libraries and mapped files.
    if (refused and (isinstance(error, ImportError | OSError) or not budget_comes_first())) or _has_reached_limit():
        raise shortage(f"{who} cannot get memory ({str(error)[:200] or type(error).__name__})") from error
