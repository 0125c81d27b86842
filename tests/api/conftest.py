import os
import re
import subprocess
import sys
from functools import partial

import pytest

from tests.conftest import PROJECT


def blocks_of(page):
    """The fenced blocks of a page of the manual, each with its language and the text before it."""
    return re.findall(r"([^\n]*)\n\n```(\w+)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def write_kernel(checkout, page):
    for before, _, text in blocks_of(page):
        checkout.write(re.search(r"`(.*)`:$", before)[1], text)


@pytest.fixture(scope="session")
def blocks():
    return lambda page: blocks_of(PROJECT / "docs" / page)


@pytest.fixture
def repo(examples):
    """The examples, with the bare kernel of docs/kernels.md."""
    write_kernel(examples, PROJECT / "docs/kernels.md")
    return examples


def run_pytest_in(folder, *arguments):
    # Loading the plugin by name works whether or not the package is installed.
    command = [sys.executable, "-m", "pytest", "-p", "ci_runner.pytest_plugin", *map(str, arguments)]
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    env |= {"PYTHONPATH": str(PROJECT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "200"}
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)


@pytest.fixture
def run_pytest(repo):
    return partial(run_pytest_in, repo.root)
