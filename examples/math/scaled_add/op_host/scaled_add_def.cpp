#include "register/op_def_registry.h"

namespace ops {

class ScaledAdd : public OpDef {
 public:
  explicit ScaledAdd(const char* name) : OpDef(name) {
    const std::vector<ge::DataType> dtypes{ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16};
    const std::vector<ge::Format> formats(dtypes.size(), ge::FORMAT_ND);
    this->Input("x1").ParamType(REQUIRED).DataType(dtypes).Format(formats);
    this->Input("x2").ParamType(REQUIRED).DataType(dtypes).Format(formats);
    this->Output("y").ParamType(REQUIRED).DataType(dtypes).Format(formats);
    this->Attr("alpha").AttrType(OPTIONAL).Float(1.0f);
    this->AICore().AddConfig("ascend910b");
  }
};

OP_ADD(ScaledAdd);

}  // namespace ops
