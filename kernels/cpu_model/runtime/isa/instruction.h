// One instruction's accesses to memory. Everything that touches a tensor goes through here, and so is checked for
// bounds, alignment, order and stale data, and is counted.
#pragma once

#include "device/core.h"
#include "isa/numbers/types.h"

namespace npuci {

constexpr int64_t kBlockBits = 8 * kBlock;

// An address, with the allocation that accesses through it must stay in.
struct Place {
  const Allocation* allocation = nullptr;
  int64_t offset = 0;  // In the allocation's memory.

  Memory& Home() const { return *allocation->memory; }
  template <class T = uint8_t>
  T* As() const {
    return reinterpret_cast<T*>(Home().data + offset);
  }
  Place operator+(int64_t bytes) const { return {allocation, offset + bytes}; }
};

class Instruction {
 public:
  // `caller` must default in the runtime entry that the operator called.
  Instruction(const char* api, pipe_t on, void* caller = __builtin_return_address(0))
      : name(api),
        pipe(on),
        site(SiteAt(reinterpret_cast<uintptr_t>(caller))),
        stamp_{core->pipes.Issue(), 0, site, static_cast<uint16_t>(core->id), static_cast<uint8_t>(on), false, false} {
    ++(pipe == PIPE_S ? core->work.scalarAccesses : core->work.instructions);
  }
  Instruction(const Instruction&) = delete;
  ~Instruction() {
    if (!overwrites_.empty()) JudgeOverwrites();
  }

  const char* const name;
  const pipe_t pipe;
  Site site;
  bool atomic = false;
  bool roundsUp = false;  // It has no exact length, so kernels round theirs up on purpose.
  bool exact = false;     // It chooses each element, so it can avoid the rest of a block.
  bool raw = false;       // A scalar access through a pointer, which auto-sync does not see.
  bool blind = false;     // Its store follows it, so it cannot tell whether that changes anything.

  const Stamp& Made() const { return stamp_; }
  Use Used(std::optional<bool> writes = {}, std::optional<int64_t> bytes = {}) const {
    return {site, core->id, pipe, writes, bytes, name};
  }
  // For a SIMT task, which is one instruction with accesses at many lines. Its earlier stores must have happened.
  void MoveTo(Site next) {
    JudgeOverwrites();
    overwrites_.clear();
    site = stamp_.site = next;
  }

  Place Locate(const Tensor& tensor, int64_t alignment = 32);
  Place Locate(const void* address, int64_t alignment = 32);
  Place LocateInUb(const void* address, int64_t alignment);
  void Require(Type type, Types supported);
  void Require(Type type, ByArch<Types> supported) { Require(type, supported.Here()); }
  [[noreturn]] void Reject(const Facts& why) const;

  // Call these before touching the bytes. `Read` gives the origin of the first stale one.
  Origin Read(Place place, int64_t bytes);
  void Write(Place place, int64_t bytes, Origin origin = kClean);
  // After a `Read` that was not clean: gives each clean one of `origins` that of its element.
  void Trace(Place place, int64_t elements, int bits, Origin* origins);
  // Reads bytes that may not be needed, and reports nothing. If any is stale, lies outside its memory or may still be
  // being written, it returns true and gives each byte an origin. Its own pipe's writes are complete up to tick
  // `landed`.
  bool ReadAhead(Place place, int64_t bytes, uint32_t landed, Origin* origins);
  // Null origins are clean.
  void WriteTraced(Place place, int64_t elements, int bits, const Origin* origins);

  void Move(Place dst, Place src, int64_t bytes);
  void Fill(Place place, int64_t bytes, uint64_t value, int width);
  // Leaves bytes whose content is not defined.
  void Scramble(Place place, int64_t bytes);
  // Data has gone where the shadow cannot follow it.
  static void LoseTrack(Origin origin);

 private:
  // A write that is not ordered after an earlier access. It is harmless if it changes nothing.
  struct Overwrite {
    Place place;
    std::vector<uint8_t> before;
    Kind kind;
    Stamp earlier;  // None for a write to an input.
    bool earlierWrote;
  };

  void Bound(Place place, int64_t bytes, bool write);
  void Exceeds(Place place, int64_t bytes, bool write);
  void Claim(Place place, int64_t bytes);
  bool Races(const Stamp& earlier, bool earlierWrote, bool write) {
    const bool ordered = earlier.core == core->id && (earlier.tick == stamp_.tick || core->pipes.After(pipe, earlier));
    return !ordered && RacesUnordered(earlier, earlierWrote, write);
  }
  bool RacesUnordered(const Stamp& earlier, bool earlierWrote, bool write);
  void Defer(Kind kind, Place place, int64_t bytes, const Stamp& earlier, bool earlierWrote);
  bool AutoSyncCovers(const Stamp& earlier) const;
  Severity Gravity(const Stamp& earlier) const;
  Facts Hazard(Place place, const Stamp& earlier, bool earlierWrote, bool write) const;
  void JudgeOverwrites();
  Origin Entered(Origin origin, Place place);

  Stamp stamp_;
  std::vector<Overwrite> overwrites_;
};

}  // namespace npuci
