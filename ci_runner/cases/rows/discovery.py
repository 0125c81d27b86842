"""The files under an operator's `tests/` folder, and which of its rows are for which SoC."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from ci_runner.cases.rows.reader import Row, read_rows
from ci_runner.domain.case_files import CASE_SUFFIXES
from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import Soc, SocTable
from ci_runner.domain.spelling import name_key


def name_keys(operator: Operator) -> set[str]:
    return {name_key(name) for name in (operator.name, operator.op_type) if name}


def files_of(root: Path, operator: Operator, suffix: str | tuple[str, ...]) -> Iterator[Path]:
    pending, linked = [root / operator.folder / "tests"], set()
    while pending:
        for folder, subfolders, names in os.walk(pending.pop(0)):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            # Editors and spreadsheets keep their lock and backup files under such names.
            yield from (Path(folder, n) for n in sorted(names) if n.lower().endswith(suffix) and n[0] not in ".~")
            # Operators share goldens through links, but a link may also lead back up, or out of the repository.
            for link in filter(Path.is_symlink, (Path(folder, name) for name in subfolders)):
                real = link.resolve()
                if real not in linked and real.is_relative_to(root.resolve()) and real not in link.parents:
                    linked.add(real)
                    pending.append(link)


def discovered_rows(path: Path, label: str) -> tuple[Row, ...]:
    """A table that the search found may be some other data. It must be a case file only if its name says so."""
    return read_rows(path, label, required=path.name.startswith("ttk_kernel"))


def operator_rows(root: Path, operator: Operator) -> tuple[Row, ...]:
    """The operator's rows for every SoC."""
    rows = [
        row
        for path in files_of(root, operator, CASE_SUFFIXES)
        for row in discovered_rows(path, path.relative_to(root).as_posix())
    ]
    if operator.shared_folder is None:
        return tuple(rows)
    return tuple(row for row in rows if row.op_name is None or name_key(row.op_name) in name_keys(operator))


def is_for(row: Row, soc: Soc, socs: SocTable) -> bool:
    parts = row.file.lower().split("/")[:-1]
    below_tests = parts[len(parts) - parts[::-1].index("tests") :] if "tests" in parts else ()
    folders = {part for part in below_tests if re.fullmatch(r"arch\d+", part) or part in socs.folder_names}
    return folders <= soc.folder_names and row.admits(soc)


def uniquely_named(rows: list[Row]) -> list[Row]:
    """If an earlier file has a row of the same name, the later row gets its file's name as a suffix."""
    named: dict[str, Row] = {}
    for row in rows:
        name, file = row.name, PurePosixPath(row.file)
        for suffix in (file.stem, file.parent.name, str(len(named))):
            name = f"{name}@{suffix}" if name in named else name
        named[name] = row if name == row.name else replace(row, name=name)
    return list(named.values())
