"""A finding in shared code names the operator's calling line, and a waiver accepts one finding alone."""

import numpy as np
import pytest

import ci_runner

OP = "math/scaled_add"
KERNEL = f"{OP}/op_kernel/scaled_add.h"
SHARED = "common/inc/op_kernel/tile_io.h"
CASE = "one_block_fp32"
SECOND = "LoadRows(x2, x2_[offset], 1, count"


def line_of(examples, file, piece):
    (line,) = (n for n, text in enumerate((examples.root / file).read_text().splitlines(), 1) if piece in text)
    return line


def waiver(examples, **changes):
    line = line_of(examples, SHARED, "DataCopyPad(tile")
    return {"kind": "out-of-bounds", "file": SHARED, "line": line, "reason": "the caller pads it"} | changes


def state(examples, entry):
    examples.write("npu-kernel-ci.toml", "[[waivers]]\n" + "".join(f"{key} = {it!r}\n" for key, it in entry.items()))


@pytest.fixture(autouse=True)
def _reads_past_x2(examples):
    examples.replace(KERNEL, SECOND, f"{SECOND} + 256")


def test_a_finding_in_shared_code_names_the_calling_line(examples, run_example):
    code, result = run_example(OP, CASE)
    (finding,) = result["findings"]
    place = KERNEL, line_of(examples, KERNEL, SECOND)
    assert (code, finding["file"], (finding["caller"]["file"], finding["caller"]["line"])) == (1, SHARED, place)
    assert "called from {}:{}".format(*place) in finding["message"]


def test_a_waived_finding_is_a_note_and_the_outputs_are_compared(examples, run_example):
    state(examples, waiver(examples))
    code, result = run_example(OP, CASE, "--strict")
    assert (code, result["status"], [it["severity"] for it in result["findings"]]) == (0, "passed", ["note"])
    assert "waived: the caller pads it" in result["findings"][0]["message"]

    examples.replace(KERNEL, "Add(sum, a, b, count)", "Sub(sum, a, b, count)")
    assert run_example(OP, CASE)[0] == 1


@pytest.mark.parametrize("other", [{"line": 1}, {"kind": "stale-read"}, {"operator": "activation/*"}])
def test_a_waiver_accepts_no_other_finding(examples, run_example, other):
    state(examples, waiver(examples, **other))
    assert run_example(OP, CASE)[0] == 1


def test_a_waiver_needs_a_known_kind(cli, examples):
    state(examples, waiver(examples, kind="out-of-bound"))
    done = cli("run", "--repo", examples, "--op", OP)
    assert done.exit_code == 2
    assert "waivers[1].kind" in done.stderr


def test_python_takes_waivers(examples):
    x = np.arange(8, dtype=np.float32)
    with pytest.raises(ci_runner.OperatorFault, match="called from"):
        ci_runner.load(OP, repo=examples.root, backend="cpu")(x, x)
    kernel = ci_runner.load(OP, repo=examples.root, backend="cpu", waivers=[waiver(examples)])
    np.testing.assert_array_equal(kernel(x, x), 2 * x)
