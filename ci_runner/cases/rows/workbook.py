"""The sheets of an Excel workbook as text, as a spreadsheet shows them. No formula or macro is run."""

import io
import re
import warnings
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils import column_index_from_string

from ci_runner.domain.case_files import MAX_FILE_BYTES

UNCALCULATED = "\0"
"""Stands for a formula whose value the file does not hold."""

_MAX_CELLS = 5_000_000
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+)([1-9]\d*):[A-Z]+(\d+)""")

Grid = list[list[str]]


class WorkbookError(ValueError):
    """The message gives the cause and the next step."""


def read_sheets(data: bytes) -> dict[str, Grid]:
    """The first sheet, which is TTK's default, and every other that is not hidden."""
    try:
        with warnings.catch_warnings(), ZipFile(io.BytesIO(data)) as archive:
            warnings.simplefilter("ignore")  # The warnings are about styles and extensions, which hold no cells.
            if sum(part.file_size for part in archive.infolist()) > MAX_FILE_BYTES:
                raise WorkbookError(f"the workbook unpacks to more than {MAX_FILE_BYTES >> 20} MiB. Split it")
            return dict(_sheets(data, archive))
    except WorkbookError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise.
        raise WorkbookError(
            f"the file is damaged, or is not an .xlsx workbook ({type(error).__name__}). Save it as .xlsx or CSV"
        ) from None


def _sheets(data: bytes, archive: ZipFile) -> Iterator[tuple[str, Grid]]:
    values, formulas = (
        load_workbook(io.BytesIO(data), read_only=True, data_only=only, keep_links=False) for only in (True, False)
    )
    room = _MAX_CELLS

    def spend(cells: int) -> None:
        nonlocal room
        room -= cells
        if room < 0:
            raise WorkbookError(f"the workbook spans more than {_MAX_CELLS:,} cells. Split it")

    for number, (sheet, written) in enumerate(zip(values.worksheets, formulas.worksheets, strict=True)):
        if number and sheet.sheet_state != "visible":
            continue
        # Some programs state a sheet's size wrongly, which would cut rows off.
        sheet.reset_dimensions()
        written.reset_dimensions()
        grid = []
        for row, as_written in zip(sheet.iter_rows(), written.iter_rows(), strict=True):
            spend(len(row) + 1)
            grid.append(list(map(_text, row, as_written)))
        # A cell that is merged over several rows gives its value to each of those rows.
        for letters, *rows in _MERGED.findall(archive.read(vars(sheet)["_worksheet_path"])):
            column, (top, bottom) = column_index_from_string(letters.decode()), map(int, rows)
            for cells in grid[top:bottom] if top <= len(grid) and column <= len(grid[top - 1]) else ():
                spend(column)
                if any(cells):
                    cells += [""] * (column - len(cells))
                    cells[column - 1] = grid[top - 1][column - 1]
        yield sheet.title, grid


def _text(cell: Any, as_written: Any) -> str:
    if cell.value is None:
        return UNCALCULATED if as_written.data_type == "f" and cell.data_type != "str" else ""
    return str(cell.value).replace("_x000D_", "").strip()
