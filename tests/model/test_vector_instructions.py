"""Each vector instruction and copy gives what numpy gives, and leaves every other byte alone."""

from functools import cache

import pytest

from ci_runner.kernels.conformance.vector import ONLY_2201, ROWS

RUNS = [("ascend910b", name) for name in ROWS.on_the_model]
RUNS += [("ascend950", name) for name in ROWS.on_the_model if not name.startswith(ONLY_2201)]


def snippets_on(soc):
    return {name: ROWS.on_the_model[name].code for on, name in RUNS if on == soc}


@pytest.fixture(scope="module")
def bench_for(new_bench):
    return cache(lambda soc: new_bench(snippets_on(soc), soc=soc, traced=True))


@pytest.mark.compares
@pytest.mark.parametrize(("soc", "name"), RUNS)
def test_it_gives_what_numpy_gives(bench_for, soc, name):
    bench_for(soc).check(name, ROWS.on_the_model[name])
