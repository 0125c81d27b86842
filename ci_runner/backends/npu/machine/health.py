"""Whether a device works: it opens, and the project's own helpers read back right from every core."""

import re
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ci_runner.backends.clear_helpers import Helper, helpers
from ci_runner.backends.npu.machine.leases import Lease
from ci_runner.backends.npu.machine.toolkit import ACL_CALLS
from ci_runner.backends.npu.machine.tools import after, bisheng_command, ending, follow
from ci_runner.backends.npu.shared_state import SharedState
from ci_runner.backends.npu.ttk.clears import L0_POISON, POISON
from ci_runner.backends.npu.ttk.faults import explanation, fault_of_code
from ci_runner.process import child

_BUILD_SECONDS = 600
_CHECK_SECONDS = 180

# The form of asc-devkit:examples/01_simd_cpp_api/02_features/04_compile/02_dynamic_library_compile.
_LAUNCHER = """#include "acl/acl.h"
#include "{source}"

extern "C" void launch_{name}(uint32_t blocks, void* stream, uint8_t* seed, uint8_t* readback, uint8_t* tiling) {{
  {name}<<<blocks, 0, stream>>>(seed, readback, nullptr, tiling);
}}
"""


@dataclass(frozen=True)
class _BuiltHelpers:
    folder: Path | None
    """Holds `NAME.so` for each helper."""
    obstacle: str = ""


def failure_of(done: child.Finished) -> str:
    """Of a launch by `acl_calls.py`."""
    if failed := re.search(r"^\w+ failed with error (\d+)$", done.output, re.MULTILINE):
        return f"{failed[0]} ({fault_of_code(int(failed[1]))}){explanation(int(failed[1]))}"
    return f"the launch {ending(done)}"


class Health:
    def __init__(self, shared: SharedState) -> None:
        self._shared = shared

    @property
    def obstacle(self) -> str:
        """Why the helpers cannot be launched, which leaves only the opening of a device to check. Else empty."""
        return self._built.obstacle

    def rejection(self, lease: Lease, *, with_helpers: bool = True) -> str | None:
        """What is wrong with the device."""
        folder = self._shared.folder("health", str(lease.device.number))
        libraries = self._built.folder if with_helpers else None
        launched = self._helpers() if libraries else ()
        (folder / "order").write_text("".join(f"{it.name} {it.blocks} {libraries}/{it.name}.so\n" for it in launched))
        for helper in launched:
            for part, content in {"seed": helper.seed, "readback": helper.blank(), "tiling": helper.tiling}.items():
                (folder / f"{helper.name}.{part}").write_bytes(content)
        done = follow(
            [*ACL_CALLS, "launch", str(lease.device.id), folder],
            cwd=folder,
            env=self._shared.toolkit.env,
            give_up=after(_CHECK_SECONDS),
            pass_fds=lease.locks,
        )
        if not done.ok:
            return failure_of(done)
        faults = (helper.verify((folder / f"{helper.name}.readback").read_bytes()) for helper in launched)
        return next(filter(None, faults), None)

    def _helpers(self) -> tuple[Helper, ...]:
        chip = self._shared.machine.chip
        assert chip is not None
        return helpers(chip, L0_POISON, POISON, POISON)  # A value of the user's, such as 0, might prove nothing.

    @cached_property
    def _built(self) -> _BuiltHelpers:
        return self._shared.once(("helpers",), _BuiltHelpers, self._build)

    def _build(self) -> _BuiltHelpers:
        machine, env, folder = self._shared.machine, self._shared.toolkit.env, self._shared.folder("helpers")
        if self._shared.settings.skip_helpers:
            return _BuiltHelpers(None, "--skip-helpers says so")
        if machine.chip is None:
            return _BuiltHelpers(None, f"the toolkit has no platform file for {machine.chip_name}")
        if not shutil.which("bisheng", path=env.get("PATH")):
            return _BuiltHelpers(None, "the toolkit has no bisheng")
        for helper in self._helpers():
            (folder / f"{helper.name}.asc").write_text(_LAUNCHER.format(name=helper.name, source=helper.source))
            command = bisheng_command(helper.name, machine.soc)
            done = follow(command, cwd=folder, env=env, give_up=after(_BUILD_SECONDS))
            if not done.ok:
                error = re.search(r"error: .{1,200}", done.output)
                return _BuiltHelpers(
                    None, f"{helper.name} does not build: {error[0] if error else f'bisheng {ending(done)}'}"
                )
        return _BuiltHelpers(folder)
