// An elementwise operation: its arithmetic, and the types that it takes.
#pragma once

#include "isa/instruction.h"
#include "isa/numbers/numbers.h"
#include "npuci/vector/compare.h"

namespace npuci {

constexpr Types kFloats = TypesOf(Type::kHalf, Type::kFloat);
constexpr Types kInt8s = TypesOf(Type::kInt8, Type::kUint8);
constexpr Types kInt16s = TypesOf(Type::kInt16, Type::kUint16);
constexpr Types kInt32s = TypesOf(Type::kInt32, Type::kUint32);
constexpr Types kInt64s = TypesOf(Type::kInt64, Type::kUint64);
constexpr Types kSigned = kFloats | TypesOf(Type::kInt16, Type::kInt32);
constexpr Types kMovable = kFloats | kInt16s | kInt32s | TypesOf(Type::kBfloat16);

constexpr Types kIntegers = kInt16s | kInt32s | TypesOf(Type::kInt8, Type::kUint8, Type::kInt64, Type::kUint64);
constexpr Types kReals = kFloats | TypesOf(Type::kBfloat16);
constexpr Types kComplexes = TypesOf(Type::kComplex32, Type::kComplex64);

struct ComplexNumber {
  float real, imag;

  ComplexNumber operator+(ComplexNumber b) const { return {real + b.real, imag + b.imag}; }
  ComplexNumber operator-(ComplexNumber b) const { return {real - b.real, imag - b.imag}; }
  ComplexNumber operator*(ComplexNumber b) const {
    return {real * b.real - imag * b.imag, real * b.imag + imag * b.real};
  }
  // In double precision, so that no step overflows before the result does.
  ComplexNumber operator/(ComplexNumber b) const {
    const double x = b.real, y = b.imag, norm = x * x + y * y;
    if (norm == 0) return {real / 0.f, imag / 0.f};
    return {static_cast<float>((real * x + imag * y) / norm), static_cast<float>((imag * x - real * y) / norm)};
  }
};

struct Operation {
  // A loop reads `dst` too if the operation accumulates.
  using Loop = void (*)(void* dst, const void* src0, const void* src1, int64_t count);
  enum Traits : uint8_t {
    kPlain = 0,
    kAccumulates = 1,
    kOnBits = 2,   // It takes any type as unsigned integers of the same width.
    kOnWords = 4,  // See arch::kBitwiseOnWords.
    kHighLevel = 8,
    kCountsEachRepeat = 16,  // In counter mode the mask counts the lanes of each repeat, and not of all.
  };

  const char* name;
  Takes sources;
  uint8_t traits;
  Loop onFloats;
  Loop (*onIntegers)(Type type);
  Loop onComplex;
};

// `F` is a function object that maps (dst, src0, src1) to the new dst.
template <class F, class T>
void Loop(void* dst, const void* src0, const void* src1, int64_t count) {
  T* out = static_cast<T*>(dst);
  const T *a = static_cast<const T*>(src0), *b = static_cast<const T*>(src1);
  for (int64_t i = 0; i < count; ++i) out[i] = static_cast<T>(F{}(out[i], a[i], b[i]));
}

template <class F>
Operation::Loop IntegerLoop(Type type) {
  Operation::Loop loop = nullptr;
  WithInteger(type, [&](auto zero) { loop = Loop<F, decltype(zero)>; });
  return loop;
}

// Gives one byte for each lane. With a step of 0, `b` is a scalar.
void CompareElements(Type type, AscendC::CMPMODE mode, const uint8_t* a, const uint8_t* b, int64_t step, int64_t count,
                     uint8_t* results);
// The hardware adds neighbours in a binary tree, and rounds each sum to the element type. `values` is used up.
float TreeSum(Type type, float* values, int64_t count);

}  // namespace npuci

// Defines an operation from an expression in `a` and `b`, the sources, and `d`, the destination's old value.
#define NPUCI_DEFINE(Name, types, traits, floats, integers, complex, ...)                     \
  struct Name##Function {                                                                     \
    template <class T>                                                                        \
    auto operator()([[maybe_unused]] T d, [[maybe_unused]] T a, [[maybe_unused]] T b) const { \
      return __VA_ARGS__;                                                                     \
    }                                                                                         \
  };                                                                                          \
  const Operation k##Name = {#Name, types, traits, floats, integers, complex}
#define NPUCI_ON_FLOATS(Name, types, traits, ...) \
  NPUCI_DEFINE(Name, types, traits, (Loop<Name##Function, float>), nullptr, nullptr, __VA_ARGS__)
#define NPUCI_ON_INTEGERS(Name, types, traits, ...) \
  NPUCI_DEFINE(Name, types, traits, nullptr, IntegerLoop<Name##Function>, nullptr, __VA_ARGS__)
#define NPUCI_ON_NUMBERS(Name, types, traits, ...) \
  NPUCI_DEFINE(Name, types, traits, (Loop<Name##Function, float>), IntegerLoop<Name##Function>, nullptr, __VA_ARGS__)
#define NPUCI_ON_COMPLEX_TOO(Name, types, traits, ...)                                          \
  NPUCI_DEFINE(Name, types, traits, (Loop<Name##Function, float>), IntegerLoop<Name##Function>, \
               (Loop<Name##Function, ComplexNumber>), __VA_ARGS__)
