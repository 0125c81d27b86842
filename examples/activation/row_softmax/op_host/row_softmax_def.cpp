#include "register/op_def_registry.h"

namespace ops {

class RowSoftmax : public OpDef {
 public:
  explicit RowSoftmax(const char* name) : OpDef(name) {
    const std::vector<ge::DataType> dtypes{ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16};
    const std::vector<ge::Format> formats(dtypes.size(), ge::FORMAT_ND);
    this->Input("x").ParamType(REQUIRED).DataType(dtypes).Format(formats);
    this->Output("y").ParamType(REQUIRED).DataType(dtypes).Format(formats);
    this->AICore().AddConfig("ascend950");
  }
};

OP_ADD(RowSoftmax);

}  // namespace ops
