// Records a definition as it is written. Python works out the variants for a SoC.
#include <list>
#include <map>

#include "graph/utils/type_utils.h"
#include "register/op_def_registry.h"
#include "registry.h"

namespace npuci::host {

// Each setter adds a member to the JSON object. When Python reads it, the last of a name wins.
struct ParameterRecord {
  std::string name;
  Json settings = Json::Object();
};

struct AttributeRecord {
  std::string name;
  const char* type = "int";
  bool required = true;
  Json value = Json::Null();
};

namespace {

// Handles in the order of their first mention. They keep their addresses.
template <class Handle>
class Named {
 public:
  Handle& operator[](const char* name) {
    for (Handle& handle : handles_) {
      if (handle.npuci_record->name == name) return handle;
    }
    handles_.push_back({new std::remove_pointer_t<decltype(Handle::npuci_record)>{name}});
    return handles_.back();
  }

  Json ToJson() const {
    return Json::Array(handles_, [](const Handle& handle) { return Describe(*handle.npuci_record); });
  }

 private:
  static Json Describe(const ParameterRecord& record) { return Json(record.settings).Add("name", record.name); }
  static Json Describe(const AttributeRecord& record) {
    return AttributeJson(record.name, record.type, record.required, record.value);
  }

  std::list<Handle> handles_;
};

}  // namespace

struct ConfigRecord {
  Named<ops::OpParamDef> inputs, outputs;
  Json settings = Json::Object();

  Json ToJson() const {
    return Json::Object().Add("inputs", inputs.ToJson()).Add("outputs", outputs.ToJson()).Add("settings", settings);
  }
};

struct DefinitionRecord : ConfigRecord {
  std::string type;
  Named<ops::OpAttrDef> attributes;
  Json configs = Json::Object();
};

namespace {

struct Registered {
  ops::OpDef (*define)() = nullptr;
  std::map<std::string, ops::OpAICoreConfig (*)()> configs;
};

Registered& RegisteredFor(const std::string& opType) {
  static std::map<std::string, Registered> registered;
  return registered[opType];
}

}  // namespace

int AddDefinition(const char* opType, ops::OpDef (*define)()) { return RegisteredFor(opType).define = define, 0; }

int AddConfig(const char* opType, const char* soc, ops::OpAICoreConfig (*configure)()) {
  return RegisteredFor(opType).configs[soc] = configure, 0;
}

Json AttributeJson(const std::string& name, const char* type, bool required, const Json& value) {
  return Json::Object().Add("name", name).Add("type", type).Add("required", required).Add("default", value);
}

Json Define(const std::string& opType) {
  const Registered& registered = RegisteredFor(opType);
  if (registered.define == nullptr) return Json::Null();
  ops::OpDef definition = registered.define();
  for (const auto& [soc, configure] : registered.configs) definition.AICore().AddConfig(soc.c_str(), configure());
  const DefinitionRecord& record = *definition.AICore().npuci_record;
  return record.ToJson().Add("attributes", record.attributes.ToJson()).Add("configs", record.configs);
}

}  // namespace npuci::host

namespace ops {
namespace {

using npuci::host::Json;

Json Name(ge::DataType type) { return type == ge::DT_BF16 ? "DT_BF16" : ge::TypeUtils::DataTypeToSerialString(type); }
Json Name(ge::Format format) { return ge::GetFormatName(format); }

// The values of a `free` list combine with every variant of the other parameters.
template <class T>
Json Column(ListArgument<T> list, bool free) {
  Json names = Json::Array();
  for (size_t index = 0; index < list.size; ++index) names.Add(Name(list.begin[index]));
  return Json::Object().Add("values", names).Add("free", free);
}

OpParamDef& Set(OpParamDef* parameter, const char* key, const Json& value) {
  parameter->npuci_record->settings.Add(key, value);
  return *parameter;
}

OpAttrDef& Set(OpAttrDef* attribute, const char* type, const Json& value = Json::Null()) {
  attribute->npuci_record->type = type;
  attribute->npuci_record->value = value;
  return *attribute;
}

}  // namespace

OpParamDef& OpParamDef::ParamType(Option kind) {
  return Set(this, "kind", kind == REQUIRED ? "required" : kind == DYNAMIC ? "dynamic" : "optional");
}

OpParamDef& OpParamDef::DataType(ListArgument<ge::DataType> types) { return Set(this, "dtypes", Column(types, false)); }
OpParamDef& OpParamDef::DataTypeList(ListArgument<ge::DataType> types) {
  return Set(this, "dtypes", Column(types, true));
}
OpParamDef& OpParamDef::Format(ListArgument<ge::Format> formats) {
  return Set(this, "formats", Column(formats, false));
}
OpParamDef& OpParamDef::FormatList(ListArgument<ge::Format> formats) {
  return Set(this, "formats", Column(formats, true));
}

OpParamDef& OpParamDef::UnknownShapeFormat(ListArgument<ge::Format> formats, const char* file, int line) {
  const Json place = Json::Object().Add("file", file).Add("line", line);
  return Set(this, "unknown_shape_formats", Column(formats, false).Add("set_at", place));
}
OpParamDef& OpParamDef::OutputShapeDependOnCompute() { return Set(this, "shape_depends_on_data", true); }

OpParamDef& OpParamDef::Follow(const char* input, FollowType what) {
  const Json followed = Json::Object().Add("follows", input);
  if (what == FollowType::ALL || what == FollowType::DTYPE) Set(this, "dtypes", followed);
  if (what == FollowType::ALL || what == FollowType::FORMAT) Set(this, "formats", followed);
  if (what == FollowType::ALL || what == FollowType::SHAPE) Set(this, "shape_of", input);
  return *this;
}

OpParamDef& OpParamDef::ValueDepend(Option kind, DependScope) { return Set(this, "value_dependent", kind != IGNORE); }
OpParamDef& OpParamDef::Scalar() { return Set(this, "scalar", true); }
OpParamDef& OpParamDef::ScalarList() { return Scalar(); }
OpParamDef& OpParamDef::To(ge::DataType type) { return Set(this, "converted", Column<ge::DataType>({type}, true)); }
OpParamDef& OpParamDef::To(const char* input) { return Set(this, "converted", Json::Object().Add("follows", input)); }
OpParamDef& OpParamDef::InitValue(uint64_t value) { return InitValue(ScalarVar(ScalarType::UINT64, value)); }
OpParamDef& OpParamDef::InitValue(const ScalarVar& value) { return InitValue(std::vector{value}); }

OpParamDef& OpParamDef::InitValue(const std::vector<ScalarVar>& values) {
  return Set(this, "initial_values", Json::Array(values, [](const ScalarVar& scalar) { return scalar.value; }));
}

OpAttrDef& OpAttrDef::AttrType(Option kind) { return npuci_record->required = kind == REQUIRED, *this; }
OpAttrDef& OpAttrDef::Bool() { return Set(this, "bool"); }
OpAttrDef& OpAttrDef::Bool(bool value) { return Set(this, "bool", value); }
OpAttrDef& OpAttrDef::Int() { return Set(this, "int"); }
OpAttrDef& OpAttrDef::Int(int64_t value) { return Set(this, "int", value); }
OpAttrDef& OpAttrDef::Float() { return Set(this, "float"); }
OpAttrDef& OpAttrDef::Float(float value) { return Set(this, "float", value); }
OpAttrDef& OpAttrDef::String() { return Set(this, "string"); }
OpAttrDef& OpAttrDef::String(const char* value) { return Set(this, "string", value == nullptr ? "" : value); }
OpAttrDef& OpAttrDef::ListBool() { return Set(this, "list_bool"); }
OpAttrDef& OpAttrDef::ListBool(const std::vector<bool>& values) { return Set(this, "list_bool", Json::Array(values)); }
OpAttrDef& OpAttrDef::ListInt() { return Set(this, "list_int"); }
OpAttrDef& OpAttrDef::ListInt(const std::vector<int64_t>& values) { return Set(this, "list_int", Json::Array(values)); }
OpAttrDef& OpAttrDef::ListFloat() { return Set(this, "list_float"); }
OpAttrDef& OpAttrDef::ListFloat(const std::vector<float>& values) {
  return Set(this, "list_float", Json::Array(values));
}
OpAttrDef& OpAttrDef::ListListInt() { return Set(this, "list_list_int"); }

OpAttrDef& OpAttrDef::ListListInt(const std::vector<std::vector<int64_t>>& values) {
  return Set(this, "list_list_int", Json::Array(values, [](const auto& row) { return Json::Array(row); }));
}

OpAICoreConfig::OpAICoreConfig() : npuci_record(new npuci::host::ConfigRecord) {}
OpParamDef& OpAICoreConfig::Input(const char* name) { return npuci_record->inputs[name]; }
OpParamDef& OpAICoreConfig::Output(const char* name) { return npuci_record->outputs[name]; }

OpAICoreConfig& OpAICoreConfig::ExtendCfgInfo(const char* key, const char* value) {
  npuci_record->settings.Add(key, value);
  return *this;
}

OpAICoreDef& OpAICoreDef::SetTiling(gert::OpImplRegisterV2::TilingKernelFunc function) {
  gert::OpImplRegisterV2(npuci_record->type.c_str()).Tiling(function);
  return *this;
}

OpAICoreDef& OpAICoreDef::AddConfig(const char* soc) { return AddConfig(soc, {}); }

OpAICoreDef& OpAICoreDef::AddConfig(const char* soc, const OpAICoreConfig& config) {
  npuci_record->configs.Add(soc, config.npuci_record->ToJson());
  return *this;
}

OpAICoreDef& OpAICoreDef::AddConfigByArch(NpuArch arch, const OpAICoreConfig& config) {
  return AddConfig(std::to_string(static_cast<uint32_t>(arch)).c_str(), config);
}

OpDef::OpDef(const char* type) : aiCore_{new npuci::host::DefinitionRecord} { aiCore_.npuci_record->type = type; }
OpParamDef& OpDef::Input(const char* name) { return aiCore_.npuci_record->inputs[name]; }
OpParamDef& OpDef::Output(const char* name) { return aiCore_.npuci_record->outputs[name]; }
OpAttrDef& OpDef::Attr(const char* name) { return aiCore_.npuci_record->attributes[name]; }

OpDef& OpDef::SetInferShape(gert::OpImplRegisterV2::InferShapeKernelFunc function) {
  gert::OpImplRegisterV2(aiCore_.npuci_record->type.c_str()).InferShape(function);
  return *this;
}

OpDef& OpDef::SetInferDataType(gert::OpImplRegisterV2::InferDataTypeKernelFunc function) {
  gert::OpImplRegisterV2(aiCore_.npuci_record->type.c_str()).InferDataType(function);
  return *this;
}

}  // namespace ops
