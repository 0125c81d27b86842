"""A kernel links wherever the device's compiler, which inlines everything, would link it."""

import numpy as np

from ci_runner.kernels.conformance.benches import VECTOR

SORTER = """
template <class Unused>
struct Sorter {
  static constexpr SortConfig config{SortType::RADIX_SORT, true};
  void Run(LocalTensor<float> y, LocalTensor<float> a) { Sort<float, false, config>(y, a, 64); }
};
"""


def test_a_config_may_be_a_static_member_of_a_class_template(new_bench):
    kernel = VECTOR.replace("using namespace AscendC;", f"using namespace AscendC;{SORTER}")
    bench = new_bench({"sort": "Load(); Sorter<int>().Run(Y(), A()); Store();"}, kernel=kernel, soc="ascend950")
    values = np.arange(64, dtype=np.float32)

    assert np.array_equal(np.frombuffer(bench.run("sort", values).y, np.float32, 64), values[::-1])


def test_a_class_that_is_never_made_may_hold_what_is_not_modelled(new_bench):
    code = "struct Unused { LocalTensor<TensorTrait<half>> a; GlobalTensor<TensorTrait<half>> b; }; Load(); Store();"
    assert new_bench({"unused": code}, soc="ascend950").run("unused").findings == ()


def test_a_function_that_nothing_defines_is_named(examples, cli, tmp_path):
    examples.replace(
        "math/scaled_add/op_kernel/scaled_add.h", "void Process() {", "void Process() { void Lost(int); Lost(1);"
    )

    done = cli(
        "run", "--repo", examples.root, "--op", "scaled_add", "--max-cases", 1, "--out", tmp_path / "out", "--json"
    )

    assert done.exit_code == 1
    assert "examples::Lost(int)" in done.json["results"][0]["reason"]
