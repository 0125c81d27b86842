"""The cores and the memory that this process may use. A container may be allowed less than it sees."""

import math
import os
from pathlib import Path

MOST_JOBS = 256


def usable_cores() -> int:
    quota, period = _cgroup_limit("cpu.max") or (MOST_JOBS, 1)
    return min(len(os.sched_getaffinity(0)), math.ceil(quota / period), MOST_JOBS)


def usable_memory() -> int:
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *_cgroup_limit("memory.max")])


def _cgroup_limit(name: str) -> list[int]:
    """Empty if there is none."""
    file = Path("/sys/fs/cgroup", name)
    words = file.read_text().split() if file.is_file() else []
    return list(map(int, words)) if all(map(str.isdigit, words)) else []
