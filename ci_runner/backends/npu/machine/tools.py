"""Running the vendor's programs, whose decisive line may lie anywhere in a long output."""

import select
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ci_runner.domain.socs import Soc
from ci_runner.process import child

BUILD_SECONDS = 4 * 3600
"""For a repository's own build."""

_POLL_SECONDS = 0.05
_LONGEST_LINE_BYTES = 1 << 16
_LAST_WORDS = 300
_NO_MEMORY_LIMIT = 1 << 62
"""A worker's own limit would be inherited, and the device runtime reserves far more than it uses."""


def follow(
    argv: Sequence[str | Path],
    *,
    cwd: Path,
    env: Mapping[str, str],
    give_up: Callable[[], bool],
    on_line: Callable[[str], None] = lambda line: None,
    pass_fds: Sequence[int] = (),
) -> child.Finished:
    """Runs a program until it exits or `give_up` says so, which then counts as its timeout."""
    process = child.start(argv, cwd=cwd, env=env, pass_fds=pass_fds, memory_bytes=_NO_MEMORY_LIMIT)
    assert process.stdout is not None
    capture, pending, sources, ended = child.Capture(), b"", [process.stdout], False
    try:
        while not ended and not give_up():
            exited = process.poll() is not None
            if not select.select(sources, [], [], 0 if exited else _POLL_SECONDS if sources else 0.002)[0]:
                ended = exited
            elif data := process.stdout.read(1 << 16):
                capture.add(data)
                *lines, pending = (pending[-_LONGEST_LINE_BYTES:] + data).split(b"\n")
                for line in lines:
                    on_line(line.decode(errors="replace"))
            else:
                sources = []
        on_line(pending.decode(errors="replace"))
    finally:
        returncode = child.stop(process)
    return child.Finished(returncode, capture.text(), timed_out=not ended)


def bisheng_command(stem: str, soc: Soc) -> list[str]:
    """Makes `STEM.so` of `STEM.asc`, as asc-devkit:examples/01_simd_cpp_api/02_features/04_compile does."""
    return ["bisheng", "-shared", f"{stem}.asc", "-o", f"{stem}.so", "-fPIC", f"--npu-arch=dav-{soc.npu_arch}"]


def after(seconds: float) -> Callable[[], bool]:
    deadline = time.monotonic() + seconds
    return lambda: time.monotonic() > deadline


def ending(done: child.Finished) -> str:
    """How a program failed, with its last words."""
    how = "did not end in time" if done.timed_out else child.describe_exit(done.returncode)
    words = done.output.strip().rpartition("\n")[2].strip()[:_LAST_WORDS]
    return f"{how}: {words}" if words else how
