import json
import os
import subprocess
import sys

from tests.conftest import PROJECT


def test_a_wheel_holds_every_file_and_runs_an_example_from_outside_the_checkout(sources, examples, tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    alone = ["--no-deps", "--no-index"]
    subprocess.run([*pip, "wheel", *alone, "--no-build-isolation", "--wheel-dir", tmp_path, sources], check=True)
    site = tmp_path / "site"
    subprocess.run([*pip, "install", *alone, "--no-compile", "--target", site, *tmp_path.glob("*.whl")], check=True)

    def files(package):
        walk = os.walk(package, followlinks=True)
        return {os.path.relpath(f"{folder}/{name}", package) for folder, _, names in walk for name in names}

    assert files(site / "ci_runner") == files(sources / "ci_runner")

    done = subprocess.run(
        [site / "bin/npu-kernel-ci", "run", "--backend", "cpu", "--op", "scaled_add", "--case", "tail_fp32", "--json"],
        cwd=examples,
        env={**os.environ, "PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
    assert json.loads(done.stdout)["verdict"] == "passed", done.stderr
    assert str(PROJECT) not in done.stdout
    assert (site / "ci_runner/__pycache__").is_dir() or sys.dont_write_bytecode
