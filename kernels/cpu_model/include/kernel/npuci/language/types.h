// Element types.
#pragma once

#include <type_traits>

#include "npuci/language/dialect.h"

using half = _Float16;
using float16_t = half;
using float32_t = float;

namespace npuci {

template <class T>
constexpr bool kIsNumber = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, half>;

constexpr uint16_t RoundToBfloat16(float value) {
  const auto bits = __builtin_bit_cast(uint32_t, value);
  return static_cast<uint16_t>(value != value ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

constexpr float WidenBfloat16(uint16_t bits) { return __builtin_bit_cast(float, uint32_t{bits} << 16); }

// The vendor's compiler has these types built in, so kernels also reach them through volatile pointers. As templates,
// these members leave the type trivial.
#define NPUCI_VOLATILE(Name, ...)                             \
  template <class = void>                                     \
  NPUCI_API Name(const volatile Name& other) : __VA_ARGS__ {} \
  template <class = void>                                     \
  NPUCI_API Name operator=(Name other) volatile {             \
    return const_cast<Name&>(*this) = other;                  \
  }

// A type that kernels move and convert with instructions, and have no scalar arithmetic for.
template <int kId>
struct Code {
  uint8_t bits;
  Code() = default;
  template <class T, std::enable_if_t<kIsNumber<T>, int> = 0>
  constexpr Code(T value) : bits(static_cast<uint8_t>(value)) {}
  NPUCI_VOLATILE(Code, bits(other.bits))
};

}  // namespace npuci

struct bfloat16_t {
  uint16_t bits;

  bfloat16_t() = default;
  template <class T, std::enable_if_t<npuci::kIsNumber<T>, int> = 0>
  NPUCI_API constexpr bfloat16_t(T value) : bits(npuci::RoundToBfloat16(static_cast<float>(value))) {}
  NPUCI_API constexpr operator float() const { return npuci::WidenBfloat16(bits); }
  NPUCI_API operator float() const volatile { return npuci::WidenBfloat16(bits); }
  NPUCI_VOLATILE(bfloat16_t, bits(other.bits))
#define NPUCI_X(sign)                                                                                  \
  NPUCI_API constexpr bfloat16_t& operator sign## = (float other) { return *this = *this sign other; } \
  NPUCI_API bfloat16_t operator sign## = (float other) volatile { return *this = *this sign other; }
  NPUCI_X(+) NPUCI_X(-) NPUCI_X(*) NPUCI_X(/)
#undef NPUCI_X
};

// The vendor's compiler has it built in, and kernels also use that name.
#define __bf16 bfloat16_t

using fp8_e4m3fn_t = npuci::Code<0>;
using fp8_e5m2_t = npuci::Code<1>;
using fp8_e8m0_t = npuci::Code<2>;
using hifloat8_t = npuci::Code<3>;
using fp4x2_e2m1_t = npuci::Code<4>;
using fp4x2_e1m2_t = npuci::Code<5>;

namespace AscendC {

using int4b_t = npuci::Code<6>;

template <class T>
struct Complex {
  using EleType = T;
  T real, imag;

  Complex() = default;
  template <class U, std::enable_if_t<npuci::kIsNumber<U>, int> = 0>
  constexpr Complex(U realPart, U imagPart = 0) : real(realPart), imag(imagPart) {}
  NPUCI_VOLATILE(Complex, real(other.real), imag(other.imag))
  constexpr bool operator==(const Complex& other) const { return real == other.real && imag == other.imag; }
};

}  // namespace AscendC

using AscendC::int4b_t;
using int4x2_t = int4b_t;
// Operators for npuArch 2201 define these names themselves.
#if __NPU_ARCH__ != 2201
using complex32 = AscendC::Complex<half>;
using complex64 = AscendC::Complex<float>;
// The compiler's own names.
using float8_e4m3_t = fp8_e4m3fn_t;
using float8_e5m2_t = fp8_e5m2_t;
using float8_e8m0_t = fp8_e8m0_t;
namespace AscendC {
using ::fp8_e8m0_t;
}
using float4_e2m1x2_t = fp4x2_e2m1_t;
using float4_e1m2x2_t = fp4x2_e1m2_t;
#endif

namespace npuci {

using complex32 = AscendC::Complex<half>;
using complex64 = AscendC::Complex<float>;

// clang-format off
#define NPUCI_TYPES(X)                                                                            \
  X(kBool, bool, bits::kBool) X(kInt4, int4b_t, bits::kInt4)                                      \
  X(kInt8, int8_t, bits::kInt8) X(kUint8, uint8_t, bits::kUint8)                                  \
  X(kInt16, int16_t, bits::kInt16) X(kUint16, uint16_t, bits::kUint16)                            \
  X(kInt32, int32_t, bits::kInt32) X(kUint32, uint32_t, bits::kUint32)                            \
  X(kInt64, int64_t, bits::kInt64) X(kUint64, uint64_t, bits::kUint64)                            \
  X(kHalf, half, bits::kFloat16) X(kBfloat16, bfloat16_t, bits::kBfloat16)                        \
  X(kFloat, float, bits::kFloat32) X(kDouble, double, bits::kFloat64)                             \
  X(kComplex32, complex32, bits::kComplex32) X(kComplex64, complex64, bits::kComplex64)           \
  X(kFloat8E4M3, fp8_e4m3fn_t, bits::kFloat8E4M3Fn) X(kFloat8E5M2, fp8_e5m2_t, bits::kFloat8E5M2) \
  X(kFloat8E8M0, fp8_e8m0_t, bits::kFloat8E8M0) X(kHiFloat8, hifloat8_t, bits::kHifloat8)         \
  X(kFloat4E2M1, fp4x2_e2m1_t, bits::kFloat4E2M1) X(kFloat4E1M2, fp4x2_e1m2_t, bits::kFloat4E1M2)

enum class Type : uint8_t {
#define NPUCI_X(name, type, bits) name,
  NPUCI_TYPES(NPUCI_X) kOther
#undef NPUCI_X
};
// clang-format on

template <class T>
inline constexpr Type kTypeOf = Type::kOther;
template <class T>
inline constexpr int kBitsOf = sizeof(T) * 8;
#define NPUCI_X(name, type, bits)                   \
  template <>                                       \
  inline constexpr Type kTypeOf<type> = Type::name; \
  template <>                                       \
  inline constexpr int kBitsOf<type> = bits;
NPUCI_TYPES(NPUCI_X)
#undef NPUCI_X

// A scalar operand of any element type, as its bytes.
template <class T>
NPUCI_API uint64_t BitsOfScalar(const T& value) {
  static_assert(sizeof(T) <= sizeof(uint64_t));
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(T));
  return bits;
}

template <class T>
NPUCI_API T ScalarOfBits(uint64_t bits) {
  T value;
  __builtin_memcpy(&value, &bits, sizeof(T));
  return value;
}

template <class T>
struct Identity {
  using type = T;
};
// A parameter that takes no part in deducing T.
template <class T>
using Given = typename Identity<T>::type;

}  // namespace npuci
