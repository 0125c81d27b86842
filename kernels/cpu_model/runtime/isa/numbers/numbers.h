// Conversions between element types. Instructions on narrow floats widen to float, compute, and round back.
#pragma once

#include <optional>

#include "npuci/vector/elementwise.h"

namespace npuci {

using AscendC::RoundMode;

template <class T, int kLanes>
using VectorOf = T __attribute__((ext_vector_type(kLanes)));

// Of a power of two, as every width is. A shift by it takes a fraction of the time of a division.
constexpr int Log2(uint64_t power) { return __builtin_ctzll(power); }

// Elements that are converted at a time, on the stack.
constexpr int64_t kBatch = 512;

// What becomes of a value that its new type cannot hold.
enum class Overflow : uint8_t {
  kUsual,       // Integers saturate, and floats become infinite.
  kWrap,        // Integers keep their low bits.
  kSaturate,    // Floats of under 32 bits saturate too, and NaN becomes 0.
  kKeepingNan,  // The same, but the 8-bit floats keep a NaN.
};
constexpr bool Saturates(Overflow overflow) { return overflow >= Overflow::kSaturate; }
// What the core's control register asks of a conversion. `own` is the instruction's wish, where it can state one.
Overflow OverflowOf(Type to, std::optional<bool> own = std::nullopt);

bool IsNarrowFloat(Type type);
constexpr bool IsComplex(Type type) { return type == Type::kComplex32 || type == Type::kComplex64; }
constexpr Type PartOf(Type complex) { return complex == Type::kComplex32 ? Type::kHalf : Type::kFloat; }
// For the types whose every value is a float. Gives `src` itself where it already holds floats.
const float* Widen(Type type, const void* src, int64_t count, float* buffer);
// Integers saturate, and NaN becomes 0. CAST_NONE rounds to nearest, ties to even.
void Narrow(Type type, const float* src, int64_t count, void* dst, RoundMode mode = RoundMode::CAST_NONE,
            Overflow overflow = Overflow::kUsual);
// Between any two real types, or two complex ones, with one rounding. Types of 4 bits are packed.
void ConvertElements(Type to, void* dst, Type from, const void* src, int64_t count, RoundMode mode,
                     Overflow overflow = Overflow::kUsual);
float RoundToIntegral(float value, RoundMode mode);
// The nearest value that `type` has.
float RoundTo(Type type, float value);
void RoundTo(Type type, float* values, int64_t count);

// Calls visit(T{}) with the integer type, and tells whether there is one.
template <class Visit>
bool WithInteger(Type type, Visit visit) {
  switch (type) {
    case Type::kInt8:
      visit(int8_t{});
      return true;
    case Type::kBool:
    case Type::kUint8:
      visit(uint8_t{});
      return true;
    case Type::kInt16:
      visit(int16_t{});
      return true;
    case Type::kUint16:
      visit(uint16_t{});
      return true;
    case Type::kInt32:
      visit(int32_t{});
      return true;
    case Type::kUint32:
      visit(uint32_t{});
      return true;
    case Type::kInt64:
      visit(int64_t{});
      return true;
    case Type::kUint64:
      visit(uint64_t{});
      return true;
    default:
      return false;
  }
}

// Calls visit(T{}) with the unsigned integer of that many bits, for instructions that only move elements.
template <class Visit>
void WithWidth(int bits, Visit visit) {
  if (bits <= 8) {
    visit(uint8_t{});
  } else if (bits == 16) {
    visit(uint16_t{});
  } else if (bits == 32) {
    visit(uint32_t{});
  } else {
    visit(uint64_t{});
  }
}

}  // namespace npuci
