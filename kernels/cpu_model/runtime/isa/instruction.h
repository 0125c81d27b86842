// One instruction's way to memory. Everything that touches a tensor goes through here, and so reaches every observer
// and carries the origins of stale data along.
#pragma once

#include "device/launch.h"
#include "isa/numbers/types.h"

namespace npuci {

constexpr int64_t kBlockBits = 8 * kBlock;

class Instruction : public Call {
 public:
  // `caller` must default in the runtime entry that the operator called.
  Instruction(const char* api, pipe_t on, void* caller = __builtin_return_address(0)) : Call(api, on, SiteAt(caller)) {
    Notify(event::Issue{*this});
  }
  ~Instruction() { Notify(event::Retire{*this}); }

  // For a SIMT task, which is one instruction with accesses at many lines. Its earlier stores must have happened.
  void MoveTo(Site next) {
    Notify(event::Retire{*this});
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
  static void LoseTrack(Origin origin) {
    if (origin != kClean) Notify(event::StaleScalar{origin});
  }

 private:
  // The origin that bytes get by being read here: never-written ones get this read's own.
  Origin AfterRead(Origin origin, Place place);
};

}  // namespace npuci
