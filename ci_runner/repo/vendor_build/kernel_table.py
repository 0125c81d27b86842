"""The repository's table of kernel options, whose rows each name an operator type and some SoCs."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ci_runner.domain.socs import Soc

KERNEL_TABLE = "scripts/kernel/binary_config/ascendc_config.json"
"""The table's path, relative to the operators' root."""


@dataclass(frozen=True)
class TableOptions:
    auto_sync: bool = True
    compile_options: tuple[str, ...] = ()
    impl_mode: str = ""


def table_options(text: str, op_type: str, soc: Soc) -> TableOptions:
    """Of the rows that mention the SoC, the build takes the last `auto_sync`, and the first of any other key."""
    rows = [row for row in _rows(text, op_type) if any(map(soc.is_called, re.findall(r"\w+", json.dumps(row))))]

    def given(key: str) -> list[object]:
        return [_for_soc(row[key], soc) for row in rows if key in row]

    options = next(iter(given("compile_options")), None)
    return TableOptions(
        auto_sync=given("auto_sync")[-1:] != [False],
        compile_options=tuple(map(str, options)) if isinstance(options, list) else (),
        impl_mode=str(next(iter(given("impl_mode")), "")),
    )


def _rows(text: str, op_type: str) -> Iterator[dict[str, Any]]:
    """The build picks rows out with text tools, so a fault elsewhere in the table does not count."""
    for name in re.finditer(rf'"name"\s*:\s*"{re.escape(op_type)}"', text):
        for brace in reversed([*re.finditer("{", text[: name.start()])]):
            with suppress(ValueError, RecursionError):
                row, end = json.JSONDecoder().raw_decode(text, brace.start())
                if end > name.start():
                    yield row
                    break


def _for_soc(value: object, soc: Soc) -> object:
    if isinstance(value, dict):
        return next((entry for name, entry in value.items() if soc.is_called(name)), None)
    return value


def changed_types(earlier: str, now: str) -> set[str] | None:
    """The operator types whose rows differ, also in their order. None if that cannot be told."""
    try:
        before, after = _by_type(earlier), _by_type(now)
    except (ValueError, RecursionError, TypeError, KeyError):
        return None
    return {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}


def _by_type(text: str) -> dict[str, list[object]]:
    rows: dict[str, list[object]] = {}
    for row in json.loads(text or "[]"):
        rows.setdefault(row["name"], []).append(row)
    return rows
