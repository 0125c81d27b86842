#include "npuci/reduce.h"

#include <cmath>
#include <cstring>

#include "operation.h"
#include "walker.h"

namespace npuci {
namespace {

using AscendC::ReduceOrder;
using AscendC::ReduceType;

constexpr int kMostLanes = 128;

struct Result {
  float value = 0;
  uint32_t index = 0;
  Origin origin = kClean;
  bool any = false;  // Whether a lane took part.
};

// The first extreme value wins, and a NaN is more extreme than any.
void Keep(ReduceType type, Result& best, float value, uint32_t index) {
  const bool better = type == ReduceType::MAX ? !(value <= best.value) : !(value >= best.value);
  if (!best.any || (better && best.value == best.value)) best = {value, index, best.origin, true};
}

// The lanes of one repeat, as floats.
class Repeat {
 public:
  Repeat(Instruction& instruction, const ActiveLanes& lanes, const Operand& src, Type type, int64_t repeat)
      : type_(type) {
    const int64_t piece = src.stride.block == 1 ? lanes.perRepeat : kBlockBits / src.bits;
    lanes.ForEach(repeat, [&](int64_t first, int64_t count) {
      for (int64_t lane = first, next; lane < first + count; lane = next) {
        next = std::min(first + count, (lane & -piece) + piece);
        const Place place = src.At(repeat, lane);
        if (instruction.Read(place, src.Bytes(next - lane)) != kClean) {
          instruction.Trace(place, next - lane, src.bits, origins_ + lane);
        }
        std::memmove(values_ + lane, Widen(type, place.As(), next - lane, values_ + lane),
                     (next - lane) * sizeof(float));
        std::fill(active_ + lane, active_ + next, true);
      }
    });
  }

  Result Reduce(ReduceType type, int64_t first, int64_t count) {
    Result result;
    for (int64_t lane = first; lane < first + count; ++lane) result.origin = std::max(result.origin, origins_[lane]);
    if (type == ReduceType::SUM) {
      result.any = std::memchr(active_ + first, true, count) != nullptr;
      result.value = TreeSum(type_, values_ + first, count);
      return result;
    }
    for (int64_t lane = first; lane < first + count; ++lane) {
      if (active_[lane]) Keep(type, result, values_[lane], lane);
    }
    return result;
  }

 private:
  Type type_;
  float values_[kMostLanes] = {};
  Origin origins_[kMostLanes] = {};
  bool active_[kMostLanes] = {};
};

uint64_t Encoded(Type type, float value) {
  uint64_t bits = 0;
  Narrow(type, &value, 1, &bits);
  return bits;
}

void Put(Instruction& instruction, Place place, int64_t bytes, uint64_t bits, Origin origin) {
  instruction.Write(place, bytes, origin);
  std::memcpy(place.As(), &bits, bytes);
}

// Folds the results of the repeats, in order.
void Accumulate(ReduceType reduction, Type type, Result& total, const Result& part, int64_t firstLane) {
  total.origin = std::max(total.origin, part.origin);
  if (reduction == ReduceType::SUM) {
    total.value = RoundTo(type, total.value + part.value);
  } else if (part.any) {
    Keep(reduction, total, part.value, firstLane + part.index);
  }
}

void Remember(ReduceType reduction, Type type, const Result& total) {
  Registers& registers = core->registers;
  registers.reduction[reduction == ReduceType::SUM ? 0 : 1] = Encoded(type, total.value);
  registers.reduction[2] = total.index;
  registers.reductionOrigin = total.origin;
}

void RequireFloats(Instruction& instruction, Type type) {
  if (launch.arch == 2201) instruction.Require(type, kFloats);
  if ((TypesOf(type) & kFloats) == 0) NotModelled(Format("%s of %s", instruction.name, NameOf(type)).c_str());
}

}  // namespace

float TreeSum(Type type, float* values, int64_t count) {
  for (; count > 1; count = (count + 1) / 2) {
    for (int64_t i = 0; i < count / 2; ++i) values[i] = values[2 * i] + values[2 * i + 1];
    if (count % 2) values[count / 2] = values[count - 1];
    for (int64_t i = 0; type != Type::kFloat && i < count / 2; ++i) values[i] = RoundTo(type, values[i]);
  }
  return values[0];
}

void ReduceGroups(Group group, ReduceType reduction, ReduceOrder order, const Tensor& dst, const Tensor& src,
                  const Lanes& given) {
  if (core->cube) return;
  constexpr const char* kNames[] = {"ReducePairElem", "ReduceDataBlock", "ReduceRepeat"};
  Instruction instruction(kNames[static_cast<int>(group)], PIPE_V);
  const Type type = src.npuciType;
  RequireFloats(instruction, type);
  const int bits = BitsOf(type), width = bits / 8;
  const ActiveLanes lanes(given, bits);
  if (lanes.repeats == 0) return;
  if (group != Group::kRepeat || reduction == ReduceType::SUM) order = ReduceOrder::ORDER_ONLY_VALUE;
  const int64_t size = group == Group::kPair ? 2 : group == Group::kBlock ? kBlockBits / bits : lanes.perRepeat;
  const int64_t resultBytes = order == ReduceOrder::ORDER_ONLY_VALUE   ? width
                              : order == ReduceOrder::ORDER_ONLY_INDEX ? 4
                                                                       : 2 * width;
  const int64_t repeatBytes = lanes.perRepeat / size * resultBytes;
  const Operand source(instruction, src, given, 1, bits);
  const Place target = instruction.Locate(dst, std::min<int64_t>(repeatBytes, 32));

  Result total;
  for (int64_t repeat = 0; repeat < lanes.repeats; ++repeat) {
    Repeat values(instruction, lanes, source, type, repeat);
    for (int64_t first = 0; first < lanes.perRepeat; first += size) {
      const Result result = values.Reduce(reduction, first, size);
      if (!result.any) continue;
      const uint64_t value = Encoded(type, result.value), index = result.index;
      const uint64_t forms[] = {value | index << bits, index | value << bits, value, index};
      Put(instruction, target + repeat * given.strides[0].repeat * repeatBytes + first / size * resultBytes,
          resultBytes, forms[static_cast<int>(order)], result.origin);
      Accumulate(reduction, type, total, result, repeat * lanes.perRepeat);
    }
  }
  Remember(reduction, type, total);
}

void ReduceWhole(ReduceType reduction, bool withIndex, const Tensor& dst, const Tensor& src, const Tensor& scratch,
                 const Lanes& given) {
  if (core->cube) return;
  constexpr const char* kNames[] = {"ReduceSum", "ReduceMax", "ReduceMin"};
  Instruction instruction(kNames[static_cast<int>(reduction)], PIPE_V);
  const Type type = src.npuciType;
  RequireFloats(instruction, type);
  const int bits = BitsOf(type), width = bits / 8;
  const ActiveLanes lanes(given, bits);
  if (lanes.repeats == 0) return;
  const Operand source(instruction, src, given, 1, bits);

  Result total;
  std::vector<float> sums;
  for (int64_t repeat = 0; repeat < lanes.repeats; ++repeat) {
    const Result result = Repeat(instruction, lanes, source, type, repeat).Reduce(reduction, 0, lanes.perRepeat);
    Accumulate(reduction, type, total, result, repeat * lanes.perRepeat);
    sums.push_back(result.value);
  }
  // With a count, npuArch 2201 adds the repeats in sequence, in a register that the scalar unit then reads.
  const bool inRegister = reduction == ReduceType::SUM && given.form == Lanes::kCount && launch.arch == 2201;
  if (reduction == ReduceType::SUM && !inRegister) total.value = TreeSum(type, sums.data(), sums.size());
  if (!inRegister && launch.arch == 2201) {
    instruction.Scramble(instruction.Locate(scratch), lanes.repeats * width * (reduction == ReduceType::SUM ? 1 : 2));
  }
  Put(instruction, instruction.Locate(dst, width), withIndex ? 2 * width : width,
      Encoded(type, total.value) | uint64_t{total.index} << bits, total.origin);
  Remember(reduction, type, total);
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
