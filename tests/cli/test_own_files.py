"""Nothing that the user keeps in a results folder is deleted or replaced."""

import shutil

import pytest

from ci_runner.pipeline.results.folder import claim
from ci_runner.reports.reader import read_results
from ci_runner.reports.writer import write_reports

OWN = ["notes.txt", "logs/run-20240101.log", "logs/old/a.log", "profile/trace.json"]
REPORTS = ["results.json", "junit.xml", "summary.md", "report.html"]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def run(cli, examples, out):
    """Has one skipped result, and builds nothing."""
    examples.replace("math/scaled_add/op_host/scaled_add_def.cpp", "ascend910b", "ascend310p")
    return lambda: cli("run", "--repo", examples, "--backend", "cpu", "--op", "scaled_add", "--out", out)


@pytest.fixture
def ours(run, out, tmp_path):
    """The files of a case that an earlier run has left."""
    run()
    results = read_results(out)
    key = (results.results[0].operator, results.results[0].soc, results.results[0].case)
    with claim(out, tmp_path) as folder:
        folder.write_log(key, "printed")
        folder.write_profile(key, {"cycles": 1})
        folder.write_table(key, "pipes", "a,b")
        write_reports(results, out)
    return list(out.glob("*/*"))


def put(out, names):
    for name in names:
        (out / name).parent.mkdir(exist_ok=True)
        (out / name).write_text("mine")


def kept(out, names):
    return all((out / name).read_text() == "mine" for name in names)


@pytest.mark.parametrize("earlier", ["this release", "release 1.0.0", "killed"])
def test_a_run_removes_the_old_results_and_nothing_else(run, ours, out, earlier):
    if earlier == "release 1.0.0":
        (out / ".gitignore").write_text("# npu-kernel-ci writes its results into this folder.\n*\n")
    elif earlier == "killed":
        (out / "results.json").unlink()
    put(out, OWN)
    assert run().exit_code == 4
    assert kept(out, OWN)
    assert [file.exists() for file in ours] == [False] * 3


@pytest.mark.parametrize("name", [*REPORTS, "logs"])
def test_a_file_in_the_place_of_ours_stops_the_run_and_no_old_verdict_stays(run, ours, out, name):
    shutil.rmtree(out / "logs")
    put(out, [name])
    done = run()
    assert (done.exit_code, name in done.stderr, kept(out, [name])) == (2, True, True)
    assert not any((out / report).exists() for report in REPORTS if report != name)


@pytest.mark.parametrize("own", [[], *([name] for name in OWN), [".gitignore"]])
def test_rendering_again_adopts_only_a_folder_of_results_alone(cli, run, ours, out, own):
    for name in (".gitignore", "summary.md"):
        (out / name).unlink()
    put(out, own)
    assert cli("report", out, "--out", out).exit_code == 4
    assert (out / "summary.md").exists()
    assert run().exit_code == (2 if own else 4)
    assert kept(out, own)
    assert [file.exists() for file in ours] == [bool(own)] * 3


def test_rendering_again_replaces_no_summary_of_the_users(cli, ours, out):
    put(out, ["summary.md"])
    assert (cli("report", out, "--out", out).exit_code, kept(out, ["summary.md"])) == (2, True)
