// What each core has signalled and waited for, where the rules of order need more than its clocks tell.
#pragma once

#include "events.h"

namespace npuci {

class SyncHistory {
 public:
  void On(const event::Signal& signal) { cores_.Running().lastSignal[signal.pipe] = signal.clock[signal.pipe]; }
  void On(const event::Wait& wait) {
    uint32_t& latest = cores_.Running().latestAwaited[wait.pipe];
    latest = std::max(latest, __builtin_reduce_max(__builtin_bit_cast(Ticks, wait.clock)));
  }
  void On(const event::WaitForAll& wait) { cores_.Running().latestAwaited.fill(wait.tick); }
  void On(const event::WaitForCores& wait);

  // Whether, since `earlier`, its pipe or the scalar unit has set a flag, or `pipe` has waited for anything.
  bool FlagSince(pipe_t pipe, const Stamp& earlier) const;
  // Whether this core has waited for another core's `earlier` access only on pipes that `pipe` does not follow.
  bool OnlyOtherPipesWaited(pipe_t pipe, const Stamp& earlier) const;

 private:
  // A wait for other cores that holds up one pipe alone.
  struct NarrowWait {
    Stamp stamp;
    CoreClock clock;
  };
  struct OfCore {
    Clock lastSignal{}, latestAwaited{};  // A tick for each pipe.
    CoreClock awaitedByAllPipes;
    std::deque<NarrowWait> narrowWaits;
  };

  PerCore<OfCore> cores_;
};

}  // namespace npuci
