// What all contexts share. A process serves one request, so a context holds no state of its own.
#pragma once

#include "exe_graph/runtime/compute_node_info.h"
#include "graph/ge_error_codes.h"

namespace gert {

class KernelContext {};

class ExtendedKernelContext : public KernelContext {
 public:
  const char* GetNodeType() const;
  const char* GetNodeName() const;
  const ComputeNodeInfo* GetComputeNodeInfo() const;
  size_t GetComputeNodeInputNum() const;
  size_t GetComputeNodeOutputNum() const;
  const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t irIndex) const;
  const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t irIndex) const;
  const RuntimeAttrs* GetAttrs() const;

  const CompileTimeTensorDesc* GetInputDesc(size_t index) const;
  const CompileTimeTensorDesc* GetOutputDesc(size_t index) const;
  const CompileTimeTensorDesc* GetRequiredInputDesc(size_t irIndex) const;
  const CompileTimeTensorDesc* GetOptionalInputDesc(size_t irIndex) const;
  const CompileTimeTensorDesc* GetDynamicInputDesc(size_t irIndex, size_t member) const;

  const Tensor* GetInputTensor(size_t index) const;
  const Tensor* GetRequiredInputTensor(size_t irIndex) const;
  const Tensor* GetOptionalInputTensor(size_t irIndex) const;
  const Tensor* GetDynamicInputTensor(size_t irIndex, size_t member) const;
};

}  // namespace gert
