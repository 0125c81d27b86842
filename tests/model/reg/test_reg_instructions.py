"""Each register instruction gives what numpy gives in the lanes that its mask selects, and touches no other byte."""

import pytest

from ci_runner.kernels.conformance.reg import ROWS


@pytest.fixture(scope="module")
def bench(new_bench):
    return new_bench(ROWS.snippets, soc="ascend950", traced=True)


@pytest.mark.compares
@pytest.mark.parametrize("name", ROWS.on_the_model)
def test_it_gives_what_numpy_gives(bench, name):
    bench.check(name, ROWS.on_the_model[name])
