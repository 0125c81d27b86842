"""From a case to TTK and back: what passes, and that no trap or device error does."""

import hashlib
import re
import shutil

import pytest

from ci_runner.backends.npu.outputs.atomics import names_an_atomic_add
from ci_runner.backends.npu.ttk.process import REVISION
from ci_runner.repo.parsers.lexer import Source
from tests.conftest import PROJECT
from tests.npu.conftest import KERNEL, SCALED_ADD, kinds, table


def test_a_run_builds_once_launches_our_inputs_and_records_what_ran(run, machine, repo):
    before = sorted(repo.root.rglob("*"))
    done = run("--all", "--profile-runs=3")
    assert (done.verdict, done.document["backend"]) == (("passed", 0), "npu")
    assert done.document["socs"] == {"ascend910b": "2201"}
    assert machine.builds == [". row_sum,scaled_add"]
    assert sorted(repo.root.rglob("*")) == before

    fine = done.cases["fine"]
    sources = b"".join(file.read_bytes() for file in repo.root.glob(f"{SCALED_ADD}/op_kernel/*"))
    assert fine["provenance"]["kernel_sha256"] == hashlib.sha256(sources).hexdigest()
    assert [fine["provenance"][key] for key in ("cann", "driver", "device")] == ["9.0.0", "25.2.0", "/dev/davinci2"]
    [note] = done.notices("note")
    assert note.count("launched, not verified") == 3

    assert fine["profile"] == {"block_dim": 8, "tiling_key": 1, "device_us": 2.5, "runs": 3}
    [msprof] = done.out.glob("profile/*fine*op_summary*.csv")
    assert msprof.read_text().splitlines()[1].startswith("'=ScaledAdd")
    checked, timed = (" ".join(session["flags"]) for session in machine.sessions[:2])
    assert "--task-prof=false" in checked
    assert all(f"--clear-{buffer}=float16(3." in checked for buffer in ("l0", "ub", "l1"))
    assert "--run=4" in timed
    assert "--clear" not in timed


TRAPS = {
    "wrong": ("failed", "output y"),
    "no-row": ("error", "gave no result"),
    "crashes": ("error", "gave no result"),
    "no-dump": ("error", "0 of the 400 bytes"),
    "short-dump": ("error", "396 of the 400 bytes"),
    "built-in": ("error", "not in the package"),
    "no-origin": ("error", "origin is not proven"),
    "overrun": ("failed", "wrote past output y"),
    "unguarded": ("error", "guard bytes"),
    "helper-fails": ("error", "not cleared"),
    "helper-silent": ("error", "may not have been cleared"),
    "BIN_UNSUPPORTED": ("failed", "does not support"),
    "BIN_OPERATOR_NOT_FOUND": ("error", "BIN_OPERATOR_NOT_FOUND"),
    "SUPPRESSED": ("error", "SUPPRESSED"),
    "BINARY_MATCH_FAILURE": ("failed", "no binary"),
    "OPTILING_FAILURE": ("failed", "tiling turns"),
    "INVALID_TILING": ("failed", "block dim of 0"),
    "RTS_BINARY_FAILURE": ("failed", "tiling key"),
    "RTS_FUNCTION_FAILURE": ("failed", "tiling key"),
    "NEVER_HEARD_OF": ("error", "NEVER_HEARD_OF"),
    "profiled-ai-core": ("failed", "ai-core-exception: an AI core raised an exception (in the profiling pass)"),
    "profiled-no-dump": ("error", "0 of the 400 bytes"),
    "profiled-SUPPRESSED": ("error", "SUPPRESSED"),
    "profiled-no-msprof": ("passed", ""),
    "fine": ("passed", ""),
}


def test_no_trap_of_ttk_ends_green(run, faults):
    faults(*TRAPS)
    done = run("--profile-runs=1")
    assert done.verdict == ("failed", 1)
    assert done.statuses == {name: status for name, (status, _) in TRAPS.items()}
    assert [name for name, (_, words) in TRAPS.items() if words not in done.cases[name]["reason"]] == []
    assert "msprof gave no device time for some cases" in done.notices("note")


CLASSES = {
    "trap": ("failed", ["device-trap"]),
    "ai-core": ("failed", ["ai-core-exception"]),
    "vector-core": ("failed", ["vector-core-exception"]),
    "timeout": ("failed", ["device-timeout"]),
    "vector-timeout": ("failed", ["device-timeout"]),
    "vector-trap": ("failed", ["device-trap"]),
    "unknown-error": ("error", ["device-error"]),
    "hangs": ("failed", ["device-timeout"]),
    "helper-hangs": ("error", ["clear-helper"]),
    "fine": ("passed", []),
}


def test_a_device_error_keeps_its_class_and_its_log(run, faults):
    faults(*CLASSES)
    done = run("--timeout=2")
    assert {name: (case["status"], kinds(case)) for name, case in done.cases.items()} == CLASSES
    assert "AIC_ERROR encountered" in (done.out / done.cases["ai-core"]["log"]).read_text()


def test_workers_share_a_start_of_ttk_and_a_fault_stays_with_its_case(run, faults, machine):
    names = ("awaits-others", "a", "b", "ai-core", "c", "crashes", "d", "wrong")
    faults(*names)
    done = run("--jobs=4")
    failing = {"ai-core": "failed", "crashes": "error", "wrong": "failed"}
    assert done.statuses == {name: failing.get(name, "passed") for name in names}
    assert max(len(session["rows"]) for session in machine.sessions) > 1
    assert len(machine.builds) == 1
    assert not (machine.state / "clash").exists()


@pytest.mark.parametrize(("fault", "kind"), [("wedges", "device-timeout"), ("heartbeat", "lost-heartbeat")])
def test_a_device_that_gets_stuck_is_one_error_and_another_takes_over(run, faults, machine, fault, kind):
    machine.add_device(3)
    faults(fault, "a", "b")
    done = run()
    assert done.statuses == {fault: "error", "a": "passed", "b": "passed"}
    assert kinds(done.cases[fault]) == [kind]
    assert done.cases["b"]["provenance"]["device"] == "/dev/davinci3"
    assert any(note.startswith("/dev/davinci2") for note in done.notices("note"))


def test_losing_the_last_device_stops_the_run_without_blaming_the_operator(run, faults, machine):
    faults("wedges", "a", "b")
    done = run()
    assert done.exit_code == 3
    assert set(done.statuses.values()) == {"error"}
    assert len(machine.sessions) == 1
    assert "507014 (device-timeout)" in done.printed


def test_a_core_that_fails_its_read_back_stops_the_run_before_the_first_case(run, machine):
    machine.set("dead-core")
    done = run()
    assert (done.exit_code, machine.sessions) == (3, [])
    assert "fails its read-back on 1 of 40 cores" in done.printed


def test_the_report_says_so_if_the_helpers_do_not_build(run, repo, machine):
    machine.set("chip", "Ascend310P3")
    repo.replace(f"{SCALED_ADD}/op_host/scaled_add_def.cpp", '"ascend910b"', '"ascend310p"')
    done = run()
    assert (done.verdict, done.document["socs"]) == (("passed", 0), {"ascend310p": "2002"})
    assert any("health was not checked" in note and "Fixpipe" in note for note in done.notices("note"))


def test_a_950_must_verify_its_clearing_of_l0_where_the_value_allows(run, repo, faults, machine):
    machine.set("chip", "Ascend950PR_9599")
    repo.replace(f"{SCALED_ADD}/op_host/scaled_add_def.cpp", '"ascend910b"', '"ascend950"')
    faults("fine", "l0-wrong", "l0-unverified")
    done = run()
    assert done.statuses == {"fine": "passed", "l0-wrong": "error", "l0-unverified": "error"}
    assert "L0 with float16(3.0): verified" in done.cases["fine"]["provenance"]["clears"]
    with_nan = run("--case=fine", "--clear-l0=nan").cases["fine"]
    assert with_nan["status"] == "passed"
    assert "L0 with float32(nan): launched, not verified" in with_nan["provenance"]["clears"]


def test_outputs_that_differ_between_repeats_fail_where_no_atomic_add_explains_it(run, repo, faults):
    repo.append(KERNEL, "// SetAtomicAdd is not called.\n")
    faults("unsteady", "fine")
    done = run("--repeat=2")
    assert done.statuses == {"unsteady": "failed", "fine": "passed"}
    assert {name: kinds(case) for name, case in done.cases.items()} == {"unsteady": ["nondeterministic"], "fine": []}


@pytest.mark.parametrize("status", ["passed", "uncompared"])
def test_a_kernel_that_adds_atomically_may_differ_within_its_standard(run, repo, faults, status):
    repo.append(KERNEL, '#include "../../../common/summing.h"\n')
    repo.write("common/summing.h", "inline void Begin() { AscendC::SetAtomicAdd<float>(); }\n")
    if status == "uncompared":
        (repo.root / SCALED_ADD / "tests/assets/golden.py").unlink()
    faults("unsteady", "erratic")
    done = run("--repeat=2")
    assert done.statuses == {"unsteady": status, "erratic": "failed"}
    assert [it["severity"] for it in done.cases["unsteady"]["findings"]] == ["note"]
    assert any("outputs differ between launches" in note for note in done.notices("note"))


@pytest.mark.parametrize(
    ("code", "adds"),
    [
        ("asc_atomic_add(y, 1);", True),
        ("mm.template IterateAll<false>(y[f(a, b)], enAtomic, true);", True),
        ("mm.GetTensorC(y, 1);", True),
        ("mm.IterateAll(y[f(a, b)]); g(a, b);", False),
        ("mm.GetTensorC(y, 0, true);", False),
        ('SetAtomicMax<float>(); SetAtomicNone(); printf("AtomicAdd"); bool isAtomicAdd;', False),
    ],
)
def test_only_a_call_counts_as_an_atomic_add(code, adds):
    assert names_an_atomic_add(Source(code)) == adds


@pytest.mark.parametrize(("state", "words"), [("old", "has no --clear-l0"), ("absent", "is no checkout of TTK")])
def test_an_unfit_ttk_stops_the_run_before_the_build(run, machine, state, words):
    machine.set("old-ttk") if state == "old" else shutil.rmtree(machine.root / "opt/ttk")
    done = run()
    assert (done.exit_code, machine.builds) == (3, [])
    assert words in done.printed


PICK = """
#include "a_header_that_only_the_toolkit_has.h"
class Pick : public OpDef {
  explicit Pick(const char* name) : OpDef(name) {
    this->Input("xs").ParamType(DYNAMIC).DataType({ge::DT_FLOAT16});
    this->Input("bias").ParamType(OPTIONAL).DataType({ge::DT_FLOAT16});
    this->Input("count").ParamType(REQUIRED).DataType({ge::DT_INT64}).ValueDepend(REQUIRED);
    this->Input("total").ParamType(REQUIRED).DataType({ge::DT_INT32});
    this->Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT16});
    this->Output("total").ParamType(REQUIRED).DataType({ge::DT_INT32});
    this->Attr("limit").AttrType(OPTIONAL).Float(1.5);
    this->AICore().AddConfig("ascend910b");
  }
};
OP_ADD(Pick);
"""
PICK_GOLDEN = """
import numpy as np
__golden__ = {"kernel": {"pick": "pick"}}
def pick(xs, bias, count, total, **kwargs):
    return np.concatenate(xs)[: count[0]], total + 1
"""


def test_a_row_runs_where_the_model_cannot_build_the_host_side_with_every_kind_of_parameter(run, repo):
    repo.write("math/pick/op_host/pick_def.cpp", PICK)
    repo.write("math/pick/op_kernel/pick.cpp", "// The stand-in computes it.\n")
    repo.write("math/pick/tests/assets/golden.py", PICK_GOLDEN)
    row = {
        "testcase_name": "seven",
        "input_shapes": (((4,), (6,)), None, (1,), (3,)),
        "input_dtypes": (("float16", "float16"), "float16", "int64", "int32"),
        "output_shapes": ((10,), (3,)),
        "output_dtypes": ("float16", "int32"),
        "attributes": "{'count': 7, 'limit': inf}",
        "output_shape_unknown_indexes": (0,),
    }
    repo.write("math/pick/tests/st/cases.csv", table(row))
    done = run("--op", "pick")
    assert done.verdict == ("passed", 0)
    assert [it["elements"] for it in done.cases["seven"]["comparisons"]] == [7, 3]


def test_the_image_and_the_manual_install_alike_the_ttk_that_this_was_written_against():
    texts = [(PROJECT / name).read_text() for name in ("images/Dockerfile", "docs/npu.md")]
    assert all(REVISION in text for text in texts)
    image, manual = (set(re.search(r"'numpy<2' attrs[\w '>=.]+", text)[0].split()) for text in texts)
    assert image == manual >= {"ml_dtypes", "'en_dtypes>=0.0.4'"}
