// Declared only: a case's shapes are known, so the model never infers ranges.
#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"

namespace gert {

template <class T>
class Range {
 public:
  Range() = default;
  explicit Range(T* both) : min_(both), max_(both) {}
  Range(T* min, T* max) : min_(min), max_(max) {}

  const T* GetMin() const { return min_; }
  const T* GetMax() const { return max_; }
  T* GetMin() { return min_; }
  T* GetMax() { return max_; }
  void SetMin(T* min) { min_ = min; }
  void SetMax(T* max) { max_ = max; }

 private:
  T* min_ = nullptr;
  T* max_ = nullptr;
};

using TensorRange = Range<Tensor>;

class InferShapeRangeContext : public ExtendedKernelContext {
 public:
  const Range<Shape>* GetInputShapeRange(size_t index) const;
  const Range<Shape>* GetRequiredInputShapeRange(size_t irIndex) const;
  const Range<Shape>* GetOptionalInputShapeRange(size_t irIndex) const;
  const Range<Shape>* GetDynamicInputShapeRange(size_t irIndex, size_t member) const;
  const TensorRange* GetInputTensorRange(size_t index) const;
  const TensorRange* GetRequiredInputTensorRange(size_t irIndex) const;
  const TensorRange* GetOptionalInputTensorRange(size_t irIndex) const;
  Range<Shape>* GetOutputShapeRange(size_t index);
};

}  // namespace gert
