"""Lets pytest collect operators' cases. pytest imports this module in every project, so it imports the rest lazily."""

import pytest

_HELP = "collect the cases of Ascend C operators, and run them with npu-kernel-ci"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("npu-kernel-ci").addoption("--npu-kernel-ci", action="store_true", help=_HELP)
    parser.addini("npu_kernel_ci", _HELP, type="bool", default=False)


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("npu_kernel_ci") or config.getini("npu_kernel_ci"):
        from ci_runner.pipeline.execution.fork_server import FORK_SERVER

        if not config.getoption("collectonly"):
            FORK_SERVER.open()  # The server then does its imports in parallel with ours and with the collection.
        from ci_runner.pytest_plugin.collection import Collection
        from ci_runner.pytest_plugin.reporting import Reporting

        config.pluginmanager.register(Collection(config), "npu-kernel-ci-collection")
        config.pluginmanager.register(Reporting(), "npu-kernel-ci-reporting")
