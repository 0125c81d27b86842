// The mutexes of a core. A pipe that takes one waits for the pipe that last gave it up.
#pragma once

#include "isa/sync/pipes.h"

namespace npuci {

class Mutexes {
 public:
  void Lock(pipe_t pipe, uint32_t id, Site site);
  void Unlock(pipe_t pipe, uint32_t id, Site site);
  uint8_t Reserve(Site site);
  void Release(uint32_t id) { reserved_ &= ~(1u << id % kCount); }
  // The site of each lock that is still held.
  std::vector<Site> LocksLeft() const;

 private:
  static constexpr uint32_t kCount = 32;
  static constexpr uint32_t kForKernels = 28;

  struct Mutex {
    Site heldAt = 0;
    pipe_t pipe = PIPE_ALL;  // Its holder, or its last one.
    Clock released{};
  };

  Mutex& Numbered(uint32_t id, Site site);

  std::array<Mutex, kCount> mutexes_;
  uint32_t reserved_ = 0;
};

}  // namespace npuci
