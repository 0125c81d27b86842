#include "checks/leftovers.h"

namespace npuci {

void LeftoverCheck::On(const event::CoreEnd&) const {
  for (const Pipes::SetFlag& flag : core->pipes.FlagsLeftSet()) {
    Find(Kind::kUnpairedFlag, Severity::kError, flag.site,
         [&] { return fact::FlagLeftSet(NameOfEvent(flag.event), flag.id); });
  }
  for (const Site site : core->mutexes.LocksLeft())
    Find(Kind::kUnpairedFlag, Severity::kError, site, [] { return fact::MutexLeftLocked; });
  if (core->registers.atomic != Atomic::kNone)
    Find(Kind::kModeLeftOn, Severity::kError, core->registers.atomicSite, [] { return fact::AtomicLeftOn; });
  if (core->cubeRegisters.hf32)
    Find(Kind::kModeLeftOn, Severity::kError, core->cubeRegisters.hf32Site, [] { return fact::Hf32LeftOn; });
}

}  // namespace npuci
