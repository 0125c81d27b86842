#include "register/op_def_registry.h"

namespace ops {

class FusedLinear : public OpDef {
 public:
  explicit FusedLinear(const char* name) : OpDef(name) {
    const std::vector<ge::DataType> dtypes{ge::DT_FLOAT, ge::DT_FLOAT16};
    const std::vector<ge::Format> formats(dtypes.size(), ge::FORMAT_ND);
    this->Input("x").ParamType(REQUIRED).DataType(dtypes).Format(formats);
    this->Input("weight").ParamType(REQUIRED).DataType(dtypes).Format(formats);
    this->Input("bias").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT}).Format(formats);
    this->Output("y").ParamType(REQUIRED).DataType(dtypes).Format(formats);
    this->Attr("slope").AttrType(OPTIONAL).Float(0.0f);
    this->Attr("enable_hf32").AttrType(OPTIONAL).Bool(false);
    this->AICore().AddConfig("ascend910b").AddConfig("ascend950");
  }
};

OP_ADD(FusedLinear);

}  // namespace ops
