// `dst = src0 + src1` and its kin, which work on the whole of `dst`.
#pragma once

#include "npuci/vector/compare.h"
#include "npuci/vector/elementwise.h"

namespace npuci {

struct Arithmetic {
  using NpuciExpression = void;
  const Operation& operation;
  const Tensor &src0, &src1;

  template <class T>
  NPUCI_API void AssignTo(const AscendC::LocalTensor<T>& dst) const {
    Apply(operation, dst, &src0, &src1, 0, dst.GetSize());
  }
};

struct Comparison {
  using NpuciExpression = void;
  AscendC::CMPMODE mode;
  const Tensor &src0, &src1;
  uint32_t count;

  NPUCI_API void AssignTo(const Tensor& dst) const { CompareLanes(&dst, src0, &src1, 0, mode, count); }
};

}  // namespace npuci

namespace AscendC {

#define NPUCI_OPERATOR(symbol, Expression, ...)                                                   \
  template <class T>                                                                              \
  NPUCI_API npuci::Expression operator symbol(const LocalTensor<T>& a, const LocalTensor<T>& b) { \
    return {__VA_ARGS__};                                                                         \
  }
// clang-format off
NPUCI_OPERATOR(+, Arithmetic, npuci::kAdd, a, b)
NPUCI_OPERATOR(-, Arithmetic, npuci::kSub, a, b)
NPUCI_OPERATOR(*, Arithmetic, npuci::kMul, a, b)
NPUCI_OPERATOR(/, Arithmetic, npuci::kDiv, a, b)
NPUCI_OPERATOR(&, Arithmetic, npuci::kAnd, a, b)
NPUCI_OPERATOR(|, Arithmetic, npuci::kOr, a, b)
NPUCI_OPERATOR(<, Comparison, CMPMODE::LT, a, b, a.GetSize())
NPUCI_OPERATOR(>, Comparison, CMPMODE::GT, a, b, a.GetSize())
NPUCI_OPERATOR(<=, Comparison, CMPMODE::LE, a, b, a.GetSize())
NPUCI_OPERATOR(>=, Comparison, CMPMODE::GE, a, b, a.GetSize())
NPUCI_OPERATOR(==, Comparison, CMPMODE::EQ, a, b, a.GetSize())
NPUCI_OPERATOR(!=, Comparison, CMPMODE::NE, a, b, a.GetSize())
// clang-format on

}  // namespace AscendC
