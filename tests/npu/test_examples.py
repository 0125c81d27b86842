"""examples/ with its own build files, in real CMake and on a stand-in for the toolkit's functions."""

import os
import shutil
import subprocess

import pytest

from tests.conftest import PROJECT, Checkout
from tests.npu.machine import STAND_INS, TOOLKIT

# Where CANN 9.1 has them. Its opbase has no op_arch_helper.h.
HEADERS = """
ascendc/host_api/tiling/template_argument.h kernel_operator.h op_common/log/log.h register/op_def_registry.h
register/op_impl_registry.h register/tilingdata_base.h simt_api/asc_simt.h tiling/platform/platform_ascendc.h
"""


@pytest.fixture(autouse=True)
def toolkit(need, machine):
    need(shutil.which("cmake") and shutil.which("c++"), "CMake and a C++ compiler")
    home = Checkout(machine.home)
    home.write("compiler/tikcpp/ascendc_kernel_cmake/asc-config.cmake", (STAND_INS / "asc-config.cmake").read_text())
    for header in HEADERS.split():
        home.write(f"include/{header}", "")


def test_the_examples_build_and_run_with_their_own_script(run, repo, machine):
    shutil.copy(PROJECT / "examples/build.sh", repo.root)
    assert run("--all").statuses == {"fine": "passed", "sums": "passed"}
    assert machine.builds == [". row_sum,scaled_add"]


def test_an_error_in_a_shared_kernel_header_is_found_at_its_line(run, repo):
    shutil.copy(PROJECT / "examples/build.sh", repo.root)
    repo.write("common/inc/op_kernel/tile_io.h", "\n#error it is broken\n")
    [finding] = run().cases["fine"]["findings"]
    assert (finding["file"], finding["line"]) == ("common/inc/op_kernel/tile_io.h", 2)


def test_every_example_finds_its_headers(machine, tmp_path):
    copy = shutil.copytree(PROJECT / "examples", tmp_path / "examples")
    script = f"source {machine.root / TOOLKIT}/set_env.sh && bash build.sh --pkg --soc=ascend950"
    subprocess.run(["bash", "-c", script], cwd=copy, env=os.environ, check=True)
    [build] = machine.builds
    assert set(build.split()[1].split(",")) == {folder.parent.name for folder in copy.glob("*/*/op_kernel")} - {"inc"}
