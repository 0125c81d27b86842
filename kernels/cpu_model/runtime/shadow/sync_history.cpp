#include "shadow/sync_history.h"

namespace npuci {

void SyncHistory::On(const event::WaitForCores& wait) {
  constexpr size_t kMostNarrowWaits = 32;  // Older ones count for all pipes.
  OfCore& own = cores_.Running();
  if (wait.pipe == PIPE_ALL) return Join(own.awaitedByAllPipes, wait.clock);
  Stamp stamp{};
  stamp.tick = wait.tick;
  stamp.pipe = wait.pipe;
  own.narrowWaits.push_back({stamp, wait.clock});
  if (own.narrowWaits.size() <= kMostNarrowWaits) return;
  Join(own.awaitedByAllPipes, own.narrowWaits.front().clock);
  own.narrowWaits.pop_front();
}

bool SyncHistory::FlagSince(pipe_t pipe, const Stamp& earlier) const {
  const OfCore& own = cores_.Running();
  return std::max({own.lastSignal[PIPE_S], own.lastSignal[earlier.pipe], own.latestAwaited[pipe]}) >= earlier.tick;
}

bool SyncHistory::OnlyOtherPipesWaited(pipe_t pipe, const Stamp& earlier) const {
  const OfCore& own = cores_.Running();
  if (own.narrowWaits.empty() || Covers(own.awaitedByAllPipes, earlier)) return false;
  bool waited = false;
  for (const NarrowWait& wait : own.narrowWaits) {
    if (!Covers(wait.clock, earlier)) continue;
    if (wait.stamp.pipe == pipe || core->pipes.After(pipe, wait.stamp)) return false;
    waited = true;
  }
  return waited;
}

}  // namespace npuci
