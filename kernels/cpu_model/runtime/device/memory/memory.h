// One memory of the device, with its shadow state: a buffer in global memory, or a core's UB, L1 or L0.
#pragma once

#include <string>

#include "npuci/memory/tensor.h"
#include "report/report.h"
#include "shadow/history.h"
#include "shadow/staleness.h"

namespace npuci {

using AscendC::Hardware;

constexpr int kHardwareKinds = static_cast<int>(Hardware::MAX);

constexpr int64_t RoundUp(int64_t value, int64_t unit) { return (value + unit - 1) / unit * unit; }

// What a memory holds before the kernel writes it: these eight bytes, repeated.
using Pattern = uint64_t;

class Memory {
 public:
  // Reads this far outside a tensor are reported and survived.
  static constexpr int64_t kSlack = 1 << 20;

  Memory(std::string label, Role role, Hardware kind, uint8_t* start, int64_t size)
      : name(std::move(label)), hardware(kind), data(start), bytes(size), role_(role) {}

  const std::string name;
  const Hardware hardware;
  uint8_t* const data;
  const int64_t bytes;
  uint32_t whole = 0;  // The allocation that spans it.
  Pattern poison = 0;
  Staleness staleness;
  History history;
  Site lastWrite = 0, lastEmptyCopy = 0;

  Role CurrentRole() const { return role_; }
  void SetRole(Role role);
  bool Global() const { return role_ != Role::kLocal; }
  bool Writable() const { return role_ != Role::kInput && role_ != Role::kConstant; }
  // False for a clean input: no read of it can race or be stale.
  bool ChecksReads() const { return checksReads_; }

  // Each memory in the arena is mapped by one of these three.
  void MapFile(int file, int64_t offset, bool shared);
  void MapAnonymous();
  // A workspace is often large and unused, so each piece is mapped and poisoned when its first use faults. No hook
  // would do, since the copy of a struct passes them by.
  void MapOnDemand() { onDemand_ = true; }
  // Maps the piece of such a memory in which an access has faulted. False for any other fault.
  bool OpenPiece(const void* address);
  void OpenSlack();

  void Poison(int64_t begin, int64_t end);
  // Makes it poisoned, never written, and without history.
  void Clear();
  void Prefetch(int64_t offset) const {
    __builtin_prefetch(data + offset);
    history.Prefetch(offset);
    staleness.Prefetch(offset);
  }

 private:
  Role role_;
  bool checksReads_ = true, onDemand_ = false, populated_ = false, slackOpen_ = false;
  std::vector<bool> opened_;
};

// What an access must stay in: a buffer in a local memory, or a whole memory.
struct Allocation {
  Memory* memory;
  int64_t begin, end;
  Site site;  // Of its InitBuffer. 0 for a whole memory.
};

// An address, with the allocation that accesses through it must stay in.
struct Place {
  const Allocation* allocation = nullptr;
  int64_t offset = 0;  // In the allocation's memory.

  Memory& Home() const { return *allocation->memory; }
  int64_t OffsetInAllocation() const { return offset - allocation->begin; }
  template <class T = uint8_t>
  T* As() const {
    return reinterpret_cast<T*>(Home().data + offset);
  }
  Place operator+(int64_t bytes) const { return {allocation, offset + bytes}; }
};

const char* NameOf(Hardware hardware);
inline Use UseOf(const Stamp& stamp, bool writes) { return {stamp.site, int{stamp.core}, int{stamp.pipe}, writes}; }

}  // namespace npuci
