// Maths of SIMT threads on half and bfloat16, and on pairs of them. Each computes in float and rounds once.
#pragma once

#include "npuci/simt/maths.h"

#define NPUCI_BITS_AS(T, bits) __builtin_bit_cast(T, uint16_t{bits})
#define ASCRT_INF_FP16 NPUCI_BITS_AS(half, 0x7C00)
#define ASCRT_NAN_FP16 NPUCI_BITS_AS(half, 0x7FFF)
#define ASCRT_MAX_NORMAL_FP16 NPUCI_BITS_AS(half, 0x7BFF)
#define ASCRT_MIN_DENORM_FP16 NPUCI_BITS_AS(half, 1)
#define ASCRT_NEG_ZERO_FP16 half(-0.0f)
#define ASCRT_ZERO_FP16 half(0.0f)
#define ASCRT_ONE_FP16 half(1.0f)
#define ASCRT_INF_BF16 NPUCI_BITS_AS(bfloat16_t, 0x7F80)
#define ASCRT_NAN_BF16 NPUCI_BITS_AS(bfloat16_t, 0x7FFF)
#define ASCRT_MAX_NORMAL_BF16 NPUCI_BITS_AS(bfloat16_t, 0x7F7F)
#define ASCRT_MIN_DENORM_BF16 NPUCI_BITS_AS(bfloat16_t, 1)
#define ASCRT_NEG_ZERO_BF16 bfloat16_t(-0.0f)
#define ASCRT_ZERO_BF16 bfloat16_t(0.0f)
#define ASCRT_ONE_BF16 bfloat16_t(1.0f)

// `one` is the function of scalars, and `two` that of pairs. `value` is given in the floats a, b and c.
#define NPUCI_UNARY_IN(T, Pair, one, two, value) \
  NPUCI_API T one(T x) {                         \
    const float a = x;                           \
    return static_cast<T>(value);                \
  }                                              \
  NPUCI_API Pair two(Pair x) { return Pair{one(x.x), one(x.y)}; }
#define NPUCI_BINARY_IN(T, Pair, one, two, value) \
  NPUCI_API T one(T x, T y) {                     \
    const float a = x, b = y;                     \
    return static_cast<T>(value);                 \
  }                                               \
  NPUCI_API Pair two(Pair x, Pair y) { return Pair{one(x.x, y.x), one(x.y, y.y)}; }
#define NPUCI_TERNARY_IN(T, Pair, one, two, value)    \
  NPUCI_API T one(T x, T y, T z) {                    \
    const float a = npuci::simt::FusedToOdd(x, y, z); \
    return static_cast<T>(value);                     \
  }                                                   \
  NPUCI_API Pair two(Pair x, Pair y, Pair z) { return Pair{one(x.x, y.x, z.x), one(x.y, y.y, z.y)}; }
#define NPUCI_COMPARE_IN(T, Pair, name, value)                                              \
  NPUCI_API unsigned __h##name##x2_mask(Pair x, Pair y) {                                   \
    const auto holds = [](float a, float b) { return value; };                              \
    return holds(x.x, y.x) * 0xFFFFu | holds(x.y, y.y) * 0xFFFF0000u;                       \
  }                                                                                         \
  NPUCI_API bool __hb##name##x2(Pair x, Pair y) { return __h##name##x2_mask(x, y) == ~0u; } \
  NPUCI_API Pair __h##name##x2(Pair x, Pair y) {                                            \
    const unsigned mask = __h##name##x2_mask(x, y);                                         \
    return Pair{T(mask & 1), T(mask >> 31)};                                                \
  }
#define NPUCI_COMPARE_ONE_IN(T, Pair, name) \
  NPUCI_API bool __h##name(T x, T y) { return __hb##name##x2(Pair{x, x}, Pair{y, y}); }
#define NPUCI_COMPARE(name, value) NPUCI_NARROW(COMPARE, name, value) NPUCI_NARROW(COMPARE_ONE, name)
#define NPUCI_OTHERS_IN(T, Pair, ...)                                                                      \
  NPUCI_API bool __hisnan(T x) { return isnan(static_cast<float>(x)); }                                    \
  NPUCI_API bool __hisinf(T x) { return isinf(static_cast<float>(x)); }                                    \
  NPUCI_API Pair __isnanx2(Pair x) { return Pair{T(__hisnan(x.x)), T(__hisnan(x.y))}; }                    \
  NPUCI_API Pair __hcmadd(Pair x, Pair y, Pair z) {                                                        \
    return Pair{__hfma(__hneg(x.y), y.y, __hfma(x.x, y.x, z.x)), __hfma(x.y, y.x, __hfma(x.x, y.y, z.y))}; \
  }
#define NPUCI_NARROW(FORM, ...) \
  NPUCI_##FORM##_IN(half, half2, __VA_ARGS__) NPUCI_##FORM##_IN(bfloat16_t, bfloat16x2_t, __VA_ARGS__)
#define NPUCI_AS_FLOAT(name) NPUCI_NARROW(UNARY, h##name, h2##name, name##f(a))

// clang-format off
NPUCI_AS_FLOAT(sin) NPUCI_AS_FLOAT(cos) NPUCI_AS_FLOAT(tanh) NPUCI_AS_FLOAT(exp) NPUCI_AS_FLOAT(exp2)
NPUCI_AS_FLOAT(exp10) NPUCI_AS_FLOAT(log) NPUCI_AS_FLOAT(log2) NPUCI_AS_FLOAT(log10) NPUCI_AS_FLOAT(sqrt)
NPUCI_AS_FLOAT(rsqrt) NPUCI_AS_FLOAT(floor) NPUCI_AS_FLOAT(ceil) NPUCI_AS_FLOAT(rint) NPUCI_AS_FLOAT(trunc)
NPUCI_NARROW(UNARY, hrcp, h2rcp, 1 / a)
NPUCI_NARROW(UNARY, __habs, __habsx2, fabsf(a))
NPUCI_NARROW(UNARY, __hneg, __hnegx2, -a)
NPUCI_NARROW(BINARY, __hadd, __haddx2, a + b)
NPUCI_NARROW(BINARY, __hsub, __hsubx2, a - b)
NPUCI_NARROW(BINARY, __hmul, __hmulx2, a * b)
NPUCI_NARROW(BINARY, __hdiv, __hdivx2, a / b)
NPUCI_NARROW(BINARY, __hmax, __hmaxx2, fmaxf(a, b))
NPUCI_NARROW(BINARY, __hmin, __hminx2, fminf(a, b))
NPUCI_NARROW(BINARY, __hmax_nan, __hmaxx2_nan, a != a || b != b ? a + b : fmaxf(a, b))
NPUCI_NARROW(BINARY, __hmin_nan, __hminx2_nan, a != a || b != b ? a + b : fminf(a, b))
NPUCI_NARROW(TERNARY, __hfma, __hfmax2, a)
NPUCI_NARROW(TERNARY, __hfma_relu, __hfmax2_relu, a < 0 ? 0 : a)
NPUCI_COMPARE(eq, a == b) NPUCI_COMPARE(equ, !(a < b || a > b)) NPUCI_COMPARE(neu, a != b)
NPUCI_COMPARE(lt, a < b) NPUCI_COMPARE(ltu, !(a >= b)) NPUCI_COMPARE(le, a <= b) NPUCI_COMPARE(leu, !(a > b))
NPUCI_COMPARE(gt, a > b) NPUCI_COMPARE(gtu, !(a <= b)) NPUCI_COMPARE(ge, a >= b) NPUCI_COMPARE(geu, !(a < b))
NPUCI_NARROW(COMPARE, ne, a < b || a > b) NPUCI_COMPARE_ONE_IN(bfloat16_t, bfloat16x2_t, ne)
// The documentation has a NaN unequal for this form alone.
NPUCI_API bool __hne(half x, half y) { return __hneu(x, y); }
NPUCI_NARROW(OTHERS)
// clang-format on

#undef NPUCI_AS_FLOAT
#undef NPUCI_NARROW
#undef NPUCI_OTHERS_IN
#undef NPUCI_COMPARE
#undef NPUCI_COMPARE_ONE_IN
#undef NPUCI_COMPARE_IN
#undef NPUCI_TERNARY_IN
#undef NPUCI_BINARY_IN
#undef NPUCI_UNARY_IN
