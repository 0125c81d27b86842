"""The command line. Each command is the `command` of the module with its name, imported only when it runs."""

import atexit
import gc
from importlib import import_module
from typing import Any, NoReturn

import click

from ci_runner import __version__
from ci_runner.domain.errors import FatalError, MachineError

# The summaries stand here so that `--help` imports no command.
_SUMMARIES = {
    "run": "Build the affected operators, run their cases and give a verdict.",
    "select": "Show which operators a change affects, and why.",
    "list": "List the operators and the SoCs that they register.",
    "lint": "Find faults in the layout and the registrations.",
    "cases": "Read case files without building.",
    "init": "Write a starter case file and golden for an operator.",
    "compare": "Compare one array with another.",
    "detect": "Describe the device here, or a named SoC.",
    "matrix": "Compute a CI job matrix from the selection.",
    "report": "Merge the results of shards, and render them again.",
    "base": "In a CI job, fetch the base of the change and print its commit.",
    "publish": "Send results to GitHub or GitCode.",
    "doctor": "Test each assumption about this machine, and say how to fix what fails.",
    "prepare": "Do this machine's one-time set-up ahead of the first run.",
}
_FOR_PROGRAMS = ("action", "execute", "conform")
"""Called by action.yml and for `--container`, and left out of the help."""
_WITH_WORKERS = ("run", "execute")
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
"""Imports, rows and results make many objects and almost no cycles, so the garbage collector runs seldom."""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in (*_SUMMARIES, *_FOR_PROGRAMS):
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] in _WITH_WORKERS and not ctx.resilient_parsing and set(args).isdisjoint(ctx.help_option_names):
            from ci_runner.pipeline.execution.fork_server import FORK_SERVER
            from ci_runner.process.shortage import require_room

            require_room()
            FORK_SERVER.open()  # The server's imports are slower than ours, so they start first.
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_SUMMARIES.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except FatalError as error:
            _fail(ctx, str(error), error.exit_code)
        except MemoryError:
            from ci_runner.process.shortage import shortage

            _fail(ctx, str(shortage("the command cannot get memory")), MachineError.exit_code)
        except BrokenPipeError:
            raise
        except OSError as error:
            _fail(ctx, f"this machine is not fit for the command: {error}", MachineError.exit_code)


def _fail(context: click.Context, message: str, exit_code: int) -> NoReturn:
    from ci_runner.reports.escaping import inert

    click.echo(f"Error: {inert(message)}", err=True)
    context.exit(exit_code)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(__version__, prog_name="npu-kernel-ci")
def main() -> None:
    """CI for Ascend C operators: select, build, run and check them, with or without an NPU."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Skips the last garbage collection at exit, which would take a twentieth of a short run.
    atexit.register(gc.freeze)
