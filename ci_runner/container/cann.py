"""The runner on a CANN base."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

from ci_runner.cache.store import digest
from ci_runner.container.engine import Engine
from ci_runner.domain.errors import MachineError
from ci_runner.domain.socs import Soc

_BASE = "CANN_BASE"
_ARGUMENTS = ("PIP_INDEX_URL", "TTK_URL")


def cann_image(project: Path, runner: str, soc: Soc, given: Mapping[str, str], announce: Callable[[str], None]) -> str:
    """`given` are the user's build arguments, of which `CANN_BASE` replaces the table's base."""
    context, engine = project / "images", Engine()
    bases = {entry["soc"]: entry["base"] for entry in json.loads((context / "bases.json").read_bytes())}
    if not (base := given.get(_BASE) or bases.get(soc.name)):
        raise MachineError(f"no CANN image is known for {soc.name}. Name one with the build argument {_BASE}.")
    arguments = {"RUNNER": runner, "BASE": base} | {name: given[name] for name in _ARGUMENTS if name in given}
    sources = (file.read_bytes() for file in sorted(context.iterdir()) if file.is_file())
    image = f"npu-kernel-ci:{soc.name}-{digest(json.dumps(arguments), *sources)[:20]}"
    if not engine.has(image):
        engine.obtain(base, announce)
        announce(f"Building {image} on {base}, once for this machine")
        engine.build(context, image, arguments)
    return image
