#include "npuci/reg/reduce.h"

#include <cmath>
#include <limits>

#include "isa/reg/step.h"
#include "isa/vector/operation.h"

namespace npuci::reg {
namespace {

using AscendC::ReduceType;

// The first lane with the extreme value, or -1 if none is selected. NaN is more extreme than any, and +0 is above -0.
template <class T>
int Extreme(bool greatest, const T* values, const uint8_t* selected, int count) {
  int best = -1;
  for (int lane = 0; lane < count; ++lane) {
    if (!selected[lane]) continue;
    const T value = values[lane];
    if (value != value) return lane;
    if (best >= 0 && value == values[best]) {
      if (std::signbit(value) != std::signbit(values[best]) && std::signbit(value) != greatest) best = lane;
    } else if (best < 0 || (value > values[best]) == greatest) {
      best = lane;
    }
  }
  return best;
}

template <class T>
T Neutral(bool greatest) {
  using Limits = std::numeric_limits<T>;
  if constexpr (Limits::has_infinity) return greatest ? -Limits::infinity() : Limits::infinity();
  return greatest ? Limits::min() : Limits::max();
}

}  // namespace

void Fold(ReduceType type, Span span, Operand dst, Operand src, const Vector& mask) {
  Step step(span == Span::kRegister ? "Reg::Reduce"
            : span == Span::kBlock  ? "Reg::ReduceDataBlock"
                                    : "Reg::PairReduceElem");
  step.Require(src.type, span == Span::kPair ? kFloats : kFloats | kInt16s | kInt32s | kInt64s);
  const int lanes = src.Lanes(), group = span == Span::kRegister ? lanes
                                         : span == Span::kBlock  ? kBlock / src.width
                                                                 : 2;
  const Selection selection = step.Selected(mask, lanes);
  Value from = step.Get(src), result = Value::Zeros(dst.count * kBytes);
  selection.Blend(from, nullptr);
  const bool greatest = type == ReduceType::MAX, withIndex = type != ReduceType::SUM && span == Span::kRegister;

  const auto fold = [&](auto* values) {
    using T = std::remove_pointer_t<decltype(values)>;
    for (int first = 0, at = 0; first < lanes; first += group, at += dst.width) {
      std::conditional_t<std::is_integral_v<T>, int64_t, float> folded = 0;
      if (type != ReduceType::SUM) {
        const int64_t best = Extreme(greatest, values + first, selection.flags.bytes + first, group);
        folded = best < 0 ? Neutral<T>(greatest) : values[first + best];
        if (withIndex && best > 0) std::memcpy(result.bytes + dst.width, &best, dst.width);
      } else if constexpr (std::is_integral_v<T>) {
        for (int lane = first; lane < first + group; ++lane) folded += values[lane];
      } else {
        folded = TreeSum(src.type, values + first, group);
      }
      if constexpr (std::is_integral_v<T>) {
        std::memcpy(result.bytes + at, &folded, dst.width);
      } else {
        Narrow(dst.type, &folded, 1, result.bytes + at);
      }
      result.Taint(at, (1 + withIndex) * dst.width, from.OriginOf(first * src.width, group * src.width));
    }
  };
  if (!WithInteger(src.type, [&](auto zero) { fold(from.As<decltype(zero)>()); })) {
    float floats[kBytes];
    fold(const_cast<float*>(Widen(src.type, from.bytes, lanes, floats)));
  }
  Put(dst, result);
  step.Count(src, selection.active, lanes);
}

void Tally(Operand dst, Operand src, const Vector& mask, bool upperHalf, bool cumulative) {
  Step step("Reg::Histograms");
  step.Require(src.type, TypesOf(Type::kUint8));
  step.Require(dst.type, TypesOf(Type::kUint16));
  const Selection selection = step.Selected(mask, kBytes);
  Value from = step.Get(src), bins = step.Get(dst);
  selection.Blend(from, nullptr);
  uint16_t counts[256] = {};
  for (int lane = 0; lane < kBytes; ++lane) counts[from.bytes[lane]] += selection[lane];
  for (int bin = 1; cumulative && bin < 256; ++bin) counts[bin] += counts[bin - 1];
  for (int lane = 0; lane < dst.Lanes(); ++lane) bins.As<uint16_t>()[lane] += counts[upperHalf * dst.Lanes() + lane];
  bins.Taint(0, kBytes, from.OriginOf(0, kBytes));
  Put(dst, bins);
  step.Count(src, selection.active, kBytes);
}

}  // namespace npuci::reg
