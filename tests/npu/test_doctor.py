"""`doctor` on stand-ins. For its conformance run, the stand-in device runs the kernels on the model."""

import json
import shutil
import subprocess
import sys

import pytest

from ci_runner.domain.socs import SocTable
from tests.conftest import PROJECT
from tests.npu.machine import CHIPS

OFFERED = [base["soc"] for base in json.loads((PROJECT / "images/bases.json").read_text())]


@pytest.fixture
def doctor(cli, tmp_path):
    def examine(*options):
        done = cli("doctor", "--out", tmp_path / "report.json", "--json", *options, env={"NPU_KERNEL_CI_JOBS": "1"})
        print(done.stderr)
        assert json.loads((tmp_path / "report.json").read_text()) == done.json
        return done.exit_code, {check["name"]: check for check in done.json["checks"]}, done.json

    return examine


@pytest.fixture
def conformance(doctor, machine):
    """Gives the check, and the records of these rows on a device with these quirks."""

    def run(*rows, minutes=30, **quirks):
        machine.set("quirks", json.dumps(quirks))
        code, checks, report = doctor(f"--conformance-minutes={minutes}", *(f"--conformance-rows={it}" for it in rows))
        assert code == (3 if checks["conformance"]["status"] == "failed" else 0)
        return checks["conformance"], {row["row"]: row for row in report["conformance"]}

    return run


def statuses(rows):
    return {name.partition("/")[2]: row["status"] for name, row in rows.items()}


def without_conformance(machine):
    (machine.home / "bin/bisheng").unlink()


@pytest.mark.parametrize("soc", OFFERED)
def test_each_soc_with_an_image_passes_with_a_tensor_list_and_with_bfloat16_if_it_has_that(doctor, machine, soc):
    machine.set("chip", next(name for name, (short, *_) in CHIPS.items() if short.lower() == soc))
    without_conformance(machine)
    code, checks, report = doctor()
    assert (code, checks["the example on npu"]["status"], checks["agreement"]["status"]) == (0, "ok", "ok")
    results = report["runs"]["npu"]["results"]["results"]
    expected = {"one_core", "eight_cores", "list_of_float16"}
    expected |= {"list_of_bfloat16"} if soc not in ("ascend310p", "ascend910") else set()
    assert {case["case"]: case["status"] for case in results} == dict.fromkeys(expected, "passed")
    assert {it["standard"] for case in results for it in case["comparisons"]} == {"binary"}


def test_a_ttk_that_cannot_run_bfloat16_does_not_pass(doctor, machine):
    machine.uninstall("ml_dtypes")
    without_conformance(machine)
    code, checks, _ = doctor()
    assert (code, checks["TTK"]["status"]) == (3, "failed")
    assert "pip install 'numpy<2' 'ml_dtypes'" in checks["TTK"]["detail"]


def test_each_fault_is_named_by_its_own_check(doctor, machine):
    shutil.rmtree(machine.root / "opt/ttk")
    machine.set("dead-core")
    code, checks, _ = doctor()
    failed = {name for name, check in checks.items() if check["status"] == "failed"}
    assert (code, failed) == (3, {"TTK", "helpers on /dev/davinci2", "the example on npu"})
    assert "--ttk" in checks["TTK"]["detail"]
    assert checks["agreement"]["status"] == checks["conformance"]["status"] == "skipped"


@pytest.mark.parametrize(
    ("chip", "tables"), [("Ascend910B3", {"intrinsics"}), ("Ascend950PR_9599", {"vector_3510", "reg"})]
)
def test_a_device_that_is_the_model_passes_every_check_and_agrees_in_each_table(doctor, machine, chip, tables):
    machine.set("chip", chip)
    some = ("assumptions/*", "cube/half", "*/*Abs-float32", "*/vabs-float32", "vector_3510/Neg-*")
    code, checks, report = doctor(*(f"--conformance-rows={glob}" for glob in some))
    assert (code, {check["status"] for check in checks.values()}) == (0, {"ok"})
    assert {"driver", "detection", "toolkit", "TTK", "helpers on /dev/davinci2", "conformance"} <= checks.keys()
    rows = report["conformance"]
    assert {row["status"] for row in rows} == {"agrees"}
    assert {row["row"].partition("/")[0] for row in rows} == {"assumptions", "cube", "vector", *tables}


@pytest.mark.parametrize("soc", ["ascend910b", "ascend950"])
def test_all_rows_take_few_builds_and_the_risky_ones_come_last(soc):
    from ci_runner.backends.npu.doctor.conformance.probes import batches

    planned = list(batches(SocTable().require(soc), ()))
    probes = [probe for batch in planned for probe in batch.probes]
    assert len(planned) <= 17
    assert len({probe.id for probe in probes}) == len(probes) > 700
    assert (probes[0].table, probes[-1].name) == ("assumptions", "a leftover flag")
    assert sorted(probe.risky for probe in probes) == [probe.risky for probe in probes]


def test_a_device_that_differs_decides_the_assumptions_and_each_difference_is_recorded(conformance):
    edits = [["CAST_ROUND", "CAST_RINT"], ["Sqrt(y, a, 203)", "Sqrt(y, a, 203); Muls(y, y, S(1.0000001), 203)"]]
    rows = ("*/HF32 with NEAREST_EVEN, of the left*", "*/a leftover flag", "*/leftover atomic*")
    rows += ("vector/Cast-ROUND-*-float32-int32", "vector/Sqrt-float32", "vector/Add-float32")
    check, found = conformance(*rows, hf32_bits=10, forgets=True, edits=edits)
    assert check["status"] == "differs"
    assert check["detail"].startswith("of 6 rows, 1 agree with the model, 5 differ")
    said = {name.partition("/")[2][:8]: (row["model"], row["device"]) for name, row in found.items() if "claim" in row}
    assert said == {
        "HF32 wit": ("11 mantissa bits, with ties to even", "10 mantissa bits, with ties to even"),
        "leftover": ("it lasts", "it is reset"),
        "a leftov": ("it lasts", "stops: aclrtSynchronizeStreamWithTimeout failed with error 507046 (device-timeout)"),
    }
    [cast] = (row for name, row in found.items() if "Cast" in name)
    assert cast["first"][0] == {"index": 2, "model": "-25 (0xffffffe7)", "device": "-24 (0xffffffe8)"}
    assert (cast["elements"], found["vector/Sqrt-float32"]["ulps"]) == (26, 2)


def test_a_row_that_does_not_build_or_hangs_loses_no_other(conformance, machine):
    machine.set("rejects", "Abs( Relu(")
    machine.set("crashes-on", "Rsqrt(")
    names = ("Abs", "Relu", "Sqrt", "Rsqrt", "Exp", "Ln", "Add", "Mul")
    _, rows = conformance(*(f"vector/{name}-float32" for name in names), hangs="Ln(")
    odd = {"Abs": "not-built", "Relu": "not-built", "Rsqrt": "not-built", "Ln": "differs"}
    assert statuses(rows) == {f"{name}-float32": odd.get(name, "agrees") for name in names}
    assert rows["vector/Relu-float32"]["reason"] == "static assertion failed: no Relu("
    assert "error in backend" in rows["vector/Rsqrt-float32"]["reason"]
    assert machine.benches[:2] == [8, 6]


def test_a_bench_that_does_not_build_costs_two_builds(conformance, machine):
    machine.set("crashes-on", "struct Bench")
    check, rows = conformance("vector/Add*")
    assert (check["status"], len(machine.benches)) == ("skipped", 2)
    assert set(statuses(rows).values()) == {"not-built"}
    assert "its bench does not build" in check["detail"]


def test_a_row_that_leaves_the_device_stuck_ends_the_run_and_the_earlier_rows_are_kept(conformance):
    check, rows = conformance("vector/Abs-float32", "vector/Ln-float32", "vector/Add-float32", hangs="Ln(", wedges=True)
    assert statuses(rows) == {"Abs-float32": "agrees", "Ln-float32": "differs", "Add-float32": "not-run"}
    assert (check["status"], "Reset it" in check["detail"]) == ("failed", True)


def test_rows_for_which_the_time_runs_out_are_listed_as_not_run(conformance):
    check, rows = conformance("vector/Abs-float32", minutes=1e-9)
    assert (check["status"], rows["vector/Abs-float32"]["reason"]) == ("skipped", "the time ran out")


def test_with_a_container_the_conformance_run_is_made_inside(machine, tmp_path, monkeypatch):
    from ci_runner.backends.npu.doctor.checks import Conformance
    from ci_runner.cli import conform
    from ci_runner.settings import load_settings

    class Engine:
        """Runs the container's command natively, on a device that it finds free."""

        def converse(self, image, arguments, box, request, stop):
            assert [node.name for node in box.nodes] == ["davinci2", "davinci_manager"]
            request = request.replace(b'"lease_dir":"/tmp"', f'"lease_dir":"{tmp_path}"'.encode())
            command = [sys.executable, "-m", "ci_runner", *arguments]
            with subprocess.Popen(command, cwd=PROJECT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
                process.stdin.write(request + b"\n")
                process.stdin.flush()
                yield from iter(process.stdout.readline, b"\n")

    monkeypatch.setattr(conform, "Engine", Engine)
    settings, said, rows = load_settings(tmp_path, {"container": "an-image"}), [], []
    asked = Conformance(30, ("vector/Abs-float32",))
    check = conform.check_in_container(settings, tmp_path, asked, announce=said.append, keep=rows.append)
    assert (check.status, rows) == ("ok", [{"row": "vector/Abs-float32", "status": "agrees"}])
    assert said == ["conformance: batch 1 of 1, from the table vector"]
