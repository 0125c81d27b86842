#include "checks/order_rules.h"

#include "device/launch.h"

namespace npuci {
namespace {

const SyncHistory& Synchronisations() { return launch->observers->Get<SyncHistory>(); }

bool RacesWithOtherCore(const Call& call, bool writes, const Stamp& earlier, bool earlierWrote) {
  if (call.atomic && earlier.atomic) return false;
  if (core->pipes.AfterOtherCore(earlier)) return Synchronisations().OnlyOtherPipesWaited(call.pipe, earlier);
  if (writes && earlierWrote) return true;
  if (call.atomic && earlierWrote) return false;  // Its write follows, and is checked.
  // Cores also synchronise by polling memory, so this proves nothing by itself.
  Suspect(Kind::kCoreRace, call.site, [&] { return fact::CoresRace(call.Used(writes), UseOf(earlier, !writes)); });
  if (earlierWrote) core->pipes.ReceiveFromOtherCore(earlier);
  return false;
}

}  // namespace

bool RacesUnordered(const Call& call, bool writes, const Stamp& earlier, bool earlierWrote) {
  if (earlier.core != core->id) return RacesWithOtherCore(call, writes, earlier, earlierWrote);
  const pipe_t pipe = call.pipe, other = static_cast<pipe_t>(earlier.pipe);
  if (other == pipe && pipe != PIPE_V)
    return (pipe == PIPE_MTE2 || pipe == PIPE_MTE3) && writes && earlierWrote && !(call.atomic && earlier.atomic);
  if (other == pipe && (writes || arch::kOrdersVectorReads.Here())) return false;
  if (!launch->request.autoSync || !AutoSyncCovers(call, earlier)) return true;
  core->pipes.Order(other, pipe, Means::kAutoSync);
  return false;
}

bool AutoSyncCovers(const Call& call, const Stamp& earlier) {
  if (core->cube || earlier.core != core->id) return false;
  if (call.pipe == PIPE_S) return !call.raw;
  if (earlier.pipe == PIPE_S) return !earlier.raw;
  return call.pipe == PIPE_V && earlier.pipe == PIPE_V;
}

Severity SeverityOfRace(const Call& call, const Stamp& earlier) {
  if (earlier.core != core->id) return Severity::kError;
  // A scalar store or a vector instruction is taken to have landed once some other flag has gone through.
  const bool brief = earlier.pipe == PIPE_S || (earlier.pipe == PIPE_V && call.pipe == PIPE_V);
  const bool landed = brief && Synchronisations().FlagSince(call.pipe, earlier);
  return landed ? Severity::kWarning : Severity::kError;
}

}  // namespace npuci
