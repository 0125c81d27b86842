#include "isa/numbers/small_floats.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "npuci/scalar/system.h"

namespace npuci {
namespace {

// A format with a sign, an exponent, a mantissa and subnormals. The codes are those of positive values.
struct Layout {
  int sign, mantissa, leastExponent;
  uint8_t largest, infinity, nan;  // A format without the last two has something else take their place.
};

constexpr Layout LayoutOf(Type type) {
  return type == Type::kFloat8E4M3   ? Layout{7, 3, -6, 0x7E, 0x7F, 0x7F}
         : type == Type::kFloat8E5M2 ? Layout{7, 2, -14, 0x7B, 0x7C, 0x7F}
         : type == Type::kFloat4E2M1 ? Layout{3, 1, 0, 7, 7, 0}
                                     : Layout{3, 2, 0, 7, 7, 0};
}

// HiFloat8 starts with a prefix that says how many of its other bits are the exponent's.
struct Taper {
  int prefix, exponent, mantissa;
};
constexpr Taper kTapers[] = {{0x08, 0, 3}, {0x10, 1, 3}, {0x20, 2, 3}, {0x40, 3, 2}, {0x60, 4, 1}};
constexpr uint8_t kHiNan = 0x80, kHiInfinity = 0x6F;
constexpr int kHiLeastNormal = -15, kHiSubnormalBias = 23;

float HiValue(uint8_t code) {
  const int size = code & 0x7F;
  if (size == 0) return code == kHiNan ? NAN : 0;
  const float sign = code & 0x80 ? -1 : 1;
  if (size == kHiInfinity) return sign * INFINITY;
  if (size < kTapers[0].prefix) return std::ldexp(sign, size - kHiSubnormalBias);
  const Taper& taper =
      *std::find_if(std::rbegin(kTapers), std::rend(kTapers), [&](const Taper& each) { return size >= each.prefix; });
  // The field's top bit is the exponent's sign, and stands in the place of a leading 1.
  const int field = (size - taper.prefix) >> taper.mantissa, top = (1 << taper.exponent) / 2;
  const int exponent = field & top ? -field : field | top, one = 1 << taper.mantissa;
  return std::ldexp(sign * (one + size % one), exponent - taper.mantissa);
}

// Ties go away from zero, the only mode besides the stochastic one.
uint8_t HiCode(float value, Overflow overflow) {
  if (value != value) return Saturates(overflow) ? 0 : kHiNan;
  const auto taperOf = [](int exponent) { return kTapers[exponent == 0 ? 0 : 32 - __builtin_clz(std::abs(exponent))]; };
  if (std::fabs(value) < 0x1p-23f) return 0;
  float size = std::clamp(std::fabs(value), 0x1p-22f, 0x1.8p15f);
  int exponent = std::ilogb(size);
  const int bits = exponent < kHiLeastNormal ? 0 : taperOf(exponent).mantissa;
  size = std::ldexp(std::round(std::ldexp(size, bits - exponent)), exponent - bits);
  exponent = std::ilogb(size);
  int code = exponent + kHiSubnormalBias;
  if (exponent >= kHiLeastNormal) {
    const Taper taper = taperOf(exponent);
    const int field = exponent < 0 ? -exponent : exponent - (1 << taper.exponent) / 2;
    code = taper.prefix + ((field - 1) << taper.mantissa) + int(std::ldexp(size, taper.mantissa - exponent));
  }
  return (code - (code == kHiInfinity && Saturates(overflow))) | (value < 0) << 7;
}

float ValueOf(Type type, uint8_t code) {
  if (type == Type::kHiFloat8) return HiValue(code);
  if (type == Type::kFloat8E8M0) return code == 0xFF ? NAN : std::ldexp(1.f, code - 127);
  const Layout layout = LayoutOf(type);
  const int size = code & ((1 << layout.sign) - 1), step = std::max((size >> layout.mantissa) - 1, 0);
  const bool infinite = size == layout.infinity && size != layout.nan;
  const float finite = std::ldexp(size - (step << layout.mantissa), step + layout.leastExponent - layout.mantissa);
  return std::copysign(size <= layout.largest ? finite : infinite ? INFINITY : NAN, code >> layout.sign & 1 ? -1 : 1);
}

}  // namespace

bool IsSmallFloat(Type type) { return type >= Type::kFloat8E4M3 && type <= Type::kFloat4E1M2; }

const float* ValuesOf(Type type) {
  static std::array<std::array<float, 256>, static_cast<int>(Type::kOther)> tables;
  auto& values = tables[static_cast<int>(type)];
  for (int code = values[1] == 0 ? 0 : 256; code < 256; ++code) values[code] = ValueOf(type, code);
  return values.data();
}

uint8_t CodeOf(Type type, float value, RoundMode mode, Overflow overflow) {
  if (mode == RoundMode::CAST_HYBRID) NotModelled("Cast with CAST_HYBRID");
  if (type == Type::kHiFloat8) return HiCode(value, overflow);
  const int field = __builtin_bit_cast(uint32_t, value) >> 23 & 0xFF;
  if (type == Type::kFloat8E8M0) return field - std::isinf(value);
  const Layout layout = LayoutOf(type);
  if (value != value) return overflow == Overflow::kSaturate ? 0 : layout.nan;
  // In units of the last place, which subnormals share with the least exponent.
  const int exponent = std::clamp(field - 127, layout.leastExponent, 100);
  const float units = value * __builtin_bit_cast(float, (127 + layout.mantissa - exponent) << 23);
  const float code = ((exponent - layout.leastExponent) << layout.mantissa) + std::fabs(RoundToIntegral(units, mode));
  const uint8_t size = code <= layout.largest ? code : Saturates(overflow) ? layout.largest : layout.infinity;
  return size | std::signbit(value) << layout.sign;
}

}  // namespace npuci
