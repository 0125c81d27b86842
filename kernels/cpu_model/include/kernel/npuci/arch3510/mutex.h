// Mutexes, which the pipes of a core take in the order of the program.
#pragma once

#include "npuci/scalar/system.h"

namespace npuci {

NPUCI_CALL void LockMutex(pipe_t pipe, uint32_t id);
NPUCI_CALL void UnlockMutex(pipe_t pipe, uint32_t id);
NPUCI_CALL uint8_t ReserveMutex();
NPUCI_CALL void ReleaseMutex(uint32_t id);

}  // namespace npuci

namespace AscendC {

using MutexID = uint8_t;

NPUCI_API MutexID AllocMutexID() { return npuci::ReserveMutex(); }
NPUCI_API void ReleaseMutexID(MutexID id) { npuci::ReleaseMutex(id); }

struct Mutex {
  template <pipe_t pipe>
  NPUCI_API static void Lock(MutexID id) {
    npuci::LockMutex(pipe, id);
  }
  template <pipe_t pipe>
  NPUCI_API static void Unlock(MutexID id) {
    npuci::UnlockMutex(pipe, id);
  }
};

}  // namespace AscendC

NPUCI_API void get_buf(pipe_t pipe, uint64_t id, bool neverWaits) {
  if (neverWaits) npuci::NotModelled("get_buf that does not hold up its pipe");
  npuci::LockMutex(pipe, id);
}
NPUCI_API void rls_buf(pipe_t pipe, uint64_t id, bool) { npuci::UnlockMutex(pipe, id); }
