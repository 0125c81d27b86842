"""The runner on a CANN base."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

from ci_runner.backends.npu.packages.releases import RELEASES, Needs, needs_of
from ci_runner.cache.store import digest
from ci_runner.container.engine import Engine
from ci_runner.domain.errors import MachineError
from ci_runner.domain.socs import Soc
from ci_runner.repo.repository import Repository

_BASE = "CANN_BASE"
_ARGUMENTS = ("PIP_INDEX_URL", "TTK_URL")


def cann_base(project: Path, soc: Soc, needs: Needs) -> str:
    """The table's base for the SoC, at the release of CANN that fits the repository."""
    bases: dict[str, str] = {it["soc"]: it["base"] for it in json.loads((project / "images/bases.json").read_bytes())}
    release = needs.release_for(soc)
    if soc.name not in bases or release is None:
        wanted = "" if release else f" with CANN {needs.unmet_by(RELEASES[-1])}, which {needs.file} requires"
        raise MachineError(f"no CANN image is known for {soc.name}{wanted}. Name one with the build argument {_BASE}.")
    return bases[soc.name].replace(f":{RELEASES[-1]}-", f":{release}-")


def cann_image(
    project: Path,
    runner: str,
    soc: Soc,
    repository: Repository,
    given: Mapping[str, str],
    announce: Callable[[str], None],
) -> str:
    """`given` are the user's build arguments, of which `CANN_BASE` replaces the table's base."""
    context, engine = project / "images", Engine()
    base = given.get(_BASE) or cann_base(project, soc, needs_of(repository.tree, repository.layout.base))
    arguments = {"RUNNER": runner, "BASE": base} | {name: given[name] for name in _ARGUMENTS if name in given}
    sources = (file.read_bytes() for file in sorted(context.iterdir()) if file.is_file())
    image = f"npu-kernel-ci:{soc.name}-{digest(json.dumps(arguments), *sources)[:20]}"
    if not engine.has(image):
        engine.obtain(base, announce)
        announce(f"Building {image} on {base}, once for this machine")
        engine.build(context, image, arguments)
    return image
