// The memories of a launch. Each lies alone in a slot of one huge range, so that any pointer names its memory,
// and a stray one faults.
#pragma once

#include <memory>
#include <string>

#include "npuci/memory/tensor.h"
#include "report/report.h"
#include "shadow/history.h"
#include "shadow/staleness.h"

namespace npuci {

using AscendC::Hardware;

constexpr int64_t RoundUp(int64_t value, int64_t unit) { return (value + unit - 1) / unit * unit; }

// What a memory holds before the kernel writes it: these eight bytes, repeated.
using Pattern = uint64_t;

enum class Role : uint8_t { kInput, kOutput, kInOut, kWorkspace, kConstant, kModule, kLocal };

struct Memory {
  // Reads this far outside a tensor are reported and survived.
  static constexpr int64_t kSlack = 1 << 20;

  std::string name;
  Role role;
  Hardware hardware = Hardware::GM;
  uint8_t* data;
  int64_t bytes;
  uint32_t whole;  // The allocation that spans it.
  Pattern poison = 0;
  Staleness staleness;
  History history;
  Site lastWrite = 0, lastEmptyCopy = 0;

  bool Global() const { return role != Role::kLocal; }
  bool Writable() const { return role != Role::kInput && role != Role::kConstant; }

  void Poison(int64_t begin, int64_t end);
  // Makes it as a launch finds it: poisoned, never written, and with no history.
  void Clear();
  // A workspace is often large and unused, so each piece is mapped and poisoned when its first use faults. No hook
  // would do, since the copy of a struct passes them by. False for any other fault.
  bool OpenPiece(const void* address);
  void OpenSlack();
  void Prefetch(int64_t offset) const {
    __builtin_prefetch(data + offset);
    history.Prefetch(offset);
    staleness.Prefetch(offset);
  }

 private:
  std::vector<bool> opened_;
  bool populated_ = false, slackOpen_ = false;
};

// What an access is held to: a buffer in a local memory, or a whole memory.
struct Allocation {
  Memory* memory;
  int64_t begin, end;
  Site site;  // Of its InitBuffer. 0 for a whole memory.
};

class Arena {
 public:
  void Reserve(int slots, int64_t largestMemory);
  // With `file` at -1 the memory is private.
  Memory& Add(std::string name, Role role, Hardware hardware, int64_t bytes, Pattern poison, int file = -1,
              int64_t offset = 0);

  // A kernel's own `__gm__` variables lie in its module, outside the arena.
  void AddModule(uint8_t* image, int64_t bytes) {
    Register(modules_, "the kernel's own variables", Role::kModule, image, bytes);
    if (modules_.size() == 1) imageBase_ = reinterpret_cast<uintptr_t>(image), imageSize_ = bytes;
  }
  // In the module of the vector cores.
  bool HoldsVariable(const void* address) const {
    return reinterpret_cast<uintptr_t>(address) - imageBase_ < imageSize_;
  }

  bool Holds(const void* address) const { return reinterpret_cast<uintptr_t>(address) - base_ < size_; }
  // Its index in `Memories`, if it is less than their number.
  size_t SlotOf(const void* address) const { return (reinterpret_cast<uintptr_t>(address) - base_) >> shift_; }
  // The memory that an address lies in or nearest to. Null if there is none.
  Memory* Find(const void* address) const {
    const size_t slot = SlotOf(address);
    return slot < memories_.size() ? memories_[slot].get() : FindInModule(address);
  }
  const std::vector<std::unique_ptr<Memory>>& Memories() const { return memories_; }

  uint32_t Allocate(const Allocation& allocation);
  const Allocation* Allocated(uint32_t id) const {
    return id - 1 < allocations_.size() ? allocations_[id - 1].get() : nullptr;
  }

 private:
  Memory* FindInModule(const void* address) const;
  Memory& Register(std::vector<std::unique_ptr<Memory>>& list, std::string name, Role role, uint8_t* data,
                   int64_t bytes);

  uintptr_t base_ = 0, size_ = 0, imageBase_ = 0, imageSize_ = 0;
  int shift_ = 32;
  std::vector<std::unique_ptr<Memory>> memories_;
  std::vector<std::unique_ptr<Memory>> modules_;
  std::vector<std::unique_ptr<Allocation>> allocations_;
};

extern Arena arena;

const char* NameOf(Hardware hardware);
inline Use UseOf(const Stamp& stamp, bool writes) { return {stamp.site, int{stamp.core}, int{stamp.pipe}, writes}; }

}  // namespace npuci
