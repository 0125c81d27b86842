"""`run`: build the affected operators, run their cases and give a verdict."""

import os
import re
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ci_runner.cli.flags import WithBareFlags, with_settings
from ci_runner.cli.options import json_option, repo_option
from ci_runner.cli.targets import with_targets
from ci_runner.process.signals import cancellation
from ci_runner.settings import Settings, variable_of

if TYPE_CHECKING:
    from ci_runner.pipeline.protocol import Executor


def executor_for(repo: Path, settings: Settings) -> AbstractContextManager["Executor"]:
    if settings.image is None:
        from ci_runner.pipeline.execution.local import LocalExecutor

        return LocalExecutor(repo, settings)
    from ci_runner.pipeline.execution.container import ContainerExecutor

    return ContainerExecutor(settings.image, repo, settings)


def _shard(_context: click.Context, _parameter: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    found = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise click.BadParameter(f"{text!r} is not I/N with I from 1 to N, such as 1/3.")
    return int(found[1]), int(found[2])


class _Run(WithBareFlags):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Removes the old results before any option is rejected, so that no later step takes them for this run's."""
        lenient = click.Context(self, ctx.parent, resilient_parsing=True, ignore_unknown_options=True)
        given, _, _ = self.make_parser(lenient).parse_args(self.spelled_out(args))
        if not ctx.resilient_parsing and set(args).isdisjoint(ctx.help_option_names):
            from ci_runner.pipeline.results.folder import discard_results

            out = given.get("out") or os.environ.get(variable_of("out")) or Settings.model_fields["out"].default
            discard_results(Path(out), Path(given.get("repo") or ".").resolve())
        return super().parse_args(ctx, args)


@click.command("run", cls=_Run)
@repo_option
@with_targets
@click.option("--case", "patterns", metavar="GLOB", multiple=True, help="Only cases with such a name. Repeatable.")
@click.option("--shard", metavar="I/N", callback=_shard, help="Only this part of the operators, counted from 1.")
@json_option
@with_settings()
def command(
    repo: Path,
    base: str | None,
    operators: tuple[str, ...],
    patterns: tuple[str, ...],
    shard: tuple[int, int] | None,
    as_json: bool,
    settings: Settings,
) -> None:
    """Build the affected operators, run their cases and give a verdict.

    \b
    Exit status:
      0  passed, partial or nothing-to-test
      1  failed
      2  wrong usage or settings
      3  a problem with the machine
      4  untested
    """
    with cancellation() as cancelled:
        from ci_runner.pipeline.execution.clock import Clock
        from ci_runner.pipeline.results.folder import claim

        clock = Clock(settings.time_budget, cancelled)
        with claim(settings.out, repo) as folder, executor_for(repo, settings) as executor:
            # The workers are starting meanwhile.
            from ci_runner.cli.progress import Progress, finish
            from ci_runner.pipeline.plan.scope import Request
            from ci_runner.pipeline.run import Run

            request = Request(repo, settings, base, operators, patterns, shard)
            with Progress(to_stderr=as_json) as progress:
                results = Run(request, folder, executor, progress, clock, Path.cwd()).complete()
        finish(results, settings.out, as_json=as_json)
