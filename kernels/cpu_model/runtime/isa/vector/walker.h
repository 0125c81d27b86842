// The shared walker of vector instructions. It turns a count, or a mask with repeats and strides, into runs of lanes
// that are contiguous in every operand.
#pragma once

#include "isa/instruction.h"
#include "npuci/vector/lanes.h"

namespace npuci {

constexpr int64_t kRepeatBits = 8 * kBlockBits;

// The lanes that an instruction works on, once the core's mask register has had its say.
class ActiveLanes {
 public:
  // `bits` is the width of the widest operand, which sets the lanes of a repeat.
  ActiveLanes(const Lanes& lanes, int bits);
  // Whole repeats, for the instructions that ignore the mask.
  static ActiveLanes Whole(int64_t repeats, int bits) { return {repeats * (kRepeatBits / bits), bits}; }

  int64_t perRepeat, repeats;
  // The number of lanes if they are the leading ones of consecutive repeats, and otherwise -1.
  int64_t total = -1;

  // Calls run(first lane, count) for each stretch of active lanes in one repeat.
  template <class Run>
  void ForEach(int64_t repeat, Run run) const {
    if (total >= 0) return run(int64_t{0}, std::min(perRepeat, total - repeat * perRepeat));
    for (int i = 0; i < stretches_; ++i) run(int64_t{first_[i]}, int64_t{count_[i]});
  }

 private:
  ActiveLanes(int64_t count, int bits);
  void Lead(int64_t count);
  void Count(int64_t lanes) const;

  int stretches_ = 0;
  uint8_t first_[64], count_[64];
};

// An operand as the lanes see it. One with no place stands for a scalar.
struct Operand {
  Place place;
  int bits = 0;
  Stride stride{};

  Operand() = default;
  Operand(Place start, int width, Stride strides) : place(start), bits(width), stride(strides) {}
  // Operand `index` of `lanes`, in an instruction whose widest operand has `widest` bits.
  Operand(Instruction& instruction, const Tensor& tensor, const Lanes& lanes, int index, int widest);

  explicit operator bool() const { return place.allocation != nullptr; }
  Place At(int64_t repeat, int64_t lane) const {
    const int64_t bit = lane * bits;
    return place + ((repeat * stride.repeat + bit / kBlockBits * stride.block) * kBlockBits + bit % kBlockBits) / 8;
  }
  int64_t Bytes(int64_t lanes) const { return (lanes * bits + 7) / 8; }
  bool Contiguous(const ActiveLanes& lanes) const {
    return stride.block == 1 && (lanes.repeats == 1 || stride.repeat * kBlockBits == lanes.perRepeat * bits);
  }
};

// Calls run(repeat, first lane, count). Where all operands are contiguous, one run spans the repeats.
template <class Run>
void Walk(const ActiveLanes& lanes, std::initializer_list<const Operand*> operands, Run run) {
  bool spans = lanes.total >= 0;
  int64_t piece = lanes.perRepeat;
  for (const Operand* operand : operands) {
    if (!*operand) continue;
    if (operand->stride.block != 1) piece = std::min(piece, kBlockBits / operand->bits);
    spans &= operand->Contiguous(lanes);
  }
  if (spans) {
    if (lanes.total > 0) run(int64_t{0}, int64_t{0}, lanes.total);
    return;
  }
  for (int64_t repeat = 0; repeat < lanes.repeats; ++repeat) {
    lanes.ForEach(repeat, [&](int64_t first, int64_t count) {
      for (int64_t lane = first, next; lane < first + count; lane = next) {
        next = std::min(first + count, (lane & -piece) + piece);
        run(repeat, lane, next - lane);
      }
    });
  }
}

// The origins of a run's lanes, gathered from what it reads. While all is clean it costs nothing.
class Flow {
 public:
  Flow(Instruction& instruction, int64_t lanes) : instruction_(instruction), lanes_(lanes) {}

  void Read(Place place, int bits) {
    if (instruction_.Read(place, (lanes_ * bits + 7) / 8) != kClean) instruction_.Trace(place, lanes_, bits, Origins());
  }
  void Write(Place place, int bits) { instruction_.WriteTraced(place, lanes_, bits, Clean() ? nullptr : Origins()); }

  bool Clean() const { return origins_.empty(); }
  Origin* Origins() {
    origins_.resize(lanes_);
    return origins_.data();
  }
  Origin operator[](int64_t lane) const { return Clean() ? kClean : origins_[lane]; }

 private:
  Instruction& instruction_;
  int64_t lanes_;
  std::vector<Origin> origins_;
};

// Walks an instruction that maps lanes to lanes: compute(dst, src0, src1, count), with null for an absent source.
template <class Compute>
void MapLanes(Instruction& instruction, const ActiveLanes& lanes, const Operand& dst, const Operand& src0,
              const Operand& src1, bool readsDst, Compute compute) {
  Walk(lanes, {&dst, &src0, &src1}, [&](int64_t repeat, int64_t lane, int64_t count) {
    Flow flow(instruction, count);
    const auto read = [&](const Operand& operand) -> const uint8_t* {
      if (!operand) return nullptr;
      const Place place = operand.At(repeat, lane);
      flow.Read(place, operand.bits);
      return place.As();
    };
    const uint8_t* const first = read(src0);
    const uint8_t* const second = read(src1);
    if (readsDst) read(dst);
    const Place target = dst.At(repeat, lane);
    flow.Write(target, dst.bits);
    compute(target.As(), first, second, count);
  });
}

// The vendor's high-level functions are series of instructions, with barriers between them, that set the mask.
void BeginSeries();

}  // namespace npuci
