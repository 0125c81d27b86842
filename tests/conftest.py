"""Fixtures for every test: the command line, and copies of the example repository."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from click.testing import CliRunner

from ci_runner.cli import main
from ci_runner.settings import ENV_PREFIX

PROJECT = Path(__file__).parent.parent

SLOW = """
    api/test_pytest_plugin.py delivery npu process/test_server.py
    model/cube/test_fused_linear.py model/evidence model/test_build_cache.py model/test_declared_builds.py
    model/test_entries.py model/test_shortages.py
    pipeline/test_base_as_golden.py pipeline/test_changed_tests.py pipeline/test_faults.py
    pipeline/test_lost_ground.py pipeline/test_stopping.py
"""
"""What `--quick` leaves out: tests that wait for time limits, start stand-ins, or build much for each assertion."""


def pytest_ignore_collect(collection_path, config):
    if config.getoption("quick") and collection_path in {PROJECT / "tests" / path for path in SLOW.split()}:
        return True
    return None


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the slow tests")
    parser.addoption("--images", action="store_true", help="also run the tests that build Docker images")


@dataclass(frozen=True)
class Invocation:
    exit_code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


@pytest.fixture(scope="session")
def build_cache(tmp_path_factory):
    """One build cache for the whole session, its xdist workers included."""
    base = tmp_path_factory.getbasetemp()
    return (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "build-cache"


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, build_cache):
    """Keeps out the settings of whoever runs the tests, and those of the CI job around them."""
    machine = (f"{ENV_PREFIX}TOOLCHAIN_DIR", f"{ENV_PREFIX}COMPILER")
    for name in list(os.environ):
        if name.startswith((ENV_PREFIX, "GITHUB_", "ATOMGIT_", "GITCODE_", "MERGE_ID")) and name not in machine:
            monkeypatch.delenv(name)
    monkeypatch.setenv(f"{ENV_PREFIX}CACHE_DIR", str(build_cache))


@pytest.fixture
def cli():
    """`cli("list", "--repo", path, "--json", env={...})` runs a command in this process."""

    def invoke(*arguments, env=None):
        result = CliRunner().invoke(main, [str(argument) for argument in arguments], env=env, catch_exceptions=False)
        return Invocation(result.exit_code, result.stdout, result.stderr)

    return invoke


@dataclass(frozen=True)
class Checkout:
    """A repository that a test may change."""

    root: Path

    def __fspath__(self):
        return str(self.root)

    __str__ = __fspath__

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text, encoding="utf-8")

    def append(self, path, text):
        self.write(path, (self.root / path).read_text(encoding="utf-8") + text)

    def replace(self, path, old, new):
        text = (self.root / path).read_text(encoding="utf-8")
        assert old in text, f"{old!r} is not in {path}"
        self.write(path, text.replace(old, new))

    def git(self, *arguments):
        options = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
        options += ["-c", "maintenance.auto=false"]
        done = subprocess.run(["git", *options, *arguments], cwd=self.root, check=True, capture_output=True, text=True)
        return done.stdout.strip()

    def commit(self):
        """Commits everything, as the first commit if need be, and gives the commit's name."""
        if not (self.root / ".git").exists():
            self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "A change")
        return self.git("rev-parse", "HEAD")


@pytest.fixture
def empty_checkout(tmp_path):
    (tmp_path / "ops").mkdir()
    return Checkout(tmp_path / "ops")


@pytest.fixture
def examples(tmp_path):
    """A copy of examples/ with its vector operators, which are the quick ones to build."""
    ignored = shutil.ignore_patterns("__pycache__", "npu-kernel-ci-results", "matmul", "activation", "index")
    return Checkout(shutil.copytree(PROJECT / "examples", tmp_path / "repo", ignore=ignored))


@pytest.fixture(scope="session")
def need():
    """`need(found, "what")` gives `found`, or skips the test. Under .ci/run, which installs everything, it fails it."""

    def check(found, what):
        if not found:
            (pytest.fail if os.environ.get("REQUIRE_TEST_TOOLS") else pytest.skip)(f"needs {what}")
        return found

    return check
