"""What TTK needs for each dtype, what outputs hold before a launch, and the clears."""

import json
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest

from ci_runner.backends.npu.packages.package import Packaged
from ci_runner.backends.npu.ttk import replay
from ci_runner.domain.case import Case, TensorSpec
from ci_runner.domain.dtypes import find_dtype
from ci_runner.domain.signature import Parameter, Signature
from tests.npu.conftest import SCALED_ADD, kinds, table

MIRROR = """
#include "a_header_that_only_the_toolkit_has.h"
class Mirror : public OpDef {
  explicit Mirror(const char* name) : OpDef(name) {
    this->Input("xs").ParamType(DYNAMIC).DataType({ge::DT_FLOAT});
    this->Input("x").ParamType(REQUIRED).DataType({ge::ANY});
    this->Input("total").ParamType(REQUIRED).DataType({ge::DT_INT32});
    this->Output("y").ParamType(REQUIRED).DataType({ge::ANY});
    this->Output("spare").ParamType(OPTIONAL).DataType({ge::DT_FLOAT});
    this->Output("total").ParamType(REQUIRED).DataType({ge::DT_INT32});
    this->Attr("alpha").AttrType(OPTIONAL).Float(9);
    this->AICore().AddConfig("ascend910b");
  }
};
OP_ADD(Mirror);
"""
MIRROR_GOLDEN = """
__golden__ = {"kernel": {"mirror": "mirror"}}
def mirror(xs, x, total, **kwargs):
    return x, None, total + 1
"""


def mirror_row(name, dtype="float32", shape=(7,), values=(-2, 2), alpha=9.0, unknown=()):
    return {
        "testcase_name": name,
        "input_shapes": (((2,),), shape, (3,)),
        "input_dtypes": (("float32",), dtype, "int32"),
        "input_data_ranges": ((0, 1), values, (5, 9)),
        "output_shapes": (shape, None, (3,)),
        "output_dtypes": (dtype, "float32", "int32"),
        "attributes": {"alpha": alpha},
        "output_shape_unknown_indexes": unknown,
    }


@pytest.fixture
def mirror(run, repo):
    """Runs an operator that copies a tensor of any dtype, beside an absent output and an input that it updates."""

    def run_rows(rows, *options):
        declared = find_dtype(rows[0]["input_dtypes"][1]).ge_name
        repo.write("math/mirror/op_host/mirror_def.cpp", MIRROR.replace("ANY", declared))
        repo.write("math/mirror/op_kernel/mirror.cpp", "// The stand-in computes it.\n")
        repo.write("math/mirror/tests/assets/golden.py", MIRROR_GOLDEN)
        repo.write("math/mirror/tests/st/cases.csv", table(*rows))
        return run("--op", "mirror", *options)

    return run_rows


def test_narrow_types_scalars_and_empty_tensors_reach_ttk_and_come_back(mirror):
    dtypes = ("bfloat16", "int4", "float8_e4m3fn", "float8_e5m2", "float8_e8m0", "float4_e2m1", "bool")
    rows = [mirror_row(dtype, dtype, values=(1, 6) if dtype != "bool" else (0, 1)) for dtype in dtypes]
    done = mirror([*rows, mirror_row("scalar", shape=()), mirror_row("empty", shape=(0, 3))])
    assert (done.verdict, len(done.cases)) == (("passed", 0), 9)


def test_a_module_that_ttk_lacks_for_a_declared_dtype_stops_the_run_before_the_build(run, machine):
    machine.uninstall("ml_dtypes")
    done = run()
    assert (done.exit_code, machine.builds) == (3, [])
    assert "TTK cannot run bfloat16" in done.printed
    assert "/opt/ttk/.venv/bin/python -m pip install 'numpy<2' 'ml_dtypes'" in " ".join(done.printed.split())


@pytest.mark.parametrize(("dtype", "module"), [("int4", "ml_dtypes"), ("float8_e8m0", "en_dtypes")])
def test_a_module_that_ttk_lacks_for_a_row_is_named_and_other_rows_do_not_need_it(mirror, machine, dtype, module):
    machine.uninstall(module)
    done = mirror([mirror_row("plain"), mirror_row("narrow", dtype, values=(1, 6))])
    assert (done.exit_code, done.statuses["plain"], len(machine.sessions)) == (3, "passed", 1)
    assert f"does not import {module}" in " ".join(done.printed.split())


@pytest.mark.parametrize(("dtype", "value"), [("float32", 1), ("int4", 1), ("uint8", 0xAA), ("uint8", 0x55)])
def test_an_unwritten_element_fails_whatever_its_golden_is(mirror, machine, dtype, value):
    machine.set("faults", json.dumps({0.5: "unwritten"}))
    done = mirror([mirror_row(name, dtype, values=(value, value), alpha=it) for name, it in [("a", 0.5), ("b", 9.0)]])
    assert done.statuses == {"a": "failed", "b": "passed"}
    assert (kinds(done.cases["a"]), kinds(done.cases["b"])) == (["unwritten-output"], [])
    assert "1 of the 7 elements of output y are never written, the first at index 6" in done.cases["a"]["reason"]


def test_an_element_that_the_binary_has_initialised_needs_no_write_and_no_second_launch(mirror, machine):
    machine.set("faults", json.dumps({0.5: "initialised"}))
    assert mirror([mirror_row("ones", values=(1, 1), alpha=0.5)]).verdict == ("passed", 0)
    assert len(machine.sessions) == 1


def test_clear_atomic_zeroes_outputs_and_workspace_and_spares_absent_outputs_and_updated_inputs(mirror, machine):
    machine.set("faults", json.dumps({0.5: "needs-zeros"}))
    rows = [mirror_row("adds", alpha=0.5)]
    assert mirror(rows, "--clear-atomic").verdict == ("passed", 0)
    assert mirror(rows).verdict == ("failed", 1)


def test_an_output_whose_shape_is_not_reported_stays_whole_also_beside_an_absent_output(mirror):
    done = mirror([mirror_row("silent", unknown=(0,))])
    assert done.verdict == ("passed", 0)
    assert [it["elements"] for it in done.cases["silent"]["comparisons"]] == [7, 3]


def test_a_ttk_that_does_not_apply_our_fill_gives_no_pass(run, machine):
    file = machine.root / "opt/ttk/ttk/core_modules/npu/op/profiling_structure.py"
    file.write_text(file.read_text().replace("self._init_outputs()", "pass"))
    assert "did not fill the outputs" in run().cases["fine"]["reason"]
    file.write_text("")
    done = run()
    assert done.exit_code == 3
    assert "prepares its outputs in an unknown way" in " ".join(done.printed.split())


def test_the_fill_works_on_numpys_own_arrays(tmp_path, monkeypatch):
    from ci_runner.backends.npu.outputs.inside_ttk import fill_outputs

    outputs = (np.ones((), "f4"), np.ones((2, 3), ml_dtypes.bfloat16), np.ones(3, ml_dtypes.int4), np.ones((0, 2)))
    updated = np.ones(2, "i4")
    monkeypatch.setenv("NPU_DUMP_PATH", str(tmp_path))
    (tmp_path / "a_fills.json").write_text(json.dumps({"outputs": [255, 255, 10, 255, None, None], "workspace": 0}))
    arrays = {"flatten_output_arrays": (*outputs, updated, None), "workspace_arrays": (None, np.ones(4, "u1"))}
    fill_outputs(SimpleNamespace(testcase_name="a", **arrays))
    assert [set(it.tobytes()) for it in outputs] == [{255}, {255}, {10}, set()]
    assert (updated.tolist(), arrays["workspace_arrays"][1].any()) == ([1, 1], False)


def test_a_950_runs_without_the_l0_clear_that_its_toolkit_cannot_build(run, repo, machine):
    machine.set("chip", "Ascend950PR_9599")
    repo.replace(f"{SCALED_ADD}/op_host/scaled_add_def.cpp", '"ascend910b"', '"ascend950"')
    (machine.home / "asc/include/tensor_api/tensor.h").unlink()
    asked = run("--clear-l0=1")
    assert (asked.exit_code, machine.builds) == (3, [])
    assert "Use CANN 9.1.0 or later, or --clear-l0 off" in " ".join(asked.printed.split())
    done = run()
    assert done.verdict == ("passed", 0)
    assert any("L0: not cleared" in note and "tensor_api/tensor.h" in note for note in done.notices("note"))


@pytest.mark.parametrize("buffer", ["l0", "ub", "l1"])
def test_each_clear_can_be_turned_off_alone_and_the_report_says_so(run, repo, machine, buffer):
    done = run(f"--clear-{buffer}", "off")
    assert done.verdict == ("passed", 0)
    passed = {flag[8:10] for flag in machine.sessions[0]["flags"] if flag.startswith("--clear-")}
    assert passed == {"l0", "ub", "l1"} - {buffer}
    said = f"{buffer.upper()}: not cleared, since --clear-{buffer} is off"
    assert said in done.cases["fine"]["provenance"]["clears"]
    assert said in (done.out / "summary.md").read_text().replace("`", "")
    assert run(f"--clear-{buffer}=off", "--backend=cpu").verdict == ("passed", 0)


def test_an_empty_list_is_absent_and_a_scalar_keeps_its_name_as_ttk_reads_them(tmp_path):
    from ci_runner.backends.npu.outputs.fills import POISON

    bit = TensorSpec((), find_dtype("uint1"))
    signature = Signature("A", (Parameter("xs", "dynamic", (), ()),), (Parameter("y", "required", (), ()),))
    case = Case("a", ((),), (bit,))
    assert replay.table_row(Packaged(signature, "a"), signature, case, [()])["input_shapes"] == "(None,)"
    replay.write_data(tmp_path / "a", case, [()], POISON)
    assert {it.name for it in (tmp_path / "a").iterdir()} == {"input_0_none.bin", "golden_0_uint8__shape_scalar.bin"}
