"""The repository's table of kernel options, which has a row for each operator type."""

import json
import re
from contextlib import suppress
from typing import Any

KERNEL_TABLE = "scripts/kernel/binary_config/ascendc_config.json"
"""The table's path, relative to the operators' root."""


def table_row(text: str, op_type: str) -> dict[str, Any]:
    """The build picks a row out with text tools, so a fault elsewhere in the table does not count."""
    if name := re.search(rf'"name"\s*:\s*"{re.escape(op_type)}"', text):
        for brace in reversed([*re.finditer("{", text[: name.start()])]):
            with suppress(ValueError, RecursionError):
                row, end = json.JSONDecoder().raw_decode(text, brace.start())
                if end > name.start():
                    return dict(row)
    return {}


def changed_types(earlier: str, now: str) -> set[str] | None:
    """The operator types whose rows differ, or None if that cannot be told."""
    try:
        before, after = (
            {(row["name"], json.dumps(row, sort_keys=True)) for row in json.loads(text or "[]")}
            for text in (earlier, now)
        )
    except (ValueError, RecursionError, TypeError, KeyError):
        return None
    return {name for name, _ in before ^ after}
