// Where the memories of a device lie. Each is alone in the middle of a slot of one huge range, so that any pointer
// names its memory, and a stray one faults.
//
// A slot is a power of two, and at least four times its memory. The range is made of regions of 4 GiB. A region is
// part of one slot, or is cut into slots of one size.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <tuple>

#include "device/memory/address_space.h"
#include "device/memory/memory.h"

namespace npuci {

// The arena's range of addresses.
struct Regions {
  static constexpr int kShift = 32;
  static constexpr uint64_t kBytes = uint64_t{1} << kShift, kCount = 2048;

  uintptr_t start;

  // At least `kCount` for an address outside the range.
  uint64_t IndexOf(const void* address) const { return (reinterpret_cast<uintptr_t>(address) - start) >> kShift; }
  bool Hold(const void* address) const { return IndexOf(address) < kCount; }
};

class Arena {
 public:
  Arena();

  // Gives the memory its addresses. The caller maps it.
  Memory& Add(std::string name, Role role, Hardware hardware, int64_t bytes);
  void Remove(Memory& memory);
  // A kernel's own `__gm__` variables lie in its module, outside the arena.
  Memory& AddModule(uint8_t* image, int64_t bytes);
  uint8_t* NewStack(size_t bytes) { return addresses_.NewStack(bytes); }

  Regions Range() const { return range_; }
  size_t UsedRegions() const { return regions_.size(); }
  size_t Slots() const { return slots_.size(); }
  // 0 for an address in no slot.
  size_t SlotOf(const void* address) const {
    const uint64_t index = range_.IndexOf(address);
    if (index >= regions_.size()) return 0;
    const uint64_t offset = (reinterpret_cast<uintptr_t>(address) - range_.start) % Regions::kBytes;
    return regions_[index].firstSlot + (offset >> regions_[index].slotShift);
  }
  // The memory that an address lies in or nearest to. Null if there is none.
  Memory* Find(const void* address) const {
    const size_t slot = SlotOf(address);
    return slot != 0 ? slots_[slot].memory.get() : FindInModule(address);
  }
  template <class Visit>
  void ForEach(Visit visit) const {
    for (const Slot& slot : slots_) {
      if (slot.memory) visit(*slot.memory);
    }
    for (const auto& module : modules_) visit(*module);
  }

  // Numbers a buffer in a local memory.
  uint32_t Allocate(const Allocation& buffer);
  const Allocation* Allocated(uint32_t id) const {
    return id - 1 < allocations_.size() ? allocations_[id - 1].get() : nullptr;
  }

 private:
  struct Region {
    uint32_t firstSlot, slotShift;
  };
  struct Slot {
    std::unique_ptr<Memory> memory;
    uintptr_t start = 0;
    int shift = 0;
  };

  size_t TakeSlot(Role role, int64_t bytes);
  void AddSlots(int shift);
  uint32_t Number(const Allocation& allocation);
  Memory* FindInModule(const void* address) const;

  AddressSpace addresses_;
  const Regions range_;
  std::vector<Region> regions_;  // Those in use.
  std::vector<Slot> slots_;
  std::map<int, std::deque<size_t>> freeSlots_;  // By shift.
  std::vector<std::unique_ptr<Memory>> modules_;

  std::vector<std::unique_ptr<Allocation>> allocations_;
  std::vector<uint32_t> freeNumbers_;
  // Kernels reset their pipe in loops, so the same buffer comes up again and again.
  std::map<std::tuple<Memory*, int64_t, int64_t, Site>, uint32_t> buffers_;
};

}  // namespace npuci
