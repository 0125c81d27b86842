#include <map>

#include "exe_graph/runtime/infer_datatype_context.h"
#include "registry.h"

namespace npuci::host {

Implementation& ImplementationOf(const std::string& opType) {
  static std::map<std::string, Implementation> implementations;
  return implementations[opType];
}

}  // namespace npuci::host

namespace gert {

using npuci::host::AttributeJson;
using npuci::host::Json;
using Register = OpImplRegisterV2;

Register::OpImplRegisterV2(const char* opType) : implementation_(&npuci::host::ImplementationOf(opType)) {}

Register& Register::InferShape(InferShapeKernelFunc function) { return implementation_->inferShape = function, *this; }
Register& Register::Tiling(TilingKernelFunc function, size_t) { return implementation_->tiling = function, *this; }

Register& Register::InferDataType(InferDataTypeKernelFunc function) {
  implementation_->inferType = function;
  return *this;
}

Register& Register::InferOutDataTypeSameWithFirstInput() {
  return InferDataType([](InferDataTypeContext* context) {
    for (size_t output = 0; output < context->GetComputeNodeOutputNum(); ++output) {
      context->SetOutputDataType(output, context->GetInputDataType(0));
    }
    return ge::GRAPH_SUCCESS;
  });
}

Register& Register::Parse(TilingParseFunc function, void* (*create)()) {
  implementation_->parse = function;
  implementation_->createCompileInfo = create;
  return *this;
}

Register& Register::InputsDataDependency(std::initializer_list<int32_t> irIndices) {
  implementation_->valueDependent.insert(implementation_->valueDependent.end(), irIndices);
  return *this;
}

Register& Register::OutputShapeDependOnCompute(std::initializer_list<int32_t> irIndices) {
  implementation_->shapesDependOnData.insert(implementation_->shapesDependOnData.end(), irIndices);
  return *this;
}

Register& Register::TilingInputsDataDependency(std::initializer_list<int32_t> irIndices,
                                               std::initializer_list<TilingPlacement>) {
  return InputsDataDependency(irIndices);
}

#define NPUCI_PRIVATE_ATTRIBUTE(type, json) \
  return implementation_->privateAttributes.Add(AttributeJson(name, type, false, json)), *this

Register& Register::PrivateAttr(const char* name) { NPUCI_PRIVATE_ATTRIBUTE("int", Json::Null()); }
Register& Register::PrivateAttr(const char* name, int64_t value) { NPUCI_PRIVATE_ATTRIBUTE("int", value); }
Register& Register::PrivateAttr(const char* name, float value) { NPUCI_PRIVATE_ATTRIBUTE("float", value); }
Register& Register::PrivateAttr(const char* name, bool value) { NPUCI_PRIVATE_ATTRIBUTE("bool", value); }
Register& Register::PrivateAttr(const char* name, const char* value) { NPUCI_PRIVATE_ATTRIBUTE("string", value); }
Register& Register::PrivateAttr(const char* name, const std::vector<int64_t>& value) {
  NPUCI_PRIVATE_ATTRIBUTE("list_int", Json::Array(value));
}

}  // namespace gert
