"""The cache never serves a build whose inputs have changed, and runs can share it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ci_runner
from ci_runner.cache.store import Store
from ci_runner.repo.repository import Repository
from ci_runner.settings import Settings
from ci_runner.toolchain import builder
from ci_runner.toolchain.builder import Builder, Dialect
from ci_runner.toolchain.staging import Staged

KERNEL = "math/scaled_add/op_kernel/scaled_add.h"
CASE = ("--backend", "cpu", "--op", "scaled_add", "--soc", "ascend910b", "--case", "tail_fp32", "--jobs", "1")


@pytest.fixture
def status(run_example):
    return lambda: run_example("scaled_add", "tail_fp32")[1]["status"]


def test_a_header_with_the_same_size_and_time_is_rebuilt(examples, status):
    header = examples.root / "common/inc/op_kernel/tile_io.h"
    before = header.stat()
    assert status() == "passed"

    examples.replace(header, "a < b ? a : b", "a > b ? a : b")
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))

    assert status() == "failed"


def test_a_header_that_was_only_looked_for_counts_once_it_appears(examples, status):
    examples.replace(
        KERNEL,
        "namespace examples {",
        '#if __has_include("tuning.h")\n#include "tuning.h"\n#endif\nnamespace examples {',
    )
    assert status() == "passed"

    examples.write("math/scaled_add/op_kernel/tuning.h", "#define Add Sub\n")

    assert status() == "failed"


def test_a_changed_compile_option_is_rebuilt(examples, status):
    examples.replace(KERNEL, "namespace examples {", "#ifdef SUBTRACT\n#define Add Sub\n#endif\nnamespace examples {")
    assert status() == "passed"

    examples.append(
        "math/scaled_add/CMakeLists.txt", "\nadd_kernel_sources(KERNEL_SRC scaled_add.cpp OPTIONS -DSUBTRACT)\n"
    )

    assert status() == "failed"


def test_a_file_outside_the_repository_cannot_be_included(examples, status, tmp_path):
    (tmp_path / "outside.h").write_text("")
    examples.replace(KERNEL, "namespace examples {", f'#include "{tmp_path}/outside.h"\nnamespace examples {{')

    assert status() == "failed"


def forget_headers():
    for member in vars(builder).values():
        if hasattr(member, "cache_clear"):
            member.cache_clear()


def test_a_changed_model_file_or_flag_is_rebuilt(tmp_path, monkeypatch):
    model = tmp_path / "model"
    (model / "side").mkdir(parents=True)
    monkeypatch.setattr(builder, "MODEL", model)

    def objects(*, header=1, source=1, flag=1):
        (model / "side/prelude.h").write_text('#include "value.h"\n')
        (model / "side/value.h").write_text(f"constexpr int kValue = {header};\n")
        (model / "side/runtime.cpp").write_text(
            f'#include "prelude.h"\nint runtime = kValue + {source} * 10 + FLAG * 100;\n'
        )
        forget_headers()
        build = Builder(
            Repository(tmp_path), Settings(cache_dir=tmp_path / "builds", toolchain_dir=tmp_path / "machine")
        )
        flags = (f"-DFLAG={flag}",)
        unit = Staged({"unit.cpp": b"int unit = kValue + FLAG * 100;"})
        built = (
            build.compile(Dialect(("side",), "prelude.h", flags, "host"), unit, "unit.cpp"),
            *build.runtime(["side"], (), flags),
        )
        forget_headers()
        return [path.read_bytes() for path in built]

    first = objects()
    changes = [objects(), objects(header=2), objects(source=2), objects(flag=2)]

    assert [[a != b for a, b in zip(first, other, strict=True)] for other in changes] == [
        [False, False], [True, True], [False, True], [True, True],
    ]  # fmt: skip


def test_two_runs_share_an_empty_cache_at_the_same_time(examples, tmp_path):
    env = {**os.environ, "PYTHONPATH": str(Path(ci_runner.__file__).parent.parent)}
    command = [sys.executable, "-m", "ci_runner", "run", "--repo", examples, *CASE, "--cache-dir", tmp_path / "shared"]

    runs = [subprocess.Popen([*command, "--out", tmp_path / name], env=env) for name in ("first", "second")]

    assert [run.wait() for run in runs] == [0, 0]
    assert not list((tmp_path / "shared").glob("*.partial"))


def test_a_build_that_fails_half_way_leaves_no_entry(tmp_path):
    def half(folder):
        (folder / "out").write_text("half")
        raise KeyboardInterrupt

    store = Store(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        store.get("key", half)

    assert (store.get("key", lambda folder: shutil.copy(__file__, folder / "out")) / "out").read_text() != "half"
