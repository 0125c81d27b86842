// Integer functions of SIMT threads, and division by a multiplication.
#pragma once

#include "npuci/scalar/arithmetic.h"

// The C library has some of these names, and which ones depends on its release. With this attribute ours are other
// overloads, and the better ones, whatever a kernel includes.
#define NPUCI_OWN NPUCI_API __attribute__((enable_if(true, "")))

namespace npuci::simt {

template <class T>
NPUCI_API T HighProduct(T a, T b) {
  using Wide = std::conditional_t<sizeof(T) == 8, std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>,
                                  std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>;
  return static_cast<T>(static_cast<Wide>(a) * b >> sizeof(T) * 8);
}

}  // namespace npuci::simt

template <class T>
NPUCI_API T __brev(T x) {
  return __builtin_bitreverse64(x) >> (64 - sizeof(T) * 8);
}
template <class T>
NPUCI_API int __clz(T x) {
  const std::make_unsigned_t<decltype(+x)> bits = x;
  return AscendC::CountLeadingZero(bits) - (64 - sizeof(bits) * 8);
}
template <class T>
NPUCI_API int __popc(T x) {
  return __builtin_popcountll(static_cast<std::make_unsigned_t<decltype(+x)>>(x));
}
NPUCI_API int __ffs(long long x) { return __builtin_ffsll(x); }
NPUCI_API unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
  const uint64_t bytes = uint64_t{y} << 32 | x;
  unsigned chosen = 0;
  for (int i = 0; i < 4; ++i) chosen |= (bytes >> (selector >> 4 * i & 7) * 8 & 0xFF) << 8 * i;
  return chosen;
}

NPUCI_API int __mulhi(int x, int y) { return npuci::simt::HighProduct(x, y); }
NPUCI_API unsigned __umulhi(unsigned x, unsigned y) { return npuci::simt::HighProduct(x, y); }
NPUCI_API long long __mul64hi(long long x, long long y) { return npuci::simt::HighProduct(x, y); }
NPUCI_API unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return npuci::simt::HighProduct(x, y);
}
NPUCI_API long long __mul_i32toi64(int x, int y) { return static_cast<long long>(x) * y; }
NPUCI_API unsigned long long __mul_i32toi64(unsigned x, unsigned y) { return static_cast<unsigned long long>(x) * y; }
NPUCI_API int __mul24(int x, int y) { return (x << 8 >> 8) * (y << 8 >> 8); }
NPUCI_API unsigned __umul24(unsigned x, unsigned y) { return (x & 0xFFFFFF) * (y & 0xFFFFFF); }
NPUCI_API int __hadd(int x, int y) { return (int64_t{x} + y) >> 1; }
NPUCI_API int __rhadd(int x, int y) { return (int64_t{x} + y + 1) >> 1; }
NPUCI_API unsigned __uhadd(unsigned x, unsigned y) { return (uint64_t{x} + y) >> 1; }
NPUCI_API unsigned __urhadd(unsigned x, unsigned y) { return (uint64_t{x} + y + 1) >> 1; }
NPUCI_API unsigned __sad(int x, int y, unsigned z) { return (x < y ? y - x : x - y) + z; }
NPUCI_API unsigned __usad(unsigned x, unsigned y, unsigned z) { return (x < y ? y - x : x - y) + z; }

NPUCI_OWN long labs(long x) { return x < 0 ? -x : x; }
NPUCI_OWN long long llabs(long long x) { return x < 0 ? -x : x; }
#define NPUCI_EXTREMES(prefix, T)                             \
  NPUCI_API T prefix##max(T x, T y) { return x < y ? y : x; } \
  NPUCI_API T prefix##min(T x, T y) { return y < x ? y : x; }
NPUCI_EXTREMES(u, unsigned)
NPUCI_EXTREMES(ll, long long)
NPUCI_EXTREMES(ull, unsigned long long)
#undef NPUCI_EXTREMES

namespace AscendC {

template <class T>
NPUCI_API void GetUintDivMagicAndShift(T& magic, T& shift, T divisor) {
  using Wide = unsigned __int128;
  shift = divisor == 0 ? 0 : 64 - CountLeadingZero(divisor - 1);
  magic = divisor == 0 ? 0 : (((Wide{1} << shift) - divisor) << sizeof(T) * 8) / divisor + 1;
}

namespace Simt {

// The sum wraps, as it does in a register, so the quotient is right for dividends in the lower half of the range.
template <class T>
NPUCI_API T UintDiv(T dividend, T magic, T shift) {
  return static_cast<T>(npuci::simt::HighProduct(dividend, magic) + dividend) >> shift;
}
template <class T>
NPUCI_API T MulHi(T x, T y) {
  return npuci::simt::HighProduct(x, y);
}
template <class T>
NPUCI_API T BytePerm(T x, T y, T selector) {
  return __byte_perm(x, y, selector);
}
#define NPUCI_BITS(Name, function) \
  template <class T>               \
  NPUCI_API auto Name(T x) {       \
    return function(x);            \
  }
NPUCI_BITS(Brev, __brev)
NPUCI_BITS(Clz, __clz)
NPUCI_BITS(Popc, __popc)
NPUCI_BITS(Ffs, __ffs)
#undef NPUCI_BITS

}  // namespace Simt
}  // namespace AscendC
