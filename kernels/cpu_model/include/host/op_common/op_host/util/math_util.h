// Integer rounding, for operators that are built without their utility library. Operators rely on what these give
// for a divisor of 0.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "op_common/op_host/util/opbase_export.h"

namespace Ops::Base {

template <class T>
using IfInteger = std::enable_if_t<std::is_integral_v<T>, T>;

template <class T>
IfInteger<T> FloorDiv(T value, T divisor) {
  return divisor ? value / divisor : value;
}

template <class T>
IfInteger<T> CeilDiv(T value, T divisor) {
  if (!divisor) return value;
  const bool roundedDown = value % divisor != 0 && (value > 0) == (divisor > 0);
  return value / divisor + roundedDown;
}

template <class T>
IfInteger<T> FloorAlign(T value, T unit) {
  return unit ? value - value % unit : 0;
}

// Saturates.
template <class T>
IfInteger<T> CeilAlign(T value, T unit) {
  T aligned;
  return __builtin_mul_overflow(Base::CeilDiv(value, unit), unit, &aligned) ? std::numeric_limits<T>::max() : aligned;
}

template <class T>
std::enable_if_t<std::is_floating_point_v<T>, bool> IsFloatEqual(T a, T b) {
  return a == b || std::fabs(a - b) <= std::numeric_limits<T>::epsilon();
}

// The largest power of two that is at most `value`, and at least 1.
inline uint64_t LastPow2(uint64_t value) { return uint64_t{1} << (63 - __builtin_clzll(value | 1)); }

}  // namespace Ops::Base
