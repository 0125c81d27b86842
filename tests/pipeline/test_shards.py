"""Splitting a run over jobs, and joining it again."""

import json
import shutil

import pytest

from ci_runner.pipeline.protocol import RawResult


@pytest.fixture(autouse=True)
def _five_operators(examples, script):
    for category in ("index", "loss", "norm"):
        shutil.copytree(examples.root / "math/row_sum", examples.root / category / "row_sum")
    script.head["loss/row_sum"] = {"wrong": RawResult(ending="fault", stage="launch", log="It printed this.")}
    script.head["norm/row_sum"] = {"gap": RawResult(stage="launch", ending="not-modelled")}


@pytest.fixture
def report(cli, tmp_path):
    return lambda *arguments: cli("report", *arguments, "--out", tmp_path / "merged")


def test_three_shards_merged_equal_the_unsharded_run(run, report, examples, tmp_path):
    base = examples.commit()
    examples.append("common/inc/op_host/work_split.h", "constexpr int kMore = 1;\n")
    examples.write("npu-kernel-ci.toml", "seed = 3")
    whole = run("--base", base)
    shards = [run("--base", base, "--shard", f"{index}/3") for index in (3, 1, 2)]
    assert sorted(len(shard.document["operators"]) for shard in shards) == [1, 2, 2]

    assert report(*(shard.out for shard in shards)).exit_code == whole.exit_code == 1
    merged = json.loads((tmp_path / "merged/results.json").read_text())
    assert {**merged, "seconds": 0} == {**whole.document, "seconds": 0}
    assert (tmp_path / "merged" / whole.cases["wrong"]["log"]).read_text() == "It printed this."


def test_a_shard_with_no_operator_has_nothing_to_test(run):
    assert run("--op", "scaled_add", "--shard", "2/2").verdict == ("nothing-to-test", 0)


def test_report_refuses_anything_but_exactly_the_shards_of_one_run(run, report, examples, tmp_path):
    first, second = (run("--all", "--shard", f"{index}/2").out for index in (1, 2))
    other_seed = run("--all", "--shard", "2/2", "--seed", 1).out
    other_count = run("--all", "--shard", "2/3").out
    other_soc = run("--all", "--shard", "2/2", "--soc", "ascend910b").out
    unsharded = run("--all").out
    examples.append("math/row_sum/op_kernel/row_sum.h", "int more;")
    other_code = run("--all", "--shard", "2/2").out
    for arguments, cause in [
        ((first,), "missing: shard 2/2"),
        ((first, second, second), "repeated"),
        ((first, other_seed), "different runs"),
        ((first, other_count), "different runs"),
        ((first, other_soc), "different runs"),
        ((first, other_code), "different runs"),
        ((first, second, unsharded), "whole run"),
        ((first, second, tmp_path), "no results.json"),
        ((first, second, "--soc", "ascend910b"), "missing"),
    ]:
        refused = report(*arguments)
        assert refused.exit_code == 2
        assert cause in refused.stderr
        assert not (tmp_path / "merged/results.json").exists()


def test_a_glob_needs_a_match_in_one_shard_only(run, report, script):
    del script.head["loss/row_sum"]
    for pattern, exit_code in (("gap", 4), ("typo", 2)):
        shards = [run("--all", "--shard", f"{index}/2", "--case", pattern) for index in (1, 2)]
        assert 2 not in [shard.exit_code for shard in shards]
        assert report(*(shard.out for shard in shards)).exit_code == exit_code


def test_report_renders_a_whole_run_again_in_its_own_folder(run, cli):
    done = run("--all")
    summary = (done.out / "summary.md").read_text()
    (done.out / "summary.md").unlink()
    assert cli("report", done.out, "--out", done.out).exit_code == 1
    assert (done.out / "summary.md").read_text() == summary


def test_the_jobs_of_the_matrix_cover_the_selection(cli, run, report, examples, tmp_path):
    examples.append("loss/row_sum/op_kernel/row_sum.h", "// A long kernel.\n" * 400_000)
    socs = ("--soc", "ascend910b", "--soc", "ascend950")
    jobs = cli("matrix", "--repo", examples, "--backend", "cpu", "--all", *socs, "--json").json["include"]
    assert [tuple(job.values()) for job in jobs] == [("ascend910b", "1/2"), ("ascend910b", "2/2"), ("ascend950", "1/1")]
    shards = [run("--all", "--soc", job["soc"], "--shard", job["shard"]) for job in jobs]
    assert len(shards[0].cases) == 1
    assert report(*(shard.out for shard in shards), *socs).exit_code == 1
    assert len(json.loads((tmp_path / "merged/results.json").read_text())["results"]) == 5


def test_a_change_that_affects_nothing_needs_no_job(cli, examples):
    matrix = cli("matrix", "--repo", examples, "--backend", "cpu", "--base", examples.commit(), "--json")
    assert matrix.json == {"include": []}
