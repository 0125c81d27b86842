#include "isa/instruction.h"

#include <cstring>

#include "checks/stale_data.h"
#include "isa/numbers/numbers.h"
#include "isa/sync/cross_core.h"

namespace npuci {
namespace {

constexpr int64_t kAllocationGrain = 512;  // The frameworks round the memory of every tensor up to this.

// The part of an access that lies inside its memory.
std::pair<int64_t, int64_t> Inside(Place place, int64_t bytes) {
  const int64_t size = place.Home().bytes;
  return {std::clamp<int64_t>(place.offset, 0, size), std::clamp<int64_t>(place.offset + bytes, 0, size)};
}

}  // namespace

Place Instruction::Locate(const Tensor& tensor, int64_t alignment) {
  const Allocation* allocation = arena.Allocated(tensor.npuciAllocation);
  if (allocation == nullptr) {
    const Memory* memory = arena.Find(tensor.npuciData);
    if (memory == nullptr) {
      Fail(Kind::kOutOfBounds, site, fact::NoMemory(Used(), allocation));
    }
    allocation = arena.Allocated(memory->whole);
  }
  const Place place{allocation, tensor.npuciData - allocation->memory->data};
  if (!place.Home().Global() && (place.offset & (alignment - 1)) != 0) {
    Fail(Kind::kMisaligned, site, fact::Misaligned(Used(), alignment, place.offset - allocation->begin, allocation));
  }
  return place;
}

Place Instruction::Locate(const void* address, int64_t alignment) {
  return Locate(Tensor{static_cast<uint8_t*>(const_cast<void*>(address))}, alignment);
}

Place Instruction::LocateInUb(const void* address, int64_t alignment) {
  Memory& ub = core->Local(Hardware::UB);
  if (arena.Find(address) != &ub) Fail(Kind::kOutOfBounds, site, fact::NotInUb(Used()));
  return Locate(Tensor{static_cast<uint8_t*>(const_cast<void*>(address)), 0, ub.whole}, alignment);
}

void Instruction::Require(Type type, Types supported) {
  if ((TypesOf(type) & supported) == 0) {
    Fail(Kind::kUnsupported, site, fact::WrongType(Used(), NameOf(type), launch.arch));
  }
}

void Instruction::Reject(const Facts& why) const { Fail(Kind::kInvalidArgument, site, fact::Rejected(Used(), why)); }

void Instruction::Bound(Place place, int64_t bytes, bool write) {
  if (place.offset < place.allocation->begin || place.offset + bytes > place.allocation->end)
    Exceeds(place, bytes, write);
  core->work.bytes[pipe] += bytes;
}

[[gnu::noinline]] void Instruction::Exceeds(Place place, int64_t bytes, bool write) {
  const Allocation& allocation = *place.allocation;
  Memory& memory = place.Home();
  const int64_t begin = place.offset, end = begin + bytes;
  const auto facts = [&] {
    return fact::Overrun(Used(write, bytes), begin - allocation.begin, end - allocation.begin - 1, &allocation);
  };
  const int64_t slack = memory.role == Role::kModule ? 0 : Memory::kSlack;
  if (begin < -slack || end > memory.bytes + slack) Fail(Kind::kOutOfBounds, site, facts());
  // A plain copy moves whole blocks from wherever it starts, so it cannot avoid the rest of its last one.
  const int64_t lastBlockEnd = begin < memory.bytes ? memory.bytes + kBlock - 1 : RoundUp(memory.bytes, kBlock);
  const bool withinBlock = memory.Global() && begin >= 0 && end <= lastBlockEnd;
  if (begin < 0 || end > memory.bytes) memory.OpenSlack();
  if (withinBlock && !write && !exact) return;
  // These reads cannot fault on a device, and whatever they do to the result is seen there.
  const int64_t grain = memory.Global() && roundsUp ? kAllocationGrain : 1;
  const int64_t granted = RoundUp(memory.bytes, grain);
  const bool harmless = withinBlock || (!write && begin >= 0 && end <= granted);
  Find(Kind::kOutOfBounds, harmless ? Severity::kWarning : Severity::kError, site, facts,
       std::max<int64_t>(allocation.begin - begin, 0) + std::max<int64_t>(end - allocation.end, 0));
}

bool Instruction::AutoSyncCovers(const Stamp& earlier) const {
  if (core->cube || earlier.core != core->id) return false;
  return pipe == PIPE_S ? !raw : earlier.pipe == PIPE_S ? !earlier.raw : pipe == PIPE_V && earlier.pipe == PIPE_V;
}

// Two kinds of hazard break the documented rules, and yet pass on devices in operators that are widely used.
Severity Instruction::Gravity(const Stamp& earlier) const {
  if (earlier.tick == 0 || earlier.core != core->id) return Severity::kError;
  // A scalar store or a vector instruction has landed by the time that some other flag has gone through.
  const bool brief = earlier.pipe == PIPE_S || (earlier.pipe == PIPE_V && pipe == PIPE_V);
  const bool landed = brief && core->pipes.FlagSince(pipe, earlier);
  // The kernel was written for auto-sync, and lost it to a setting for another SoC.
  const bool inherited =
      launch.autoSyncInherited && (pipe == PIPE_S || earlier.pipe == PIPE_S || AutoSyncCovers(earlier));
  return landed || inherited ? Severity::kWarning : Severity::kError;
}

bool Instruction::RacesUnordered(const Stamp& earlier, bool earlierWrote, bool write) {
  Pipes& pipes = core->pipes;
  if (earlier.core != core->id) {
    if (atomic && earlier.atomic) return false;
    if (pipes.AfterOtherCore(earlier)) return OnlyOtherPipesWaited(pipe, earlier);
    if (write && earlierWrote) return true;
    if (atomic && earlierWrote) return false;  // Its write follows, and is judged.
    // Cores also synchronise by polling memory, so this proves nothing by itself.
    SuspectRace(Used(write), earlier);
    if (earlierWrote) pipes.ReceiveFromOtherCore(earlier);
    return false;
  }
  const auto other = static_cast<pipe_t>(earlier.pipe);
  if (other == pipe && pipe != PIPE_V) {
    return (pipe == PIPE_MTE2 || pipe == PIPE_MTE3) && write && earlierWrote && !(atomic && earlier.atomic);
  }
  if (other == pipe && (write || arch::kOrdersVectorReads.Here())) return false;
  if (!launch.autoSync || !AutoSyncCovers(earlier)) return true;
  pipes.Order(other, pipe);
  return false;
}

Facts Instruction::Hazard(Place place, const Stamp& earlier, bool earlierWrote, bool write) const {
  const Use access = Used(write), other = UseOf(earlier, earlierWrote);
  const int64_t offset = place.offset - place.allocation->begin;
  if (earlier.core != core->id && core->pipes.AfterOtherCore(earlier))
    return fact::OtherPipeWaited(access, place.allocation, offset, other);
  if (earlier.core != core->id) return fact::CoresWrite(access, place.allocation, offset, other);
  const Facts cure = earlier.pipe == pipe ? fact::Barrier(NameOf(pipe))
                                          : fact::Flag(NameOfEvent(EventOf(static_cast<pipe_t>(earlier.pipe), pipe)));
  const Facts why = AutoSyncCovers(earlier) ? fact::AutoSyncOff
                    : raw || earlier.raw    ? fact::RawPointer
                                            : fact::NoRemark;
  return fact::Hazard(access, place.allocation, offset, other, cure, why);
}

Origin Instruction::Read(Place place, int64_t bytes) {
  if (bytes <= 0) return kClean;
  Bound(place, bytes, false);
  Memory& memory = place.Home();
  const auto [begin, end] = Inside(place, bytes);
  int64_t stale = end;
  if (memory.Writable()) {
    if (memory.Global()) core->Poll();
    // The scalar unit has its value before it issues the next instruction, so no later write can overtake its read.
    memory.history.Read(begin, end, stamp_, pipe != PIPE_S, [&](const Stamp& earlier) {
      if (!Races(earlier, true, false)) return;
      Find(Kind::kMissingSync, Gravity(earlier), site, [&] { return Hazard(place, earlier, true, false); }, 0);
    });
    stale = memory.staleness.FindStale(begin, end);
  }
  if (stale == end) return end - begin == bytes ? kClean : Entered(kUnwritten, {place.allocation, end});
  Origin origin;
  memory.staleness.Load(stale, stale + 1, &origin);
  return Entered(origin, {place.allocation, stale});
}

bool Instruction::ReadAhead(Place place, int64_t bytes, uint32_t landed, Origin* origins) {
  Memory& memory = place.Home();
  core->work.bytes[pipe] += bytes;
  const auto [begin, end] = Inside(place, bytes);
  bool traced = end - begin != bytes || memory.staleness.FindStale(begin, end) != end;
  if (traced) {
    std::fill_n(origins, bytes, kUnwritten);
    memory.staleness.Load(begin, end, origins + (begin - place.offset));
    if (Origin* const first = std::find(origins, origins + bytes, kUnwritten); first != origins + bytes) {
      const uint32_t buffer = core->buffers.Holding(place.offset);
      const Place at{buffer ? arena.Allocated(buffer) : place.allocation, place.offset + (first - origins)};
      std::replace(first, origins + bytes, kUnwritten, Entered(kUnwritten, at));
    }
  }
  uint32_t finished = 0;
  memory.history.ReadAhead(begin, end, stamp_, [&](const Stamp& earlier, int64_t from, int64_t to) {
    const bool unfenced = earlier.pipe == pipe && earlier.tick > landed;
    if (!unfenced && (earlier.tick == finished || !Races(earlier, true, false))) return finished = earlier.tick, false;
    const Origin origin = HazardAt(site, unfenced ? Severity::kWarning : Gravity(earlier), [&] {
      const uint32_t buffer = core->buffers.Holding(from);
      const Place at{buffer ? arena.Allocated(buffer) : place.allocation, from};
      if (!unfenced) return Hazard(at, earlier, true, false);
      return fact::NoLocalMemBar(Used(false), at.allocation, from - at.allocation->begin, UseOf(earlier, true));
    });
    if (!std::exchange(traced, true)) std::fill_n(origins, bytes, kClean);
    std::fill(origins + (from - place.offset), origins + (to - place.offset), origin);
    return !unfenced;
  });
  return traced;
}

[[gnu::noinline]] void Instruction::Defer(Kind kind, Place place, int64_t bytes, const Stamp& earlier,
                                          bool earlierWrote) {
  overwrites_.push_back({place, {place.As(), place.As() + bytes}, kind, earlier, earlierWrote});
}

void Instruction::Claim(Place place, int64_t bytes) {
  Bound(place, bytes, true);
  Memory& memory = place.Home();
  const auto [begin, end] = Inside(place, bytes);
  if (!memory.Writable()) return Defer(Kind::kInputOverwritten, {place.allocation, begin}, end - begin, {}, false);
  if (launch.coresInStep && memory.Global() && !atomic && !core->keepsTurn) core->GiveWay();
  memory.lastWrite = site;
  Stamp stamp = stamp_;
  stamp.atomic = atomic;
  stamp.raw = raw;
  // Only the bytes that both accesses touch can tell whether their order matters.
  memory.history.Write(begin, end, stamp, [&](const Stamp& earlier, bool earlierWrote, int64_t from, int64_t to) {
    if (!Races(earlier, earlierWrote, true)) return;
    Defer(earlier.core == core->id ? Kind::kMissingSync : Kind::kCoreRace, {place.allocation, from}, to - from, earlier,
          earlierWrote);
  });
}

void Instruction::JudgeOverwrites() {
  for (const Overwrite& write : overwrites_) {
    if (!blind && std::equal(write.before.begin(), write.before.end(), write.place.As())) continue;
    Find(
        write.kind, Gravity(write.earlier), site,
        [&] {
          if (write.earlier.tick != 0) return Hazard(write.place, write.earlier, write.earlierWrote, true);
          return fact::InputChanged(Used(true, write.before.size()), write.place.allocation, write.place.offset);
        },
        0);
  }
}

void Instruction::Write(Place place, int64_t bytes, Origin origin) {
  if (bytes <= 0) return;
  Claim(place, bytes);
  const auto [begin, end] = Inside(place, bytes);
  place.Home().staleness.Assign(begin, end, origin);
}

Origin Instruction::Entered(Origin origin, Place place) {
  if (origin != kUnwritten) return origin;
  return OriginAt(
      site, [&] { return fact::StaleRead(Used(false), place.allocation, place.offset - place.allocation->begin); });
}

void Instruction::Trace(Place place, int64_t elements, int bits, Origin* origins) {
  static std::vector<Origin> ofBytes;
  const int64_t bytes = (elements * bits + 7) / 8;
  const auto [begin, end] = Inside(place, bytes);
  ofBytes.assign(bytes, kUnwritten);
  if (begin < end) place.Home().staleness.Load(begin, end, &ofBytes[begin - place.offset]);
  Origin entered = kClean;
  const int shift = Log2(bits);
  for (int64_t byte = 0; byte < bytes; ++byte) {
    Origin origin = ofBytes[byte];
    if (origin == kClean) continue;
    if (origin == kUnwritten) origin = entered = entered ? entered : Entered(origin, place + byte);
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

void Instruction::LoseTrack(Origin origin) {
  if (origin != kClean) SuspectScalar(origin);
}

}  // namespace npuci
