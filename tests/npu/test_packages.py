"""Building with the repository's own build."""

import json
import shutil
from importlib.resources import files

from ci_runner.forges.github.annotations import annotations
from ci_runner.reports.reader import read_results
from tests.conftest import Checkout
from tests.npu.conftest import KERNEL, SCALED_ADD, add_row, table

BARE = """
#include "a_header_that_only_the_toolkit_has.h"
class {type} : public OpDef {{
  explicit {type}(const char* name) : OpDef(name) {{
    this->Input("x1").ParamType(REQUIRED).DataType({{ge::DT_FLOAT}});
    this->Input("x2").ParamType(REQUIRED).DataType({{ge::DT_FLOAT}});
    this->Output("y").ParamType(REQUIRED).DataType({{ge::DT_FLOAT}});
    this->AICore().AddConfig("ascend910b");
  }}
}};
OP_ADD({type});
"""


def add_operator(repo, path, kernel):
    name = path.rpartition("/")[2]
    repo.write(f"{path}/op_host/{name}_def.cpp", BARE.format(type=name.title().replace("_", "")))
    repo.write(f"{path}/op_kernel/{name}.cpp", kernel)
    repo.write(f"{path}/tests/st/cases.csv", table(add_row(name)))


def test_a_package_is_cached_by_content(run, repo, machine):
    assert run().verdict == ("passed", 0)
    repo.write(f"{SCALED_ADD}/tests/st/cases.csv", table(add_row("another")))
    repo.append("README.md", "More words.\n")
    assert run().statuses == {"another": "passed"}
    assert len(machine.builds) == 1
    repo.append(KERNEL, "// stand-in: wrong\n")
    assert run().statuses == {"another": "failed"}


def test_an_operator_that_does_not_build_or_is_not_whole_takes_no_other_with_it(run, repo, machine):
    add_operator(repo, "math/broken", "\n\n#error use of undeclared identifier 'x'\n")
    add_operator(repo, "experimental/math/twin_add", "")
    for defect in ("left-out", "no-binary", "no-tiling", "unloadable"):
        add_operator(repo, f"math/{defect.replace('-', '_')}", f"// stand-in: {defect}\n")
    done = run("--all")
    errors = dict.fromkeys(("left_out", "no_binary", "no_tiling", "unloadable"), "error")
    assert done.statuses == {"fine": "passed", "sums": "passed", "twin_add": "uncompared", "broken": "failed", **errors}
    notes = annotations(read_results(done.out), repo.root, repo.root)
    assert ("math/broken/op_kernel/broken.cpp", 3) in {(note.path, note.line) for note in notes}
    assert "the toolkit's own would run" in done.cases["no_tiling"]["reason"]
    assert "tiling library" in done.cases["unloadable"]["reason"]
    assert [build for build in machine.builds if "twin_add" in build] == ["experimental twin_add"]
    assert {row["op_name"] for it in machine.sessions for row in it["rows"]} == {"scaled_add", "row_sum", "twin_add"}


def test_a_build_that_fails_for_every_operator_alike_is_an_error(run, repo):
    repo.write("cmake/needed", "opbase")
    done = run("--all")
    assert done.statuses == {"fine": "error", "sums": "error"}
    assert "no opbase" in (done.out / done.cases["fine"]["log"]).read_text()


def test_a_build_that_cannot_work_on_this_machine_is_never_an_old_failure(run, repo):
    repo.write("cmake/needed", "opbase")
    base = repo.commit()
    repo.append("common/inc/op_host/work_split.h", "constexpr int kHarmless = 0;\n")
    assert run("--base", base).exit_code == 3


def test_a_compile_error_that_the_base_has_too_is_no_gap_in_a_model(run, repo):
    repo.append("common/inc/op_host/work_split.h", "#error it is broken\n")
    base = repo.commit()
    repo.append(KERNEL, "constexpr int kHarmless = 0;\n")
    done = run("--base", base)
    assert done.verdict == ("failed", 1)
    assert "It fails at the base too" in done.cases["fine"]["reason"]


def test_an_operator_without_a_build_is_an_error_that_says_so(run, repo):
    (repo.root / "build.sh").unlink()
    assert "build.sh" in run().cases["fine"]["reason"]


def test_an_msopgen_project_is_built_for_this_device_and_without_a_broken_operator(run, tmp_path):
    project = Checkout(shutil.copytree(files("ci_runner") / "kernels/doctor", tmp_path / "project"))
    variables = {"ASCEND_COMPUTE_UNIT": "ascend310p", "ASCEND_CANN_PACKAGE_PATH": "/home/author/Ascend"}
    preset = {"name": "default", "cacheVariables": {key: {"value": it} for key, it in variables.items()}}
    project.write("CMakePresets.json", json.dumps({"version": 1, "configurePresets": [preset]}))
    project.write("build.sh", "cmake -S . -B build_out --preset=default && cmake --build build_out --target package")
    project.write("op_host/broken.cpp", BARE.format(type="Broken"))
    project.write("op_kernel/broken.cpp", "#error it is broken\n")
    results = run("--all", root=project).document["results"]
    assert {it["status"] for it in results if "doctor_add" in it["operator"]} == {"passed"}
    assert {finding["file"] for it in results for finding in it["findings"]} == {"op_kernel/broken.cpp"}


def test_a_script_that_exits_with_0_after_a_compile_error_still_gives_the_line(run, repo):
    repo.write("build.sh", (repo.root / "build.sh").read_text().replace("set -eo pipefail", "set -e"))
    repo.write(KERNEL, "#error it is broken\n")
    case = run().cases["fine"]
    assert (case["status"], case["findings"][0]["file"]) == ("failed", KERNEL)
