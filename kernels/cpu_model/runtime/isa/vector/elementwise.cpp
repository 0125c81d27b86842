// Runs an elementwise operation or a cast over its lanes.
#include <cstring>

#include "isa/vector/operation.h"
#include "isa/vector/walker.h"

namespace npuci {
namespace {

using Modes = uint32_t;
template <class... Members>
constexpr Modes ModesOf(Members... modes) {
  return ((Modes{1} << static_cast<int>(modes)) | ...);
}

constexpr Modes kNone = ModesOf(RoundMode::CAST_NONE);
constexpr Modes kRounding = ModesOf(RoundMode::CAST_RINT, RoundMode::CAST_FLOOR, RoundMode::CAST_CEIL,
                                    RoundMode::CAST_ROUND, RoundMode::CAST_TRUNC);

constexpr Modes kTapered = ModesOf(RoundMode::CAST_ROUND, RoundMode::CAST_HYBRID);

struct Conversion {
  Type from;
  Types to;
  Modes modes;
};

constexpr Conversion kConversions[] = {
    {Type::kInt4, TypesOf(Type::kHalf), kNone},
    {Type::kInt8, TypesOf(Type::kHalf), kNone},
    {Type::kUint8, TypesOf(Type::kHalf), kNone},
    {Type::kInt16, TypesOf(Type::kHalf), kRounding | kNone},
    {Type::kInt16, TypesOf(Type::kFloat), kNone},
    {Type::kHalf, TypesOf(Type::kInt4, Type::kInt8, Type::kUint8), kRounding | kNone},
    {Type::kHalf, TypesOf(Type::kInt16, Type::kInt32), kRounding},
    {Type::kHalf, TypesOf(Type::kFloat), kNone},
    {Type::kBfloat16, TypesOf(Type::kInt32), kRounding},
    {Type::kBfloat16, TypesOf(Type::kFloat), kNone},
    {Type::kInt32, TypesOf(Type::kInt16, Type::kInt64), kNone},
    {Type::kInt32, TypesOf(Type::kHalf), ~Modes{0}},
    {Type::kInt32, TypesOf(Type::kFloat), kRounding | kNone},
    {Type::kFloat, TypesOf(Type::kInt16, Type::kBfloat16, Type::kInt32, Type::kFloat, Type::kInt64), kRounding},
    {Type::kFloat, TypesOf(Type::kHalf), kRounding | kNone | ModesOf(RoundMode::CAST_ODD)},
    {Type::kInt64, TypesOf(Type::kInt32), kNone},
    {Type::kInt64, TypesOf(Type::kFloat), kRounding},
};

// See arch::kExtraCasts.
constexpr Conversion kExtraConversions[] = {
    {Type::kInt4, TypesOf(Type::kInt16, Type::kBfloat16), kNone},
    {Type::kInt8, TypesOf(Type::kInt16, Type::kInt32), kNone},
    {Type::kUint8, TypesOf(Type::kUint16, Type::kUint32), kNone},
    {Type::kInt16, TypesOf(Type::kInt4, Type::kUint8, Type::kInt32, Type::kUint32), kNone},
    {Type::kUint16, TypesOf(Type::kUint8, Type::kUint32), kNone},
    {Type::kInt32, TypesOf(Type::kUint8, Type::kUint16), kNone},
    {Type::kUint32, TypesOf(Type::kUint8, Type::kInt16, Type::kUint16), kNone},
    {Type::kInt64, TypesOf(Type::kDouble), kRounding},
    {Type::kFloat4E2M1, TypesOf(Type::kBfloat16), kNone},
    {Type::kFloat4E1M2, TypesOf(Type::kBfloat16), kNone},
    {Type::kHiFloat8, kFloats, kNone},
    {Type::kFloat8E4M3, TypesOf(Type::kFloat), kNone},
    {Type::kFloat8E5M2, TypesOf(Type::kFloat), kNone},
    {Type::kHalf, TypesOf(Type::kHiFloat8), kTapered},
    {Type::kHalf, TypesOf(Type::kBfloat16), kRounding},
    {Type::kBfloat16, TypesOf(Type::kFloat4E2M1, Type::kFloat4E1M2, Type::kHalf), kRounding},
    {Type::kFloat, TypesOf(Type::kHiFloat8), kTapered},
    {Type::kFloat, TypesOf(Type::kFloat8E4M3, Type::kFloat8E5M2), ModesOf(RoundMode::CAST_RINT)},
    {Type::kDouble, TypesOf(Type::kBfloat16, Type::kFloat), kRounding},
    {Type::kDouble, TypesOf(Type::kInt32, Type::kInt64), ModesOf(RoundMode::CAST_TRUNC)},
    {Type::kComplex32, TypesOf(Type::kComplex64), kNone},
    {Type::kComplex64, TypesOf(Type::kComplex32), kRounding | kNone | ModesOf(RoundMode::CAST_ODD)},
    {Type::kComplex64, TypesOf(Type::kComplex64), kRounding},
};

void CheckConversion(const Instruction& cast, Type to, Type from, RoundMode mode) {
  const auto has = [&](const auto& table) {
    return std::any_of(std::begin(table), std::end(table), [&](const Conversion& conversion) {
      return conversion.from == from && (conversion.to & TypesOf(to)) && (conversion.modes & ModesOf(mode));
    });
  };
  if (has(kConversions) || (arch::kExtraCasts.Here() && has(kExtraConversions))) return;
  constexpr const char* kNames[] = {"NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD", "HYBRID"};
  Lacks(cast.site, fact::Cast(NameOf(from), NameOf(to), kNames[static_cast<int>(mode) & 7]));
}

// Holds a scalar operand, repeated, so that the loops need no form of their own for it.
struct Repeated {
  alignas(32) uint8_t bytes[kBatch * sizeof(uint64_t)];

  void Fill(uint64_t scalar, int bits, int64_t count) {
    WithWidth(bits, [&](auto zero) {
      std::fill_n(reinterpret_cast<decltype(zero)*>(bytes), std::min(count, kBatch), scalar);
    });
  }
};

}  // namespace

void Apply(const Operation& operation, const Tensor& dst, const Tensor* src0, const Tensor* src1, uint64_t scalar,
           const Lanes& given) {
  if (core->cube) return;
  if (operation.traits & Operation::kHighLevel) BeginSeries();
  Instruction instruction(operation.name, PIPE_V);
  Type to = dst.npuciType, from = src0 ? src0->npuciType : src1 ? src1->npuciType : to;
  instruction.Require(from, operation.sources);
  if (operation.traits & Operation::kOnBits) {
    const bool words = arch::kBitwiseOnWords.Here() && (operation.traits & Operation::kOnWords);
    WithWidth(words ? 16 : BitsOf(to), [&](auto zero) { to = from = kTypeOf<decltype(zero)>; });
  }
  const Operation::Loop onIntegers = operation.onIntegers && to == from ? operation.onIntegers(from) : nullptr;
  if (onIntegers == nullptr && operation.onFloats == nullptr) instruction.Require(from, 0);

  // A complex number is two floats to the conversions.
  const int parts = IsComplex(from) ? 2 : 1;
  const Type fromPart = parts == 2 ? PartOf(from) : from, toPart = parts == 2 ? PartOf(to) : to;
  const Operation::Loop onFloats = parts == 2 ? operation.onComplex : operation.onFloats;
  const int bits = BitsOf(from), widest = std::max(bits, BitsOf(to));
  const auto operand = [&](const Tensor* tensor, Type type, int index) {
    if (tensor == nullptr) return Operand();
    Tensor typed = *tensor;
    typed.npuciType = type;
    return Operand(instruction, typed, given, index, widest);
  };
  const ActiveLanes lanes(given, widest);
  if (lanes.repeats == 0) return;
  Repeated repeated;
  if (src0 == nullptr || src1 == nullptr) {
    if (onIntegers == nullptr && fromPart != Type::kFloat)
      ConvertElements(Type::kFloat, &scalar, fromPart, &scalar, parts, RoundMode::CAST_NONE);
    repeated.Fill(scalar, onIntegers ? bits : 32 * parts, lanes.repeats * lanes.perRepeat);
  }

  const Overflow overflow = to == Type::kHalf ? OverflowOf(to, false) : Overflow::kUsual;
  const bool accumulates = operation.traits & Operation::kAccumulates;
  const auto compute = [&](uint8_t* out, const uint8_t* a, const uint8_t* b, int64_t count) {
    for (int64_t done = 0; done < count; done += kBatch) {
      const int64_t n = std::min(kBatch, count - done);
      float buffers[3][2 * kBatch];
      const auto source = [&](const uint8_t* data, float* buffer) -> const void* {
        if (data == nullptr) return repeated.bytes;
        data += done * bits / 8;
        return onIntegers ? static_cast<const void*>(data) : Widen(fromPart, data, n * parts, buffer);
      };
      uint8_t* const target = out + done * BitsOf(to) / 8;
      if (onIntegers || toPart == Type::kFloat) {
        // A loop is not vectorised where it overwrites a source.
        const auto apart = [&](const uint8_t* data, float* buffer) {
          const void* const values = source(data, buffer);
          return values == target ? std::memcpy(buffer, values, n * bits / 8) : values;
        };
        (onIntegers ? onIntegers : onFloats)(target, apart(a, buffers[0]), apart(b, buffers[1]), n);
        continue;
      }
      if (accumulates) Widen(to, target, n, buffers[2]);
      onFloats(buffers[2], source(a, buffers[0]), source(b, buffers[1]), n);
      Narrow(toPart, buffers[2], n * parts, target, RoundMode::CAST_NONE, overflow);
    }
  };
  const Operand out = operand(&dst, to, 0), a = operand(src0, from, 1), b = operand(src1, from, 2);
  if (!(operation.traits & Operation::kCountsEachRepeat) || given.form == Lanes::kCount ||
      !core->registers.counterMask) {
    return MapLanes(instruction, lanes, out, a, b, accumulates, compute);
  }
  for (int64_t repeat = 0; repeat < given.repeats; ++repeat) {
    const auto row = [&](const Operand& whole) {
      return Operand(whole.At(repeat, 0), whole.bits, {whole.stride.block, 8 * whole.stride.block});
    };
    MapLanes(instruction, lanes, row(out), row(a), b, accumulates, compute);
  }
}

void Convert(const Tensor& dst, const Tensor& src, RoundMode mode, const Lanes& given) {
  if (core->cube) return;
  Instruction cast("Cast", PIPE_V);
  const Type to = dst.npuciType, from = src.npuciType;
  CheckConversion(cast, to, from, mode);
  const int widest = std::max(BitsOf(to), BitsOf(from));
  const ActiveLanes lanes(given, widest);
  if (lanes.repeats == 0) return;
  const auto compute = [&](uint8_t* out, const uint8_t* in, const uint8_t*, int64_t count) {
    if (from != Type::kInt32 || to != Type::kHalf)
      return ConvertElements(to, out, from, in, count, mode, OverflowOf(to));
    for (int64_t i = 0; i < count; ++i) {
      reinterpret_cast<half*>(out)[i] =
          static_cast<half>(reinterpret_cast<const int32_t*>(in)[i] * core->registers.dequantScale);
    }
  };
  MapLanes(cast, lanes, {cast, dst, given, 0, widest}, {cast, src, given, 1, widest}, {}, false, compute);
}

void SetDequantScale(float scale) { core->registers.dequantScale = scale; }

}  // namespace npuci
