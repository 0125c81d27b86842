"""What release 1.0.0 wrote or was given opens whole, and the Python of its manual runs.

The files here never change. The results come from a run of that release on an example.
"""

import json
import shutil
from pathlib import Path

from ci_runner.settings import load_settings
from tests.api.conftest import blocks_of, write_kernel

STORED = Path(__file__).parent


def is_within(old, new):
    if isinstance(old, dict):
        return all(key in new and is_within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


def test_its_results_render_again_and_lose_no_value(cli, tmp_path):
    assert cli("report", STORED, "--out", tmp_path / "out").exit_code == 1
    old, new = (json.loads((folder / "results.json").read_text()) for folder in (STORED, tmp_path / "out"))
    assert is_within(old, new)
    assert "unwritten-output" in (tmp_path / "out/summary.md").read_text()


def test_its_settings_mean_the_same(tmp_path):
    shutil.copy(STORED / "settings.toml", tmp_path / "npu-kernel-ci.toml")
    settings = load_settings(tmp_path, {})
    assert (settings.allow_untested, settings.max_cases) == (("experimental/*",), 20)
    assert [(it.case, it.reason) for it in settings.known_failures] == [("one_element_*", "rounds twice")]
    assert settings.selection.ignore == ("docs",)


def test_its_tables_lose_no_value(tmp_path):
    shutil.copy(STORED / "tables.toml", tmp_path / "npu-kernel-ci.toml")
    settings = load_settings(tmp_path, {})
    (soc,), (suite,), (kernel,) = settings.extra_socs, settings.suites, settings.kernels
    assert (soc.name, soc.npu_arch, soc.aliases, soc.arch_dirs) == ("ascend951", "3510", ("ascend951x",), ("arch35",))
    assert (suite.programs, suite.expect.pattern) == (("output/bin/00_basic_matmul 256 512 1024 0",), "Compare success")
    assert (kernel.entry, kernel.block_dim, kernel.shapes) == ("axpy<{x.dtype}>", 4, {"z": "x.shape"})
    assert kernel.arguments[-1] == {"struct": "Split", "perCore": "x.size // 4"}


def test_the_python_examples_of_its_manual_run_unchanged(examples, monkeypatch):
    write_kernel(examples, STORED / "kernels.md")
    monkeypatch.chdir(examples.root)
    code = [text for _, language, text in blocks_of(STORED / "python.md") if language == "python"]
    assert len(code) == 4
    exec("\n".join(code), {})
