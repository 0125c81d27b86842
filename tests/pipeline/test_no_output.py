"""An operator that declares no output, and changes its input."""

import json

import pytest

from tests.conftest import Checkout

DEFINITION = """#include "register/op_def_registry.h"
#include "register/op_impl_registry.h"
namespace ops {
struct Doubling : OpDef {
  explicit Doubling(const char* name) : OpDef(name) {
    Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    AICore().AddConfig("ascend910b");
  }
};
OP_ADD(Doubling);
}
static ge::graphStatus Tile(gert::TilingContext* context) {
  *context->GetTilingData<int64_t>() = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
  context->SetBlockDim(1);
  return ge::GRAPH_SUCCESS;
}
IMPL_OP_OPTILING(Doubling).Tiling(Tile);
"""
KERNEL = """#include "kernel_operator.h"
__global__ __aicore__ void doubling(GM_ADDR x, GM_ADDR workspace, GM_ADDR tiling) {
  GET_TILING_DATA_WITH_STRUCT(int64_t, count, tiling);
  AscendC::GlobalTensor<float> values;
  values.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x));
  for (int64_t i = 0; i < count; ++i) values.SetValue(i, 2 * values.GetValue(i));
}
"""
ROWS = """testcase_name,input_shapes,input_dtypes,output_shapes,output_dtypes,output_inplace_indexes
stated,"((16,),)",float32,"((16,),)",float32,"(0,)"
unstated,"((16,),)",float32,,,
"""


@pytest.mark.parametrize(("factor", "status"), [(2, "passed"), (3, "failed")])
def test_the_changed_input_is_compared(cli, tmp_path, factor, status):
    repo = Checkout(tmp_path / "repo")
    golden = f'__golden__ = {{"kernel": {{"doubling": "golden"}}}}\ndef golden(x, **_): return {factor} * x\n'
    for name, text in {
        "CMakeLists.txt": "add_all_modules_sources(OPTYPE doubling ACLNNTYPE aclnn)\n",
        "op_host/doubling_def.cpp": DEFINITION,
        "op_kernel/doubling.cpp": KERNEL,
        "tests/st/arch22/ttk_kernel_doubling.csv": ROWS,
        "tests/assets/golden.py": golden,
    }.items():
        repo.write(f"math/doubling/{name}", text)

    cli("run", "--repo", repo, "--op", "doubling", "--backend", "cpu", "--out", tmp_path / "out")

    results = {result["case"]: result for result in json.loads((tmp_path / "out/results.json").read_text())["results"]}
    assert (results["stated"]["status"], results["stated"]["findings"]) == (status, [])
    assert results["unstated"]["status"] == "error"
    assert "List the inputs that it changes" in results["unstated"]["reason"]
