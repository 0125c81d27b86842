"""The fork server for this process's workers. This module imports little, so a command can open the server first."""

from ci_runner.process.fork_server import ForkServer

FORK_SERVER = ForkServer("ci_runner.pipeline.worker.main")
