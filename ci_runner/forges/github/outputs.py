"""What a step hands to the steps after it."""

import json
from collections.abc import Mapping
from pathlib import Path

from ci_runner.domain.results import Results
from ci_runner.domain.status import Status
from ci_runner.reports.escaping import one_line


def outputs_of(results: Results) -> dict[str, object]:
    counts = results.counts()
    by_status = {status.value: counts[status] for status in Status}
    return {
        "verdict": results.verdict,
        **by_status,
        "counts": json.dumps(by_status),
        "soc": ",".join(results.socs),
        "npu-arch": ",".join(results.socs.values()),
        "operators": json.dumps([operator.path for operator in results.operators]),
    }


def write_outputs(file: Path, outputs: Mapping[str, object]) -> None:
    """One line each, so that no value can set another output."""
    with file.open("a", encoding="utf-8") as stream:
        stream.writelines(f"{name}={one_line(str(value))}\n" for name, value in outputs.items())
