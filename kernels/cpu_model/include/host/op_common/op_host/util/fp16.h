// A 16-bit float on the host, for operators that are built without their utility library.
#pragma once

#include <cstdint>
#include <type_traits>

namespace Ops::Base {

struct fp16_t {
  uint16_t val = 0;

  fp16_t() = default;
  // This one takes the bits, and every other number its value.
  fp16_t(uint16_t bits) : val(bits) {}
  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  fp16_t(Number number) {
    *reinterpret_cast<__fp16*>(&val) = static_cast<float>(number);
  }

  float toFloat() const { return *reinterpret_cast<const __fp16*>(&val); }
  double toDouble() const { return toFloat(); }
  operator float() const { return toFloat(); }
};

}  // namespace Ops::Base
