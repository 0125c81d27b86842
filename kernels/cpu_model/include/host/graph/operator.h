// A node of a graph, as format selection and support checks see it. The model runs neither.
#pragma once

#include "graph/tensor.h"

namespace ge {

class Operator {
 public:
  graphStatus GetName(AscendString& name) const;
  graphStatus GetOpType(AscendString& type) const;
  size_t GetInputsSize() const;
  size_t GetOutputsSize() const;
  TensorDesc GetInputDesc(uint32_t index) const;
  TensorDesc GetInputDesc(const std::string& name) const;
  TensorDesc GetInputDescByName(const char* name) const;
  TensorDesc GetDynamicInputDesc(const char* name, uint32_t index) const;
  TensorDesc GetOutputDesc(uint32_t index) const;
  TensorDesc GetOutputDesc(const std::string& name) const;
  TensorDesc GetOutputDescByName(const char* name) const;
  graphStatus UpdateOutputDesc(const char* name, const TensorDesc& description);
  graphStatus GetInputConstData(const char* name, Tensor& data) const;

  template <class Name, class Value>
  graphStatus GetAttr(const Name&, Value&) const {
    return GRAPH_FAILED;
  }
};

}  // namespace ge
