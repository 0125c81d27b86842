// Short vectors. Kernels declare some of them again as clang's vector types, so that is what they are.
#pragma once

#include "npuci/language/types.h"

#define NPUCI_VECTOR(name, T, count) typedef T name##count __attribute__((ext_vector_type(count)));
#define NPUCI_VECTORS(name, T)                                                  \
  NPUCI_VECTOR(name, T, 2)                                                      \
  NPUCI_VECTOR(name, T, 3)                                                      \
  NPUCI_VECTOR(name, T, 4)                                                      \
  NPUCI_API name##2 make_##name##2(T x, T y) { return name##2 {x, y}; }         \
  NPUCI_API name##3 make_##name##3(T x, T y, T z) { return name##3 {x, y, z}; } \
  NPUCI_API name##4 make_##name##4(T x, T y, T z, T w) { return name##4 {x, y, z, w}; }
NPUCI_VECTORS(char, signed char)
NPUCI_VECTORS(uchar, unsigned char)
NPUCI_VECTORS(short, short)
NPUCI_VECTORS(ushort, unsigned short)
NPUCI_VECTORS(int, int)
NPUCI_VECTORS(uint, unsigned)
NPUCI_VECTORS(long, long)
NPUCI_VECTORS(ulong, unsigned long)
NPUCI_VECTORS(longlong, long long)
NPUCI_VECTORS(ulonglong, unsigned long long)
NPUCI_VECTORS(float, float)
NPUCI_VECTOR(half, half, 2)
#undef NPUCI_VECTORS
#undef NPUCI_VECTOR

struct alignas(4) bfloat16x2_t {
  bfloat16_t x, y;
};

NPUCI_API half2 make_half2(half x, half y) { return half2{x, y}; }
NPUCI_API bfloat16x2_t make_bfloat162(bfloat16_t x, bfloat16_t y) { return {x, y}; }

namespace npuci::simt {

template <class T>
constexpr bool kIsPair = std::is_same_v<T, half2> || std::is_same_v<T, bfloat16x2_t>;

// Applies `function` to a scalar, or to each half of a pair.
template <class T, class Function>
NPUCI_API T Each(T a, T b, Function function) {
  if constexpr (kIsPair<T>) {
    using Element = std::conditional_t<std::is_same_v<T, half2>, half, bfloat16_t>;
    return T{Each<Element>(a.x, b.x, function), Each<Element>(a.y, b.y, function)};
  } else {
    return static_cast<T>(function(a, b));
  }
}

// Of a number and a NaN they give the number, and -0 counts as less than 0.
template <class T>
NPUCI_API T Larger(T a, T b) {
  return b != b || a > b || (a == b && __builtin_signbit(static_cast<float>(b))) ? a : b;
}
template <class T>
NPUCI_API T Smaller(T a, T b) {
  return b != b || a < b || (a == b && __builtin_signbit(static_cast<float>(a))) ? a : b;
}

}  // namespace npuci::simt
