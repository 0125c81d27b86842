"""`cases`: reads case files without building anything."""

import gc
import json
import math
import signal
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ci_runner.cli.options import json_option, repo_option, scan_settings, soc_option
from ci_runner.domain.case import Slot
from ci_runner.domain.machine import usable_cores
from ci_runner.domain.socs import Soc, SocTable
from ci_runner.reports.wording import plural

if TYPE_CHECKING:
    from ci_runner.cases.rows.reader import Row

_Reader = Callable[[], Sequence["Row"]]
_Listing = tuple[list[Any], list["Row"]]
"""The cases as they are printed, and the rows that have a problem."""

_READERS_PER_TASK = 8
_MAX_PROCESSES = 8


@click.command("cases")
@click.argument("files", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--op", "ops", multiple=True, metavar="OP", help="An operator's path, or its name if that is unique.")
@repo_option
@soc_option
@json_option
def command(files: tuple[Path, ...], ops: tuple[str, ...], repo: Path, soc: Soc | None, as_json: bool) -> None:
    """Read case files without building: FILES, those of --op, or else all of the repository's.

    Exits with 1 if a row has a problem.
    """
    from ci_runner.cli.operators import echo_line

    # Rows are many small objects without cycles, which the collector would walk again and again.
    gc.disable()
    click.get_current_context().call_on_close(gc.enable)
    only = None if soc is None else (soc, scan_settings(repo)[0])
    listings = _mapped(partial(_listing, only=only, as_json=as_json), list(_readers(files, ops, repo)))
    cases = [case for listed, _ in listings for case in listed]
    problems = [row for _, broken in listings for row in broken]
    if as_json:
        listed = [{"file": row.file, "row": row.line, "name": row.name, "message": row.problem} for row in problems]
        # Without indentation, which would take as long as reading the files.
        click.echo(json.dumps({"cases": cases, "problems": listed}))
    else:
        total = f"{plural(len(cases), 'case')}, {plural(len(problems), 'problem')}"
        for line in (*cases, *(f"{row.place}: {row.problem}" for row in problems), total):
            echo_line(line)
    if problems:
        raise SystemExit(1)


def _readers(files: tuple[Path, ...], ops: tuple[str, ...], repo: Path) -> Iterator[_Reader]:
    from ci_runner.cases.rows.discovery import operator_rows
    from ci_runner.cases.rows.reader import read_rows

    yield from (partial(read_rows, file) for file in files)
    if ops or not files:
        from ci_runner.cli.operators import open_repository

        repository = open_repository(repo)
        for operator in dict.fromkeys(map(repository.find, ops)) or repository.operators:
            yield partial(operator_rows, repository.root, operator)


def _listing(read: _Reader, only: tuple[Soc, SocTable] | None, as_json: bool) -> _Listing:
    from ci_runner.cases.rows.discovery import is_for

    rows = [row for row in read() if only is None or is_for(row, *only)]
    shown = _as_json if as_json else _as_line
    return [shown(row) for row in rows if not row.problem], [row for row in rows if row.problem]


def _mapped(listing: Callable[[_Reader], _Listing], readers: Sequence[_Reader]) -> list[_Listing]:
    if len(readers) <= _READERS_PER_TASK:
        return list(map(listing, readers))
    from multiprocessing import get_context

    cores = min(usable_cores(), _MAX_PROCESSES)
    with get_context("fork").Pool(cores, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
        return pool.map(listing, readers, _READERS_PER_TASK)


def _field(slots: tuple[Slot, ...], name: str) -> list[Any]:
    from ci_runner.cases.rows.reader import UNSTATED

    def of(slot: Slot) -> Any:
        if isinstance(slot, tuple):
            return list(map(of, slot))
        if slot is None or (name == "dtype" and slot.dtype is UNSTATED):
            return None
        return slot.shape if name == "shape" else slot.dtype.name

    return list(map(of, slots))


def _strict_json(value: Any) -> Any:
    """JSON has no NaN or infinity, so these values become strings."""
    if isinstance(value, dict):
        return {key: _strict_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_strict_json, value))
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _as_json(row: "Row") -> dict[str, Any]:
    return {
        "name": row.name,
        "file": row.file,
        "row": row.line,
        "level": row.level,
        "enabled": row.enabled,
        "input_shapes": _field(row.inputs, "shape"),
        "input_dtypes": _field(row.inputs, "dtype"),
        "output_shapes": None if row.outputs is None else _field(row.outputs, "shape"),
        "output_dtypes": None if row.outputs is None else _field(row.outputs, "dtype"),
        "attributes": _strict_json(row.attributes),
    }


def _as_line(row: "Row") -> str:
    def tensor(slot: Slot) -> str:
        if isinstance(slot, tuple):
            return f"({', '.join(map(tensor, slot))})"
        return "-" if slot is None else f"{slot.dtype}{list(slot.shape)}"

    notes = (
        str(row.attributes or ""),
        "" if row.level == "kernel" else f"({row.level})",
        "" if row.enabled else "(disabled)",
    )
    return "  ".join(filter(None, (row.name, " ".join(map(tensor, row.inputs)), *notes)))
