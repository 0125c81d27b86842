#include "device/memory/arena.h"

namespace npuci {
namespace {

constexpr int kLeastSlotShift = 23;  // Room for the slack on both sides.
// While fewer regions are in use, a small memory gets a whole one, so that even a pointer that is GiBs off is traced.
constexpr size_t kSpareRegions = 512;

}  // namespace

// A local memory starts in the middle of a region, at a multiple of 2^32: the low half of a pointer is then its offset.
Arena::Arena()
    : addresses_((Regions::kCount + 2) * Regions::kBytes),
      range_{RoundUp(addresses_.Start(), Regions::kBytes) + Regions::kBytes / 2},
      slots_(1) {}

size_t Arena::TakeSlot(Role role, int64_t bytes) {
  const bool spare = regions_.size() < kSpareRegions;
  const bool whole = role == Role::kLocal || spare || !freeSlots_[Regions::kShift].empty();
  int shift = whole ? Regions::kShift : kLeastSlotShift;
  while (int64_t{1} << (shift - 2) < bytes) ++shift;
  std::deque<size_t>& free = freeSlots_[shift];
  // A freed slot is used as late as can be, so that a pointer into it faults for long.
  if (free.empty() || (spare && shift == Regions::kShift)) AddSlots(shift);
  const size_t slot = free.front();
  free.pop_front();
  return slot;
}

void Arena::AddSlots(int shift) {
  const uint64_t slotBytes = uint64_t{1} << shift, bytes = std::max(slotBytes, Regions::kBytes);
  if (bytes / Regions::kBytes > Regions::kCount - regions_.size())
    Stop(Ending::kOverBudget, fact::AddressSpace(bytes >> 30));
  const uintptr_t start = range_.start + regions_.size() * Regions::kBytes;
  const Region region{static_cast<uint32_t>(slots_.size()), static_cast<uint32_t>(std::min(shift, Regions::kShift))};
  regions_.insert(regions_.end(), bytes / Regions::kBytes, region);
  for (uint64_t offset = 0; offset < bytes; offset += slotBytes) {
    freeSlots_[shift].push_front(slots_.size());
    slots_.push_back({nullptr, start + offset, shift});
  }
}

Memory& Arena::Add(std::string name, Role role, Hardware hardware, int64_t bytes) {
  const size_t index = TakeSlot(role, bytes);
  Slot& slot = slots_[index];
  auto* data = reinterpret_cast<uint8_t*>(slot.start + (uintptr_t{1} << (slot.shift - 1)));
  // A processor's cache may take addresses for each other that differ in their high bits alone.
  if (role != Role::kLocal && slot.shift >= Regions::kShift) data += (index - 1) % 16 * kHugePage;
  slot.memory = std::make_unique<Memory>(std::move(name), role, hardware, data, bytes);
  slot.memory->whole = Number({slot.memory.get(), 0, bytes, 0});
  return *slot.memory;
}

void Arena::Remove(Memory& memory) {
  const size_t index = SlotOf(memory.data);
  Slot& slot = slots_[index];
  addresses_.Unmap(slot.start, size_t{1} << slot.shift);
  allocations_[memory.whole - 1].reset();
  freeNumbers_.push_back(memory.whole);
  freeSlots_[slot.shift].push_back(index);
  slot.memory.reset();
}

Memory& Arena::AddModule(uint8_t* image, int64_t bytes) {
  Memory& memory = *modules_.emplace_back(
      std::make_unique<Memory>("the kernel's own variables", Role::kModule, Hardware::GM, image, bytes));
  memory.whole = Number({&memory, 0, bytes, 0});
  return memory;
}

Memory* Arena::FindInModule(const void* address) const {
  for (const auto& module : modules_) {
    if (address >= module->data && address < module->data + module->bytes) return module.get();
  }
  return nullptr;
}

uint32_t Arena::Allocate(const Allocation& buffer) {
  uint32_t& id = buffers_[{buffer.memory, buffer.begin, buffer.end, buffer.site}];
  if (id == 0) id = Number(buffer);
  return id;
}

uint32_t Arena::Number(const Allocation& allocation) {
  if (freeNumbers_.empty()) {
    allocations_.emplace_back();
    freeNumbers_.push_back(allocations_.size());
  }
  const uint32_t id = freeNumbers_.back();
  freeNumbers_.pop_back();
  allocations_[id - 1] = std::make_unique<Allocation>(allocation);
  return id;
}

}  // namespace npuci
