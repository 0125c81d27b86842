"""A case file as a table of named cells, however a spreadsheet or an editor saved it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING

from charset_normalizer import from_bytes

if TYPE_CHECKING:
    from _csv import Reader

MAX_FILE_BYTES = 64 << 20
NAME = "testcase_name"

_HEADER_LINES = 50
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
class Record:
    line: int
    cells: Mapping[str, str]
    """The cells that are not empty, by the current name of their column."""
    fault: str | None = None


def read_table(path: Path) -> Iterator[Record]:
    lines = io.StringIO(_text(path), newline=None).readlines()
    csv.field_size_limit(MAX_FILE_BYTES)
    start, delimiter, header = _header(lines)
    position, name_column = start + 1, header.index(NAME)
    while position < len(lines):
        reader = _reader(lines[position : position + _MAX_ROW_LINES], delimiter)
        try:
            cells = [cell.strip() for cell in next(reader)]
        except csv.Error as error:
            raise TableError(f"the file is not valid CSV: {error}", position + 1) from None
        line, position = position + 1, position + reader.line_num
        # A cell may span lines, but not from the end of one whole row over the next.
        whole = [len(next(_reader([text], delimiter))) == len(header) for text in lines[line - 1 : position][1:4]]
        if reader.line_num == _MAX_ROW_LINES or (any(whole) and (len(cells) != len(header) or "\n" in cells[-1])):
            position = line
            name = "".join(cells[name_column : name_column + 1]).partition("\n")[0]
            yield Record(line, {NAME: name}, "a quote is left open, and takes in the rows below. Close it")
            continue
        # A comment has one cell, and pasting two files together repeats the header.
        comment = cells and cells[0].startswith(("#", "```")) and not any(cells[1:])
        if any(cells) and not comment and NAME not in map(_column, cells[name_column : name_column + 1]):
            yield _record(line, header, cells, delimiter)


def _reader(lines: Iterable[str], delimiter: str) -> "Reader":
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _text(path: Path) -> str:
    try:
        if not path.is_file():
            raise TableError("there is no such file")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise TableError(f"the file is larger than {MAX_FILE_BYTES >> 20} MiB. Split it")
        data = path.read_bytes()
    except OSError as error:
        raise TableError(f"the file cannot be read: {error.strerror}") from None
    matches = from_bytes(data, cp_isolation=["utf_8", "utf_16", "utf_16_le", "utf_16_be", "gb18030"], threshold=1)
    if not matches:
        raise TableError("the file is not text in UTF-8, UTF-16 or GBK. Save it as CSV in UTF-8")
    # Accents in UTF-8 are valid GBK too, and may look like the better Chinese.
    return str(min(matches, key=lambda match: match.encoding == "gb18030"))


def _column(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().strip("\ufeff\u200b").lower())


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:_HEADER_LINES]):
        split = {d: next(_reader([line[:20_000].replace("\0", "")], d)) for d in _DELIMITERS}
        delimiter = max(split, key=lambda candidate: len(split[candidate]))
        header = [_column(cell) for cell in split[delimiter]]
        if NAME in header:
            if twice := next((name for name in header if name and header.count(name) > 1), None):
                raise TableError(f"the header has the column {twice} twice. Remove one", number + 1)
            _refuse_misspellings(header, number + 1)
            return number, delimiter, header
        if _TELLTALE_COLUMNS.intersection(header):
            raise TableError(f"the header has no {NAME} column. Add one, with a name for each row", number + 1)
    raise NotACaseFile(f"no line near the top is a header with a {NAME} column, so this is not a case file")


def _refuse_misspellings(header: list[str], line: int) -> None:
    """Unknown columns are ignored, so the rows would run with defaults, and pass for what they do not test."""
    for missing in (name for name in _COLUMNS_WITH_DEFAULTS if name not in header):
        if close := get_close_matches(missing, header, n=1, cutoff=_MISSPELLING_SIMILARITY):
            raise TableError(f"the header has the unknown column {close[0]}. Did you mean {missing}?", line)


def _record(line: int, header: list[str], row: list[str], delimiter: str) -> Record:
    cells = {name: cell for name, cell in zip(header, row, strict=False) if cell}
    for old, new in _OLD_SPELLINGS.items():
        if old in cells:
            cells.setdefault(new, cells[old])
    # The one column of bare fractions, which a spreadsheet may write with a decimal comma.
    if re.fullmatch(r"\d+,\d+([eE][-+]?\d+)?", cells.get("absolute_precision", "")):
        cells["absolute_precision"] = cells["absolute_precision"].replace(",", ".")
    if not cells.get(NAME, "").isprintable():
        cells[NAME] = " ".join("".join(c if c.isprintable() else " " for c in cells[NAME]).split())
    if any(row[len(header) :]) and not _is_remark(header[-1], row[len(header) - 1]):
        fault = f"the row has {len(row)} cells and the header {len(header)}. Quote each cell that holds {delimiter!r}"
        return Record(line, cells, fault)
    return Record(line, cells)


def _is_remark(column: str, cell: str) -> bool:
    """Prose may hold the delimiter unquoted. Had an earlier cell done so, a piece of a literal would stand here."""
    return not column.endswith("name") and _PROSE.match(cell) is not None
