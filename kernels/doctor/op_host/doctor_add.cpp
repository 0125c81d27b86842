#include "../op_kernel/doctor_add_tiling.h"
#include "register/op_def_registry.h"

namespace optiling {

// One row for each core. A row is a whole number of 32-byte blocks, and fits into UB.
static ge::graphStatus Tile(gert::TilingContext* context) {
  const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
  context->SetBlockDim(shape.GetDim(0));
  context->GetTilingData<DoctorAddTiling>()->elementsPerCore = shape.GetDim(1);
  context->GetWorkspaceSizes(1)[0] = 0;
  return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

class DoctorAdd : public OpDef {
 public:
  explicit DoctorAdd(const char* name) : OpDef(name) {
    this->Input("x1").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    this->Input("x2").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    this->Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    this->AICore().SetTiling(optiling::Tile);
    this->AICore().AddConfig("ascend910b").AddConfig("ascend910_93").AddConfig("ascend950");
    this->AICore().AddConfig("ascend310p").AddConfig("ascend910");
  }
};

OP_ADD(DoctorAdd);

}  // namespace ops
