// An operator's definition. Each class is a handle to a record that the host runtime keeps.
#pragma once

#include <initializer_list>
#include <vector>

#include "graph/operator.h"
#include "platform/soc_spec.h"
#include "register/op_impl_registry.h"

namespace npuci::host {
struct ParameterRecord;
struct AttributeRecord;
struct ConfigRecord;
struct DefinitionRecord;
}  // namespace npuci::host

#define FUNC_CHECK_SUPPORTED "check_supported"
#define FUNC_OP_SELECT_FORMAT "op_select_format"
#define FUNC_GET_OP_SUPPORT_INFO "get_op_support_info"
#define FUNC_GET_SPECIFIC_INFO "get_op_specific_info"

namespace optiling {

using OP_CHECK_FUNC = ge::graphStatus (*)(const ge::Operator&, ge::AscendString&);
using PARAM_GENERALIZE_FUNC = ge::graphStatus (*)(const ge::Operator&, const ge::AscendString&, ge::AscendString&);

// Only graph compilation asks these functions.
struct OpCheckFuncHelper {
  OpCheckFuncHelper(const char*, const char*, OP_CHECK_FUNC) {}
  OpCheckFuncHelper(const char*, PARAM_GENERALIZE_FUNC) {}
};

}  // namespace optiling

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class FollowType : uint32_t { ALL, DTYPE, FORMAT, SHAPE };
enum class DependScope : uint32_t { ALL, TILING };
enum class FormatCheckOption : uint32_t { DEFAULT, STRICT };
enum class CommentSection : uint32_t { CATEGORY, BRIEF, CONSTRAINTS, RESTRICTIONS, SEE, THIRDPARTYFWKCOMPAT };
enum class HcclServerType : uint32_t { AICPU, AICORE, CCU, MAX };
enum class ScalarType : uint32_t { UINT64, INT64, UINT32, INT32, UINT16, INT16, UINT8, INT8, FLOAT32, FLOAT16 };

struct ScalarVar {
  template <class Number>
  ScalarVar(ScalarType, Number number) : value(static_cast<double>(number)) {}

  double value;
};

// A braced list or a vector, without the cost of compiling a vector for each braced list.
template <class T>
struct ListArgument {
  ListArgument(std::initializer_list<T> values) : begin(std::data(values)), size(values.size()) {}
  ListArgument(const std::vector<T>& values) : begin(values.data()), size(values.size()) {}

  const T* begin;
  size_t size;
};

class OpParamDef {
 public:
  OpParamDef& ParamType(Option kind);
  OpParamDef& DataType(ListArgument<ge::DataType> types);
  OpParamDef& DataTypeList(ListArgument<ge::DataType> types);
  OpParamDef& Format(ListArgument<ge::Format> formats);
  OpParamDef& FormatList(ListArgument<ge::Format> formats);
  OpParamDef& UnknownShapeFormat(ListArgument<ge::Format> formats, const char* file = __builtin_FILE(),
                                 int line = __builtin_LINE());
  OpParamDef& OutputShapeDependOnCompute();
  OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL);
  OpParamDef& ValueDepend(Option kind, DependScope scope = DependScope::ALL);
  OpParamDef& Scalar();
  OpParamDef& ScalarList();
  OpParamDef& To(ge::DataType type);
  OpParamDef& To(const char* input);
  OpParamDef& InitValue(uint64_t value);
  OpParamDef& InitValue(const ScalarVar& value);
  OpParamDef& InitValue(const std::vector<ScalarVar>& values);

  // These serve graph mode, the lookup of binaries, aclnn and documents. A launch is the same without them.
  OpParamDef& DataTypeForBinQuery(ListArgument<ge::DataType>) { return *this; }
  OpParamDef& FormatForBinQuery(ListArgument<ge::Format>) { return *this; }
  OpParamDef& AutoContiguous() { return *this; }
  OpParamDef& IgnoreContiguous() { return *this; }
  OpParamDef& Version(uint32_t) { return *this; }
  OpParamDef& Comment(const char*) { return *this; }

  npuci::host::ParameterRecord* npuci_record;
};

class OpAttrDef {
 public:
  OpAttrDef& AttrType(Option kind);
  OpAttrDef& Bool();
  OpAttrDef& Bool(bool value);
  OpAttrDef& Int();
  OpAttrDef& Int(int64_t value);
  OpAttrDef& Float();
  OpAttrDef& Float(float value);
  OpAttrDef& String();
  OpAttrDef& String(const char* value);
  OpAttrDef& ListBool();
  OpAttrDef& ListBool(const std::vector<bool>& values);
  OpAttrDef& ListInt();
  OpAttrDef& ListInt(const std::vector<int64_t>& values);
  OpAttrDef& ListFloat();
  OpAttrDef& ListFloat(const std::vector<float>& values);
  OpAttrDef& ListListInt();
  OpAttrDef& ListListInt(const std::vector<std::vector<int64_t>>& values);

  // For aclnn and documents.
  OpAttrDef& Version(uint32_t) { return *this; }
  OpAttrDef& Comment(const char*) { return *this; }

  npuci::host::AttributeRecord* npuci_record;
};

// Copies share one record. `AddConfig` takes a snapshot of it.
class OpAICoreConfig {
 public:
  OpAICoreConfig();
  explicit OpAICoreConfig(const char*) : OpAICoreConfig() {}

  OpParamDef& Input(const char* name);
  OpParamDef& Output(const char* name);
  OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value);

  // These tell graph mode how to compile the operator.
  OpAICoreConfig& DynamicCompileStaticFlag(bool) { return *this; }
  OpAICoreConfig& DynamicFormatFlag(bool) { return *this; }
  OpAICoreConfig& DynamicRankSupportFlag(bool) { return *this; }
  OpAICoreConfig& DynamicShapeSupportFlag(bool) { return *this; }
  OpAICoreConfig& NeedCheckSupportFlag(bool) { return *this; }
  OpAICoreConfig& PrecisionReduceFlag(bool) { return *this; }

  npuci::host::ConfigRecord* npuci_record;
};

class OpAICoreDef {
 public:
  OpAICoreDef& SetTiling(gert::OpImplRegisterV2::TilingKernelFunc function);
  OpAICoreDef& AddConfig(const char* soc);
  OpAICoreDef& AddConfig(const char* soc, const OpAICoreConfig& config);
  OpAICoreDef& AddConfigByArch(NpuArch arch, const OpAICoreConfig& config = {});
  OpAICoreDef& AddConfigByArch(const char* arch, const OpAICoreConfig& config = {}) { return AddConfig(arch, config); }

  // Only graph mode calls these functions.
  OpAICoreDef& SetCheckSupport(optiling::OP_CHECK_FUNC function) { return checkSupport_ = function, *this; }
  OpAICoreDef& SetOpSelectFormat(optiling::OP_CHECK_FUNC function) { return selectFormat_ = function, *this; }
  OpAICoreDef& SetOpSupportInfo(optiling::OP_CHECK_FUNC function) { return supportInfo_ = function, *this; }
  OpAICoreDef& SetOpSpecInfo(optiling::OP_CHECK_FUNC function) { return specInfo_ = function, *this; }
  OpAICoreDef& SetParamGeneralize(optiling::PARAM_GENERALIZE_FUNC) { return *this; }
  OpAICoreDef& LaunchWithZeroEleOutputTensors(bool) { return *this; }
  optiling::OP_CHECK_FUNC GetCheckSupport() { return checkSupport_; }
  optiling::OP_CHECK_FUNC GetOpSelectFormat() { return selectFormat_; }
  optiling::OP_CHECK_FUNC GetOpSupportInfo() { return supportInfo_; }
  optiling::OP_CHECK_FUNC GetOpSpecInfo() { return specInfo_; }

  npuci::host::DefinitionRecord* npuci_record;
  optiling::OP_CHECK_FUNC checkSupport_ = nullptr, selectFormat_ = nullptr, supportInfo_ = nullptr, specInfo_ = nullptr;
};

// Engines other than the AI Core, whose settings do not concern the model.
class OpOtherEngineDef {
 public:
#define NPUCI_IGNORED_SETTING(name)             \
  template <class... Arguments>                 \
  OpOtherEngineDef& name(const Arguments&...) { \
    return *this;                               \
  }
  NPUCI_IGNORED_SETTING(ComputeCost)
  NPUCI_IGNORED_SETTING(Engine)
  NPUCI_IGNORED_SETTING(ExtendCfgInfo)
  NPUCI_IGNORED_SETTING(FlagAsync)
  NPUCI_IGNORED_SETTING(FlagPartial)
  NPUCI_IGNORED_SETTING(FunctionName)
  NPUCI_IGNORED_SETTING(HcclGroup)
  NPUCI_IGNORED_SETTING(HcclServerType)
  NPUCI_IGNORED_SETTING(KernelSo)
  NPUCI_IGNORED_SETTING(OpKernelLib)
  NPUCI_IGNORED_SETTING(UserDefined)
#undef NPUCI_IGNORED_SETTING
  OpOtherEngineDef& HcclGroup(std::initializer_list<const char*>) { return *this; }
};

class OpDef {
 public:
  explicit OpDef(const char* type);

  OpParamDef& Input(const char* name);
  OpParamDef& Output(const char* name);
  OpAttrDef& Attr(const char* name);
  OpAICoreDef& AICore() { return aiCore_; }
  OpDef& SetInferShape(gert::OpImplRegisterV2::InferShapeKernelFunc function);
  OpDef& SetInferDataType(gert::OpImplRegisterV2::InferDataTypeKernelFunc function);

  OpOtherEngineDef& AICPU() { return otherEngines_; }
  OpOtherEngineDef& HostCPU() { return otherEngines_; }
  OpOtherEngineDef& MC2() { return otherEngines_; }
  OpDef& SetInferShapeRange(gert::OpImplRegisterV2::InferShapeRangeKernelFunc) { return *this; }
  // These, and the inference of shape ranges, serve graph mode, aclnn and documents.
  OpDef& FormatMatchMode(FormatCheckOption) { return *this; }
  OpDef& EnableFallBack() { return *this; }
  OpDef& Comment(CommentSection, const char*) { return *this; }

 private:
  OpAICoreDef aiCore_;
  OpOtherEngineDef otherEngines_;
};

}  // namespace ops
