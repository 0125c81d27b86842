// A load fills its whole register, and so reads bytes that the kernel has no use for. Whatever is wrong with a byte
// therefore travels with it, and is reported only if it reaches an output.
#include "npuci/reg/load.h"

#include "isa/reg/step.h"

namespace npuci::reg {
namespace {

using AscendC::Reg::LoadDist;
using AscendC::Reg::MaskDist;

// The part of UB that is kept from kernels, and that a load may therefore run into.
constexpr int64_t kReserve = 8 * 1024;

struct Load : Step {
  // It waits for the stores of the register that it fills. Outside a known vector function nothing is under way.
  Load(const char* api, Operand dst, void* caller = __builtin_return_address(0))
      : Step(api, caller),
        landed(core->registers.vectorScopes ? std::max(core->registers.storesLanded, dst.vectors->stored)
                                            : UINT32_MAX) {}

  const uint32_t landed;
};

bool Reachable(Place place, int64_t bytes) {
  return place.offset >= -kReserve && place.offset + bytes <= place.Home().bytes + kReserve;
}

void Fetch(Load& step, Place place, Value& value, int at, int length) {
  if (!Reachable(place, length)) step.Read(place, length);
  if (place.offset < 0 || place.offset + length > place.Home().bytes) place.Home().OpenSlack();
  Origin origins[Value::kCapacity];
  if (step.ReadAhead(place, length, step.landed, origins)) std::copy_n(origins, length, value.Trace() + at);
  std::memcpy(value.bytes + at, place.As(), length);
}

Value Fetch(Load& step, const void* address, int length, int alignment) {
  Value value(length);
  Fetch(step, step.LocateInUb(address, alignment), value, 0, length);
  return value;
}

Value Distributed(Load& step, LoadDist distribution, const void* address, int size) {
  const auto fetch = [&](int length) { return Fetch(step, address, length, std::min<int>(length, kBlock)); };
  const auto width = [&](LoadDist narrowest) {
    return 1 << (static_cast<int>(distribution) - static_cast<int>(narrowest));
  };
  switch (distribution) {
    case LoadDist::DIST_NORM:
      return fetch(size);
    case LoadDist::DIST_BRC_B8:
    case LoadDist::DIST_BRC_B16:
    case LoadDist::DIST_BRC_B32: {
      const int element = width(LoadDist::DIST_BRC_B8);
      return Stretch(fetch(element), element, size / element);
    }
    case LoadDist::DIST_US_B8:
    case LoadDist::DIST_US_B16: {
      const Value half = fetch(size / 2);
      return Zip(half, half, width(LoadDist::DIST_US_B8));
    }
    case LoadDist::DIST_DS_B8:
    case LoadDist::DIST_DS_B16:
      return Take(fetch(2 * size), width(LoadDist::DIST_DS_B8), 2);
    case LoadDist::DIST_UNPACK_B8:
    case LoadDist::DIST_UNPACK_B16:
    case LoadDist::DIST_UNPACK_B32:
      return Spread(fetch(size / 2), width(LoadDist::DIST_UNPACK_B8), 2);
    case LoadDist::DIST_UNPACK4_B8:
      return Spread(fetch(size / 4), 1, 4);
    case LoadDist::DIST_E2B_B16:
    case LoadDist::DIST_E2B_B32: {
      const int element = 2 * width(LoadDist::DIST_E2B_B16);
      return Stretch(fetch(size / kBlock * element), element, kBlock / element);
    }
    case LoadDist::DIST_BLK:
      return [&] {
        const Value block = fetch(kBlock);
        Value blocks(size);
        for (int at = 0; at < size; at += kBlock) blocks.Copy(at, block, 0, kBlock);
        return blocks;
      }();
    default:
      step.Reject(fact::NeedsTwoDestinations);
  }
}

}  // namespace

void LoadRegister(LoadDist distribution, Operand dst, Vector* odd, const void* address) {
  if (core->cube) return;
  Load step("Reg::LoadAlign", dst);
  if (odd == nullptr) return Put(dst, Distributed(step, distribution, address, dst.count * kBytes));
  if (distribution < LoadDist::DIST_DINTLV_B8) step.Reject(fact::NeedsOneDestination);
  const int width = 1 << (static_cast<int>(distribution) - static_cast<int>(LoadDist::DIST_DINTLV_B8));
  const Value both = Fetch(step, address, 2 * kBytes, kBlock);
  Put(*dst.vectors, Take(both, width, 2, 0));
  Put(*odd, Take(both, width, 2, 1));
}

void LoadBlocks(Operand dst, const void* address, uint32_t stride, const Vector& mask) {
  if (core->cube) return;
  Load step("Reg::LoadAlign", dst);
  const Place first = step.LocateInUb(address, kBlock);
  const Selection selection = step.Selected(mask, dst.Lanes());
  const int lanes = kBlock / dst.width;
  Value value = Value::Zeros(dst.count * kBytes);
  for (int block = 0; block < value.size / kBlock; ++block) {
    if (std::memchr(selection.flags.bytes + block * lanes, 1, lanes) != nullptr) {
      Fetch(step, first + block * kBlock * static_cast<int32_t>(stride), value, block * kBlock, kBlock);
    }
  }
  value.Inherit(selection.flags, dst.Lanes());
  Put(dst, value);
}

void LoadUnaligned(Operand dst, const void* address, bool primed) {
  if (core->cube) return;
  Load step("Reg::LoadUnAlign", dst);
  Value value = Fetch(step, address, dst.count * kBytes, 1);
  if (const int head = -reinterpret_cast<uintptr_t>(address) % kBlock; head != 0 && !primed) {
    value.Copy(0, step.Undefined(head, fact::NoLoadUnAlignPre), 0, head);
  }
  Put(dst, value);
}

void LoadMask(MaskDist distribution, Operand dst, const void* address) {
  if (core->cube) return;
  Load step("Reg::LoadAlign", dst);
  const int bytes = distribution == MaskDist::DIST_US ? 16 : distribution == MaskDist::DIST_DS ? 64 : 32;
  const Value bits = Bits(Fetch(step, address, bytes, std::min<int>(bytes, kBlock)));
  Put(dst, bits.size > kBytes ? Take(bits, 1, 2) : Stretch(bits, 1, kBytes / bits.size));
}

void LoadIndexed(Operand dst, const void* base, int width, Operand indices, const Vector& mask) {
  if (core->cube) return;
  Load step("Reg::Gather", dst);
  const Place start = step.LocateInUb(base, width);
  const int lanes = std::min(dst.Lanes(), indices.Lanes()), slot = dst.count * kBytes / lanes;
  const Selection selection = step.Selected(mask, lanes);
  Value places = step.Get(indices), value = Value::Zeros(dst.count * kBytes);
  places.size = lanes * indices.width;
  selection.Blend(places, nullptr);

  int64_t offsets[kBytes], least = INT64_MAX, most = INT64_MIN;
  bool wanted[kBytes];
  for (int lane = 0; lane < lanes; ++lane) {
    offsets[lane] = static_cast<int32_t>(places.Element(lane, indices.width) * width);
    // Where a stale index points says nothing, and its lane is stale in any case.
    wanted[lane] = selection[lane] && (places.OriginOf(lane * indices.width, indices.width) == kClean ||
                                       Reachable(start + offsets[lane], width));
    if (!wanted[lane]) continue;
    least = std::min(least, offsets[lane]);
    most = std::max(most, offsets[lane]);
  }
  const bool near = least <= most && most - least + width <= Value::kCapacity;
  Value span(near ? most - least + width : 0);
  if (near) Fetch(step, start + least, span, 0, span.size);
  for (int lane = 0; lane < lanes; ++lane) {
    if (!wanted[lane]) continue;
    near ? value.Copy(lane * slot, span, offsets[lane] - least, width)
         : Fetch(step, start + offsets[lane], value, lane * slot, width);
  }
  value.Inherit(places, lanes);
  Put(dst, value);
}

void LoadIndexedBlocks(Operand dst, const void* base, Operand offsets, const Vector& mask) {
  if (core->cube) return;
  Load step("Reg::GatherB", dst);
  step.LocateInUb(base, kBlock);
  const Selection selection = step.Selected(mask, offsets.Lanes());
  Value places = step.Get(offsets), value = Value::Zeros(kBytes);
  selection.Blend(places, nullptr);
  for (int block = 0; block < kBytes / kBlock; ++block) {
    if (selection[block]) {
      const Place place = step.LocateInUb(Advanced(base, places.As<int32_t>()[block]), kBlock);
      Fetch(step, place, value, block * kBlock, kBlock);
    }
    value.Taint(block * kBlock, kBlock, places.OriginOf(block * offsets.width, offsets.width));
  }
  Put(dst, value);
}

}  // namespace npuci::reg
