"""Runs the clear helpers on the model. Each leaves one pattern, which every later launch then starts from."""

from functools import cache
from pathlib import Path

import numpy as np

from ci_runner.backends.clear_helpers import HELPERS, Helper, helpers
from ci_runner.backends.cpu.device.device import ModelDevice
from ci_runner.backends.cpu.device.request import BuiltKernel, LaunchRequest, Poison
from ci_runner.backends.cpu.device.tables import Role
from ci_runner.backends.cpu.kernel.build import build_kernel, launcher
from ci_runner.backends.cpu.kernel.files import MAIN
from ci_runner.domain.clear_values import parse_clear_value
from ci_runner.domain.errors import OperatorFault, ToolFault
from ci_runner.domain.socs import Soc
from ci_runner.toolchain.builder import Builder
from ci_runner.toolchain.staging import Staged

_SECONDS = 120


@cache
def poison_after_helpers(builder: Builder, soc: Soc, l0: str | None, ub: str | None, l1: str | None) -> Poison:
    """A memory without a value keeps the default poison. Raises `ToolFault` if a helper fails."""
    if (l0, ub, l1) == (None, None, None):
        return Poison()
    assert soc.chip is not None
    left: dict[str, int] = {}
    for helper in helpers(soc.chip, *(None if text is None else parse_clear_value(text) for text in (l0, ub, l1))):
        pattern = _left_by(builder, soc, helper)
        # L0A and L0B cannot be read out. Their product in L0C shows that they were cleared.
        memories = {
            "clear_l0": {"l0a": helper.pattern, "l0b": helper.pattern, "l0c": pattern},
            "clear_ub": {"ub": pattern},
            "clear_l1": {"l1": pattern},
        }
        left |= {name: int.from_bytes(data, "little") for name, data in memories.get(helper.name, {}).items()}
    return Poison(**left)


def _left_by(builder: Builder, soc: Soc, helper: Helper) -> bytes:
    main = f'#include "{helper.source.name}"\nNPUCI_ENTRY({helper.name});\n'.encode()
    staged = Staged({MAIN: main} | {file.name: file.read_bytes() for file in (helper.source, HELPERS / "helper.h")})

    def run(folder: Path) -> None:
        readback = _launch(builder, soc, helper, kernel)
        if fault := helper.verify(readback):
            raise ToolFault(fault)
        (folder / "pattern").write_bytes(readback[:8])

    try:
        kernel = build_kernel(builder, staged, soc, may_use_cube=helper.on_cube)
        return (builder.derive([launcher(builder), *kernel.modules], repr(helper), run) / "pattern").read_bytes()
    except OperatorFault as fault:
        raise ToolFault(f"{helper.name} fails on the model: {fault.reason}", log=fault.log) from fault


def _launch(builder: Builder, soc: Soc, helper: Helper, kernel: BuiltKernel) -> bytes:
    # Memory that no core writes keeps the poison, so the poison is set to the helper's blank pattern.
    poison = Poison.everywhere(int.from_bytes(helper.blank()[:8], "little"))
    with ModelDevice(launcher(builder), soc, timeout=_SECONDS, poison=poison) as device:
        seed = device.upload("the seed", np.frombuffer(helper.seed, np.uint8))
        readback = device.allocate("the read-back", helper.blocks * helper.size)
        tiling = device.upload("the tiling data", np.frombuffer(helper.tiling, np.uint8))
        roles = {seed: Role.INPUT, readback: Role.OUTPUT, tiling: Role.CONSTANT}
        request = LaunchRequest(kernel, (seed, readback, None, tiling), helper.blocks, roles, auto_sync=False)
        result = device.launch(request)
        if result.findings:
            raise OperatorFault(result.findings[0].message, log=result.log)
        return device.read(readback)[0].tobytes()
