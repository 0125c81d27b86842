"""The compiler's bare intrinsics on npuArch 2201 against numpy, and one more thing that only g++ accepts."""

import pytest

from ci_runner.kernels.conformance.intrinsics import ROWS


@pytest.fixture(scope="module")
def bench(new_bench):
    return new_bench(ROWS.snippets, traced=True)


@pytest.mark.compares
@pytest.mark.parametrize("name", ROWS.on_the_model)
def test_it_gives_what_numpy_gives(bench, name):
    bench.check(name, ROWS.on_the_model[name])
