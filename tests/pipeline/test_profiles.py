"""Profiles against the base: the plot, and the threshold."""

import json
import shlex

import pytest

from ci_runner.pipeline.protocol import RawResult

OP = "math/scaled_add"
SHARED_HEADER = "common/inc/op_kernel/tile_io.h"


def profiled(status="passed", **profile):
    comparison = {"output": "y", "standard": "mixed", "passed": status == "passed", "elements": 100}
    return RawResult(ending="compared", launches=1, stage="compare", comparisons=[comparison], profile=profile)


def summary(done):
    return (done.out / "summary.md").read_text(encoding="utf-8")


@pytest.fixture
def edited(examples, scaled_add):
    base = examples.commit()
    examples.append(scaled_add.kernel, "constexpr int kMore = 1;\n")
    return "--base", base


def test_twice_the_traffic_shows_and_trips_the_threshold_and_a_harmless_change_does_not(run, cli, examples, scaled_add):
    scaled_add.rows("small", large={"shape": "(50000,)"})
    base = examples.commit()
    examples.replace(scaled_add.kernel, "Add(sum, a, b, count);", "Add(sum, b, a, count);")
    harmless = run("--base", base, "--max-growth", "0")
    assert harmless.verdict == ("passed", 0)
    assert "over 2 cases: no change" in summary(harmless)

    loads = ("LoadRows(x1, x1_[offset], 1, count);", "LoadRows(x2, x2_[offset], 1, count);")
    for copy in (*loads, "Store(y_[offset], y, count);"):
        examples.replace(scaled_add.kernel, copy, f"{copy} PipeBarrier<PIPE_ALL>(); {copy}")
    plotted = run("--base", base)
    assert plotted.verdict == ("passed", 0)
    rows = [line for line in summary(plotted).splitlines() if "+100.0% | 🟥" in line]
    assert [row.split()[1] for row in rows] == ["MTE2", "MTE3"]

    gated = run("--base", base, "--max-growth", "50%")
    assert gated.verdict == ("failed", 1)
    assert all(comparison["passed"] for result in gated.cases.values() for comparison in result["comparisons"])
    assert "1 more case likewise" in summary(gated)
    assert cli(*shlex.split(gated.cases["small"]["reproduce"])[1:], "--out", gated.out).exit_code == 1


@pytest.mark.parametrize(
    ("before", "now", "fails"),
    [
        pytest.param({"bytes": {"MTE2": 10_000}}, {"bytes": {"MTE2": 11_001}}, True, id="past the threshold"),
        pytest.param({"bytes": {"MTE2": 10_000}}, {"bytes": {"MTE2": 11_000}}, False, id="at the threshold"),
        pytest.param({"bytes": {"MTE2": 32}}, {"bytes": {"MTE2": 64}}, False, id="one block more"),
        pytest.param({"bytes": {"V": 10**6}}, {"bytes": {"V": 10**6, "MTE3": 999}}, True, id="a further pipe"),
        pytest.param({"cube_macs": 10**6}, {"cube_macs": 10**5}, False, id="less work"),
        pytest.param({"ub_high_water": 1024}, {"ub_high_water": 10**5}, False, id="larger tiles"),
        pytest.param({"device_us": 50.0}, {"device_us": 60.0}, True, id="slower on a device"),
        pytest.param({"device_us": 2.0}, {"device_us": 2.6}, False, id="a device's noise"),
        pytest.param({"block_dim": 1}, {"device_us": 60.0}, False, id="the base was not timed"),
    ],
)
def test_the_threshold_covers_each_kind_of_work(run, script, edited, before, now, fails):
    script.base[OP], script.head[OP] = {"case": profiled(**before)}, {"case": profiled(**now)}
    assert run(*edited, "--max-growth", 10).verdict == (("failed", 1) if fails else ("passed", 0))


def test_a_fix_and_a_changed_row_are_not_blamed_for_more_work(run, script, edited):
    script.base[OP] = {"fixed": profiled("failed", vector_repeats=1), "larger": profiled(vector_repeats=1)}
    script.head[OP] = dict.fromkeys(script.base[OP], profiled(vector_repeats=99))
    script.edited_rows = {"larger"}
    done = run(*edited, "--max-growth", 10)
    assert done.verdict == ("passed", 0)
    assert "fixed, larger" in done.notices("note")[0]


def test_a_plot_takes_a_sample_of_edited_operators_and_a_threshold_every_case_of_all(run, script, examples, edited):
    examples.append(SHARED_HEADER, "constexpr int kShared = 1;\n")
    script.head[OP] = script.head["math/row_sum"] = {f"case{n}": profiled(vector_repeats=1) for n in range(9)}
    script.base = script.head

    def on_the_base(*options):
        script.plans.clear()
        run(*edited, *options)
        return {target.operator: len(target.rerun.names) for plan in script.plans[1:] for target in plan.targets}

    assert on_the_base() == {OP: 4}
    assert on_the_base("--profile-cases", 0) == {}
    assert on_the_base("--max-growth", 10).items() >= {OP: 9, "math/row_sum": 9}.items()


def test_intended_growth_can_be_accepted(run, script, examples, edited):
    script.base[OP], script.head[OP] = {"case": profiled(cube_macs=10**6)}, {"case": profiled(cube_macs=10**7)}
    examples.write("npu-kernel-ci.toml", "max_growth = 10\n")
    assert run(*edited).verdict == ("failed", 1)
    assert run(*edited, "--max-growth", "none").verdict == ("passed", 0)
    examples.append("npu-kernel-ci.toml", f'[[known_failures]]\noperator = "{OP}"\nreason = "more precise"\n')
    assert run(*edited).verdict == ("partial", 0)


def test_merged_shards_give_the_same_plot_and_verdict(run, cli, script, edited, tmp_path):
    script.base[OP], script.head[OP] = {"case": profiled(cube_macs=10**6)}, {"case": profiled(cube_macs=10**7)}
    whole = run(*edited, "--max-growth", 10)
    first, second = (run(*edited, "--max-growth", 10, "--shard", f"{index}/2").out for index in (1, 2))
    merged = tmp_path / "merged"
    assert cli("report", first, second, "--out", merged).exit_code == whole.exit_code == 1
    assert {**json.loads((merged / "results.json").read_text()), "seconds": 0} == {**whole.document, "seconds": 0}
    assert "| cube MACs | 1,000,000 | 10,000,000 | +900.0% |" in (merged / "summary.md").read_text(encoding="utf-8")
    assert cli("report", first, run(*edited, "--shard", "2/2").out, "--out", merged).exit_code == 2


def test_for_a_plot_the_base_gets_only_the_operators_that_are_used(run, script, examples, scaled_add):
    examples.write("math/helper/op_kernel/helper.h", "constexpr int kHelp = 1;\n")
    examples.append(scaled_add.kernel, '#include "../../helper/op_kernel/helper.h"\n')
    base = examples.commit()
    examples.append(scaled_add.kernel, "constexpr int kMore = 1;\n")
    script.head[OP] = script.base[OP] = {"case": profiled(vector_repeats=1)}
    run("--base", base)
    assert {scaled_add.golden, SHARED_HEADER, "math/helper/op_kernel/helper.h"} <= script.files
    assert not [file for file in script.files if "row_sum" in file]
