#include "isa/sync/mutexes.h"

#include "device/core.h"
#include "device/device.h"
#include "npuci/arch3510/mutex.h"

namespace npuci {

Mutexes::Mutex& Mutexes::Numbered(uint32_t id, Site site) {
  if (id >= kCount) Fail(Kind::kUnpairedFlag, site, fact::NoSuchMutex(id, kCount - 1));
  return mutexes_[id];
}

void Mutexes::Lock(pipe_t pipe, uint32_t id, Site site) {
  Mutex& mutex = Numbered(id, site);
  if (mutex.heldAt != 0) {
    Find(Kind::kUnpairedFlag, Severity::kError, site, [&] { return fact::MutexLockedTwice(id, Use{mutex.heldAt}); });
  }
  // A pipe does not wait for itself.
  if (mutex.pipe != pipe) core->pipes.Receive(pipe, mutex.released, Means::kMutex);
  mutex.heldAt = site;
  mutex.pipe = pipe;
}

void Mutexes::Unlock(pipe_t pipe, uint32_t id, Site site) {
  Mutex& mutex = Numbered(id, site);
  if (mutex.heldAt == 0 || mutex.pipe != pipe) {
    Find(Kind::kUnpairedFlag, Severity::kError, site, [&] { return fact::MutexNotHeld(NameOf(pipe), id); });
  }
  mutex = {0, pipe, core->pipes.Signal(pipe, Means::kMutex)};
}

uint8_t Mutexes::Reserve(Site site) {
  const uint32_t id = __builtin_ctz(~reserved_);
  if (id == kForKernels) Fail(Kind::kQueueMisuse, site, fact::NoFreeMutex(kForKernels));
  reserved_ |= 1u << id;
  return id;
}

std::vector<Site> Mutexes::LocksLeft() const {
  std::vector<Site> sites;
  for (const Mutex& mutex : mutexes_) {
    if (mutex.heldAt != 0) sites.push_back(mutex.heldAt);
  }
  return sites;
}

void LockMutex(pipe_t pipe, uint32_t id) { core->mutexes.Lock(pipe, id, NPUCI_SITE); }
void UnlockMutex(pipe_t pipe, uint32_t id) { core->mutexes.Unlock(pipe, id, NPUCI_SITE); }
uint8_t ReserveMutex() { return core->mutexes.Reserve(NPUCI_SITE); }
void ReleaseMutex(uint32_t id) { core->mutexes.Release(id); }

}  // namespace npuci
