#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"

namespace gert {

// Its shapes are the origin shapes.
class InferShapeContext : public ExtendedKernelContext {
 public:
  const Shape* GetInputShape(size_t index) const;
  const Shape* GetRequiredInputShape(size_t irIndex) const;
  const Shape* GetOptionalInputShape(size_t irIndex) const;
  const Shape* GetDynamicInputShape(size_t irIndex, size_t member) const;
  Shape* GetOutputShape(size_t index);
};

}  // namespace gert
