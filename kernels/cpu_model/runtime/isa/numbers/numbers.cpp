#include "isa/numbers/numbers.h"

#include <cmath>
#include <cstring>
#include <limits>

#include "isa/instruction.h"
#include "isa/numbers/small_floats.h"
#include "npuci/scalar/arithmetic.h"

namespace npuci {
namespace {

// Holds every value of every real type.
using Wide = long double;

// A sign-and-magnitude format: its storage, and conversion from and to it by rounding to nearest, ties to even.
template <class Stored, class Bits_>
struct Native {
  using Bits = Bits_;
  template <class From>
  static Bits Nearest(From value) {
    return __builtin_bit_cast(Bits, static_cast<Stored>(value));
  }
  static auto Value(Bits bits) {
    return static_cast<std::conditional_t<sizeof(Stored) == 8, double, float>>(__builtin_bit_cast(Stored, bits));
  }
};
using Half = Native<half, uint16_t>;
using Single = Native<float, uint32_t>;
using Double = Native<double, uint64_t>;

struct Bfloat16 {
  using Bits = uint16_t;
  static Bits Nearest(float value) { return RoundToBfloat16(value); }
  static float Value(Bits bits) { return WidenBfloat16(bits); }
};

// The other modes pick one of the two neighbours, which are one step of the bit pattern apart.
template <class Format, RoundMode mode, class From>
typename Format::Bits Rounded(From value) {
  using Bits = typename Format::Bits;
  const Bits nearest = Format::Nearest(value);
  if constexpr (mode == RoundMode::CAST_RINT) return nearest;
  const From size = std::fabs(value), back = std::fabs(Format::Value(nearest));
  const Bits inner = nearest - (back > size), outer = inner + 1;
  Bits chosen = inner;
  if constexpr (mode == RoundMode::CAST_FLOOR) chosen = value < 0 ? outer : inner;
  if constexpr (mode == RoundMode::CAST_CEIL) chosen = value > 0 ? outer : inner;
  if constexpr (mode == RoundMode::CAST_ODD) chosen = inner | 1;
  if constexpr (mode == RoundMode::CAST_ROUND) {
    chosen = size - std::fabs(Format::Value(inner)) == std::fabs(Format::Value(outer)) - size ? outer : nearest;
  }
  // Unlike IEEE 754, rounding toward zero also overflows, from the first power of two past the range.
  const bool overflows = std::is_same_v<Format, Half> && size >= 0x1p16f;
  return back == size || value != value || overflows ? nearest : chosen;
}

template <RoundMode mode, class From>
From Integral(From value) {
  if constexpr (mode == RoundMode::CAST_FLOOR) return std::floor(value);
  if constexpr (mode == RoundMode::CAST_CEIL) return std::ceil(value);
  if constexpr (mode == RoundMode::CAST_ROUND) return std::round(value);
  if constexpr (mode == RoundMode::CAST_TRUNC) return std::trunc(value);
  return std::rint(value);
}

template <class T, class From>
T Saturated(From value) {
  constexpr T kLow = std::numeric_limits<T>::min(), kHigh = std::numeric_limits<T>::max();
  return value != value                      ? 0
         : value <= static_cast<From>(kLow)  ? kLow
         : value >= static_cast<From>(kHigh) ? kHigh
                                             : static_cast<T>(value);
}

// An infinity still saturates.
template <class T, class From>
T Wrapped(From value) {
  if (std::fabs(value) < 0x1p63) return static_cast<T>(static_cast<int64_t>(value));
  return std::isfinite(value) ? static_cast<T>(static_cast<__int128>(std::fmod(value, From(0x1p64))))
                              : Saturated<T>(value);
}

template <class Visit>
void WithMode(RoundMode mode, Visit visit) {
  switch (mode) {
    case RoundMode::CAST_FLOOR:
      return visit(std::integral_constant<RoundMode, RoundMode::CAST_FLOOR>());
    case RoundMode::CAST_CEIL:
      return visit(std::integral_constant<RoundMode, RoundMode::CAST_CEIL>());
    case RoundMode::CAST_ROUND:
      return visit(std::integral_constant<RoundMode, RoundMode::CAST_ROUND>());
    case RoundMode::CAST_TRUNC:
      return visit(std::integral_constant<RoundMode, RoundMode::CAST_TRUNC>());
    case RoundMode::CAST_ODD:
      return visit(std::integral_constant<RoundMode, RoundMode::CAST_ODD>());
    default:
      return visit(std::integral_constant<RoundMode, RoundMode::CAST_RINT>());
  }
}

template <class To, class From, class Function>
void Map(void* dst, const void* src, int64_t count, Function function) {
  for (int64_t i = 0; i < count; ++i) static_cast<To*>(dst)[i] = function(static_cast<const From*>(src)[i]);
}

uint8_t NibbleAt(const void* data, int64_t index) {
  return static_cast<const uint8_t*>(data)[index / 2] >> index % 2 * 4 & 15;
}

void SetNibble(void* data, int64_t index, uint8_t nibble) {
  uint8_t& byte = static_cast<uint8_t*>(data)[index / 2];
  byte = index % 2 ? (byte & 15) | nibble << 4 : (byte & 0xF0) | (nibble & 15);
}

[[noreturn]] void NoConversion(Type type) { NotModelled(Format("arithmetic on %s", NameOf(type)).c_str()); }

template <class To>
void Decode(Type type, const void* src, int64_t count, To* dst) {
  const auto floats = [&](auto format) {
    Map<To, typename decltype(format)::Bits>(dst, src, count, [](auto bits) { return decltype(format)::Value(bits); });
  };
  if (type == Type::kHalf) return floats(Half());
  if (type == Type::kBfloat16) return floats(Bfloat16());
  if (type == Type::kFloat) return floats(Single());
  if (type == Type::kDouble) return floats(Double());
  if (type == Type::kInt4) {
    for (int64_t i = 0; i < count; ++i) dst[i] = static_cast<int8_t>(NibbleAt(src, i) << 4) >> 4;
    return;
  }
  if (IsSmallFloat(type)) {
    const float* const values = ValuesOf(type);
    if (BitsOf(type) == 8) return Map<To, uint8_t>(dst, src, count, [&](uint8_t code) { return values[code]; });
    for (int64_t i = 0; i < count; ++i) dst[i] = values[NibbleAt(src, i)];
    return;
  }
  if (!WithInteger(type,
                   [&](auto zero) { Map<To, decltype(zero)>(dst, src, count, [](auto value) { return value; }); }))
    NoConversion(type);
}

template <class From>
void Encode(Type type, const From* src, int64_t count, void* dst, RoundMode given,
            Overflow overflow = Overflow::kUsual) {
  if (IsSmallFloat(type)) {
    const auto code = [&](From value) { return CodeOf(type, value, given, overflow); };
    if (BitsOf(type) == 8) return Map<uint8_t, From>(dst, src, count, code);
    for (int64_t i = 0; i < count; ++i) SetNibble(dst, i, code(src[i]));
    return;
  }
  WithMode(given, [&](auto constant) {
    static constexpr RoundMode mode = constant();
    const auto floats = [&](auto format) {
      using Format = decltype(format);
      Map<typename Format::Bits, From>(dst, src, count, [](From value) { return Rounded<Format, mode>(value); });
    };
    if constexpr (std::is_same_v<From, float>) {
      if (type == Type::kHalf) return floats(Half());
      if (type == Type::kBfloat16) return floats(Bfloat16());
    }
    if (type == Type::kFloat) return floats(Single());
    if (type == Type::kDouble) return floats(Double());
    if (type == Type::kInt4) {
      for (int64_t i = 0; i < count; ++i) {
        const From whole = Integral<mode>(src[i]);
        const bool wraps = overflow == Overflow::kWrap && std::isfinite(whole);
        SetNibble(dst, i, wraps ? Wrapped<int8_t>(whole) : std::clamp<int>(Saturated<int8_t>(whole), -8, 7));
      }
      return;
    }
    const bool known = WithInteger(type, [&](auto zero) {
      using T = decltype(zero);
      if (overflow == Overflow::kWrap)
        return Map<T, From>(dst, src, count, [](From value) { return Wrapped<T>(Integral<mode>(value)); });
      Map<T, From>(dst, src, count, [](From value) { return Saturated<T>(Integral<mode>(value)); });
    });
    if (!known) NoConversion(type);
  });
}

template <class To, class From>
void ConvertIntegers(void* dst, const void* src, int64_t count, Overflow overflow) {
  From values[kBatch];  // The source may lie in the destination.
  std::memcpy(values, src, count * sizeof(From));
  constexpr auto kLow =
      static_cast<From>(std::max<__int128>(std::numeric_limits<To>::min(), std::numeric_limits<From>::min()));
  constexpr auto kHigh =
      static_cast<From>(std::min<__int128>(std::numeric_limits<To>::max(), std::numeric_limits<From>::max()));
  if (overflow == Overflow::kWrap) return Map<To, From>(dst, values, count, [](From value) { return value; });
  Map<To, From>(dst, values, count, [](From value) { return std::clamp(value, From{kLow}, From{kHigh}); });
}

bool FitsFloat(Type type) { return BitsOf(type) <= 16 || type == Type::kFloat; }

void ConvertBatch(Type to, void* dst, Type from, const void* src, int64_t count, RoundMode mode, Overflow overflow) {
  bool integers = false;
  WithInteger(from, [&](auto source) {
    integers = WithInteger(
        to, [&](auto target) { ConvertIntegers<decltype(target), decltype(source)>(dst, src, count, overflow); });
  });
  if (integers) return;
  float floats[kBatch];
  const bool nearest = mode == RoundMode::CAST_NONE || mode == RoundMode::CAST_RINT;
  if (from == Type::kFloat && to == Type::kFloat && mode != RoundMode::CAST_NONE) {
    // From float to float, the modes round to an integral value.
    return WithMode(
        mode, [&](auto constant) { Map<float, float>(dst, src, count, Integral<decltype(constant)::value, float>); });
  }
  if (FitsFloat(from) || (to == Type::kFloat && nearest)) {
    // Through a buffer, since the source may lie in the destination.
    Decode(from, src, count, floats);
    return Narrow(to, floats, count, dst, mode, overflow);
  }
  Wide wides[kBatch];
  Decode(from, src, count, wides);
  if (!IsNarrowFloat(to) && !IsSmallFloat(to)) return Encode(to, wides, count, dst, mode, overflow);
  // Rounding to odd first keeps the second rounding exact.
  Encode(Type::kFloat, wides, count, floats, RoundMode::CAST_ODD);
  Narrow(to, floats, count, dst, mode, overflow);
}

}  // namespace

bool IsNarrowFloat(Type type) { return type == Type::kHalf || type == Type::kBfloat16; }

const float* Widen(Type type, const void* src, int64_t count, float* buffer) {
  if (type == Type::kFloat) return static_cast<const float*>(src);
  Decode(type, src, count, buffer);
  return buffer;
}

void Narrow(Type type, const float* src, int64_t count, void* dst, RoundMode mode, Overflow overflow) {
  if (type == Type::kFloat) {
    std::memmove(dst, src, count * sizeof(float));
    return;
  }
  Encode(type, src, count, dst, mode, overflow);
  if (!Saturates(overflow) || !IsNarrowFloat(type)) return;
  const uint16_t infinity = type == Type::kHalf ? Half::Nearest(INFINITY) : Bfloat16::Nearest(INFINITY);
  Map<uint16_t, uint16_t>(dst, dst, count, [&](uint16_t bits) {
    return (bits & 0x7FFF) > infinity ? 0 : bits - ((bits & 0x7FFF) == infinity);
  });
}

void ConvertElements(Type to, void* dst, Type from, const void* src, int64_t count, RoundMode mode, Overflow overflow) {
  if (IsComplex(to) && IsComplex(from))
    return ConvertElements(PartOf(to), dst, PartOf(from), src, 2 * count, mode, overflow);
  for (int64_t done = 0; done < count; done += kBatch) {
    ConvertBatch(to, static_cast<uint8_t*>(dst) + done * BitsOf(to) / 8, from,
                 static_cast<const uint8_t*>(src) + done * BitsOf(from) / 8, std::min(kBatch, count - done), mode,
                 overflow);
  }
}

float RoundToIntegral(float value, RoundMode mode) {
  WithMode(mode, [&](auto constant) { value = Integral<decltype(constant)::value>(value); });
  return value;
}

float RoundTo(Type type, float value) {
  return type == Type::kHalf       ? Half::Value(Half::Nearest(value))
         : type == Type::kBfloat16 ? Bfloat16::Value(Bfloat16::Nearest(value))
                                   : value;
}

void RoundTo(Type type, float* values, int64_t count) {
  const auto round = [&](auto format) {
    for (int64_t i = 0; i < count; ++i) values[i] = format.Value(format.Nearest(values[i]));
  };
  if (type == Type::kHalf) round(Half());
  if (type == Type::kBfloat16) round(Bfloat16());
}

float DecodeFloat(Type type, uint8_t code) {
  float value;
  Decode(type, &code, 1, &value);
  return value;
}

float RoundFloat(float value, Type to, RoundMode mode) {
  uint64_t stored;
  ConvertElements(to, &stored, Type::kFloat, &value, 1, mode);
  Decode(to, &stored, 1, &value);
  return value;
}

}  // namespace npuci
