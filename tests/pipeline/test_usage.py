"""Wrong usage, an unfit machine, and the results folder."""

import os
import shlex
import shutil

import pytest

pytestmark = pytest.mark.usefixtures("script")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "exactly one of"),
        ("--all --op scaled_add", "exactly one of"),
        ("--base ''", "--base is empty"),
        ("--all scaled_add", "unexpected argument"),
        ("--op scaled_ad", "Did you mean math/scaled_add?"),
        ("--all --soc ascend910x", "unknown SoC"),
        ("--all --standard exact", "unknown standard"),
        ("--all --library nowhere", "is not a folder"),
        ("--all --shard 0/2", "I/N"),
        ("--all --shard 3/2", "I/N"),
        ("--all --jobs 0", "--jobs"),
        ("--all --timeout nan", "--timeout"),
        ("--all --case nothing", "no case matches"),
    ],
)
def test_wrong_usage_is_exit_2_and_names_the_cause(run, arguments, cause):
    done = run(*shlex.split(arguments))
    assert done.exit_code == 2
    assert cause in done.printed


def test_a_repository_without_operators_is_exit_2(run, examples):
    shutil.rmtree(examples.root / "math")
    assert run("--all").exit_code == 2


def test_operators_follow_one_flag_or_several(run):
    for arguments in ("--op scaled_add math/row_sum", "--op scaled_add --op row_sum --op math/row_sum"):
        assert len(run(*arguments.split()).document["results"]) == 2


def test_a_missing_base_is_exit_3_and_leaves_no_old_verdict(run, examples):
    examples.commit()
    done = run("--all")
    assert run("--base", "nowhere", out=done.out).exit_code == 3
    assert not (done.out / "results.json").exists()


@pytest.mark.parametrize(
    ("arguments", "settings"),
    [("--all", "sede = 1"), ("--all --jobs 0", ""), ("--all --shard 3/2", ""), ("--every", ""), ("", "")],
)
def test_a_refused_run_leaves_no_old_verdict(run, examples, arguments, settings):
    out = run("--all").out
    run("--help", out=out)
    assert (out / "results.json").exists()
    examples.write("npu-kernel-ci.toml", settings)
    assert run(*arguments.split(), out=out).exit_code == 2
    assert not list(out.glob("[!.]*.*"))


@pytest.mark.parametrize("backend", ["auto", "npu"])
def test_a_device_that_cannot_be_used_never_falls_back_to_cpu(run, script, tmp_path, backend):
    (tmp_path / "npu-smi").touch(0o755)
    done = run("--all", "--backend", backend, env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert (done.exit_code, script.plans) == (3, [])


def test_a_folder_of_someone_else_is_refused_and_left_alone(run, tmp_path):
    for number, name in enumerate(("results.json", ".gitignore", "logs")):
        folder = tmp_path / f"theirs{number}"
        folder.mkdir()
        (folder / name).write_text("theirs")
        assert run("--all", out=folder).exit_code == 2
        assert [(file.name, file.read_text()) for file in folder.iterdir()] == [(name, "theirs")]
    assert run("--all", out=folder / name).exit_code == 2


def test_old_results_go_first_and_no_link_is_followed(run, tmp_path):
    out, victim = run("--all").out, tmp_path / "victim"
    victim.mkdir()
    (victim / "file").write_text("kept")
    (out / "profile/mine.json").touch()
    (out / "logs").rmdir()
    (out / "logs").symlink_to(victim)
    (out / "summary.md").unlink()
    (out / "summary.md").symlink_to(victim / "file")
    assert run("--all", out=out).exit_code == 0
    assert (out / "profile/mine.json").exists()
    assert [file.read_text() for file in victim.iterdir()] == ["kept"]


def test_a_link_that_the_repository_puts_in_place_of_the_folder_is_refused(run, examples, tmp_path):
    (tmp_path / "victim").mkdir()
    (examples.root / "results").symlink_to(tmp_path / "victim")
    assert run("--all", out=examples.root / "results").exit_code == 2
    assert not list((tmp_path / "victim").iterdir())


def test_results_inside_an_operator_do_not_select_it(run, examples):
    base = examples.commit()
    run("--all", out=examples.root / "math/row_sum/op_kernel/results")
    assert run("--base", base).verdict == ("nothing-to-test", 0)


def test_reproduce_holds_what_a_fresh_shell_would_lack(run, examples, monkeypatch):
    examples.write("npu-kernel-ci.toml", 'seed = 4\nstandard = "close"\nstrict = true')
    (examples.root / "a library").mkdir()
    monkeypatch.chdir(examples.root)
    done = run("--op", "row_sum", "--library", "a library", "--no-strict", "--jobs", 1, env={"NPU_KERNEL_CI_SEED": "0"})
    assert done.cases["fine"]["reproduce"] == (
        "npu-kernel-ci run --op math/row_sum --soc ascend910b --case fine "
        "--backend cpu --seed 0 --library 'a library' --no-strict"
    )
