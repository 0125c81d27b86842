"""A case file as a table of named cells, however a spreadsheet or an editor saved it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from charset_normalizer import from_bytes

from ci_runner.domain.case_files import MAX_FILE_BYTES, ZIP_MAGIC, may_hold_rows

if TYPE_CHECKING:
    from _csv import Reader

NAME = "testcase_name"

_HEADER_LINES = 50
_OLD_OFFICE_MAGIC = b"\xd0\xcf\x11\xe0"
_MAX_ROW_LINES = 200
_DELIMITERS = ",;\t|"
_TELLTALE_COLUMNS = {NAME, "input_shapes", "input_dtypes"}
_COLUMNS_WITH_DEFAULTS = (
    *("attributes", "input_data_ranges", "output_shapes", "output_dtypes", "precision_tolerances"),
    *("absolute_precision", "output_inplace_indexes", "soc_series", "is_enabled"),
    *("input_formats", "output_formats", "manual_input_binaries", "manual_golden_binaries"),
)
_MISSPELLING_SIMILARITY = 0.9
_PROSE = re.compile(r"[^\W\d][^\s'\"()\[\]{}:]*\s+\w|[\u4e00-\u9fff]")
"""A word and then another, or Chinese."""
_OLD_SPELLINGS = {
    "stc_inputs": "input_shapes",
    "stc_outputs": "output_shapes",
    "stc_ori_inputs": "input_ori_shapes",
    "stc_ori_outputs": "output_ori_shapes",
    "stc_input_dtypes": "input_dtypes",
    "stc_input_formats": "input_formats",
    "stc_input_ori_formats": "input_ori_formats",
    "other_compilation_params": "attributes",
    "manual_input_data_binaries": "manual_input_binaries",
    "manual_output_data_binaries": "manual_golden_binaries",
}


class TableError(ValueError):
    """A file that cannot be read as a table. `line` counts from 1."""

    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.line = line


class NotACaseFile(TableError):
    """A file with none of a case file's columns."""


@dataclass(frozen=True)
class TableLine:
    line: int
    cells: Mapping[str, str]
    """The cells that are not empty, by the current name of their column."""
    fault: str | None = None
    sheet: str | None = None
    """The sheet's name, if the workbook has several sheets."""


def read_table(path: Path) -> Iterator[TableLine]:
    data, suffix = _content(path), path.suffix.lower()
    if data.startswith(_OLD_OFFICE_MAGIC) or (suffix == ".ods" and data.startswith(ZIP_MAGIC)):
        # A workbook with a password also has the old file format, and its content cannot be searched.
        kind = TableError if may_hold_rows(data) or suffix in (".xlsx", ".xlsm") else NotACaseFile
        raise kind("this spreadsheet format cannot be read. Save the file as .xlsx without a password, or as CSV")
    if data.startswith(ZIP_MAGIC) or suffix in (".xlsx", ".xlsm"):
        return _workbook_records(data)
    return _text_records(_text(data))


def _workbook_records(data: bytes) -> Iterator[TableLine]:
    from ci_runner.cases.rows.workbook import UNCALCULATED, WorkbookError, read_sheets  # openpyxl is slow to import.

    try:
        sheets = read_sheets(data)
    except WorkbookError as error:
        raise TableError(str(error)) from None
    others = 0
    for title, grid in sheets.items():
        sheet = title if len(sheets) > 1 else None
        try:
            start, header = _header(grid)
        except NotACaseFile:
            others += 1
            continue
        except TableError as error:
            yield TableLine(error.line, {NAME: title}, str(error), sheet)
            continue
        for line, cells in enumerate(grid[start + 1 :], start + 2):
            if _is_row(cells, header):
                record = replace(_record(line, header, [it.strip(UNCALCULATED) for it in cells]), sheet=sheet)
                if column := next((name for name, it in zip(header, cells, strict=False) if it == UNCALCULATED), None):
                    fault = f"column {column}: the formula has no value yet. Open the file in a spreadsheet and save it"
                    record = replace(record, fault=fault)
                yield record
    if others == len(sheets):
        raise NotACaseFile(f"no sheet has a header with a {NAME} column, so this is not a case file")


def _text_records(text: str) -> Iterator[TableLine]:
    lines = io.StringIO(text, newline=None).readlines()
    csv.field_size_limit(MAX_FILE_BYTES)
    start, header = _header(_split(line)[1] for line in lines)
    delimiter = _split(lines[start])[0]
    position, name_column = start + 1, header.index(NAME)
    while position < len(lines):
        reader = _reader(lines[position : position + _MAX_ROW_LINES], delimiter)
        try:
            cells = [cell.strip() for cell in next(reader)]
        except csv.Error as error:
            raise TableError(f"the file is not valid CSV: {error}", position + 1) from None
        line, position = position + 1, position + reader.line_num
        # A cell may span lines, but not from the end of one whole row over the next.
        whole = [len(next(_reader([it], delimiter))) == len(header) for it in lines[line - 1 : position][1:4]]
        if reader.line_num == _MAX_ROW_LINES or (any(whole) and (len(cells) != len(header) or "\n" in cells[-1])):
            position = line
            name = "".join(cells[name_column : name_column + 1]).partition("\n")[0]
            yield TableLine(line, {NAME: name}, "a quote is left open, and takes in the rows below. Close it")
            continue
        if _is_row(cells, header):
            record = _record(line, header, cells)
            if any(cells[len(header) :]) and not _is_remark(header[-1], cells[len(header) - 1]):
                fault = f"the row has {len(cells)} cells and the header {len(header)}"
                record = replace(record, fault=f"{fault}. Quote each cell that holds {delimiter!r}")
            yield record


def _is_row(cells: list[str], header: list[str]) -> bool:
    """A comment has one cell, and pasting two files together repeats the header."""
    comment = cells and cells[0].startswith(("#", "```")) and not any(cells[1:])
    return any(cells) and not comment and NAME not in map(_column, cells[header.index(NAME) :][:1])


def _reader(lines: Iterable[str], delimiter: str) -> "Reader":
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _content(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise TableError("there is no such file")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise TableError(f"the file is larger than {MAX_FILE_BYTES >> 20} MiB. Split it")
        return path.read_bytes()
    except OSError as error:
        raise TableError(f"the file cannot be read: {error.strerror}") from None


def _text(data: bytes) -> str:
    matches = from_bytes(data, cp_isolation=["utf_8", "utf_16", "utf_16_le", "utf_16_be", "gb18030"], threshold=1)
    if not matches:
        raise TableError("the file is not text in UTF-8, UTF-16 or GBK. Save it as CSV in UTF-8")
    # Accents in UTF-8 are valid GBK too, and may look like the better Chinese.
    return str(min(matches, key=lambda match: match.encoding == "gb18030"))


def _column(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().strip("\ufeff\u200b").lower())


def _split(line: str) -> tuple[str, list[str]]:
    """The delimiter that splits the line into the most cells, and the cells."""
    splits = ((it, next(_reader([line[:20_000].replace("\0", "")], it))) for it in _DELIMITERS)
    return max(splits, key=lambda split: len(split[1]))


def _header(rows: Iterable[list[str]]) -> tuple[int, list[str]]:
    for number, cells in enumerate(islice(rows, _HEADER_LINES)):
        header = [_column(cell) for cell in cells]
        if NAME in header:
            if twice := next((name for name in header if name and header.count(name) > 1), None):
                raise TableError(f"the header has the column {twice} twice. Remove one", number + 1)
            _refuse_misspellings(header, number + 1)
            return number, header
        if _TELLTALE_COLUMNS.intersection(header):
            raise TableError(f"the header has no {NAME} column. Add one, with a name for each row", number + 1)
    raise NotACaseFile(f"no line near the top is a header with a {NAME} column, so this is not a case file")


def _refuse_misspellings(header: list[str], line: int) -> None:
    """Unknown columns are ignored, so with a misspelled one the rows would silently test the defaults."""
    for missing in (name for name in _COLUMNS_WITH_DEFAULTS if name not in header):
        if close := get_close_matches(missing, header, n=1, cutoff=_MISSPELLING_SIMILARITY):
            raise TableError(f"the header has the unknown column {close[0]}. Did you mean {missing}?", line)


def _record(line: int, header: list[str], row: list[str]) -> TableLine:
    cells = {name: cell for name, cell in zip(header, row, strict=False) if cell}
    for old, new in _OLD_SPELLINGS.items():
        if old in cells:
            cells.setdefault(new, cells[old])
    # The one column of bare fractions, which a spreadsheet may write with a decimal comma.
    if re.fullmatch(r"\d+,\d+([eE][-+]?\d+)?", cells.get("absolute_precision", "")):
        cells["absolute_precision"] = cells["absolute_precision"].replace(",", ".")
    if not cells.get(NAME, "").isprintable():
        cells[NAME] = " ".join("".join(c if c.isprintable() else " " for c in cells[NAME]).split())
    return TableLine(line, cells)


def _is_remark(column: str, cell: str) -> bool:
    """A remark may contain the delimiter unquoted. If an earlier cell did, this cell would be part of a literal."""
    return not column.endswith("name") and _PROSE.match(cell) is not None
