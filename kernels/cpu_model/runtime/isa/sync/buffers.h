// One core's buffers and queues.
#pragma once

#include <optional>

#include "device/memory/memory.h"
#include "isa/sync/pipes.h"
#include "npuci/memory/queue.h"

namespace npuci {

class Buffers {
 public:
  void* pipe = nullptr;

  Tensor Cut(Pool* pool, AscendC::TPosition position, uint32_t bytes, Site site);
  uint32_t Reserve(Pool* pool, AscendC::TPosition position, uint32_t bytes, Site site);
  uint32_t Used(AscendC::Hardware hardware) const { return used_[static_cast<int>(hardware)]; }
  // The allocation of the buffer that lies at an offset of UB, or 0. Pools may share memory: it is the one that ends
  // last.
  uint32_t Holding(int64_t offset) const;
  // A place in UB, with that allocation if there is one.
  Place InItsBuffer(Place place) const;
  void Reset(Pool* pool);
  void Close();

  uint32_t AddQueue(Pool* pool, Route route, int32_t depth, uint8_t buffers, uint32_t bytes, Site site);
  Tensor Allocate(uint32_t queue, Site site);
  void Enqueue(uint32_t queue, const Tensor& tensor, Route route, Site site);
  Tensor Dequeue(uint32_t queue, Site site);
  void Free(uint32_t queue, const Tensor& tensor, Site site);
  void AddBufferAt(uint32_t queue, uint32_t address, uint32_t bytes, Site site);
  void AwaitFreed(uint32_t queue, Site site);
  int32_t Queued(uint32_t queue, Site site) { return Find(queue, site).order.size(); }
  bool HasFree(uint32_t queue, Site site);

 private:
  // A flag that a queue has set and not yet waited for.
  struct Event {
    uint8_t event;
    int8_t id;
    Clock signal;
  };
  struct Slot {
    enum State { kFree, kHeld, kQueued };
    Tensor tensor;
    State state = kFree;
    Site site = 0;  // Where it came into that state.
    std::optional<Event> filled = {}, freed = {};
  };
  struct Queue {
    const Pool* pool;
    Route route;
    int32_t depth;
    std::vector<Slot> slots;
    std::deque<Slot*> order = {};
    size_t cursor = 0;
    bool live = true;
  };

  struct Extent {
    const Pool* pool;
    int64_t begin, end;
    uint32_t allocation;
  };

  Queue& Find(uint32_t queue, Site site);
  Slot& Find(Queue& queue, const Tensor& tensor, const char* api, Site site);
  static Event Set(uint8_t event, Site site);
  static void Wait(std::optional<Event>& event);

  std::array<uint32_t, static_cast<int>(AscendC::Hardware::MAX)> used_{};
  uint32_t count_ = 0;
  std::vector<Extent> inUb_;
  std::deque<Queue> queues_;
  size_t firstLive_ = 0;
};

}  // namespace npuci
