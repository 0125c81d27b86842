// Conversions of SIMT threads: `Simt::Cast`, and the C names that spell out both types and the rounding.
#pragma once

#include "npuci/simt/vectors.h"
#include "npuci/vector/elementwise.h"

namespace npuci::simt {

using AscendC::RoundMode;

// From a float type to itself, it rounds to an integral value.
NPUCI_CALL void ConvertScalar(Type to, void* result, Type from, const void* value, RoundMode mode, bool saturate);

template <class To, class From>
NPUCI_API To Convert(From value, RoundMode mode, bool saturate = false) {
  if constexpr (!std::is_integral_v<To> && !std::is_same_v<To, From> &&
                (std::is_same_v<From, float> || sizeof(From) == 2) && sizeof(To) > 1) {
    if (mode == RoundMode::CAST_RINT && !saturate) return static_cast<To>(static_cast<float>(value));
  }
  To result;
  ConvertScalar(kTypeOf<To>, &result, kTypeOf<From>, &value, mode, saturate);
  return result;
}

}  // namespace npuci::simt

#define NPUCI_ONE(name, From, To, mode, saturate) \
  NPUCI_API To name(From x) { return npuci::simt::Convert<To>(x, AscendC::RoundMode::CAST_##mode, saturate); }
#define NPUCI_PLAIN(name, From, To, mode) NPUCI_ONE(name, From, To, mode, false)
#define NPUCI_BOTH(name, From, To, mode) NPUCI_PLAIN(name, From, To, mode) NPUCI_ONE(name##_sat, From, To, mode, true)
#define NPUCI_OF_PAIR(name, scalar, To)                                \
  NPUCI_API To name(float2 x) { return To{scalar(x.x), scalar(x.y)}; } \
  NPUCI_API To name##_sat(float2 x) { return To{scalar##_sat(x.x), scalar##_sat(x.y)}; }
#define NPUCI_MODES(FORM, name, From, To) \
  FORM(name##_rn, From, To, RINT)         \
  FORM(name##_rz, From, To, TRUNC)        \
  FORM(name##_rd, From, To, FLOOR)        \
  FORM(name##_ru, From, To, CEIL)         \
  FORM(name##_rna, From, To, ROUND)
#define NPUCI_WITH_INTEGER(FORM, name, T, integer, Integer)  \
  NPUCI_MODES(NPUCI_PLAIN, __##name##2##integer, T, Integer) \
  NPUCI_MODES(FORM, __##integer##2##name, Integer, T)
#define NPUCI_FLOAT_TYPE(FORM, name, T)                 \
  NPUCI_MODES(NPUCI_PLAIN, __##name##2##name, T, T)     \
  NPUCI_WITH_INTEGER(FORM, name, T, int, int32_t)       \
  NPUCI_WITH_INTEGER(FORM, name, T, uint, uint32_t)     \
  NPUCI_WITH_INTEGER(NPUCI_PLAIN, name, T, ll, int64_t) \
  NPUCI_WITH_INTEGER(NPUCI_PLAIN, name, T, ull, uint64_t)
#define NPUCI_NARROW_TYPE(name, T, Pair)                                              \
  NPUCI_FLOAT_TYPE(NPUCI_BOTH, name, T)                                               \
  NPUCI_MODES(NPUCI_BOTH, __float2##name, float, T)                                   \
  NPUCI_OF_PAIR(__float22##name##2_rn, __float2##name##_rn, Pair)                     \
  NPUCI_OF_PAIR(__float22##name##2_rz, __float2##name##_rz, Pair)                     \
  NPUCI_OF_PAIR(__float22##name##2_rd, __float2##name##_rd, Pair)                     \
  NPUCI_OF_PAIR(__float22##name##2_ru, __float2##name##_ru, Pair)                     \
  NPUCI_OF_PAIR(__float22##name##2_rna, __float2##name##_rna, Pair)                   \
  NPUCI_PLAIN(__float2##name, float, T, RINT)                                         \
  NPUCI_API float __##name##2float(T x) { return x; }                                 \
  NPUCI_API float2 __##name##22float2(Pair x) { return float2{x.x, x.y}; }            \
  NPUCI_API Pair __floats2##name##2_rn(float x, float y) { return Pair{T(x), T(y)}; } \
  NPUCI_API Pair __halves2##name##2(T x, T y) { return Pair{x, y}; }                  \
  NPUCI_API T __low2##name(Pair x) { return x.x; }                                    \
  NPUCI_API T __high2##name(Pair x) { return x.y; }                                   \
  NPUCI_API float __low2float(Pair x) { return x.x; }                                 \
  NPUCI_API float __high2float(Pair x) { return x.y; }                                \
  NPUCI_API Pair __low2##name##2(Pair x) { return Pair{x.x, x.x}; }                   \
  NPUCI_API Pair __high2##name##2(Pair x) { return Pair{x.y, x.y}; }                  \
  NPUCI_API Pair __lows2##name##2(Pair x, Pair y) { return Pair{x.x, y.x}; }          \
  NPUCI_API Pair __highs2##name##2(Pair x, Pair y) { return Pair{x.y, y.y}; }         \
  NPUCI_API Pair __lowhigh2highlow(Pair x) { return Pair{x.y, x.x}; }                 \
  NPUCI_API T __ushort_as_##name(uint16_t x) { return __builtin_bit_cast(T, x); }

NPUCI_FLOAT_TYPE(NPUCI_PLAIN, float, float)
NPUCI_NARROW_TYPE(half, half, half2)
NPUCI_NARROW_TYPE(bfloat16, bfloat16_t, bfloat16x2_t)
NPUCI_MODES(NPUCI_PLAIN, __half2bfloat16, half, bfloat16_t)
NPUCI_MODES(NPUCI_BOTH, __bfloat162half, bfloat16_t, half)
NPUCI_BOTH(__float2half_ro, float, half, ODD)
NPUCI_OF_PAIR(__float22half2_ro, __float2half_ro, half2)

#undef NPUCI_NARROW_TYPE
#undef NPUCI_FLOAT_TYPE
#undef NPUCI_WITH_INTEGER
#undef NPUCI_MODES
#undef NPUCI_OF_PAIR
#undef NPUCI_BOTH
#undef NPUCI_PLAIN
#undef NPUCI_ONE

NPUCI_API bfloat16x2_t __bfloat162bfloat162(bfloat16_t x) { return {x, x}; }
NPUCI_API bfloat16x2_t __float2bfloat162_rn(float x) { return {x, x}; }
NPUCI_API float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
NPUCI_API float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
NPUCI_API int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
NPUCI_API unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }

namespace AscendC::Simt {

enum class SatMode { NO_SAT, SAT };

template <class To, class From, RoundMode mode, SatMode saturation = SatMode::NO_SAT>
NPUCI_API To Cast(From value) {
  constexpr RoundMode kMode = mode == RoundMode::CAST_EVEN   ? RoundMode::CAST_RINT
                              : mode == RoundMode::CAST_ZERO ? RoundMode::CAST_TRUNC
                                                             : mode;
  return npuci::simt::Convert<To>(value, kMode, saturation == SatMode::SAT);
}

}  // namespace AscendC::Simt
