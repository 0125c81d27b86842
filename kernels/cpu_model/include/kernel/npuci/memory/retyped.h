// A kernel may pass a tensor as one of another type by casting a reference to it. The model's tensors carry their type,
// so the build makes such a cast through this view, which lasts until the call returns.
#pragma once

#include "npuci/memory/tensor.h"

namespace npuci {

template <class Target>
class Retyped {
 public:
  NPUCI_API explicit Retyped(const Tensor& source) : source_(const_cast<Tensor&>(source)), view_(source, 0) {}
  // The callee may have given the tensor other memory.
  NPUCI_API ~Retyped() {
    view_.npuciType = source_.npuciType;
    source_ = view_;
  }
  NPUCI_API operator Target&() { return view_; }

 private:
  Tensor& source_;
  Target view_;
};

}  // namespace npuci
