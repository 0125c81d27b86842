"""Each register instruction gives what numpy gives in the lanes that its mask selects, and touches no other byte."""

import pytest

from ci_runner.kernels.conformance.reg import ROWS

CONFORMANCE = ROWS.snippets


@pytest.fixture(scope="module")
def bench(new_bench):
    return new_bench(CONFORMANCE, soc="ascend950")


@pytest.mark.parametrize("name", ROWS)
def test_it_gives_what_numpy_gives(bench, name):
    bench.check(name, ROWS[name])
