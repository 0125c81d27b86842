"""Reads what a case printed, from a results folder that may have come from anywhere."""

import os
from pathlib import Path

from ci_runner.domain.results import Results
from ci_runner.reports.escaping import clipped, printable
from ci_runner.reports.outcome import outcome

_LOGS_SHOWN = 200
_LOG_CHARACTERS = 8000
_LARGEST_LOG_BYTES = 1 << 20


def failure_logs(results: Results, out: Path) -> dict[str, str]:
    """The logs of the first failures, by their names in the results. Links and paths out of `logs/` are left out."""
    names = [result.log for result in results.results if result.log and outcome(result).blocks]
    folder = out.resolve()
    logs = {}
    for name in list(dict.fromkeys(names))[:_LOGS_SHOWN]:
        file = folder / name
        if os.path.isfile(file) and file.resolve() == file and file.is_relative_to(folder / "logs"):  # noqa: PTH113
            with file.open(encoding="utf-8", errors="replace", newline="") as stream:
                logs[name] = printable(clipped(stream.read(_LARGEST_LOG_BYTES), _LOG_CHARACTERS))
    return logs
