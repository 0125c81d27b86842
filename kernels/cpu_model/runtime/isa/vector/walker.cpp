#include "isa/vector/walker.h"

#include "isa/numbers/numbers.h"

namespace npuci {
namespace {

constexpr uint64_t LowBits(int64_t count) {
  return count >= 64 ? ~uint64_t{0} : count <= 0 ? 0 : (uint64_t{1} << count) - 1;
}

void LoadMask(const uint64_t* words, bool bitwise) {
  Registers& registers = core->registers;
  const bool verbatim = bitwise || registers.counterMask;
  const int64_t lanes = std::min<uint64_t>(words[0], 128);
  registers.mask[0] = verbatim ? words[0] : LowBits(lanes);
  registers.mask[1] = verbatim ? words[1] : LowBits(lanes - 64);
}

}  // namespace

ActiveLanes::ActiveLanes(int64_t count, int bits) : perRepeat(kRepeatBits >> Log2(bits)) { Lead(count); }

void ActiveLanes::Lead(int64_t count) {
  repeats = (count + perRepeat - 1) >> Log2(perRepeat);
  total = count;
  Count(count);
}

ActiveLanes::ActiveLanes(const Lanes& lanes, int bits) : perRepeat(kRepeatBits >> Log2(bits)), repeats(lanes.repeats) {
  Registers& registers = core->registers;
  if (lanes.form == Lanes::kCount && lanes.setsMask) {
    // The count goes through the mask register, which the API then resets.
    registers.ResetMask();
    Lead(static_cast<uint32_t>(lanes.mask[0]));
    return;
  }
  if (lanes.setsMask) LoadMask(lanes.mask, lanes.form == Lanes::kBitwise);
  if (registers.counterMask) {
    Lead(static_cast<uint32_t>(registers.mask[0]));
    return;
  }
  using Bits = unsigned __int128;
  Bits mask = Bits{registers.mask[1] & LowBits(perRepeat - 64)} << 64 | (registers.mask[0] & LowBits(perRepeat));
  const auto zeros = [](Bits value) {
    return value == 0 ? 128 : uint64_t(value) ? __builtin_ctzll(value) : 64 + __builtin_ctzll(value >> 64);
  };
  int64_t active = 0;
  for (; mask != 0; ++stretches_) {
    first_[stretches_] = zeros(mask);
    count_[stretches_] = zeros(~(mask >> first_[stretches_]));
    active += count_[stretches_];
    mask &= mask + (mask & -mask);
  }
  if (active == perRepeat) total = repeats * perRepeat;
  Count(repeats * active);
}

void ActiveLanes::Count(int64_t lanes) const { Notify(event::VectorWork{repeats, lanes, repeats * perRepeat}); }

Operand::Operand(Instruction& instruction, const Tensor& tensor, const Lanes& lanes, int index, int widest)
    : place(instruction.Locate(tensor)),
      bits(BitsOf(tensor.npuciType)),
      stride(lanes.form == Lanes::kCount ? Stride{1, static_cast<uint32_t>(8 * bits >> Log2(widest))}
                                         : lanes.strides[index]) {}

void BeginSeries() {
  core->pipes.Order(PIPE_V, PIPE_V);
  core->registers.ResetMask();
}

void SetMaskMode(bool counter) { core->registers.counterMask = counter; }

void SetMask(const Mask& mask) { LoadMask(mask.words, mask.bitwise); }

}  // namespace npuci
