"""Where this process's workers come from. It imports little, so that a command can open it before anything else."""

from ci_runner.process.fork_server import ForkServer

FORK_SERVER = ForkServer("ci_runner.pipeline.worker.main")
