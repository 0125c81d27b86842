"""The runner image that belongs to one copy of this project."""

from collections.abc import Callable, Mapping
from pathlib import Path

from ci_runner.cache.store import digest
from ci_runner.container.engine import Engine
from ci_runner.domain.errors import MachineError

_SOURCES = ("Dockerfile", "pyproject.toml", "scripts/install-torch", "ci_runner", "kernels")


def source_tag(project: Path) -> str:
    """Named after the sources and not the version, so that the action at any commit gets the image of its own code."""
    found = (file for name in _SOURCES for file in (project / name, *(project / name).rglob("*")))
    names = sorted(
        str(file.relative_to(project)) for file in found if file.is_file() and "__pycache__" not in file.parts
    )
    own = [name for name in names if not name.startswith("ci_runner/kernels/")]  # A link to kernels/.
    return "src-" + digest(*own, *((project / name).read_bytes() for name in own))[:20]


def built_name(tag: str) -> str:
    return f"npu-kernel-ci:{tag}"


def runner_image(project: Path, registry: str, arguments: Mapping[str, str], announce: Callable[[str], None]) -> str:
    """Pulls the released image from `registry`, a repository of images, or builds it where there is none."""
    engine = Engine()
    tag = source_tag(project)
    if arguments:
        tag += "-" + digest(*(f"{name}={value}" for name, value in sorted(arguments.items())))[:8]
    released, built = f"{registry.lower()}:{tag}", built_name(tag)
    if engine.has(built):
        return built
    if registry and not arguments:
        try:
            engine.obtain(released, announce)
            return released
        except MachineError as error:
            announce(str(error))
    announce(f"Building {built}, which takes some minutes")
    engine.build(project, built, arguments)
    return built
