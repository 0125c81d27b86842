#include "op_host/util/op_arch_helper.h"
#include "register/op_def_registry.h"

namespace ops {

class TakeRows : public OpDef {
 public:
  explicit TakeRows(const char* name) : OpDef(name) {
    const std::vector<ge::DataType> dtypes{ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_INT8};
    const std::vector<ge::DataType> indexTypes(dtypes.size(), ge::DT_INT32);
    const std::vector<ge::Format> formats(dtypes.size(), ge::FORMAT_ND);
    this->Input("table").ParamType(REQUIRED).DataType(dtypes).Format(formats);
    this->Input("indices").ParamType(REQUIRED).DataType(indexTypes).Format(formats);
    this->Output("y").ParamType(REQUIRED).DataType(dtypes).Format(formats);
    // SIMT comes with the npuArch, so this registers every SoC that has it.
    opbase::ArchConfigHelper::AddConfigByArch(this->AICore(), Ops::Base::DAV_3510);
  }
};

OP_ADD(TakeRows);

}  // namespace ops
