// `IMPL_OP_OPTILING` and its kin, which name an operator's tiling and shape inference.
#pragma once

#include <initializer_list>
#include <vector>

#include "exe_graph/runtime/infer_datatype_context.h"
#include "exe_graph/runtime/infer_shape_context.h"
#include "exe_graph/runtime/infer_shape_range_context.h"
#include "exe_graph/runtime/tiling_context.h"
#include "exe_graph/runtime/tiling_parse_context.h"
#include "graph/ascend_string.h"
#include "graph/tensor.h"
#include "npuci/host_log.h"

namespace npuci::host {
struct Implementation;
}

namespace optiling {}
namespace ops {}

namespace gert {

enum class TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

class OpImplRegisterV2 {
 public:
  using InferShapeKernelFunc = ge::graphStatus (*)(InferShapeContext*);
  using InferShapeRangeKernelFunc = ge::graphStatus (*)(InferShapeRangeContext*);
  using InferDataTypeKernelFunc = ge::graphStatus (*)(InferDataTypeContext*);
  using TilingKernelFunc = ge::graphStatus (*)(TilingContext*);
  using TilingParseFunc = ge::graphStatus (*)(TilingParseContext*);
  using KernelFunc = ge::graphStatus (*)(KernelContext*);
  using GenSimplifiedKeyKernelFunc = ge::graphStatus (*)(TilingContext*, char*);

  explicit OpImplRegisterV2(const char* opType);

  OpImplRegisterV2& InferShape(InferShapeKernelFunc function);
  OpImplRegisterV2& InferDataType(InferDataTypeKernelFunc function);
  OpImplRegisterV2& InferOutDataTypeSameWithFirstInput();
  OpImplRegisterV2& Tiling(TilingKernelFunc function, size_t maxTilingBytes = 0);

  template <class CompileInfo>
  OpImplRegisterV2& TilingParse(TilingParseFunc function) {
    return Parse(function, []() -> void* { return new CompileInfo(); });
  }
  template <class CompileInfo>
  OpImplRegisterV2& TilingParse(KernelFunc function) {
    return TilingParse<CompileInfo>(reinterpret_cast<TilingParseFunc>(function));
  }

  OpImplRegisterV2& OutputShapeDependOnCompute(std::initializer_list<int32_t> irIndices);
  OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t> irIndices);
  OpImplRegisterV2& TilingInputsDataDependency(std::initializer_list<int32_t> irIndices,
                                               std::initializer_list<TilingPlacement> placements = {});

  // Private attributes follow the definition's own, and keep their defaults.
  OpImplRegisterV2& PrivateAttr(const char* name);
  OpImplRegisterV2& PrivateAttr(const char* name, int64_t value);
  OpImplRegisterV2& PrivateAttr(const char* name, float value);
  OpImplRegisterV2& PrivateAttr(const char* name, bool value);
  OpImplRegisterV2& PrivateAttr(const char* name, const char* value);
  OpImplRegisterV2& PrivateAttr(const char* name, const std::vector<int64_t>& value);

  // These serve graph mode and the lookup of binaries.
  OpImplRegisterV2& InferShapeRange(InferShapeRangeKernelFunc) { return *this; }
  OpImplRegisterV2& GenSimplifiedKey(GenSimplifiedKeyKernelFunc) { return *this; }
  OpImplRegisterV2& NullableOutputs(std::initializer_list<int32_t>) { return *this; }
  OpImplRegisterV2& HostInputs(std::initializer_list<int32_t>) { return *this; }

 private:
  OpImplRegisterV2& Parse(TilingParseFunc function, void* (*create)());

  npuci::host::Implementation* implementation_;
};

using OpImplKernelRegistry = OpImplRegisterV2;

}  // namespace gert

#define IMPL_OP(opType) \
  [[maybe_unused]] static ::gert::OpImplRegisterV2 NPUCI_UNIQUE(npuci_impl_) = ::gert::OpImplRegisterV2(#opType)
#define IMPL_OP_OPTILING(opType) IMPL_OP(opType)
#define IMPL_OP_INFERSHAPE(opType) IMPL_OP(opType)
#define DEVICE_IMPL_OP_OPTILING(opType) IMPL_OP(opType)
