"""`execute`: the inside of `run --container`. A plan comes on standard input, and events leave on standard output."""

import select
import sys
from pathlib import Path

import click

from ci_runner import __version__
from ci_runner.pipeline.execution.local import LocalExecutor
from ci_runner.pipeline.protocol import Aborted, Plan
from ci_runner.settings import Settings, load_settings

_OF_THE_IMAGE = {"toolchain_dir", "compiler", "toolkit", "ttk", "driver_root"}


def as_in_the_image(settings: Settings) -> Settings:
    return settings.model_copy(update=load_settings(Path("/"), {}).model_dump(include=_OF_THE_IMAGE))


@click.command("execute")
@click.argument("version")
def command(version: str) -> None:
    """Run the plan of a main process that has this VERSION, until that process closes standard input."""
    if version != __version__:
        message = f"the image holds version {__version__}, and this is {version}. Name the image of the same version."
        click.echo(Aborted(exit_code=2, message=message).model_dump_json())
        return
    plan = Plan.model_validate_json(sys.stdin.buffer.readline())
    plan = plan.model_copy(update={"settings": as_in_the_image(plan.settings)})
    with LocalExecutor(plan.root, plan.settings) as executor:
        for event in executor.execute(plan, lambda: bool(select.select([sys.stdin], [], [], 0)[0])):
            click.echo(event.model_dump_json().encode())
    click.echo()
