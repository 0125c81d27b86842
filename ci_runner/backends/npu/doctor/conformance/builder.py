"""Building a batch with bisheng, without the probes that it rejects."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ci_runner.backends.npu.doctor.conformance.comparison import ProbeOutcome
from ci_runner.backends.npu.doctor.conformance.probes import Batch, Probe
from ci_runner.backends.npu.machine.tools import after, bisheng_command, ending, follow
from ci_runner.backends.npu.shared_state import SharedState
from ci_runner.cache.store import digest

_BUILD_SECONDS = 600
_MOST_BUILDS = 24
"""For one batch. That is enough to find one probe that crashes the compiler, by halves."""
_OPTIONS = ("--cce-auto-sync", "-ferror-limit=0")
_DIAGNOSTIC = re.compile(r"(?P<file>[^\s:]+):(?P<line>\d+):\d+: (?:fatal )?(?P<kind>error|warning|note): (?P<text>.*)")
_LAUNCHER = """#define NOINLINE
#define ASCENDC_CUBE_ONLY
#include "acl/acl.h"
#include "{source}"

extern "C" void launch_bench(uint32_t blocks, void* stream, uint8_t* a, uint8_t* b, uint8_t* y, uint8_t* workspace,
                             uint8_t* tiling) {{
  bench<<<blocks, 0, stream>>>(a, b, y, workspace, tiling);
}}
"""


@dataclass(frozen=True)
class Built:
    batch: Batch
    library: Path


@dataclass(frozen=True)
class _Failure:
    reason: str
    by_snippet: dict[int, str]
    """The errors that name a snippet's line, themselves or in a note."""


def build(shared: SharedState, whole: Batch, deadline: float, failed: dict[str, ProbeOutcome]) -> Iterator[Built]:
    """Gives libraries that together hold all that builds. `failed` gets the other probes, by their ids."""

    def give_up(probes: tuple[Probe, ...], outcome: ProbeOutcome) -> None:
        failed.update((probe.id, outcome) for probe in probes)

    pending, builds, bench_builds = [whole], 0, False
    while pending:
        batch, builds = pending.pop(), builds + 1
        result = _compile(shared, batch, deadline) if builds <= _MOST_BUILDS and time.monotonic() < deadline else None
        if isinstance(result, Path):
            yield Built(batch, result)
        elif result is None or time.monotonic() >= deadline:
            give_up(
                batch.probes,
                ProbeOutcome(
                    "not-run",
                    "the time ran out" if builds <= _MOST_BUILDS else "too many of its neighbours do not build",
                ),
            )
        elif result.by_snippet:
            for probe, first, last in batch.numbered():
                if error := result.by_snippet.get(first) or result.by_snippet.get(last):
                    give_up((probe,), ProbeOutcome("not-built", error))
            if rest := tuple(probe for probe in batch.probes if probe.id not in failed):
                pending.append(replace(batch, probes=rest))
        elif len(batch.probes) == 1:
            give_up(batch.probes, ProbeOutcome("not-built", result.reason))
        elif bench_builds := bench_builds or isinstance(_compile(shared, replace(batch, probes=()), deadline), Path):
            middle = len(batch.probes) // 2
            pending += [replace(batch, probes=half) for half in (batch.probes[middle:], batch.probes[:middle])]
        else:
            give_up(batch.probes, ProbeOutcome("not-built", f"its bench does not build: {result.reason}"))


def _compile(shared: SharedState, batch: Batch, deadline: float) -> Path | _Failure:
    source = batch.source
    folder = shared.folder("conformance", digest(source))
    (file := folder / "snippets.h").write_text(source)
    launcher = _LAUNCHER.format(source=file)
    (folder / "bench.asc").write_text(
        launcher if batch.like.on_cube else launcher.replace("#define ASCENDC_CUBE_ONLY\n", "")
    )
    lines = enumerate(source.split("\n"), 1)
    starts = {number: int(found[1]) for number, line in lines if (found := re.search(r"void Snippet(\d+)\(\)", line))}
    errors: list[str] = []
    by_snippet: dict[int, str] = {}
    in_error = False

    def read(line: str) -> None:
        nonlocal in_error
        if not (found := _DIAGNOSTIC.search(line)):
            return
        if found["kind"] != "note" and (in_error := found["kind"] == "error"):
            errors.append(found["text"][:300])
        if in_error and Path(found["file"]).name == file.name and int(found["line"]) in starts:
            by_snippet.setdefault(starts[int(found["line"])], errors[-1])

    command = [*bisheng_command("bench", shared.machine.soc), *_OPTIONS]
    seconds = min(_BUILD_SECONDS, deadline - time.monotonic())
    done = follow(command, cwd=folder, env=shared.toolkit.env, give_up=after(seconds), on_line=read)
    return folder / "bench.so" if done.ok else _Failure(errors[0] if errors else f"bisheng {ending(done)}", by_snippet)
