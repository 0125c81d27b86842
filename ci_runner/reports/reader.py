"""Reads a results folder back. It may be an artifact that a fork's code wrote."""

from pathlib import Path

from pydantic import ValidationError

from ci_runner.domain.errors import UsageError
from ci_runner.domain.results import Results
from ci_runner.reports.escaping import clipped, one_line

_LARGEST_MIB = 512


def read_results(folder: Path) -> Results:
    file = folder / "results.json"
    if file.is_symlink() or not file.is_file():
        raise UsageError(f"{folder} holds no results.json. Name a folder that `npu-kernel-ci run` wrote.")
    if file.stat().st_size > _LARGEST_MIB << 20:
        raise UsageError(f"{file} is larger than {_LARGEST_MIB} MiB, which is more than any run writes.")
    try:
        return Results.model_validate_json(file.read_bytes())
    except ValidationError as error:
        problem = error.errors()[0]
        cause = ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]]))
        raise UsageError(
            f"{file} is not the results of a run: {one_line(clipped(cause, 300))}. "
            "Download it again, or read it with the version that wrote it."
        ) from error
