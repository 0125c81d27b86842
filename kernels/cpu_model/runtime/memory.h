// The memories of a launch. Each lies alone in a slot of one huge reservation, so that any pointer names its memory,
// and a stray one faults.
#pragma once

#include <deque>
#include <string>

#include "history.h"
#include "npuci/tensor.h"
#include "report.h"
#include "staleness.h"

namespace npuci {

using AscendC::Hardware;

// What a memory holds before the kernel writes it: these eight bytes, repeated.
using Pattern = uint64_t;

enum class Role : uint8_t { kInput, kOutput, kInOut, kWorkspace, kConstant, kLocal };

struct Memory {
  // Reads this far outside a tensor are reported and survived.
  static constexpr int64_t kSlack = 1 << 20;

  std::string name;
  Role role;
  Hardware hardware;
  uint8_t* data;
  int64_t bytes;
  Pattern poison;
  Staleness staleness;
  History history;
  Site lastWrite = 0;

  bool Global() const { return role != Role::kLocal; }
  bool Writable() const { return role != Role::kInput && role != Role::kConstant; }

  void Poison(int64_t begin, int64_t end);
  // Makes it as a launch finds it: poisoned, never written, and with no history.
  void Clear();
  // A workspace is often large and unused, so it is poisoned only as it is reached.
  void Reach(int64_t begin, int64_t end) {
    if (role == Role::kWorkspace) PoisonPages(begin, end);
  }
  void OpenSlack();

 private:
  void PoisonPages(int64_t begin, int64_t end);

  std::vector<bool> reached_;
  bool slackOpen_ = false;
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
  // With `file` at -1 the memory is private. It is also allocation `IdOf(memory)`.
  Memory& Add(std::string name, Role role, Hardware hardware, int64_t bytes, Pattern poison, int file = -1,
              int64_t offset = 0);

  bool Holds(const void* address) const { return reinterpret_cast<uintptr_t>(address) - base_ < size_; }
  // The memory that an address lies in or nearest to. Null outside the arena.
  Memory* Find(const void* address) const {
    const uintptr_t slot = (reinterpret_cast<uintptr_t>(address) - base_) >> shift_;
    return slot < memories_.size() ? memories_[slot].get() : nullptr;
  }
  const std::vector<std::unique_ptr<Memory>>& Memories() const { return memories_; }

  uint32_t Allocate(const Allocation& allocation);
  const Allocation* Allocated(uint32_t id) const {
    return id - 1 < allocations_.size() ? &allocations_[id - 1] : nullptr;
  }
  uint32_t IdOf(const Memory& memory) const {
    return wholes_[(reinterpret_cast<uintptr_t>(memory.data) - base_) >> shift_];
  }

 private:
  uintptr_t base_ = 0, size_ = 0;
  int shift_ = 32;
  std::vector<std::unique_ptr<Memory>> memories_;
  std::vector<uint32_t> wholes_;
  std::deque<Allocation> allocations_;
};

extern Arena arena;

const char* NameOf(Hardware hardware);
std::string Describe(const Allocation& allocation);

}  // namespace npuci
