// An *IR index* counts the definition's parameters. A plain index counts the tensors that are present: an absent
// optional input takes none, and a dynamic one takes one for each member.
#pragma once

#include "exe_graph/runtime/runtime_attrs.h"
#include "exe_graph/runtime/tensor.h"

namespace gert {

class AnchorInstanceInfo {
 public:
  AnchorInstanceInfo(uint32_t start, uint32_t count) : start_(start), count_(count) {}

  size_t GetInstanceStart() const { return start_; }
  size_t GetInstanceNum() const { return count_; }

 private:
  uint32_t start_;
  uint32_t count_;
};

class ComputeNodeInfo {
 public:
  const char* GetNodeType() const;
  const char* GetNodeName() const;
  size_t GetIrInputsNum() const;
  size_t GetIrOutputsNum() const;
  size_t GetInputsNum() const;
  size_t GetOutputsNum() const;
  const AnchorInstanceInfo* GetInputInstanceInfo(size_t irIndex) const;
  const AnchorInstanceInfo* GetOutputInstanceInfo(size_t irIndex) const;
  const CompileTimeTensorDesc* GetInputTdInfo(size_t index) const;
  const CompileTimeTensorDesc* GetOutputTdInfo(size_t index) const;
  CompileTimeTensorDesc* MutableInputTdInfo(size_t index) const;
  CompileTimeTensorDesc* MutableOutputTdInfo(size_t index) const;
  const RuntimeAttrs* GetAttrs() const;
};

}  // namespace gert
