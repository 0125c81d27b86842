import dataclasses
import json
import re

import numpy as np
import pytest

import ci_runner
from ci_runner.domain.case import TensorSpec
from ci_runner.domain.dtypes import find_dtype
from ci_runner.domain.formula import evaluate
from ci_runner.repo.parsers.device_part import device_part
from ci_runner.repo.parsers.lexer import Source
from ci_runner.toolchain.edits import Edits
from tests.conftest import PROJECT

SETTINGS = "npu-kernel-ci.toml"

PROGRAM = """#include <iostream>
#include <vector>
#include "acl/acl.h"
#include "kernel_operator.h"
#include "files.h"
#define DEVICE __aicore__ inline
namespace demo {
enum Mode { kKeep, kAdd };
struct Plan { int32_t dims[2]; struct { half step; } inner; int32_t unset; };
std::vector<float> results{1, 2};
DEVICE int32_t Twice(int32_t n) { return 2 * n; }

extern "C" __global__ __vector__ void abs(GM_ADDR y, GM_ADDR plan, Mode mode, int64_t big, GM_ADDR scratch) {
  auto* p = reinterpret_cast<__gm__ Plan*>(plan);
  auto* out = reinterpret_cast<__gm__ int32_t*>(y);
  *reinterpret_cast<__gm__ int32_t*>(scratch) = OFFSET;
  out[0] += *reinterpret_cast<__gm__ int32_t*>(scratch);
  out[1] = Twice(p->dims[1]) + p->unset;
  out[2] = static_cast<float>(p->inner.step) * 4;
  out[3] = mode == kAdd ? big >> 32 : 0;
  out[p->dims[0]] = 0;
}
}  // namespace demo

class Session {
 public:
  Session() : stream_{nullptr} { aclInit("}"); }
  aclrtStream stream_;
};

int main() {
#ifdef VERBOSE
  std::cout << '{';
#endif
  Session session;
  demo::abs<<<1, nullptr, session.stream_>>>(Read("y.bin"));
}
"""


def results(cli, repo, tmp_path, *arguments):
    done = cli("run", "--repo", repo, "--out", tmp_path / "out", "--jobs", 1, *arguments)
    return done.exit_code, json.loads((tmp_path / "out/results.json").read_text())["results"]


def test_the_kernel_of_the_manual_is_listed_and_passes(cli, repo, tmp_path):
    listed = cli("list", "--repo", repo, "--json").json["operators"]
    assert [it["socs"] for it in listed if it["path"] == "axpy/axpy"] == [["ascend910b"]]
    code, found = results(cli, repo, tmp_path, "--op", "axpy")
    assert (code, [it["status"] for it in found]) == (0, ["passed", "passed"])


def test_the_manual_describes_every_key():
    page = (PROJECT / "docs/kernels.md").read_text(encoding="utf-8")
    keys = re.findall(r"(?m)^\| `(\w+)`", page)
    assert keys == [field.name for field in dataclasses.fields(ci_runner.BareKernel)]


def test_a_changed_declaration_is_compared_with_the_one_at_the_base(cli, repo, tmp_path):
    repo.replace(SETTINGS, "block_dim = 4", "block_dim = 3")
    base = repo.commit()
    repo.append("axpy/tests/golden.py", "\nUNUSED = 1\n")
    assert all("fails at the base too" in it["reason"] for it in results(cli, repo, tmp_path, "--base", base)[1])
    repo.replace(SETTINGS, "block_dim = 3", "block_dim = 4")
    base = repo.commit()
    repo.replace(SETTINGS, "block_dim = 4", "block_dim = 3")
    code, found = results(cli, repo, tmp_path, "--base", base)
    assert code == 1
    assert not any("at the base too" in it["reason"] for it in found)


@pytest.mark.parametrize(
    ("file", "text", "selected"),
    [
        ("axpy/axpy.asc", "int more;", True),
        ("shared/split.h", "int more;", True),
        ("axpy/tests/cases.csv", "more", True),
        (SETTINGS, "auto_sync = false", True),
        (SETTINGS, "# A remark.", False),
        ("axpy/axpy.asc", "// A remark.", False),
    ],
)
def test_a_kernel_is_selected_by_what_it_is_made_of(cli, repo, file, text, selected):
    repo.write("shared/split.h", "")
    repo.append("axpy/axpy.asc", '#include "../shared/split.h"\n')
    base = repo.commit()
    repo.append(file, f"{text}\n")
    found = cli("select", "--repo", repo, "--base", base, "--json").json["operators"]
    assert [it["path"] for it in found] == ["axpy/axpy"] * selected


def test_each_kind_of_argument_reaches_a_kernel_among_host_code_whose_pointers_are_checked(tmp_path):
    (tmp_path / "demo.asc").write_text(PROGRAM)
    (tmp_path / "files.h").write_text("#include <fstream>\nvoid* Read(const char* f) { std::ifstream in(f); }\n")
    plan = {"struct": "demo::Plan", "dims[0]": "last", "dims[1]": "y.shape[0]", "inner.step": 0.75}
    kernel = ci_runner.BareKernel(
        name="demo",
        file="demo.asc",
        entry="demo::abs",
        inputs={"y": "int32"},
        outputs={"y": "int32"},
        attributes={"last": "int"},
        arguments=["y", plan, 1, -5 << 32, "workspace"],
        workspace=32,
        block_dim=1,
        defines={"OFFSET": 7},
    )
    demo = ci_runner.load(kernel, repo=tmp_path)
    assert demo(np.ones(8, np.int32), last=4).tolist() == [8, 16, 3, -5, 0, 1, 1, 1]
    with pytest.raises(ci_runner.OperatorFault, match=r"(?s)out-of-bounds.*demo.asc:21"):
        demo(np.ones(8, np.int32), last=20)


def test_leaving_out_host_code_keeps_every_line_in_its_place():
    edits = Edits(Source(PROGRAM))
    edits.remove(device_part({"demo.asc": edits.source}, "demo.asc", "abs")[0]["demo.asc"])
    left = edits.applied().decode()
    kept = [line for line in left.splitlines() if line.strip()]
    assert all(old == new or not new.strip() for old, new in zip(PROGRAM.split("\n"), left.split("\n"), strict=True))
    assert kept[-3:] == ["}  // namespace demo", "#ifdef VERBOSE", "#endif"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("block_dim = 4", "", "kernels[1].block_dim: Field required"),
        ("block_dim = 4", "block_dim = 4\nblocks = 4", "kernels[1].blocks"),
        ("x.size // 4", "w.size // 4", "'w.size // 4' reads 'w'"),
        ("x.size // 4", "x.size //", "is no formula"),
        ('"x", "y", "z"', '"x", "y"', "the tensor 'z' is not among the arguments"),
        ('z = ["float32", "float16"]', 'z = ["float32"]', "they need one length"),
        ('z = ["float32", "float16"]', 'z = "real"', "unknown dtype 'real'"),
        ('"axpy/axpy.asc"', '"../axpy.asc"', "must lie in the repository"),
    ],
)
def test_a_wrong_declaration_is_named(cli, repo, old, new, message):
    repo.replace(SETTINGS, old, new)
    done = cli("list", "--repo", repo)
    assert done.exit_code == 2
    assert SETTINGS in done.stderr
    assert message in done.stderr


def test_formulas_mean_what_they_mean_in_python_and_run_nothing():
    variables = {"x": TensorSpec((3, 5), find_dtype("float16")), "n": 4}
    for formula, value in {
        "ceil_div(x.size, n) * 2 - x.nbytes % 7": 6,
        "x.shape[:-1] + (min(n, 1),)": (3, 1),
        "-x.shape[-1] / 2": -2.5,
    }.items():
        assert evaluate(formula, variables) == value
    for formula in (
        "open('f')",
        "x.__class__",
        "9 ** 9 ** 9",
        "x.shape * 9999999999",
        "n // 0",
        "x.shape[7]",
        "(" * 999,
    ):
        with pytest.raises(ValueError, match=r"\w"):
            evaluate(formula, variables)
