// The contexts are views of the node.
#include <cstring>

#include "exe_graph/runtime/infer_datatype_context.h"
#include "exe_graph/runtime/infer_shape_context.h"
#include "exe_graph/runtime/tiling_parse_context.h"
#include "node.h"
#include "platform/platform_infos_def.h"

namespace gert {
namespace {

using npuci::host::Node;
using npuci::host::TheNode;

ComputeNodeInfo nodeInfo;
RuntimeAttrs attributes;
fe::PlatFormInfos platform;
constexpr Stride kContiguous;

Tensor* Input(size_t index) { return TheNode().inputs.At(index); }
Tensor* Input(size_t irIndex, size_t member) { return TheNode().inputs.Member(irIndex, member); }
Tensor* Output(size_t index) { return TheNode().outputs.At(index); }

const Tensor* Itself(const Tensor* tensor) { return tensor; }
Shape* OriginShape(Tensor* tensor) { return tensor ? &tensor->MutableOriginShape() : nullptr; }
const StorageShape* BothShapes(const Tensor* tensor) { return tensor ? &tensor->GetShape() : nullptr; }
ge::DataType TypeOf(const Tensor* tensor) { return tensor ? tensor->GetDataType() : ge::DT_UNDEFINED; }
const Stride* Strides(const Tensor* tensor) { return tensor ? &kContiguous : nullptr; }

}  // namespace

// The four ways to name an input.
#define NPUCI_INPUT_GETTERS(Context, Aspect, Result, view)                                                  \
  const Result* Context::GetInput##Aspect(size_t index) const { return view(Input(index)); }                \
  const Result* Context::GetRequiredInput##Aspect(size_t irIndex) const { return view(Input(irIndex, 0)); } \
  const Result* Context::GetOptionalInput##Aspect(size_t irIndex) const { return view(Input(irIndex, 0)); } \
  const Result* Context::GetDynamicInput##Aspect(size_t irIndex, size_t member) const {                     \
    return view(Input(irIndex, member));                                                                    \
  }

NPUCI_INPUT_GETTERS(ExtendedKernelContext, Desc, CompileTimeTensorDesc, Itself)
NPUCI_INPUT_GETTERS(ExtendedKernelContext, Tensor, Tensor, Itself)
NPUCI_INPUT_GETTERS(InferShapeContext, Shape, Shape, OriginShape)
NPUCI_INPUT_GETTERS(TilingContext, Shape, StorageShape, BothShapes)
NPUCI_INPUT_GETTERS(TilingContext, Stride, Stride, Strides)

size_t RuntimeAttrs::GetAttrNum() const { return TheNode().attributes.size(); }
const void* RuntimeAttrs::At(size_t index) const {
  return index < GetAttrNum() ? TheNode().attributes[index] : nullptr;
}

const char* ComputeNodeInfo::GetNodeType() const { return TheNode().type.c_str(); }
const char* ComputeNodeInfo::GetNodeName() const { return GetNodeType(); }
size_t ComputeNodeInfo::GetIrInputsNum() const { return TheNode().inputs.slots.size(); }
size_t ComputeNodeInfo::GetIrOutputsNum() const { return TheNode().outputs.slots.size(); }
size_t ComputeNodeInfo::GetInputsNum() const { return TheNode().inputs.present.size(); }
size_t ComputeNodeInfo::GetOutputsNum() const { return TheNode().outputs.present.size(); }
const AnchorInstanceInfo* ComputeNodeInfo::GetInputInstanceInfo(size_t irIndex) const {
  return TheNode().inputs.Slot(irIndex);
}
const AnchorInstanceInfo* ComputeNodeInfo::GetOutputInstanceInfo(size_t irIndex) const {
  return TheNode().outputs.Slot(irIndex);
}
const CompileTimeTensorDesc* ComputeNodeInfo::GetInputTdInfo(size_t index) const { return Input(index); }
const CompileTimeTensorDesc* ComputeNodeInfo::GetOutputTdInfo(size_t index) const { return Output(index); }
CompileTimeTensorDesc* ComputeNodeInfo::MutableInputTdInfo(size_t index) const { return Input(index); }
CompileTimeTensorDesc* ComputeNodeInfo::MutableOutputTdInfo(size_t index) const { return Output(index); }
const RuntimeAttrs* ComputeNodeInfo::GetAttrs() const { return &attributes; }

const char* ExtendedKernelContext::GetNodeType() const { return nodeInfo.GetNodeType(); }
const char* ExtendedKernelContext::GetNodeName() const { return nodeInfo.GetNodeName(); }
const ComputeNodeInfo* ExtendedKernelContext::GetComputeNodeInfo() const { return &nodeInfo; }
size_t ExtendedKernelContext::GetComputeNodeInputNum() const { return nodeInfo.GetInputsNum(); }
size_t ExtendedKernelContext::GetComputeNodeOutputNum() const { return nodeInfo.GetOutputsNum(); }
const AnchorInstanceInfo* ExtendedKernelContext::GetIrInputInstanceInfo(size_t irIndex) const {
  return nodeInfo.GetInputInstanceInfo(irIndex);
}
const AnchorInstanceInfo* ExtendedKernelContext::GetIrOutputInstanceInfo(size_t irIndex) const {
  return nodeInfo.GetOutputInstanceInfo(irIndex);
}
const RuntimeAttrs* ExtendedKernelContext::GetAttrs() const { return &attributes; }
const CompileTimeTensorDesc* ExtendedKernelContext::GetOutputDesc(size_t index) const { return Output(index); }

Shape* InferShapeContext::GetOutputShape(size_t index) { return OriginShape(Output(index)); }

ge::DataType InferDataTypeContext::GetInputDataType(size_t index) const { return TypeOf(Input(index)); }
ge::DataType InferDataTypeContext::GetRequiredInputDataType(size_t irIndex) const { return TypeOf(Input(irIndex, 0)); }
ge::DataType InferDataTypeContext::GetOptionalInputDataType(size_t irIndex) const { return TypeOf(Input(irIndex, 0)); }
ge::DataType InferDataTypeContext::GetDynamicInputDataType(size_t irIndex, size_t member) const {
  return TypeOf(Input(irIndex, member));
}

// Until inference sets it, an output has the type that the case gives it.
ge::DataType InferDataTypeContext::GetOutputDataType(size_t index) const {
  const auto inferred = TheNode().inferredTypes.find(index);
  return inferred == TheNode().inferredTypes.end() ? TypeOf(Output(index)) : inferred->second;
}

ge::graphStatus InferDataTypeContext::SetOutputDataType(size_t index, ge::DataType type) {
  if (Output(index) == nullptr) return ge::GRAPH_FAILED;
  TheNode().inferredTypes[index] = type;
  return ge::GRAPH_SUCCESS;
}

// An Ascend C operator is compiled ahead of time, so the compiler has nothing to tell its tiling.
const char* TilingParseContext::GetCompiledJson() const { return "{}"; }
fe::PlatFormInfos* TilingParseContext::GetPlatformInfo() const { return &platform; }
void* TilingParseContext::CompileInfo() { return TheNode().compileInfo; }

const StorageShape* TilingContext::GetOutputShape(size_t index) const { return BothShapes(Output(index)); }
const Stride* TilingContext::GetOutputStride(size_t index) const { return Strides(Output(index)); }
fe::PlatFormInfos* TilingContext::GetPlatformInfo() const { return &platform; }
const void* TilingContext::GetCompileInfo() const { return TheNode().compileInfo; }
TilingData* TilingContext::GetRawTilingData() { return &TheNode().tilingData; }

void* TilingContext::SizedTilingData(size_t bytes) {
  if (bytes > Node::kTilingCapacity) return nullptr;
  GetRawTilingData()->SetDataSize(bytes);
  return GetRawTilingData()->GetData();
}

size_t* TilingContext::GetWorkspaceSizes(size_t count) {
  if (count > Node::kMaxWorkspaces) return nullptr;
  TheNode().workspaceCount = count;
  return TheNode().workspaces;
}

size_t TilingContext::GetWorkspaceNum() const { return TheNode().workspaceCount; }

ge::graphStatus TilingContext::SetBlockDim(uint32_t blocks, const char* file, int line) {
  TheNode().blockDim = blocks;
  TheNode().blockDimFile = file;
  TheNode().blockDimLine = line;
  return ge::GRAPH_SUCCESS;
}

uint32_t TilingContext::GetBlockDim() const { return TheNode().blockDim; }

#define NPUCI_DECISION(Type, setter, getter, member)                                                        \
  ge::graphStatus TilingContext::setter(Type value) { return TheNode().member = value, ge::GRAPH_SUCCESS; } \
  Type TilingContext::getter() const { return TheNode().member; }

NPUCI_DECISION(uint64_t, SetTilingKey, GetTilingKey, key)
NPUCI_DECISION(uint32_t, SetScheduleMode, GetScheduleMode, scheduleMode)
NPUCI_DECISION(uint32_t, SetLocalMemorySize, GetLocalMemorySize, localMemoryBytes)
NPUCI_DECISION(bool, SetNeedAtomic, NeedAtomic, needsAtomic)

void* TilingData::Expand(size_t bytes) {
  if (size_ > capacity_ || bytes > capacity_ - size_) return nullptr;
  size_ += bytes;
  return static_cast<char*>(data_) + size_ - bytes;
}

ge::graphStatus TilingData::AppendBytes(const void* bytes, size_t size) {
  void* place = Expand(size);
  if (place == nullptr) return ge::GRAPH_FAILED;
  memcpy(place, bytes, size);
  return ge::GRAPH_SUCCESS;
}

}  // namespace gert
