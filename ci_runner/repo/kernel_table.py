"""The repository's table of kernel options, which has a row for each operator type."""

import json
from typing import Any

KERNEL_TABLE = "scripts/kernel/binary_config/ascendc_config.json"
"""Below the operators' root."""


def table_row(text: str, op_type: str) -> dict[str, Any]:
    """The build picks a row out with text tools, so a fault elsewhere in the table does not count."""
    try:
        return dict(json.JSONDecoder().raw_decode(text, text.rindex("{", 0, text.index(f'"{op_type}"')))[0])
    except (ValueError, RecursionError):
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
