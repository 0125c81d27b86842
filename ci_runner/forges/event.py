"""The event that started a CI job."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ci_runner.domain.errors import UsageError


def read_event(variables: Mapping[str, str], name: str) -> Any:
    """From the file that the variable `name` gives."""
    file = variables.get(name)
    try:
        return json.loads(Path(file).read_bytes()) if file else {}
    except (OSError, ValueError) as error:
        raise UsageError(f"{name}: cannot read the event in {file}: {error}.") from error


def field_of(event: Any, path: str) -> str:
    """A value such as `pull_request.head.sha`, or nothing where the event lacks it."""
    for key in path.split("."):
        event = event.get(key) if isinstance(event, dict) else None
    return "" if event is None else str(event)
