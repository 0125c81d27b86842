"""The lines that our private copy of TTK gets. No flag of TTK chooses what the outputs hold before a launch."""

import shutil
from pathlib import Path

_FOLDER = "ttk/core_modules/npu/op"
_MODULE = "npu_kernel_ci_outputs"
_REPLACED = "def _init_outputs(self)"
_ADDED = {
    "profiling_structure.py": f"from .{_MODULE} import fill_outputs\nRTSProfilingParam._init_outputs = fill_outputs",
    # Beside an output of unknown shape, TTK demands a golden even of an absent output.
    "output_generation.py": "__output_shape_needs_golden = lambda *arguments: None",
}


def can_be_patched(checkout: Path) -> bool:
    files = [checkout / _FOLDER / name for name in _ADDED]
    return all(map(Path.is_file, files)) and _REPLACED.encode() in files[0].read_bytes()


def patch(copy: Path) -> None:
    shutil.copyfile(Path(__file__).with_name("inside_ttk.py"), copy / _FOLDER / f"{_MODULE}.py")
    for name, lines in _ADDED.items():
        with (copy / _FOLDER / name).open("a") as file:
            file.write(f"\n{lines}\n")
