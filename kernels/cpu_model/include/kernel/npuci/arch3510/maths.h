// The high-level functions that only npuArch 3510 has.
#pragma once

#include "npuci/arch3510/elementwise.h"
#include "npuci/highlevel/maths.h"

namespace npuci {

NPUCI_CALL void FusedMultiplyAdd(const Tensor& dst, const Tensor& a, const Tensor& b, const Tensor& c, uint32_t count);
NPUCI_CALL void ClampElements(const Tensor& dst, const Tensor& src, Either low, Either high, uint32_t count);
NPUCI_CALL void ChooseElements(const Tensor& dst, Either whereTrue, Either whereFalse, const Tensor& condition,
                               uint32_t count);

}  // namespace npuci

#define NPUCI_CONFIG(Name, CAPITALS, ...)             \
  namespace AscendC {                                 \
  struct Name##Config {                               \
    bool isReuseSource = false;                       \
    __VA_ARGS__                                       \
  };                                                  \
  constexpr Name##Config DEFAULT_##CAPITALS##_CONFIG; \
  }

// These name their configuration first, and come with and without a scratch tensor.
#define NPUCI_CONFIG_FORM(SCRATCH, Name, CAPITALS, Parameters, ...)                                 \
  template <const Name##Config& = DEFAULT_##CAPITALS##_CONFIG, class T, class U>                    \
  NPUCI_API void Name(const LocalTensor<T>& dst, NPUCI_LIST Parameters, SCRATCH() uint32_t count) { \
    __VA_ARGS__;                                                                                    \
  }
#define NPUCI_CONFIG_FIRST(Name, CAPITALS, ...)                    \
  NPUCI_CONFIG(Name, CAPITALS)                                     \
  namespace AscendC {                                              \
  NPUCI_CONFIG_FORM(NPUCI_NO_SCRATCH, Name, CAPITALS, __VA_ARGS__) \
  NPUCI_CONFIG_FORM(NPUCI_SCRATCH, Name, CAPITALS, __VA_ARGS__)    \
  }
#define NPUCI_OF_ONE(Name, CAPITALS)                            \
  NPUCI_OPERATION(Name)                                         \
  NPUCI_CONFIG_FIRST(Name, CAPITALS, (const LocalTensor<U>& a), \
                     npuci::Apply(npuci::k##Name, dst, &a, nullptr, 0, count))
#define NPUCI_OF_TWO(Name, CAPITALS)                                                     \
  NPUCI_OPERATION(Name)                                                                  \
  NPUCI_CONFIG_FIRST(Name, CAPITALS, (const LocalTensor<U>& a, const LocalTensor<U>& b), \
                     npuci::Apply(npuci::k##Name, dst, &a, &b, 0, count))
#define NPUCI_WITH_TRUTH(Name, CAPITALS, operation)                                                                \
  NPUCI_CONFIG(Name, CAPITALS, int8_t scalarTensorIndex = 1;)                                                      \
  namespace AscendC {                                                                                              \
  template <const Name##Config& config = DEFAULT_##CAPITALS##_CONFIG, class T, class A, class B>                   \
  NPUCI_API void Name(const LocalTensor<T>& dst, const A& a, const B& b, uint32_t count) {                         \
    npuci::WithScalar<npuci::ElementOf<A, B>, config.scalarTensorIndex>(a, b).Apply(npuci::operation, dst, count); \
  }                                                                                                                \
  }

NPUCI_OF_ONE(BitwiseNot, BITWISE_NOT)
NPUCI_OF_ONE(IsInf, IS_INF)
NPUCI_OF_ONE(IsNan, IS_NAN)
NPUCI_OF_ONE(LogicalNot, LOGICAL_NOT)
NPUCI_OF_ONE(Rint, RINT)
NPUCI_OF_TWO(BitwiseAnd, BITWISE_AND)
NPUCI_OF_TWO(BitwiseOr, BITWISE_OR)
NPUCI_OF_TWO(BitwiseXor, BITWISE_XOR)
NPUCI_OF_TWO(LogicalAnd, LOGICAL_AND)
NPUCI_OF_TWO(LogicalOr, LOGICAL_OR)
NPUCI_OF_TWO(LogicalXor, LOGICAL_XOR)
NPUCI_WITH_TRUTH(LogicalAnds, LOGICAL_ANDS, kLogicalAnd)
NPUCI_WITH_TRUTH(LogicalOrs, LOGICAL_ORS, kLogicalOr)
NPUCI_FUNCTION_OF_TWO(Hypot)
NPUCI_CONFIG_FIRST(Fma, FMA, (const LocalTensor<U>& a, const LocalTensor<U>& b, const LocalTensor<U>& c),
                   npuci::FusedMultiplyAdd(dst, a, b, c, count))
NPUCI_CONFIG_FIRST(SinCos, SINCOS, (const LocalTensor<T>& cosines, const LocalTensor<U>& src), Sin(dst, src, count),
                   Cos(cosines, src, count))
NPUCI_CONFIG(Clamp, CLAMP)
NPUCI_OPERATION(IsFinite)

namespace AscendC {

template <class T, class U>
NPUCI_API void IsFinite(const LocalTensor<U>& dst, const LocalTensor<T>& src, uint32_t count) {
  npuci::Apply(npuci::kIsFinite, dst, &src, nullptr, 0, count);
}

template <const ClampConfig& = DEFAULT_CLAMP_CONFIG, class T, class A, class B>
NPUCI_API void Clamp(const LocalTensor<T>& dst, const LocalTensor<T>& src, const A& low, const B& high,
                     uint32_t count) {
  npuci::ClampElements(dst, src, npuci::EitherOf<T>(low), npuci::EitherOf<T>(high), count);
}

template <class T, class A, class B, class U>
NPUCI_API void Where(const LocalTensor<T>& dst, const A& a, const B& b, const LocalTensor<U>& condition,
                     uint32_t count) {
  npuci::ChooseElements(dst, npuci::EitherOf<T>(a), npuci::EitherOf<T>(b), condition, count);
}

}  // namespace AscendC
