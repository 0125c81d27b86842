"""The project as users get it: a copy of its sources, and its image."""

import os
import shutil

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
