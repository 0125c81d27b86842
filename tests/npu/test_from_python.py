import numpy as np

import ci_runner
from tests.api.conftest import run_pytest_in
from tests.npu.conftest import SCALED_ADD


def test_python_calls_an_operator_on_the_device(machine, repo):
    scaled_add = ci_runner.load(SCALED_ADD, repo=repo.root, profile_runs=0)
    x = np.arange(100, dtype=np.float32)
    assert scaled_add.backend == "npu"
    np.testing.assert_array_equal(scaled_add(x, x, alpha=2.0), 3 * x)


def test_pytest_runs_the_rows_of_several_operators_on_the_device(machine, repo):
    done = run_pytest_in(repo.root, "--npu-kernel-ci", "math/scaled_add", "math/row_sum")
    assert done.returncode == 0, done.stdout
    assert "npu back end" in done.stdout
    assert "2 passed" in done.stdout
