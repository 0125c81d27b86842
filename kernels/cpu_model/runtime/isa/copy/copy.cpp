#include "npuci/memory/copy.h"

#include <cstring>

#include "isa/copy/transfer.h"
#include "isa/sync/cross_core.h"
#include "isa/vector/operation.h"
#include "isa/vector/walker.h"
#include "npuci/arch3510/copy.h"
#include "npuci/vector/elementwise.h"

namespace npuci {
namespace {

using AscendC::GetPhyType;

constexpr uint32_t kMostRows = 4095;

// The pipe that does a copy, or none where this type of core lacks the local memory.
std::optional<pipe_t> PipeOf(const Tensor& dst, const Tensor& src) {
  const Hardware to = GetPhyType(dst.npuciPosition), from = GetPhyType(src.npuciPosition);
  const bool vector = to == Hardware::UB || from == Hardware::UB;
  if (vector == core->cube && (to != Hardware::GM || from != Hardware::GM)) return std::nullopt;
  if (from == Hardware::GM) return PIPE_MTE2;
  if (to == Hardware::GM || (from == Hardware::UB && to == Hardware::L1)) return PIPE_MTE3;
  return from == Hardware::UB ? PIPE_V : to == Hardware::FIXBUF ? PIPE_FIX : PIPE_MTE1;
}

// `flow` has read `src`.
void Combine(Instruction& copy, Place dst, const uint8_t* src, int64_t count, Flow& flow) {
  const Registers& registers = core->registers;
  const Type type = registers.atomicType;
  const Operation& operation = registers.atomic == Atomic::kAdd ? kAdd : registers.atomic == Atomic::kMax ? kMax : kMin;
  copy.Require(type, kSigned | TypesOf(Type::kBfloat16, Type::kInt8));
  const int bits = BitsOf(type);
  copy.atomic = true;
  flow.Read(dst, bits);
  flow.Write(dst, bits);
  if (const Operation::Loop loop = operation.onIntegers(type)) return loop(dst.As(), dst.As(), src, count);
  for (int64_t done = 0; done < count; done += kBatch) {
    const int64_t n = std::min(kBatch, count - done), skip = done * bits / 8;
    float buffers[3][kBatch];
    operation.onFloats(buffers[2], Widen(type, dst.As() + skip, n, buffers[0]), Widen(type, src + skip, n, buffers[1]),
                       n);
    Narrow(type, buffers[2], n, dst.As() + skip);
  }
}

bool Combines(Place dst) { return dst.Home().Global() && core->registers.atomic != Atomic::kNone; }

// `DataCopy` rounds a count of less than a block down to nothing, which may be why an output stays unwritten.
void NoteEmptyCopy(const Tensor& dst, Site site) {
  if (Memory* const memory = device->arena.Find(dst.npuciData)) Notify(event::EmptyCopy{*memory, site});
}

void CheckRows(const Instruction& copy, const Rows& rows) {
  if (rows.count > kMostRows) copy.Reject(fact::TooManyRows(kMostRows, rows.count));
}

// Calls once(to, from) for each turn of the loops that the core has set for copies in this direction.
template <class Once>
void InLoops(Instruction& copy, const Tensor& dst, const Tensor& src, Once once) {
  const Place to = OnItsCore(copy.Locate(dst)), from = copy.Locate(src);
  if (!arch::kCopiesL1ToGlobal.Here() && from.Home().hardware == Hardware::L1 && to.Home().Global())
    Lacks(copy.site, fact::CopyFromL1ToGlobal);
  const bool inbound = from.Home().Global(), looped = !core->cube && inbound != to.Home().Global();
  const AscendC::LoopModeParams& loops = looped ? core->registers.copyLoops[inbound] : Registers::kOnce;
  for (int64_t outer = 0; outer < loops.loop2Size; ++outer) {
    for (int64_t inner = 0; inner < loops.loop1Size; ++inner) {
      once(to + (outer * loops.loop2DstStride + inner * loops.loop1DstStride),
           from + (outer * loops.loop2SrcStride + inner * loops.loop1SrcStride));
    }
  }
}

void CopyOut(Instruction& copy, Place to, Place from, const Rows& rows) {
  const int64_t bytes = rows.bytes, pitch = rows.packed ? bytes : RoundUp(bytes, kBlock) + rows.srcGap * kBlock;
  if (pitch == bytes && rows.dstGap == 0) return Transfer(copy, to, from, rows.count * bytes);
  for (int64_t row = 0; row < rows.count; ++row)
    Transfer(copy, to + row * (bytes + rows.dstGap), from + row * pitch, bytes);
}

void CopyIn(Instruction& copy, Place to, Place from, const Rows& rows, const Padding& padding, int width) {
  const int64_t bytes = rows.bytes, together = rows.packed ? rows.count : 1, pitch = bytes + rows.srcGap;
  const int64_t left = rows.packed ? 0 : padding.left * width, right = padding.right * width;
  const int64_t filled = left + together * bytes, padded = RoundUp(filled + (rows.packed ? 0 : right), kBlock);
  if (!rows.packed && (left > kBlock || right > kBlock))
    copy.Reject(fact::TooMuchPadding(kBlock, std::max(left, right)));
  if (padding.given) core->registers.padding = padding.value;
  for (int64_t row = 0; row < rows.count; row += together) {
    const Place start = to + row * (padded + rows.dstGap * kBlock);
    const int64_t piece = pitch == bytes ? together : 1;
    for (int64_t i = 0; i < together; i += piece)
      copy.Move(start + left + i * bytes, from + (row + i) * pitch, piece * bytes);
    // With no padding asked for, the filler repeats the row's first element.
    std::optional<uint64_t> filler = core->registers.padding;
    if (left + right == 0 && !(arch::kFillsWithGivenValue.Here() && padding.given))
      std::memcpy(&filler.emplace(), start.As(), width);
    for (const auto& [begin, end] : {std::pair<int64_t, int64_t>{0, left}, {filled, padded}}) {
      filler ? copy.Fill(start + begin, end - begin, *filler, width) : copy.Scramble(start + begin, end - begin);
    }
  }
}

}  // namespace

void Transfer(Instruction& copy, Place dst, Place src, int64_t bytes) {
  if (!Combines(dst)) return copy.Move(dst, src, bytes);
  const int bits = BitsOf(core->registers.atomicType);
  Flow flow(copy, bytes * 8 / bits);
  flow.Read(src, bits);
  Combine(copy, dst, src.As(), bytes * 8 / bits, flow);
}

void Deliver(Instruction& copy, Place dst, const uint8_t* data, int64_t count, int bits, const Origin* origins) {
  if (!Combines(dst)) {
    copy.WriteTraced(dst, count, bits, origins);
    {
      std::memcpy(dst.As(), data, (count * bits + 7) / 8);
      return;
    }
  }
  if (BitsOf(core->registers.atomicType) != bits) copy.Reject(fact::AtomicWidth);
  Flow flow(copy, count);
  if (origins != nullptr) std::copy_n(origins, count, flow.Origins());
  Combine(copy, dst, data, count, flow);
}

void CopyRows(const Tensor& dst, const Tensor& src, const Rows& rows) {
  const std::optional<pipe_t> pipe = PipeOf(dst, src);
  if (!pipe) return;
  if (rows.count == 0 || rows.bytes == 0) return NoteEmptyCopy(dst, NPUCI_SITE);
  Instruction copy("DataCopy", *pipe);
  copy.roundsUp = true;
  CheckRows(copy, rows);
  InLoops(copy, dst, src, [&](Place to, Place from) {
    if (rows.srcGap == 0 && rows.dstGap == 0) return Transfer(copy, to, from, rows.count * rows.bytes);
    for (int64_t row = 0; row < rows.count; ++row) {
      Transfer(copy, to + row * (rows.bytes + rows.dstGap), from + row * (rows.bytes + rows.srcGap), rows.bytes);
    }
  });
}

void CopyPaddedRows(const Tensor& dst, const Tensor& src, const Rows& rows, const Padding* padding) {
  const std::optional<pipe_t> pipe = PipeOf(dst, src);
  if (!pipe) return;
  if (rows.count == 0 || rows.bytes == 0) return NoteEmptyCopy(dst, NPUCI_SITE);
  Instruction copy("DataCopyPad", *pipe);
  CheckRows(copy, rows);
  InLoops(copy, dst, src, [&](Place to, Place from) {
    padding ? CopyIn(copy, to, from, rows, *padding, std::max(1, BitsOf(dst.npuciType) / 8))
            : CopyOut(copy, to, from, rows);
  });
}

void SetCopyLoops(bool inbound, const AscendC::LoopModeParams& loops) { core->registers.copyLoops[inbound] = loops; }

void FillGlobal(const Tensor& dst, uint64_t elements, uint64_t value) {
  if (core->cube) return;
  // It fills a piece of UB first, and has its copy wait for the vector pipe.
  core->pipes.Order(PIPE_V, PIPE_MTE3);
  Instruction fill("Fill", PIPE_MTE3);
  const int width = std::max(1, BitsOf(dst.npuciType) / 8);
  fill.Fill(fill.Locate(dst), elements * width, value, width);
}

void SetPaddingRegister(uint64_t value) { core->registers.padding = value; }

void SetAtomicOperation(Atomic operation) {
  core->registers.atomic = operation;
  core->registers.atomicSite = NPUCI_SITE;
}

void SetAtomicElement(Type type) { core->registers.atomicType = type; }

}  // namespace npuci
