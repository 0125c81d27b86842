"""Whatever the code under test does, its case gets the right status and the other cases keep theirs."""

import json
import shlex
import shutil
import subprocess

import pytest
from junitparser import JUnitXml

from ci_runner.pipeline.execution.fork_server import FORK_SERVER

REPORTS = ("results.json", "junit.xml", "summary.md", "report.html")


def test_the_examples_pass_and_nothing_is_written_into_them(run, examples):
    files = sorted(examples.root.rglob("*"))
    done = run("--all")
    assert done.verdict == ("passed", 0), done.printed
    results = done.document["results"]
    assert len(results) == 13
    assert all(result["comparisons"] and not result["findings"] for result in results)
    assert all(result["seconds"].keys() >= {"inputs", "launch", "golden", "compare"} for result in results)
    assert all((done.out / name).stat().st_size for name in REPORTS)
    assert len(list((done.out / "profile").iterdir())) == 13
    assert sorted(examples.root.rglob("*")) == files


def test_faults_of_a_kernel_and_of_its_tiling_fail_their_own_cases(run, cli, examples, scaled_add, monkeypatch):
    scaled_add.in_kernel(
        "if (alpha_ == 11) alpha_ = 10;\n"
        "if (alpha_ == 12) *reinterpret_cast<volatile int*>(8) = 1;\n"
        "if (alpha_ == 13) for (volatile int spin = 1; spin;) {}"
    )
    examples.replace(
        scaled_add.tiling,
        "  context->SetBlockDim(",
        "  if (tiling->alpha == 14) return ge::GRAPH_FAILED;\n"
        "  if (tiling->alpha == 15) __builtin_trap();\n  context->SetBlockDim(",
    )
    faults = {"wrong [1] 'a'": 11, "crash": 12, "hang": 13, "refused": 14, "tiling_crash": 15}
    scaled_add.rows("good", "wrong 1 'a'", **{name: {"alpha": alpha} for name, alpha in faults.items()})
    done = run("--op", "scaled_add", "--timeout", 2, "--seed", 7)
    assert done.verdict == ("failed", 1)
    assert done.statuses == {"good": "passed", "wrong 1 'a'": "passed", **dict.fromkeys(faults, "failed")}
    assert JUnitXml.fromfile(str(done.out / "junit.xml")).failures == len(faults)

    wrong = done.cases["wrong [1] 'a'"]
    assert cli("compare", *(done.out / name for name in wrong["arrays"])).exit_code == 1
    assert wrong["reproduce"] in done.printed
    monkeypatch.chdir(examples.root.parent)
    again = cli(*shlex.split(wrong["reproduce"])[1:], "--json")
    assert again.exit_code == 1
    assert [result["comparisons"] for result in again.json["results"]] == [wrong["comparisons"]]


def test_a_launch_that_only_outlasts_its_time_is_no_hang_and_a_skip_hides_no_finding(run, examples, scaled_add):
    examples.replace(scaled_add.kernel, "namespace examples {", 'extern "C" long clock();\nnamespace examples {')
    scaled_add.in_kernel(
        "if (alpha_ == 14 || alpha_ == 15) AscendC::SetFlag<AscendC::HardEvent::V_S>(0);\n"
        "if (alpha_ == 14 || alpha_ == 15) AscendC::SetFlag<AscendC::HardEvent::V_S>(0);\n"
        "if (alpha_ == 11 || alpha_ == 14) for (const long start = clock(); clock() - start < 50000;) {}\n"
        "if (alpha_ == 12 && AscendC::GetBlockIdx() == 30) for (volatile int spin = 1; spin;) {}\n"
        'if (alpha_ == 13 || alpha_ == 15) npuci::NotModelled("this");'
    )
    alphas = {"slow": 11, "late_hang": 12, "gap": 13, "fault_then_slow": 14, "fault_then_gap": 15}
    scaled_add.rows(**{name: {"alpha": alpha, "shape": "(40, 1024)"} for name, alpha in alphas.items()})

    cases = run("--op", "scaled_add", "--timeout", 1).cases

    assert {name: it["skip"] or it["findings"][0]["kind"] for name, it in cases.items()} == {
        "slow": "over-budget",
        "late_hang": "hang",
        "gap": "not-modelled",
        "fault_then_slow": "unpaired-flag",
        "fault_then_gap": "unpaired-flag",
    }
    assert "of its 40 cores within 1 s" in cases["slow"]["reason"]


def test_a_gap_that_only_a_second_launch_meets_hides_no_finding_of_the_first(run, scaled_add):
    scaled_add.in_kernel(
        "for (int twice = 0; twice < 2 && alpha_ == 11; ++twice) AscendC::SetFlag<AscendC::HardEvent::V_S>(0);\n"
        "AscendC::TBuf<> spare;\n"
        "GetTPipePtr()->InitBuffer(spare, 32);\n"
        'if (spare.Get<int32_t>().GetValue(0) == 0) npuci::NotModelled("this");'
    )
    scaled_add.rows("gap", fault_and_gap={"alpha": 11})
    assert run("--op", "scaled_add").statuses == {"gap": "skipped", "fault_and_gap": "failed"}


@pytest.mark.parametrize(("key", "blamed"), [("GET_TPL_TILING_KEY(mode)", False), ("mode", True)])
def test_a_key_that_the_template_never_made_is_named_as_the_cause_of_a_compile_error(
    run, examples, scaled_add, key, blamed
):
    examples.replace(scaled_add.tiling, "GET_TPL_TILING_KEY(mode)", key)
    examples.replace(scaled_add.kernel.replace(".h", ".cpp"), "  op.Process();", "  static_assert(mode == 0);")
    scaled_add.rows("scaled")
    result = run("--op", "scaled_add").cases["scaled"]
    assert (result["status"], result["findings"][0]["kind"]) == ("failed", "compile-error")
    assert ("tiling sets the key 1 without GET_TPL_TILING_KEY" in result["reason"]) is blamed


def test_faults_of_a_golden_or_of_a_row_are_errors_of_their_own_cases(run, scaled_add):
    faults = {
        "raises": ("raise ValueError('no luck')", "no luck"),
        "exits": ("sys.exit(0)", "golden"),
        "vanishes": ("os._exit(0)", "exited with status 0"),
        "crashes": ("os.kill(os.getpid(), signal.SIGSEGV)", "signal 11"),
        "hangs": ("time.sleep(1000)", "timed out after 1 s"),
        "floods": ("while True: print('x' * 9999)", "timed out after 1 s"),
        "eats_memory": ("np.ones(1 << 40, np.uint8)", "memory"),
        "reads_input": ("input()", "EOF"),
        "returns_too_few": ("return []", "output"),
    }
    scaled_add.in_golden(talks="print('::error::hello')", **{name: code for name, (code, _) in faults.items()})
    scaled_add.rows("first", *faults, "talks", "last", broken={"shape": "(,)"})
    done = run("--op", "scaled_add", "--timeout", 1)
    assert done.verdict == ("failed", 1)
    whole = dict.fromkeys(("first", "talks", "last"), "passed")
    assert done.statuses == {**whole, **dict.fromkeys((*faults, "broken"), "error")}
    for name, (_, cause) in faults.items():
        assert cause in done.cases[name]["reason"]
    assert scaled_add.case_file in done.cases["broken"]["reason"]
    assert "::error::hello" in (done.out / done.cases["talks"]["log"]).read_text()
    assert (done.out / done.cases["floods"]["log"]).stat().st_size < 200_000
    assert all((done.out / name).exists() for name in REPORTS)


def test_a_golden_that_is_too_slow_for_a_generated_case_is_no_error_and_no_pass(run, examples, scaled_add):
    (examples.root / scaled_add.case_file).unlink()
    examples.replace(scaled_add.golden, "**kwargs):\n", "**kwargs):\n    import time; time.sleep(1000)\n")
    done = run("--op", "scaled_add", "--max-cases", 1, "--timeout", 1)
    assert done.verdict == ("untested", 4)
    assert [(it["origin"], it["skip"]) for it in done.cases.values()] == [("generated", "over-budget")]


def test_inputs_do_not_depend_on_which_case_first_imports_torch(run, examples, scaled_add):
    pytest.importorskip("torch")
    examples.write(
        f"{scaled_add.path}/tests/assets/input.py",
        '__input__ = {"kernel": {"scaled_add": "draw"}}\n'
        "def draw(x1, x2):\n    import torch\n"
        "    print(drawn := torch.rand(100).numpy(), drawn.sum())\n    return [drawn, x2]\n",
    )
    scaled_add.rows("a", "b")

    def last_draw(*options):
        done = run("--op", "scaled_add", "--jobs", 1, *options)
        return (done.out / done.cases["b"]["log"]).read_text().split()[-1]

    assert last_draw() == last_draw("--case", "b")


def test_a_golden_has_no_token_in_its_environment_and_no_checkout_on_its_path(spawn, examples, scaled_add, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "dummy-token")
    for module in ("numpy", "click", "sitecustomize"):
        examples.write(f"{module}.py", "import os; os._exit(9)")
    scaled_add.in_golden(spy="print(dict(os.environ), open('/proc/self/environ').read(), os.getcwd())")
    scaled_add.rows("spy")
    _, wait = spawn("--op", "scaled_add", cwd=examples.root)
    done = wait()
    assert done.verdict == ("passed", 0)
    seen = (done.out / done.cases["spy"]["log"]).read_text()
    assert "PATH" in seen
    assert "dummy-token" not in seen
    assert str(examples.root) not in seen


def test_the_import_of_a_large_library_is_not_charged_to_a_case(run, scaled_add, tmp_path, monkeypatch):
    (tmp_path / "installed").mkdir()
    (tmp_path / "installed/tensorflow.py").write_text("import time; time.sleep(2)")
    monkeypatch.syspath_prepend(tmp_path / "installed")
    scaled_add.in_golden(slow="import tensorflow")
    scaled_add.rows("slow")
    assert run("--op", "scaled_add", "--timeout", 1).verdict == ("passed", 0)


def test_what_is_not_run_or_not_compared_makes_the_verdict_partial(run, examples, scaled_add):
    (examples.root / scaled_add.golden).unlink()
    scaled_add.rows("runs", off={"enabled": 0}, huge={"shape": "(1000000, 1000000)"})
    done = run("--op", "scaled_add", "--repeat", 2)
    assert done.verdict == ("partial", 0)
    assert done.statuses == {"runs": "uncompared", "off": "skipped", "huge": "skipped"}
    assert [done.cases[name]["skip"] for name in ("off", "huge")] == ["disabled", "over-budget"]


def test_max_cases_keeps_a_spread_and_never_hides_a_broken_row(run, scaled_add):
    scaled_add.rows(**{f"size_{n}": {"shape": f"({n},)"} for n in range(1, 10)}, broken={"shape": "(,)"})
    done = run("--op", "scaled_add", "--max-cases", 3)
    assert done.statuses == {"size_1": "passed", "size_5": "passed", "size_9": "passed", "broken": "error"}
    assert "left out 6 of 10" in done.notices("note")[0]


@pytest.mark.parametrize(
    ("options", "names"), [((), ["one", "two"]), (("--case", "tw*"), ["two"]), (("--case", "other"), ["(all cases)"])]
)
def test_an_operator_that_does_not_build_fails_each_row_and_no_glob_hides_it(run, examples, scaled_add, options, names):
    examples.replace(scaled_add.definition, "OP_ADD(", "int broken = undeclared_name;\nOP_ADD(")
    scaled_add.rows("one", "two")
    done = run("--op", "scaled_add", *options)
    assert done.verdict == ("failed", 1)
    assert done.statuses == dict.fromkeys(names, "failed")
    assert done.cases[names[0]]["findings"][0]["file"] == scaled_add.definition


def test_a_limit_on_the_size_of_files_is_the_fault_of_the_machine(spawn, scaled_add):
    scaled_add.rows(large={"shape": "(1000000,)"})
    _, wait = spawn("--op", "scaled_add", through=["sh", "-c", 'ulimit -f 200 && exec "$@"', "sh"])
    assert wait().exit_code == 3


def test_results_do_not_depend_on_the_number_of_jobs(run, scaled_add):
    scaled_add.in_golden(**dict.fromkeys("bd", "x1 = x1 + 1"))
    scaled_add.rows(*"abcd")

    def outcome(jobs):
        return json.dumps(
            [{**it, "seconds": 0} for it in run("--op", "scaled_add", "--jobs", jobs).document["results"]]
        )

    assert outcome(1) == outcome(3)


@pytest.mark.parametrize("folder", ["--out", "--cache-dir"])
def test_a_full_disk_is_the_fault_of_the_machine(spawn, scaled_add, tmp_path, folder):
    disk = tmp_path / "disk"
    disk.mkdir()
    mounted = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=8k none "$0" && exec "$@"', disk]
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"], capture_output=True).returncode:
        pytest.skip("this machine cannot mount a small disk in a namespace")
    scaled_add.rows("good")
    _, wait = spawn("--op", "scaled_add", folder, disk / "folder", through=mounted)
    done = wait()
    assert done.exit_code == 3, done.printed
    assert "space" in done.printed
    if folder == "--cache-dir":
        assert done.statuses == {"good": "error"}


def test_a_row_with_a_dtype_that_the_operator_does_not_declare_is_blamed_on_the_row(run, examples, scaled_add):
    scaled_add.rows("odd")
    examples.write(scaled_add.case_file, (examples.root / scaled_add.case_file).read_text().replace("float32", "int8"))
    done = run("--op", "scaled_add")
    assert (done.verdict, done.statuses) == (("failed", 1), {"odd": "error"})
    assert "row 2: x1 is int8, but the operator declares float32" in done.cases["odd"]["reason"]


def test_a_kernel_that_overwrites_a_large_input_cannot_change_what_the_golden_reads(run, examples, scaled_add):
    store = "Store(y_[offset], y, count);"
    examples.replace(scaled_add.kernel, store, f"{store} Store(x1_[offset], y, count);")
    scaled_add.rows(large={"shape": "(4194305,)"})
    result = run("--op", "scaled_add").cases["large"]
    assert [finding["kind"] for finding in result["findings"]] == ["input-overwritten"]
    assert [comparison["passed"] for comparison in result["comparisons"]] == [True]


def test_a_broken_installation_is_the_fault_of_the_machine_and_a_later_run_starts_afresh(run, scaled_add, tmp_path):
    scaled_add.rows("good")
    (tmp_path / "ml_dtypes.py").write_text("raise ImportError('half installed')")
    FORK_SERVER.close()
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        done = run("--op", "scaled_add")
    assert done.exit_code == 3
    assert "half installed" in done.printed
    assert run("--op", "scaled_add").verdict == ("passed", 0)


def test_a_worker_imports_torch_only_for_a_golden_that_needs_it_and_then_keeps_it(run, scaled_add):
    scaled_add.in_golden(a="assert 'torch' not in sys.modules", b="import torch", c="assert 'torch' in sys.modules")
    scaled_add.rows(**{name: {"shape": f"({size},)"} for size, name in enumerate("abc", 1)})
    assert run("--op", "scaled_add", "--jobs", 1).verdict == ("passed", 0)
