// Scalar conversions and arithmetic.
#pragma once

#include "npuci/vector/elementwise.h"

namespace npuci {
NPUCI_CALL float RoundFloat(float value, Type to, AscendC::RoundMode mode);
NPUCI_CALL float DecodeFloat(Type type, uint8_t code);
}  // namespace npuci

// The vendor's compiler builds these in. The empty pack makes any function of the operator's own a better match.
template <class A, class B, class... None>
NPUCI_API constexpr auto min(A a, B b, None...) -> std::decay_t<decltype(b < a ? b : a)> {
  return b < a ? b : a;
}
template <class A, class B, class... None>
NPUCI_API constexpr auto max(A a, B b, None...) -> std::decay_t<decltype(a < b ? b : a)> {
  return a < b ? b : a;
}
template <class T, class... None, std::enable_if_t<npuci::kIsNumber<T>, int> = 0>
NPUCI_API constexpr T abs(T value, None...) {
  return value <= 0 ? 0 - value : value;
}
template <class T, class... None, std::enable_if_t<npuci::kIsNumber<T>, int> = 0>
NPUCI_API T sqrt(T value, None...) {
  return static_cast<T>(__builtin_sqrt(static_cast<double>(value)));
}

namespace AscendC {

NPUCI_API float ToFloat(const bfloat16_t& value) { return value; }
NPUCI_API bfloat16_t ToBfloat16(const float& value) { return value; }
NPUCI_API float Cast(const bfloat16_t& value) { return value; }
template <class T, class = decltype(T::bits)>
NPUCI_API float ToFloat(const T& value) {
  if constexpr (sizeof(T) == 1)
    return npuci::DecodeFloat(npuci::kTypeOf<T>, value.bits);
  else
    return value;
}
template <int kId>
NPUCI_API float Cast(npuci::Code<kId> value) {
  return ToFloat(value);
}
NPUCI_API bfloat16_t Cast(const float& value) { return value; }
template <class From, class To, RoundMode mode>
NPUCI_API To ScalarCast(From value) {
  return static_cast<To>(npuci::RoundFloat(value, npuci::kTypeOf<To>, mode));
}
template <class From, class To, RoundMode mode>
NPUCI_API To Cast(From value) {
  return ScalarCast<From, To, mode>(value);
}

template <class T, class Bits = uint64_t>
NPUCI_API Bits GetScalarBitcodeValue(T value) {
  return npuci::ScalarOfBits<Bits>(npuci::BitsOfScalar(value));
}

NPUCI_API constexpr int32_t CeilDivision(int32_t a, int32_t b) { return b == 0 ? 0 : (a + b - 1) / b; }
NPUCI_API constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
NPUCI_API constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }
NPUCI_API constexpr uint32_t ConstCeil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
template <class A, class B, class... None, std::enable_if_t<npuci::kIsNumber<A> && npuci::kIsNumber<B>, int> = 0>
NPUCI_API constexpr auto Ceil(A a, B b, None...) {
  return b == 0 ? 0 : (a + b - 1) / b;
}

template <int bit>
NPUCI_API int64_t GetBitCount(uint64_t value) {
  return __builtin_popcountll(bit ? value : ~value);
}
template <int bit>
NPUCI_API int64_t GetSFFValue(uint64_t value) {
  return __builtin_ffsll(bit ? value : ~value) - 1;
}
NPUCI_API int64_t CountLeadingZero(uint64_t value) { return value == 0 ? 64 : __builtin_clzll(value); }
NPUCI_API int64_t CountBitsCntSameAsSignBit(int64_t value) {
  return value == 0 || value == -1 ? -1 : __builtin_clrsbll(value);
}
template <int bit>
NPUCI_API int64_t ScalarGetCountOfValue(uint64_t value) {
  return GetBitCount<bit>(value);
}
template <int bit>
NPUCI_API int64_t ScalarGetSFFValue(uint64_t value) {
  return GetSFFValue<bit>(value);
}
NPUCI_API int64_t ScalarCountLeadingZero(uint64_t value) { return CountLeadingZero(value); }

template <class T>
NPUCI_API T ReadGmByPassDCache(T* address) {
  return *address;
}
template <class T>
NPUCI_API void WriteGmByPassDCache(T* address, T value) {
  *address = value;
}

}  // namespace AscendC

#if __NPU_ARCH__ == 3510
NPUCI_API int64_t bcnt0(uint64_t value) { return AscendC::GetBitCount<0>(value); }
NPUCI_API int64_t bcnt1(uint64_t value) { return AscendC::GetBitCount<1>(value); }
NPUCI_API int64_t sff0(uint64_t value) { return AscendC::GetSFFValue<0>(value); }
NPUCI_API int64_t sff1(uint64_t value) { return AscendC::GetSFFValue<1>(value); }
NPUCI_API int64_t clz(uint64_t value) { return AscendC::CountLeadingZero(value); }
#endif
