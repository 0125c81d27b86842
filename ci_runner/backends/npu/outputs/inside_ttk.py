"""Runs inside our private copy of TTK, in TTK's own Python. No module of ours imports it.

It replaces the step that fills outputs with ones (ttk:core_modules/npu/op/profiling_structure.py). After that step,
TTK still applies the initial values that a binary declares.
"""

import json
import os
from pathlib import Path
from typing import Any


def fill_outputs(launch: Any) -> None:
    """Reads `CASE_fills.json`, and leaves `CASE_filled` as the proof that it ran."""
    stem = Path(os.environ["NPU_DUMP_PATH"], launch.testcase_name)
    fills = json.loads(Path(f"{stem}_fills.json").read_bytes())
    arrays = (*launch.flatten_output_arrays, *launch.workspace_arrays)
    values = fills["outputs"] + [fills["workspace"]] * len(launch.workspace_arrays)
    assert len(arrays) == len(values), "TTK has other outputs than the case"
    for index, array in enumerate(arrays):
        if array is not None and values[index] is not None:
            array.reshape(-1).view("uint8").fill(values[index])
    Path(f"{stem}_filled").touch()
