// Synchronisation between the pipes of a core, and between cores.
#pragma once

#include "npuci/memory/tensor.h"

namespace npuci {

constexpr uint8_t EventOf(pipe_t from, pipe_t to) { return from * 8 + to; }

NPUCI_CALL void SetEvent(uint8_t event, int32_t id);
NPUCI_CALL void WaitEvent(uint8_t event, int32_t id);
NPUCI_CALL int8_t FreeEventId(uint8_t event, bool reserve);
NPUCI_CALL void ReleaseEventId(uint8_t event, int32_t id);
NPUCI_CALL void Barrier(pipe_t pipe);
// `cores` is 0 for all that take part.
NPUCI_CALL void MeetCores(bool vectorCoresOnly, int32_t cores);
NPUCI_CALL void SetCrossCoreFlag(uint8_t mode, pipe_t pipe, uint16_t id);
NPUCI_CALL void WaitCrossCoreFlag(uint8_t mode, pipe_t pipe, uint16_t id);
NPUCI_CALL void SetBlockFlag(int32_t block, int32_t id);
NPUCI_CALL void WaitBlockFlag(int32_t block, int32_t id);

}  // namespace npuci

namespace AscendC {

enum class HardEvent : uint8_t {
#define NPUCI_BOTH_WAYS(a, b) a##_##b = npuci::EventOf(PIPE_##a, PIPE_##b), b##_##a = npuci::EventOf(PIPE_##b, PIPE_##a)
  NPUCI_BOTH_WAYS(S, V),
  NPUCI_BOTH_WAYS(S, MTE2),
  NPUCI_BOTH_WAYS(S, MTE3),
  NPUCI_BOTH_WAYS(V, MTE1),
  NPUCI_BOTH_WAYS(V, MTE2),
  NPUCI_BOTH_WAYS(V, MTE3),
  NPUCI_BOTH_WAYS(V, M),
  NPUCI_BOTH_WAYS(M, MTE1),
  NPUCI_BOTH_WAYS(M, MTE2),
  NPUCI_BOTH_WAYS(M, FIX),
  NPUCI_BOTH_WAYS(MTE1, MTE2),
  NPUCI_BOTH_WAYS(MTE1, MTE3),
  NPUCI_BOTH_WAYS(MTE1, FIX),
  NPUCI_BOTH_WAYS(MTE2, MTE3),
  NPUCI_BOTH_WAYS(MTE2, FIX),
#undef NPUCI_BOTH_WAYS
  V_V = npuci::EventOf(PIPE_V, PIPE_V),
  M_S = npuci::EventOf(PIPE_M, PIPE_S),
  FIX_S = npuci::EventOf(PIPE_FIX, PIPE_S),
  FIX_MTE3 = npuci::EventOf(PIPE_FIX, PIPE_MTE3),
  FIX_FIX = npuci::EventOf(PIPE_FIX, PIPE_FIX),
  MAX
};
using TEventID = int8_t;

template <HardEvent event>
NPUCI_API void SetFlag(int32_t id) {
  npuci::SetEvent(static_cast<uint8_t>(event), id);
}
template <HardEvent event>
NPUCI_API void WaitFlag(int32_t id) {
  npuci::WaitEvent(static_cast<uint8_t>(event), id);
}
template <pipe_t pipe>
NPUCI_API void PipeBarrier() {
  npuci::Barrier(pipe);
}

enum class MemDsbT { ALL, DDR, UB, SEQ };
template <MemDsbT>
NPUCI_API void DataSyncBarrier() {
  npuci::Barrier(PIPE_S);
}

template <pipe_t from, pipe_t to>
struct TQueSync {
  NPUCI_API void SetFlag(TEventID id) { npuci::SetEvent(npuci::EventOf(from, to), id); }
  NPUCI_API void WaitFlag(TEventID id) { npuci::WaitEvent(npuci::EventOf(from, to), id); }
};

// The model orders all pipes, whichever these name.
struct SyncAllConfig {
  pipe_t triggerPipe, waitPipe;
};
inline constexpr SyncAllConfig DEFAULT_SYNC_ALL_CONFIG{PIPE_ALL, PIPE_ALL};

template <bool vectorCoresOnly = true, const SyncAllConfig& = DEFAULT_SYNC_ALL_CONFIG>
NPUCI_API void SyncAll() {
  npuci::MeetCores(vectorCoresOnly, 0);
}
template <bool vectorCoresOnly = true>
NPUCI_API void SyncAll(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, int32_t cores = 0) {
  npuci::MeetCores(true, cores);
}

template <uint8_t mode, pipe_t pipe>
NPUCI_API void CrossCoreSetFlag(uint16_t id) {
  npuci::SetCrossCoreFlag(mode, pipe, id);
}
template <uint8_t mode = 0, pipe_t pipe = PIPE_S>
NPUCI_API void CrossCoreWaitFlag(uint16_t id) {
  npuci::WaitCrossCoreFlag(mode, pipe, id);
}
NPUCI_API void WaitEvent(uint16_t id) { CrossCoreWaitFlag(id); }

template <bool = true>
NPUCI_API void IBSet(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, int32_t block, int32_t id) {
  npuci::SetBlockFlag(block, id);
}
template <bool = true>
NPUCI_API void IBWait(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, int32_t block, int32_t id) {
  npuci::WaitBlockFlag(block, id);
}

// One launch runs at a time, so there is no other task to wait for.
template <auto... options>
NPUCI_API void SetNextTaskStart() {}
template <auto... options>
NPUCI_API void WaitPreTaskEnd() {}

}  // namespace AscendC

NPUCI_API void pipe_barrier(pipe_t pipe) { npuci::Barrier(pipe); }
NPUCI_API void set_flag(pipe_t from, pipe_t to, event_t id) { npuci::SetEvent(npuci::EventOf(from, to), id); }
NPUCI_API void wait_flag(pipe_t from, pipe_t to, event_t id) { npuci::WaitEvent(npuci::EventOf(from, to), id); }
