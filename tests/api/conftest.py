import os
import re
import subprocess
import sys
from functools import partial

import pytest

from tests.conftest import PROJECT


@pytest.fixture(scope="session")
def blocks():
    """The fenced blocks of a page of the manual, each with its language and the text before it."""
    return lambda page: re.findall(r"([^\n]*)\n\n```(\w+)\n(.*?)```", (PROJECT / "docs" / page).read_text(), re.DOTALL)


@pytest.fixture
def repo(examples, blocks):
    """The examples, with the bare kernel of docs/kernels.md."""
    for before, _, text in blocks("kernels.md"):
        examples.write(re.search(r"`(.*)`:$", before)[1], text)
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
