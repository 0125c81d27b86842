"""What the machine refuses is exit 3, and never a skip, a crash or a finding."""

import json
import platform
import resource
import subprocess
import sys
from contextlib import contextmanager

import pytest

from ci_runner.backends.cpu import program
from ci_runner.backends.cpu.device import device
from ci_runner.domain.errors import MachineError, NotModelled, OverBudget
from ci_runner.process import model_server

GIB = 1 << 30
OPERATOR = "math/scaled_add"
CALLS = 'asm volatile(".rept %d\\nxor %%%%edi, %%%%edi\\nxor %%%%esi, %%%%esi\\ncall _ZN5npuci11FreeEventIdEhb@PLT\\n.endr" ::: "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "memory"); Load(); Store();'  # fmt: skip
SNIPPETS = {
    "clean": "Load(); Store();",
    "a pointer keeps its offset": "Load(); Y<uint32_t>().SetValue(0, uint32_t(B().GetPhyAddr())); Store();",
    "stale": "Load(); Abs(Y(), T_(), 8); Store();",
    "far overrun": "Load(); Store(); GA().GetValue(1 << 28);",
    "endless recursion": "struct R { [[clang::optnone]] static int f(int n) { return f(n + 1) + n; } }; R::f(0);",
    "the runtime needs a gigabyte": 'void* shadow(size_t) asm("_ZN5npuci9NewShadowEm"); shadow(1 << 30); Load(); Store();',
    "killed": 'int kill_self(int) asm("raise"); kill_self(9);',
    **({"many calls": CALLS % 60000, "too many calls": CALLS % 66000} if platform.machine() == "x86_64" else {}),
}


@pytest.fixture(scope="module")
def bench(new_bench):
    built = new_bench(SNIPPETS)
    assert built.run("clean").kinds == set()
    return built


@pytest.fixture
def limited(monkeypatch):
    """Starts the model's programs, and nothing else, under a limit on addresses."""

    @contextmanager
    def under(size):
        start = model_server.child.start

        def start_limited(argv, **options):
            return start(["sh", "-c", f'ulimit -v {size >> 10}; exec "$@"', "sh", *argv], **options)

        model_server.stop_idle()
        with monkeypatch.context() as patch:
            patch.setattr(model_server.child, "start", start_limited)
            yield
        model_server.stop_idle()

    return under


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("a pointer keeps its offset", ""),
        ("stale", "stale-read"),
        ("far overrun", "out-of-bounds"),
        ("endless recursion", "crash"),
    ],
)
def test_a_launch_finds_the_same_in_little_address_space(bench, limited, name, kinds):
    free = bench.run(name, cores=8)
    with limited(GIB // 8):
        tight = bench.run(name, cores=8)

    assert tight.kinds == set(kinds.split())
    assert (tight.findings, tight.profile) == (free.findings, free.profile)
    assert tight.y is free.y is None or (tight.y == free.y).all()


def test_memory_that_the_machine_refuses_ends_the_run(bench, limited):
    with limited(GIB // 8), pytest.raises(MachineError, match="the model cannot get memory for the shadow state"):
        bench.run("the runtime needs a gigabyte")
    with limited(GIB // 8), pytest.raises(MachineError, match="the model cannot get memory for tensors"):
        bench.run("clean", output_bytes=GIB // 4)


def test_memory_past_the_budget_ends_only_the_case(bench, monkeypatch):
    assert bench.run("the runtime needs a gigabyte").kinds == set()
    monkeypatch.setattr(device, "_OWN_MEMORY_BYTES", GIB // 2)
    with pytest.raises(OverBudget, match="within this case's budget of 512 MiB"):
        bench.run("the runtime needs a gigabyte")


def test_a_launch_that_the_system_kills_is_no_crash(bench):
    with pytest.raises(MachineError, match="the system killed the model"):
        bench.run("killed")


@pytest.mark.parametrize(
    ("text", "said"), [("\0", "does not start"), ("#!/bin/sh\nkill -SEGV $$", "before it reached")]
)
def test_a_launcher_that_fails_before_the_kernel_is_our_fault(bench, monkeypatch, tmp_path, text, said):
    (tmp_path / "launcher").write_text(text)
    (tmp_path / "launcher").chmod(0o755)
    monkeypatch.setattr(program, "launcher", lambda builder: tmp_path / "launcher")
    with pytest.raises(MachineError, match=said):
        bench.run("clean")


@pytest.mark.skipif("many calls" not in SNIPPETS, reason="the calls are written in x86 assembly")
def test_calls_never_share_a_number(bench):
    assert bench.run("many calls").kinds == set()
    with pytest.raises(NotModelled, match="more than 65535"):
        bench.run("too many calls")


@pytest.fixture
def run_under(examples, tmp_path):
    def run(size):
        argv = [sys.executable, "-m", "ci_runner", "run", "--repo", examples, "--op", OPERATOR, "--backend", "cpu"]
        argv += ["--soc", "ascend910b", "--max-cases", "1", "--jobs", "1", "--out", tmp_path / "out"]
        limit = lambda: resource.setrlimit(resource.RLIMIT_AS, (size, size))  # noqa: E731
        return subprocess.run(argv, preexec_fn=limit, capture_output=True, text=True, check=False)

    return run


def test_cases_run_under_a_limit_on_addresses(bench, run_under, tmp_path):
    assert run_under(2 * GIB).returncode == 0
    statuses = [result["status"] for result in json.loads((tmp_path / "out/results.json").read_text())["results"]]
    assert "passed" in statuses


def test_a_limit_that_is_too_low_is_named(run_under):
    done = run_under(GIB // 4)
    assert (done.returncode, "`ulimit -v 262144`" in done.stderr) == (3, True)


@pytest.mark.parametrize(("limit", "code"), [(2 * GIB, 3), (64 * GIB, 1)])
def test_a_golden_is_blamed_only_for_memory_past_its_own_budget(bench, examples, run_under, limit, code):
    (golden,) = (examples.root / OPERATOR).rglob("golden.py")
    examples.append(golden, "\nimport numpy\nnumpy.empty(3 << 30, 'u1')\n")
    assert run_under(limit).returncode == code


@pytest.mark.parametrize(
    "code",
    [
        "import os\nos.abort()",
        "import mmap\nheld = []\ntry:\n    while True: held.append(mmap.mmap(-1, 1 << 22))\nexcept OSError:\n    del held\nraise SystemError",
    ],
    ids=["dies", "raises anything"],
)
def test_a_library_that_fails_without_a_word_under_a_tight_limit_is_no_fault_of_the_golden(
    bench, examples, run_under, code
):
    (golden,) = (examples.root / OPERATOR).rglob("golden.py")
    examples.append(golden, f"\n{code}\n")
    done = run_under(GIB)
    assert (done.returncode, "`ulimit -v 1048576`" in done.stderr) == (3, True)
