#include "npuci/vector/rearrange.h"

#include <cstring>

#include "isa/vector/operation.h"
#include "isa/vector/walker.h"
#include "npuci/arch3510/rearrange.h"

namespace npuci {
namespace {

// Elements on their way from one arrangement to another, with their origins.
class Staged {
 public:
  Staged(Instruction& instruction, int64_t count, int bits)
      : instruction_(instruction), bits_(bits), data_(count * bits / 8) {}

  void Load(int64_t index, Place place, int64_t count) {
    if (instruction_.Read(place, count * bits_ / 8) != kClean) {
      origins_.resize(Size());
      instruction_.Trace(place, count, bits_, &origins_[index]);
    }
    std::memcpy(data_.data() + index * bits_ / 8, place.As(), count * bits_ / 8);
  }

  // Writes `count` elements, of which the i-th is element from(i).
  template <class From>
  void Store(Place place, int64_t count, From from) {
    Flow flow(instruction_, count);
    for (int64_t i = 0; i < count && !origins_.empty(); ++i) flow.Origins()[i] = origins_[from(i)];
    flow.Write(place, bits_);
    WithWidth(bits_, [&](auto zero) {
      using T = decltype(zero);
      T* const target = place.As<T>();
      for (int64_t i = 0; i < count; ++i) target[i] = reinterpret_cast<const T*>(data_.data())[from(i)];
    });
  }

 private:
  int64_t Size() const { return data_.size() * 8 / bits_; }

  Instruction& instruction_;
  int bits_;
  std::vector<uint8_t> data_;
  std::vector<Origin> origins_;
};

// Offsets are free to reach any part of the memory, and lanes of padding often do.
Place Anywhere(Place place) { return {device->arena.Allocated(place.Home().whole), place.offset}; }

bool Chosen(uint8_t builtInPattern, int64_t lane) {
  return builtInPattern == 7 || (builtInPattern <= 2 ? lane % 2 == builtInPattern - 1 : lane % 4 == builtInPattern - 3);
}

}  // namespace

void MoveByOffsets(bool scatter, const Tensor& linear, const Tensor& indexed, const Tensor& offsets, uint32_t base,
                   const Lanes& given) {
  if (core->cube) return;
  Instruction instruction(scatter ? "Scatter" : "Gather", PIPE_V);
  instruction.Require(linear.npuciType, Takes(scatter ? 0 : kMovable, kAllTypes));
  const int bits = BitsOf(linear.npuciType), width = bits / 8;
  const ActiveLanes lanes(given, bits);
  if (lanes.repeats == 0) return;
  const Operand walked(instruction, linear, given, 0, bits);
  const Place table = instruction.Locate(offsets), start = Anywhere(instruction.Locate(indexed, 1)) + base;
  Walk(lanes, {&walked}, [&](int64_t repeat, int64_t lane, int64_t count) {
    const Place entries = table + (repeat * lanes.perRepeat + lane) * 4, run = walked.At(repeat, lane);
    Flow flow(instruction, count);
    flow.Read(entries, 32);
    std::vector<uint8_t> gathered(scatter ? 0 : count * width);
    for (int64_t i = 0; i < count; ++i) {
      const Place element{start.allocation, static_cast<int32_t>(start.offset + entries.As<uint32_t>()[i])};
      if (scatter) {
        instruction.LoseTrack(flow[i]);
        instruction.Move(element, run + i * width, width);
      } else if (flow[i] == kClean) {
        if (const Origin origin = instruction.Read(element, width)) flow.Origins()[i] = origin;
        std::memcpy(&gathered[i * width], element.As(), width);
      } else {
        std::memcpy(&gathered[i * width], &run.Home().poison, width);
      }
    }
    if (scatter) return;
    flow.Write(run, bits);
    std::memcpy(run.As(), gathered.data(), gathered.size());
  });
}

void GatherBlocks(const Tensor& dst, const Tensor& src, const Tensor& offsets, uint32_t repeats, Stride stride) {
  if (core->cube) return;
  Instruction instruction("Gatherb", PIPE_V);
  const Operand target(instruction.Locate(dst), kBlockBits, stride);
  const Place table = instruction.Locate(offsets), start = Anywhere(instruction.Locate(src));
  for (int64_t block = 0, blocks = ActiveLanes::Whole(repeats, kBlockBits).total; block < blocks; ++block) {
    instruction.LoseTrack(instruction.Read(table + block * 4, 4));
    instruction.Move(target.At(block / 8, block % 8), start + table.As<uint32_t>()[block], kBlock);
  }
}

uint64_t Compress(const Tensor& dst, const Tensor& src, const Tensor* pattern, uint8_t builtInPattern, bool counter,
                  uint32_t count, const AscendC::GatherMaskParams& params) {
  if (core->cube) return 0;
  Instruction instruction("GatherMask", PIPE_V);
  instruction.Require(src.npuciType, Takes(kMovable, kAllTypes));
  if (pattern == nullptr && (builtInPattern < 1 || builtInPattern > 7)) instruction.Reject(fact::NoSuchPattern);
  core->registers.counterMask = false;
  const int bits = BitsOf(src.npuciType);
  const int64_t lanes = counter ? count : kRepeatBits / bits, perBlock = kBlockBits / bits;
  const Operand source(instruction.Locate(src), bits, {params.src0BlockStride, params.src0RepeatStride});
  const Place target = instruction.Locate(dst);
  int64_t kept = 0;
  for (int64_t repeat = 0; repeat < params.repeatTimes; ++repeat) {
    const Place choices = pattern ? instruction.Locate(*pattern) + repeat * params.src1RepeatStride * kBlock : Place();
    if (pattern) instruction.LoseTrack(instruction.Read(choices, (lanes + 7) / 8));
    std::vector<int32_t> chosen;
    for (int64_t lane = 0; lane < lanes; ++lane) {
      if (pattern ? choices.As()[lane / 8] >> lane % 8 & 1 : Chosen(builtInPattern, lane)) chosen.push_back(lane);
    }
    if (chosen.empty()) continue;
    const int64_t reach = chosen.back() + 1, piece = source.stride.block == 1 ? reach : perBlock;
    Staged staged(instruction, reach, bits);
    for (int64_t lane = 0; lane < reach; lane += piece)
      staged.Load(lane, source.At(repeat, lane), std::min(piece, reach - lane));
    staged.Store(target + kept * bits / 8, chosen.size(), [&](int64_t i) { return chosen[i]; });
    kept += chosen.size();
  }
  return kept;
}

void FillBlocks(const Tensor& dst, const Tensor& src, uint32_t repeats, Stride stride) {
  if (core->cube) return;
  Instruction instruction("Brcb", PIPE_V);
  instruction.Require(src.npuciType, Takes(kMovable, kAllTypes));
  const int bits = BitsOf(src.npuciType);
  const int64_t perBlock = kBlockBits / bits;
  const Operand target(instruction.Locate(dst), bits, stride);
  Staged staged(instruction, repeats * 8, bits);
  staged.Load(0, instruction.Locate(src), repeats * 8);
  Walk(ActiveLanes::Whole(repeats, bits), {&target}, [&](int64_t repeat, int64_t lane, int64_t count) {
    staged.Store(target.At(repeat, lane), count, [&](int64_t i) { return repeat * 8 + (lane + i) / perBlock; });
  });
}

void TransposeBlocks(Type type, const uint64_t* dst, const uint64_t* src, const AscendC::TransDataTo5HDParams& params) {
  if (core->cube) return;
  Instruction instruction("TransDataTo5HD", PIPE_V);
  const int bits = BitsOf(type);
  if (bits > 32) instruction.Require(type, 0);
  const int64_t perBlock = kBlockBits / bits;
  const auto block = [&](uint64_t address, int64_t repeat, int64_t stride) {
    // A single repeat starts one stride in.
    return instruction.Locate(core->Local(Hardware::UB).data + uint32_t(address)) +
           (params.repeatTimes == 1 ? 1 : repeat) * stride * kBlock;
  };
  for (int64_t repeat = 0; repeat < params.repeatTimes; ++repeat) {
    Staged staged(instruction, 16 * perBlock, bits);
    for (int row = 0; row < 16; ++row)
      staged.Load(row * perBlock, block(src[row], repeat, params.srcRepStride), perBlock);
    for (int row = 0; row < 16; ++row) {
      // A column has 16 elements: half a block of 8-bit ones, and two blocks of 32-bit ones.
      const int64_t column = bits == 32 ? row / 2 : row + (bits == 8 && params.srcHighHalf ? 16 : 0);
      const int64_t firstRow = bits == 32 ? row % 2 * 8 : 0;
      const Place target = block(dst[row], repeat, params.dstRepStride) + (bits == 8 && params.dstHighHalf ? 16 : 0);
      staged.Store(target, bits == 32 ? 8 : 16, [&](int64_t i) { return (firstRow + i) * perBlock + column; });
    }
  }
  Notify(event::VectorWork{params.repeatTimes});
}

void TransposeMatrices(const Tensor& dst, const Tensor& src, const AscendC::TransposeParamsExt& params) {
  if (core->cube) return;
  using AscendC::TransposeType;
  const bool square = params.transposeType == TransposeType::TRANSPOSE_ND2ND_B16;
  const bool channelsLast = params.transposeType == TransposeType::TRANSPOSE_NCHW2NHWC;
  if (!square && !channelsLast && params.transposeType != TransposeType::TRANSPOSE_NHWC2NCHW)
    NotModelled("Transpose of this type");
  Instruction instruction("Transpose", PIPE_V);
  const int bits = BitsOf(src.npuciType);
  if (square && bits != 16) instruction.Require(src.npuciType, 0);
  const int64_t plane = params.hSize * params.wSize;
  const int64_t rows = square         ? 16
                       : channelsLast ? params.cSize
                                      : plane,
                columns = square         ? 16
                          : channelsLast ? plane
                                         : params.cSize;
  const int64_t size = rows * columns, count = size * (square ? 1 : params.nSize);
  Staged staged(instruction, count, bits);
  staged.Load(0, instruction.Locate(src), count);
  staged.Store(instruction.Locate(dst), count,
               [&](int64_t i) { return i / size * size + i % rows * columns + i % size / rows; });
}

void Expand(const Tensor& dst, const Tensor& src, const uint32_t* dstShape, const uint32_t* srcShape, int rank) {
  if (core->cube) return;
  BeginSeries();
  Instruction instruction("Broadcast", PIPE_V);
  int64_t count = 1, sources = 1;
  for (int axis = 0; axis < rank; ++axis) {
    if (srcShape[axis] != 1 && srcShape[axis] != dstShape[axis]) {
      instruction.Reject(fact::CannotStretch(axis, srcShape[axis], dstShape[axis]));
    }
    count *= dstShape[axis];
    sources *= srcShape[axis];
  }
  if (count == 0) return;
  const int bits = BitsOf(src.npuciType);
  const Place source = instruction.Locate(src), target = instruction.Locate(dst);
  Staged staged(instruction, sources, bits);
  staged.Load(0, source, sources);
  const int64_t columns = dstShape[rank - 1], step = srcShape[rank - 1] != 1;
  for (int64_t row = 0; row < count / columns; ++row) {
    int64_t first = 0;
    for (int64_t axis = rank - 2, rest = row, pitch = srcShape[rank - 1]; axis >= 0;
         rest /= dstShape[axis], pitch *= srcShape[axis--]) {
      first += rest % dstShape[axis] % srcShape[axis] * pitch;
    }
    staged.Store(target + row * columns * bits / 8, columns, [&](int64_t i) { return first + i * step; });
  }
}

void Weave(bool together, const Tensor& dst0, const Tensor& dst1, const Tensor& src0, const Tensor* src1,
           uint32_t count) {
  if (core->cube) return;
  Instruction instruction(together ? "Interleave" : "DeInterleave", PIPE_V);
  const int bits = BitsOf(src0.npuciType);
  const int64_t half = ActiveLanes(Lanes(count), bits).total;
  Staged staged(instruction, 2 * half, bits);
  staged.Load(0, instruction.Locate(src0), src1 ? half : 2 * half);
  if (src1) staged.Load(half, instruction.Locate(*src1), half);
  for (const int64_t second : {0, 1}) {
    staged.Store(instruction.Locate(second ? dst1 : dst0), half, [&](int64_t i) {
      const int64_t place = second * half + i;
      return together ? place % 2 * half + place / 2 : 2 * i + second;
    });
  }
}

void Progression(const Tensor& dst, long double first, long double step, const Lanes& given) {
  if (core->cube) return;
  // The scalar unit writes the first block, and instructions extend it.
  core->pipes.Order(PIPE_S, PIPE_V);
  core->pipes.Order(PIPE_V, PIPE_V);
  Instruction instruction("CreateVecIndex", PIPE_V);
  instruction.Require(dst.npuciType, Takes(kSigned, kAllTypes));
  const int bits = BitsOf(dst.npuciType);
  const ActiveLanes lanes(given, bits);
  const Operand target(instruction, dst, given, 0, bits);
  Walk(lanes, {&target}, [&](int64_t repeat, int64_t lane, int64_t count) {
    const Place place = target.At(repeat, lane);
    instruction.Write(place, target.Bytes(count));
    const int64_t start = repeat * lanes.perRepeat + lane;
    if (bits == 64) {
      for (int64_t i = 0; i < count; ++i) place.As<int64_t>()[i] = int64_t(first) + int64_t(step) * (start + i);
      return;
    }
    std::vector<double> values(count);
    for (int64_t i = 0; i < count; ++i) values[i] = double(first) + double(step) * (start + i);
    ConvertElements(dst.npuciType, place.As(), Type::kDouble, values.data(), count, RoundMode::CAST_NONE);
  });
}

}  // namespace npuci
