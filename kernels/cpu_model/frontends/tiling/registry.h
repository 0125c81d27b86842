// What an operator's static initialisers register, by its type.
#pragma once

#include <string>
#include <vector>

#include "channel.h"
#include "register/op_impl_registry.h"

namespace npuci::host {

struct Implementation {
  gert::OpImplRegisterV2::InferShapeKernelFunc inferShape = nullptr;
  gert::OpImplRegisterV2::InferDataTypeKernelFunc inferType = nullptr;
  gert::OpImplRegisterV2::TilingKernelFunc tiling = nullptr;
  gert::OpImplRegisterV2::TilingParseFunc parse = nullptr;
  void* (*createCompileInfo)() = nullptr;
  std::vector<int32_t> valueDependent, shapesDependOnData;  // IR indices.
  Json privateAttributes = Json::Array();
};

Implementation& ImplementationOf(const std::string& opType);

// Runs the definition, which may register functions too. Null if there is none.
Json Define(const std::string& opType);

// An attribute's description. The type is named as in `ci_runner.domain.signature`.
Json AttributeJson(const std::string& name, const char* type, bool required, const Json& value);

// The layouts of the classes that are registered for the operator, or for one of its tiling keys.
Json TilingClasses(const std::string& opType);

// What `ASCENDC_TPL_SEL` says of a key. Null if no template made the key.
Json SelectionOf(uint64_t key);

}  // namespace npuci::host
