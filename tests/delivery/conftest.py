"""The project as users get it: a copy of its sources, and its image."""

import hashlib
import io
import os
import re
import shutil
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

import docker
import pytest

from ci_runner.container.release import runner_image
from tests.conftest import PROJECT

SHIPPED = (".dockerignore", "Dockerfile", "README.md", "action.yml", "pyproject.toml")


@pytest.fixture(scope="session")
def sources(tmp_path_factory):
    """A copy, since building a wheel writes beside its sources."""
    copy = tmp_path_factory.mktemp("sources")
    for name in SHIPPED:
        shutil.copy(PROJECT / name, copy)
    for name in ("ci_runner", "images", "kernels", "scripts"):
        shutil.copytree(PROJECT / name, copy / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    return copy


@pytest.fixture(scope="session")
def daemon(need):
    try:
        client = docker.from_env(timeout=600)
    except docker.errors.DockerException:
        client = None
    return need(client, "a Docker daemon")


@pytest.fixture(scope="session")
def build_arguments():
    """TEST_BASE_IMAGE names a stand-in for the Dockerfile's base, on a machine that reaches no registry."""
    return {"BASE": base} if (base := os.environ.get("TEST_BASE_IMAGE")) else {}


@pytest.fixture(scope="session")
def image(request, sources, build_arguments):
    if not request.config.getoption("images"):
        pytest.skip("builds an image, which takes minutes: give --images")
    request.getfixturevalue("daemon")
    return runner_image(sources, "", build_arguments, print)


@dataclass(frozen=True)
class OldMachine:
    """A machine whose every Python is too old, and a mirror with a stand-in for the pinned build."""

    programs: Path
    mirror: Path
    script: str
    """scripts/find-python, with the stand-in's SHA-256 as its pin."""

    @property
    def env(self):
        return {"PATH": f"{self.programs}:{os.environ['PATH']}", "PYTHON_MIRROR": str(self.mirror)}

    def install(self, name, line):
        (self.programs / name).write_text(f"#!/bin/sh\n{line}\n")
        (self.programs / name).chmod(0o755)


@pytest.fixture
def old_machine(tmp_path):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        program = f'#!/bin/sh\nexec "{sys.executable}" "$@"\n'.encode()
        entry = tarfile.TarInfo("python/bin/python3")
        entry.size, entry.mode = len(program), 0o755
        archive.addfile(entry, io.BytesIO(program))
    script = (PROJECT / "scripts/find-python").read_text()
    pinned = re.sub("[0-9a-f]{64}", hashlib.sha256(packed.getvalue()).hexdigest(), script)
    machine = OldMachine(tmp_path / "programs", tmp_path / "mirror", pinned)
    machine.programs.mkdir()
    for minor in ("", *(f".{minor}" for minor in range(10, 20))):
        machine.install(f"python3{minor}", "exit 1")
    machine.install("uname", "echo aarch64")
    file = machine.mirror / re.search("(?m)^archive=(.*)", script)[1].replace("$(uname -m)", "aarch64")
    file.parent.mkdir(parents=True)
    file.write_bytes(packed.getvalue())
    return machine
