"""Flags that derive from the settings."""

from collections.abc import Callable
from functools import wraps
from itertools import pairwise
from typing import Any, Literal, get_args, get_origin

import click

from ci_runner.settings import OPTIONS, Settings, flag_of, load_settings

Callback = Callable[..., None]


class WithBareFlags(click.Command):
    """Lets some flags stand without a value. click's own way would take the `-1` of `--clear-ub -1` for a flag."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, self.spelled_out(args))

    @staticmethod
    def spelled_out(args: list[str]) -> list[str]:
        bare = {flag_of(name): option.bare for name, option in OPTIONS.items() if option.bare}
        return [
            f"{word}={bare[word]}" if word in bare and (after.startswith("--") or after == "-h") else word
            for word, after in pairwise([*args, "--"])
        ]


def default_of(name: str) -> str:
    """A setting's default, as the help and the manual state it."""
    value = Settings.model_fields[name].default
    return OPTIONS[name].default or ("off" if value is False else str(value))


def with_settings(*names: str) -> Callable[[Callback], Callback]:
    """Gives a command with `--repo` the flags of these settings (of all, if none is named), and passes `settings`."""
    names = names or tuple(name for name, option in OPTIONS.items() if not option.file_only)

    def decorate(callback: Callback) -> Callback:
        @wraps(callback)
        def load(**arguments: Any) -> None:
            flags = {name: value for name in names if (value := arguments.pop(name)) not in (None, ())}
            callback(settings=load_settings(arguments["repo"], flags), **arguments)

        command: Callback = load
        for name in reversed(names):
            command = _flag(name)(command)
        return command

    return decorate


def _flag(name: str) -> Callable[[Callback], Callback]:
    field, flag = Settings.model_fields[name], flag_of(name)
    repeatable = get_origin(field.annotation) is tuple
    text = f"{field.description}{' Repeatable.' if repeatable else ''}  [default: {default_of(name)}]".replace("`", "")
    if field.default is False:
        return click.option(f"{flag}/--no-{flag[2:]}", default=None, help=text)
    if get_origin(field.annotation) is Literal:
        return click.option(flag, type=click.Choice(get_args(field.annotation)), help=text)
    return click.option(flag, metavar=OPTIONS[name].metavar, multiple=repeatable, help=text)
