#include "npuci/vector/reduce.h"

#include <cmath>
#include <cstring>
#include <numeric>

#include "isa/vector/operation.h"
#include "isa/vector/walker.h"

namespace npuci {
namespace {

using AscendC::ReduceOrder;
using AscendC::ReduceType;

constexpr int kMostLanes = 128;

// The values are floats, or `Whole` for the integer types.
using Whole = __int128;

template <class V>
struct Result {
  V value = 0;
  uint32_t index = 0;
  Origin origin = kClean;
  bool any = false;  // Whether a lane took part.
};

// The first extreme value wins, and a NaN is more extreme than any.
template <class V>
void Keep(ReduceType type, Result<V>& best, V value, uint32_t index) {
  const bool better = type == ReduceType::MAX ? !(value <= best.value) : !(value >= best.value);
  if (!best.any || (better && best.value == best.value)) best = {value, index, best.origin, true};
}

void Load(Type type, const void* data, int64_t count, float* values) {
  std::memmove(values, Widen(type, data, count, values), count * sizeof(float));
}
void Load(Type type, const void* data, int64_t count, Whole* values) {
  WithInteger(type, [&](auto zero) { std::copy_n(static_cast<const decltype(zero)*>(data), count, values); });
}

float Sum(Type type, float* values, int64_t count) { return TreeSum(type, values, count); }
Whole Sum(Type, Whole* values, int64_t count) { return std::accumulate(values, values + count, Whole{0}); }

// Where the repeats follow each other, one read serves them all.
struct Source : Operand {
  Source(Instruction& instruction, const Tensor& tensor, const Lanes& given, const ActiveLanes& lanes)
      : Operand(instruction, tensor, given, 1, BitsOf(tensor.npuciType)),
        read(lanes.total >= 0 && Contiguous(lanes)),
        stale(read && instruction.Read(place, Bytes(lanes.total)) != kClean) {}

  const bool read, stale;
};

// The lanes of one repeat.
template <class V>
class Repeat {
 public:
  Repeat(Instruction& instruction, const ActiveLanes& lanes, const Source& src, Type type, int64_t repeat)
      : type_(type) {
    const int64_t piece = src.stride.block == 1 ? lanes.perRepeat : kBlockBits / src.bits;
    lanes.ForEach(repeat, [&](int64_t first, int64_t count) {
      for (int64_t lane = first, next; lane < first + count; lane = next) {
        next = std::min(first + count, (lane & -piece) + piece);
        const Place place = src.At(repeat, lane);
        if (src.read ? src.stale : instruction.Read(place, src.Bytes(next - lane)) != kClean) {
          if (!std::exchange(traced_, true)) std::fill_n(origins_, kMostLanes, kClean);
          instruction.Trace(place, next - lane, src.bits, origins_ + lane);
        }
        Load(type, place.As(), next - lane, values_ + lane);
        std::fill(active_ + lane, active_ + next, true);
      }
    });
  }

  Result<V> Reduce(ReduceType type, int64_t first, int64_t count) {
    Result<V> result;
    if (traced_) result.origin = *std::max_element(origins_ + first, origins_ + first + count);
    if (type == ReduceType::SUM) {
      result.any = std::memchr(active_ + first, true, count) != nullptr;
      result.value = Sum(type_, values_ + first, count);
      return result;
    }
    for (int64_t lane = first; lane < first + count; ++lane) {
      if (active_[lane]) Keep(type, result, values_[lane], lane);
    }
    return result;
  }

 private:
  Type type_;
  V values_[kMostLanes] = {};
  bool traced_ = false;
  Origin origins_[kMostLanes];
  bool active_[kMostLanes] = {};
};

uint64_t Encoded(Type type, float value) {
  uint64_t bits = 0;
  Narrow(type, &value, 1, &bits);
  return bits;
}

uint64_t Encoded(Type type, Whole value) { return static_cast<uint64_t>(value) & ~uint64_t{0} >> (64 - BitsOf(type)); }

void Put(Instruction& instruction, Place place, int64_t bytes, uint64_t bits, Origin origin) {
  instruction.Write(place, bytes, origin);
  std::memcpy(place.As(), &bits, bytes);
}

// Folds the results of the repeats, in order.
template <class V>
void Accumulate(ReduceType reduction, Type type, Result<V>& total, const Result<V>& part, int64_t firstLane) {
  total.origin = std::max(total.origin, part.origin);
  if (reduction == ReduceType::SUM) {
    V terms[] = {total.value, part.value};
    total.value = Sum(type, terms, 2);
  } else if (part.any) {
    Keep(reduction, total, part.value, firstLane + part.index);
  }
}

template <class V>
void Remember(ReduceType reduction, Type type, const Result<V>& total) {
  Registers& registers = core->registers;
  registers.reduction[reduction == ReduceType::SUM ? 0 : 1] = Encoded(type, total.value);
  registers.reduction[2] = total.index;
  registers.reductionOrigin = total.origin;
}

template <class Vector>
float TreeSumOf(const Vector& values) {
  if constexpr (std::is_same_v<Vector, float>)
    return values;
  else
    return TreeSumOf(values.even + values.odd);
}

// Calls visit(V{}).
template <class Visit>
void WithValues(Type type, Visit visit) {
  TypesOf(type) & kFloats ? visit(float{}) : visit(Whole{});
}

}  // namespace

float TreeSum(Type type, float* values, int64_t count) {
  // A repeat of floats stays in registers.
  if (type == Type::kFloat && count == 64) {
    VectorOf<float, 64> all;
    std::memcpy(&all, values, sizeof(all));
    return TreeSumOf(all);
  }
  for (; count > 1; count = (count + 1) / 2) {
    for (int64_t i = 0; i < count / 2; ++i) values[i] = values[2 * i] + values[2 * i + 1];
    if (count % 2) values[count / 2] = values[count - 1];
    if (type != Type::kFloat) RoundTo(type, values, count / 2);
  }
  return values[0];
}

void ReduceGroups(Group group, ReduceType reduction, ReduceOrder order, const Tensor& dst, const Tensor& src,
                  const Lanes& given) {
  if (core->cube) return;
  constexpr const char* kNames[] = {"ReducePairElem", "ReduceDataBlock", "ReduceRepeat"};
  Instruction instruction(kNames[static_cast<int>(group)], PIPE_V);
  const Type type = src.npuciType;
  instruction.Require(type, Takes(kFloats, group == Group::kRepeat ? kInt16s | kInt32s : 0).Here());
  const bool widens = reduction == ReduceType::SUM && (TypesOf(type) & kInt16s);
  instruction.Require(dst.npuciType, TypesOf(!widens ? type : type == Type::kInt16 ? Type::kInt32 : Type::kUint32));
  if (group == Group::kPair && reduction != ReduceType::SUM) instruction.Reject(fact::OnlyAdds);
  const int bits = BitsOf(type), width = BitsOf(dst.npuciType) / 8;
  const ActiveLanes lanes(given, bits);
  if (lanes.repeats == 0) return;
  if (group != Group::kRepeat || reduction == ReduceType::SUM) order = ReduceOrder::ORDER_ONLY_VALUE;
  const int64_t size = group == Group::kPair ? 2 : group == Group::kBlock ? kBlockBits / bits : lanes.perRepeat;
  const int64_t resultBytes = order == ReduceOrder::ORDER_ONLY_VALUE   ? width
                              : order == ReduceOrder::ORDER_ONLY_INDEX ? 4
                                                                       : 2 * width;
  const int64_t repeatBytes = lanes.perRepeat / size * resultBytes;
  const Source source(instruction, src, given, lanes);
  const Place target = instruction.Locate(dst, std::min<int64_t>(repeatBytes, 32));

  WithValues(type, [&](auto zero) {
    using V = decltype(zero);
    Result<V> total;
    for (int64_t repeat = 0; repeat < lanes.repeats; ++repeat) {
      Repeat<V> values(instruction, lanes, source, type, repeat);
      for (int64_t first = 0; first < lanes.perRepeat; first += size) {
        const Result result = values.Reduce(reduction, first, size);
        if (!result.any && (!arch::kReducesIdleGroups.Here() || group == Group::kRepeat)) continue;
        constexpr float kNeutral[] = {0, -INFINITY, INFINITY};
        const uint64_t index = result.index, value = result.any ? Encoded(dst.npuciType, result.value)
                                                                : Encoded(type, kNeutral[static_cast<int>(reduction)]);
        const uint64_t forms[] = {value | index << bits, index | value << bits, value, index};
        Put(instruction, target + repeat * given.strides[0].repeat * repeatBytes + first / size * resultBytes,
            resultBytes, forms[static_cast<int>(order)], result.origin);
        Accumulate(reduction, type, total, result, repeat * lanes.perRepeat);
      }
    }
    Remember(reduction, type, total);
  });
}

void ReduceWhole(ReduceType reduction, bool withIndex, const Tensor& dst, const Tensor& src, const Tensor& scratch,
                 const Lanes& given) {
  if (core->cube) return;
  constexpr const char* kNames[] = {"ReduceSum", "ReduceMax", "ReduceMin"};
  Instruction instruction(kNames[static_cast<int>(reduction)], PIPE_V);
  const Type type = src.npuciType;
  instruction.Require(type, Takes(kFloats, kInt32s | kInt64s | (reduction == ReduceType::SUM ? 0 : kInt16s)).Here());
  const int bits = BitsOf(type), width = bits / 8;
  const ActiveLanes lanes(given, bits);
  if (lanes.repeats == 0) return;
  const Source source(instruction, src, given, lanes);

  const bool inRegister = reduction == ReduceType::SUM && given.form == Lanes::kCount && arch::kSumsInRegister.Here();
  WithValues(type, [&](auto zero) {
    using V = decltype(zero);
    Result<V> total;
    std::vector<V> sums;
    sums.reserve(lanes.repeats);
    for (int64_t repeat = 0; repeat < lanes.repeats; ++repeat) {
      const Result result = Repeat<V>(instruction, lanes, source, type, repeat).Reduce(reduction, 0, lanes.perRepeat);
      Accumulate(reduction, type, total, result, repeat * lanes.perRepeat);
      sums.push_back(result.value);
    }
    if (reduction == ReduceType::SUM && !inRegister) total.value = Sum(type, sums.data(), sums.size());
    if (!inRegister && arch::kReductionUsesScratch.Here()) {
      instruction.Scramble(instruction.Locate(scratch), lanes.repeats * width * (reduction == ReduceType::SUM ? 1 : 2));
    }
    const Place target = instruction.Locate(dst, width);
    Put(instruction, target, width, Encoded(type, total.value), total.origin);
    if (withIndex) Put(instruction, target + width, width, total.index, total.origin);
    Remember(reduction, type, total);
  });
  if (inRegister || withIndex) {
    core->pipes.Order(PIPE_V, PIPE_S);
    core->pipes.Order(PIPE_S, PIPE_V);
    core->pipes.Order(PIPE_S, PIPE_MTE3);
  }
}

uint64_t ReductionRegister(int which) {
  core->pipes.Order(PIPE_V, PIPE_S);
  Instruction::LoseTrack(core->registers.reductionOrigin);
  return core->registers.reduction[which];
}

}  // namespace npuci
