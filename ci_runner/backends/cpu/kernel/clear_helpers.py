"""Runs the clear helpers on the model. Each leaves one pattern, which every later launch then starts from."""

from dataclasses import fields
from functools import cache
from pathlib import Path

import numpy as np

from ci_runner.backends.clearing import HELPERS, Helper, helpers
from ci_runner.backends.cpu.builder import Builder
from ci_runner.backends.cpu.host import Tiling
from ci_runner.backends.cpu.kernel.build import build_modules, launcher
from ci_runner.backends.cpu.kernel.launch import Launch, Poison
from ci_runner.backends.cpu.kernel.source import MAIN
from ci_runner.backends.cpu.staging import Staged
from ci_runner.domain.case import Case, TensorSpec, flatten
from ci_runner.domain.clearing import parse_clear_value
from ci_runner.domain.dtypes import DTYPES
from ci_runner.domain.errors import OperatorFault, ToolFault
from ci_runner.domain.signature import Parameter, Signature
from ci_runner.domain.socs import Soc
from ci_runner.repo.sources import OperatorSources

_BYTE = next(dtype for dtype in DTYPES if dtype.name == "uint8")
_SECONDS = 120


@cache
def poison_after_helpers(builder: Builder, soc: Soc, l0: str | None, ub: str | None, l1: str | None) -> Poison:
    """A memory without a value keeps the default poison. Raises `ToolFault` if a helper fails."""
    if l0 is ub is l1 is None:
        return Poison()
    assert soc.chip is not None
    left: dict[str, int] = {}
    for helper in helpers(soc.chip, *(None if text is None else parse_clear_value(text) for text in (l0, ub, l1))):
        pattern = _left_by(builder, soc, helper)
        # L0A and L0B cannot be read out. Their product in L0C vouches for them.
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
        readback = _launch(builder, soc, helper, modules)
        if fault := helper.verify(readback):
            raise ToolFault(fault)
        (folder / "pattern").write_bytes(readback[:8])

    try:
        modules = build_modules(builder, staged, soc, cube=helper.on_cube)
        return (builder.derive([launcher(builder), *modules], repr(helper), run) / "pattern").read_bytes()
    except OperatorFault as fault:
        raise ToolFault(f"{helper.name} fails on the model: {fault.reason}", log=fault.log) from fault


def _launch(builder: Builder, soc: Soc, helper: Helper, modules: tuple[Path, ...]) -> bytes:
    seed = np.frombuffer(helper.seed, np.uint8)
    seeds, shares = TensorSpec(seed.shape, _BYTE), TensorSpec((helper.blocks * helper.size,), _BYTE)
    first, second = (Parameter(name, "required", (_BYTE,), ("ND",)) for name in ("seed", "readback"))
    tiling = Tiling(0, helper.blocks, helper.tiling, 0, 0, 0, "", None, None, "")
    launch = Launch(
        launcher(builder),
        soc,
        Signature(helper.name, (first,), (second,)),
        Case(helper.name, (seeds,), (shares,)),
        (seed,),
        tiling,
        sources=OperatorSources((), HELPERS, helper.source, False, (), ()),
        timeout=_SECONDS,
    )
    # What no core writes holds the poison, which is thus the blank.
    outcome = launch.run(modules, Poison(*[int.from_bytes(helper.blank()[:8], "little")] * len(fields(Poison))))
    if outcome.findings:
        raise OperatorFault(outcome.findings[0].message, log=outcome.log)
    return next(flatten(outcome.outputs)).tobytes()
