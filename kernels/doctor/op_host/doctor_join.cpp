#include "../op_kernel/doctor_join_tiling.h"
#include "register/op_def_registry.h"

namespace optiling {

// One tensor of the list for each core. All are equally long, a whole number of 32-byte blocks, and fit into UB.
static ge::graphStatus TileJoin(gert::TilingContext* context) {
  const gert::Shape& shape = context->GetOutputShape(0)->GetStorageShape();
  context->SetBlockDim(shape.GetDim(0));
  context->GetTilingData<DoctorJoinTiling>()->elementsPerCore = shape.GetDim(1);
  context->GetWorkspaceSizes(1)[0] = 0;
  return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

class DoctorJoin : public OpDef {
 public:
  explicit DoctorJoin(const char* name) : OpDef(name) {
    this->Input("xs").ParamType(DYNAMIC).DataType({ge::DT_FLOAT16, ge::DT_BF16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
    this->Output("y")
        .ParamType(REQUIRED)
        .DataType({ge::DT_FLOAT16, ge::DT_BF16})
        .Format({ge::FORMAT_ND, ge::FORMAT_ND});
    this->AICore().SetTiling(optiling::TileJoin);
    this->AICore().AddConfig("ascend910b").AddConfig("ascend910_93").AddConfig("ascend950");

    OpAICoreConfig withoutBfloat16;
    withoutBfloat16.Input("xs").ParamType(DYNAMIC).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
    withoutBfloat16.Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
    withoutBfloat16.DynamicCompileStaticFlag(true).DynamicRankSupportFlag(true).DynamicShapeSupportFlag(true);
    this->AICore().AddConfig("ascend310p", withoutBfloat16);
    this->AICore().AddConfig("ascend910", withoutBfloat16);
  }
};

OP_ADD(DoctorJoin);

}  // namespace ops
