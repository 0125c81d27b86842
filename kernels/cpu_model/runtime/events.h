// What happens in a launch. Instructions pass these to `Notify`, and the observers in observers/observers.h get them.
// Each event but `LaunchEnd` happens on `core`, the core that is running.
#pragma once

#include "device/core.h"

namespace npuci {

// One instruction, as observers see it.
class Call {
 public:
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

 protected:
  Call(const char* api, pipe_t on, Site at)
      : name(api), pipe(on), site(at), stamp_{core->pipes.Issue(),      0,     at,   static_cast<uint16_t>(core->id),
                                              static_cast<uint8_t>(on), false, false} {}
  Call(const Call&) = delete;

  Stamp stamp_;
};

// An origin for each byte of a read. While all bytes are clean, the array is not filled.
struct ByteOrigins {
  Origin* origins;
  int64_t bytes;
  bool filled = false;

  void Assign(int64_t begin, int64_t end, Origin origin) {
    if (!std::exchange(filled, true)) std::fill_n(origins, bytes, kClean);
    std::fill(origins + begin, origins + end, origin);
  }
};

namespace event {

// An instruction

struct Issue {
  const Call& call;
};
// Its writes have happened. A SIMT task is one instruction, which retires again for each of its lines.
struct Retire {
  const Call& call;
};

// Its accesses. Each comes before the bytes are touched.

// The bytes that it asks for, which may lie outside their memory.
struct Access {
  const Call& call;
  Place place;
  int64_t bytes;
  bool writes;
};
// One of the next three follows, with the offsets of the part that lies inside the memory. A clean input has no `Read`.
struct Read {
  const Call& call;
  Place place;
  int64_t begin, end;
};
struct Write {
  const Call& call;
  Place place;
  int64_t begin, end;
};
struct WriteToInput {
  const Call& call;
  Place place;
  int64_t begin, end;
};
// Follows the write of a scalar to global memory.
struct ScalarStore {
  const Call& call;
  Place place;
  int64_t bytes;
};
// A load into registers, of bytes that may not be needed. It has no `Access`, and is a fault only in the lanes that
// are used: so a check gives bytes an origin, and reports nothing.
struct ReadAhead {
  const Call& call;
  Place place;
  int64_t begin, end;
  uint32_t landed;  // The writes of its own pipe are complete up to this tick.
  ByteOrigins& origins;
};
// Scattered reads that all lie inside a clean input. They have no `Access`.
struct ScatteredReads {
  const Call& call;
  int64_t bytes;
};
struct EmptyCopy {
  Memory& destination;
  Site site;
};
// Data that is not clean has reached the scalar unit, and can steer anything from there.
struct StaleScalar {
  Origin origin;
};

// Its work

struct VectorWork {
  int64_t repeats;
  int64_t activeLanes = 0, lanes = 0;  // 0 for an instruction that has no lanes.
};
struct CubeWork {
  const Call& call;
  int64_t multiplications;
  bool hf32;
};
struct BufferPlaced {
  Hardware memory;
  int64_t end;
};
struct SimtTask {
  int64_t threads;
};
struct DCacheLeft {
  int64_t bytes;
};
// Between these two, SIMT threads run. Their accesses are merged into runs, so only `bytes` counts them all.
struct ThreadsResume {};
struct ThreadsPause {
  int64_t bytes;
};

// Signals and waits. The ticks of a clock name the instructions that a signal follows.

struct Signal {
  Means means;
  pipe_t pipe;
  const Clock& clock;
};
struct Wait {
  Means means;
  pipe_t pipe;
  const Clock& clock;
};
// Every pipe waits for every other.
struct WaitForAll {
  Means means;
  uint32_t tick;
};
struct SignalToCores {
  pipe_t pipe;
  uint32_t tick;
};
struct WaitForCores {
  pipe_t pipe;  // The one that is held up, or PIPE_ALL.
  uint32_t tick;
  const CoreClock& clock;
};

// The end

struct CoreEnd {};
struct LaunchEnd {};

}  // namespace event
}  // namespace npuci
