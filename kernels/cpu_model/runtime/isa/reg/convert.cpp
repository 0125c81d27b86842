// Conversions. The wider type fills its register, and the layout places the narrower one within each of its lanes.
#include "isa/reg/step.h"
#include "isa/vector/operation.h"
#include "npuci/reg/arithmetic.h"

namespace npuci::reg {
namespace {

using AscendC::Reg::SatMode;

constexpr Types kFloat4s = TypesOf(Type::kFloat4E2M1, Type::kFloat4E1M2);

Types TargetsOf(Type from) {
  using T = Type;
  switch (from) {
    case T::kInt4:
      return TypesOf(T::kInt16, T::kHalf, T::kBfloat16);
    case T::kInt8:
      return TypesOf(T::kInt16, T::kHalf, T::kInt32);
    case T::kUint8:
      return TypesOf(T::kUint16, T::kHalf, T::kUint32);
    case T::kFloat4E2M1:
    case T::kFloat4E1M2:
    case T::kFloat8E8M0:
      return TypesOf(T::kBfloat16);
    case T::kHiFloat8:
      return kFloats;
    case T::kFloat8E4M3:
    case T::kFloat8E5M2:
      return TypesOf(T::kFloat);
    case T::kInt16:
      return kFloats | kInt32s | TypesOf(T::kInt4, T::kUint8);
    case T::kUint16:
      return TypesOf(T::kUint8, T::kUint32);
    case T::kHalf:
      return kInt8s | TypesOf(T::kInt4, T::kHiFloat8, T::kInt16, T::kBfloat16, T::kInt32, T::kFloat);
    case T::kBfloat16:
      return kFloat4s | kFloats | TypesOf(T::kFloat8E8M0, T::kInt32);
    case T::kInt32:
      return kInt16s | TypesOf(T::kUint8, T::kFloat, T::kInt64);
    case T::kUint32:
      return kInt16s | TypesOf(T::kUint8);
    case T::kFloat:
      return TypesOf(T::kHiFloat8, T::kFloat8E4M3, T::kFloat8E5M2, T::kInt16, T::kHalf, T::kBfloat16, T::kInt32,
                     T::kInt64);
    case T::kInt64:
      return TypesOf(T::kInt32, T::kFloat);
    default:
      return 0;
  }
}

}  // namespace

void ConvertRegister(Operand dst, Operand src, const Vector& mask, const AscendC::Reg::CastTrait& trait) {
  Step step("Reg::Cast");
  if ((TargetsOf(src.type) & TypesOf(dst.type)) == 0) {
    Lacks(step.site, fact::RegCast(NameOf(src.type), NameOf(dst.type)));
  }
  // Values of 4 bits go in pairs, and so do those on the other side.
  const int together = BitsOf(src.type) == 4 || BitsOf(dst.type) == 4 ? 2 : 1;
  src.width = together * BitsOf(src.type) / 8;
  dst.width = together * BitsOf(dst.type) / 8;
  const int lanes = std::min(dst.Lanes(), src.Lanes());
  const int srcGroup = src.Lanes() / lanes, dstGroup = dst.Lanes() / lanes;
  const int layout = std::max(static_cast<int>(trait.layoutMode), 0);
  const int srcPosition = layout % srcGroup, dstPosition = layout % dstGroup;

  const Value from = Take(step.Get(src), src.width, srcGroup, srcPosition);
  const Selection selection = step.Selected(mask, lanes, srcPosition * src.width);
  Value converted(lanes * dst.width);
  // An integer that widens can only saturate.
  const bool widens = dst.width > src.width && WithInteger(src.type, [](auto) {});
  ConvertElements(dst.type, converted.bytes, src.type, from.bytes, lanes * together,
                  trait.roundMode == RoundMode::UNKNOWN ? RoundMode::CAST_NONE : trait.roundMode,
                  widens ? Overflow::kUsual : OverflowOf(dst.type, trait.satMode == SatMode::SAT));
  converted.Inherit(from, lanes);
  if (trait.mrgMode != MaskMergeMode::MERGING) {
    selection.Blend(converted, nullptr);
    Put(dst, Spread(converted, dst.width, dstGroup, dstPosition));
  } else {
    Value merged = step.Get(dst);
    const Value before = Take(merged, dst.width, dstGroup, dstPosition);
    selection.Blend(converted, &before);
    for (int lane = 0; lane < lanes; ++lane) {
      merged.Copy((lane * dstGroup + dstPosition) * dst.width, converted, lane * dst.width, dst.width);
    }
    Put(dst, merged);
  }
  step.Count(dst, selection.active, lanes);
}

void RoundRegister(Operand dst, Operand src, const Vector& mask, RoundMode rounding, Mode mode) {
  Step step("Reg::Truncate");
  step.Require(dst.type, kReals);
  const int lanes = dst.Lanes();
  Value value = step.Get(src);
  float floats[kBytes];
  ConvertElements(Type::kFloat, floats, Type::kFloat, Widen(dst.type, value.bytes, lanes, floats), lanes,
                  rounding == RoundMode::CAST_NONE ? RoundMode::CAST_RINT : rounding);
  Narrow(dst.type, floats, lanes, value.bytes);
  step.Yield(dst, value, step.Selected(mask, lanes), mode.merges);
}

}  // namespace npuci::reg
