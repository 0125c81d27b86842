#include "npuci/reg/rearrange.h"

#include "isa/reg/step.h"
#include "npuci/reg/masks.h"

namespace npuci::reg {

void SelectLeading(Operand mask, uint32_t leading, int step) {
  Vector& bits = *mask.vectors;
  const int selected = std::min<uint32_t>(leading, mask.Lanes()) * mask.width;
  std::memset(bits.bytes, 0, kBytes);
  if (step == 1) {
    WithWidth(8 * mask.width, [&](auto zero) {
      std::fill_n(reinterpret_cast<decltype(zero)*>(bits.bytes), selected / sizeof(zero), 1);
    });
  }
  for (int bit = 0; step > 1 && bit < selected; bit += step * mask.width) bits.bytes[bit] = 1;
  bits.state = Vector::kClean;
}

void SelectByBits(Operand mask, const Vector* bits, int first) {
  Step step(bits ? "Reg::MaskGenWithRegTensor" : "Reg::MoveMask");
  if (mask.width != 2 && mask.width != 4) step.Reject(fact::MaskWidth);
  Value source = bits ? step.Get(*bits) : Value(sizeof(core->registers.mask));
  if (bits == nullptr) std::memcpy(source.bytes, core->registers.mask, source.size);
  Put(mask, Stretch(Bits(Slice(source, first, mask.Lanes() / 8)), 1, mask.width));
}

void Weave(bool interleaves, Operand dst0, Operand dst1, Operand src0, Operand src1) {
  Step step(interleaves ? "Reg::Interleave" : "Reg::DeInterleave");
  Value first = step.Get(src0);
  const Value second = step.Get(src1);
  const int size = second.size;
  if (interleaves) {
    const Value both = Zip(first, second, dst0.width);
    Put(dst0, both);
    return step.Yield(dst1, Slice(both, size, size));
  }
  first.size *= 2;
  first.Copy(size, second, 0, size);
  Put(dst0, Take(first, dst0.width, 2, 0));
  step.Yield(dst1, Take(first, dst0.width, 2, 1));
}

void PackRegister(Operand dst, Operand src, bool high) {
  Step step("Reg::Pack");
  if (src.width != 2 * dst.width) step.Reject(fact::NeedsHalfWidth);
  const Value halves = Take(step.Get(src), dst.width, 2);
  Value packed = Value::Zeros(kBytes);
  packed.Copy(high ? kBytes - halves.size : 0, halves, 0, halves.size);
  step.Yield(dst, packed);
}

void UnpackRegister(Operand dst, Operand src, bool high) {
  Step step("Reg::UnPack");
  if (dst.width != 2 * src.width) step.Reject(fact::NeedsDoubleWidth);
  const int size = dst.count * kBytes / 2;
  const Value halves = Slice(step.Get(src), high ? kBytes - size : 0, size);
  Value signs = Value::Zeros(size);
  WithInteger(src.type, [&](auto zero) {
    using T = decltype(zero);
    if constexpr (std::is_signed_v<T>) {
      for (int lane = 0; lane < dst.Lanes(); ++lane) signs.As<T>()[lane] = -(halves.As<T>()[lane] < 0);
      signs.Inherit(halves, dst.Lanes());
    }
  });
  step.Yield(dst, Zip(halves, signs, src.width));
}

void RepeatLane(Operand dst, Operand src, bool last, const Vector& mask, Mode mode) {
  Step step("Reg::Duplicate");
  const int lanes = dst.Lanes();
  Value repeated = Stretch(Slice(step.Get(src), last * (lanes - 1) * dst.width, dst.width), dst.width, lanes);
  step.Yield(dst, repeated, step.Selected(mask, lanes), mode.merges);
}

void Permute(Operand dst, Operand src, Operand indices) {
  Step step("Reg::Gather");
  const int lanes = dst.Lanes();
  if (indices.Lanes() != lanes) step.Reject(fact::IndexWidth);
  const Value from = step.Get(src), places = step.Get(indices);
  Value gathered(from.size);
  for (int lane = 0; lane < lanes; ++lane) {
    gathered.Copy(lane * dst.width, from, (places.Element(lane, indices.width) & (lanes - 1)) * dst.width, dst.width);
  }
  gathered.Inherit(places, lanes);
  step.Yield(dst, gathered);
}

void KeepSelected(Operand dst, Operand src, const Vector& mask, bool counts) {
  Step step("Reg::Squeeze");
  const Value from = step.Get(src);
  const Selection selection = step.Selected(mask, dst.Lanes());
  Value kept = Value::Zeros(from.size);
  int size = 0, certain = 0;
  Origin doubt = kClean;
  for (int lane = 0; lane < dst.Lanes(); ++lane) {
    if (doubt == kClean) {
      doubt = selection.flags.OriginOf(lane, 1);
      certain = size;
    }
    if (selection[lane]) kept.Copy(size, from, lane * dst.width, dst.width), size += dst.width;
  }
  kept.Taint(certain, kept.size - certain, doubt);
  Put(dst, kept);
  step.Count(dst, selection.active, dst.Lanes());
  if (!counts) return;
  core->registers.lastSqueezed = size;
  step.LoseTrack(doubt);
}

void CountSelected(Operand dst, const Vector& mask) {
  Step step("Reg::Unsqueeze");
  const Selection selection = step.Selected(mask, dst.Lanes());
  Value counts(dst.count * kBytes);
  uint64_t before = 0;
  for (int lane = 0; lane < dst.Lanes(); before += selection[lane++]) {
    std::memcpy(counts.bytes + lane * dst.width, &before, dst.width);
    counts.Taint(lane * dst.width, dst.width, selection.flags.OriginOf(0, lane));
  }
  step.Yield(dst, counts);
}

int64_t SqueezedBytes() { return core->registers.squeezed; }

void ClearSqueezedBytes() { core->registers.squeezed = 0; }

}  // namespace npuci::reg
