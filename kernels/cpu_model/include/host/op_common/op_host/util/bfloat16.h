// A bfloat16 on the host, for operators that are built without their utility library.
#pragma once

#include <cstdint>

namespace Ops::Base {

struct bfloat16 {
  uint16_t value = 0;

  bfloat16() = default;
  // Rounds to the nearest, and a tie to the even one.
  bfloat16(float number) {
    const auto bits = __builtin_bit_cast(uint32_t, number);
    value = number != number ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  }

  operator float() const { return __builtin_bit_cast(float, uint32_t{value} << 16); }
};

}  // namespace Ops::Base
