#include "isa/sync/buffers.h"

#include <utility>

#include "device/launch.h"
#include "npuci/memory/allocator.h"

namespace npuci {
namespace {

using AscendC::GetPhyType;
using AscendC::TPosition;

constexpr uint32_t kMostBuffers = 64;

TPosition HomeOf(Route route) { return GetPhyType(route.to) == Hardware::GM ? route.from : route.to; }

// The pipe that fills a queue's buffers, and the one that empties them.
uint8_t FillEvent(Route route) {
  const Hardware from = GetPhyType(route.from);
  switch (GetPhyType(route.to)) {
    case Hardware::UB:
      return EventOf(route.from == TPosition::VECCALC ? PIPE_V : PIPE_MTE2,
                     from == Hardware::UB && route.to != TPosition::VECCALC ? PIPE_MTE3 : PIPE_V);
    case Hardware::GM:
      return from == Hardware::L0C ? EventOf(PIPE_M, PIPE_FIX) : EventOf(PIPE_V, PIPE_MTE3);
    case Hardware::L1:
      return EventOf(from == Hardware::UB ? PIPE_MTE3 : PIPE_MTE2, PIPE_MTE1);
    case Hardware::FIXBUF:
      return EventOf(PIPE_MTE1, PIPE_FIX);
    default:
      return EventOf(from == Hardware::GM ? PIPE_MTE2 : PIPE_MTE1, PIPE_M);
  }
}

void Adopt(Tensor& tensor, const Tensor& buffer) {
  const Type type = tensor.npuciType;
  tensor = buffer;
  tensor.npuciType = type;
}

Tensor CutAt(TPosition position, uint32_t address, uint32_t bytes, Site site) {
  Memory& memory = core->Local(GetPhyType(position));
  const int64_t end = address + RoundUp(bytes, kBlock);
  if (end > memory.bytes) {
    Fail(Kind::kBufferCapacity, site, fact::BufferPastMemory(bytes, end, memory.name, memory.bytes));
  }
  Notify(event::BufferPlaced{memory.hardware, end});
  return {memory.data + address, bytes, device->arena.Allocate({&memory, address, end, site}), Type::kOther, position};
}

}  // namespace

uint32_t Buffers::Reserve(Pool* pool, TPosition position, uint32_t bytes, Site site) {
  const Hardware hardware = GetPhyType(position);
  uint32_t& next = pool ? pool->next : used_[static_cast<int>(hardware)];
  const int64_t begin = pool ? pool->begin : 0, end = pool ? pool->end : device->spec.BytesOf(hardware);
  const int64_t after = next + RoundUp(bytes, kBlock);
  if (after > end) {
    Fail(Kind::kBufferCapacity, site,
         pool ? fact::PoolFull(bytes, after - begin, end - begin)
              : fact::MemoryFull(bytes, after, NameOf(hardware), end));
  }
  Notify(event::BufferPlaced{hardware, after});
  return std::exchange(next, after);
}

Tensor Buffers::Cut(Pool* pool, TPosition position, uint32_t bytes, Site site) {
  if (pool == nullptr && ++count_ > kMostBuffers) {
    Fail(Kind::kBufferCapacity, site, fact::TooManyBuffers(kMostBuffers));
  }
  if (pool != nullptr && ++pool->buffers > pool->mostBuffers) {
    Fail(Kind::kBufferCapacity, site, fact::TooManyPoolBuffers(pool->mostBuffers));
  }
  const int64_t begin = Reserve(pool, position, bytes, site), rounded = RoundUp(bytes, kBlock);
  Memory& memory = core->Local(GetPhyType(position));
  const uint32_t allocation = device->arena.Allocate({&memory, begin, begin + rounded, site});
  if (memory.hardware == Hardware::UB) inUb_.push_back({pool, begin, begin + rounded, allocation});
  return {memory.data + begin, static_cast<uint64_t>(rounded), allocation, Type::kOther, position};
}

uint32_t Buffers::Holding(int64_t offset) const {
  Extent found{nullptr, 0, offset, 0};
  for (const Extent& extent : inUb_) {
    if (extent.begin <= offset && extent.end > found.end) found = extent;
  }
  return found.allocation;
}

Place Buffers::InItsBuffer(Place place) const {
  const uint32_t buffer = Holding(place.offset);
  return buffer == 0 ? place : Place{device->arena.Allocated(buffer), place.offset};
}

void Buffers::Reset(Pool* pool) {
  const auto released = [&](const Extent& extent) { return pool == nullptr || extent.pool == pool; };
  inUb_.erase(std::remove_if(inUb_.begin(), inUb_.end(), released), inUb_.end());
  for (size_t index = firstLive_; index < queues_.size(); ++index) {
    Queue& queue = queues_[index];
    if (pool != nullptr && queue.pool != pool) continue;
    for (Slot& slot : queue.slots) Wait(slot.freed);
    queue.live = false;
  }
  while (firstLive_ < queues_.size() && !queues_[firstLive_].live) ++firstLive_;
  if (pool != nullptr) {
    pool->next = pool->begin;
    pool->buffers = 0;
    return;
  }
  used_ = {};
  count_ = 0;
  core->pipes.ReleaseIds();
}

void Buffers::Close() {
  for (size_t index = firstLive_; index < queues_.size(); ++index) {
    for (Slot& slot : queues_[index].slots) {
      Wait(slot.freed);
      if (slot.state != Slot::kQueued) continue;
      npuci::Find(Kind::kQueueMisuse, Severity::kWarning, slot.site, [] { return fact::NoDeQue; });
    }
  }
}

uint32_t Buffers::AddQueue(Pool* pool, Route route, int32_t depth, uint8_t buffers, uint32_t bytes, Site site) {
  std::vector<Slot> slots;
  while (slots.size() < buffers) slots.push_back({Cut(pool, HomeOf(route), bytes, site)});
  queues_.push_back({pool, route, depth, std::move(slots)});
  return queues_.size();
}

Buffers::Queue& Buffers::Find(uint32_t queue, Site site) {
  if (queue - 1 >= queues_.size()) Fail(Kind::kQueueMisuse, site, fact::NoInitBuffer);
  return queues_[queue - 1];
}

Buffers::Slot& Buffers::Find(Queue& queue, const Tensor& tensor, const char* api, Site site) {
  for (Slot& slot : queue.slots) {
    if (slot.tensor.npuciAllocation == tensor.npuciAllocation) return slot;
  }
  Fail(Kind::kQueueMisuse, site, fact::ForeignTensor(api));
}

Buffers::Event Buffers::Set(uint8_t event, Site site) {
  return {event, core->pipes.FreeId(event, true, site), core->pipes.Signal(SourceOf(event), Means::kQueue)};
}

void Buffers::Wait(std::optional<Event>& event) {
  if (!event) return;
  core->pipes.Receive(TargetOf(event->event), event->signal, Means::kQueue);
  core->pipes.ReleaseId(event->event, event->id);
  event.reset();
}

Tensor Buffers::Allocate(uint32_t id, Site site) {
  Queue& queue = Find(id, site);
  for (size_t tried = 0; tried < queue.slots.size(); ++tried) {
    Slot& slot = queue.slots[queue.cursor++ % queue.slots.size()];
    if (slot.state != Slot::kFree) continue;
    Wait(slot.freed);
    slot.state = Slot::kHeld;
    slot.site = site;
    return slot.tensor;
  }
  Fail(Kind::kDeadlock, site, fact::NoFreeBuffer(queue.slots.size()));
}

void Buffers::Enqueue(uint32_t id, const Tensor& tensor, Route route, Site site) {
  Queue& queue = Find(id, site);
  Slot& slot = Find(queue, tensor, "EnQue", site);
  if (slot.state != Slot::kHeld) {
    Fail(Kind::kQueueMisuse, site, (slot.state == Slot::kFree ? fact::EnQueOfFreed : fact::EnQueTwice)(Use{slot.site}));
  }
  if (queue.depth > 0 && static_cast<int32_t>(queue.order.size()) >= queue.depth) {
    Fail(Kind::kQueueMisuse, site, fact::QueueOverfull(queue.depth));
  }
  slot.filled = Set(FillEvent(route), site);
  slot.state = Slot::kQueued;
  slot.site = site;
  queue.order.push_back(&slot);
}

Tensor Buffers::Dequeue(uint32_t id, Site site) {
  Queue& queue = Find(id, site);
  if (queue.order.empty()) Fail(Kind::kQueueMisuse, site, fact::QueueEmpty);
  Slot& slot = *queue.order.front();
  queue.order.pop_front();
  Wait(slot.filled);
  if (slot.state != Slot::kQueued) return slot.tensor;
  slot.state = Slot::kHeld;
  slot.site = site;
  return slot.tensor;
}

void Buffers::Free(uint32_t id, const Tensor& tensor, Site site) {
  Queue& queue = Find(id, site);
  Slot& slot = Find(queue, tensor, "FreeTensor", site);
  if (slot.state == Slot::kFree) {
    return npuci::Find(Kind::kQueueMisuse, Severity::kError, site, [&] { return fact::FreedTwice(Use{slot.site}); });
  }
  const uint8_t fill = FillEvent(queue.route);
  slot.freed = Set(EventOf(TargetOf(fill), SourceOf(fill)), site);
  slot.state = Slot::kFree;
  slot.site = site;
}

void Buffers::AddBufferAt(uint32_t id, uint32_t address, uint32_t bytes, Site site) {
  Queue& queue = Find(id, site);
  queue.slots.push_back({CutAt(HomeOf(queue.route), address, bytes, site)});
}

void Buffers::AwaitFreed(uint32_t id, Site site) {
  if (id == 0) return;  // A queue that was given no buffers has no flags either.
  for (Slot& slot : Find(id, site).slots) Wait(slot.freed);
}

bool Buffers::HasFree(uint32_t id, Site site) {
  const std::vector<Slot>& slots = Find(id, site).slots;
  return std::any_of(slots.begin(), slots.end(), [](const Slot& slot) { return slot.state == Slot::kFree; });
}

void InitPlainBuffer(Pool* pool, Tensor& buffer, TPosition position, uint32_t bytes) {
  buffer = core->buffers.Cut(pool, position, bytes, NPUCI_SITE);
}

uint32_t InitQueue(Pool* pool, Route route, int32_t depth, uint8_t buffers, uint32_t bytes) {
  return core->buffers.AddQueue(pool, route, depth, buffers, bytes, NPUCI_SITE);
}

void InitPool(Pool* parent, Pool& pool, uint32_t bytes, const Pool* shared) {
  pool.begin = pool.next = shared ? shared->begin : core->buffers.Reserve(parent, pool.position, bytes, NPUCI_SITE);
  pool.buffers = 0;
  pool.end = pool.begin + RoundUp(bytes, kBlock);
}

void ResetPool(Pool* pool) {
  core->buffers.Reset(pool);
  if (pool == nullptr) ResetModes();
}

void OpenPipe(void* pipe) {
  core->buffers.Reset(nullptr);
  core->buffers.pipe = pipe;
  if (core->cube) core->pipes.PresetCubeFlags();
  ResetModes();
}

void ClosePipe(bool barrier) {
  core->buffers.Close();
  if (barrier) core->pipes.OrderAll(Means::kBarrier);
}

void* CurrentPipe() { return core->buffers.pipe; }

bool RemainingMemory(Tensor& tensor, TPosition position) {
  Memory& memory = core->Local(GetPhyType(position));
  const uint32_t used = core->buffers.Used(memory.hardware);
  Adopt(tensor, {memory.data + used, static_cast<uint64_t>(memory.bytes - used), 0, Type::kOther, position});
  return true;
}

void AllocateAt(Tensor& tensor, TPosition position, uint32_t address, uint32_t bytes) {
  Adopt(tensor, CutAt(position, address, bytes, NPUCI_SITE));
}

void AddBufferAt(uint32_t queue, uint32_t address, uint32_t bytes) {
  core->buffers.AddBufferAt(queue, address, bytes, NPUCI_SITE);
}

uint8_t* LocalAddress(TPosition position, uint32_t offset) { return core->Local(GetPhyType(position)).data + offset; }

void AllocateFromQueue(uint32_t queue, Tensor& tensor) { Adopt(tensor, core->buffers.Allocate(queue, NPUCI_SITE)); }
void Enqueue(uint32_t queue, const Tensor& tensor, Route route) {
  core->buffers.Enqueue(queue, tensor, route, NPUCI_SITE);
}
void Dequeue(uint32_t queue, Tensor& tensor) { Adopt(tensor, core->buffers.Dequeue(queue, NPUCI_SITE)); }
void FreeToQueue(uint32_t queue, const Tensor& tensor) { core->buffers.Free(queue, tensor, NPUCI_SITE); }
void AwaitFreedBuffers(uint32_t queue) { core->buffers.AwaitFreed(queue, NPUCI_SITE); }
int32_t QueuedCount(uint32_t queue) { return core->buffers.Queued(queue, NPUCI_SITE); }
bool HasFreeBuffer(uint32_t queue) { return core->buffers.HasFree(queue, NPUCI_SITE); }

}  // namespace npuci
