// The high-level mathematical functions. The vendor builds them from series of instructions; the model gives the
// correctly rounded value that those approximate.
#pragma once

#include "npuci/highlevel/scratch.h"
#include "npuci/vector/elementwise.h"

// Each function comes with and without a scratch tensor, and with and without a count.
#define NPUCI_FUNCTION_OVERLOADS(Name, src0, src1, scalar, whole, ...)                                       \
  namespace AscendC {                                                                                        \
  template <class T, bool = false, auto&... config>                                                          \
  NPUCI_API void Name(const LocalTensor<T>& dst, __VA_ARGS__, uint32_t count) {                              \
    npuci::Apply(npuci::k##Name, dst, src0, src1, scalar, count);                                            \
  }                                                                                                          \
  template <class T, bool = false, auto&... config>                                                          \
  NPUCI_API void Name(const LocalTensor<T>& dst, __VA_ARGS__, const LocalTensor<uint8_t>&, uint32_t count) { \
    npuci::Apply(npuci::k##Name, dst, src0, src1, scalar, count);                                            \
  }                                                                                                          \
  template <class T, bool = false, auto&... config>                                                          \
  NPUCI_API void Name(const LocalTensor<T>& dst, __VA_ARGS__) {                                              \
    npuci::Apply(npuci::k##Name, dst, src0, src1, scalar, whole.GetSize());                                  \
  }                                                                                                          \
  template <class T, bool = false, auto&... config>                                                          \
  NPUCI_API void Name(const LocalTensor<T>& dst, __VA_ARGS__, const LocalTensor<uint8_t>&) {                 \
    npuci::Apply(npuci::k##Name, dst, src0, src1, scalar, whole.GetSize());                                  \
  }                                                                                                          \
  }

#define NPUCI_FUNCTION(Name) \
  NPUCI_OPERATION(Name)      \
  NPUCI_FUNCTION_OVERLOADS(Name, &src, nullptr, 0, src, const LocalTensor<T>& src)
#define NPUCI_FUNCTION_OF_TWO(Name) \
  NPUCI_OPERATION(Name)             \
  NPUCI_FUNCTION_OVERLOADS(Name, &src0, &src1, 0, src0, const LocalTensor<T>& src0, const LocalTensor<T>& src1)

NPUCI_FUNCTION(Acos)
NPUCI_FUNCTION(Acosh)
NPUCI_FUNCTION(Asin)
NPUCI_FUNCTION(Asinh)
NPUCI_FUNCTION(Atan)
NPUCI_FUNCTION(Atanh)
NPUCI_FUNCTION(Ceil)
NPUCI_FUNCTION(Cos)
NPUCI_FUNCTION(Cosh)
NPUCI_FUNCTION(Digamma)
NPUCI_FUNCTION(Erf)
NPUCI_FUNCTION(Erfc)
NPUCI_FUNCTION(Floor)
NPUCI_FUNCTION(Frac)
NPUCI_FUNCTION(Lgamma)
NPUCI_FUNCTION(Log)
NPUCI_FUNCTION(Log10)
NPUCI_FUNCTION(Log2)
NPUCI_FUNCTION(Round)
NPUCI_FUNCTION(Sigmoid)
NPUCI_FUNCTION(Sign)
NPUCI_FUNCTION(Silu)
NPUCI_FUNCTION(Sin)
NPUCI_FUNCTION(Sinh)
NPUCI_FUNCTION(Tan)
NPUCI_FUNCTION(Tanh)
NPUCI_FUNCTION(Trunc)

NPUCI_FUNCTION_OF_TWO(Fmod)
NPUCI_FUNCTION_OF_TWO(Power)
NPUCI_FUNCTION_OF_TWO(Xor)
NPUCI_FUNCTION_OVERLOADS(Power, &base, nullptr, npuci::BitsOfScalar(exponent), base, const LocalTensor<T>& base,
                         const T& exponent)
NPUCI_FUNCTION_OVERLOADS(Power, nullptr, &exponent, npuci::BitsOfScalar(base), exponent, const T& base,
                         const LocalTensor<T>& exponent)

NPUCI_OPERATION(ClampMax)
NPUCI_OPERATION(ClampMin)
NPUCI_OPERATION(FasterGelu)
NPUCI_OPERATION(Gelu)
NPUCI_OPERATION(Swish)

namespace AscendC {

template <class T, bool = false>
NPUCI_API void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, const T beta) {
  npuci::Apply(npuci::kSwish, dst, &src, nullptr, npuci::BitsOfScalar(beta), count);
}

#define NPUCI_GELU(SCRATCH, Name)                                                                       \
  template <class T, bool = false, bool = false>                                                        \
  NPUCI_API void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, SCRATCH() uint32_t count) { \
    npuci::Apply(npuci::k##Name, dst, &src, nullptr, 0, count);                                         \
  }
#define NPUCI_CLAMP(SCRATCH, Name)                                                                                     \
  template <class T, bool = false>                                                                                     \
  NPUCI_API void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, SCRATCH() const T bound, uint32_t count) { \
    npuci::Apply(npuci::k##Name, dst, &src, nullptr, npuci::BitsOfScalar(bound), count);                               \
  }
#define NPUCI_GELUS_AND_CLAMPS(SCRATCH) \
  NPUCI_GELU(SCRATCH, FasterGelu)       \
  NPUCI_GELU(SCRATCH, Gelu) NPUCI_CLAMP(SCRATCH, ClampMax) NPUCI_CLAMP(SCRATCH, ClampMin)
NPUCI_WITH_AND_WITHOUT_SCRATCH(NPUCI_GELUS_AND_CLAMPS)

// The level is that of the series which approximates the fraction's power.
#define NPUCI_SERIES_EXP(SCRATCH)                                                                      \
  template <class T, uint8_t level, bool = false>                                                      \
  NPUCI_API void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, SCRATCH() uint32_t count) { \
    Exp(dst, src, count);                                                                              \
  }
NPUCI_WITH_AND_WITHOUT_SCRATCH(NPUCI_SERIES_EXP)

enum class ErfAlgo { PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION };
struct ErfConfig {
  ErfAlgo algo = ErfAlgo::PADE_APPROXIMATION;
};

}  // namespace AscendC
