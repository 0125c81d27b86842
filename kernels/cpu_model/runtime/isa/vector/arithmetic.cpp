// The arithmetic of the elementwise instructions and of the high-level functions.
#include <cmath>

#include "isa/vector/operation.h"
#include "npuci/arch3510/maths.h"

namespace npuci {
namespace {

constexpr uint8_t kPlain = Operation::kPlain;
constexpr uint8_t kAccumulates = Operation::kAccumulates;
constexpr uint8_t kOnBits = Operation::kOnBits;
constexpr uint8_t kOnWords = Operation::kOnBits | Operation::kOnWords;
constexpr uint8_t kHighLevel = Operation::kHighLevel;

constexpr Types kSignedIntegers = TypesOf(Type::kInt8, Type::kInt16, Type::kInt32, Type::kInt64);
constexpr Types kNumbers = kReals | kIntegers | kComplexes;
constexpr Types kTruths = kReals | kIntegers | TypesOf(Type::kBool);

// A NaN on either side wins, and +0 is above -0.
template <class T>
T Larger(T a, T b) {
  if constexpr (std::is_same_v<T, float>) return a != a || a > b || (a == b && std::signbit(b)) ? a : b;
  return std::max(a, b);
}
template <class T>
T Smaller(T a, T b) {
  if constexpr (std::is_same_v<T, float>) return a != a || a < b || (a == b && std::signbit(a)) ? a : b;
  return std::min(a, b);
}
template <class T>
T Rectified(T value) {
  return Larger<T>(value, 0);
}

template <class T>
T Magnitude(T value) {
  if constexpr (std::is_same_v<T, float>) return std::fabs(value);
  return value > 0 ? value : -value;
}

template <class T>
T Quotient(T a, T b) {
  if constexpr (std::is_integral_v<T>) return b == 0 ? T(-1) : std::is_signed_v<T> && b == T(-1) ? -a : a / b;
  return a / b;
}

template <class T>
constexpr uint64_t kWidth = sizeof(T) * 8;
template <class T>
T ShiftedLeft(T value, T bits) {
  return static_cast<uint64_t>(bits) >= kWidth<T> ? 0 : static_cast<uint64_t>(value) << bits;
}
template <class T>
T ShiftedRight(T value, T bits) {
  return static_cast<uint64_t>(bits) >= kWidth<T> ? value >> (kWidth<T> - 1) >> 1 : value >> bits;
}

template <class T>
T Raised(T base, T exponent) {
  if constexpr (std::is_integral_v<T>) {
    if (std::is_signed_v<T> && exponent >> (kWidth<T> - 1) && Magnitude(base) != 1) return 0;
    T result = 1;
    for (std::make_unsigned_t<T> left = exponent; left != 0; left >>= 1, base *= base) result *= left & 1 ? base : 1;
    return result;
  }
  return std::pow(base, exponent);
}

double Digamma(double x) {
  if (x <= 0 && x == std::floor(x)) return x == 0 ? std::copysign(INFINITY, -x) : NAN;
  if (x < 0) return Digamma(1 - x) - M_PI / std::tan(M_PI * x);
  double sum = 0;
  for (; x < 10; ++x) sum -= 1 / x;
  const double r = 1 / (x * x);
  return sum + std::log(x) - 0.5 / x - r * (1. / 12 - r * (1. / 120 - r * (1. / 252 - r / 240)));
}

// e to the x, as 2^k times a series in the rest. Unlike a call of the C library, a loop of these is vectorised.
float Exponential(float x) {
  constexpr double kRounder = 0x1.8p52;  // Adding it leaves the nearest integer in the low bits.
  const double bounded = x > 100 ? 100 : x < -110 ? -110 : x, shifted = bounded * M_LOG2E + kRounder;
  const double r = bounded - (shifted - kRounder) * M_LN2;
  const double high = 1. / 120 + r * (1. / 720 + r * (1. / 5040 + r * (1. / 40320 + r * (1. / 362880))));
  const double series = 1 + r * (1 + r * (1. / 2 + r * (1. / 6 + r * (1. / 24 + r * high))));
  return series * __builtin_bit_cast(double, (__builtin_bit_cast(uint64_t, shifted) + 1023) << 52);
}

float Logistic(float x) { return 1 / (1 + Exponential(-x)); }

}  // namespace

NPUCI_ON_NUMBERS(Abs, Takes(kFloats, kSignedIntegers), kPlain, Magnitude(a));
NPUCI_ON_FLOATS(Exp, kFloats, kPlain, Exponential(a));
NPUCI_ON_FLOATS(Ln, kFloats, kPlain, std::log(a));
NPUCI_ON_NUMBERS(Reciprocal, Takes(kFloats, kInt64s), kPlain, Quotient<T>(1, a));
NPUCI_ON_NUMBERS(Relu, Takes(kFloats | TypesOf(Type::kInt32), TypesOf(Type::kInt64)), kPlain, Rectified(a));
NPUCI_ON_FLOATS(Rsqrt, kFloats, kPlain, 1 / std::sqrt(a));
NPUCI_ON_FLOATS(Sqrt, kFloats, kPlain, std::sqrt(a));

NPUCI_ON_COMPLEX_TOO(Add, Takes(kSigned, kNumbers), kPlain, a + b);
NPUCI_ON_COMPLEX_TOO(Adds, Takes(kSigned, kNumbers), kPlain, a + b);
NPUCI_ON_COMPLEX_TOO(Sub, Takes(kSigned, kNumbers), kPlain, a - b);
NPUCI_ON_COMPLEX_TOO(Mul, Takes(kSigned, kNumbers & ~kInt8s), kPlain, a* b);
NPUCI_ON_COMPLEX_TOO(Muls, Takes(kSigned, kNumbers & ~kInt8s), kPlain, a* b);
NPUCI_ON_COMPLEX_TOO(Div, Takes(kFloats, (kIntegers & ~kInt8s) | kComplexes), kPlain, Quotient(a, b));
NPUCI_ON_NUMBERS(Max, Takes(kSigned, kReals | kIntegers), kPlain, Larger(a, b));
NPUCI_ON_NUMBERS(Maxs, Takes(kSigned, kReals | kIntegers), kPlain, Larger(a, b));
NPUCI_ON_NUMBERS(Min, Takes(kSigned, kReals | kIntegers), kPlain, Smaller(a, b));
NPUCI_ON_NUMBERS(Mins, Takes(kSigned, kReals | kIntegers), kPlain, Smaller(a, b));
NPUCI_ON_FLOATS(LeakyRelu, kFloats, kPlain, a < 0 ? a * b : a);

NPUCI_ON_NUMBERS(AddRelu, Takes(kFloats | TypesOf(Type::kInt16), kInt64s), kPlain, Rectified<T>(a + b));
NPUCI_ON_NUMBERS(SubRelu, Takes(kFloats | TypesOf(Type::kInt16), kInt64s), kPlain, Rectified<T>(a - b));
NPUCI_ON_FLOATS(AddReluCast, kFloats | TypesOf(Type::kInt16), kPlain, Rectified(a + b));
NPUCI_ON_FLOATS(SubReluCast, kFloats | TypesOf(Type::kInt16), kPlain, Rectified(a - b));
NPUCI_ON_FLOATS(MulCast, TypesOf(Type::kHalf), kPlain, a* b);
NPUCI_ON_NUMBERS(Axpy, Takes(kFloats, kReals | kInt64s), kAccumulates, a* b + d);
NPUCI_ON_NUMBERS(MulAddDst, Takes(kFloats, kReals | kInt64s), kAccumulates, a* b + d);
NPUCI_ON_NUMBERS(FusedMulAdd, Takes(kFloats, kReals | kInt64s), kAccumulates, a* d + b);
NPUCI_ON_NUMBERS(FusedMulAddRelu, Takes(kFloats, kInt64s), kAccumulates, Rectified(a* d + b));
NPUCI_ON_NUMBERS(MulAddRelu, Takes(kFloats, kInt64s), kAccumulates, Rectified(a* d + b));

NPUCI_ON_INTEGERS(And, kAllTypes, kOnWords, a& b);
NPUCI_ON_INTEGERS(Or, kAllTypes, kOnWords, a | b);
NPUCI_ON_INTEGERS(Not, kAllTypes, kOnWords, ~a);
NPUCI_ON_INTEGERS(ShiftLeft, Takes(kInt16s | kInt32s, kIntegers), kPlain, ShiftedLeft(a, b));
NPUCI_ON_INTEGERS(ShiftRight, Takes(kInt16s | kInt32s, kIntegers), kPlain, ShiftedRight(a, b));
NPUCI_ON_INTEGERS(RoundingShiftRight, kInt16s | kInt32s, kPlain,
                  ShiftedRight(a, b) + (std::is_signed_v<T> && b > 0 ? ShiftedRight<T>(a, b - 1) & 1 : 0));
NPUCI_ON_INTEGERS(Copy, Takes(kMovable, kAllTypes), kOnBits | Operation::kCountsEachRepeat, a);
NPUCI_ON_INTEGERS(Duplicate, Takes(kMovable, kAllTypes), kOnBits, b);

NPUCI_ON_FLOATS(Acos, kFloats, kHighLevel, std::acos(a));
NPUCI_ON_FLOATS(Acosh, kFloats, kHighLevel, std::acosh(a));
NPUCI_ON_FLOATS(Asin, kFloats, kHighLevel, std::asin(a));
NPUCI_ON_FLOATS(Asinh, kFloats, kHighLevel, std::asinh(a));
NPUCI_ON_FLOATS(Atan, kFloats, kHighLevel, std::atan(a));
NPUCI_ON_FLOATS(Atanh, kFloats, kHighLevel, std::atanh(a));
NPUCI_ON_FLOATS(Ceil, kFloats, kHighLevel, std::ceil(a));
NPUCI_ON_FLOATS(ClampMax, kFloats, kHighLevel, Smaller(a, b));
NPUCI_ON_FLOATS(ClampMin, kFloats, kHighLevel, Larger(a, b));
NPUCI_ON_FLOATS(Cos, kFloats, kHighLevel, std::cos(a));
NPUCI_ON_FLOATS(Cosh, kFloats, kHighLevel, std::cosh(a));
NPUCI_ON_FLOATS(Digamma, kFloats, kHighLevel, Digamma(a));
NPUCI_ON_FLOATS(Erf, kFloats, kHighLevel, std::erf(a));
NPUCI_ON_FLOATS(Erfc, kFloats, kHighLevel, std::erfc(a));
NPUCI_ON_FLOATS(FasterGelu, kFloats, kHighLevel, a* Logistic(1.702f * a));
NPUCI_ON_FLOATS(Floor, kFloats, kHighLevel, std::floor(a));
NPUCI_ON_FLOATS(Fmod, kFloats, kHighLevel, std::fmod(a, b));
NPUCI_ON_FLOATS(Frac, kFloats, kHighLevel, a - std::trunc(a));
NPUCI_ON_FLOATS(Gelu, kFloats, kHighLevel, a* Logistic(1.5957691f * (a + 0.044715f * a * a * a)));
NPUCI_ON_FLOATS(Lgamma, kFloats, kHighLevel, std::lgamma(a));
NPUCI_ON_FLOATS(Log, kFloats, kHighLevel, std::log(a));
NPUCI_ON_FLOATS(Log10, kFloats, kHighLevel, std::log10(a));
NPUCI_ON_FLOATS(Log2, kFloats, kHighLevel, std::log2(a));
NPUCI_ON_NUMBERS(Power, Takes(kFloats | TypesOf(Type::kInt32), kReals | kIntegers), kHighLevel, Raised(a, b));
NPUCI_ON_FLOATS(Round, kFloats, kHighLevel, std::rint(a));
NPUCI_ON_FLOATS(Sigmoid, kFloats, kHighLevel, Logistic(a));
NPUCI_ON_NUMBERS(Sign, Takes(kFloats, TypesOf(Type::kInt64)), kHighLevel, (a > 0) - (a < 0));
NPUCI_ON_FLOATS(Silu, kFloats, kHighLevel, a* Logistic(a));
NPUCI_ON_FLOATS(Sin, kFloats, kHighLevel, std::sin(a));
NPUCI_ON_FLOATS(Sinh, kFloats, kHighLevel, std::sinh(a));
NPUCI_ON_FLOATS(Swish, kFloats, kHighLevel, a* Logistic(a* b));
NPUCI_ON_FLOATS(Tan, kFloats, kHighLevel, std::tan(a));
NPUCI_ON_FLOATS(Tanh, kFloats, kHighLevel, std::tanh(a));
NPUCI_ON_FLOATS(Trunc, kFloats, kHighLevel, std::trunc(a));
NPUCI_ON_INTEGERS(Xor, Takes(kInt16s, kIntegers), kHighLevel, a ^ b);

// Only npuArch 3510 declares these.
NPUCI_ON_NUMBERS(Neg, kFloats | kSignedIntegers, kPlain, -a);
NPUCI_ON_COMPLEX_TOO(Subs, kNumbers & ~kInt8s, kPlain, a - b);
NPUCI_ON_COMPLEX_TOO(Divs, kFloats | kInt64s | kComplexes, kPlain, Quotient(a, b));
NPUCI_ON_NUMBERS(AbsSub, kFloats, kPlain, Magnitude<T>(a - b));
NPUCI_ON_FLOATS(ExpSub, kFloats, kPlain, Exponential(a - b));
NPUCI_ON_FLOATS(MulsCast, TypesOf(Type::kFloat), kPlain, a* b);
NPUCI_ON_FLOATS(Prelu, kFloats, kPlain, a > 0 ? a : a * b);
NPUCI_ON_INTEGERS(Ands, kInt16s | kInt64s, kPlain, a& b);
NPUCI_ON_INTEGERS(Ors, kInt16s | kInt64s, kPlain, a | b);
NPUCI_ON_INTEGERS(BitwiseAnd, kIntegers, kHighLevel, a& b);
NPUCI_ON_INTEGERS(BitwiseNot, kIntegers, kHighLevel, ~a);
NPUCI_ON_INTEGERS(BitwiseOr, kIntegers, kHighLevel, a | b);
NPUCI_ON_INTEGERS(BitwiseXor, kIntegers, kHighLevel, a ^ b);
NPUCI_ON_FLOATS(Hypot, kReals, kHighLevel, std::hypot(a, b));
NPUCI_ON_FLOATS(IsFinite, kReals, kHighLevel, std::isfinite(a));
NPUCI_ON_FLOATS(IsInf, kFloats, kHighLevel, std::isinf(a));
NPUCI_ON_FLOATS(IsNan, kFloats, kHighLevel, std::isnan(a));
NPUCI_ON_NUMBERS(LogicalAnd, kTruths, kHighLevel, a != 0 && b != 0);
NPUCI_ON_NUMBERS(LogicalNot, kTruths, kHighLevel, a == 0);
NPUCI_ON_NUMBERS(LogicalOr, kTruths, kHighLevel, a != 0 || b != 0);
NPUCI_ON_NUMBERS(LogicalXor, kTruths, kHighLevel, (a != 0) != (b != 0));
NPUCI_ON_FLOATS(Rint, kFloats, kHighLevel, std::rint(a));

}  // namespace npuci
