// The extreme and special values of the element types.
#pragma once

#include <limits>

#include "npuci/vector/elementwise.h"

namespace npuci {

// By their bits, since the standard library knows neither of the 16-bit floats.
template <class T>
struct FloatLimits {
  using Bits = std::conditional_t<sizeof(T) == 2, uint16_t, uint32_t>;
  static constexpr Bits kUnit = 1 << (std::is_same_v<T, half> ? 10 : sizeof(T) == 2 ? 7 : 23);
  static constexpr Bits kSign = Bits{1} << (8 * sizeof(T) - 1), kInfinity = kSign - kUnit;

  static constexpr T Of(Bits bits) { return __builtin_bit_cast(T, bits); }
};

}  // namespace npuci

namespace AscendC {

template <class T>
class NumericLimits {
  using F = npuci::FloatLimits<T>;

 public:
#define NPUCI_LIMIT(Name, ofInteger, bits)        \
  NPUCI_API static constexpr T Name() {           \
    if constexpr (std::is_integral_v<T>)          \
      return std::numeric_limits<T>::ofInteger(); \
    else                                          \
      return F::Of(bits);                         \
  }                                               \
  NPUCI_API static void Name(const LocalTensor<T>& dst, uint32_t count) { Duplicate(dst, Name(), count); }
  NPUCI_LIMIT(Max, max, F::kInfinity - 1)
  NPUCI_LIMIT(Lowest, lowest, F::kSign | (F::kInfinity - 1))
  NPUCI_LIMIT(Min, min, F::kUnit)
  NPUCI_LIMIT(Infinity, infinity, F::kInfinity)
  NPUCI_LIMIT(NegativeInfinity, infinity, F::kSign | F::kInfinity)
  NPUCI_LIMIT(QuietNaN, quiet_NaN, F::kInfinity | F::kUnit / 2)
  NPUCI_LIMIT(SignalingNaN, signaling_NaN, F::kInfinity | F::kUnit / 4)
  NPUCI_LIMIT(DeNormMin, denorm_min, 1)
};

}  // namespace AscendC
