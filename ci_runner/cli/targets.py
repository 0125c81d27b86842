"""The options that say which operators a command is about."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from ci_runner.cli.flags import Callback


def with_targets(callback: Callback) -> Callback:
    """Adds `--base`, `--op` and `--all`, and passes `base` and `operators`. With `--all`, both are empty."""

    @wraps(callback)
    def check(base: str | None, op: tuple[str, ...], more: tuple[str, ...], everything: bool, **others: Any) -> None:
        if more and not op:
            raise click.UsageError(f"unexpected argument {more[0]!r}. Name operators with --op.")
        if sum((base is not None, bool(op), everything)) != 1:
            raise click.UsageError("give exactly one of --base REF, --op OP and --all.")
        if base is not None and not base.strip():
            raise click.UsageError("--base is empty. Name a branch or a commit.")
        callback(base=base, operators=(*op, *more), **others)

    options: list[Callable[[Callback], Callback]] = [
        click.option("--base", metavar="REF", help="The operators that the change since REF affects."),
        click.option("--op", metavar="OP...", multiple=True, help="These operators, by path or by unique name."),
        click.option("--all", "everything", is_flag=True, help="Every operator."),
        click.argument("more", nargs=-1, metavar=""),
    ]
    command: Callback = check
    for option in reversed(options):
        command = option(command)
    return command
