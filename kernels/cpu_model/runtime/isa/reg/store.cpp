#include "npuci/reg/store.h"

#include "isa/reg/step.h"

namespace npuci::reg {
namespace {

using AscendC::Reg::StoreDist;

struct Store : Step {
  Store(const char* api, Operand src, void* caller = __builtin_return_address(0)) : Step(api, caller) {
    src.vectors->stored = Made().tick;
  }
};

// A pointer does not say which buffer it came from. A store is held to the one that it starts in, or to that of the
// stores that it continues.
Place Destination(Step& step, void* address, int alignment, Trail* trail = nullptr, int length = 0) {
  Place place = step.LocateInUb(address, alignment);
  // Two stores may be calls of one function for neighbouring buffers. More are a loop.
  const bool continues = trail && trail->end == address && trail->site == step.site;
  const uint32_t buffer = continues && trail->stores > 1 ? trail->allocation : core->buffers.Holding(place.offset);
  if (trail) {
    const uint8_t stores = continues && buffer == trail->allocation ? 2 : 1;
    *trail = {Advanced(address, length), buffer, step.site, stores};
  }
  if (buffer != 0) place.allocation = device->arena.Allocated(buffer);
  return place;
}

void Emit(Step& step, Place place, const Value& value, int from, int length) {
  if (length == 0) return;
  step.WriteTraced(place, length, 8, value.traced ? value.origins + from : nullptr);
  std::memcpy(place.As(), value.bytes + from, length);
}

// Writes the selected ones of `count` lanes, starting with lane `first` at `place`.
void EmitSelected(Step& step, Place place, const Value& value, const Selection& selection, int first, int count) {
  const int width = value.size / selection.Lanes(), stop = first + count;
  if (selection.active == selection.Lanes()) return Emit(step, place, value, first * width, count * width);
  for (int lane = first, end; lane < stop; lane = end + 1) {
    for (end = lane; end < stop && selection[end];) ++end;
    Emit(step, place + (lane - first) * width, value, lane * width, (end - lane) * width);
  }
  // Stale data that keeps a lane from being written decides what memory holds there.
  for (int lane = first; selection.flags.traced && lane < stop; ++lane) {
    const int64_t at = place.offset + (lane - first) * width;
    if (const Origin origin = selection.flags.origins[lane]; origin != kClean && !selection[lane] && at >= 0) {
      place.Home().staleness.Assign(at, at + width, origin);
    }
  }
}

void EmitMasked(Step& step, void* address, Operand src, Value value, int lanes, const Vector& mask) {
  const Selection selection = step.Selected(mask, lanes);
  value.Inherit(selection.flags, lanes);
  EmitSelected(step, Destination(step, address, kBlock, &src.vectors->trail, value.size), value, selection, 0, lanes);
}

// The hardware writes whole blocks, and carries the rest over in a register.
void EmitUnaligned(Step& step, void* address, const Value& value, int length, Remainder& carried) {
  const int head = reinterpret_cast<uintptr_t>(address) % kBlock;
  const bool continues = carried.trail.end == address;
  const int before = carried.count == 0 ? 0 : continues ? carried.count : head;
  Value all(before + length);
  if (before > 0 && !continues) {
    all.Copy(0, step.Undefined(head, fact::NoStoreUnAlignPost), 0, head);
  } else if (before > 0) {
    std::memcpy(all.bytes, carried.bytes, before);
    if (*std::max_element(carried.origins, carried.origins + before) != kClean) {
      std::copy_n(carried.origins, before, all.Trace());
    }
  }
  all.Copy(before, value, 0, length);
  const Place place = Destination(step, address, 1, &carried.trail, length);
  carried.count = std::min<int>(all.size, (head + length) % kBlock);
  const int written = all.size - carried.count;
  Emit(step, place + -before, all, 0, written);
  std::memcpy(carried.bytes, all.bytes + written, carried.count);
  all.traced ? std::copy_n(all.origins + written, carried.count, carried.origins)
             : std::fill_n(carried.origins, carried.count, kClean);
}

}  // namespace

void StoreRegister(StoreDist distribution, void* address, Operand src, const Vector* odd, const Vector& mask) {
  if (core->cube) return;
  Store step("Reg::StoreAlign", src);
  const auto width = [&](StoreDist narrowest) {
    return 1 << (static_cast<int>(distribution) - static_cast<int>(narrowest));
  };
  if ((odd != nullptr) != (distribution >= StoreDist::DIST_INTLV_B8)) {
    step.Reject(fact::SourceRegisters);
  }
  switch (distribution) {
    case StoreDist::DIST_NORM:
      return EmitMasked(step, address, src, step.Get(src), src.Lanes(), mask);
    case StoreDist::DIST_NORM_B8:
    case StoreDist::DIST_NORM_B16:
    case StoreDist::DIST_NORM_B32:
      return EmitMasked(step, address, src, step.Get(src), kBytes / width(StoreDist::DIST_NORM_B8), mask);
    case StoreDist::DIST_FIRST_ELEMENT_B8:
    case StoreDist::DIST_FIRST_ELEMENT_B16:
    case StoreDist::DIST_FIRST_ELEMENT_B32: {
      const int length = width(StoreDist::DIST_FIRST_ELEMENT_B8);
      return Emit(step, Destination(step, address, length, &src.vectors->trail, length), step.Get(src), 0, length);
    }
    case StoreDist::DIST_PACK_B16:
    case StoreDist::DIST_PACK_B32:
    case StoreDist::DIST_PACK_B64: {
      const int half = width(StoreDist::DIST_PACK_B16);
      return EmitMasked(step, address, src, Take(step.Get(src), half, 2), src.count * kBytes / (2 * half), mask);
    }
    case StoreDist::DIST_PACK4_B32:
      return EmitMasked(step, address, src, Take(step.Get(src), 1, 4), kBytes / 4, mask);
    default: {
      const Value both = Zip(step.Get(*src.vectors), step.Get(*odd), width(StoreDist::DIST_INTLV_B8));
      return Emit(step, Destination(step, address, kBlock, &src.vectors->trail, both.size), both, 0, both.size);
    }
  }
}

void StoreBlocks(void* address, Operand src, uint32_t stride, const Vector& mask) {
  if (core->cube) return;
  Store step("Reg::StoreAlign", src);
  const Place first = step.LocateInUb(address, kBlock);
  const Selection selection = step.Selected(mask, src.Lanes());
  const int lanes = kBlock / src.width;
  Value value = step.Get(src);
  value.Inherit(selection.flags, src.Lanes());
  for (int block = 0; block < value.size / kBlock; ++block) {
    EmitSelected(step, first + block * kBlock * static_cast<int32_t>(stride), value, selection, block * lanes, lanes);
  }
}

void StoreMask(void* address, Operand mask, Remainder* carried) {
  if (core->cube) return;
  Store step(carried ? "Reg::StoreUnAlign" : "Reg::StoreAlign", mask);
  const Value bits = Packed(Take(step.Get(mask), 1, mask.width));
  const Place place = Destination(step, address, bits.size);
  carried ? EmitUnaligned(step, address, bits, bits.size, *carried) : Emit(step, place, bits, 0, bits.size);
}

void StoreIndexed(void* base, Operand src, Operand indices, const Vector& mask) {
  if (core->cube) return;
  Store step("Reg::Scatter", src);
  const Place start = Destination(step, base, src.width);
  const int lanes = std::min(src.Lanes(), indices.Lanes()), slot = src.count * kBytes / lanes;
  const Selection selection = step.Selected(mask, lanes);
  const Value value = step.Get(src), places = step.Get(indices);
  step.LoseTrack(selection.flags.OriginOf(0, lanes));
  for (int lane = 0; lane < lanes; ++lane) {
    if (!selection[lane]) continue;
    step.LoseTrack(places.OriginOf(lane * indices.width, indices.width));
    const int32_t offset = places.Element(lane, indices.width) * src.width;
    Emit(step, start + offset, value, lane * slot, src.width);
  }
}

void StoreUnaligned(void* address, Operand src, uint32_t bytes, Remainder* carried) {
  if (core->cube) return;
  Store step(carried ? "Reg::StoreUnAlign" : "Reg::Store", src);
  const Value value = step.Get(src);
  if (bytes > static_cast<uint32_t>(value.size)) {
    step.Reject(fact::PastRegister(bytes, value.size));
  }
  if (carried) return EmitUnaligned(step, address, value, bytes, *carried);
  Emit(step, Destination(step, address, 1, &src.vectors->trail, bytes), value, 0, bytes);
}

void StoreSqueezed(void* base, Operand src, Remainder& carried, bool advances) {
  if (core->cube) return;
  Store step("Reg::StoreUnAlign", src);
  Registers& registers = core->registers;
  if (!registers.lastSqueezed) step.Reject(fact::NoSqueeze);
  const int length = *std::exchange(registers.lastSqueezed, std::nullopt);
  EmitUnaligned(step, Advanced(base, registers.squeezed), step.Get(src), length, carried);
  if (advances) registers.squeezed += length;
}

void StoreRemainder(Remainder& carried) {
  if (carried.count == 0) return;
  Step step("Reg::StoreUnAlignPost");
  const int length = std::exchange(carried.count, 0);
  Place place = step.LocateInUb(Advanced(carried.trail.end, -length), 1);
  if (carried.trail.allocation != 0) place.allocation = device->arena.Allocated(carried.trail.allocation);
  step.WriteTraced(place, length, 8, carried.origins);
  std::memcpy(place.As(), carried.bytes, length);
}

}  // namespace npuci::reg
