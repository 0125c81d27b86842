#include "npuci/reg/arithmetic.h"

#include <cmath>

#include "isa/reg/step.h"
#include "isa/vector/operation.h"
#include "npuci/arch3510/maths.h"

namespace npuci::reg {

struct Function {
  const char* name;
  const Operation& operation;
  Types types;
  // Unless its mode says otherwise, it takes subnormal operands and results as zero.
  bool flushes = false;
};

namespace {

constexpr Types kWideIntegers = kInt16s | kInt32s | kInt64s;
constexpr Types kOrdered = kIntegers | kReals;
constexpr Types kSignedReals = kSigned | TypesOf(Type::kInt8, Type::kInt64);

// A product of two floats is exact as a double, so the sum is rounded as a fused one is.
template <class T>
T Fused(T a, T b, T c) {
  if constexpr (std::is_same_v<T, float>) return static_cast<double>(a) * b + c;
  return a * b + c;
}

NPUCI_ON_NUMBERS(FusedWithDst, 0, Operation::kAccumulates, Fused(a, b, d));
NPUCI_ON_NUMBERS(FusedOnDst, 0, Operation::kAccumulates, Fused(d, a, b));

void Flush(Type type, Value& value) {
  const auto flush = [&](auto exponent) {
    using Bits = decltype(exponent);
    constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);
    Bits* const bits = value.As<Bits>();
    for (size_t i = 0; i < kBytes / sizeof(Bits); ++i) bits[i] = bits[i] & exponent ? bits[i] : bits[i] & kSign;
  };
  if (type == Type::kHalf) flush(uint16_t{0x7C00});
  if (type == Type::kFloat) flush(uint32_t{0x7F800000});
}

void Compute(const Operation& operation, Operand shape, Value& out, const Value& a, const Value& b) {
  Type type = shape.type;
  int count = shape.Lanes();
  if (operation.traits & Operation::kOnBits)
    WithWidth(8 * shape.width, [&](auto zero) { type = kTypeOf<decltype(zero)>; });
  if (const auto loop = operation.onIntegers ? operation.onIntegers(type) : nullptr) {
    return loop(out.bytes, a.bytes, b.bytes, count);
  }
  const bool complex = IsComplex(type);
  if (complex) {
    type = PartOf(type);
    count *= 2;
  }
  float buffers[3][kBytes];
  float* const results = type == Type::kFloat ? out.As<float>() : buffers[2];
  if (operation.traits & Operation::kAccumulates) Widen(type, out.bytes, count, results);
  const float *first = Widen(type, a.bytes, count, buffers[0]), *second = Widen(type, b.bytes, count, buffers[1]);
  complex ? operation.onComplex(results, first, second, count / 2) : operation.onFloats(results, first, second, count);
  if (type != Type::kFloat) Narrow(type, results, count, out.bytes, RoundMode::CAST_NONE, OverflowOf(type, false));
}

// A clean zero decides a conjunction, whatever the other operand holds. Kernels drop a tail's lanes that way.
void ClearWhereZero(Value& result, const Value& operand) {
  for (int byte = 0; byte < result.size; ++byte) {
    if (operand.bytes[byte] == 0 && operand.OriginOf(byte, 1) == kClean) result.origins[byte] = kClean;
  }
}

}  // namespace

#define NPUCI_REG_DEFINE(Name, operation, ...) const Function k##Name = {"Reg::" #Name, operation, __VA_ARGS__}
NPUCI_REG_DEFINE(Abs, npuci::kAbs, kSignedReals);
NPUCI_REG_DEFINE(Neg, npuci::kNeg, kSignedReals);
NPUCI_REG_DEFINE(Relu, npuci::kRelu, kFloats | TypesOf(Type::kInt32, Type::kInt64));
NPUCI_REG_DEFINE(Exp, npuci::kExp, kFloats, true);
NPUCI_REG_DEFINE(Ln, npuci::kLn, kFloats, true);
NPUCI_REG_DEFINE(Log, npuci::kLn, kFloats, true);
NPUCI_REG_DEFINE(Log2, npuci::kLog2, kFloats, true);
NPUCI_REG_DEFINE(Log10, npuci::kLog10, kFloats, true);
NPUCI_REG_DEFINE(Sqrt, npuci::kSqrt, kFloats, true);
NPUCI_REG_DEFINE(Add, npuci::kAdd, kOrdered | kComplexes);
NPUCI_REG_DEFINE(Adds, npuci::kAdd, kOrdered | kComplexes);
NPUCI_REG_DEFINE(Sub, npuci::kSub, kOrdered | kComplexes);
NPUCI_REG_DEFINE(Mul, npuci::kMul, kWideIntegers | kReals | kComplexes);
NPUCI_REG_DEFINE(Muls, npuci::kMul, kWideIntegers | kFloats | kComplexes);
NPUCI_REG_DEFINE(Div, npuci::kDiv, kWideIntegers | kFloats | kComplexes, true);
NPUCI_REG_DEFINE(Max, npuci::kMax, kOrdered);
NPUCI_REG_DEFINE(Maxs, npuci::kMax, kOrdered);
NPUCI_REG_DEFINE(Min, npuci::kMin, kOrdered);
NPUCI_REG_DEFINE(Mins, npuci::kMin, kOrdered);
NPUCI_REG_DEFINE(Prelu, npuci::kPrelu, kFloats);
NPUCI_REG_DEFINE(LeakyRelu, npuci::kLeakyRelu, kFloats);
NPUCI_REG_DEFINE(AbsSub, npuci::kAbsSub, kFloats | TypesOf(Type::kInt64));
NPUCI_REG_DEFINE(ExpSub, npuci::kExpSub, TypesOf(Type::kFloat));
NPUCI_REG_DEFINE(Axpy, kFusedWithDst, kFloats | kInt64s);
NPUCI_REG_DEFINE(MulAddDst, kFusedWithDst, kWideIntegers | kReals);
NPUCI_REG_DEFINE(MulDstAdd, kFusedOnDst, kReals);
NPUCI_REG_DEFINE(ShiftLeft, npuci::kShiftLeft, kIntegers);
NPUCI_REG_DEFINE(ShiftLefts, npuci::kShiftLeft, kIntegers);
NPUCI_REG_DEFINE(ShiftRight, npuci::kShiftRight, kIntegers);
NPUCI_REG_DEFINE(ShiftRights, npuci::kShiftRight, kIntegers);
NPUCI_REG_DEFINE(And, npuci::kAnd, kAllTypes);
NPUCI_REG_DEFINE(Or, npuci::kOr, kAllTypes);
NPUCI_REG_DEFINE(Xor, npuci::kXor, kIntegers | TypesOf(Type::kBool));
NPUCI_REG_DEFINE(Not, npuci::kNot, kAllTypes);
NPUCI_REG_DEFINE(Move, npuci::kCopy, kAllTypes);
NPUCI_REG_DEFINE(Duplicate, npuci::kDuplicate, kAllTypes);

void Evaluate(const Function& function, Operand dst, const Vector* src0, const Vector* src1, uint64_t scalar,
              const Vector* mask, Mode mode) {
  Step step(function.name);
  step.Require(dst.type, function.types);
  Value a = step.Get(dst, src0, scalar), b = step.Get(dst, src1, scalar);
  Value result = function.operation.traits & Operation::kAccumulates ? step.Get(dst) : Value(a.size);
  const bool flushes = function.flushes && !mode.keepsSubnormals;
  if (flushes) Flush(dst.type, a), Flush(dst.type, b);
  Compute(function.operation, dst, result, a, b);
  if (flushes) Flush(dst.type, result);
  // Bitwise instructions keep the bytes of a lane apart.
  const int units = function.operation.traits & Operation::kOnBits && dst.count == 1 ? kBytes : dst.Lanes();
  result.Inherit(a, units);
  result.Inherit(b, units);
  if (result.traced && &function == &kAnd) ClearWhereZero(result, a), ClearWhereZero(result, b);
  mask ? step.Yield(dst, result, step.Selected(*mask, dst.Lanes()), mode.merges) : step.Yield(dst, result);
}

void Modulus(Operand dst, Operand src, const Vector& mask) {
  Step step("Reg::Abs");
  step.Require(src.type, kComplexes);
  const int lanes = src.Lanes();
  const Value numbers = step.Get(src);
  float buffer[kBytes], lengths[kBytes];
  const float* parts = Widen(PartOf(src.type), numbers.bytes, 2 * lanes, buffer);
  for (int lane = 0; lane < lanes; ++lane) lengths[lane] = std::hypot(parts[2 * lane], parts[2 * lane + 1]);
  Value moduli(numbers.size / 2), result = Value::Zeros(kBytes);
  Narrow(dst.type, lengths, lanes, moduli.bytes);
  moduli.Inherit(numbers, lanes);
  step.Selected(mask, lanes).Blend(moduli, nullptr);
  result.Copy(0, moduli, 0, moduli.size);
  step.Yield(dst, result);
}

void WideProduct(Operand low, Operand high, Operand src0, Operand src1, const Vector& mask) {
  Step step("Reg::Mull");
  step.Require(low.type, kInt32s);
  const Value a = step.Get(src0), b = step.Get(src1);
  const Selection selection = step.Selected(mask, low.Lanes());
  Value products(2 * kBytes);
  for (int lane = 0; lane < low.Lanes(); ++lane) {
    products.As<uint64_t>()[lane] = low.type == Type::kInt32 ? int64_t{a.As<int32_t>()[lane]} * b.As<int32_t>()[lane]
                                                             : a.Element(lane, 4) * b.Element(lane, 4);
  }
  products.Inherit(a, low.Lanes());
  products.Inherit(b, low.Lanes());
  selection.Blend(products, nullptr);
  Put(low, Take(products, 4, 2, 0));
  Put(high, Take(products, 4, 2, 1));
  step.Count(low, selection.active, low.Lanes());
}

void SumWithCarry(bool subtracts, Operand carry, Operand dst, Operand src0, Operand src1, const Vector* carried,
                  const Vector& mask) {
  Step step(subtracts ? "Reg::SubC" : "Reg::AddC");
  step.Require(dst.type, kInt32s);
  // A subtraction adds the complement and one, so its carry means that it did not borrow.
  const Value a = step.Get(src0), b = step.Get(src1), in = step.Get(carry, carried, subtracts);
  const Selection selection = step.Selected(mask, dst.Lanes());
  Value sums(2 * kBytes);
  for (int lane = 0; lane < dst.Lanes(); ++lane) {
    const uint32_t term = b.As<uint32_t>()[lane];
    sums.As<uint64_t>()[lane] = a.Element(lane, 4) + (subtracts ? ~term : term) + (in.bytes[4 * lane] & 1);
  }
  for (const Value* source : {&a, &b, &in}) sums.Inherit(*source, dst.Lanes());
  selection.Blend(sums, nullptr);
  Put(dst, Take(sums, 4, 2, 0));
  Put(carry, Take(sums, 4, 2, 1));
  step.Count(dst, selection.active, dst.Lanes());
}

void TestRegisters(AscendC::CMPMODE mode, Operand dst, Operand src0, const Vector* src1, uint64_t scalar,
                   const Vector& mask) {
  Step step(src1 ? "Reg::Compare" : "Reg::Compares");
  step.Require(src0.type, kOrdered | TypesOf(Type::kBool, Type::kDouble));
  const int lanes = src0.Lanes();
  const Value a = step.Get(src0), b = step.Get(src0, src1, scalar);
  const Selection selection = step.Selected(mask, lanes);
  Value results(lanes);
  CompareElements(src0.type, mode, a.bytes, b.bytes, 1, lanes, results.bytes);
  results.Inherit(a, lanes);
  results.Inherit(b, lanes);
  selection.Blend(results, nullptr);
  Put(dst, Spread(results, 1, kBytes / lanes));
  step.Count(src0, selection.active, lanes);
}

void Choose(Operand dst, Operand src0, Operand src1, const Vector& mask) {
  Step step("Reg::Select");
  Value chosen = step.Get(src0);
  const Value other = step.Get(src1);
  step.Selected(mask, dst.Lanes()).Blend(chosen, &other);
  step.Yield(dst, chosen);
}

void Count(Operand dst, uint64_t least, bool down) {
  Step step("Reg::Arange");
  step.Require(dst.type, kIntegers | kFloats);
  const int lanes = dst.Lanes();
  const Value start = step.Get(dst, nullptr, least);
  Value steps(start.size), result(start.size);
  const auto fill = [&](auto zero) {
    for (int lane = 0; lane < lanes; ++lane) steps.As<decltype(zero)>()[lane] = down ? lanes - 1 - lane : lane;
  };
  if (!WithInteger(dst.type, fill)) dst.type == Type::kHalf ? fill(half{}) : fill(float{});
  Compute(npuci::kAdd, dst, result, start, steps);
  step.Yield(dst, result);
}

}  // namespace npuci::reg
