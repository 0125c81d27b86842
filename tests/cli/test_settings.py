import subprocess
import sys
from pathlib import Path

import pytest

from ci_runner import SETTINGS_FILE
from ci_runner.cli.flags import default_of
from ci_runner.domain.errors import UsageError
from ci_runner.settings import OPTIONS, Settings, flag_of, load_settings

PROJECT = Path(__file__).parents[2]


def test_a_flag_outranks_a_variable_which_outranks_the_file(tmp_path, monkeypatch):
    (tmp_path / SETTINGS_FILE).write_text("seed = 1\nrepeat = 1\nmax-cases = 1\ntimeout = 1")
    for name, value in {"SEED": "2", "REPEAT": "2", "TIMEOUT": ""}.items():
        monkeypatch.setenv(f"NPU_KERNEL_CI_{name}", value)
    settings = load_settings(tmp_path, {"seed": "3"})
    assert (settings.seed, settings.repeat, settings.max_cases, settings.timeout) == (3, 2, 1, 1)


@pytest.mark.parametrize(("text", "value"), [("true", True), ("0", False), ("a/*, b\nc\n", ("a/*", "b", "c"))])
def test_a_variable_holds_a_switch_or_a_list(tmp_path, monkeypatch, text, value):
    monkeypatch.setenv("NPU_KERNEL_CI_ALLOW_UNTESTED", text)
    assert load_settings(tmp_path, {}).allow_untested == value


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / SETTINGS_FILE).write_bytes(
        b'\xef\xbb\xbfseed = 5\r\nsoc = "ascend910b"\r\nlibrary = ["third_party/x"]\r\n'
    )
    settings = load_settings(tmp_path, {})
    assert (settings.seed, settings.soc, settings.library) == (5, ("ascend910b",), (tmp_path / "third_party/x",))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *((f'{name} = "x"', "may not set it") for name in ("compiler", "cache_dir", "toolchain-dir", "out", "memory")),
        ('library = ["../elsewhere"]', "outside the repository"),
        ('library = "/etc"', "outside the repository"),
        ("sede = 1", "Did you mean 'seed'?"),
        ("seed = 1\nseed =\n", "line 2"),
        ('jobs = "many"', "jobs: Input should be a valid integer"),
        ('[[known_failures]]\noperator = "math/abs"', "known_failures[1].reason"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, text, cause):
    (tmp_path / SETTINGS_FILE).write_text(text)
    with pytest.raises(UsageError) as refusal:
        load_settings(tmp_path, {})
    assert SETTINGS_FILE in str(refusal.value)
    assert cause in str(refusal.value)


def test_a_wrong_entry_of_a_list_of_tables_is_named_without_the_whole_list(tmp_path):
    (tmp_path / SETTINGS_FILE).write_text('[[extra_socs]]\nname = "ascend910b"\nnpu_arch = "2002"')
    with pytest.raises(UsageError, match=r"ascend910b is in the SoC table already, with the npu_arch 2201\.$"):
        load_settings(tmp_path, {})


def test_a_bad_variable_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("NPU_KERNEL_CI_FAIL_ON", "old")
    with pytest.raises(UsageError, match=r"NPU_KERNEL_CI_FAIL_ON: .*'new' or 'any'"):
        load_settings(tmp_path, {})


def test_the_manual_lists_every_setting_as_it_is():
    def row(name):
        option = OPTIONS[name]
        flag = "none" if option.file_only else f"`{f'{flag_of(name)} {option.metavar}'.strip()}`"
        where = "only" if option.file_only else "no" if option.machine else "yes"
        return f"| `{name}` | {flag} | {where} | {default_of(name)} | {Settings.model_fields[name].description} |"

    page = (PROJECT / "docs/settings.md").read_text(encoding="utf-8")
    table = page.partition("## All settings")[2].partition("\n## ")[0]
    assert [line for line in table.splitlines() if line.startswith("| `")] == [row(name) for name in OPTIONS]


def test_help_imports_no_large_library():
    command = [sys.executable, "-Ximporttime", "-m", "ci_runner", "--help"]
    done = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True, check=True)
    assert "run" in done.stdout
    assert not {"pydantic", "numpy", "rich"} & {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
