#include "isa/instruction.h"

#include <cstring>

#include "isa/numbers/numbers.h"

namespace npuci {
namespace {

// The part of an access that lies inside its memory.
std::pair<int64_t, int64_t> Inside(Place place, int64_t bytes) {
  const int64_t size = place.Home().bytes;
  return {std::clamp<int64_t>(place.offset, 0, size), std::clamp<int64_t>(place.offset + bytes, 0, size)};
}

}  // namespace

Place Instruction::Locate(const Tensor& tensor, int64_t alignment) {
  const Allocation* allocation = device->arena.Allocated(tensor.npuciAllocation);
  if (allocation == nullptr) {
    const Memory* memory = device->arena.Find(tensor.npuciData);
    if (memory == nullptr) {
      Fail(Kind::kOutOfBounds, site, fact::NoMemory(Used(), allocation));
    }
    allocation = device->arena.Allocated(memory->whole);
  }
  const Place place{allocation, tensor.npuciData - allocation->memory->data};
  if (!place.Home().Global() && (place.offset & (alignment - 1)) != 0) {
    Fail(Kind::kMisaligned, site, fact::Misaligned(Used(), alignment, place.OffsetInAllocation(), allocation));
  }
  return place;
}

Place Instruction::Locate(const void* address, int64_t alignment) {
  return Locate(Tensor{static_cast<uint8_t*>(const_cast<void*>(address))}, alignment);
}

Place Instruction::LocateInUb(const void* address, int64_t alignment) {
  Memory& ub = core->Local(Hardware::UB);
  if (device->arena.Find(address) != &ub) Fail(Kind::kOutOfBounds, site, fact::NotInUb(Used()));
  return Locate(Tensor{static_cast<uint8_t*>(const_cast<void*>(address)), 0, ub.whole}, alignment);
}

void Instruction::Require(Type type, Types supported) {
  if ((TypesOf(type) & supported) == 0) {
    Fail(Kind::kUnsupported, site, fact::WrongType(Used(), NameOf(type), device->spec.npuArch));
  }
}

void Instruction::Reject(const Facts& why) const { Fail(Kind::kInvalidArgument, site, fact::Rejected(Used(), why)); }

Origin Instruction::Read(Place place, int64_t bytes) {
  if (bytes <= 0) return kClean;
  Notify(event::Access{*this, place, bytes, false});
  Memory& memory = place.Home();
  const auto [begin, end] = Inside(place, bytes);
  int64_t stale = end;
  if (memory.ChecksReads()) {
    if (memory.Global()) core->Poll();
    Notify(event::Read{*this, place, begin, end});
    stale = memory.staleness.FindStale(begin, end);
  }
  if (stale == end) return end - begin == bytes ? kClean : AfterRead(kUnwritten, {place.allocation, end});
  Origin origin;
  memory.staleness.Load(stale, stale + 1, &origin);
  return AfterRead(origin, {place.allocation, stale});
}

bool Instruction::ReadAhead(Place place, int64_t bytes, uint32_t landed, Origin* origins) {
  Staleness& staleness = place.Home().staleness;
  const auto [begin, end] = Inside(place, bytes);
  ByteOrigins found{origins, bytes};
  if (end - begin != bytes || staleness.FindStale(begin, end) != end) {
    found.Assign(0, bytes, kUnwritten);
    staleness.Load(begin, end, origins + (begin - place.offset));
    if (Origin* const first = std::find(origins, origins + bytes, kUnwritten); first != origins + bytes) {
      const Place at = core->buffers.InItsBuffer(place) + (first - origins);
      std::replace(first, origins + bytes, kUnwritten, AfterRead(kUnwritten, at));
    }
  }
  Notify(event::ReadAhead{*this, place, begin, end, landed, found});
  return found.filled;
}

void Instruction::Write(Place place, int64_t bytes, Origin origin) {
  if (bytes <= 0) return;
  Notify(event::Access{*this, place, bytes, true});
  Memory& memory = place.Home();
  const auto [begin, end] = Inside(place, bytes);
  if (memory.Writable()) {
    if (memory.Global() && !atomic) core->KeepInStep();
    Notify(event::Write{*this, place, begin, end});
  } else {
    Notify(event::WriteToInput{*this, place, begin, end});
  }
  memory.staleness.Assign(begin, end, origin);
}

Origin Instruction::AfterRead(Origin origin, Place place) {
  if (origin != kUnwritten) return origin;
  return device->origins.OfRead(
      site, [&] { return fact::StaleRead(Used(false), place.allocation, place.OffsetInAllocation()); });
}

void Instruction::Trace(Place place, int64_t elements, int bits, Origin* origins) {
  static std::vector<Origin> ofBytes;  // Only to save allocations.
  const int64_t bytes = (elements * bits + 7) / 8;
  const auto [begin, end] = Inside(place, bytes);
  ofBytes.assign(bytes, kUnwritten);
  if (begin < end) place.Home().staleness.Load(begin, end, &ofBytes[begin - place.offset]);
  Origin ofThisRead = kClean;
  const int shift = Log2(bits);
  for (int64_t byte = 0; byte < bytes; ++byte) {
    Origin origin = ofBytes[byte];
    if (origin == kClean) continue;
    if (origin == kUnwritten) {
      if (ofThisRead == kClean) ofThisRead = AfterRead(origin, place + byte);
      origin = ofThisRead;
    }
    const int64_t last = std::min(elements - 1, (byte * 8 + 7) >> shift);
    for (int64_t element = byte * 8 >> shift; element <= last; ++element) {
      if (origins[element] == kClean) origins[element] = origin;
    }
  }
}

void Instruction::WriteTraced(Place place, int64_t elements, int bits, const Origin* origins) {
  const int64_t bytes = (elements * bits + 7) / 8;
  Write(place, bytes);
  if (origins == nullptr || place.offset < 0) return;
  Staleness& staleness = place.Home().staleness;
  if (bits >= 8) return staleness.Store(place.offset, origins, elements, bits / 8);
  for (int64_t element = 0; element < elements; ++element) {
    const int64_t byte = place.offset + element * bits / 8;
    if (origins[element] != kClean) staleness.Assign(byte, byte + 1, origins[element]);
  }
}

void Instruction::Move(Place dst, Place src, int64_t bytes) {
  if (Read(src, bytes) == kClean) {
    Write(dst, bytes);
  } else {
    std::vector<Origin> origins(bytes);
    Trace(src, bytes, 8, origins.data());
    WriteTraced(dst, bytes, 8, origins.data());
  }
  std::memmove(dst.As(), src.As(), bytes);
}

void Instruction::Fill(Place place, int64_t bytes, uint64_t value, int width) {
  Write(place, bytes);
  for (int filled = width; filled < 8; filled *= 2)
    value = (value & ((uint64_t{1} << filled * 8) - 1)) * ((uint64_t{1} << filled * 8) + 1);
  uint8_t* const data = place.As();
  for (int64_t at = 0; at + 8 <= bytes; at += 8) std::memcpy(data + at, &value, 8);
  if (bytes > 0) std::memcpy(data + bytes / 8 * 8, &value, bytes % 8);
}

void Instruction::Scramble(Place place, int64_t bytes) {
  Write(place, bytes, kUnwritten);
  place.Home().Poison(place.offset, place.offset + bytes);
}

}  // namespace npuci
