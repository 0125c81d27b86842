"""Which files may hold an operator's rows, as far as that shows without reading them as tables."""

import io

MAX_FILE_BYTES = 64 << 20
CASE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".et")
"""The last three formats cannot be read. Rows in such a file are an error, and are not ignored."""
ZIP_MAGIC = b"PK\x03\x04"


def has_case_name(name: str) -> bool:
    """Editors and spreadsheets start the names of their lock and backup files with `.` or `~`."""
    return name.lower().endswith(CASE_SUFFIXES) and name[0] not in ".~"


def is_case_file(path: str) -> bool:
    """Whether a path of a repository is searched for rows. The file may still be a table of something else."""
    *folders, name = path.split("/")
    return "tests" in folders and has_case_name(name)


def may_hold_rows(data: bytes) -> bool:
    text = searchable(data).lower()
    return text.startswith(ZIP_MAGIC.lower()) or any(it in text for it in (b"testcase", b"input_shapes"))


def searchable(data: bytes) -> bytes:
    """The content with ASCII words as plain bytes, also for UTF-16 and workbooks. A damaged workbook stays packed."""
    if data.startswith(ZIP_MAGIC):
        from zipfile import ZipFile

        try:
            with ZipFile(io.BytesIO(data)) as archive:
                parts = [part for part in archive.infolist() if part.filename.endswith(".xml")]
                if sum(part.file_size for part in parts) <= MAX_FILE_BYTES:
                    data = b"".join(map(archive.read, parts))
        except Exception:  # Each method of compression has errors of its own.
            return data
    return data.replace(b"\0", b"")
