"""`report`: merge the results of shards, and render them again."""

from itertools import groupby
from pathlib import Path

import click

from ci_runner.cli.options import json_option
from ci_runner.cli.progress import Progress, finish
from ci_runner.domain.errors import UsageError
from ci_runner.pipeline.results.folder import claim
from ci_runner.pipeline.results.merge import merge
from ci_runner.reports.reader import read_results
from ci_runner.reports.writer import write_reports


@click.command("report")
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--out", required=True, metavar="DIR", type=click.Path(path_type=Path), help="The folder for the reports."
)
@click.option("--soc", "socs", metavar="SOC", multiple=True, help="Refuse unless this SoC is among them. Repeatable.")
@json_option
def command(folders: tuple[Path, ...], out: Path, socs: tuple[str, ...], as_json: bool) -> None:
    """Merge the results of shards, render them again, and exit as the whole run would.

    A shard that is missing, repeated, cancelled or from another run is refused.
    """
    in_place = any(folder.resolve() == out.resolve() for folder in folders)
    if in_place and len(folders) > 1:
        raise UsageError(f"--out {out} is one of the shards. Choose another folder.")
    if in_place:
        read_results(out)  # Validates the folder before anything is written into it.
    with claim(out, Path.cwd(), keep=in_place) as folder, Progress(to_stderr=as_json) as progress:
        results = merge(folders, socs)
        for source in () if in_place else folders:
            folder.copy_cases_from(source)
        write_reports(results, folder.path)
        for _, group in groupby(results.results, key=lambda result: (result.operator, result.soc)):
            progress.graded(list(group))
    finish(results, out, as_json=as_json)
