"""The test bench with a kernel for the cube path."""

import pytest

from ci_runner.kernels.conformance.benches import CUBE, CUBE_BYTES

_ENTRIES = {
    "cube": "if ASCEND_IS_AIV Trap(); else",  # With cube instructions alone, it gets no vector cores.
    "served": """Matmul<Bench::Of<half>, Bench::Of<half>, Bench::Of<float>> served;
  REGIST_MATMUL_OBJ(&bench.pipe, GetSysWorkSpacePtr(), served);
  if ASCEND_IS_AIV""",
    "both": "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);",
}


@pytest.fixture(scope="session")
def cube_bench(new_bench):
    """Snippets run on the `cube` cores, on the vector cores that have their Matmul `served`, or on `both`."""

    def build(snippets, cores="cube", **settings):
        return new_bench(snippets, kernel=CUBE.replace("ENTER", _ENTRIES[cores]), size=CUBE_BYTES, **settings)

    return build
